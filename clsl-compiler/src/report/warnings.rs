//! Warnings: where they are denied, and which of those found are told.

use super::Reporter;
use crate::fault::Fault;
use crate::tree::{Body, OriginId};
use crate::{Diagnostic, ErrorKind, LibraryId, Note, Severity, Warning};
use std::collections::BTreeSet;

impl Reporter<'_> {
    pub fn deny_in_library(&mut self, warning: Warning) {
        self.denied.insert(warning);
    }

    pub fn deny_in_definition(&mut self, warning: Warning) {
        self.current.denied.insert(warning);
    }

    /// Tells what was found in the definition. What is denied counts as an error.
    pub fn tell_warnings(&mut self, body: &Body) {
        // A refused form leaves gaps, in which the checks would see mistakes that are not there.
        if self.has_errors() || self.has_given_up() {
            return;
        }
        let found = std::mem::take(&mut self.current.warnings);
        // A call that only changes its copy of an argument also drops a value. The first says more.
        let span = |fault: &Fault| body.origin(fault.origin).form.span;
        let is_lost = |fault: &&Fault| fault.kind == Warning::LostAssignment.into();
        let lost: BTreeSet<_> = found.iter().filter(is_lost).map(span).collect();
        let (mut told, mut diagnostics) = (BTreeSet::new(), Vec::new());
        for fault in &found {
            let ErrorKind::Warning(warning) = fault.kind else { continue };
            let blamed = fault.blamed.unwrap_or(fault.origin);
            let form = &body.origin(blamed).form;
            let is_explained = warning == Warning::UnusedValue && lost.contains(&form.span);
            if body.is_own(form)
                && !is_explained
                && !is_allowed(body, warning, fault)
                && told.insert((form.span, warning))
            {
                diagnostics.push(self.warning(body, warning, fault, blamed));
            }
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        self.current.errors += diagnostics.iter().filter(|told| told.is_error()).count();
        diagnostics.into_iter().for_each(|diagnostic| self.add(diagnostic));
    }

    fn warning(
        &self,
        body: &Body,
        warning: Warning,
        fault: &Fault,
        blamed: OriginId,
    ) -> Diagnostic {
        let (name, is_denied) = (warning.name(), self.current.denied.contains(warning));
        let note = |(origin, message): &(OriginId, String)| {
            let mut spans = body.chain(*origin).map(|id| body.origin(id).form.span);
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
            span: body.origin(blamed).form.span,
            message: format!("[{name}] {}", self.explain(body, fault, blamed)),
            notes,
        }
    }
}

/// An `allow` around any form that the warning names will do.
fn is_allowed(body: &Body, warning: Warning, fault: &Fault) -> bool {
    let named = fault.notes.iter().map(|(origin, _)| *origin).chain([fault.origin]);
    named.chain(fault.blamed).any(|origin| body.origin(origin).allowed.contains(warning))
}
