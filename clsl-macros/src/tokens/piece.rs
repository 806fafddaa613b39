//! The tokens of one list, joined into atoms.

use super::Positions;
use clsl_compiler::read::Prefix;
use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use std::collections::VecDeque;

/// An element of a list, or a mark among them.
#[derive(Clone)]
pub struct Piece {
    pub kind: PieceKind,
    /// Its tokens; never empty.
    pub trees: Vec<TokenTree>,
}

#[derive(Clone)]
pub enum PieceKind {
    Atom(String),
    String(String),
    Prefix(Prefix),
    List(Group),
    Vector(Group),
    /// `#[...]`, with the name that it starts with. A `///` comment is `doc`.
    Attribute(String),
    Refused(&'static str),
}

impl Piece {
    pub fn atom(&self) -> Option<&str> {
        match &self.kind {
            PieceKind::Atom(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_atom(&self, name: &str) -> bool {
        self.atom().is_some_and(|text| text.eq_ignore_ascii_case(name))
    }

    pub fn list(&self) -> Option<&Group> {
        match &self.kind {
            PieceKind::List(group) => Some(group),
            _ => None,
        }
    }

    pub fn first(&self) -> Span {
        self.trees[0].span()
    }

    pub fn last(&self) -> Span {
        self.trees[self.trees.len() - 1].span()
    }
}

/// The pieces of `stream`. `is_list` says that its first is the head of a list.
pub fn pieces(stream: TokenStream, positions: Positions, is_list: bool) -> Vec<Piece> {
    let mut cutter = Cutter { rest: VecDeque::new(), taken: Vec::new(), positions };
    flatten(stream, &mut cutter.rest);
    let mut pieces = Vec::new();
    while let Some(first) = cutter.rest.pop_front() {
        let kind = cutter.piece(first, is_list && pieces.is_empty());
        pieces.push(Piece { kind, trees: std::mem::take(&mut cutter.taken) });
    }
    pieces
}

/// Opens the invisible groups in which `macro_rules!` wraps what it substitutes.
fn flatten(stream: TokenStream, trees: &mut VecDeque<TokenTree>) {
    for tree in stream {
        match tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                flatten(group.stream(), trees);
            }
            tree => trees.push_back(tree),
        }
    }
}

struct Cutter {
    rest: VecDeque<TokenTree>,
    taken: Vec<TokenTree>,
    positions: Positions,
}

const SEMICOLON: &str = "a `;` starts no comment in Rust source, where rustc still reads the \
                         quotes and parentheses after it. Write `//` or `/* */`.";
const BRACKETS: &str = "brackets and braces mean nothing in clsl. Lists are written ( ... ), \
                        arrays #( ... ) and elements (AREF array index).";
const CHARACTER: &str = "clsl has no characters or byte strings. Write integers.";

impl Cutter {
    fn piece(&mut self, first: TokenTree, is_head: bool) -> PieceKind {
        let kind = match &first {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
                Some(PieceKind::List(group.clone()))
            }
            TokenTree::Group(_) => Some(PieceKind::Refused(BRACKETS)),
            TokenTree::Literal(literal) if !is_number(literal) => Some(string(literal)),
            _ => None,
        };
        let mark = if let TokenTree::Punct(punct) = &first { punct.as_char() } else { ' ' };
        self.taken.push(first);
        kind.or_else(|| self.mark(mark)).unwrap_or_else(|| self.atom(is_head))
    }

    fn take(&mut self) {
        self.taken.extend(self.rest.pop_front());
    }

    fn takes(&mut self, character: char) -> bool {
        let is_next =
            matches!(self.rest.front(), Some(TokenTree::Punct(p)) if p.as_char() == character);
        if is_next {
            self.take();
        }
        is_next
    }

    /// What starts with the punctuation just taken, unless it is an atom.
    fn mark(&mut self, character: char) -> Option<PieceKind> {
        Some(match character {
            '\'' => PieceKind::Prefix(Prefix::Quote),
            '~' => PieceKind::Prefix(Prefix::Quasiquote),
            ',' if self.takes('@') => PieceKind::Prefix(Prefix::UnquoteSplicing),
            ',' => PieceKind::Prefix(Prefix::Unquote),
            '#' if self.takes('\'') => PieceKind::Prefix(Prefix::Function),
            '#' => return self.sharp(),
            ';' => {
                let line = self.taken[0].span().start().line;
                while self.rest.pop_front_if(|tree| tree.span().start().line == line).is_some() {}
                PieceKind::Refused(SEMICOLON)
            }
            _ => return None,
        })
    }

    fn sharp(&mut self) -> Option<PieceKind> {
        // A `//!` comment arrives as `#![doc = ...]`, and is kept as if it were `///`.
        self.rest.pop_front_if(|tree| matches!(tree, TokenTree::Punct(p) if p.as_char() == '!'));
        let Some(TokenTree::Group(group)) = self.rest.front() else { return None };
        let kind = match group.delimiter() {
            Delimiter::Parenthesis => PieceKind::Vector(group.clone()),
            Delimiter::Bracket => {
                let mut contents = VecDeque::new();
                flatten(group.stream(), &mut contents);
                PieceKind::Attribute(contents.front()?.to_string())
            }
            _ => return None,
        };
        self.take();
        Some(kind)
    }

    fn atom(&mut self, is_head: bool) -> PieceKind {
        let mut text = spelling(&self.taken[0]);
        while let Some(next) = self.rest.front()
            && can_continue_atom(next)
            && self.positions.joins(&text, is_head, &self.taken[self.taken.len() - 1], next)
        {
            text += &spelling(next);
            self.take();
        }
        PieceKind::Atom(text)
    }
}

fn spelling(tree: &TokenTree) -> String {
    let text = tree.to_string();
    if let [b'r', b'#', ..] = text.as_bytes() { text[2..].into() } else { text }
}

fn can_continue_atom(tree: &TokenTree) -> bool {
    match tree {
        TokenTree::Group(_) => false,
        TokenTree::Ident(_) => true,
        TokenTree::Literal(literal) => is_number(literal),
        TokenTree::Punct(punct) => !matches!(punct.as_char(), '\'' | ',' | ';'),
    }
}

fn is_number(literal: &Literal) -> bool {
    matches!(literal.to_string().as_bytes(), [b'0'..=b'9' | b'-', ..])
}

fn string(literal: &Literal) -> PieceKind {
    match syn::Lit::new(literal.clone()) {
        syn::Lit::Str(string) if string.suffix().is_empty() => PieceKind::String(string.value()),
        syn::Lit::Str(_) => PieceKind::Refused("put a space after this string."),
        _ => PieceKind::Refused(CHARACTER),
    }
}
