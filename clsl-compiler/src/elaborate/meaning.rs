//! What forms stand for while they are elaborated, which is more than the typed tree can hold.

use super::special::{Handler, Special};
use crate::builtins::Primitive;
use crate::tree::{Place, ValueId};
use crate::types::{StructType, Type};
use crate::{Form, LibraryId};
use std::rc::Rc;

/// What a form stands for.
#[derive(Clone)]
pub enum Meaning {
    Value(ValueId),
    /// Not read yet, so that it can be narrowed or written. Whoever is given it reads it at once.
    Place(Place),
    /// These components of a vector place.
    Swizzle(Place, Vec<u32>),
    /// The component that an index picks out of a swizzle of a place.
    SwizzleElement(Rc<SwizzleElement>),
    /// A function, and the activation that it was named in.
    Function(Callee, u32),
    /// A size and a position.
    Byte(ValueId, ValueId),
    Image(u32),
    /// What a refused form gave.
    Unknown,
}

/// The values of a form: at most as many as were wanted.
pub type Values = Option<Vec<Meaning>>;

/// A list form that is being elaborated.
#[derive(Clone, Copy)]
pub struct Call<'f> {
    pub form: &'f Form,
    pub arguments: &'f [Form],
    pub env: Env,
    /// How many of its values are used.
    pub want: usize,
}

/// An evaluated argument.
#[derive(Clone)]
pub struct Argument {
    pub form: Form,
    pub env: Env,
    pub meaning: Meaning,
}

/// `(aref (swizzle vector ...) index)`, where `vector` is a place and `index` is no literal.
pub struct SwizzleElement {
    pub vector: Place,
    pub components: Vec<u32>,
    pub index: ValueId,
    pub env: Env,
}

/// The names in scope at a form. Each chain is an index into the scopes, from 1, or 0 if it is empty.
#[derive(Clone, Copy)]
pub struct Env {
    pub variables: u32,
    pub functions: u32,
    pub blocks: u32,
    pub types: u32,
    /// The expansion of a function that the form is written in, counted likewise.
    pub activation: u32,
    /// The library whose code this is.
    pub home: LibraryId,
    /// Whether indices are range-checked.
    pub is_checked: bool,
}

/// What the head of a list can mean.
#[derive(Clone)]
pub enum Callee {
    Primitive(&'static Primitive),
    Special(&'static Special),
    Closure(Rc<Closure>),
    Supplied(Rc<Supplied>),
    /// A definition, and how many of its elements come before the macro's name.
    Macro(Form, usize),
    Constructor(Rc<StructType>),
    Accessor(Rc<StructType>, u32),
}

pub struct Closure {
    pub definition: Form,
    /// Where in the definition its parameter list is; its name, or `LAMBDA`, comes just before.
    pub parameters_at: usize,
    pub env: Env,
    pub is_global: bool,
}

/// A user's function, as a kernel calls it.
pub struct Supplied {
    /// What messages call it, like "a predicate".
    pub role: String,
    pub result: Type,
    pub function: Rc<Closure>,
}

impl Call<'_> {
    /// The name that the form starts with.
    pub fn name(&self) -> &str {
        self.form.head().unwrap_or("LAMBDA")
    }
}

impl Env {
    pub fn global(home: LibraryId) -> Env {
        Env {
            variables: 0,
            functions: 0,
            blocks: 0,
            types: 0,
            activation: 0,
            home,
            is_checked: true,
        }
    }
}

impl Callee {
    /// Whether its arguments are all evaluated, so that it can be passed.
    pub fn is_function(&self) -> bool {
        match self {
            Callee::Special(row) => {
                matches!(row.handler, Handler::Function(_) | Handler::Accessor(_))
            }
            _ => !matches!(self, Callee::Macro(..) | Callee::Constructor(_)),
        }
    }

    /// Whether a call of it can be the target of `setf`.
    pub fn is_place(&self) -> bool {
        match self {
            Callee::Special(row) => matches!(row.handler, Handler::Accessor(_) | Handler::Place(_)),
            _ => matches!(self, Callee::Accessor(..)),
        }
    }
}

impl Closure {
    pub fn parts(&self) -> &[Form] {
        self.definition.list().unwrap_or_default()
    }

    pub fn name(&self) -> &Form {
        &self.parts()[self.parameters_at - 1]
    }

    /// Its parameters before `&inout`, and those after it, if it has a list of them.
    pub fn parameter_lists(&self) -> Option<(&[Form], &[Form])> {
        let all = self.parts().get(self.parameters_at)?.list()?;
        Some(match all.iter().position(|entry| entry.name() == Some("&INOUT")) {
            Some(at) => (&all[..at], &all[at + 1..]),
            None => (all, &[]),
        })
    }

    /// The positions of the arguments that are its caller's places.
    pub fn lent(&self) -> std::ops::Range<usize> {
        self.parameter_lists().map_or(0..0, |(plain, lent)| plain.len()..plain.len() + lent.len())
    }

    pub fn identity(&self) -> *const Form {
        self.parts().as_ptr()
    }
}
