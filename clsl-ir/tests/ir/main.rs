//! The IR's tests: one binary, since linking is slow.

mod encoding;
mod parse;
mod snapshots;
mod verifier;
