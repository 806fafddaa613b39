//! Faults to diagnostics: where each is placed, and what it says of how the compiler got there.

mod trail;
mod warnings;

use crate::fault::Fault;
use crate::tree::{Body, OriginId};
use crate::warning::Warnings;
use crate::{Diagnostic, ErrorKind, Library, LibraryId, Location, Span, limits};
use std::collections::BTreeMap;

/// Gathers one library's diagnostics, a definition at a time.
pub struct Reporter<'a> {
    libraries: &'a [Library],
    locate: &'a dyn Fn(Span) -> Location,
    diagnostics: Vec<Diagnostic>,
    /// Where in `diagnostics` each mistake is.
    positions: BTreeMap<(Span, ErrorKind), usize>,
    /// What the library's `(:deny ...)` names.
    denied: Warnings,
    /// Whether a definition was too large. The others are then only listed, or each could take as long.
    is_exhausted: bool,
    current: Tally,
}

/// How the definition in hand is faring.
#[derive(Default)]
struct Tally {
    /// What messages say that they are in, like "shader SCALE".
    subject: String,
    errors: usize,
    has_given_up: bool,
    /// They wait until the definition is done, when its types and the scopes of its `allow`s are known.
    warnings: Vec<Fault>,
    denied: Warnings,
}

impl<'a> Reporter<'a> {
    pub fn new(libraries: &'a [Library], locate: &'a dyn Fn(Span) -> Location) -> Reporter<'a> {
        Reporter {
            libraries,
            locate,
            diagnostics: Vec::new(),
            positions: BTreeMap::new(),
            denied: Warnings::default(),
            is_exhausted: false,
            current: Tally::default(),
        }
    }

    /// Starts on the next definition.
    pub fn begin(&mut self, subject: String) {
        let (has_given_up, denied) = (self.is_exhausted, self.denied);
        self.current = Tally { subject, has_given_up, denied, ..Tally::default() };
    }

    /// Calls the definition in hand something else from now on.
    pub fn rename(&mut self, subject: String) {
        self.current.subject = subject;
    }

    /// Keeps the first mistake of each kind at each form, however often the form is expanded.
    /// A warning gives way to the same one from a shader that denies it.
    pub fn add(&mut self, diagnostic: Diagnostic) {
        let key = (diagnostic.span, diagnostic.kind);
        let index = *self.positions.entry(key).or_insert(self.diagnostics.len());
        match self.diagnostics.get_mut(index) {
            None => self.diagnostics.push(diagnostic),
            Some(first) if diagnostic.severity > first.severity => *first = diagnostic,
            Some(_) => {}
        }
    }

    /// Reports an error now, or keeps a warning until its definition is done.
    pub fn report(&mut self, body: &Body, fault: Fault) {
        if let ErrorKind::Warning(_) = fault.kind {
            return self.current.warnings.push(fault);
        }
        if self.current.has_given_up {
            return;
        }
        self.current.errors += 1;
        self.current.has_given_up = self.current.errors >= limits::ERRORS;
        if !self.is_imports_own(body, fault.origin) {
            let blamed = blame(body, &fault);
            let text = self.explain(body, &fault, blamed);
            self.add(Diagnostic::new(fault.kind, body.origin(blamed).form.span, text));
        }
    }

    pub fn report_all(&mut self, body: &Body, faults: Vec<Fault>) {
        faults.into_iter().for_each(|fault| self.report(body, fault));
    }

    /// Fails the definition without a word, for a use of what has been refused already.
    pub fn already_refused<T>(&mut self) -> Option<T> {
        self.current.errors = self.current.errors.max(1);
        None
    }

    /// Ends the work on this definition, and on all the later ones too if `is_exhausted`.
    pub fn give_up(&mut self, is_exhausted: bool) {
        self.is_exhausted |= is_exhausted;
        self.current.has_given_up = true;
    }

    pub fn has_given_up(&self) -> bool {
        self.current.has_given_up
    }

    /// Of the definition in hand, told or not.
    pub fn errors(&self) -> usize {
        self.current.errors
    }

    pub fn has_errors(&self) -> bool {
        self.current.errors > 0
    }

    /// Of the whole library so far.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }

    /// None for the prelude.
    fn library(&self, span: Span) -> Option<&Library> {
        self.libraries.get(span.library.0 as usize)
    }

    /// Whether a mistake lies in an import that has reported errors of its own.
    fn is_imports_own(&self, body: &Body, origin: OriginId) -> bool {
        let span = |id: OriginId| body.origin(id).form.span;
        let is_broken = |id| self.library(span(id)).is_some_and(|library| library.is_broken);
        body.chain(origin).any(is_broken) && span(origin).library != LibraryId::ROOT
    }
}

/// The innermost form of the root library that leads to an error, or else the definition's name.
fn blame(body: &Body, fault: &Fault) -> OriginId {
    let form = |id: OriginId| &body.origin(id).form;
    // A constant is typed at each use, so a mistake in that belongs to the use.
    let is_in_constant =
        |id: OriginId| body.origin(id).caller.is_some_and(|caller| form(caller).symbol().is_some());
    let is_users = |id: &OriginId| {
        form(*id).span.library == LibraryId::ROOT
            && !(fault.kind == ErrorKind::Literal && is_in_constant(*id))
    };
    body.chain(fault.blamed.unwrap_or(fault.origin)).find(is_users).unwrap_or(OriginId(0))
}
