//! The kernels of `define_operator!` and its kin, whose errors speak only of what their user wrote.
//!
//! Such a shader has the option `:%stands-for (WHAT NAME FIELD ...)`, which names the user's struct.
//! That gives it the form `(%supplied ROLE COUNT TYPE LAMBDA)`: the user's function, which takes
//! COUNT arguments and gives a TYPE.

use super::draft::Point;
use super::meaning::Supplied;
use super::meaning::{Callee, Env};
use super::scope::Referent;
use super::special::{Handler, Special};
use super::structure::name_of;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::builtins::Needs;
use crate::fault::Fault;
use crate::output::{Parameter, ParameterKind};
use crate::tree::{TreeOp, each_instruction};
use crate::{ErrorKind, Form, FormKind, Symbol};
use std::rc::Rc;

pub const OPTION: &str = "%STANDS-FOR";
/// How the names of a kernel's own parameters start.
const KERNEL_PREFIX: &str = "KERNEL-";

const SUPPLIED: Special = Special {
    name: "%SUPPLIED",
    arguments: "role count type lambda",
    doc: "",
    counts: (4, 4),
    handler: Handler::Form(|e, call| e.supplied_form(call)),
};

/// What a shader's `options` say that it stands for: a word, a name, and the struct's fields.
fn stands_for(options: &[Form]) -> Option<(&Form, &Form, &[Form])> {
    let pair = options.chunks_exact(2).find(|pair| pair[0].keyword() == Some(OPTION))?;
    let [what, name, fields @ ..] = pair[1].list()? else { return None };
    Some((what, name, fields))
}

/// What a Rust field's name and a parameter's have in common.
fn letters(name: &str) -> String {
    name.trim_start_matches("R#").chars().filter(|letter| letter.is_alphanumeric()).collect()
}

impl Elaborator<'_, '_> {
    /// As `shader_parameters`, for a shader that may be such a kernel.
    pub(super) fn parameters_under(
        &mut self,
        options: &[Form],
        list: &Form,
        mut env: Env,
    ) -> (Env, Vec<Parameter>) {
        let Some((what, name, fields)) = stands_for(options) else {
            return self.shader_parameters(list, env);
        };
        self.reporter.rename(format!("{} {name}", what.string().unwrap_or_default()));
        let form = Symbol { name: SUPPLIED.name.into(), home: env.home };
        let binding = Referent::Callee(Callee::Special(&SUPPLIED));
        env.functions = self.extend(0, &what.with_kind(FormKind::Symbol(form)), binding, env.home);
        let (mut env, mut parameters) = self.shader_parameters(list, env);
        // With these mended here, rustc has nothing to say of the kernel's own struct.
        let entries = list.list().unwrap_or_default().iter().filter_map(|e| e.list()?.first());
        let is_same = |a: &Form, b: &Form| letters(&a.to_string()) == letters(&b.to_string());
        for entry in entries.clone().filter(|entry| !entry.to_string().starts_with(KERNEL_PREFIX)) {
            if !fields.iter().any(|field| is_same(field, entry)) {
                let field = entry.to_string().to_lowercase().replace('-', "_");
                let message = format!(
                    "nothing gives {entry} its value: the struct needs the field `{field}`."
                );
                self.error::<()>(ErrorKind::UnknownName, entry, message);
                parameters.retain(|parameter| parameter.name.span != entry.span);
            }
        }
        for field in fields {
            if !entries.clone().any(|entry| is_same(field, entry)) {
                let spelt: Rc<str> =
                    field.to_string().trim_start_matches("R#").replace('_', "-").into();
                let message = format!(
                    "this field needs an entry that gives its clsl type: add (&UNIFORM ({spelt} TYPE)) after (:ELEMENT ...)."
                );
                self.error::<()>(ErrorKind::UnknownName, field, message);
                let variable =
                    field.with_kind(FormKind::Symbol(Symbol { name: spelt, home: env.home }));
                parameters
                    .push(Parameter { name: name_of(&variable), kind: ParameterKind::Unknown });
                env = self.with_variable(env, &variable, Referent::Meaning(Meaning::Unknown));
            }
        }
        (env, parameters)
    }

    fn supplied_form(&mut self, call: Call) -> Values {
        let [role, count, result, lambda] = call.arguments else { return None };
        let (role, result) = (role.string()?.to_owned(), self.parse_type(result, call.env)?);
        let (FormKind::Integer(count), Some([_, parameters, ..])) = (&count.kind, lambda.list())
        else {
            return self.error(ErrorKind::Syntax, lambda, format!("{role} is a LAMBDA."));
        };
        if parameters.list().is_some_and(|names| names.len() as i128 != *count) {
            let wanted = [
                "no parameters",
                "one parameter",
                "two parameters",
                "three parameters, for a sum, its row and its column",
            ]
            .get(*count as usize)?;
            let message = format!("{role} has {wanted}, and {} does not.", parameters.brief());
            self.draft.enter_macro(None);
            return self.typer().give_up(ErrorKind::Syntax, parameters, message);
        }
        let env = Env { blocks: 0, ..call.env };
        let Callee::Closure(function) = self.closure(lambda, 1, env) else { return None };
        let supplied = Callee::Supplied(Rc::new(Supplied { role, result, function }));
        Some(vec![Meaning::Function(supplied, call.env.activation)])
    }

    /// Expands the user's function as if nothing had called it, so that no message lists the kernel's calls.
    pub(super) fn call_supplied(
        &mut self,
        supplied: &Supplied,
        activation: u32,
        call: Call,
        arguments: Vec<Argument>,
    ) -> Values {
        let outer = self.draft.surroundings();
        self.draft.forget_callers();
        let result = self.supplied_result(supplied, activation, call, arguments);
        self.draft.restore(outer);
        // Whatever else went wrong in the kernel would only follow from this.
        if result.is_none() && self.reporter.has_errors() {
            self.reporter.give_up(false);
        }
        Some(vec![result?])
    }

    fn supplied_result(
        &mut self,
        Supplied { role, result, function }: &Supplied,
        activation: u32,
        call: Call,
        mut arguments: Vec<Argument>,
    ) -> Option<Meaning> {
        let [_, parameters, body @ ..] = function.definition.list()? else { return None };
        let last = body.last().unwrap_or(parameters);
        for (argument, parameter) in arguments.iter_mut().zip(parameters.list()?) {
            argument.form = parameter.list().and_then(<[Form]>::first).unwrap_or(parameter).clone();
        }
        let (start, is_for_elements) = (self.draft.position(), !arguments.is_empty());
        let parameters = self.parameters(function)?;
        let (env, _) = self.bind_parameters(function, parameters, arguments);
        let values =
            self.function_body(function, activation, Call { form: last, env, want: 1, ..call });
        if is_for_elements {
            self.check_independent(role, start);
        }
        let meaning = values?.pop().or_else(|| self.no_value(last))?;
        let value = Argument { form: last.clone(), env, meaning };
        self.typer().expect(&value, result, |ty| format!("{role} gives {ty}"))?;
        Some(value.meaning)
    }

    /// Refuses what needs uniformity in the statements from `start` on, which run where none holds.
    fn check_independent(&mut self, role: &str, start: Point) {
        let mut faults = Vec::new();
        each_instruction(self.draft.since(start), &mut |instruction| {
            if let TreeOp::Primitive { row, modes, .. } = &instruction.op
                && row.behaviour.needs != Needs::Nothing
                && (row.behaviour.needs == Needs::Workgroup || !modes.allows_non_uniform)
            {
                let message = format!(
                    "{} works with other invocations, but {role} runs for each element on its own. Do that work in a shader that runs first.",
                    row.name
                );
                let blamed = self.draft.body().chain(instruction.origin).last();
                faults.push(Fault {
                    blamed,
                    ..Fault::new(ErrorKind::Uniformity, instruction.origin, message)
                });
            }
        });
        self.report_all(faults);
    }
}
