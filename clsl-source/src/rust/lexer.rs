//! Rust source to tokens, without its comments.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, a keyword, or the digits and letters of a number.
    Word,
    /// Any other one character, a bracket too.
    Mark(char),
    /// A string, which may be raw, with whatever touches its end.
    String,
    /// A character, or a string of bytes.
    OtherLiteral,
    /// The start of a string or comment that has no end.
    Unclosed,
}

#[derive(Clone)]
pub struct Token {
    pub kind: TokenKind,
    pub range: Range<usize>,
}

pub fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (kind, length) = match rest.as_bytes() {
            _ if first.is_whitespace() => (None, Some(first.len_utf8())),
            [b'/', b'/', ..] => (None, Some(rest.find('\n').unwrap_or(rest.len()))),
            [b'/', b'*', ..] => (None, block_comment(rest)),
            [b'\'', ..] => match character(rest) {
                Some(length) => (Some(TokenKind::OtherLiteral), Some(length)),
                None => (Some(TokenKind::Mark('\'')), Some(1)),
            },
            _ => {
                let (kind, length) = word_or_string(rest, first);
                (Some(kind), length)
            }
        };
        let Some(length) = length else {
            tokens.push(Token { kind: TokenKind::Unclosed, range: at..at + 1 });
            break;
        };
        tokens.extend(kind.map(|kind| Token { kind, range: at..at + length }));
        at += length;
    }
    tokens
}

fn word_length(text: &str) -> usize {
    text.find(|c| !unicode_ident::is_xid_continue(c)).unwrap_or(text.len())
}

fn word_or_string(text: &str, first: char) -> (TokenKind, Option<usize>) {
    let (word, rest) = text.split_at(word_length(text));
    let kind = if matches!(word, "" | "r") { TokenKind::String } else { TokenKind::OtherLiteral };
    let hashes = rest.len() - rest.trim_start_matches('#').len();
    let string = match word {
        "" | "b" | "c" if rest.starts_with('"') => string(rest),
        "r" | "br" | "cr" if rest[hashes..].starts_with('"') => {
            let end = format!("\"{}", &rest[..hashes]);
            rest[hashes + 1..].find(&end).map(|at| hashes + 1 + at + end.len())
        }
        "r" if hashes == 1 => return (TokenKind::Word, Some(2 + word_length(&rest[1..]))),
        "" => return (TokenKind::Mark(first), Some(first.len_utf8())),
        _ => return (TokenKind::Word, Some(word.len())),
    };
    (kind, string.map(|length| word.len() + length + word_length(&rest[length..])))
}

fn string(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.as_bytes().get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The length of the character literal that `text` starts with, unless its quote starts a lifetime.
fn character(text: &str) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    let (_, first) = characters.next()?;
    let (at, last) = match first {
        '\\' => characters.skip(1).take("u{10FFFF}".len()).find(|(_, c)| *c == '\'')?,
        _ => characters.next()?,
    };
    (last == '\'').then_some(at + 1)
}

fn block_comment(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        let pair = text.as_bytes().get(at..at + 2)?;
        let change = i32::from(pair == b"/*") - i32::from(pair == b"*/");
        at += if change == 0 { 1 } else { 2 };
        depth += change;
    }
    Some(at)
}

/// The index of the token that closes the bracket at `open`, or else the count of tokens. Brackets
/// of other kinds are not counted, so that a parenthesis too few does not hide the brace after it.
pub fn closer(tokens: &[Token], open: usize) -> usize {
    let opening = tokens[open].kind;
    let closing = TokenKind::Mark(match opening {
        TokenKind::Mark('(') => ')',
        TokenKind::Mark('[') => ']',
        _ => '}',
    });
    let mut depth = 0;
    let is_end = |token: &Token| {
        depth += i32::from(token.kind == opening) - i32::from(token.kind == closing);
        depth == 0
    };
    tokens[open..].iter().position(is_end).map_or(tokens.len(), |length| open + length)
}

/// The text that a string token stands for, unless it is malformed or has a suffix.
pub fn string_value(written: &str) -> Option<String> {
    let literal = litrs::StringLit::parse(written).ok()?;
    literal.suffix().is_empty().then(|| literal.value().into())
}
