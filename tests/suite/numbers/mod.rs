//! The Numbers table, on edge values of every type, against plain Rust.

mod conversions;
mod floats;
mod folding;
mod integers;
mod narrow;
mod sweep;
mod table;
