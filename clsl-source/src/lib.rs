//! Finds, reads and watches clsl's source with no rustc, for the command `clsl` and for hot reload.
//!
//! A [`Workspace`] reads files of Lisp and the macro calls in files of Rust, follows `:use` as rustc
//! would, and gives the compiler what it finds. Nothing here is part of clsl's API.

mod cargo;
mod file;
mod files;
mod finding;
mod origin;
mod piece;
mod prepare;
mod resolve;
mod rust;
mod syntax;
mod watch;
mod workspace;

pub use file::{File, Place, canonical};
pub use files::sources_under;
pub use finding::Finding;
pub use origin::{Origin, Shipped};
pub use syntax::{Syntax, SyntaxKind};
pub use watch::{Waker, Watcher};
pub use workspace::{Build, Library, Snapshot, Workspace};
