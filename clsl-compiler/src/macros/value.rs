//! The data of macros. Conses live in the interpreter, so dropping a long list takes no stack.

use super::eval::{Exit, Frame, Interpreter, Outcome, fail};
use super::lambda_list::LambdaList;
use super::operators::Builtin;
use crate::{Float, Form, LibraryId, Symbol};
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Object<'a> {
    pub datum: Datum<'a>,
    /// The form of the call that this is, which keeps its place in the expansion.
    pub origin: Option<&'a Form>,
}

#[derive(Clone)]
pub(super) enum Datum<'a> {
    Nil,
    Integer(i128),
    Float(Float),
    Symbol(Symbol),
    Keyword(Rc<str>),
    String(Rc<str>),
    /// An index into the interpreter's conses.
    Cons(usize),
    /// An index into the interpreter's vectors.
    Vector(usize),
    Builtin(&'static Builtin),
    Closure(Rc<Lambda<'a>>),
}

pub(super) struct Lambda<'a> {
    /// The name of the block around its body.
    pub name: Option<&'a str>,
    pub parameters: LambdaList<'a>,
    pub body: &'a [Form],
    pub scope: Frame,
}

impl<'a> Object<'a> {
    pub const NIL: Object<'a> = Object::new(Datum::Nil);

    pub const fn new(datum: Datum<'a>) -> Object<'a> {
        Object { datum, origin: None }
    }

    pub fn integer(value: i128) -> Object<'a> {
        Object::new(Datum::Integer(value))
    }

    pub fn truth(holds: bool) -> Object<'a> {
        match holds {
            true => Object::new(Datum::Symbol(Symbol { name: "T".into(), home: LibraryId::ROOT })),
            false => Object::NIL,
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.datum, Datum::Nil)
    }

    pub fn is_cons(&self) -> bool {
        matches!(self.datum, Datum::Cons(_))
    }

    /// Lisp's `eql`. Symbols of one name are the same, whichever libraries they came from.
    pub fn eql(&self, other: &Object<'a>) -> bool {
        use Datum::*;
        match (&self.datum, &other.datum) {
            (Nil, Nil) => true,
            (Integer(a), Integer(b)) => a == b,
            (Float(a), Float(b)) => a == b,
            (Symbol(a), Symbol(b)) => a.name == b.name,
            (Keyword(a), Keyword(b)) => a == b,
            (String(a), String(b)) => Rc::ptr_eq(a, b),
            (Cons(a), Cons(b)) | (Vector(a), Vector(b)) => a == b,
            (Builtin(a), Builtin(b)) => a.name == b.name,
            (Closure(a), Closure(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl<'a> Interpreter<'a> {
    /// The failure of `value` not being `wanted`.
    pub fn wrong<T>(&mut self, value: &Object<'a>, wanted: &str) -> Outcome<'a, T> {
        fail(format!("{} is not {wanted}", self.brief(value)))
    }

    pub fn cons(&mut self, first: Object<'a>, rest: Object<'a>) -> Outcome<'a> {
        self.spend(2)?;
        self.conses.push([first, rest]);
        Ok(Object::new(Datum::Cons(self.conses.len() - 1)))
    }

    /// The first element of a list and the rest, unless it is empty.
    pub fn split(&mut self, list: &Object<'a>) -> Outcome<'a, Option<(Object<'a>, Object<'a>)>> {
        self.spend(1)?;
        match list.datum {
            Datum::Nil => Ok(None),
            Datum::Cons(index) => {
                let [first, rest] = &self.conses[index];
                Ok(Some((first.clone(), rest.clone())))
            }
            _ => self.wrong(list, "a list"),
        }
    }

    pub fn first(&mut self, list: &Object<'a>) -> Outcome<'a> {
        Ok(self.split(list)?.map_or(Object::NIL, |(first, _)| first))
    }

    pub fn rest(&mut self, list: &Object<'a>) -> Outcome<'a> {
        Ok(self.split(list)?.map_or(Object::NIL, |(_, rest)| rest))
    }

    pub fn list(&mut self, elements: Vec<Object<'a>>) -> Outcome<'a> {
        self.list_onto(elements, Object::NIL)
    }

    pub fn list_onto(
        &mut self,
        mut elements: Vec<Object<'a>>,
        mut tail: Object<'a>,
    ) -> Outcome<'a> {
        while let Some(element) = elements.pop() {
            tail = self.cons(element, tail)?;
        }
        Ok(tail)
    }

    pub fn vector(&mut self, elements: Vec<Object<'a>>) -> Outcome<'a> {
        self.spend(elements.len() + 1)?;
        self.vectors.push(elements);
        Ok(Object::new(Datum::Vector(self.vectors.len() - 1)))
    }

    /// The elements of a list or a vector.
    pub fn elements(&mut self, sequence: &Object<'a>) -> Outcome<'a, Vec<Object<'a>>> {
        if let Datum::Vector(index) = sequence.datum {
            self.spend(self.vectors[index].len())?;
            return Ok(self.vectors[index].clone());
        }
        let mut elements = Vec::new();
        let mut list = sequence.clone();
        while let Some((first, rest)) = self.split(&list)? {
            elements.push(first);
            list = rest;
        }
        Ok(elements)
    }

    /// A vector if `model` is one, and else a list.
    pub fn sequence_like(&mut self, model: &Object<'a>, elements: Vec<Object<'a>>) -> Outcome<'a> {
        match model.datum {
            Datum::Vector(_) => self.vector(elements),
            _ => self.list(elements),
        }
    }

    pub fn integer(&mut self, value: &Object<'a>) -> Outcome<'a, i128> {
        match value.datum {
            Datum::Integer(integer) => Ok(integer),
            _ => self.wrong(value, "an integer"),
        }
    }

    /// A count or an index. One too large for memory saturates, and meets the step limit.
    pub fn index(&mut self, value: &Object<'a>) -> Outcome<'a, usize> {
        match value.datum {
            Datum::Integer(index @ 0..) => Ok(usize::try_from(index).unwrap_or(usize::MAX)),
            _ => self.wrong(value, "an integer of at least 0"),
        }
    }

    /// Lisp's `equal`, which here also looks inside vectors.
    pub fn equal(&mut self, a: &Object<'a>, b: &Object<'a>) -> Result<bool, Exit<'a>> {
        let mut pairs = vec![(a.clone(), b.clone())];
        while let Some((a, b)) = pairs.pop() {
            self.spend(4)?;
            match (&a.datum, &b.datum) {
                _ if a.eql(&b) => {}
                (&Datum::Cons(a), &Datum::Cons(b)) => {
                    pairs.extend(self.conses[a].clone().into_iter().zip(self.conses[b].clone()));
                }
                (Datum::Vector(_), Datum::Vector(_)) => {
                    let (a, b) = (self.elements(&a)?, self.elements(&b)?);
                    if a.len() != b.len() {
                        return Ok(false);
                    }
                    pairs.extend(a.into_iter().zip(b));
                }
                (Datum::String(_), Datum::String(_)) if self.text(&a)? == self.text(&b)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}
