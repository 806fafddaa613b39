//! The special forms that bind variables and functions.

use super::eval::{Exit, Frame, Interpreter, NameKind, Outcome, fail};
use super::lambda_list::{self, LambdaList, Malformed};
use super::operators::{MANY, SpecialOperator, special};
use super::value::{Datum, Lambda, Object};
use crate::Form;
use std::rc::Rc;

pub(super) const SPECIALS: &[SpecialOperator] = &[
    special("LET", 1, MANY, |m, forms, scope| bind_and_run(m, forms, scope, false)),
    special("LET*", 1, MANY, |m, forms, scope| bind_and_run(m, forms, scope, true)),
    special("FLET", 1, MANY, |m, forms, scope| functions(m, forms, scope, false)),
    special("LABELS", 1, MANY, |m, forms, scope| functions(m, forms, scope, true)),
    special("LAMBDA", 1, MANY, |m, forms, scope| closure(m, None, forms, scope)),
    special("FUNCTION", 1, 1, |m, forms, scope| m.function(&forms[0], scope)),
    special("DESTRUCTURING-BIND", 2, MANY, destructuring_bind),
    special("MULTIPLE-VALUE-BIND", 2, MANY, multiple_value_bind),
    special("DOLIST", 1, MANY, dolist),
    special("DOTIMES", 1, MANY, dotimes),
    special("DO", 2, MANY, |m, forms, scope| do_loop(m, forms, scope, false)),
    special("DO*", 2, MANY, |m, forms, scope| do_loop(m, forms, scope, true)),
];

fn malformed((_, why): Malformed) -> Exit {
    Exit::Failed(why, None)
}

pub(super) fn variable(form: &Form) -> Outcome<'_, &str> {
    lambda_list::variable(form).map_err(malformed)
}

/// The elements of `form`, a list of at least `least` that a message describes as `shape`.
pub(super) fn parts<'a>(form: &'a Form, least: usize, shape: &str) -> Outcome<'a, &'a [Form]> {
    match form.list() {
        Some(parts) if parts.len() >= least => Ok(parts),
        _ => fail(format!("{} is not {shape}", form.brief())),
    }
}

/// The variables of a `let` or a `do`, each with the form that steps it.
struct Variables<'a> {
    scope: Frame,
    steps: Vec<(Frame, &'a Form)>,
}

fn variables<'a>(
    interpreter: &mut Interpreter<'a>,
    list: &'a Form,
    outer: Frame,
    in_turn: bool,
) -> Outcome<'a, Variables<'a>> {
    let mut variables = Variables { scope: outer, steps: Vec::new() };
    for entry in parts(list, 0, "a list of bindings")? {
        let (name, rest) = match entry.list() {
            Some([name, rest @ ..]) if rest.len() <= 2 => (name, rest),
            _ => (entry, &[][..]),
        };
        let value = match rest.first() {
            Some(form) => interpreter.eval(form, if in_turn { variables.scope } else { outer })?,
            None => Object::NIL,
        };
        variables.scope =
            interpreter.bind(NameKind::Variable, variable(name)?, value, variables.scope)?;
        variables.steps.extend(rest.get(1).map(|step| (variables.scope, step)));
    }
    Ok(variables)
}

fn bind_and_run<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    scope: Frame,
    in_turn: bool,
) -> Outcome<'a> {
    let variables = variables(m, &forms[0], scope, in_turn)?;
    match variables.steps.first() {
        Some((_, extra)) => fail(format!("{} is one form too many in a binding", extra.brief())),
        None => m.progn(&forms[1..], variables.scope),
    }
}

fn do_loop<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    scope: Frame,
    in_turn: bool,
) -> Outcome<'a> {
    let end = parts(&forms[1], 1, "(test result ...)")?;
    m.in_block("NIL", scope, |m, scope| {
        let Variables { scope, steps } = variables(m, &forms[0], scope, in_turn)?;
        while m.eval(&end[0], scope)?.is_nil() {
            m.progn(&forms[2..], scope)?;
            let mut waiting = Vec::new();
            for &(binding, step) in &steps {
                let value = m.eval(step, scope)?;
                if in_turn { *m.slot(binding) = value } else { waiting.push((binding, value)) }
            }
            waiting.into_iter().for_each(|(binding, value)| *m.slot(binding) = value);
        }
        m.progn(&end[1..], scope)
    })
}

fn dolist<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
    let list = m.eval(&parts(&forms[0], 2, "(variable list)")?[1], scope)?;
    let elements = m.elements(&list)?;
    for_each(m, forms, scope, elements.into_iter(), Object::NIL)
}

fn dotimes<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
    let count = m.eval(&parts(&forms[0], 2, "(variable count)")?[1], scope)?;
    let count = m.integer(&count)?.max(0);
    for_each(m, forms, scope, (0..count).map(Object::integer), Object::integer(count))
}

/// Runs the body of a `dolist` or `dotimes`, and then its result form with the variable at `last`.
fn for_each<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    scope: Frame,
    values: impl Iterator<Item = Object<'a>>,
    last: Object<'a>,
) -> Outcome<'a> {
    let header = forms[0].list().unwrap_or_default();
    let name = variable(&header[0])?;
    m.in_block("NIL", scope, |m, scope| {
        for value in values {
            let scope = m.bind(NameKind::Variable, name, value, scope)?;
            m.progn(&forms[1..], scope)?;
        }
        let scope = m.bind(NameKind::Variable, name, last, scope)?;
        m.progn(&header[2..], scope)
    })
}

fn parameters<'a>(m: &mut Interpreter<'a>, form: &'a Form) -> Outcome<'a, LambdaList<'a>> {
    let list = LambdaList::parse(form).map_err(malformed)?;
    m.spend(4 + 4 * list.size)?;
    Ok(list)
}

/// The function of `forms`, which are a lambda list and a body.
fn closure<'a>(
    m: &mut Interpreter<'a>,
    name: Option<&'a str>,
    forms: &'a [Form],
    scope: Frame,
) -> Outcome<'a> {
    let closure = Lambda { name, parameters: parameters(m, &forms[0])?, body: &forms[1..], scope };
    Ok(Object::new(Datum::Closure(Rc::new(closure))))
}

fn functions<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    outer: Frame,
    recursive: bool,
) -> Outcome<'a> {
    let mut scope = outer;
    let mut definitions = Vec::new();
    for definition in parts(&forms[0], 0, "a list of functions")? {
        let definition = parts(definition, 2, "(name (parameter ...) form ...)")?;
        let name = variable(&definition[0])?;
        scope = m.bind(NameKind::Function, name, Object::NIL, scope)?;
        definitions.push((scope, name, &definition[1..]));
    }
    for (binding, name, forms) in definitions {
        *m.slot(binding) = closure(m, Some(name), forms, if recursive { scope } else { outer })?;
    }
    m.progn(&forms[1..], scope)
}

fn destructuring_bind<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
    let list = parameters(m, &forms[0])?;
    let value = m.eval(&forms[1], scope)?;
    let scope = m.bind_list(&list, value.clone(), value, scope)?;
    m.progn(&forms[2..], scope)
}

fn multiple_value_bind<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    mut scope: Frame,
) -> Outcome<'a> {
    let first = m.eval(&forms[1], scope)?;
    let mut values = [first].into_iter().chain(std::mem::take(&mut m.more_values));
    for name in parts(&forms[0], 0, "a list of variables")? {
        let value = values.next().unwrap_or(Object::NIL);
        scope = m.bind(NameKind::Variable, variable(name)?, value, scope)?;
    }
    m.progn(&forms[2..], scope)
}
