//! The words around a message: the definition that it is in, and the way there.

use super::Reporter;
use crate::LibraryId;
use crate::fault::Fault;
use crate::tree::{Body, OriginId};

/// How many of the calls that lead to a mistake its message lists.
const LISTED_CALLS: usize = 8;

impl Reporter<'_> {
    /// A fault's message, with the definition, the macro and the calls that it is in.
    pub(super) fn explain(&self, body: &Body, fault: &Fault, blamed: OriginId) -> String {
        let origin = fault.origin;
        let form = |id: OriginId| &body.origin(id).form;
        let mut text = format!("in {}: {}", self.current.subject, fault.message);
        if let Some(name) = body
            .chain(origin)
            .take_while(|id| *id != blamed)
            .chain([blamed])
            .find_map(|id| form(id).made_by.as_ref())
        {
            text += &format!("\nThis is in the expansion of the macro {name}.");
        } else if let Some(name) = &body.origin(blamed).within {
            text += &format!("\nThis is inside a call of the macro {name}.");
        }
        text + &self.trail(body, origin, blamed)
    }

    /// The lines that lead from the form at fault out through the calls.
    fn trail(&self, body: &Body, origin: OriginId, blamed: OriginId) -> String {
        let chain: Vec<OriginId> = body.chain(origin).collect();
        let mut text = String::new();
        for (index, id) in
            chain.iter().enumerate().filter(|(index, _)| *index > 0 || origin != blamed)
        {
            let form = &body.origin(*id).form;
            if index == LISTED_CALLS && index + 1 < chain.len() {
                text += "\n  ...";
            }
            if index >= LISTED_CALLS && index + 1 < chain.len() {
                continue;
            }
            let place = match self.library(form.span) {
                None => "in a built-in".into(),
                Some(library) => {
                    let location = (self.locate)(form.span);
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
