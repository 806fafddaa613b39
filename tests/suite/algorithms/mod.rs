//! `clsl::algorithms`, against plain Rust.

mod attention;
mod bitonic;
mod counting;
mod fourier;
mod histogram;
pub mod inputs;
mod large;
mod matmul;
mod ranks;
mod refusals;
mod rows;
mod runs;
mod scan;
mod select;
mod sort;
