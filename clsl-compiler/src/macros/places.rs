//! Assignment.

use super::eval::{Frame, Interpreter, NameKind, Outcome, fail};
use super::numbers;
use super::operators::{MANY, SpecialOperator, special};
use super::value::{Datum, Object};
use crate::Form;

pub(super) const SPECIALS: &[SpecialOperator] = &[
    special("SETF", 0, MANY, setf),
    special("SETQ", 0, MANY, setf),
    special("INCF", 1, 2, |m, forms, scope| step(m, forms, scope, numbers::add)),
    special("DECF", 1, 2, |m, forms, scope| step(m, forms, scope, numbers::subtract)),
    special("PUSH", 2, 2, |m, forms, scope| {
        let element = m.eval(&forms[0], scope)?;
        update(m, &forms[1], scope, |m, list| m.cons(element, list))
    }),
    special("POP", 1, 1, |m, forms, scope| {
        let place = place(m, &forms[0], scope)?;
        let list = at(m, place).clone();
        *at(m, place) = m.rest(&list)?;
        m.first(&list)
    }),
    special("ROTATEF", 2, 2, |m, forms, scope| {
        let (a, b) = (place(m, &forms[0], scope)?, place(m, &forms[1], scope)?);
        let first = at(m, a).clone();
        *at(m, a) = std::mem::replace(at(m, b), first);
        Ok(Object::NIL)
    }),
];

#[derive(Clone, Copy)]
enum Settable {
    Variable(Frame),
    /// A cons, and 0 for its car or 1 for its cdr.
    Cons(usize, usize),
    Element(usize, usize),
}

fn at<'m, 'a>(m: &'m mut Interpreter<'a>, place: Settable) -> &'m mut Object<'a> {
    match place {
        Settable::Variable(binding) => m.slot(binding),
        Settable::Cons(cons, half) => &mut m.conses[cons][half],
        Settable::Element(vector, index) => &mut m.vectors[vector][index],
    }
}

fn place<'a>(m: &mut Interpreter<'a>, form: &'a Form, scope: Frame) -> Outcome<'a, Settable> {
    if let Some(name) = form.name() {
        return match m.find(NameKind::Variable, name, scope)? {
            Some(binding) => Ok(Settable::Variable(binding)),
            None => fail(format!("{name} is not a variable of the macro")),
        };
    }
    let operands = form.list().and_then(|parts| parts.get(1..)).unwrap_or_default();
    let operands = m.eval_all(operands, scope)?;
    let (sequence, index, half) = match (form.head().unwrap_or_default(), &operands[..]) {
        ("CAR" | "FIRST", [list]) => (list, 0, 0),
        ("CDR" | "REST", [list]) => (list, 0, 1),
        ("CADR" | "SECOND", [list]) => (list, 1, 0),
        ("CADDR" | "THIRD", [list]) => (list, 2, 0),
        ("NTH", [index, sequence]) | ("AREF" | "SVREF" | "ELT", [sequence, index]) => {
            (sequence, m.index(index)?, 0)
        }
        _ => return fail(format!("{} is not a place that a macro can set", form.brief())),
    };
    match sequence.datum {
        Datum::Vector(vector) if half == 0 && index < m.vectors[vector].len() => {
            Ok(Settable::Element(vector, index))
        }
        Datum::Cons(_) if let Datum::Cons(cons) = m.tail(sequence, index)?.datum => {
            Ok(Settable::Cons(cons, half))
        }
        _ => m.wrong(sequence, &format!("a sequence with an element {index}")),
    }
}

fn update<'a>(
    m: &mut Interpreter<'a>,
    form: &'a Form,
    scope: Frame,
    change: impl FnOnce(&mut Interpreter<'a>, Object<'a>) -> Outcome<'a>,
) -> Outcome<'a> {
    let place = place(m, form, scope)?;
    let old = at(m, place).clone();
    let new = change(m, old)?;
    m.more_values.clear();
    *at(m, place) = new.clone();
    Ok(new)
}

fn setf<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
    let mut value = Object::NIL;
    for pair in forms.chunks(2) {
        let [place, form] = pair else { return fail("the last place has no value") };
        value = update(m, place, scope, |m, _| m.eval(form, scope))?;
    }
    Ok(value)
}

fn step<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    scope: Frame,
    by: numbers::Binary<'a>,
) -> Outcome<'a> {
    update(m, &forms[0], scope, |m, old| {
        let delta = forms.get(1).map_or(Ok(Object::integer(1)), |delta| m.eval(delta, scope))?;
        by(m, &old, &delta)
    })
}
