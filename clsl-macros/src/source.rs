//! Where the forms of the library being compiled were written, in terms of Rust's tokens.

use crate::error::Error;
use clsl_compiler::project::SourceMap;
use clsl_compiler::{Diagnostic, Location};
use proc_macro2::Span;
use std::cell::RefCell;
use std::ops::Range;

/// rustc scans a line to find each column, so past this one columns are not asked for one by one.
const LONG_LINE: usize = 2000;

/// The meaning of the root library's spans.
pub enum Source {
    Tokens(Tokens),
    /// An included file, for all of which the string that names it stands.
    File {
        map: SourceMap,
        literal: Span,
    },
}

pub struct Tokens {
    spans: Vec<Span>,
    /// For each form's span, the tokens that it covers.
    ranges: Vec<Range<usize>>,
    /// The tokens past [`LONG_LINE`] on some lines, and the one location that each line's share.
    long_lines: RefCell<Vec<(Range<usize>, Location)>>,
}

impl Source {
    pub fn of_tokens(spans: Vec<Span>, ranges: Vec<Range<usize>>) -> Source {
        Source::Tokens(Tokens { spans, ranges, long_lines: RefCell::default() })
    }

    /// The Rust token that stands for a form.
    pub fn token(&self, span: clsl_compiler::Span) -> Span {
        match self {
            Source::Tokens(tokens) => tokens.ends(span).0,
            Source::File { literal, .. } => *literal,
        }
    }

    pub fn locate(&self, span: clsl_compiler::Span) -> Location {
        match self {
            Source::Tokens(tokens) => tokens.locate(tokens.ranges[span.index as usize].start),
            Source::File { map, .. } => map.locate(span),
        }
    }

    pub fn error(&self, Diagnostic { span, message, .. }: &Diagnostic) -> Error {
        match self {
            Source::Tokens(tokens) => {
                let (first, last) = tokens.ends(*span);
                Error { first, last, message: message.clone() }
            }
            Source::File { map, literal } => {
                Error::new(*literal, format!("{message}\n{}", map.excerpt(*span)))
            }
        }
    }
}

impl Tokens {
    /// The first and last token of a form.
    fn ends(&self, span: clsl_compiler::Span) -> (Span, Span) {
        let range = &self.ranges[span.index as usize];
        (self.spans[range.start], self.spans[range.end - 1])
    }

    fn locate(&self, at: usize) -> Location {
        let (spans, mut long_lines) = (&self.spans, self.long_lines.borrow_mut());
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
}
