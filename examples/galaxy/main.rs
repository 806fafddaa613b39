//! Simulates a million particles, orders them by depth, draws them, and writes a PNG.
//!
//! `cargo run --release --example galaxy -- [FILE]` writes `galaxy.png`, or the file named. Nothing
//! is read back from the device but the finished picture.

#[path = "../command_line/mod.rs"]
mod command_line;
mod photograph;
mod scene;

use anyhow::{Context, bail};
use clsl::Device;
use photograph::photograph;
use scene::{Galaxy, PARTICLES, SIZE};
use std::{ffi::OsString, io::Write, path::Path, process::ExitCode};

clsl::include_library!(pub shaders, "examples/galaxy/galaxy.lisp");

const STEPS: usize = 30;

fn main() -> ExitCode {
    command_line::run(galaxy)
}

/// The usual device if it can draw, or else a software driver.
fn device_that_draws() -> clsl::Result<Device> {
    let usual = Device::new()?;
    if usual.info().features.contains(clsl::Features::GRAPHICS) {
        Ok(usual)
    } else {
        Device::vulkan()
    }
}

fn galaxy(arguments: &[OsString]) -> anyhow::Result<()> {
    let path = match arguments {
        [] => Path::new("galaxy.png"),
        [path] => Path::new(path),
        _ => bail!("usage: galaxy [FILE]"),
    };
    let device = device_that_draws()?;
    let mut galaxy = Galaxy::new(&device, PARTICLES)?;
    (0..STEPS).try_for_each(|_| galaxy.simulate(0.01))?;
    galaxy.sort()?;
    let mut picture = device.image(SIZE)?;
    photograph(&galaxy, &mut picture)?;
    let texels = picture.read()?;

    let [width, height] = SIZE.map(|side| side as u32);
    image::save_buffer(path, texels.as_flattened(), width, height, image::ColorType::Rgba8)
        .with_context(|| format!("cannot write {}", path.display()))?;
    let (name, path) = (&device.info().name, path.display());
    Ok(writeln!(std::io::stdout(), "{name} drew {PARTICLES} particles into {path}")?)
}
