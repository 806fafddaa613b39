//! The file of an `include_library!`.

use crate::error::Error;
use crate::imports::Import;
use crate::source::Source;
use clsl_compiler::read::{self, MAX_SOURCE_BYTES, Reading};
use clsl_compiler::{Diagnostic, ErrorKind, Form, LibraryId, Location};
use proc_macro2::Span;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The most characters of a source line that an error shows on each side of its place.
const CONTEXT: usize = 100;

pub struct File {
    /// The string that names it in Rust source.
    pub literal: Span,
    pub path: PathBuf,
    /// Its path as rustc would show it.
    name: String,
    text: String,
    line_starts: Vec<usize>,
    /// The bytes that do not start a character, so that a column takes no scan of its line.
    continuations: Vec<usize>,
}

impl File {
    /// Opens `path`, which is relative to the crate's manifest.
    pub fn open(path: &str, literal: Span) -> Result<File, Error> {
        let manifest = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
        let full = Path::new(&manifest).join(path);
        let full = std::path::absolute(&full).unwrap_or(full);
        let here = std::env::current_dir().unwrap_or_default();
        let name = full.strip_prefix(here).unwrap_or(&full).display().to_string();
        let text = contents(&full)
            .map_err(|why| Error::new(literal, format!("cannot read {name}: {why}.")))?;
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        let continuations = text.char_indices().flat_map(|(at, c)| at + 1..at + c.len_utf8());
        let continuations = if text.is_ascii() { Vec::new() } else { continuations.collect() };
        Ok(File {
            literal,
            path: full,
            name,
            line_starts: line_starts.collect(),
            continuations,
            text,
        })
    }

    /// The file's definitions, and the imports of its leading `(:use ...)`.
    pub fn read(self) -> (Reading, Vec<Import>, Source) {
        let mut ranges = Vec::new();
        let mut reading = read::read_recovering(&self.text, LibraryId::ROOT, &mut |range| {
            ranges.push(range);
            ranges.len() as u32 - 1
        });
        let mut imports = Vec::new();
        let is_deny =
            |form: &&Form| form.list().and_then(|parts| parts.first()?.keyword()) == Some("DENY");
        let at = reading.forms.iter().take_while(is_deny).count();
        if let Some([head, paths @ ..]) = reading.forms.get(at).and_then(Form::list)
            && head.keyword() == Some("USE")
        {
            for path in paths {
                // Rust paths keep their case, which the reader's symbols do not.
                let text = &self.text[ranges[path.span.index as usize].clone()];
                match Import::of_text(text, self.literal) {
                    Ok(import) => imports.push(import),
                    Err(error) => {
                        reading.errors.push(Diagnostic::new(
                            ErrorKind::Syntax,
                            path.span,
                            error.message,
                        ));
                    }
                }
            }
            reading.forms.remove(at);
        }
        (reading, imports, Source::of_file(self, ranges))
    }

    pub fn locate(&self, at: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= at);
        let characters = |end: usize| end - self.continuations.partition_point(|&byte| byte < end);
        let column = characters(at) - characters(self.line_starts[line - 1]) + 1;
        Location { file: self.name.clone(), line: line as u32, column: column as u32 }
    }

    /// An error on the file's name, which shows the bytes `range` as rustc shows Rust.
    pub fn error(&self, range: Range<usize>, message: &str) -> Error {
        let Location { file, line, column } = self.locate(range.start);
        let before = &self.text[self.line_starts[line as usize - 1]..range.start];
        let before = shown(before.chars().skip((column as usize).saturating_sub(CONTEXT)));
        let first_line = |text: &str| shown(text.chars().take_while(|&c| c != '\n').take(CONTEXT));
        let carets = "^".repeat(first_line(&self.text[range.clone()]).chars().count().max(1));
        let after = first_line(&self.text[range.start..]);
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat(before.chars().count());
        let message = format!(
            "{message}\n{margin}--> {file}:{line}:{column}\n{margin} |\n\
             {line} | {before}{after}\n{margin} | {indent}{carets}"
        );
        Error::new(self.literal, message)
    }
}

fn shown(characters: impl Iterator<Item = char>) -> String {
    characters.collect::<String>().replace('\t', "    ")
}

fn contents(path: &Path) -> Result<String, String> {
    let explain = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => {
            "there is no such file. The path is relative to the crate's Cargo.toml".into()
        }
        _ => error.to_string(),
    };
    if !std::fs::metadata(path).map_err(explain)?.is_file() {
        return Err("it is not a file".into());
    }
    // Whatever its encoding, this much of a longer file is past the reader's limit.
    let most = 4 * (MAX_SOURCE_BYTES as u64 + 2);
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .map_err(explain)?;
    read::decode(&bytes)
}
