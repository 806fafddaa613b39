//! Where a library is written.

use std::path::PathBuf;

/// What tells one library from every other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A file of Rust, and which of its calls of clsl's macros, from 0.
    Call(PathBuf, usize),
    /// A file of Lisp that no Rust includes.
    File(PathBuf),
    /// One that ships with clsl.
    Shipped(&'static str),
}

/// The name and the source of each library that ships with clsl.
pub type Shipped = &'static [(&'static str, &'static str)];
