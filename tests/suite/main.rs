//! The behaviour suite: one binary, since linking is slow.

pub mod support;

mod algorithms;
mod harness;
mod host;
mod libraries;
mod runtime;
