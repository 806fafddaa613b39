//! Functions, each call of which is expanded in place with its own argument types.

use super::binding::split_doc;
use super::meaning::{Callee, Closure, Env};
use super::scope::Referent;
use super::special::Handler;
use super::{Argument, Call, Elaborator, Meaning, Values};

use crate::infer::Class;
use crate::names::{Global, ItemId, Role};
use crate::tree::{Expansion, LocalId, OriginId, Passed, Place, Root, Tree};
use crate::types::Type;
use crate::{ErrorKind, Form, ItemKind, LibraryId};
use std::rc::Rc;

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
        let is_function = match &callee {
            Callee::Special(row) => {
                matches!(row.handler, Handler::Function(_) | Handler::Accessor(_))
            }
            Callee::Macro(..) | Callee::Constructor(_) => false,
            Callee::Primitive(_)
            | Callee::Closure(_)
            | Callee::Supplied(_)
            | Callee::Accessor(..) => true,
        };
        if !is_function {
            return self.error(ErrorKind::Syntax, name, format!("{name} does not take plain values, so it cannot be passed. Wrap it in a LAMBDA."));
        }
        Some(vec![Meaning::Function(callee, call.env.activation)])
    }

    pub(super) fn funcall_form(&mut self, call: Call) -> Values {
        let mut arguments: Vec<Argument> =
            call.arguments.iter().map(|form| self.argument(form, call.env)).collect();
        let function = arguments.remove(0);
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
        let parameters = self.entries(list, (0, 1), "NAME or (NAME TYPE)")?;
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
        for ((parameter, ty), mut argument) in parameters.into_iter().zip(arguments) {
            if ty.first().is_some_and(|ty| {
                self.check_parameter(closure.name(), parameter, ty, &argument, closure.env)
                    .is_none()
            }) {
                argument.meaning = Meaning::Unknown;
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
        (env, passed)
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
        let values = match name.name() {
            Some("LAMBDA") => self.body_forms(body, call.env, call.want),
            _ => self.named_block(
                Some(name),
                Call { form: &closure.definition, ..call },
                |this, env| this.body_forms(body, env, call.want),
            ),
        };
        Some(
            values?
                .into_iter()
                .map(|value| self.draft.settle(value, body.last().unwrap_or(call.form)))
                .collect(),
        )
    }

    fn check_parameter(
        &mut self,
        function: &Form,
        parameter: &Form,
        ty: &Form,
        argument: &Argument,
        env: Env,
    ) -> Option<()> {
        let class = match ty.keyword().filter(|_| env.home == LibraryId::PRELUDE) {
            Some("NUMBERS") => Class::NUMBERS,
            Some("INTEGERS") => Class::INTEGERS,
            Some("FLOATS") => Class::FLOATS,
            _ => {
                let ty = self.parse_type(ty, env)?;
                return self.typer().expect(argument, &ty, |ty| {
                    format!("the parameter {parameter} of {function} is {ty}")
                });
            }
        };
        match self.draft.data_type(&argument.meaning).and_then(|ty| ty.number()) {
            Some((scalar, _)) if self.draft.restrict(scalar, class) => Some(()),
            Some((scalar, _)) => {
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
        for (name, ty) in parameters {
            let meaning = match ty.first().and_then(|ty| self.parse_type(ty, closure.env)) {
                Some(ty @ (Type::Number(..) | Type::Struct(_))) => {
                    Meaning::Place(self.draft.filled(ty, None, name))
                }
                _ => Meaning::Unknown,
            };
            let binding = Referent::Meaning(self.alias(meaning));
            env = self.with_variable(env, name, binding);
        }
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
