//! Errors: where each is placed, and what it says of how the compiler got there.

use super::Elaborator;
use crate::check::Fault;
use crate::tree::{Origin, OriginId};
use crate::warning::Warnings;
use crate::{Diagnostic, ErrorKind, Form, LibraryId, limits};

/// How many of the calls that lead to a mistake its message lists.
const LISTED_CALLS: usize = 8;

impl Elaborator<'_, '_> {
    pub(super) fn origin(&mut self, form: &Form) -> OriginId {
        self.body.origins.push(Origin {
            form: form.clone(),
            caller: self.caller,
            within: self.within.clone(),
            allowed: Warnings::default(),
        });
        OriginId(self.body.origins.len() as u32 - 1)
    }

    /// Reports a mistake in `form`, and gives the `None` that its callers pass on.
    pub(super) fn error<T>(
        &mut self,
        kind: ErrorKind,
        form: &Form,
        message: impl Into<String>,
    ) -> Option<T> {
        let origin = self.origin(form);
        self.report(Fault::new(kind, origin, message.into()));
        None
    }

    /// Fails without a word, for a use of what has been refused already.
    pub(super) fn already_refused<T>(&mut self) -> Option<T> {
        self.errors = self.errors.max(1);
        None
    }

    /// Reports a limit passed, and ends the work.
    pub(super) fn give_up<T>(
        &mut self,
        kind: ErrorKind,
        form: &Form,
        message: String,
    ) -> Option<T> {
        self.error::<T>(kind, form, message);
        self.context.is_exhausted |= self.work > limits::EXPANSION || self.macro_steps == 0;
        self.has_given_up = true;
        None
    }

    /// Reports an error now, or keeps a warning until its definition is done.
    pub(super) fn report(&mut self, fault: Fault) {
        if let ErrorKind::Warning(_) = fault.kind {
            return self.findings.found.push(fault);
        }
        let Fault { kind, origin, blamed, message, .. } = fault;
        if self.has_given_up {
            return;
        }
        self.errors += 1;
        self.has_given_up = self.errors >= limits::ERRORS;
        let form = |id: OriginId| &self.body.origin(id).form;
        let library = |id: OriginId| self.context.names.library(form(id).span.library);
        if self.body.chain(origin).any(|id| library(id).is_some_and(|library| library.is_broken))
            && form(origin).span.library != LibraryId::ROOT
        {
            return;
        }
        // A constant is typed at each use, so a mistake in that belongs to the use.
        let is_in_constant = |id: OriginId| {
            self.body.origin(id).caller.is_some_and(|caller| form(caller).symbol().is_some())
        };
        let is_users = |id: &OriginId| {
            form(*id).span.library == LibraryId::ROOT
                && !(kind == ErrorKind::Literal && is_in_constant(*id))
        };
        let blamed =
            self.body.chain(blamed.unwrap_or(origin)).find(is_users).unwrap_or(OriginId(0));
        let (span, text) = (form(blamed).span, self.explain(&message, origin, blamed));
        self.context.report(Diagnostic::new(kind, span, text));
    }

    /// `message`, with the definition, the macro and the calls that `origin` is in.
    pub(super) fn explain(&self, message: &str, origin: OriginId, blamed: OriginId) -> String {
        let form = |id: OriginId| &self.body.origin(id).form;
        let mut text = format!("in {}: {message}", self.subject);
        if let Some(name) = self
            .body
            .chain(origin)
            .take_while(|id| *id != blamed)
            .chain([blamed])
            .find_map(|id| form(id).made_by.as_ref())
        {
            text += &format!("\nThis is in the expansion of the macro {name}.");
        } else if let Some(name) = &self.body.origin(blamed).within {
            text += &format!("\nThis is inside a call of the macro {name}.");
        }
        text + &self.trail(origin, blamed)
    }

    /// The lines that lead from the form at fault out through the calls.
    fn trail(&self, origin: OriginId, blamed: OriginId) -> String {
        let chain: Vec<OriginId> = self.body.chain(origin).collect();
        let mut text = String::new();
        for (index, id) in
            chain.iter().enumerate().filter(|(index, _)| *index > 0 || origin != blamed)
        {
            let form = &self.body.origin(*id).form;
            if index == LISTED_CALLS && index + 1 < chain.len() {
                text += "\n  ...";
            }
            if index >= LISTED_CALLS && index + 1 < chain.len() {
                continue;
            }
            let place = match self.context.names.library(form.span.library) {
                None => "in a built-in".into(),
                Some(library) => {
                    let location = (self.context.locate)(form.span);
                    let owner = if form.span.library == LibraryId::ROOT {
                        String::new()
                    } else {
                        format!(" in the library {}", library.name)
                    };
                    format!("at {}:{}{owner}", location.file, location.line)
                }
            };
            text += &format!(
                "\n  {} {}, {place}",
                if index == 0 { "in" } else { "reached through" },
                form.opening()
            );
        }
        text
    }
}
