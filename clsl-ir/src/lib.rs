//! clsl's intermediate representation: all that crosses from the compiler to a device.
//!
//! The compiler lowers a shader once, to a [`Function`]. A list of [`passes`] then fits it to one
//! use, and a writer such as [`spirv`] puts it in a driver's language and decides nothing.
//! `docs/ir.md` describes the operations, and `docs/architecture.md` follows a shader through.

pub mod analysis;
#[allow(missing_docs, reason = "most methods are named after their operation")]
mod build;
#[allow(missing_docs, reason = "the table of operations is their manual")]
mod code;
mod interface;
mod link;
pub mod passes;
mod print;
mod program;
pub mod spirv;
mod verify;
#[cfg(feature = "wgsl")]
pub mod wgsl;

pub use build::{Build, Builder, Counter, Edit, Formula, Num, by_type};
pub use code::*;
pub use interface::*;
pub use link::link;
pub use program::{Line, Module, Nested, Program};
pub use verify::verify;
