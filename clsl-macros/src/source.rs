//! Where the forms of the library being compiled were written.

use crate::error::Error;
use crate::file::File;
use clsl_compiler::{Diagnostic, Location};
use proc_macro2::Span;
use std::ops::Range;

/// The meaning of the root library's spans.
pub struct Source {
    /// For each span, the tokens or the bytes that it covers.
    ranges: Vec<Range<usize>>,
    medium: Medium,
}

enum Medium {
    Tokens(Vec<Span>),
    File(File),
}

impl Source {
    pub fn of_tokens(spans: Vec<Span>, ranges: Vec<Range<usize>>) -> Source {
        Source { ranges, medium: Medium::Tokens(spans) }
    }

    pub fn of_file(file: File, ranges: Vec<Range<usize>>) -> Source {
        Source { ranges, medium: Medium::File(file) }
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
        if let Medium::File(file) = &self.medium {
            return file.locate(self.range(span).start);
        }
        let token = self.token(span);
        let start = token.start();
        Location { file: token.file(), line: start.line as u32, column: start.column as u32 + 1 }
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
