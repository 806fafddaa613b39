//! The token reader: Rust tokens to forms.

mod piece;
mod size;
mod spacing;
#[cfg(test)]
mod tests;

pub use piece::{Piece, PieceKind, pieces};
pub use size::within_limit;
pub use spacing::Positions;

use crate::source::Source;
use clsl_compiler::read::{self, FormBuilder, Lexeme, MAX_NESTING, MAX_SOURCE_BYTES, Reading};
use clsl_compiler::{ErrorKind, LibraryId};
use proc_macro2::{Group, Span};
use std::ops::Range;

/// Takes pieces, and forms made up among them.
pub struct Reader<'a> {
    builder: FormBuilder<'a>,
    positions: Positions,
    spans: Vec<Span>,
    bytes: usize,
}

/// The forms that `feed` gives to a reader.
pub fn read(positions: Positions, feed: impl FnOnce(&mut Reader)) -> (Reading, Source) {
    let mut ranges = Vec::new();
    let mut number = |range| {
        ranges.push(range);
        ranges.len() as u32 - 1
    };
    let builder = FormBuilder::new(LibraryId::ROOT, &mut number);
    let mut reader = Reader { builder, positions, spans: Vec::new(), bytes: 0 };
    feed(&mut reader);
    let Reader { builder, spans, .. } = reader;
    (builder.finish(), Source::of_tokens(spans, ranges))
}

impl Reader<'_> {
    /// Takes a lexeme that stands at `span`.
    pub fn push(&mut self, lexeme: Lexeme, span: Span) {
        let at = self.cover(span, span);
        self.builder.push(lexeme, at);
    }

    pub fn pieces(&mut self, pieces: &[Piece]) {
        self.nested(pieces, 0);
    }

    fn cover(&mut self, first: Span, last: Span) -> Range<usize> {
        self.spans.push(first);
        self.spans.push(last);
        self.spans.len() - 2..self.spans.len()
    }

    fn nested(&mut self, pieces: &[Piece], depth: usize) {
        for piece in pieces {
            let at = self.cover(piece.first(), piece.last());
            self.bytes += match &piece.kind {
                PieceKind::Atom(text) | PieceKind::String(text) => text.len() + 1,
                _ => 2,
            };
            match &piece.kind {
                _ if self.bytes > MAX_SOURCE_BYTES => {
                    return self.builder.refuse(ErrorKind::Limit, at, read::too_much_source());
                }
                PieceKind::Atom(text) => self.builder.push(Lexeme::Atom(text), at),
                PieceKind::String(text) => self.builder.push(Lexeme::String(text), at),
                PieceKind::Prefix(prefix) => self.builder.push(Lexeme::Prefix(*prefix), at),
                PieceKind::List(group) => self.group(Lexeme::Open, group, at, depth),
                PieceKind::Vector(group) => self.group(Lexeme::OpenVector, group, at, depth),
                PieceKind::Attribute(name) if name == "doc" => {}
                PieceKind::Attribute(_) => {
                    let message = "a Rust attribute can only stand before the shader's or the \
                                   library's name, at the start of the macro call.";
                    self.builder.refuse(ErrorKind::Read, at, message);
                }
                PieceKind::Refused(message) => self.builder.refuse(ErrorKind::Read, at, *message),
            }
        }
    }

    fn group(&mut self, opener: Lexeme, group: &Group, at: Range<usize>, depth: usize) {
        self.builder.push(opener, at.clone());
        if depth < MAX_NESTING {
            self.nested(&pieces(group.stream(), self.positions, true), depth + 1);
        }
        self.builder.push(Lexeme::Close, at);
    }
}
