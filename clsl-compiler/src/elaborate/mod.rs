//! Turns forms into typed IR, expanding every macro and every call in place.
//!
//! A function that gives `None` has reported why, or is in code that nothing reaches. Its callers
//! go on with their other parts and say nothing more, so that one mistake is one error.

mod accumulator;
mod advice;
mod apply;
mod atomic;
mod binding;
mod block;
mod conditional;
mod constant;
mod data;
mod debug;
mod deep;
mod eval;
mod extended_loop;
mod function;
mod iteration;
mod loop_clauses;
mod mismatch;
mod parameters;
mod place;
mod report;
mod scope;
mod shader;
mod solve;
pub mod special;
mod structure;
mod supplied;
mod type_syntax;
mod underflow;
mod unused;
mod value;
mod warn;

use crate::lower::Marks;
use crate::names::{ItemId, Names};
use crate::tree::{Body, Literal, Modes, OriginId, Place, Statement, Value};
use crate::types::Struct;
use crate::warning::Warnings;
use crate::{Diagnostic, ErrorKind, Form, Library, Location, Span, macros};
use scope::{Callee, Env, Scope};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// What all the definitions of one library share.
pub struct Context<'a> {
    pub names: Names<'a>,
    pub diagnostics: Vec<Diagnostic>,
    /// The definitions that have been refused, whose uses say nothing more.
    pub refused: BTreeSet<ItemId>,
    /// What the library's `(:deny ...)` names.
    pub denied: Warnings,
    locate: &'a dyn Fn(Span) -> Location,
    /// Where in `diagnostics` each mistake is.
    reported: BTreeMap<(Span, ErrorKind), usize>,
    structs: BTreeMap<ItemId, Rc<Struct>>,
    prelude: BTreeMap<Rc<str>, Form>,
    /// The constants that macros have read.
    macro_constants: BTreeMap<ItemId, macros::Constant>,
    /// The functions whose bodies have been looked at.
    expanded: BTreeSet<*const Form>,
    /// One function of each cycle that has been reported.
    recursive: BTreeSet<*const Form>,
    gensyms: u32,
    /// Whether a definition was too large. The others are then only listed, or each could take as long.
    is_exhausted: bool,
}

/// The state of one definition's elaboration.
pub struct Elaborator<'a, 'c> {
    context: &'c mut Context<'a>,
    /// What messages say that they are in, like "shader SCALE".
    subject: String,
    body: Body,
    /// The innermost block so far.
    statements: Vec<Statement>,
    /// What makes the constants that are used, which stands before all else.
    prologue: Vec<Statement>,
    is_reachable: bool,
    /// The call that is being expanded.
    caller: Option<OriginId>,
    /// The macro whose expansion is being elaborated.
    within: Option<Rc<str>>,
    modes: Modes,
    scopes: Vec<Scope>,
    activations: Vec<function::Activation>,
    blocks: Vec<block::Block>,
    /// For each label, whether anything exits by it.
    is_exited: Vec<bool>,
    accumulators: Vec<Option<Place>>,
    notes: Vec<Notes>,
    /// For each local, whether it is a temporary that nothing else refers to.
    is_unclaimed: Vec<bool>,
    pending: solve::Pending,
    findings: warn::Findings,
    /// Where the constant expression in hand began.
    constant_start: Option<Marks>,
    /// The constants and structs whose definitions are being read, outermost first.
    defining: Vec<ItemId>,
    /// Whether a function is being checked with no caller, so that its untyped parameters are unknown.
    is_sketch: bool,
    depth: usize,
    work: usize,
    macro_steps: u64,
    errors: usize,
    /// Whether a limit was passed, after which nothing more is done.
    has_given_up: bool,
}

/// What the elaborator knows of a value beyond its type.
#[derive(Clone, Copy, Default)]
struct Notes {
    literal: Option<Literal>,
    /// Whether it is computed from literals alone.
    is_of_literals: bool,
    /// Whether it has its type from literals alone, as `(ash 1 n)` has.
    is_typed_by_literals: bool,
    /// Whether one of those is too large for an `:int`.
    exceeds_int: bool,
    /// Whether it would be another number if those were wider.
    depends_on_width: bool,
    /// Whether it was read from a place that Lisp would have shared.
    is_copy: bool,
}

/// What a form stands for.
#[derive(Clone)]
enum Meaning {
    Value(Value),
    /// Not read yet, so that it can be narrowed or written. Whoever is given it reads it at once.
    Place(Place),
    /// These components of a vector place.
    Swizzle(Place, Vec<u32>),
    /// The component that an index picks out of a swizzle of a place.
    SwizzleElement(Rc<data::SwizzleElement>),
    /// A function, and the activation that it was named in.
    Function(Callee, u32),
    /// A size and a position.
    Byte(Value, Value),
    Image(u32),
    /// What a refused form gave.
    Unknown,
}

/// The values of a form: at most as many as were wanted.
type Values = Option<Vec<Meaning>>;

/// A list form that is being elaborated.
#[derive(Clone, Copy)]
pub struct Call<'f> {
    form: &'f Form,
    arguments: &'f [Form],
    env: Env,
    /// How many of its values are used.
    want: usize,
}

/// An evaluated argument.
#[derive(Clone)]
pub struct Argument {
    form: Form,
    env: Env,
    meaning: Meaning,
}

impl<'a> Context<'a> {
    pub fn new(libraries: &'a [Library], locate: &'a dyn Fn(Span) -> Location) -> Context<'a> {
        Context {
            names: Names::new(libraries),
            diagnostics: Vec::new(),
            refused: BTreeSet::new(),
            denied: Warnings::default(),
            locate,
            reported: BTreeMap::new(),
            structs: BTreeMap::new(),
            prelude: BTreeMap::new(),
            macro_constants: BTreeMap::new(),
            expanded: BTreeSet::new(),
            recursive: BTreeSet::new(),
            gensyms: 0,
            is_exhausted: false,
        }
    }

    /// Keeps the first mistake of each kind at each form, however often the form is expanded.
    /// A warning gives way to the same one from a shader that denies it.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        let key = (diagnostic.span, diagnostic.kind);
        let index = *self.reported.entry(key).or_insert(self.diagnostics.len());
        match self.diagnostics.get_mut(index) {
            None => self.diagnostics.push(diagnostic),
            Some(first) if diagnostic.severity > first.severity => *first = diagnostic,
            Some(_) => {}
        }
    }
}

impl<'a, 'c> Elaborator<'a, 'c> {
    pub fn new(context: &'c mut Context<'a>, subject: String, item: ItemId) -> Elaborator<'a, 'c> {
        let (definition, has_given_up) = (context.names.form(item), context.is_exhausted);
        let mut elaborator = Elaborator {
            context,
            subject,
            body: Body::default(),
            statements: Vec::new(),
            prologue: Vec::new(),
            is_reachable: true,
            caller: None,
            within: None,
            modes: Modes::default(),
            scopes: Vec::new(),
            activations: Vec::new(),
            blocks: Vec::new(),
            is_exited: Vec::new(),
            accumulators: Vec::new(),
            notes: Vec::new(),
            is_unclaimed: Vec::new(),
            pending: solve::Pending::default(),
            findings: warn::Findings::default(),
            constant_start: None,
            defining: Vec::new(),
            is_sketch: false,
            depth: 0,
            work: 0,
            macro_steps: macros::MAX_STEPS,
            errors: 0,
            has_given_up,
        };
        // Origin 0 is the definition's name, for what is wrong with the whole of it.
        elaborator.origin(definition.list().and_then(|parts| parts.get(1)).unwrap_or(definition));
        elaborator
    }
}

impl Call<'_> {
    /// The name that the form starts with.
    fn name(&self) -> &str {
        self.form.head().unwrap_or("LAMBDA")
    }
}
