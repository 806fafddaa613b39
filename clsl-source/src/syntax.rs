//! One library as it is written: what a formatter and an editor work on, and the compiler is given.

use crate::file::{File, Place};
use crate::finding::Finding;
use crate::piece::{self, Missing, PieceKind};
use crate::rust::{Call, CallKind};
use clsl_compiler::read::{self, FormBuilder, MAX_SOURCE_BYTES, Reading};
use clsl_compiler::{Diagnostic, ErrorKind, Form, FormKind, LibraryId, Span, Symbol};
use std::ops::Range;
use std::rc::Rc;

/// The forms of a file of Lisp, or of one macro call in a file of Rust.
pub struct Syntax {
    /// The file that holds it.
    pub file: Rc<File>,
    /// How it is written.
    pub kind: SyntaxKind,
    /// The library's name, or the shader's.
    pub name: String,
    /// The first byte of the file, or of the macro call.
    pub start: usize,
    /// The whole file, or the Lisp between the macro call's brackets.
    pub extent: Range<usize>,
    /// The words before its forms: the visibility, `unsafe`, and a library's name.
    pub header: Vec<Form>,
    /// Rust's attributes before those.
    pub attributes: Vec<Range<usize>>,
    /// Its top-level forms. A `define_shader!` ends with a `define-shader` whose head has no text.
    pub forms: Vec<Form>,
    /// The mistakes in reading them.
    pub errors: Vec<Diagnostic>,
    /// Where each `)` that it lacks most likely belongs. The forms are as if it were there.
    pub missing_parentheses: Vec<usize>,
    pub(crate) is_unsafe: bool,
    /// The name of a `define_operator!`'s struct, and those of its fields.
    pub(crate) declared: Vec<Form>,
    pub(crate) ranges: Vec<Range<usize>>,
}

/// The ways to write a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxKind {
    /// A file of Lisp.
    File,
    /// `define_library!`.
    Library,
    /// An `include_library!` whose file cannot be read.
    Include,
    /// `define_shader!`.
    Shader,
    /// `define_operator!` or one of its kin, with what messages call that. Its forms are its clauses.
    Function(&'static str),
}

const ATTRIBUTE: &str = "a Rust attribute can only stand before the shader's or the library's name, \
                         at the start of the macro call.";
const NAMELESS: &str = "this macro call lacks the name of what it defines.";

/// Numbers each range that it is given.
fn numbering(ranges: &mut Vec<Range<usize>>) -> impl FnMut(Range<usize>) -> u32 {
    |range| {
        ranges.push(range);
        ranges.len() as u32 - 1
    }
}

impl Syntax {
    fn empty(file: &Rc<File>, kind: SyntaxKind, name: &str, extent: Range<usize>) -> Syntax {
        let (header, attributes, forms, errors, missing_parentheses, ranges) = Default::default();
        Syntax {
            file: file.clone(),
            kind,
            name: name.into(),
            start: 0,
            extent,
            declared: Vec::new(),
            header,
            attributes,
            forms,
            errors,
            missing_parentheses,
            is_unsafe: false,
            ranges,
        }
    }

    /// Reads a file of Lisp as the library `name`.
    pub fn of_file(file: &Rc<File>, name: &str) -> Syntax {
        let text = &file.text;
        let mut syntax = Syntax::empty(file, SyntaxKind::File, name, 0..text.len());
        let reading =
            read::read_recovering(text, LibraryId::ROOT, &mut numbering(&mut syntax.ranges));
        (syntax.forms, syntax.errors) = (reading.forms, reading.errors);
        if syntax.errors.iter().any(|error| syntax.text_of(error.span).ends_with(['(', '"'])) {
            let mut pieces = Vec::new();
            syntax
                .forms
                .iter()
                .for_each(|it| piece::flatten(it, text, &syntax.ranges, &mut pieces));
            // The reader has told these mistakes already.
            syntax.read(&pieces);
        }
        syntax
    }

    /// Reads any macro call but an `include_library!`.
    pub(crate) fn of_call(file: &Rc<File>, call: &Call) -> Syntax {
        let kind = match call.kind {
            CallKind::Shader => SyntaxKind::Shader,
            CallKind::Function(what) => SyntaxKind::Function(what),
            CallKind::Library | CallKind::Include => SyntaxKind::Library,
        };
        let mut syntax = Syntax::empty(file, kind, "", call.body.clone());
        syntax.start = call.head.start;
        for name in &call.declared {
            let span = syntax.new_span(name.clone());
            syntax.declared.push(Form::new(symbol(&file.text[name.clone()].to_uppercase()), span));
        }
        if call.pieces.iter().map(|piece| piece.range.len()).sum::<usize>() > MAX_SOURCE_BYTES {
            syntax.refuse(ErrorKind::Limit, call.head.clone(), read::too_much_source());
            return syntax;
        }
        let (errors, missing) = syntax.read(&call.pieces);
        syntax.errors = errors;
        for lists in missing.chunk_by(|a, b| a.at == b.at) {
            let count = lists.len();
            let message = format!("this parenthesis is never closed: its form lacks {count} `)`.");
            syntax.refuse(ErrorKind::Read, lists[count - 1].opener.clone(), message);
        }
        let name = match kind {
            SyntaxKind::Function(_) => call.declared.first().cloned(),
            _ => syntax.take_header(),
        };
        let Some(name) = name else {
            syntax.refuse(ErrorKind::Syntax, call.head.clone(), NAMELESS);
            return syntax;
        };
        for piece in call.pieces.iter().filter(|piece| piece.kind == PieceKind::Attribute) {
            match piece.range.start < name.start {
                true => syntax.attributes.push(piece.range.clone()),
                false => syntax.refuse(ErrorKind::Read, piece.range.clone(), ATTRIBUTE),
            }
        }
        syntax.name = file.text[name].into();
        syntax
    }

    /// An `include_library!` that gives no file, for this reason.
    pub(crate) fn of_refusal(
        file: &Rc<File>,
        call: &Call,
        at: Range<usize>,
        why: String,
    ) -> Syntax {
        let name = call.name().unwrap_or_default();
        let mut syntax = Syntax::empty(file, SyntaxKind::Include, name, call.body.clone());
        syntax.refuse(ErrorKind::Read, at, why);
        syntax
    }

    fn read(&mut self, pieces: &[piece::Piece]) -> (Vec<Diagnostic>, Vec<Missing>) {
        let mut number = numbering(&mut self.ranges);
        let mut builder = FormBuilder::new(LibraryId::ROOT, &mut number);
        let missing = piece::feed(pieces, &self.file.text, self.extent.end, &mut builder);
        let Reading { forms, errors } = builder.finish();
        self.forms = forms;
        self.missing_parentheses = missing.iter().map(|missing| missing.at).collect();
        (errors, missing)
    }

    fn new_span(&mut self, range: Range<usize>) -> Span {
        Span { library: LibraryId::ROOT, index: numbering(&mut self.ranges)(range) }
    }

    fn refuse(&mut self, kind: ErrorKind, at: Range<usize>, message: impl Into<String>) {
        let span = self.new_span(at);
        self.errors.push(Diagnostic::new(kind, span, message));
    }

    /// Parts Rust's words from the forms, and gives where the name is.
    fn take_header(&mut self) -> Option<Range<usize>> {
        let mut rest = std::mem::take(&mut self.forms).into_iter();
        let (mut name, mut follows_pub) = (None, false);
        for form in rest.by_ref() {
            let word = self.text_of(form.span);
            let is_restriction =
                follows_pub && matches!(form.head(), Some("CRATE" | "SUPER" | "SELF" | "IN"));
            let (is_pub, is_unsafe) = (word == "pub", word == "unsafe");
            (follows_pub, self.is_unsafe) = (is_pub, self.is_unsafe || is_unsafe);
            match form.kind {
                _ if is_pub || is_unsafe || is_restriction => self.header.push(form),
                FormKind::List(_) if self.kind == SyntaxKind::Shader => self.forms.push(form),
                FormKind::Symbol(_) => {
                    name = Some(form);
                    break;
                }
                _ => break,
            }
        }
        let Some(name) = name else {
            self.forms.extend(rest);
            let whole = self.forms.last().filter(|form| form.head() == Some("DEFINE-SHADER"));
            let name = whole.filter(|_| self.kind == SyntaxKind::Shader)?.list()?.get(1)?;
            return Some(self.range(name));
        };
        let range = self.range(&name);
        if self.kind == SyntaxKind::Library {
            self.header.push(name);
            self.forms.extend(rest);
        } else {
            let head = Form::new(symbol("DEFINE-SHADER"), self.new_span(range.start..range.start));
            let parts = FormKind::List([head, name].into_iter().chain(rest).collect());
            let span = self.new_span(range.start..self.extent.end);
            self.forms.push(Form::new(parts, span));
        }
        Some(range)
    }

    /// The bytes of the file that one of its forms covers.
    pub fn range(&self, form: &Form) -> Range<usize> {
        self.ranges[form.span.index as usize].clone()
    }

    /// Where one of its forms or errors is.
    pub fn place(&self, span: Span) -> Place {
        Place { file: self.file.clone(), range: self.ranges[span.index as usize].clone() }
    }

    /// Its mistakes in reading.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.errors.iter().map(|error| Finding::new(error, &|span| self.place(span)))
    }

    /// What is written there.
    pub fn text_of(&self, span: Span) -> &str {
        &self.file.text[self.ranges[span.index as usize].clone()]
    }

    /// The forms that hold the byte `at`, outermost first. A cursor just after an atom is on it.
    pub fn path_at(&self, at: usize) -> Vec<&Form> {
        let holds = |form: &&Form| {
            let range = self.range(form);
            range.contains(&at) || range.end == at && !self.text_of(form.span).ends_with(')')
        };
        let (mut path, mut forms) = (Vec::new(), &self.forms[..]);
        while let Some(form) = forms.iter().rev().find(holds) {
            path.push(form);
            let (FormKind::List(elements) | FormKind::Vector(elements)) = &form.kind else { break };
            forms = elements;
        }
        path
    }
}

pub(crate) fn symbol(name: &str) -> FormKind {
    FormKind::Symbol(Symbol { name: name.into(), home: LibraryId::ROOT })
}
