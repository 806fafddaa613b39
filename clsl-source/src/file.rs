//! The text of one file, and places in it.

use crate::rust::Outline;
use clsl_compiler::read::decode;
use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// A file of Lisp or of Rust.
pub struct File {
    /// Its canonical path. That of a library which ships with clsl is relative, and names no file.
    pub path: PathBuf,
    /// What messages call it.
    pub name: String,
    /// Its text, with `\n` ending its lines.
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
    outline: OnceCell<Outline>,
}

/// Some bytes of a file's text.
#[derive(Clone)]
pub struct Place {
    /// The file.
    pub file: Rc<File>,
    /// The bytes.
    pub range: Range<usize>,
}

/// The one spelling of `path`, whether or not its file is there.
pub fn canonical(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let in_folder = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    dunce::canonicalize(&path).ok().or_else(in_folder).unwrap_or(path)
}

/// `path` as rustc would show it.
pub(crate) fn shown(path: &Path) -> String {
    let here = canonical(Path::new("."));
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

pub(crate) fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rs"))
}

impl File {
    /// The file that holds `bytes`, read as the macros or rustc would, or why it is not text.
    pub fn new(path: PathBuf, bytes: &[u8]) -> Result<File, String> {
        let text = match is_rust(&path) {
            true => str::from_utf8(bytes)
                .map_err(|_| "it is not UTF-8, as Rust source must be")?
                .trim_start_matches('\u{FEFF}')
                .replace("\r\n", "\n"),
            false => decode(bytes)?,
        };
        let (line_starts, outline) = Default::default();
        Ok(File { name: shown(&path), path, text, line_starts, outline })
    }

    /// Whether it is Rust, in which only the macro calls are clsl's.
    pub fn is_rust(&self) -> bool {
        is_rust(&self.path)
    }

    /// The first byte of each line.
    pub fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        })
    }

    /// The line, from 0, that holds the byte `at`.
    pub fn line_of(&self, at: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= at) - 1
    }

    /// The bytes of a line, without its end. Past the last line they are none.
    pub fn line(&self, line: usize) -> Range<usize> {
        let (starts, end) = (self.line_starts(), self.text.len());
        starts.get(line).copied().unwrap_or(end)..starts.get(line + 1).map_or(end, |next| next - 1)
    }

    /// The line and the column of the byte `at`, each from 1. Columns count characters.
    pub fn position(&self, at: usize) -> (usize, usize) {
        let line = self.line_of(at);
        (line + 1, self.text[self.line(line).start..at].chars().count() + 1)
    }

    /// The inverse of [`position`](Self::position).
    pub(crate) fn offset(&self, line: usize, column: usize) -> usize {
        let range = self.line(line.saturating_sub(1));
        let mut starts = self.text[range.clone()].char_indices();
        starts.nth(column.saturating_sub(1)).map_or(range.end, |(at, _)| range.start + at)
    }

    pub(crate) fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::of(if self.is_rust() { &self.text } else { "" }))
    }
}

impl Place {
    /// What is written there.
    pub fn text(&self) -> &str {
        &self.file.text[self.range.clone()]
    }
}
