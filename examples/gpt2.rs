//! Runs the package in `gpt2/`, which stands apart because its dependencies take minutes to build.
//!
//! `cargo run --release --example gpt2 -- "A prompt"`

use std::process::{Command, ExitCode};

fn main() -> std::io::Result<ExitCode> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "run",
        "--release",
        "--manifest-path",
        concat!(env!("CARGO_MANIFEST_DIR"), "/gpt2/Cargo.toml"),
    ]);
    cargo.args(cfg!(feature = "wgpu").then_some("--features=wgpu"));
    let status = cargo.arg("--").args(std::env::args_os().skip(1)).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
