//! Where the forms of the library being compiled were written.

use crate::error::Error;
use crate::file::File;
use clsl_compiler::{Diagnostic, Location};
use proc_macro2::Span;
use std::cell::RefCell;
use std::ops::Range;

/// rustc scans a line to find each column, so past this one columns are not asked for one by one.
const LONG_LINE: usize = 2000;

/// The meaning of the root library's spans.
pub struct Source {
    /// For each span, the tokens or the bytes that it covers.
    ranges: Vec<Range<usize>>,
    medium: Medium,
    /// The tokens past [`LONG_LINE`] on some lines, and the one location that each line's share.
    long_lines: RefCell<Vec<(Range<usize>, Location)>>,
}

enum Medium {
    Tokens(Vec<Span>),
    File(File),
}

impl Source {
    pub fn of_tokens(spans: Vec<Span>, ranges: Vec<Range<usize>>) -> Source {
        Source { ranges, medium: Medium::Tokens(spans), long_lines: RefCell::default() }
    }

    pub fn of_file(file: File, ranges: Vec<Range<usize>>) -> Source {
        Source { ranges, medium: Medium::File(file), long_lines: RefCell::default() }
    }

    fn range(&self, span: clsl_compiler::Span) -> Range<usize> {
        self.ranges[span.index as usize].clone()
    }

    /// The Rust token that stands for a form.
    pub fn token(&self, span: clsl_compiler::Span) -> Span {
        match &self.medium {
            Medium::Tokens(spans) => spans[self.range(span).start],
            Medium::File(file) => file.literal,
        }
    }

    pub fn locate(&self, span: clsl_compiler::Span) -> Location {
        let at = self.range(span).start;
        match &self.medium {
            Medium::Tokens(spans) => self.locate_token(spans, at),
            Medium::File(file) => file.locate(at),
        }
    }

    fn locate_token(&self, spans: &[Span], at: usize) -> Location {
        let mut long_lines = self.long_lines.borrow_mut();
        if let Some((_, location)) = long_lines.iter().find(|(tokens, _)| tokens.contains(&at)) {
            return location.clone();
        }
        let (file, start) = (spans[at].file(), spans[at].start());
        let location = Location { file, line: start.line as u32, column: start.column as u32 + 1 };
        if start.column > LONG_LINE {
            let is_far_along = |span: &Span| {
                let other = span.start();
                other.line == start.line && other.column > LONG_LINE
            };
            let first = spans[..at].partition_point(|span| !is_far_along(span));
            let end = at + spans[at..].partition_point(is_far_along);
            long_lines.push((first..end, location.clone()));
        }
        location
    }

    pub fn error(&self, diagnostic: &Diagnostic) -> Error {
        let (range, message) = (self.range(diagnostic.span), diagnostic.message.clone());
        match &self.medium {
            Medium::Tokens(spans) => {
                Error { first: spans[range.start], last: spans[range.end - 1], message }
            }
            Medium::File(file) => file.error(range, &message),
        }
    }
}
