//! Text to lexemes: Common Lisp's syntax, and the spellings that Rust source needs.

use super::{FormBuilder, Lexeme, MAX_SOURCE_BYTES, Prefix, Reading, atom, too_much_source};
use crate::{Diagnostic, ErrorKind, Form, LibraryId};
use std::ops::Range;

/// The forms of `text`, or its first mistake. `span` numbers the bytes that a form covers.
pub fn read_text(
    text: &str,
    library: LibraryId,
    span: &mut dyn FnMut(Range<usize>) -> u32,
) -> Result<Vec<Form>, Diagnostic> {
    let Reading { forms, errors } = read_recovering(text, library, span);
    errors.into_iter().next().map_or(Ok(forms), Err)
}

/// As [`read_text`], going on past mistakes.
pub fn read_recovering(
    text: &str,
    library: LibraryId,
    span: &mut dyn FnMut(Range<usize>) -> u32,
) -> Reading {
    let mut builder = FormBuilder::new(library, span);
    if text.len() > MAX_SOURCE_BYTES {
        builder.refuse(ErrorKind::Limit, 0..0, too_much_source());
        return builder.finish();
    }
    let mut lexer = Lexer { text, at: 0, builder, margin_ends_forms: false };
    lexer.run();
    if lexer.builder.is_in_list() {
        // Indentation tells which definition lacks its parenthesis, and saves the later ones.
        lexer = Lexer {
            text,
            at: 0,
            builder: FormBuilder::new(library, span),
            margin_ends_forms: true,
        };
        lexer.run();
    }
    lexer.builder.finish()
}

struct Lexer<'t, 'b> {
    text: &'t str,
    at: usize,
    builder: FormBuilder<'b>,
    /// Whether a `(` in the first column starts a new top-level form.
    margin_ends_forms: bool,
}

impl Lexer<'_, '_> {
    fn run(&mut self) {
        let bytes = self.text.as_bytes();
        loop {
            match &bytes[self.at..] {
                [] => return,
                [b'\n', b'(', ..] if self.margin_ends_forms => {
                    self.builder.end_top_level_form();
                    self.at += 1;
                }
                [b' ' | b'\t'..=b'\r', ..] => self.at += 1,
                [b'(', ..] => self.take(Lexeme::Open, 1),
                [b')', ..] => self.take(Lexeme::Close, 1),
                [b'#', b'(', ..] => self.take(Lexeme::OpenVector, 2),
                [b'#', b'\'', ..] => self.take(Lexeme::Prefix(Prefix::Function), 2),
                [b'\'', ..] => self.take(Lexeme::Prefix(Prefix::Quote), 1),
                [b'`' | b'~', ..] => self.take(Lexeme::Prefix(Prefix::Quasiquote), 1),
                [b',', b'@', ..] => self.take(Lexeme::Prefix(Prefix::UnquoteSplicing), 2),
                [b',', ..] => self.take(Lexeme::Prefix(Prefix::Unquote), 1),
                [b';', ..] | [b'/', b'/', ..] => {
                    self.at = self.text[self.at..].find('\n').map_or(bytes.len(), |n| self.at + n);
                }
                [b'#', b'|', ..] => self.block_comment("#|", "|#"),
                [b'/', b'*', ..] => self.block_comment("/*", "*/"),
                [b'"', ..] => self.string(),
                _ => self.atom(),
            }
        }
    }

    fn take(&mut self, lexeme: Lexeme, length: usize) {
        self.builder.push(lexeme, self.at..self.at + length);
        self.at += length;
    }

    fn block_comment(&mut self, open: &str, close: &str) {
        let start = self.at;
        let mut depth = 0;
        while let Some(pair) = self.text.as_bytes().get(self.at..self.at + 2) {
            let change = i32::from(pair == open.as_bytes()) - i32::from(pair == close.as_bytes());
            self.at += if change == 0 { 1 } else { 2 };
            depth += change;
            if depth == 0 {
                return;
            }
        }
        self.give_up(start..start + 2, format!("this comment is never closed by `{close}`."));
    }

    fn string(&mut self) {
        let start = self.at;
        let mut contents = String::new();
        let mut characters = self.text[start + 1..].chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => contents.extend(characters.next()),
                '"' => {
                    let end = self.text.len() - characters.as_str().len();
                    if contents.contains(char::REPLACEMENT_CHARACTER) {
                        self.builder.refuse(ErrorKind::Read, start..end, atom::NOT_UTF8);
                    }
                    return self.take(Lexeme::String(&contents), end - start);
                }
                _ => contents.push(character),
            }
        }
        let message =
            "this string is never closed. A `\"` is missing here or in an earlier string.";
        self.give_up(start..start + 1, message.into());
    }

    /// Ends the text at something that swallows all the rest, parentheses too.
    fn give_up(&mut self, at: Range<usize>, message: String) {
        self.builder.refuse(ErrorKind::Read, at.clone(), message);
        while self.builder.is_in_list() {
            self.builder.push(Lexeme::Close, at.clone());
        }
        self.at = self.text.len();
    }

    fn atom(&mut self) {
        let rest = &self.text[self.at..];
        let mut characters = rest.chars();
        // In `#\(`, the character is part of the atom whatever it is.
        if rest.starts_with("#\\") {
            characters.nth(2);
        }
        let tail = characters.as_str();
        let length = rest.len() - tail.len() + tail.find(ends_atom).unwrap_or(tail.len());
        match length {
            0 => self.at += rest.chars().next().map_or(1, char::len_utf8),
            _ => self.take(Lexeme::Atom(&rest[..length]), length),
        }
    }
}

fn ends_atom(character: char) -> bool {
    match character {
        '(' | ')' | '\'' | '`' | ',' | ';' | '"' | '\u{FEFF}' => true,
        '!'..='~' => false,
        _ => character.is_whitespace(),
    }
}
