//! GPU shaders written in Lisp, compiled and checked while your crate builds.

pub mod algorithms;
mod macros;

/// What generated code needs. It is no part of the API.
#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use clsl_runtime::*;

#[cfg(doctest)]
#[doc = include_str!("../docs/libraries.md")]
mod libraries {}
