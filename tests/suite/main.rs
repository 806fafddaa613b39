//! The behaviour suite: one binary, since linking is slow.

pub mod support;

mod algorithms;
mod cooperation;
mod drivers;
mod examples;
mod generated;
mod graphics;
mod harness;
mod host;
mod language;
mod libraries;
mod numbers;
mod passes;
mod races;
mod runtime;
#[cfg(feature = "wgpu")]
mod wgsl;
mod wide_accesses;
