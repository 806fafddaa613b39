//! The forms that ask for derivatives, or that say what one is. Each leaves a marked block, and
//! `derive` does the rest once the types are known.

use super::binding::specifiers;
use super::meaning::Env;
use super::scope::Referent;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::advice::did_you_mean;
use crate::builtins;
use crate::infer::Class;
use crate::tree::{Derivation, Literal, PassId, Place, Root};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form, Warning};
use clsl_ir::{Scalar, Stage};

impl Elaborator<'_, '_> {
    /// `gradient`, or else `derivative`.
    pub(super) fn derivative_form(&mut self, call: Call, is_gradient: bool) -> Values {
        if self.draft.is_in_constant() || self.globals.has_open() {
            let message = format!(
                "{} is worked out as the shader runs, so it cannot be a part of a constant. Bind it with LET.",
                call.form.opening()
            );
            return self.error(ErrorKind::NotConstant, call.form, message);
        }
        let function = self.argument(&call.arguments[0], call.env);
        let x = self.argument(&call.arguments[1], call.env);
        let input = self.own_floats(&x, &format!("{} is taken at", call.name()));
        let direction =
            if is_gradient { None } else { Some(self.direction(call, input.as_ref())?) };
        let input = input?;

        let (label, start) = (self.draft.new_label(), self.draft.position());
        self.passes.push(label.0);
        let meaning = self.draft.settle(Meaning::Place(input.clone()), &x.form);
        let values =
            self.call_value(&function, Call { want: 1, ..call }, vec![Argument { meaning, ..x }]);
        self.passes.pop();
        let value = values?.into_iter().next().or_else(|| self.no_value(&function.form))?;
        let value = Argument { meaning: self.draft.settle(value, call.form), ..function };
        let ty = self.draft.data_type(&value.meaning);
        if is_gradient && !matches!(ty, None | Some(Type::Number(_, Shape::SCALAR))) {
            let message = format!(
                "GRADIENT needs a function that gives one float, and {} gives {}. Give it one, with DOT or a sum; or use DERIVATIVE, once for each direction.",
                value.form.brief(),
                self.draft.describe(&value.meaning)
            );
            return self.error(ErrorKind::Type, &value.form, message);
        }
        let result =
            self.own_floats(&value, &format!("{} needs a function that gives", call.name()))?;
        let ty = if is_gradient { &input.ty } else { &result.ty }.clone();
        let output = self.draft.filled(ty, None, call.form);
        let values = [&output, &result].map(|place| Meaning::Place(place.clone()));
        let wants_result = call.want > 1;
        let request = Derivation::Request { input, direction, result, wants_result, output };
        self.draft.end_derivation(label, start, request, call.form);
        Some(values.into())
    }

    /// A copy of `argument`, which must be a float or hold some. `need` is followed by what may be.
    fn own_floats(&mut self, argument: &Argument, need: &str) -> Option<Place> {
        let ty = self.draft.data_type(&argument.meaning).filter(|ty| {
            let mut leaves = ty.leaves().into_iter();
            !ty.is_unsized() && leaves.any(|leaf| self.draft.restrict(leaf.scalar, Class::FLOATS))
        });
        let Some(ty) = ty else {
            let advice = match self.draft.data_type(&argument.meaning) {
                Some(ty) if ty.is_unsized() => {
                    " For a whole buffer, give the shader the option :DIFFERENTIATE."
                }
                Some(Type::Number(..)) => " Convert it with (FLOAT ...).",
                _ => "",
            };
            let need =
                format!("{need} a float, or a vector, matrix, sized array or struct of them");
            return self.typer().wrong_type(argument, &need, advice);
        };
        self.typer().check_variable_size(&ty, &argument.form)?;
        let copy = self.draft.temporary(ty);
        self.draft.write(&copy, &argument.meaning, true, &argument.form);
        self.draft.claim(&copy);
        Some(copy)
    }

    fn direction(&mut self, call: Call, input: Option<&Place>) -> Option<Place> {
        let direction = self.delta(call, call.arguments.get(2));
        let ty = &input?.ty;
        if call.arguments.len() == 2 && !matches!(ty, Type::Number(_, Shape::SCALAR)) {
            let message = format!(
                "at {}, DERIVATIVE needs a direction of that type as its third argument. For every direction at once, use GRADIENT.",
                self.draft.types().describe(ty)
            );
            return self.error(ErrorKind::Syntax, call.form, message);
        }
        let at = call.arguments[1].brief();
        self.typer().expect(&direction, ty, |ty| format!("a direction from {at} is {ty}"))?;
        self.own_floats(&direction, "a direction is")
    }

    pub(super) fn with_derivative_form(&mut self, call: Call) -> Values {
        let Some([name, value]) = call.arguments[0].list() else {
            let message = "WITH-DERIVATIVE starts with (NAME VALUE), and then ((CHANGE X) ...).";
            return self.error(ErrorKind::Syntax, &call.arguments[0], message);
        };
        let (name, entries) =
            (self.binder(name)?, self.entries(&call.arguments[1], (1, 1), "(CHANGE X)")?);
        self.check_distinct(entries.iter().map(|(name, _)| *name).chain([name]));
        let mut starts = Vec::new();
        for (change, x) in entries {
            let x = self.argument(&x[0], call.env);
            starts.push(self.own_floats(&x, "what changes is").map(|start| (change, start)));
        }
        let value = self.argument(value, call.env);
        let mut result = self.own_floats(&value, "WITH-DERIVATIVE gives")?;
        let starts = starts.into_iter().collect::<Option<Vec<_>>>()?;
        let passes = std::mem::take(&mut self.passes);
        if passes.is_empty() && !self.draft.is_in_constant() && !self.globals.has_open() {
            // Nothing needs the rule here, but its mistakes are still told.
            let enclosing = self.draft.begin();
            self.change(name, &result, &starts, call);
            self.draft.end(enclosing);
        }
        // What one derivative makes of its rule is code like any other to those around it.
        for pass in &passes {
            self.passes.push(*pass);
            result = self.guided(*pass, (name, &result), &starts, call).unwrap_or(result);
        }
        Some(vec![self.draft.settle(Meaning::Place(result), call.form)])
    }

    /// A copy of `value` that follows the rule in one derivative.
    fn guided(
        &mut self,
        pass: PassId,
        (name, value): (&Form, &Place),
        starts: &[(&Form, Place)],
        call: Call,
    ) -> Option<Place> {
        let (label, start) = (self.draft.new_label(), self.draft.position());
        let change = self.change(name, value, starts, call)?;
        let changes = starts.iter().filter_map(|(_, start)| start.local()).collect();
        self.draft.end_derivation(label, start, Derivation::Rule { pass, changes }, call.form);
        let uint = Type::scalar(Scalar::Uint);
        let pass = self.typer().typed_literal(Literal::Integer(pass.into()), uint, call.form);
        let meanings =
            [Meaning::Place(value.clone()), Meaning::Place(change), Meaning::Value(pass)];
        let arguments = meanings.map(|meaning| Argument {
            form: call.arguments[0].clone(),
            env: call.env,
            meaning: self.draft.settle(meaning, call.form),
        });
        let guided =
            self.typer().call(builtins::find("%GUIDED")?, call.form, arguments.into())?.pop()?;
        let copy = self.draft.in_temporary(&guided, value.ty.clone(), call.form);
        self.draft.claim(&copy);
        Some(copy)
    }

    /// What the forms of a rule give. Each change stands for its `x`, of which it has the derivative.
    fn change(
        &mut self,
        name: &Form,
        value: &Place,
        starts: &[(&Form, Place)],
        call: Call,
    ) -> Option<Place> {
        let mut env = call.env;
        for (name, place) in
            starts.iter().map(|(name, start)| (*name, start)).chain([(name, value)])
        {
            self.draft.name_local(place, name);
            self.draft.freeze(
                place,
                "is given by WITH-DERIVATIVE, and cannot be written. Copy it with LET",
            );
            env = self.with_variable(env, name, Referent::Meaning(Meaning::Place(place.clone())));
        }
        let (forms, last) = (&call.arguments[2..], call.arguments.last()?);
        let change = self.body_forms(forms, env, 1)?.pop().or_else(|| self.no_value(last))?;
        let change = Argument { form: last.clone(), env, meaning: self.draft.settle(change, last) };
        self.typer().expect(&change, &value.ty, |ty| {
            format!("the change in {name} is {ty}, as {name} is")
        })?;
        self.own_floats(&change, "a change is")
    }

    /// For the loop that has just ended.
    pub(super) fn limit_turns(&mut self, declarations: &[Form], env: Env) {
        let origin = self.draft.latest_origin();
        for specifier in specifiers(declarations) {
            if let (Some("MAX-TURNS"), Some([_, most])) = (specifier.head(), specifier.list())
                && let Some(most) = self.length(most, env)
            {
                self.draft.limit_turns(origin, most);
            }
        }
    }

    /// The value of a shader's option `:differentiate`.
    pub(super) fn differentiate(&mut self, names: &Form, env: Env) -> Option<()> {
        self.typer().check_stage(":DIFFERENTIATE", &[Stage::Compute], names)?;
        // A shader with a race has no one result, and so no gradient.
        self.reporter.deny_in_definition(Warning::Race);
        let forms = names.list().unwrap_or(std::slice::from_ref(names));
        self.check_distinct(forms);
        let mut accepted = Vec::new();
        for form in forms {
            if self.check_differentiable(form, env).is_some() {
                accepted.extend(
                    form.symbol().map(|it| it.name.clone()).filter(|it| !accepted.contains(it)),
                );
            }
        }
        self.draft.signature_mut().differentiated = Some(accepted);
        Some(())
    }

    fn check_differentiable(&mut self, name: &Form, env: Env) -> Option<()> {
        let found = name.symbol().and_then(|symbol| self.scopes.find(env.variables, symbol));
        let why = match found {
            Some(Referent::Meaning(Meaning::Unknown)) => return None,
            Some(Referent::Meaning(Meaning::Place(Place {
                root: Root::Buffer(_) | Root::Uniform(_),
                ty,
                ..
            }))) => {
                let scalars = Vec::from_iter(
                    ty.leaves().iter().map(|leaf| self.draft.types().scalar(leaf.scalar)),
                );
                let is_narrow = |scalar: &Scalar| scalar.is_float() && scalar.size() < 4;
                if !scalars.iter().any(|scalar| scalar.is_float()) {
                    "holds no floats, so it has no gradient. Leave it out"
                } else if ty.innermost_number().is_none() && scalars.iter().any(is_narrow) {
                    "has a struct with a 16-bit float, which is too narrow to add up a gradient. Make that slot a :FLOAT, or give it a buffer of its own"
                } else {
                    return Some(());
                }
            }
            Some(Referent::Meaning(Meaning::Image(_))) => {
                "is an image, whose texels cannot be added to. Keep them in a buffer"
            }
            Some(Referent::Constant(_)) => "is a &CONSTANT. Make it a plain uniform",
            Some(_) => "is the workgroup's own. Gradients go through it unasked, so leave it out",
            None => {
                let names = Vec::from_iter(self.scopes.names_in(env.variables));
                let nearest = did_you_mean(name.name().unwrap_or(""), "", &names);
                let message = format!(
                    ":DIFFERENTIATE names buffers and plain uniforms, and {} is neither.{nearest}",
                    name.brief()
                );
                return self.error(ErrorKind::UnknownName, name, message);
            }
        };
        self.error(
            ErrorKind::Gradient,
            name,
            format!(":DIFFERENTIATE cannot name {name}, which {why}."),
        )
    }
}
