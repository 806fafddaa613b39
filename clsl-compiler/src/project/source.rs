//! A library as it is read, before its imports are found.

use super::{SourceMap, check_path};
use crate::read::{self, Reading};
use crate::{Diagnostic, ErrorKind, Form, LibraryId, Span};

/// The forms of a library, and where they are.
pub struct Source {
    /// What messages call the library, unless they can name it by an importer's path.
    pub name: String,
    /// Whether its shaders may say `:unsafe t`, which in Rust takes the word `unsafe`.
    pub is_unsafe: bool,
    /// The paths in its `:use`.
    pub uses: Vec<Use>,
    /// Its other forms, and the mistakes in reading them.
    pub reading: Reading,
    /// The meaning of their spans.
    pub map: SourceMap,
}

/// One path in a `:use`.
#[derive(Clone, Debug)]
pub struct Use {
    /// As it is written, like `crate::geometry`.
    pub path: String,
    /// Where it is written.
    pub span: Span,
}

impl Source {
    /// Reads the contents of a file of Lisp, or says why they are not text. Messages call it `file`.
    pub fn of_file(name: &str, file: &str, bytes: &[u8]) -> Result<Source, String> {
        let (text, mut ranges) = (read::decode(bytes)?, Vec::new());
        let reading = read::read_recovering(&text, LibraryId::ROOT, &mut |range| {
            ranges.push(range);
            ranges.len() as u32 - 1
        });
        Ok(Source::of_reading(name, reading, SourceMap::new(file.into(), text, ranges)))
    }

    /// The library of these forms, among which its `(:use ...)` still stands.
    pub fn of_reading(name: &str, mut reading: Reading, map: SourceMap) -> Source {
        let uses = take_uses(&mut reading, &map);
        Source { name: name.into(), is_unsafe: false, uses, reading, map }
    }
}

/// Takes out the `(:use ...)`, before which only `(:deny ...)` may stand.
fn take_uses(reading: &mut Reading, map: &SourceMap) -> Vec<Use> {
    let starts_with = |form: &Form, keyword| {
        form.list().and_then(|parts| parts.first()?.keyword()) == Some(keyword)
    };
    let at = reading.forms.iter().take_while(|form| starts_with(form, "DENY")).count();
    if !reading.forms.get(at).is_some_and(|form| starts_with(form, "USE")) {
        return Vec::new();
    }
    let mut uses = Vec::new();
    for &Form { span, .. } in &reading.forms.remove(at).list().unwrap_or_default()[1..] {
        // Rust paths keep their case, which the reader's symbols do not.
        let path = &map.text()[map.range(span)];
        match check_path(path) {
            Ok(()) => uses.push(Use { path: path.into(), span }),
            Err(message) => reading.errors.push(Diagnostic::new(ErrorKind::Syntax, span, message)),
        }
    }
    uses
}
