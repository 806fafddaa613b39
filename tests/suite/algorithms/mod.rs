//! `clsl::algorithms`, against plain Rust.

mod bitonic;
mod counting;
mod histogram;
mod inputs;
mod large;
mod refusals;
mod scan;
mod select;
mod sort;
