//! The other side of a diamond of crates. It renames both of its dependencies.
#![forbid(unsafe_code)]
#![deny(missing_docs, warnings)]

gpu::include_library!(pub side, "src/side.lisp");
