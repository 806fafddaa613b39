//! The compiler alone: what it refuses and accepts, and that what it makes is valid SPIR-V.
//!
//! What the shaders then compute is tested on devices, in the workspace's `tests/suite`.

mod built_ins;
mod code;
mod generic;
mod habits;
mod limits;
mod overwritten;
mod project;
mod proof;
mod refusals;
mod support;
mod tables;
mod tiles;
mod uniform_by_arithmetic;
mod uniformity;
mod walkthrough;
mod warnings;
