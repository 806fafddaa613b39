//! `clsl::algorithms`, against plain Rust.

mod bitonic;
mod counting;
mod fourier;
mod histogram;
pub mod inputs;
mod large;
mod ranks;
mod refusals;
mod rows;
mod runs;
mod scan;
mod select;
mod sort;
