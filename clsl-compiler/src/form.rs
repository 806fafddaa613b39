//! Source code as data.

use std::fmt;
use std::rc::Rc;

/// An index into the libraries given to the compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LibraryId(pub u32);

impl LibraryId {
    /// The library being compiled. The others are its imports, and theirs.
    pub const ROOT: LibraryId = LibraryId(0);
    /// The built-ins that are written in clsl. It is not among the libraries given.
    pub const PRELUDE: LibraryId = LibraryId(u32::MAX);
}

/// Where a form was written. Only whoever read the form knows what `index` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The library whose source holds the form.
    pub library: LibraryId,
    /// The reader's own number for the form.
    pub index: u32,
}

/// A span, as a person finds it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The file's path.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

/// An atom or a list. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Form {
    /// What it is.
    pub kind: FormKind,
    /// Where it was written; for a form that a macro made, where the macro was called.
    pub span: Span,
    /// The macro, as the user called it, whose expansion made this form.
    pub made_by: Option<Rc<str>>,
}

/// The shapes of a [`Form`]. The reader turns `'x`, `#'x`, `~x`, `,x` and `,@x` into lists headed
/// by `QUOTE`, `FUNCTION`, `QUASIQUOTE`, `UNQUOTE` and `UNQUOTE-SPLICING`.
#[derive(Clone, Debug)]
pub enum FormKind {
    /// A name, `T` and `NIL` among them.
    Symbol(Symbol),
    /// `:name`, in upper case and without the colon.
    Keyword(Rc<str>),
    /// An integer literal.
    Integer(i128),
    /// A float literal.
    Float(Float),
    /// A string literal.
    String(Rc<str>),
    /// `( ... )`.
    List(Rc<[Form]>),
    /// `#( ... )`.
    Vector(Rc<[Form]>),
}

/// A name, with the library that gives it its global meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// In upper case. A `gensym`'s starts with `#:`, which no reader gives.
    pub name: Rc<str>,
    /// The library in whose source it was written, also after a macro has moved it.
    pub home: LibraryId,
}

/// A float literal, rounded once to each width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    /// Its value as a `:float`.
    pub single: f32,
    /// Its value as a `:double`.
    pub double: f64,
    /// Whether it was written as a `:double`, like `1d0`.
    pub is_double: bool,
}

impl Form {
    /// A form as a reader gives it.
    pub fn new(kind: FormKind, span: Span) -> Form {
        Form { kind, span, made_by: None }
    }

    /// Another form that stands where this one does.
    pub fn with_kind(&self, kind: FormKind) -> Form {
        Form { kind, span: self.span, made_by: self.made_by.clone() }
    }

    /// The symbol that this is.
    pub fn symbol(&self) -> Option<&Symbol> {
        match &self.kind {
            FormKind::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The name of the symbol that this is.
    pub fn name(&self) -> Option<&str> {
        self.symbol().map(|symbol| &*symbol.name)
    }

    /// The name of the keyword that this is.
    pub fn keyword(&self) -> Option<&str> {
        match &self.kind {
            FormKind::Keyword(name) => Some(name),
            _ => None,
        }
    }

    /// The text of the string that this is.
    pub fn string(&self) -> Option<&str> {
        match &self.kind {
            FormKind::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of the list that this is. `NIL` is the empty list.
    pub fn list(&self) -> Option<&[Form]> {
        match &self.kind {
            FormKind::List(elements) => Some(elements),
            FormKind::Symbol(symbol) if &*symbol.name == "NIL" => Some(&[]),
            _ => None,
        }
    }

    /// The name of the symbol that heads this list.
    pub fn head(&self) -> Option<&str> {
        self.list()?.first()?.name()
    }

    /// The form as messages quote it: whole if it is short, else with `...` for its later parts.
    pub fn brief(&self) -> String {
        let mut text = String::new();
        self.print(&mut text, 60);
        text
    }

    /// A branch or loop as messages quote it: its head and what follows that, without its body.
    pub fn opening(&self) -> String {
        match self.list() {
            Some([head, first, _, ..]) if self.head() != Some("LOOP") => {
                format!("({head} {} ...)", first.brief())
            }
            _ => self.brief(),
        }
    }

    /// Appends the form, leaving out the elements that would start past `room` bytes of `text`.
    fn print(&self, text: &mut String, room: usize) {
        let (open, elements) = match &self.kind {
            FormKind::List(elements) => ("(", elements),
            FormKind::Vector(elements) => ("#(", elements),
            FormKind::Symbol(symbol) => return text.push_str(&symbol.name),
            FormKind::Keyword(name) => return text.extend([":", name]),
            FormKind::Integer(value) => return text.push_str(&value.to_string()),
            FormKind::Float(value) => return text.push_str(&value.to_string()),
            FormKind::String(value) => return text.push_str(&format!("{value:?}")),
        };
        text.push_str(open);
        for (index, element) in elements.iter().enumerate() {
            if index > 0 {
                text.push(' ');
            }
            if text.len() > room {
                text.push_str("...");
                break;
            }
            element.print(text, room);
        }
        text.push(')');
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        self.print(&mut text, usize::MAX);
        formatter.write_str(&text)
    }
}

impl fmt::Display for Float {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let text = format!("{:?}", self.double);
        match (self.is_double, text.contains('e')) {
            (false, _) => formatter.write_str(&text),
            (true, true) => formatter.write_str(&text.replace('e', "d")),
            (true, false) => write!(formatter, "{text}d0"),
        }
    }
}
