//! Simulates a million particles, orders them by depth, draws them, and writes a PNG.
//!
//! `cargo run --release --example galaxy -- [FILE]` writes `galaxy.png`, or the file named. Nothing
//! is read back from the device but the finished picture.

#[path = "../command_line/mod.rs"]
mod command_line;
mod scene;

use anyhow::{Context, bail};
use clsl::{Device, Filter, Image, Result, Rgba8, Rgba16f, Texture, Topology, Wrap};
use scene::shaders::{Blur, Develop, Screen};
use scene::{Galaxy, PARTICLES, SIZE};
use std::{ffi::OsString, io::Write, path::Path, process::ExitCode};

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
    (0..STEPS).try_for_each(|_| galaxy.simulate())?;
    galaxy.sort()?;
    let texels = photograph(&device, &galaxy)?.read()?;

    let [width, height] = SIZE.map(|side| side as u32);
    image::save_buffer(path, texels.as_flattened(), width, height, image::ColorType::Rgba8)
        .with_context(|| format!("cannot write {}", path.display()))?;
    let (name, path) = (&device.info().name, path.display());
    Ok(writeln!(std::io::stdout(), "{name} drew {PARTICLES} particles into {path}")?)
}

/// Draws the galaxy sharp, for its stars, and small, for its haze, and mixes the two with a glow.
fn photograph(device: &Device, galaxy: &Galaxy) -> Result<Image<Rgba8>> {
    let (mut sharp, mut small) = (device.image(SIZE)?, device.image(SIZE.map(|side| side / 2))?);
    galaxy.draw(&mut sharp)?;
    galaxy.draw(&mut small)?;
    let haze = blurred(&small, 0.34)?;
    let glow = blurred(&blurred(&haze, 1.8)?, 7.0)?;
    let develop = Develop { sharp: smooth(&sharp), haze: smooth(&haze), glow: smooth(&glow) };
    let mut picture = device.image(SIZE)?;
    device.draw(Topology::TriangleStrip.vertices(4), picture.canvas(), Screen {}, develop)?;
    Ok(picture)
}

/// Blurs across and then down, with samples that are `stride` texels apart.
fn blurred(image: &Image<Rgba16f>, stride: f32) -> Result<Image<Rgba16f>> {
    let (device, size) = (image.device(), image.size());
    let pass = |source: &Image<Rgba16f>, stride| {
        let (mut target, blur) = (device.image(size)?, Blur { source: smooth(source), stride });
        device.draw(Topology::TriangleStrip.vertices(4), target.canvas(), Screen {}, blur)?;
        Ok(target)
    };
    let [across, down] = size.map(|side| stride / side as f32);
    pass(&pass(image, [across, 0.0])?, [0.0, down])
}

fn smooth(image: &Image<Rgba16f>) -> Texture<'_> {
    image.texture(Filter::Linear, Wrap::Clamp)
}
