//! Conditionals, blocks, calls and errors.

use super::binding::parts;
use super::eval::{Exit, Frame, Interpreter, NameKind, Outcome, fail};
use super::loops;
use super::operators::{Builtin, MANY, SpecialOperator, builtin, special};
use super::value::{Datum, Object};
use crate::Form;

pub(super) const SPECIALS: &[SpecialOperator] = &[
    special("QUASIQUOTE", 1, 1, |m, forms, scope| m.template(&forms[0], 0, scope)),
    special("QUOTE", 1, 1, |m, forms, _| m.quoted(&forms[0])),
    special("DECLARE", 0, MANY, |_, _, _| Ok(Object::NIL)),
    special("THE", 2, 2, |m, forms, scope| m.eval(&forms[1], scope)),
    special("PROGN", 0, MANY, |m, forms, scope| m.progn(forms, scope)),
    special("PROG1", 1, MANY, |m, forms, scope| Ok(m.eval_all(forms, scope)?.swap_remove(0))),
    special("IF", 2, 3, |m, forms, scope| match m.eval(&forms[0], scope)?.is_nil() {
        false => m.eval(&forms[1], scope),
        true => m.progn(&forms[2..], scope),
    }),
    special("WHEN", 1, MANY, |m, forms, scope| when(m, forms, scope, true)),
    special("UNLESS", 1, MANY, |m, forms, scope| when(m, forms, scope, false)),
    special("AND", 0, MANY, |m, forms, scope| short_circuit(m, forms, scope, true)),
    special("OR", 0, MANY, |m, forms, scope| short_circuit(m, forms, scope, false)),
    special("COND", 0, MANY, cond),
    special("CASE", 1, MANY, |m, forms, scope| case(m, forms, scope, has_key, false)),
    special("ECASE", 1, MANY, |m, forms, scope| case(m, forms, scope, has_key, true)),
    special("TYPECASE", 1, MANY, |m, forms, scope| case(m, forms, scope, has_type, false)),
    special("ETYPECASE", 1, MANY, |m, forms, scope| case(m, forms, scope, has_type, true)),
    special("BLOCK", 1, MANY, |m, forms, scope| {
        m.in_block(block_name(&forms[0])?, scope, |m, scope| m.progn(&forms[1..], scope))
    }),
    special("RETURN", 0, 1, |m, forms, scope| return_from(m, "NIL", forms, scope)),
    special("RETURN-FROM", 1, 2, |m, forms, scope| {
        return_from(m, block_name(&forms[0])?, &forms[1..], scope)
    }),
    special("LOOP", 0, MANY, loops::run),
    special("ASSERT", 1, MANY, assert),
    special("CHECK-TYPE", 2, 2, |m, forms, scope| {
        let value = m.eval(&forms[0], scope)?;
        match has_type(m, &value, &forms[1])? {
            true => Ok(Object::NIL),
            false => {
                Err(Exit::Refused(format!("{} is not of type {}.", m.brief(&value), forms[1])))
            }
        }
    }),
];

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("FUNCALL", 1, MANY, |m, a| m.call(&a[0], a[1..].to_vec())),
    builtin("APPLY", 2, MANY, |m, a| {
        let arguments = [&a[1..a.len() - 1], &m.elements(&a[a.len() - 1])?].concat();
        m.call(&a[0], arguments)
    }),
    builtin("VALUES", 0, MANY, |m, a| {
        m.more_values = a.iter().skip(1).cloned().collect();
        Ok(a.first().cloned().unwrap_or(Object::NIL))
    }),
    builtin("IDENTITY", 1, 1, |_, a| Ok(a[0].clone())),
    builtin("ERROR", 1, MANY, |m, a| Err(Exit::Refused(m.format(&a[0], &a[1..])?))),
    builtin("NOT", 1, 1, |_, a| Ok(Object::truth(a[0].is_nil()))),
    builtin("EQ", 2, 2, |_, a| Ok(Object::truth(a[0].eql(&a[1])))),
    builtin("EQL", 2, 2, |_, a| Ok(Object::truth(a[0].eql(&a[1])))),
    builtin("EQUAL", 2, 2, |m, a| Ok(Object::truth(m.equal(&a[0], &a[1])?))),
    builtin("TYPEP", 2, 2, |m, a| type_predicate(&a[0], &m.text(&a[1])?)),
    builtin("NULL", 1, 1, |_, a| type_predicate(&a[0], "NULL")),
    builtin("ATOM", 1, 1, |_, a| type_predicate(&a[0], "ATOM")),
    builtin("CONSP", 1, 1, |_, a| type_predicate(&a[0], "CONS")),
    builtin("LISTP", 1, 1, |_, a| type_predicate(&a[0], "LIST")),
    builtin("SYMBOLP", 1, 1, |_, a| type_predicate(&a[0], "SYMBOL")),
    builtin("KEYWORDP", 1, 1, |_, a| type_predicate(&a[0], "KEYWORD")),
    builtin("NUMBERP", 1, 1, |_, a| type_predicate(&a[0], "NUMBER")),
    builtin("INTEGERP", 1, 1, |_, a| type_predicate(&a[0], "INTEGER")),
    builtin("FLOATP", 1, 1, |_, a| type_predicate(&a[0], "FLOAT")),
    builtin("STRINGP", 1, 1, |_, a| type_predicate(&a[0], "STRING")),
    builtin("VECTORP", 1, 1, |_, a| type_predicate(&a[0], "VECTOR")),
    builtin("FUNCTIONP", 1, 1, |_, a| type_predicate(&a[0], "FUNCTION")),
];

fn type_predicate<'a>(value: &Object<'a>, name: &str) -> Outcome<'a> {
    use Datum::*;
    let datum = &value.datum;
    Ok(Object::truth(match name {
        "NULL" => value.is_nil(),
        "ATOM" => !value.is_cons(),
        "CONS" => value.is_cons(),
        "LIST" => matches!(datum, Nil | Cons(_)),
        "SYMBOL" => matches!(datum, Nil | Symbol(_) | Keyword(_)),
        "KEYWORD" => matches!(datum, Keyword(_)),
        "NUMBER" | "REAL" => matches!(datum, Integer(_) | Float(_)),
        "INTEGER" => matches!(datum, Integer(_)),
        "FLOAT" => matches!(datum, Float(_)),
        "STRING" => matches!(datum, String(_)),
        "VECTOR" => matches!(datum, Vector(_)),
        "FUNCTION" => matches!(datum, Builtin(_) | Closure(_)),
        _ => return fail(format!("{name} is not a type that a macro can test")),
    }))
}

fn when<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame, wanted: bool) -> Outcome<'a> {
    let holds = !m.eval(&forms[0], scope)?.is_nil();
    m.progn(if holds == wanted { &forms[1..] } else { &[] }, scope)
}

fn short_circuit<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    scope: Frame,
    is_and: bool,
) -> Outcome<'a> {
    let mut value = Object::truth(is_and);
    for form in forms {
        value = m.eval(form, scope)?;
        if value.is_nil() == is_and {
            break;
        }
    }
    Ok(value)
}

fn cond<'a>(m: &mut Interpreter<'a>, clauses: &'a [Form], scope: Frame) -> Outcome<'a> {
    for clause in clauses {
        let clause = parts(clause, 1, "(test form ...)")?;
        let test = m.eval(&clause[0], scope)?;
        if !test.is_nil() {
            return if clause.len() == 1 { Ok(test) } else { m.progn(&clause[1..], scope) };
        }
    }
    Ok(Object::NIL)
}

fn has_key<'a>(m: &mut Interpreter<'a>, value: &Object<'a>, keys: &Form) -> Outcome<'a, bool> {
    for key in keys.list().unwrap_or(std::slice::from_ref(keys)) {
        m.spend(1)?;
        if m.quoted(key)?.eql(value) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_type<'a>(_: &mut Interpreter<'a>, value: &Object<'a>, name: &Form) -> Outcome<'a, bool> {
    Ok(!type_predicate(value, &name.brief())?.is_nil())
}

fn case<'a>(
    m: &mut Interpreter<'a>,
    forms: &'a [Form],
    scope: Frame,
    selects: fn(&mut Interpreter<'a>, &Object<'a>, &Form) -> Outcome<'a, bool>,
    must_match: bool,
) -> Outcome<'a> {
    let value = m.eval(&forms[0], scope)?;
    let mut choices = Vec::new();
    for clause in &forms[1..] {
        m.spend(2)?;
        let clause = parts(clause, 1, "(keys form ...)")?;
        if matches!(clause[0].name(), Some("T" | "OTHERWISE")) || selects(m, &value, &clause[0])? {
            return m.progn(&clause[1..], scope);
        }
        choices.push(&clause[0]);
    }
    if !must_match {
        return Ok(Object::NIL);
    }
    let choices: Vec<String> = choices.into_iter().map(Form::brief).collect();
    Err(Exit::Refused(format!("{} is none of {}.", m.brief(&value), choices.join(", "))))
}

pub(super) fn block_name(form: &Form) -> Outcome<'_, &str> {
    form.name().map_or_else(|| fail(format!("{} cannot name a block", form.brief())), Ok)
}

fn return_from<'a>(
    m: &mut Interpreter<'a>,
    name: &str,
    value: &'a [Form],
    scope: Frame,
) -> Outcome<'a> {
    let Some(block) = m.find(NameKind::Block, name, scope)? else {
        return fail(format!("no block around it is named {name}"));
    };
    *m.slot(block) = m.progn(value, scope)?;
    Err(Exit::Return(block))
}

/// Both Lisp's `(assert test (place ...) "text" ...)` and the shaders' `(assert test "text" ...)`.
fn assert<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
    if !m.eval(&forms[0], scope)?.is_nil() {
        return Ok(Object::NIL);
    }
    let has_places = forms.get(1).is_some_and(|places| places.list().is_some());
    let message = m.eval_all(&forms[1 + usize::from(has_places)..], scope)?;
    Err(Exit::Refused(match message.split_first() {
        Some((control, arguments)) => m.format(control, arguments)?,
        None => format!("{} does not hold.", forms[0].brief()),
    }))
}
