//! What the examples that make pictures share: a device, a window and a file.

use anyhow::Context;
use clsl::{Device, Features, Image, ImageFormat};
use std::path::Path;

/// The usual device if it can draw, or else a software driver.
pub fn device_that_draws() -> clsl::Result<Device> {
    let usual = Device::new()?;
    if usual.info().features.contains(Features::GRAPHICS) { Ok(usual) } else { Device::vulkan() }
}

/// A window, or `None` if there is no display, which it says.
#[cfg(feature = "window")]
pub fn window(
    device: &Device,
    title: &str,
    size: [usize; 2],
) -> clsl::Result<Option<clsl::Window>> {
    match clsl::Window::new(device, title, size) {
        Err(error @ clsl::Error::NoDisplay { .. }) => {
            eprintln!("{error}\nThe picture goes to a file instead.");
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// Writes a picture in the format that the file's name asks for.
pub fn save<F: ImageFormat<Texel = [u8; 4]>>(
    picture: &Image<F>,
    path: &Path,
) -> anyhow::Result<()> {
    let ([width, height], texels) = (picture.size().map(|side| side as u32), picture.read()?);
    image::save_buffer(path, texels.as_flattened(), width, height, image::ColorType::Rgba8)
        .with_context(|| format!("cannot write {}", path.display()))
}
