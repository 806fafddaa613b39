//! As much of a file of Rust as clsl needs: its macro calls, and the modules and `use`s that lead to them.
//!
//! It takes any text, since an editor's is seldom whole.

mod call;
mod lexer;
mod outline;

pub use call::{Call, CallKind};
pub use outline::{ModuleItem, Outline};
