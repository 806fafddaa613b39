//! A call of one of clsl's macros, cut into the pieces that the macro makes of its tokens.

use super::lexer::{Token, TokenKind, closer, string_value};
use crate::piece::{Piece, PieceKind};
use clsl_compiler::read::Prefix;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallKind {
    Shader,
    Library,
    Include,
    /// `define_operator!` or one of its kin, with what messages call that.
    Function(&'static str),
}

pub struct Call {
    pub kind: CallKind,
    pub scope: usize,
    /// The macro's name.
    pub head: Range<usize>,
    /// All that is between its brackets, after the struct if it declares one.
    pub body: Range<usize>,
    /// The name of that struct, and those of its fields.
    pub declared: Vec<Range<usize>>,
    pub pieces: Vec<Piece>,
    /// Whether it is in a `macro_rules!` and has a `$`, and so is no source as it stands.
    pub is_stamped: bool,
}

const SEMICOLON: &str = "a `;` starts no comment in Rust source, where rustc still reads the \
                         quotes and parentheses after it. Write `//` or `/* */`.";
const BRACKETS: &str = "brackets and braces mean nothing in clsl. Lists are written ( ... ), \
                        arrays #( ... ) and elements (AREF array index).";
const CHARACTER: &str = "clsl has no characters or byte strings. Write integers.";
const STRING: &str = "Rust cannot read this string. A `\\` in it must start one of Rust's escapes, \
                      and a space must follow it.";
const UNCLOSED: &str = "this string or comment is never closed.";
const BACKQUOTE: &str = "Rust source cannot hold a backquote. Write `~`.";
const BACKSLASH: &str = "Rust source cannot hold a `\\` outside a string.";
const QUOTE: &str =
    "in Rust source only a name can follow a quote. Write (QUOTE ...) or (FUNCTION ...).";
const NUMBER: &str = "rustc takes this for a number that is cut short. Spell the name another way.";

impl CallKind {
    pub fn of(name: &str) -> Option<CallKind> {
        Some(match name {
            "define_shader" => CallKind::Shader,
            "define_library" => CallKind::Library,
            "include_library" => CallKind::Include,
            "define_operator" => CallKind::Function("operator"),
            "define_predicate" => CallKind::Function("predicate"),
            "define_bin_function" => CallKind::Function("bin function"),
            "define_epilogue" => CallKind::Function("epilogue"),
            _ => return None,
        })
    }
}

impl Call {
    /// The index of a library's name, after its attributes, its visibility and `unsafe`.
    fn name_index(&self) -> Option<usize> {
        let mut is_in_list = false;
        self.pieces.iter().position(|piece| {
            is_in_list =
                (is_in_list || piece.kind == PieceKind::Open) && piece.kind != PieceKind::Close;
            !is_in_list && piece.atom().is_some_and(|atom| !matches!(atom, "pub" | "unsafe"))
        })
    }

    /// A library's name, as it is written.
    pub fn name(&self) -> Option<&str> {
        self.pieces[self.name_index()?].atom()
    }

    /// Whether `unsafe` stands before a library's name.
    pub fn is_unsafe(&self) -> bool {
        let header = &self.pieces[..self.name_index().unwrap_or(0)];
        header.iter().any(|piece| piece.atom() == Some("unsafe"))
    }

    /// The path that an `include_library!` names, and where.
    pub fn included(&self) -> Option<(&str, Range<usize>)> {
        let rest = self.pieces[self.name_index()? + 1..].iter();
        let mut rest = rest.filter(|piece| piece.kind != PieceKind::Prefix(Prefix::Unquote));
        match (self.kind, rest.next()?, rest.next()) {
            (CallKind::Include, Piece { kind: PieceKind::String(path), range }, None) => {
                Some((path, range.clone()))
            }
            _ => None,
        }
    }
}

/// The names that `struct Name { field: Type } for Type;` declares, and how many of `tokens` it takes.
pub fn declaration(text: &str, tokens: &[Token]) -> Option<(Vec<Range<usize>>, usize)> {
    let spelling = |at: usize| tokens.get(at).map_or("", |token| &text[token.range.clone()]);
    let mut at = (0..tokens.len()).find(|at| spelling(*at) == "struct")? + 1;
    let mut names = vec![tokens.get(at)?.range.clone()];
    loop {
        at += 1;
        match tokens.get(at)?.kind {
            TokenKind::Mark(';') => return Some((names, at + 1)),
            TokenKind::Mark('[' | '(') => at = closer(tokens, at),
            TokenKind::Word if spelling(at + 1) == ":" && !touch_as_path(&tokens[at + 1..]) => {
                names.push(tokens[at].range.clone())
            }
            _ => {}
        }
    }
}

fn touch_as_path(tokens: &[Token]) -> bool {
    tokens.get(1).is_some_and(|next| next.kind == TokenKind::Mark(':')) && touch(tokens)
}

/// The pieces of the tokens in a call's brackets.
pub fn pieces(text: &str, tokens: &[Token]) -> Vec<Piece> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        let (kind, count) = piece(text, &tokens[at..]);
        let last = (at + count).min(tokens.len()) - 1;
        pieces.push(Piece { kind, range: tokens[at].range.start..tokens[last].range.end });
        at = last + 1;
    }
    pieces
}

/// The piece that `tokens` start with, and how many of them it takes.
fn piece(text: &str, tokens: &[Token]) -> (PieceKind, usize) {
    use TokenKind::{Mark, Word};
    let kind = |index: usize| tokens.get(index).map(|token| token.kind);
    let quotes_a_name = |index: usize| kind(index + 1) == Some(Word) && touch(&tokens[index..]);
    match (tokens[0].kind, kind(1)) {
        (Mark('('), _) => (PieceKind::Open, 1),
        (Mark(')'), _) => (PieceKind::Close, 1),
        (Mark('#'), Some(Mark('('))) => (PieceKind::OpenVector, 2),
        (Mark('#'), Some(Mark('['))) => (PieceKind::Attribute, closer(tokens, 1) + 1),
        (Mark('#'), Some(Mark('\''))) if quotes_a_name(1) => {
            (PieceKind::Prefix(Prefix::Function), 2)
        }
        (Mark('#'), Some(Mark('\''))) => (PieceKind::Refused(QUOTE), 2),
        (Mark('\''), _) if quotes_a_name(0) => (PieceKind::Prefix(Prefix::Quote), 1),
        (Mark('\''), _) => (PieceKind::Refused(QUOTE), 1),
        (Mark('~'), _) => (PieceKind::Prefix(Prefix::Quasiquote), 1),
        (Mark(','), Some(Mark('@'))) => (PieceKind::Prefix(Prefix::UnquoteSplicing), 2),
        (Mark(','), _) => (PieceKind::Prefix(Prefix::Unquote), 1),
        (Mark(';'), _) => {
            let rest = &text[tokens[0].range.start..];
            let line_end = tokens[0].range.start + rest.find('\n').unwrap_or(rest.len());
            (PieceKind::Refused(SEMICOLON), tokens.partition_point(|it| it.range.start < line_end))
        }
        (Mark('[' | '{'), _) => (PieceKind::Refused(BRACKETS), closer(tokens, 0) + 1),
        (Mark(']' | '}'), _) => (PieceKind::Refused(BRACKETS), 1),
        (Mark('`'), _) => (PieceKind::Refused(BACKQUOTE), 1),
        (Mark('\\'), _) => (PieceKind::Refused(BACKSLASH), 1),
        (TokenKind::String, _) => {
            let value = string_value(&text[tokens[0].range.clone()]);
            (value.map_or(PieceKind::Refused(STRING), PieceKind::String), 1)
        }
        (TokenKind::OtherLiteral, _) => (PieceKind::Refused(CHARACTER), 1),
        (TokenKind::Unclosed, _) => (PieceKind::Refused(UNCLOSED), 1),
        (Word | Mark(_), _) => atom(text, tokens),
    }
}

/// Whether the first two tokens have no space between them.
fn touch(tokens: &[Token]) -> bool {
    tokens[0].range.end == tokens[1].range.start
}

fn atom(text: &str, tokens: &[Token]) -> (PieceKind, usize) {
    let continues = |pair: &&[Token]| match pair[1].kind {
        TokenKind::Word => touch(pair),
        TokenKind::Mark(mark) => touch(pair) && !"()[]{}',;`\\".contains(mark),
        _ => false,
    };
    let tokens = &tokens[..1 + tokens.windows(2).take_while(continues).count()];
    if tokens.iter().any(|token| is_broken_number(&text[token.range.start..])) {
        return (PieceKind::Refused(NUMBER), tokens.len());
    }
    let words = tokens.iter().map(|token| text[token.range.clone()].trim_start_matches("r#"));
    (PieceKind::Atom(words.collect()), tokens.len())
}

/// Whether rustc refuses the number that `text` starts with, as it does `1e` and `0b`.
fn is_broken_number(text: &str) -> bool {
    let has_digit =
        |text: &str, radix| text.trim_start_matches('_').starts_with(|c: char| c.is_digit(radix));
    match text.as_bytes() {
        [b'0', b'b', ..] => !has_digit(&text[2..], 2),
        [b'0', b'o', ..] => !has_digit(&text[2..], 8),
        [b'0', b'x', ..] => !has_digit(&text[2..], 16),
        [b'0'..=b'9', ..] => {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
            let exponent = rest.strip_prefix(['e', 'E']);
            exponent.is_some_and(|it| !has_digit(it.strip_prefix(['+', '-']).unwrap_or(it), 10))
        }
        _ => false,
    }
}
