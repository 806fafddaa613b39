//! Lexemes to forms, without recursion and past mistakes.

use super::{MAX_NESTING, atom};
use crate::{Diagnostic, ErrorKind, Form, FormKind, LibraryId, Span, Symbol};
use std::ops::Range;

/// A file that is not Lisp at all would otherwise give an error for each word.
const MAX_ERRORS: usize = 10;

/// The smallest meaningful piece of source.
#[derive(Clone, Copy, Debug)]
pub enum Lexeme<'a> {
    /// `(`.
    Open,
    /// `#(`.
    OpenVector,
    /// `)`.
    Close,
    /// A mark that wraps the next form.
    Prefix(Prefix),
    /// A number, keyword or symbol, as written.
    Atom(&'a str),
    /// A string's contents, with its escapes resolved.
    String(&'a str),
}

/// The marks that wrap a form in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    /// `'`.
    Quote,
    /// `#'`.
    Function,
    /// A backquote or `~`.
    Quasiquote,
    /// `,`.
    Unquote,
    /// `,@`.
    UnquoteSplicing,
}

/// All that could be read. A refused atom stands among the forms as a symbol.
#[derive(Debug, Default)]
pub struct Reading {
    /// The top-level forms.
    pub forms: Vec<Form>,
    /// The mistakes, in the order found.
    pub errors: Vec<Diagnostic>,
}

/// Makes forms of lexemes. Positions are the caller's own, bytes or tokens.
pub struct FormBuilder<'a> {
    library: LibraryId,
    span: &'a mut dyn FnMut(Range<usize>) -> u32,
    open: Vec<Unfinished>,
    /// The lists that are open past the nesting limit, whose contents are dropped.
    too_deep: usize,
    reading: Reading,
}

struct Unfinished {
    opener: Lexeme<'static>,
    at: Range<usize>,
    elements: Vec<Form>,
}

impl Prefix {
    fn name(self) -> &'static str {
        match self {
            Prefix::Quote => "QUOTE",
            Prefix::Function => "FUNCTION",
            Prefix::Quasiquote => "QUASIQUOTE",
            Prefix::Unquote => "UNQUOTE",
            Prefix::UnquoteSplicing => "UNQUOTE-SPLICING",
        }
    }
}

impl<'a> FormBuilder<'a> {
    /// A builder for the source of `library`. `span` numbers the positions that a form covers.
    pub fn new(
        library: LibraryId,
        span: &'a mut dyn FnMut(Range<usize>) -> u32,
    ) -> FormBuilder<'a> {
        FormBuilder { library, span, open: Vec::new(), too_deep: 0, reading: Reading::default() }
    }

    /// Takes the next lexeme.
    pub fn push(&mut self, lexeme: Lexeme, at: Range<usize>) {
        match lexeme {
            Lexeme::Open | Lexeme::OpenVector if self.too_deep > 0 => self.too_deep += 1,
            Lexeme::Close if self.too_deep > 0 => self.too_deep -= 1,
            _ if self.too_deep > 0 => {}
            Lexeme::Open => self.open(Lexeme::Open, at),
            Lexeme::OpenVector => self.open(Lexeme::OpenVector, at),
            Lexeme::Close => self.close(at),
            Lexeme::Prefix(prefix) => self.prefix(prefix, at),
            Lexeme::String(text) => self.add(FormKind::String(text.into()), at),
            Lexeme::Atom(text) => {
                let kind = atom::classify(text, self.library).unwrap_or_else(|(kind, message)| {
                    self.refuse(kind, at.clone(), message);
                    self.symbol("UNREADABLE")
                });
                self.add(kind, at);
            }
        }
    }

    /// Records a mistake.
    pub fn refuse(&mut self, kind: ErrorKind, at: Range<usize>, message: impl Into<String>) {
        let errors = &self.reading.errors;
        let repeats_limit = kind == ErrorKind::Limit && errors.iter().any(|e| e.kind == kind);
        if errors.len() < MAX_ERRORS && !repeats_limit {
            let span = self.span(at);
            self.reading.errors.push(Diagnostic::new(kind, span, message));
        }
    }

    /// The forms and the mistakes.
    pub fn finish(mut self) -> Reading {
        self.end_top_level_form();
        self.reading
    }

    /// Whether a `(` is waiting for its `)`.
    pub(super) fn is_in_list(&self) -> bool {
        self.open.iter().any(|open| !matches!(open.opener, Lexeme::Prefix(_)))
    }

    /// Refuses and closes whatever is still open.
    pub(super) fn end_top_level_form(&mut self) {
        self.too_deep = 0;
        self.drop_bare_prefixes();
        let Some(outermost) = self.open.first() else { return };
        let at = outermost.at.clone();
        let missing = self.open.len();
        let message = format!("this parenthesis is never closed: its form lacks {missing} `)`.");
        self.refuse(ErrorKind::Read, at.clone(), message);
        while let Some(innermost) = self.open.last() {
            self.close(innermost.at.clone());
        }
    }

    fn span(&mut self, at: Range<usize>) -> Span {
        Span { library: self.library, index: (self.span)(at) }
    }

    fn symbol(&self, name: &str) -> FormKind {
        FormKind::Symbol(Symbol { name: name.into(), home: self.library })
    }

    fn open(&mut self, opener: Lexeme<'static>, at: Range<usize>) {
        if self.open.len() < MAX_NESTING {
            return self.open.push(Unfinished { opener, at, elements: Vec::new() });
        }
        let message = format!(
            "forms nest deeper here than the limit of {MAX_NESTING}. \
             Move the inner ones into a function."
        );
        self.refuse(ErrorKind::Limit, at, message);
        self.too_deep = usize::from(!matches!(opener, Lexeme::Prefix(_)));
    }

    fn prefix(&mut self, prefix: Prefix, at: Range<usize>) {
        if matches!(prefix, Prefix::Unquote | Prefix::UnquoteSplicing) && !self.is_in_template() {
            let message = "this comma is outside any template. \
                           Separate elements with spaces, or start a macro's template with `~`.";
            return self.refuse(ErrorKind::Read, at, message);
        }
        let depth = self.open.len();
        self.open(Lexeme::Prefix(prefix), at.clone());
        let head = Form::new(self.symbol(prefix.name()), self.span(at));
        if let Some(opened) = self.open.get_mut(depth) {
            opened.elements.push(head);
        }
    }

    fn is_in_template(&self) -> bool {
        let level = |open: &Unfinished| match open.elements.first().and_then(Form::name) {
            Some("QUASIQUOTE") => 1,
            Some("UNQUOTE" | "UNQUOTE-SPLICING") => -1,
            _ => 0,
        };
        self.open.iter().map(level).sum::<i32>() > 0
    }

    fn drop_bare_prefixes(&mut self) {
        let is_prefix = |open: &mut Unfinished| matches!(open.opener, Lexeme::Prefix(_));
        let mut bare = None;
        while let Some(prefix) = self.open.pop_if(is_prefix) {
            bare.get_or_insert(prefix.at);
        }
        if let Some(at) = bare {
            self.refuse(ErrorKind::Read, at, "a form must follow this mark.");
        }
    }

    fn close(&mut self, at: Range<usize>) {
        self.drop_bare_prefixes();
        let Some(list) = self.open.pop() else {
            let message = "this parenthesis closes nothing. Remove it, or an extra one before it.";
            return self.refuse(ErrorKind::Read, at, message);
        };
        let kind = match list.opener {
            Lexeme::OpenVector => FormKind::Vector(list.elements.into()),
            _ => FormKind::List(list.elements.into()),
        };
        self.add(kind, list.at.start..at.end);
    }

    /// Adds a finished form, which also finishes the prefixes before it.
    fn add(&mut self, kind: FormKind, at: Range<usize>) {
        let end = at.end;
        let form = Form::new(kind, self.span(at));
        let Some(parent) = self.open.last_mut() else { return self.reading.forms.push(form) };
        parent.elements.push(form);
        if matches!(parent.opener, Lexeme::Prefix(_))
            && let Some(prefix) = self.open.pop()
        {
            self.add(FormKind::List(prefix.elements.into()), prefix.at.start..end);
        }
    }
}
