//! Blurs an image through shared tiles with a halo. The shaders are in `shaders/blur.lisp`.
//!
//! `cargo run --release --example blur -- [INPUT [OUTPUT [RADIUS]]]` blurs a PNG or JPEG file, or
//! with no arguments a test card. By default `photo.jpg` gives `photo-blurred.png`, at radius 12.
//!
//! `upload_image` and `to_image` need clsl's feature `image`.

mod command_line;

use anyhow::{Context, Result, ensure};
use clsl::{Covering, Device, Rgba16f, include_library};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, Rgba, RgbaImage};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::{ffi::OsString, process::ExitCode};

include_library!(kernels, "examples/shaders/blur.lisp");

/// The widest halo that fits in 32 KiB of shared memory.
const MAX_RADIUS: u32 = 224;

fn main() -> ExitCode {
    command_line::run(blur_file)
}

fn blur_file(arguments: &[OsString]) -> Result<()> {
    ensure!(arguments.len() <= 3, "usage: blur [INPUT [OUTPUT [RADIUS]]]");
    let input = arguments.first().map(Path::new);
    let output = arguments.get(1).map_or_else(|| default_output(input), PathBuf::from);
    let radius =
        arguments.get(2).map_or(Ok(12), |radius| command_line::number("RADIUS", radius))?;
    ensure!(radius <= MAX_RADIUS, "RADIUS may be {MAX_RADIUS} at most, not {radius}");
    let picture = match input {
        Some(path) => open(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => test_card(),
    };

    let device = Device::new()?;
    let blurred = DynamicImage::from(blur(&device, &picture, radius as i32)?);
    blurred.save(&output).with_context(|| format!("cannot write {}", output.display()))?;
    writeln!(
        stdout(),
        "wrote {}, blurred by {radius} on {}",
        output.display(),
        device.info().name
    )?;
    Ok(())
}

fn blur(device: &Device, picture: &RgbaImage, radius: i32) -> clsl::Result<RgbaImage> {
    let mut picture = device.upload_image(picture)?;
    let size = picture.size();
    let mut light = device.image::<Rgba16f>(size)?;
    let rows = kernels::BlurRows { picture: &picture, light: &mut light, radius };
    device.dispatch(Covering(size), rows)?;
    let columns = kernels::BlurColumns { light: &light, picture: &mut picture, radius };
    device.dispatch(Covering(size), columns)?;
    picture.to_image()
}

/// The picture in a file, turned upright if a camera saved it on its side.
fn open(path: &Path) -> ImageResult<RgbaImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture.into_rgba8())
}

fn default_output(input: Option<&Path>) -> PathBuf {
    let mut name = input.and_then(Path::file_stem).unwrap_or("test-card".as_ref()).to_owned();
    name.push("-blurred.png");
    name.into()
}

/// Coloured squares, under a white ring.
fn test_card() -> RgbaImage {
    RgbaImage::from_fn(600, 400, |x, y| {
        let from_centre = (x as f32 - 300.0).hypot(y as f32 - 200.0);
        match (from_centre, (x / 50 + y / 50) % 2) {
            (130.0..140.0, _) => Rgba([255; 4]),
            (_, 0) => Rgba([(x * 255 / 600) as u8, (y * 255 / 400) as u8, 200, 255]),
            _ => Rgba([10, 10, 30, 255]),
        }
    })
}
