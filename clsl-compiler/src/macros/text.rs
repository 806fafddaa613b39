//! Symbols, strings and printing.

use super::eval::{Exit, Interpreter, Outcome, fail};
use super::operators::{Builtin, MANY, builtin};
use super::value::{Datum, Object};
use crate::Symbol;
use crate::read::MAX_ATOM_BYTES;
use std::rc::Rc;

/// The most bytes in a string that a macro makes.
const MAX_TEXT: usize = 1 << 16;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("GENSYM", 0, 1, gensym),
    builtin("MAKE-SYMBOL", 1, 1, gensym),
    builtin("INTERN", 1, 2, intern),
    builtin("SYMBOL-VALUE", 1, 1, |m, a| match constant(m, &a[0])? {
        Some(value) => Ok(value),
        None => m.wrong(&a[0], "a constant"),
    }),
    builtin("BOUNDP", 1, 1, |m, a| match constant(m, &a[0]) {
        // It is a constant, though none that a macro can read.
        Err(Exit::Failed(..)) => Ok(Object::truth(true)),
        found => Ok(Object::truth(found?.is_some())),
    }),
    builtin("SYMBOL-NAME", 1, 1, |m, a| m.text(&a[0]).and_then(|text| m.string(&text))),
    builtin("STRING", 1, 1, |m, a| m.text(&a[0]).and_then(|text| m.string(&text))),
    builtin("STRING-UPCASE", 1, 1, |m, a| m.text(&a[0]).and_then(|t| m.string(&t.to_uppercase()))),
    builtin("STRING-DOWNCASE", 1, 1, |m, a| {
        m.text(&a[0]).and_then(|t| m.string(&t.to_lowercase()))
    }),
    builtin("STRING=", 2, 2, |m, a| Ok(Object::truth(m.text(&a[0])? == m.text(&a[1])?))),
    builtin("STRING<", 2, 2, |m, a| Ok(Object::truth(m.text(&a[0])? < m.text(&a[1])?))),
    builtin("STRING-EQUAL", 2, 2, |m, a| {
        Ok(Object::truth(m.text(&a[0])?.to_uppercase() == m.text(&a[1])?.to_uppercase()))
    }),
    builtin("PRINC-TO-STRING", 1, 1, |m, a| {
        let mut text = String::new();
        m.print(&a[0], false, &mut text, MAX_TEXT)?;
        m.string(&text)
    }),
    builtin("FORMAT", 2, MANY, |m, a| match a[0].is_nil() {
        true => m.format(&a[1], &a[2..]).and_then(|text| m.string(&text)),
        false => fail("a macro has no output. (FORMAT NIL ...) makes a string"),
    }),
];

fn name<'a>(text: &str) -> Outcome<'a, Rc<str>> {
    match text.len() {
        1..=MAX_ATOM_BYTES => Ok(text.into()),
        _ => fail(format!("a name must have from 1 to {MAX_ATOM_BYTES} bytes")),
    }
}

fn gensym<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let prefix = a.first().map_or(Ok("G".into()), |prefix| m.text(prefix))?;
    *m.context.gensyms += 1;
    // The hyphen keeps the first of "A1" apart from the eleventh of "A".
    let name = name(&format!("#:{}-{}", prefix.to_uppercase(), m.context.gensyms))?;
    Ok(Object::new(Datum::Symbol(Symbol { name, home: m.caller })))
}

fn intern<'a>(m: &mut Interpreter<'a>, a: &[Object<'a>]) -> Outcome<'a> {
    let name = name(&m.text(&a[0])?.to_uppercase())?;
    Ok(Object::new(match a.get(1) {
        Some(package) if m.text(package)?.eq_ignore_ascii_case("KEYWORD") => Datum::Keyword(name),
        Some(package) => return m.wrong(package, ":KEYWORD, the only package"),
        None if &*name == "NIL" => Datum::Nil,
        None => Datum::Symbol(Symbol { name, home: m.caller }),
    }))
}

/// The value of the `defconstant` that `value` names.
fn constant<'a>(m: &mut Interpreter<'a>, value: &Object<'a>) -> Outcome<'a, Option<Object<'a>>> {
    let Datum::Symbol(symbol) = &value.datum else { return Ok(None) };
    m.constant(symbol)
}

impl<'a> Interpreter<'a> {
    /// The text of a string, or the name of a symbol.
    pub fn text(&mut self, value: &Object<'a>) -> Outcome<'a, Rc<str>> {
        let text = match &value.datum {
            Datum::Nil => "NIL".into(),
            Datum::Symbol(Symbol { name, .. }) | Datum::Keyword(name) | Datum::String(name) => {
                name.clone()
            }
            _ => return self.wrong(value, "a string or a symbol"),
        };
        self.spend(4 + text.len() / 2)?;
        Ok(text)
    }

    pub fn string(&mut self, text: &str) -> Outcome<'a> {
        check_length(text)?;
        self.spend(1 + text.len() / 2)?;
        Ok(Object::new(Datum::String(text.into())))
    }

    /// The start of a value, for a message.
    pub fn brief(&mut self, value: &Object<'a>) -> String {
        let mut text = String::new();
        if self.print(value, true, &mut text, 60).is_err() {
            text.push_str("...");
        }
        text
    }

    /// Appends `value`, leaving out the elements that would start past `room` bytes of `text`.
    fn print(
        &mut self,
        value: &Object<'a>,
        quotes: bool,
        text: &mut String,
        room: usize,
    ) -> Outcome<'a, ()> {
        let atom = match &value.datum {
            Datum::Cons(_) | Datum::Vector(_) => {
                return self
                    .nested(|interpreter| interpreter.print_sequence(value, quotes, text, room));
            }
            Datum::Integer(integer) => integer.to_string(),
            Datum::Float(float) => float.to_string(),
            Datum::Keyword(name) if quotes => format!(":{name}"),
            Datum::String(string) if quotes => format!("{string:?}"),
            Datum::Builtin(_) | Datum::Closure(_) => "#<FUNCTION>".into(),
            _ => self.text(value)?.to_string(),
        };
        text.push_str(&atom);
        self.spend(2 + atom.len() / 2)
    }

    fn print_sequence(
        &mut self,
        sequence: &Object<'a>,
        quotes: bool,
        text: &mut String,
        room: usize,
    ) -> Outcome<'a, ()> {
        let mut rest = sequence.clone();
        if !sequence.is_cons() {
            text.push('#');
            rest = self.elements(sequence).and_then(|elements| self.list(elements))?;
        }
        text.push('(');
        while !rest.is_nil() && text.len() <= room {
            if !rest.is_cons() {
                text.push_str(". ");
                rest = self.cons(rest, Object::NIL)?;
            }
            let first = self.first(&rest)?;
            self.print(&first, quotes, text, room)?;
            rest = self.rest(&rest)?;
            text.push_str(if rest.is_nil() { "" } else { " " });
        }
        text.push_str(if rest.is_nil() { ")" } else { "...)" });
        Ok(())
    }

    /// Lisp's `(format nil control ...)`.
    pub fn format(
        &mut self,
        control: &Object<'a>,
        arguments: &[Object<'a>],
    ) -> Outcome<'a, String> {
        let control = self.text(control)?;
        let mut text = String::new();
        self.directives(&control, &mut arguments.iter(), &mut text)?;
        Ok(text)
    }

    fn directives(
        &mut self,
        mut control: &str,
        arguments: &mut std::slice::Iter<Object<'a>>,
        text: &mut String,
    ) -> Outcome<'a, ()> {
        self.spend(1 + control.len())?;
        while let Some((plain, rest)) = control.split_once('~') {
            text.push_str(plain);
            let mut rest = rest.chars();
            let directive = rest.next().unwrap_or(' ').to_ascii_lowercase();
            control = rest.as_str();
            let too_few = || Exit::Failed(format!("~{directive} has no argument"), None);
            match directive {
                'a' | 'd' | 'f' | 's' => {
                    self.print(
                        arguments.next().ok_or_else(too_few)?,
                        directive == 's',
                        text,
                        MAX_TEXT,
                    )?;
                }
                '{' if let Some((body, rest)) = control.split_once("~}") => {
                    let elements = self.elements(arguments.next().ok_or_else(too_few)?)?;
                    let mut elements = elements.iter();
                    while elements.len() > 0 {
                        self.directives(body, &mut elements, text)?;
                    }
                    control = rest;
                }
                '^' if arguments.len() == 0 => return Ok(()),
                '^' => {}
                '%' => text.push('\n'),
                '~' => text.push('~'),
                '\n' => control = control.trim_start(),
                _ => {
                    return fail(format!(
                        "~{directive} is not one of ~a ~s ~d ~f ~% ~~ ~{{ ~^ ~}}"
                    ));
                }
            }
            check_length(text)?;
        }
        text.push_str(control);
        Ok(())
    }
}

fn check_length<'a>(text: &str) -> Outcome<'a, ()> {
    match text.len() {
        ..=MAX_TEXT => Ok(()),
        _ => Err(Exit::Limit(format!("made a string past the limit of {MAX_TEXT} bytes"))),
    }
}
