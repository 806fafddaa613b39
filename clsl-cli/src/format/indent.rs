//! Works out the indentation of each line of one library.

use super::rules::{List, Role, Rules};
use crate::definitions::{Definition, elements};
use clsl_compiler::{Form, FormKind};
use clsl_source::{File, Syntax, SyntaxKind};
use std::ops::Range;

/// What becomes of the space at the two ends of a line.
#[derive(Clone, Default)]
pub struct Margins {
    /// What it starts with, unless that stays.
    indentation: Option<String>,
    trims_end: bool,
}

fn is_blank(byte: &&u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

impl Margins {
    pub fn apply(&self, mut line: &[u8]) -> Vec<u8> {
        if self.trims_end {
            line = &line[..line.len() - line.iter().rev().take_while(is_blank).count()];
        }
        match &self.indentation {
            Some(new) => {
                [new.as_bytes(), &line[line.iter().take_while(is_blank).count()..]].concat()
            }
            None => line.into(),
        }
    }
}

/// It goes through the forms in order, so that all that a line aligns with has found its place.
pub struct Indenter<'a> {
    syntax: &'a Syntax,
    file: &'a File,
    rules: Rules<'a>,
    lines: &'a mut [Margins],
    /// The indentation of the Rust around it, which may be tabs, and which each line starts with.
    base: &'a str,
    /// The end of the latest form or parenthesis.
    done: usize,
    /// A byte and its column, from which the next on its line is counted. A table may be one long line.
    counted: (usize, usize),
}

impl<'a> Indenter<'a> {
    pub fn new(syntax: &'a Syntax, known: &'a [Definition], lines: &'a mut [Margins]) -> Self {
        let file = &*syntax.file;
        let line = &file.text[file.line(file.line_of(syntax.start))];
        let length =
            if file.is_rust() { line.as_bytes().iter().take_while(is_blank).count() } else { 0 };
        let (rules, done) = (Rules::new(syntax, known), syntax.extent.start);
        Indenter { syntax, file, rules, lines, base: &line[..length], done, counted: (0, 0) }
    }

    pub fn library(&mut self) {
        let syntax = self.syntax;
        let margin = if syntax.kind == SyntaxKind::File { 0 } else { self.base.len() + 4 };
        let mut forms = Vec::from_iter(syntax.header.iter().chain(&syntax.forms));
        forms.sort_by_key(|form| syntax.range(form).start);
        for form in forms {
            self.advance(syntax.range(form).start, margin, margin);
            match elements(form) {
                // A lone shader is indented as if its `(define-shader` stood at the margin.
                parts @ [head, ..] if syntax.range(head).is_empty() => {
                    self.list(parts, margin, Role::Code)
                }
                _ => self.form(form, Role::Code),
            }
        }
        self.advance(syntax.extent.end, margin, self.base.len());
    }

    fn form(&mut self, form: &Form, role: Role) {
        let (range, parts) = (self.syntax.range(form), elements(form));
        let written = self.syntax.text_of(form.span);
        let column = self.column(range.start);
        match form.kind {
            FormKind::List(_) if written.starts_with('(') => {
                self.done += 1;
                self.list(parts, column, role);
            }
            FormKind::List(_) => {
                let (mark, marked) = (self.syntax.range(&parts[0]), &parts[1]);
                self.done = mark.end;
                self.advance(
                    self.syntax.range(marked).start,
                    column + mark.len(),
                    column + mark.len(),
                );
                return self
                    .form(marked, if written.starts_with('\'') { Role::Data } else { role });
            }
            FormKind::Vector(_) => {
                self.done += 1;
                self.list(parts, column + 1, Role::Data);
            }
            _ => return self.done = range.end,
        }
        // What is left of a list is its comments, and its parenthesis if that has a line of its own.
        let last =
            parts.last().map_or(column + 1, |last| self.column(self.syntax.range(last).start));
        self.advance(range.end - 1, last, column + 1);
        self.done = range.end;
    }

    /// `open` is the column of its parenthesis.
    fn list(&mut self, parts: &[Form], open: usize, role: Role) {
        let mut list = List::new(&self.rules, parts, open, role);
        for (index, part) in parts.iter().enumerate() {
            let start = self.syntax.range(part).start;
            let starts_line = self.file.text[self.done..start].contains('\n');
            if starts_line {
                let column = list.column_for(index, self.offset_as_written(parts, start));
                self.advance(start, column, column);
            }
            self.done = start;
            list.note(self.column(start), starts_line);
            if !self.syntax.range(part).is_empty() {
                self.form(part, list.role_of(index));
            }
        }
    }

    /// How far the byte `at` was from the head of its list, before any change.
    fn offset_as_written(&self, parts: &[Form], at: usize) -> Option<usize> {
        self.file
            .position(at)
            .1
            .checked_sub(self.file.position(self.syntax.range(&parts[0]).start).1)
    }

    /// The column that the byte `at` will have.
    fn column(&mut self, at: usize) -> usize {
        let (line, text, (earlier, its_column)) =
            (self.file.line_of(at), &self.file.text, self.counted);
        let start = self.file.line(line).start;
        let column = match &self.lines[line].indentation {
            _ if start < earlier && earlier <= at => its_column + text[earlier..at].chars().count(),
            Some(new) => {
                new.len() + text[start..at].trim_start_matches([' ', '\t']).chars().count()
            }
            None => text[start..at].chars().count(),
        };
        self.counted = (at, column);
        column
    }

    /// Passes over the space and the comments up to `end`. Comments with lines of their own go to the
    /// column `comments`, and what is at `end`, if it starts a line, to `next`.
    fn advance(&mut self, end: usize, comments: usize, next: usize) {
        let text = &*self.file.text;
        let mut at = std::mem::replace(&mut self.done, end);
        let mut starts_line = at == 0;
        // The start of a comment that ends the line above, under which one may go on.
        let mut remark: Option<usize> = None;
        while at < end {
            let rest = &text[at..end];
            let length = match rest.as_bytes() {
                [b' ' | b'\t', ..] => 1,
                [b'\n', ..] => {
                    self.lines[self.file.line_of(at)].trims_end = true;
                    remark = remark.filter(|_| !starts_line);
                    starts_line = true;
                    1
                }
                [b';', ..] | [b'/', b'/', ..] => {
                    remark = self.comment(at, starts_line, remark, comments);
                    starts_line = false;
                    rest.find('\n').unwrap_or(rest.len())
                }
                _ => {
                    let other = self.skipped(at..end);
                    // The later lines of a block comment or an attribute stay, so its first does too.
                    if starts_line && !text[other.clone()].contains('\n') {
                        self.indent(at, comments);
                    }
                    (starts_line, remark) = (false, None);
                    other.len()
                }
            };
            at += length;
        }
        match end < text.len() {
            true if starts_line => self.indent(end, next),
            true => {}
            false => self.lines[self.file.line_of(end)].trims_end = true,
        }
    }

    /// Places a line comment, and gives its start if the next may go on under it.
    fn comment(
        &mut self,
        at: usize,
        starts_line: bool,
        remark: Option<usize>,
        column: usize,
    ) -> Option<usize> {
        if !starts_line {
            return Some(at);
        }
        let (rest, written) = (&self.file.text[at..], self.file.position(at).1);
        let goes_on =
            |above: &usize| !rest.starts_with(";;") && self.file.position(*above).1 == written;
        let remark = remark.filter(goes_on);
        match remark {
            Some(above) => {
                let column = self.column(above);
                self.indent(at, column)
            }
            // A heading stays at the margin.
            None if rest.starts_with(";;;") && written == 1 => {}
            None => self.indent(at, column),
        }
        remark.map(|_| at)
    }

    /// The block comment, the attribute or else the one character that `gap` starts with.
    fn skipped(&self, gap: Range<usize>) -> Range<usize> {
        if let Some(attribute) = self.syntax.attributes.iter().find(|it| it.start == gap.start) {
            return attribute.clone();
        }
        let rest = &self.file.text[gap.clone()];
        let (open, close) = match rest.as_bytes() {
            [b'#', b'|', ..] => ("#|", "|#"),
            [b'/', b'*', ..] => ("/*", "*/"),
            _ => return gap.start..gap.start + rest.chars().next().map_or(1, char::len_utf8),
        };
        let (mut length, mut depth) = (2, 1);
        while let Some(pair) = rest.as_bytes().get(length..length + 2).filter(|_| depth > 0) {
            let change = i32::from(pair == open.as_bytes()) - i32::from(pair == close.as_bytes());
            length += if change == 0 { 1 } else { 2 };
            depth += change;
        }
        gap.start..gap.start + length
    }

    fn indent(&mut self, at: usize, column: usize) {
        let spaces = " ".repeat(column.saturating_sub(self.base.len()));
        self.lines[self.file.line_of(at)].indentation = Some(format!("{}{spaces}", self.base));
    }
}
