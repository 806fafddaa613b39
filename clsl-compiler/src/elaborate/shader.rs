//! `define-shader`: its options, and its body's results.

use super::binding::split_doc;
use super::meaning::Env;
use super::{Call, Elaborator};
use crate::advice::did_you_mean;
use crate::names::ItemId;
use crate::output::Shader;
use crate::tree::{Tree, WHOLE_SHADER};
use crate::types::Length;
use crate::{ErrorKind, Form, limits};
use clsl_ir::Stage;

const STAGES: [(&str, Stage); 3] =
    [("COMPUTE", Stage::Compute), ("VERTEX", Stage::Vertex), ("FRAGMENT", Stage::Fragment)];

impl Elaborator<'_, '_> {
    /// What Rust needs to know of the shader, with no code yet, and its tree.
    /// `instance` says which of its choices of types to take, if it is generic.
    pub fn shader(mut self, instance: usize) -> (Shader, Tree) {
        (self.shader_definition(self.item, instance), self.finish())
    }

    /// As [`shader`](Self::shader), with all that its backward shader is made from.
    pub fn shader_to_reverse(mut self, instance: usize) -> (Shader, Tree) {
        self.passes.push(WHOLE_SHADER);
        self.shader(instance)
    }

    fn shader_definition(&mut self, item: ItemId, instance: usize) -> Shader {
        let (definition, name) = (self.globals.names().form(item), self.definition_name());
        let mut shader = Shader {
            name,
            doc: None,
            stage: Stage::Compute,
            is_unsafe: false,
            type_arguments: Vec::new(),
            parameters: Vec::new(),
            varyings: Vec::new(),
            colors: Vec::new(),
            gives_depth: false,
            code: None,
        };
        let (name, options, parameters, body) = match definition.list() {
            Some([_, name, options, parameters, body @ ..])
                if options.list().is_some() && parameters.list().is_some() =>
            {
                (name, options, parameters, body)
            }
            _ => {
                self.error::<()>(ErrorKind::Syntax, definition, "a shader is written NAME (:COMPUTE OPTION ...) (&UNIFORM PARAMETER ...) FORM ..., with both lists even if the second is empty.");
                return shader;
            }
        };
        let (doc, body) = split_doc(body);
        let (stage, options) = self.stage(options);
        self.draft.signature_mut().stage = Some(stage);
        let mut env;
        (env, shader.type_arguments) = self.type_parameters(options, instance, Env::global(item.0));
        (env, shader.parameters) = self.parameters_under(options, parameters, env);
        self.options(options, Call { form: definition, arguments: &[], env, want: 0 });
        let want = [0, usize::MAX, self.draft.signature().fragment_values()][stage as usize];
        let call = Call { form: name, arguments: &[], env, want };
        if want == 0 {
            self.unused.end_in_statement();
        }
        let results =
            self.named_block(Some(name), call, |this, env| this.body_forms(body, env, want));
        let outputs = results
            .filter(|_| stage != Stage::Compute)
            .and_then(|results| self.outputs(stage, results, body.last().unwrap_or(name), env));
        if stage != Stage::Compute && !self.draft.is_reachable() {
            self.error::<()>(
                ErrorKind::NoValue,
                name,
                "it never comes to its end, so it gives nothing to draw.",
            );
        }
        self.solve();
        self.describe_stage(&mut shader, outputs.as_deref());
        (shader.doc, shader.stage, shader.is_unsafe) =
            (doc.map(String::from), stage, self.draft.signature().is_unsafe);
        shader
    }

    /// The stage that heads `options`, and the options after it.
    fn stage<'f>(&mut self, options: &'f Form) -> (Stage, &'f [Form]) {
        let parts = options.list().unwrap_or_default();
        let name = parts.first().and_then(Form::keyword).unwrap_or("");
        if let Some((_, stage)) = STAGES.iter().find(|(known, _)| *known == name) {
            return (*stage, &parts[1..]);
        }
        let nearest = did_you_mean(name, ":", STAGES.map(|(known, _)| known));
        self.error::<()>(
            ErrorKind::Syntax,
            parts.first().unwrap_or(options),
            format!("a shader's options start with :COMPUTE, :VERTEX or :FRAGMENT.{nearest}"),
        );
        let guess = STAGES
            .iter()
            .find(|(known, _)| nearest.contains(known))
            .map_or(Stage::Compute, |(_, stage)| *stage);
        (guess, &parts[parts.len() % 2..])
    }

    fn options(&mut self, options: &[Form], call: Call) {
        if self.draft.signature_mut().stage == Some(Stage::Compute) {
            self.draft.signature_mut().workgroup_size = [64, 1, 1].map(Length::Fixed).to_vec();
        }
        for (key, keyword, value) in self.keyword_pairs(options, call).unwrap_or_default() {
            let _: Option<()> = match (key, value.list(), value.name()) {
                ("WORKGROUP-SIZE", Some(lengths @ ([_] | [_, _] | [_, _, _])), _) => self.workgroup_size(lengths, value, call.env),
                ("WORKGROUP-SIZE", ..) => self.error(ErrorKind::Syntax, value, ":WORKGROUP-SIZE takes a list of one to three lengths, like (64) or (16 16)."),
                ("ENABLE", features, _) => features.unwrap_or(std::slice::from_ref(value)).iter().try_for_each(|feature| self.enable(feature)),
                ("PROVE", claims, _) => claims.unwrap_or(std::slice::from_ref(value)).iter().try_for_each(|claim| self.prove(claim, value)),
                ("COLORS", ..) => self.colors_option(value),
                ("DEPTH", ..) => self.depth_option(value),
                ("DIFFERENTIATE", ..) => self.differentiate(value, call.env),
                ("DENY", ..) => self.deny(value),
                ("UNSAFE", _, Some("T")) => self.mark_unsafe(keyword),
                ("UNSAFE", _, Some("NIL")) | ("GENERIC" | super::supplied::OPTION, ..) => Some(()),
                ("UNSAFE", ..) => self.error(ErrorKind::Syntax, value, ":UNSAFE takes T or NIL."),
                ("USE", ..) => self.error(ErrorKind::Syntax, keyword, "a shader in a library uses what its library does: put (:USE ...) at the library's start."),
                _ => {
                    let nearest = did_you_mean(key, ":", ["WORKGROUP-SIZE", "GENERIC", "ENABLE", "DENY", "PROVE", "DIFFERENTIATE", "USE", "UNSAFE", "COLORS", "DEPTH"]);
                    self.error(ErrorKind::Syntax, keyword, format!("there is no option :{key}.{nearest} There are :WORKGROUP-SIZE, :GENERIC, :ENABLE, :DENY, :PROVE, :DIFFERENTIATE and :USE."))
                }
            };
        }
    }

    fn workgroup_size(&mut self, lengths: &[Form], form: &Form, env: Env) -> Option<()> {
        self.typer().check_stage(":WORKGROUP-SIZE", &[Stage::Compute], form)?;
        let mut size = self.lengths(lengths, env)?;
        size.resize(3, Length::Fixed(1));
        if size.iter().fold(1, |volume: u64, length| volume.saturating_mul(length.least()))
            > limits::WORKGROUP
        {
            return self.error(ErrorKind::Limit, form, format!("a workgroup of {form} is past the limit of every device, which is mostly 1024 invocations. Dispatch more workgroups of a smaller size."));
        }
        self.draft.signature_mut().workgroup_size = size;
        self.draft.signature_mut().has_stated_size = true;
        Some(())
    }

    fn enable(&mut self, feature: &Form) -> Option<()> {
        match feature.keyword() {
            Some("FLOAT-ATOMICS") => self.draft.signature_mut().float_atomics = true,
            Some("INT64-ATOMICS") => self.draft.signature_mut().int64_atomics = true,
            name => {
                // So that the atomics which it was meant to allow are not refused as well.
                let signature = self.draft.signature_mut();
                (signature.float_atomics, signature.int64_atomics) = (true, true);
                let nearest = did_you_mean(
                    name.or(feature.name()).unwrap_or(""),
                    ":",
                    ["FLOAT-ATOMICS", "INT64-ATOMICS"],
                );
                return self.error(
                    ErrorKind::UnknownName,
                    feature,
                    format!(
                        ":ENABLE takes :FLOAT-ATOMICS and :INT64-ATOMICS, and not {}.{nearest} Types and subgroup operations need no enabling.",
                        feature.brief()
                    ),
                );
            }
        }
        Some(())
    }

    /// One of the `claims` after `:prove`.
    fn prove(&mut self, claim: &Form, claims: &Form) -> Option<()> {
        self.typer().check_stage(":PROVE", &[Stage::Compute], claims)?;
        if claim.keyword() != Some("RACE-FREE") {
            let message = format!(":PROVE takes (:RACE-FREE), and not {}.", claim.brief());
            return self.error(ErrorKind::UnknownName, claim, message);
        }
        self.draft.signature_mut().wants_proof = true;
        Some(())
    }

    /// The value of a shader's option `:deny`.
    fn deny(&mut self, names: &Form) -> Option<()> {
        for name in names.list().unwrap_or(std::slice::from_ref(names)) {
            let warning = self.warning_named(name, ":DENY")?;
            self.reporter.deny_in_definition(warning);
        }
        Some(())
    }

    fn mark_unsafe(&mut self, option: &Form) -> Option<()> {
        self.draft.signature_mut().is_unsafe = true;
        if self.globals.names().libraries[0].is_unsafe {
            return Some(());
        }
        self.error(ErrorKind::Unsafe, option, "Rust must see that this shader is unsafe too: write `unsafe` before the name that the macro is given.")
    }
}
