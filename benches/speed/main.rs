//! clsl's benchmarks. Each checks its result, then prints its time beside a baseline's.
//!
//! `cargo bench -- [--log2 N] [--cache FOLDER] [SECTION ...]` runs the sections named, or all of them,
//! on the device that `Device::new` picks. `docs/performance.md` holds the results.

pub mod harness;

mod algorithms;
mod blur;
mod cooperation;
mod draws;
mod gpt2;
mod gradients;
mod graphics;
mod graphs;
mod host;
mod kernels;
mod latency;
mod matmul;
mod plain;
mod runs;
mod shapes;
mod staging;
mod startup;
mod tensors;
#[cfg(feature = "wgpu")]
mod through_wgpu;
mod tiles;
mod transfers;
mod tuning;

use harness::Section;

const SECTIONS: &[Section] = &[
    ("kernels", kernels::run),
    ("plain", plain::run),
    ("latency", latency::run),
    ("graphs", graphs::run),
    ("matmul", matmul::run),
    ("cooperation", cooperation::run),
    ("blur", blur::run),
    ("transfers", transfers::run),
    ("staging", staging::run),
    ("tuning", tuning::run),
    ("startup", startup::run),
    ("host", host::run),
    ("host-narrow", host::narrow::run),
    ("algorithms", algorithms::run),
    ("runs", runs::run),
    ("tensors", tensors::run),
    ("tiles", tiles::run),
    ("gpt2", gpt2::run),
    ("shapes", shapes::run),
    ("gradients", gradients::run),
    ("graphics", graphics::run),
    ("draws", draws::run),
    #[cfg(feature = "wgpu")]
    ("wgpu", through_wgpu::run),
];

fn main() -> std::process::ExitCode {
    // A choice that an earlier run kept would leave no tuning to measure.
    clsl::__private::keep_no_default_cache();
    harness::main(SECTIONS)
}
