//! Functions, each call of which is expanded in place with its own argument types.

use super::binding::split_doc;
use super::scope::{Binding, Callee, Closure, Env};
use super::special::Handler;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::check::narrow_accumulators;
use crate::infer::Class;
use crate::names::{Global, ItemId, Role};
use crate::tree::{Expansion, LocalId, OriginId, Passed, Place, Root};
use crate::types::Type;
use crate::{ErrorKind, Form, ItemKind, LibraryId};
use std::rc::Rc;

/// One expansion of a function.
///
/// Its parent is the one in which the function was named, not the one that made the call. So a
/// function is found twice in a chain only if it leads to itself, and not if, say, a `lambda` given
/// to it calls it again.
pub struct Activation {
    closure: Rc<Closure>,
    parent: u32,
}

impl Closure {
    fn parts(&self) -> &[Form] {
        self.definition.list().unwrap_or_default()
    }

    fn name(&self) -> &Form {
        &self.parts()[self.parameters_at - 1]
    }

    fn identity(&self) -> *const Form {
        self.parts().as_ptr()
    }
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
            _ => self.wrong_type(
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
        let with_all = Env { functions: (self.scopes.len() + entries.len()) as u32, ..call.env };
        let mut env = call.env;
        for ((name, _), definition) in entries.iter().zip(call.arguments[0].list()?) {
            let callee =
                self.closure(definition, 1, if see_each_other { with_all } else { call.env });
            env.functions = self.extend(env.functions, name, Binding::Callee(callee), env.home);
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
            self.check_count(
                call.form,
                &name.to_string(),
                &usage.join(" "),
                (usage.len(), usage.len()),
                arguments.len(),
            )?;
        }
        self.check_not_recursive(closure, parent, call.form)?;
        let is_new = !closure.is_global || self.context.expanded.insert(closure.identity());
        let is_trusted = closure.env.home != LibraryId::ROOT
            && closure.env.home != LibraryId::PRELUDE
            && closure.is_global;
        if self.is_sketch && closure.env.home != LibraryId::PRELUDE && (!is_new || is_trusted) {
            return None;
        }
        let (env, passed) = self.bind_parameters(closure, parameters, arguments);
        let (origin, first_local) =
            (self.origin(call.form), LocalId(self.body.locals.len() as u32));
        let (outer, scope) = (self.caller.replace(origin), self.open_allow_scope());
        let values = self.function_body(closure, parent, Call { env, ..call });
        self.close_allow_scope(scope);
        self.caller = outer;
        if passed.iter().any(|passed| matches!(passed, Passed::Copy(..))) {
            let number = |meaning: &Meaning| {
                if let Meaning::Value(value) = meaning { Some(*value) } else { None }
            };
            self.body.expansions.push(Expansion {
                definition: closure.definition.clone(),
                origin,
                end: OriginId(self.body.origins.len() as u32),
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
            let binding = self.new_variable(parameter, &argument, true);
            passed.push(how_passed(&binding, argument.form));
            env = self.with_variable(env, parameter, binding);
        }
        (env, passed)
    }

    pub(super) fn function_body(
        &mut self,
        closure: &Rc<Closure>,
        parent: u32,
        call: Call,
    ) -> Values {
        self.activations.push(Activation { closure: closure.clone(), parent });
        let call =
            Call { env: Env { activation: self.activations.len() as u32, ..call.env }, ..call };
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
                .map(|value| self.settle(value, body.last().unwrap_or(call.form)))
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
                return self.expect(argument, &ty, |ty| {
                    format!("the parameter {parameter} of {function} is {ty}")
                });
            }
        };
        match self.data_type(&argument.meaning).and_then(|ty| ty.number()) {
            Some((scalar, _)) if self.body.types.restrict(scalar, class) => Some(()),
            Some((scalar, _)) => {
                let advice = self.class_advice(function.name()?, (argument, scalar), class);
                self.wrong_type(
                    argument,
                    &format!("{function} takes {}", class.describe()),
                    &advice,
                )
            }
            None => self.not_a_number(argument, &format!("{function} takes {}", class.describe())),
        }
    }

    fn check_not_recursive(&mut self, closure: &Closure, parent: u32, form: &Form) -> Option<()> {
        let activation = |index: u32| self.activations.get(index.checked_sub(1)? as usize);
        let chain = || std::iter::successors(activation(parent), |inner| activation(inner.parent));
        let Some(distance) =
            chain().position(|active| active.closure.identity() == closure.identity())
        else {
            return Some(());
        };
        let mut between: Vec<String> =
            chain().take(distance).map(|active| active.closure.name().to_string()).collect();
        between.reverse();
        let through = if between.is_empty() {
            String::new()
        } else {
            format!(", through {}", between.join(" and then "))
        };
        let message = format!(
            "{} calls itself{through}. A GPU has no call stack, so every call is expanded in place: write it as a loop.",
            closure.name()
        );
        // The cycle is one mistake, from whichever of its functions it is entered.
        let cycle: Vec<_> =
            chain().take(distance + 1).map(|active| active.closure.identity()).collect();
        if !self.context.recursive.insert(cycle.into_iter().min()?) {
            return self.already_refused();
        }
        self.error(ErrorKind::Recursion, form, message)
    }

    /// Finds the mistakes in a function that no shader calls, as far as they do not depend on a caller.
    pub fn check_function(mut self, item: ItemId) {
        self.is_sketch = true;
        let definition = self.context.names.form(item);
        let Some(Callee::Closure(closure)) =
            self.global_callee(Global { item, role: Role::Itself(ItemKind::Function) }, definition)
        else {
            return;
        };
        if !self.context.expanded.insert(closure.identity()) {
            return;
        }
        let mut env = closure.env;
        let Some(parameters) = self.parameters(&closure) else { return };
        for (name, ty) in parameters {
            let meaning = match ty.first().and_then(|ty| self.parse_type(ty, closure.env)) {
                Some(ty @ (Type::Number(..) | Type::Struct(_))) => {
                    Meaning::Place(self.filled(ty, None, name))
                }
                _ => Meaning::Unknown,
            };
            let binding = self.alias(meaning);
            env = self.with_variable(env, name, binding);
        }
        self.function_body(&closure, 0, Call { form: definition, arguments: &[], env, want: 0 });
        let faults = narrow_accumulators(&self.body, &self.statements);
        faults.into_iter().for_each(|fault| self.report(fault));
        self.tell_warnings();
    }
}

fn how_passed(parameter: &Binding, argument: Form) -> Passed {
    match parameter {
        Binding::Variable(Place { root: Root::Local(local), .. }, _) => {
            Passed::Copy(*local, argument)
        }
        Binding::Meaning(Meaning::Place(array)) if array.path.is_empty() => {
            Passed::Reference(array.root)
        }
        _ => Passed::Other,
    }
}
