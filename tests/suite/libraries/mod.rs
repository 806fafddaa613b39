//! Libraries across modules and crates, the Rust items that the macros make, and clsl's own libraries.

mod crates;
mod items;
mod math;
mod modules;
mod random;
mod without_rustc;
mod workgroup;
