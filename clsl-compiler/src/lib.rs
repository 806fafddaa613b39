//! clsl's compiler: a pure function from forms to SPIR-V and diagnostics.

mod advice;
mod builtins;
mod check;
mod compile;
mod diagnostic;
mod elaborate;
mod facts;
mod fault;
mod folding;
mod form;
mod infer;
mod interface;
mod library;
mod limits;
mod lower;
mod macros;
mod manual;
mod names;
pub mod output;
mod prelude;
pub mod project;
pub mod read;
mod report;
mod request;
mod signature;
mod tree;
mod types;
mod warning;
mod write;

pub use compile::compile;
pub use diagnostic::{Diagnostic, ErrorKind, Note, Severity};
pub use form::{Float, Form, FormKind, LibraryId, Location, Span, Symbol};
pub use library::{Item, ItemKind, Library};
pub use manual::{BuiltIn, built_in_constants, built_ins, built_ins_page, type_names};
pub use request::{Depth, Request, Shaders};
pub use warning::Warning;
