//! clsl's benchmarks. Each checks its result, then prints its time beside a baseline's.
//!
//! `cargo bench -- [--log2 N] [--cache FOLDER] [SECTION ...]` runs the sections named, or all of them,
//! on the device that `Device::new` picks. `docs/performance.md` holds the results.

pub mod harness;

mod algorithms;
mod blur;
mod cooperation;
mod graphics;
mod host;
mod kernels;
mod latency;
mod matmul;
mod plain;
mod runs;
mod shapes;
mod tensors;
#[cfg(feature = "wgpu")]
mod through_wgpu;
mod transfers;

use harness::Section;

const SECTIONS: &[Section] = &[
    ("kernels", kernels::run),
    ("plain", plain::run),
    ("latency", latency::run),
    ("matmul", matmul::run),
    ("cooperation", cooperation::run),
    ("blur", blur::run),
    ("transfers", transfers::run),
    ("host", host::run),
    ("host-narrow", host::narrow::run),
    ("algorithms", algorithms::run),
    ("runs", runs::run),
    ("tensors", tensors::run),
    ("shapes", shapes::run),
    ("graphics", graphics::run),
    #[cfg(feature = "wgpu")]
    ("wgpu", through_wgpu::run),
];

fn main() -> std::process::ExitCode {
    harness::main(SECTIONS)
}
