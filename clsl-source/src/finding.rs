//! An error or a warning, with its places found, and drawn as rustc draws them.

use crate::file::Place;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use clsl_compiler::{Diagnostic, ErrorKind, Span};

/// An error or a warning.
#[derive(Clone)]
pub struct Finding {
    /// Whether it stops the build.
    pub is_error: bool,
    /// What `clsl explain` knows it by, like `unknown-name` or `:race`.
    pub code: String,
    /// What is wrong, and how to mend it. It may have several lines.
    pub message: String,
    /// What to underline.
    pub place: Place,
    /// What else to look at.
    pub notes: Vec<(Option<Place>, String)>,
}

impl Finding {
    pub(crate) fn new(diagnostic: &Diagnostic, place: &dyn Fn(Span) -> Place) -> Finding {
        let code = match diagnostic.kind {
            ErrorKind::Warning(warning) => warning.name().into(),
            kind => hyphenated(&format!("{kind:?}")),
        };
        let message = &diagnostic.message;
        let notes = diagnostic.notes.iter();
        Finding {
            is_error: diagnostic.is_error(),
            message: message.strip_prefix(&format!("[{code}] ")).unwrap_or(message).into(),
            code,
            place: place(diagnostic.span),
            notes: notes.map(|note| (note.span.map(place), note.message.clone())).collect(),
        }
    }

    /// Its text, with the source that it speaks of.
    pub fn draw(&self, has_colour: bool) -> String {
        let snippet = |place: &Place| {
            Snippet::source(place.file.text.clone())
                .path(place.file.name.clone())
                .annotation(AnnotationKind::Primary.span(place.range.clone()))
        };
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let (title, rest) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let placeless = self.notes.iter().filter(|(place, _)| place.is_none()).map(|(_, it)| &**it);
        let remarks = [rest.trim_start()].into_iter().filter(|it| !it.is_empty()).chain(placeless);
        let first = Group::with_title(level.primary_title(title).id(&self.code))
            .element(snippet(&self.place))
            .elements(remarks.map(|remark| Level::NOTE.message(remark)));
        let others = self.notes.iter().filter_map(|(place, note)| {
            Some(Level::NOTE.secondary_title(note).element(snippet(place.as_ref()?)))
        });
        let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&Vec::from_iter([first].into_iter().chain(others)))
    }
}

/// `UnknownName` as `unknown-name`.
fn hyphenated(name: &str) -> String {
    let mut text = String::new();
    for character in name.chars() {
        text.extend((character.is_uppercase() && !text.is_empty()).then_some('-'));
        text.push(character.to_ascii_lowercase());
    }
    text
}
