//! Functions, each call of which is expanded in place with its own argument types.

use super::binding::split_doc;
use super::meaning::{Callee, Closure, Env};
use super::scope::Referent;
use super::shaped::NamedAxis;
use super::{Argument, Call, Elaborator, Meaning, Values};

use crate::names::{Global, ItemId, Role};
use crate::tree::{Expansion, LocalId, OriginId, Passed, Place, Root, Tree};
use crate::types::Type;
use crate::{ErrorKind, Form, ItemKind, LibraryId};
use std::rc::Rc;

/// A parameter that has a type.
struct Typed<'f> {
    parameter: &'f Form,
    ty: &'f Form,
    /// Of all the function's parameters.
    names: &'f [&'f Form],
    /// Has the parameters before it.
    earlier: Env,
}

impl Elaborator<'_, '_> {
    pub(super) fn closure(&mut self, definition: &Form, parameters_at: usize, env: Env) -> Callee {
        Callee::Closure(Rc::new(Closure {
            definition: definition.clone(),
            parameters_at,
            env,
            is_global: false,
        }))
    }

    pub(super) fn lambda_form(&mut self, call: Call) -> Values {
        Some(vec![Meaning::Function(self.closure(call.form, 1, call.env), call.env.activation)])
    }

    pub(super) fn function_form(&mut self, call: Call) -> Values {
        let name = &call.arguments[0];
        if name.head() == Some("LAMBDA") {
            return self.eval(name, call.env, 1);
        }
        let callee = self.callee(name, name, call.env)?;
        if !callee.is_function() {
            return self.error(ErrorKind::Syntax, name, format!("{name} does not take plain values, so it cannot be passed. Wrap it in a LAMBDA."));
        }
        Some(vec![Meaning::Function(callee, call.env.activation)])
    }

    pub(super) fn funcall_form(&mut self, call: Call) -> Values {
        let (function, forms) = (self.argument(&call.arguments[0], call.env), &call.arguments[1..]);
        let arguments = match &function.meaning {
            Meaning::Function(callee @ Callee::Closure(_), _) => {
                self.arguments_for(callee, forms, call.env)
            }
            _ => forms.iter().map(|form| self.argument(form, call.env)).collect(),
        };
        self.call_value(&function, call, arguments)
    }

    pub(super) fn call_value(
        &mut self,
        function: &Argument,
        call: Call,
        arguments: Vec<Argument>,
    ) -> Values {
        match &function.meaning {
            Meaning::Function(callee, activation) => {
                self.invoke(callee, *activation, call, arguments)
            }
            _ => self.typer().wrong_type(
                function,
                &format!("{} needs a function", call.name()),
                " Write (FUNCTION NAME) or (LAMBDA (X) ...).",
            ),
        }
    }

    /// `flet`, or `labels` if the functions see one another.
    pub(super) fn flet_form(&mut self, call: Call, see_each_other: bool) -> Values {
        let entries =
            self.entries(&call.arguments[0], (1, usize::MAX), "(NAME (PARAMETER ...) FORM ...)")?;
        self.check_distinct(entries.iter().map(|(name, _)| *name));
        let with_all = Env { functions: self.scopes.chain_after(entries.len()), ..call.env };
        let mut env = call.env;
        for ((name, _), definition) in entries.iter().zip(call.arguments[0].list()?) {
            let callee =
                self.closure(definition, 1, if see_each_other { with_all } else { call.env });
            env.functions = self.extend(env.functions, name, Referent::Callee(callee), env.home);
        }
        self.body_forms(&call.arguments[1..], env, call.want)
    }

    pub(super) fn parameters<'f>(
        &mut self,
        closure: &'f Closure,
    ) -> Option<Vec<(&'f Form, &'f [Form])>> {
        let Some(list) = closure.parts().get(closure.parameters_at) else {
            return self.error(
                ErrorKind::Syntax,
                &closure.definition,
                format!("{} needs a list of parameters.", closure.definition.brief()),
            );
        };
        let (lists, shape) = (closure.parameter_lists(), "NAME or (NAME TYPE)");
        let mut parameters = self.entries_among(list, lists.map(|lists| lists.0), (0, 1), shape)?;
        parameters.extend(self.entries_among(list, lists.map(|lists| lists.1), (0, 1), shape)?);
        self.check_distinct(parameters.iter().map(|(name, _)| *name));
        Some(parameters)
    }

    pub(super) fn expand_call(
        &mut self,
        closure: &Rc<Closure>,
        parent: u32,
        call: Call,
        arguments: Vec<Argument>,
    ) -> Values {
        let (parameters, name) = (self.parameters(closure)?, closure.name());
        if arguments.len() != parameters.len() {
            let usage: Vec<String> = parameters.iter().map(|(name, _)| name.to_string()).collect();
            self.typer().check_count(
                call.form,
                &name.to_string(),
                &usage.join(" "),
                (usage.len(), usage.len()),
                arguments.len(),
            )?;
        }
        self.check_not_recursive(closure, parent, call.form)?;
        let is_new = !closure.is_global || self.globals.first_expansion(closure);
        let is_trusted = closure.env.home != LibraryId::ROOT
            && closure.env.home != LibraryId::PRELUDE
            && closure.is_global;
        if closure.env.home != LibraryId::PRELUDE && (!is_new || is_trusted) && self.is_sketch() {
            return None;
        }
        let (env, passed) = self.bind_parameters(closure, parameters, arguments);
        let (outer, first_local) =
            (self.draft.surroundings(), LocalId(self.draft.body().locals.len() as u32));
        let (origin, scope) = (self.draft.enter_call(call.form), self.draft.open_allow_scope());
        let values = self.function_body(closure, parent, Call { env, ..call });
        self.draft.close_allow_scope(scope);
        self.draft.restore(outer);
        if passed.iter().any(|passed| matches!(passed, Passed::Copy(..))) {
            let number = |meaning: &Meaning| {
                if let Meaning::Value(value) = meaning { Some(*value) } else { None }
            };
            self.draft.note_expansion(Expansion {
                definition: closure.definition.clone(),
                origin,
                end: OriginId(self.draft.body().origins.len() as u32),
                first_local,
                arguments: passed,
                results: values.iter().flatten().filter_map(number).collect(),
            });
        }
        values
    }

    pub(super) fn bind_parameters(
        &mut self,
        closure: &Closure,
        parameters: Vec<(&Form, &[Form])>,
        arguments: Vec<Argument>,
    ) -> (Env, Vec<Passed>) {
        let (mut env, mut passed) = (closure.env, Vec::new());
        let (names, mut axes) = (Vec::from_iter(parameters.iter().map(|it| it.0)), Vec::new());
        for (index, ((parameter, ty), mut argument)) in
            parameters.into_iter().zip(arguments).enumerate()
        {
            if let Some(ty) = ty.first() {
                let entry = Typed { parameter, ty, names: &names, earlier: env };
                if self.check_parameter(closure, entry, &argument, &mut axes).is_none() {
                    argument.meaning = Meaning::Unknown;
                }
            }
            if closure.lent().contains(&index) {
                let place = self.lent_place(closure, parameter, argument);
                passed.push(match &place {
                    Meaning::Place(place) if place.path.is_empty() => Passed::Reference(place.root),
                    _ => Passed::Other,
                });
                env = self.with_variable(env, parameter, Referent::Meaning(place));
                continue;
            }
            let variable = self.new_variable(parameter, &argument, true);
            if let (Some(_), Meaning::Place(Place { ty: Type::Number(..), .. })) =
                (ty.first(), &variable)
            {
                self.draft.note_stated_type(&variable);
            }
            passed.push(how_passed(&variable, &argument.form));
            self.draft.note_first_value(&variable, argument);
            env = self.with_variable(env, parameter, Referent::Meaning(variable));
        }
        (self.with_axes(env, axes), passed)
    }

    pub(super) fn function_body(
        &mut self,
        closure: &Rc<Closure>,
        parent: u32,
        call: Call,
    ) -> Values {
        let activation = self.scopes.activate(closure, parent);
        let call = Call { env: Env { activation, ..call.env }, ..call };
        let (name, (_, body)) =
            (closure.name(), split_doc(&closure.parts()[closure.parameters_at + 1..]));
        let first_local = LocalId(self.draft.body().locals.len() as u32);
        let values = match name.name() {
            Some("LAMBDA") => self.body_forms(body, call.env, call.want),
            _ => self.named_block(
                Some(name),
                Call { form: &closure.definition, ..call },
                |this, env| this.body_forms(body, env, call.want),
            ),
        };
        let last = body.last().unwrap_or(call.form);
        Some(
            values?
                .into_iter()
                .map(|value| self.draft.hand_back(value, first_local, last))
                .collect(),
        )
    }

    fn check_parameter(
        &mut self,
        closure: &Closure,
        entry: Typed,
        argument: &Argument,
        axes: &mut Vec<NamedAxis>,
    ) -> Option<()> {
        let (function, parameter) = (closure.name(), entry.parameter);
        let Some(class) = self.class_named(entry.ty, closure.env) else {
            let ty = self.parameter_type(closure, &entry)?;
            let fits = self.typer().expect(argument, &ty, |ty| {
                format!("the parameter {parameter} of {function} is {ty}")
            });
            return self.name_axes(&ty, entry.ty, fits.map(|()| argument), axes).and(fits);
        };
        let given =
            self.draft.data_type(&argument.meaning).filter(|ty| !matches!(ty, Type::Array(_)));
        match given.and_then(|ty| ty.innermost_number()) {
            Some(scalar) if self.draft.restrict(scalar, class) => Some(()),
            Some(scalar) => {
                let advice = self.typer().class_advice(function.name()?, (argument, scalar), class);
                self.typer().wrong_type(
                    argument,
                    &format!("{function} takes {}", class.describe()),
                    &advice,
                )
            }
            None => self
                .typer()
                .not_a_number(argument, &format!("{function} takes {}", class.describe())),
        }
    }

    /// Its lengths mean what they do around the function. Only `type-of` sees the earlier parameters.
    fn parameter_type(&mut self, closure: &Closure, entry: &Typed) -> Option<Type> {
        fn has_type_of(form: &Form) -> bool {
            form.head() == Some("TYPE-OF")
                || form.list().unwrap_or_default().iter().any(has_type_of)
        }
        let env = if has_type_of(entry.ty) { entry.earlier } else { closure.env };
        self.type_naming_axes(entry.ty, env, entry.names)
    }

    fn check_not_recursive(&mut self, closure: &Closure, parent: u32, form: &Form) -> Option<()> {
        let Some(cycle) = self.scopes.cycle(closure, parent) else { return Some(()) };
        let between: Vec<String> =
            cycle[1..].iter().map(|function| function.name().to_string()).collect();
        let through = if between.is_empty() {
            String::new()
        } else {
            format!(", through {}", between.join(" and then "))
        };
        let message = format!(
            "{} calls itself{through}. A GPU has no call stack, so every call is expanded in place: write it as a loop.",
            closure.name()
        );
        if !self.globals.is_new_cycle(&cycle) {
            return self.reporter.already_refused();
        }
        self.error(ErrorKind::Recursion, form, message)
    }

    /// Finds the mistakes in a function that no shader calls, as far as they do not depend on a caller.
    pub fn sketch_function(mut self) -> Tree {
        self.sketch(self.item);
        self.finish()
    }

    fn sketch(&mut self, item: ItemId) {
        let definition = self.globals.names().form(item);
        let Some(Callee::Closure(closure)) =
            self.global_callee(Global { item, role: Role::Itself(ItemKind::Function) }, definition)
        else {
            return;
        };
        if !self.globals.first_expansion(&closure) {
            return;
        }
        let mut env = closure.env;
        let Some(parameters) = self.parameters(&closure) else { return };
        let (names, mut axes) = (Vec::from_iter(parameters.iter().map(|it| it.0)), Vec::new());
        for (name, written) in parameters {
            let written = written.first().filter(|ty| self.class_named(ty, closure.env).is_none());
            let ty = written.and_then(|written| {
                let entry = Typed { parameter: name, ty: written, names: &names, earlier: env };
                let ty = self.parameter_type(&closure, &entry)?;
                self.name_axes(&ty, written, None, &mut axes).map(|()| ty)
            });
            let meaning = match ty {
                Some(ty @ (Type::Number(..) | Type::Struct(_))) => {
                    Meaning::Place(self.draft.filled(ty, None, name))
                }
                _ => Meaning::Unknown,
            };
            let binding = Referent::Meaning(self.alias(meaning));
            env = self.with_variable(env, name, binding);
        }
        let env = self.with_axes(env, axes);
        self.function_body(&closure, 0, Call { form: definition, arguments: &[], env, want: 0 });
    }
}

fn how_passed(parameter: &Meaning, argument: &Form) -> Passed {
    let Meaning::Place(place) = parameter else { return Passed::Other };
    match (&place.ty, place.root) {
        (Type::Array(_), root) if place.path.is_empty() => Passed::Reference(root),
        (Type::Number(..) | Type::Struct(_), Root::Local(local)) => {
            Passed::Copy(local, argument.clone())
        }
        _ => Passed::Other,
    }
}
