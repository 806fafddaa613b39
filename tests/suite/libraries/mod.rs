//! Libraries across modules and crates, and the Rust items that the macros make.

mod crates;
mod items;
mod modules;
mod without_rustc;
