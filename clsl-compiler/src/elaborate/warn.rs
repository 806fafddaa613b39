//! Warnings: where they are allowed or denied, and which of those found are told.
//!
//! They wait until their definition is done, when its types and the scopes of its `allow`s are known.

use super::Elaborator;
use super::underflow::TinyLiterals;
use super::unused::Unused;
use crate::check::Fault;
use crate::tree::OriginId;
use crate::warning::Warnings;
use crate::{Diagnostic, ErrorKind, Form, LibraryId, Note, Severity, Warning};
use std::collections::BTreeSet;

/// What is kept for one definition's warnings.
#[derive(Default)]
pub struct Findings {
    pub found: Vec<Fault>,
    pub tiny_literals: TinyLiterals,
    pub unused: Unused,
    /// What the declarations at the head of the innermost form allow.
    allowed: Warnings,
    /// What the shader's own `:deny` names.
    denied: Warnings,
}

/// A form whose declarations may allow warnings. As a Rust attribute does, an `allow` covers the
/// whole of the form that it heads, the first values of a `let` included.
pub struct AllowScope {
    first_origin: usize,
    outer: Warnings,
}

impl Elaborator<'_, '_> {
    pub(super) fn open_allow_scope(&mut self) -> AllowScope {
        let outer = std::mem::take(&mut self.findings.allowed);
        AllowScope { first_origin: self.body.origins.len(), outer }
    }

    pub(super) fn close_allow_scope(&mut self, scope: AllowScope) {
        let allowed = std::mem::replace(&mut self.findings.allowed, scope.outer);
        if allowed != Warnings::default() {
            for origin in &mut self.body.origins[scope.first_origin..] {
                origin.allowed = origin.allowed.union(allowed);
            }
        }
    }

    /// One name of `(declare (allow ...))`.
    pub(super) fn allow(&mut self, name: &Form) {
        if name.keyword() == Some("NON-UNIFORM") {
            self.modes.allows_non_uniform = true;
        } else if let Some(warning) = self.warning_named(name, "Besides :NON-UNIFORM, ALLOW") {
            self.findings.allowed.insert(warning);
        }
    }

    /// The value of a shader's option `:deny`.
    pub(super) fn deny(&mut self, names: &Form) -> Option<()> {
        for name in names.list().unwrap_or(std::slice::from_ref(names)) {
            let warning = self.warning_named(name, ":DENY")?;
            self.findings.denied.insert(warning);
        }
        Some(())
    }

    fn warning_named(&mut self, name: &Form, asker: &str) -> Option<Warning> {
        Warning::named(name, asker)
            .map_err(|error| self.error::<()>(error.kind, name, error.message))
            .ok()
    }

    /// Notes whose code the expansion of `call` will be.
    pub(super) fn note_macro_call(&mut self, definition: &Form, call: &Form) {
        if !self.body.is_own(definition) {
            self.body.imported_macro_calls.insert(call.span);
        }
    }

    /// Tells what was found in the definition, and gives whether any of it is denied.
    pub(super) fn tell_warnings(&mut self) -> bool {
        // A refused form leaves gaps, in which the checks would see mistakes that are not there.
        if self.errors > 0 || self.has_given_up {
            return false;
        }
        self.find_underflows();
        // What is left belongs to the definition's own declarations, which cover all of it.
        self.close_allow_scope(AllowScope { first_origin: 0, outer: Warnings::default() });
        let denied = self.findings.denied.union(self.context.denied);
        let found = std::mem::take(&mut self.findings.found);
        // A call that only changes its copy of an argument also drops a value. The first says more.
        let span = |fault: &Fault| self.body.origin(fault.origin).form.span;
        let is_lost = |fault: &&Fault| fault.kind == Warning::LostAssignment.into();
        let lost: BTreeSet<_> = found.iter().filter(is_lost).map(span).collect();
        let (mut told, mut diagnostics) = (BTreeSet::new(), Vec::new());
        for fault in &found {
            let ErrorKind::Warning(warning) = fault.kind else { continue };
            let blamed = fault.blamed.unwrap_or(fault.origin);
            let form = &self.body.origin(blamed).form;
            let is_explained = warning == Warning::UnusedValue && lost.contains(&form.span);
            if self.body.is_own(form)
                && !is_explained
                && !self.is_allowed(warning, fault)
                && told.insert((form.span, warning))
            {
                diagnostics.push(self.warning(warning, fault, blamed, denied.contains(warning)));
            }
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        let is_refused = diagnostics.iter().any(Diagnostic::is_error);
        diagnostics.into_iter().for_each(|diagnostic| self.context.report(diagnostic));
        is_refused
    }

    /// An `allow` around any form that the warning names will do.
    fn is_allowed(&self, warning: Warning, fault: &Fault) -> bool {
        let named = fault.notes.iter().map(|(origin, _)| *origin).chain([fault.origin]);
        named.chain(fault.blamed).any(|origin| self.body.origin(origin).allowed.contains(warning))
    }

    fn warning(
        &self,
        warning: Warning,
        fault: &Fault,
        blamed: OriginId,
        is_denied: bool,
    ) -> Diagnostic {
        let name = warning.name();
        let note = |(origin, message): &(OriginId, String)| {
            let mut spans = self.body.chain(*origin).map(|id| self.body.origin(id).form.span);
            let span = spans.find(|span| span.library != LibraryId::PRELUDE);
            Note { span, message: message.clone() }
        };
        let mut notes: Vec<Note> = fault.notes.iter().map(note).collect();
        let reason = if is_denied { ":deny makes this an error. " } else { "" };
        let message = format!("{reason}If it is meant, write (declare (allow {name})).");
        notes.push(Note { span: None, message });
        Diagnostic {
            severity: if is_denied { Severity::Error } else { Severity::Warning },
            kind: fault.kind,
            span: self.body.origin(blamed).form.span,
            message: format!("[{name}] {}", self.explain(&fault.message, fault.origin, blamed)),
            notes,
        }
    }
}
