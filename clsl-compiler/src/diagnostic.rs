//! Errors and warnings.

use crate::{Location, Span, Warning};

/// One mistake in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it stops the build.
    pub severity: Severity,
    /// Which entry of the manual's index of errors, or of warnings, explains it.
    pub kind: ErrorKind,
    /// The form to underline. From [`compile`](crate::compile), it is in the root library.
    pub span: Span,
    /// What is wrong, why, and how to mend it. It may have several lines.
    pub message: String,
    /// What else to look at.
    pub notes: Vec<Note>,
}

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Code is made all the same.
    Warning,
    /// The definition is refused.
    Error,
}

/// A remark on a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The form that it speaks of, if any, which may be in an imported library.
    pub span: Option<Span>,
    /// One sentence or two.
    pub message: String,
}

/// The kinds of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorKind {
    /// Text that is not Lisp.
    Read,
    /// A form of the wrong shape, or a call with the wrong number of arguments.
    Syntax,
    /// A name that nothing defines.
    UnknownName,
    /// A name with two meanings.
    Clash,
    /// A value of the wrong type.
    Type,
    /// A literal that its type cannot hold.
    Literal,
    /// The value of a form that gives none.
    NoValue,
    /// A form that must be constant and is not.
    NotConstant,
    /// A write to what cannot be written, or a read of what cannot be read.
    Access,
    /// A write to a copy that nothing reads.
    LostWrite,
    /// An atomic on a place that cannot have it.
    Atomic,
    /// A barrier or the like where not every invocation reaches it.
    Uniformity,
    /// A shader that asks to be proved free of races, and is not.
    Proof,
    /// A derivative that cannot be made right.
    Gradient,
    /// A form that belongs to another stage.
    Stage,
    /// `(safety 0)` outside an `unsafe` shader.
    Unsafe,
    /// A definition that depends on itself.
    Recursion,
    /// A macro whose body failed.
    Macro,
    /// Source past one of the compiler's limits.
    Limit,
    /// What this warning finds, which is an error only where it is denied.
    Warning(Warning),
}

impl Diagnostic {
    /// An error at `span`.
    pub fn new(kind: ErrorKind, span: Span, message: impl Into<String>) -> Diagnostic {
        let (severity, message) = (Severity::Error, message.into());
        Diagnostic { severity, kind, span, message, notes: Vec::new() }
    }

    /// Whether it stops the build.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Its notes as text to follow the message: a new line for each, which says where its form is.
    pub fn note_lines(&self, locate: &dyn Fn(Span) -> Location) -> String {
        let line = |note: &Note| match note.span {
            Some(span) => format!("\nnote: {}: {}", locate(span), note.message),
            None => format!("\nnote: {}", note.message),
        };
        self.notes.iter().map(line).collect()
    }
}

impl From<Warning> for ErrorKind {
    fn from(warning: Warning) -> ErrorKind {
        ErrorKind::Warning(warning)
    }
}
