//! clsl's compiler: a pure function from forms to SPIR-V and diagnostics.

mod diagnostic;
mod form;
mod library;
mod macros;
pub mod output;
pub mod read;

pub use diagnostic::{Diagnostic, ErrorKind};
pub use form::{Float, Form, FormKind, Location, Span, Symbol};
pub use library::{Item, ItemKind, Library, LibraryId};
