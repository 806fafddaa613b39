//! Source as a flat run of pieces, in which missing parentheses can be put back.

use clsl_compiler::read::{FormBuilder, Lexeme, Prefix};
use clsl_compiler::{ErrorKind, Form, FormKind};
use std::ops::Range;

pub struct Piece {
    pub kind: PieceKind,
    pub range: Range<usize>,
}

#[derive(PartialEq)]
pub enum PieceKind {
    Open,
    OpenVector,
    Close,
    Prefix(Prefix),
    Atom(String),
    String(String),
    /// Rust's `#[...]`.
    Attribute,
    Refused(&'static str),
}

/// A `)` that the source lacks.
pub struct Missing {
    /// Its `(`.
    pub opener: Range<usize>,
    /// Where it most likely belongs.
    pub at: usize,
}

impl Piece {
    pub fn atom(&self) -> Option<&str> {
        if let PieceKind::Atom(text) = &self.kind { Some(text) } else { None }
    }

    fn opens(&self) -> bool {
        matches!(self.kind, PieceKind::Open | PieceKind::OpenVector)
    }
}

/// Gives `pieces` to `builder`. If they lack a `)`, indentation tells where, so that the rest of a
/// half-typed definition keeps its meaning. Such a list runs up to what follows it, or to `end`.
pub fn feed(pieces: &[Piece], text: &str, end: usize, builder: &mut FormBuilder) -> Vec<Missing> {
    let closers = pieces.iter().filter(|piece| piece.kind == PieceKind::Close).count();
    let lacking = pieces.iter().filter(|piece| piece.opens()).count().saturating_sub(closers);
    let mut missing = Vec::new();
    // Each open list, with its column.
    let mut open: Vec<(Range<usize>, usize)> = Vec::new();
    let (mut last_end, mut line_start) = (0, 0);
    for piece in pieces {
        let start = piece.range.start;
        let newline = text[last_end..start].rfind('\n');
        line_start = newline.map_or(line_start, |at| last_end + at + 1);
        let column = start - line_start;
        while newline.is_some()
            && missing.len() < lacking
            && piece.kind != PieceKind::Close
            && let Some((opener, _)) = open.pop_if(|(_, own)| *own >= column)
        {
            builder.push(Lexeme::Close, start - 1..start - 1);
            missing.push(Missing { opener, at: last_end });
        }
        let at = piece.range.clone();
        match &piece.kind {
            PieceKind::Open => builder.push(Lexeme::Open, at),
            PieceKind::OpenVector => builder.push(Lexeme::OpenVector, at),
            PieceKind::Close => builder.push(Lexeme::Close, at),
            PieceKind::Prefix(prefix) => builder.push(Lexeme::Prefix(*prefix), at),
            PieceKind::Atom(atom) => builder.push(Lexeme::Atom(atom), at),
            PieceKind::String(string) => builder.push(Lexeme::String(string), at),
            PieceKind::Attribute => {}
            PieceKind::Refused(message) => builder.refuse(ErrorKind::Read, at, *message),
        }
        if piece.opens() {
            open.push((piece.range.clone(), column));
        } else if piece.kind == PieceKind::Close {
            open.pop();
        }
        last_end = piece.range.end;
    }
    while let Some((opener, _)) = open.pop() {
        builder.push(Lexeme::Close, end..end);
        missing.push(Missing { opener, at: last_end });
    }
    missing
}

/// Appends the pieces that `form` was read from.
pub fn flatten(form: &Form, text: &str, ranges: &[Range<usize>], pieces: &mut Vec<Piece>) {
    let range = ranges[form.span.index as usize].clone();
    let written = &text[range.clone()];
    let mut push = |kind, range| pieces.push(Piece { kind, range });
    let elements = match &form.kind {
        FormKind::List(elements) | FormKind::Vector(elements) => elements,
        FormKind::String(string) => return push(PieceKind::String(string.to_string()), range),
        _ => return push(PieceKind::Atom(written.into()), range),
    };
    let (kind, length) = match written.as_bytes() {
        [b'(', ..] => (PieceKind::Open, 1),
        [b'#', b'(', ..] => (PieceKind::OpenVector, 2),
        [b'#', ..] => (PieceKind::Prefix(Prefix::Function), 2),
        [b'\'', ..] => (PieceKind::Prefix(Prefix::Quote), 1),
        [b',', b'@', ..] => (PieceKind::Prefix(Prefix::UnquoteSplicing), 2),
        [b',', ..] => (PieceKind::Prefix(Prefix::Unquote), 1),
        _ => (PieceKind::Prefix(Prefix::Quasiquote), 1),
    };
    let is_prefix = matches!(kind, PieceKind::Prefix(_));
    push(kind, range.start..range.start + length);
    for element in elements.iter().skip(usize::from(is_prefix)) {
        flatten(element, text, ranges, pieces);
    }
    if !is_prefix && written.ends_with(')') {
        pieces.push(Piece { kind: PieceKind::Close, range: range.end - 1..range.end });
    }
}
