//! Forms to values and back, and templates.

use super::eval::{Exit, Frame, Interpreter, Outcome, fail};
use super::value::{Datum, Object};
use crate::read::MAX_NESTING;
use crate::{Form, FormKind, Symbol};

/// The most forms in one expansion.
const MAX_EXPANSION: usize = 250_000;

impl<'a> Interpreter<'a> {
    /// A form of the call, as a value that remembers it.
    pub fn argument(&mut self, form: &'a Form) -> Outcome<'a> {
        let value = self.data(form, Self::argument)?;
        Ok(Object { origin: Some(form), ..value })
    }

    /// Any other form as a value.
    pub fn quoted(&mut self, form: &Form) -> Outcome<'a> {
        self.data(form, Self::quoted)
    }

    fn data<'f>(
        &mut self,
        form: &'f Form,
        element: fn(&mut Self, &'f Form) -> Outcome<'a>,
    ) -> Outcome<'a> {
        Ok(Object::new(match &form.kind {
            FormKind::Symbol(symbol) if &*symbol.name == "NIL" => Datum::Nil,
            FormKind::Symbol(symbol) => Datum::Symbol(symbol.clone()),
            FormKind::Keyword(name) => Datum::Keyword(name.clone()),
            FormKind::Integer(value) => Datum::Integer(*value),
            FormKind::Float(value) => Datum::Float(*value),
            FormKind::String(text) => Datum::String(text.clone()),
            FormKind::List(forms) | FormKind::Vector(forms) => {
                let mut values = Vec::with_capacity(forms.len());
                for form in forms.iter() {
                    values.push(element(self, form)?);
                }
                return self.shaped_as(form, values);
            }
        }))
    }

    fn shaped_as(&mut self, form: &Form, values: Vec<Object<'a>>) -> Outcome<'a> {
        match form.kind {
            FormKind::Vector(_) => self.vector(values),
            _ => self.list(values),
        }
    }

    /// The value of a template that is inside `level` further ones.
    pub fn template(&mut self, form: &'a Form, level: usize, scope: Frame) -> Outcome<'a> {
        let (FormKind::List(forms) | FormKind::Vector(forms)) = &form.kind else {
            return self.quoted(form);
        };
        let level = match (form.head(), &forms[..]) {
            (Some("UNQUOTE"), [_, operand]) if level == 0 => return self.eval(operand, scope),
            (Some("UNQUOTE" | "UNQUOTE-SPLICING"), _) if level == 0 => {
                return fail(",@ can only stand inside a list of the template");
            }
            (Some("UNQUOTE" | "UNQUOTE-SPLICING"), _) => level - 1,
            (Some("QUASIQUOTE"), _) => level + 1,
            _ => level,
        };
        let mut values = Vec::with_capacity(forms.len());
        for element in forms.iter() {
            if level == 0
                && element.head() == Some("UNQUOTE-SPLICING")
                && let Some([_, operand]) = element.list()
            {
                let list = self.eval(operand, scope)?;
                values.extend(self.elements(&list)?);
            } else {
                values
                    .push(self.nested(|interpreter| interpreter.template(element, level, scope))?);
            }
        }
        self.shaped_as(form, values)
    }

    /// A macro's result as code. What did not come from the call stands where `made` does.
    pub fn expansion(&mut self, value: &Object<'a>, made: &Form) -> Outcome<'a, Form> {
        let mut room = MAX_EXPANSION;
        self.code(value, made, 0, &mut room)
    }

    fn code(
        &mut self,
        value: &Object<'a>,
        made: &Form,
        depth: usize,
        room: &mut usize,
    ) -> Outcome<'a, Form> {
        self.spend(1)?;
        let too_many = || format!("expands to more than the limit of {MAX_EXPANSION} forms");
        *room = room.checked_sub(1).ok_or_else(|| Exit::Limit(too_many()))?;
        let kind = match (&value.datum, value.origin) {
            (Datum::Cons(_) | Datum::Vector(_), _) if depth >= MAX_NESTING => {
                let why = format!("makes forms that nest deeper than the limit of {MAX_NESTING}");
                return Err(Exit::Limit(why));
            }
            (Datum::Cons(_), _) => FormKind::List(self.codes(value, made, depth, room)?.into()),
            (Datum::Vector(_), _) => FormKind::Vector(self.codes(value, made, depth, room)?.into()),
            (_, Some(origin)) => return Ok(origin.clone()),
            (Datum::Nil, _) => FormKind::Symbol(Symbol { name: "NIL".into(), home: self.caller }),
            (Datum::Integer(value), _) => FormKind::Integer(*value),
            (Datum::Float(value), _) => FormKind::Float(*value),
            (Datum::Symbol(symbol), _) => FormKind::Symbol(symbol.clone()),
            (Datum::Keyword(name), _) => FormKind::Keyword(name.clone()),
            (Datum::String(text), _) => FormKind::String(text.clone()),
            (Datum::Builtin(_) | Datum::Closure(_), _) => {
                return fail("its result holds a function of the macro's own, which is not code");
            }
        };
        Ok(value.origin.unwrap_or(made).with_kind(kind))
    }

    fn codes(
        &mut self,
        sequence: &Object<'a>,
        made: &Form,
        depth: usize,
        room: &mut usize,
    ) -> Outcome<'a, Vec<Form>> {
        let elements = match self.elements(sequence) {
            Err(Exit::Failed(..)) => return self.wrong(sequence, "code, as it is a dotted list"),
            elements => elements?,
        };
        let mut forms = Vec::with_capacity(elements.len());
        for element in &elements {
            forms.push(self.code(element, made, depth + 1, room)?);
        }
        Ok(forms)
    }
}
