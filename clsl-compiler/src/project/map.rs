//! Where in a file the forms of a library are.

use crate::read::MAX_SOURCE_BYTES;
use crate::{Location, Span};
use std::ops::Range;

/// Whatever its encoding, this much of a longer file is past the reader's limit. So no more need be read.
pub const MAX_FILE_BYTES: u64 = 4 * (MAX_SOURCE_BYTES as u64 + 2);
/// The most characters of a line that an excerpt shows on each side of its place.
const CONTEXT: usize = 100;

/// A file's text, and the meaning of the spans of the forms that were read from it.
pub struct SourceMap {
    file: String,
    text: String,
    /// For each span, the bytes that it covers.
    ranges: Vec<Range<usize>>,
    line_starts: Vec<usize>,
    /// The bytes that do not start a character, so that a column takes no scan of its line.
    continuations: Vec<usize>,
}

impl SourceMap {
    /// The map of `text`, in which a span's index picks one of `ranges`. Messages call it `file`.
    pub fn new(file: String, text: String, ranges: Vec<Range<usize>>) -> SourceMap {
        let after_newlines = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(after_newlines).collect();
        let continuations = text.char_indices().flat_map(|(at, c)| at + 1..at + c.len_utf8());
        let continuations = if text.is_ascii() { Vec::new() } else { continuations.collect() };
        SourceMap { file, text, ranges, line_starts, continuations }
    }

    /// The file's text, as [`decode`](crate::read::decode) gives it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of the text that `span` covers.
    pub fn range(&self, span: Span) -> Range<usize> {
        self.ranges[span.index as usize].clone()
    }

    /// Where `span` starts. Columns count characters.
    pub fn locate(&self, span: Span) -> Location {
        let at = self.range(span).start;
        let line = self.line_starts.partition_point(|&start| start <= at);
        let characters = |end: usize| end - self.continuations.partition_point(|&byte| byte < end);
        let column = characters(at) - characters(self.line_starts[line - 1]) + 1;
        Location { file: self.file.clone(), line: line as u32, column: column as u32 }
    }

    /// The place of `span`, and its first line underlined, as rustc shows Rust.
    pub fn excerpt(&self, span: Span) -> String {
        let (range, location) = (self.range(span), self.locate(span));
        let Location { line, column, .. } = location;
        let before = &self.text[self.line_starts[line as usize - 1]..range.start];
        let before = shown(before.chars().skip((column as usize).saturating_sub(CONTEXT)));
        let first_line = |text: &str| shown(text.chars().take_while(|&c| c != '\n').take(CONTEXT));
        let carets = "^".repeat(first_line(&self.text[range.clone()]).chars().count().max(1));
        let after = first_line(&self.text[range.start..]);
        let margin = " ".repeat(line.to_string().len());
        let indent = " ".repeat(before.chars().count());
        format!(
            "{margin}--> {location}\n{margin} |\n{line} | {before}{after}\n{margin} | {indent}{carets}"
        )
    }
}

fn shown(characters: impl Iterator<Item = char>) -> String {
    characters.collect::<String>().replace('\t', "    ")
}
