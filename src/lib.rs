//! GPU shaders written in Lisp, compiled and checked while your crate builds.

pub use clsl_runtime::*;
