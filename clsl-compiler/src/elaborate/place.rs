//! `setf` and its kin. A place's subforms run once, left to right, before the new value's.

use super::meaning::{Callee, Env};
use super::scope::Referent;
use super::typer::{Destination, DestinationKind, base_form};
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::tree::Literal;
use crate::{ErrorKind, Form, builtins};

impl Elaborator<'_, '_> {
    pub(super) fn target(&mut self, form: &Form, env: Env) -> Option<Destination> {
        let kind = self.deeper(form, |this| this.target_kind(form, env))?;
        Some(Destination { form: form.clone(), kind })
    }

    fn target_kind(&mut self, form: &Form, env: Env) -> Option<DestinationKind> {
        let is_place = match (form.symbol(), form.list()) {
            (Some(symbol), _) => match self.scopes.find(env.variables, symbol) {
                Some(Referent::SymbolMacro(expansion)) => {
                    return Some(self.target(&expansion, env)?.kind);
                }
                _ => true,
            },
            (_, Some([head, arguments @ ..])) => match (self.callee(head, form, env)?, arguments) {
                (Callee::Macro(definition, skip), _) => {
                    let expansion = self.expand_macro(
                        &definition,
                        skip,
                        Call { form, arguments, env, want: 1 },
                    )?;
                    return Some(self.target(&expansion, env)?.kind);
                }
                (Callee::Primitive(row), [byte, integer]) if row.name == "LDB" => {
                    return Some(DestinationKind::Byte(
                        self.argument(byte, env),
                        Box::new(self.target(integer, env)?),
                    ));
                }
                (callee, _) => callee.is_place(),
            },
            _ => false,
        };
        match if is_place { self.single(form, env)? } else { Meaning::Unknown } {
            Meaning::Place(place) if !self.draft.is_temporary(&place) => Some(DestinationKind::Place(place)),
            Meaning::Swizzle(place, components) if !self.draft.is_temporary(&place) => Some(DestinationKind::Swizzle(place, components)),
            Meaning::SwizzleElement(element) if !self.draft.is_temporary(&element.vector) => self.typer().element_place(&element, form).map(DestinationKind::Place),
            Meaning::Place(_) | Meaning::Swizzle(..) | Meaning::SwizzleElement(_) => {
                let message = format!("{} is part of a value that no variable holds, so a write to it would be lost. Write to the place that it came from.", form.brief());
                self.error(ErrorKind::LostWrite, form, message)
            }
            Meaning::Value(_) if self.names_constant(base_form(form), env) => {
                self.error(ErrorKind::Access, form, format!("{} is a constant, and cannot be written. Copy it with LET, and change the copy.", base_form(form)))
            }
            _ => {
                let places = "a variable, or an element, slot, component, swizzle or byte of one";
                let advice = if form.head() == Some("VALUES") { " Take several values with MULTIPLE-VALUE-BIND." } else { "" };
                self.error(ErrorKind::Syntax, form, format!("{} is not a place that holds data. A place is {places}.{advice}", form.brief()))
            }
        }
    }

    fn pairs<'f>(&mut self, call: Call<'f>) -> Option<&'f [[Form; 2]]> {
        match call.arguments.as_chunks() {
            (pairs, []) => Some(pairs),
            (_, [last, ..]) => self.error(
                ErrorKind::Syntax,
                call.form,
                format!(
                    "{} takes pairs of a place and a value, and {} has no value.",
                    call.name(),
                    last.brief()
                ),
            ),
        }
    }

    pub(super) fn setf_form(&mut self, call: Call) -> Values {
        let mut last = Some(Vec::new());
        for [place, value] in self.pairs(call)? {
            if call.name() == "SETQ" && place.symbol().is_none() {
                return self.error(
                    ErrorKind::Syntax,
                    place,
                    format!("SETQ sets a variable. For {}, use SETF.", place.brief()),
                );
            }
            let (target, value) = (self.target(place, call.env), self.argument(value, call.env));
            last = target
                .and_then(|target| self.typer().store(&target, &value, call.form))
                .map(|()| vec![value.meaning]);
        }
        last
    }

    /// A place, and a copy of the value that it is to be given.
    pub(super) fn assignment(
        &mut self,
        place: &Form,
        value: &Form,
        env: Env,
    ) -> (Option<Destination>, Argument) {
        let (target, mut value) = (self.target(place, env), self.argument(value, env));
        value.meaning = self.typer().snapshot(value.meaning, &value.form);
        (target, value)
    }

    pub(super) fn psetf_form(&mut self, call: Call) -> Values {
        let assignments = self
            .pairs(call)?
            .iter()
            .map(|[place, value]| self.assignment(place, value, call.env))
            .collect();
        self.typer().store_all(assignments, call.form)
    }

    pub(super) fn rotatef_form(&mut self, call: Call) -> Values {
        let targets: Vec<Option<Destination>> =
            call.arguments.iter().map(|place| self.target(place, call.env)).collect();
        let targets: Vec<Destination> = targets.into_iter().collect::<Option<_>>()?;
        let mut values: Vec<Argument> = targets
            .iter()
            .map(|target| self.typer().target_value(target, true, call.env))
            .collect();
        values.rotate_left(targets.len().min(1));
        self.typer().store_all(targets.into_iter().map(Some).zip(values).collect(), call.form)
    }

    /// `incf` or `decf`, by the primitive `operation`.
    pub(super) fn modify_form(&mut self, call: Call, operation: &str) -> Values {
        let (target, delta) =
            (self.target(&call.arguments[0], call.env), self.delta(call, call.arguments.get(1)));
        let old = self.typer().target_value(target.as_ref()?, true, call.env);
        let meaning = match self.draft.tile_of(&old.meaning) {
            Some(_) => {
                self.typer().call(builtins::find(operation)?, call.form, vec![old, delta])?.pop()?
            }
            None => {
                Meaning::Value(self.typer().apply_named(operation, call.form, &[old, delta])?)
            }
        };
        self.typer().store(
            &target?,
            &Argument { form: call.form.clone(), env: call.env, meaning: meaning.clone() },
            call.form,
        )?;
        Some(vec![meaning])
    }

    /// How much to add or take away: 1, unless it is given.
    pub(super) fn delta(&mut self, call: Call, given: Option<&Form>) -> Argument {
        match given {
            Some(form) => self.argument(form, call.env),
            None => Argument {
                form: call.form.clone(),
                env: call.env,
                meaning: Meaning::Value(self.typer().literal(Literal::Integer(1), call.form)),
            },
        }
    }
}
