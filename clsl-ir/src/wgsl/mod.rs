//! Writes a function as WGSL. `docs/wgsl.md` states what the text contains and how it is bound.
//!
//! A [`Target`] runs the passes that leave only what WGSL has. The writer then gives each operation
//! its one spelling, and chooses only how the text reads.

mod declarations;
mod expression;
mod helpers;
mod images;
mod locals;
mod memory;
mod module;
mod names;
mod operations;
mod statements;
mod target;
mod values;
mod writer;

pub use module::{Dialect, Module, SAMPLERS, Slot, SlotKind};
pub use target::{Pipeline, Target, shared_bytes};
