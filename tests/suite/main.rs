//! The behaviour suite: one binary, since linking is slow.

pub mod support;

mod algorithms;
mod cooperation;
mod drivers;
mod examples;
mod generated;
mod gradients;
mod graphics;
mod graphs;
mod harness;
mod host;
mod language;
mod libraries;
mod numbers;
mod passes;
mod races;
mod runtime;
mod textures;
mod tiles;
mod tools;
#[cfg(feature = "wgpu")]
mod wgsl;
mod wide_accesses;
