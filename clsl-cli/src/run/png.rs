//! Pictures. A float runs from 0 to 1 and an integer from 0 to 255, with no change of gamma.

use super::table::{Given, Table, bits_of, shape_text};
use crate::layout::Layout;
use crate::number::Number;
use anyhow::{Context, Result, bail, ensure};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, ImageFormat};

/// A picture as rows of `element`, which is one number, three or four.
pub fn read(file: &[u8], element: &Layout) -> Result<Given> {
    let picture =
        image::load_from_memory_with_format(file, ImageFormat::Png).context("it is no PNG")?;
    let (axes, inner) = element.axes();
    let (channels, scalar) = match (&axes[..], inner) {
        ([], Layout::Scalar(scalar)) => (picture.to_luma16().into_raw(), *scalar),
        ([3], Layout::Scalar(scalar)) => (picture.to_rgb16().into_raw(), *scalar),
        ([4], Layout::Scalar(scalar)) => (picture.to_rgba16().into_raw(), *scalar),
        _ => bail!("a picture has 1, 3 or 4 numbers at each point, but an element is {element}"),
    };
    let shape =
        [picture.height() as usize, picture.width() as usize].into_iter().chain(axes).collect();
    let count = channels.len();
    let number = move |index: usize| match f64::from(channels[index]) / f64::from(u16::MAX) {
        level if scalar.is_float() => Number::Float(level),
        level => Number::Integer((255.0 * level).round() as i128),
    };
    Ok(Given { shape, count, number: Box::new(number), scalar: None, fields: None })
}

/// The width, the height and the channels of the picture that `table` is.
pub fn frame(table: &Table) -> Result<(u32, u32, ExtendedColorType)> {
    let (axes, inner) = table.element.axes();
    let shape = [&table.shape[..], &axes].concat();
    let (height, width, colour) = match (&shape[..], inner) {
        (&[height, width], Layout::Scalar(_)) if axes.is_empty() => {
            (height, width, ExtendedColorType::L8)
        }
        (&[height, width, 3], Layout::Scalar(_)) => (height, width, ExtendedColorType::Rgb8),
        (&[height, width, 4], Layout::Scalar(_)) => (height, width, ExtendedColorType::Rgba8),
        _ => bail!(
            "a picture is rows by columns of 1, 3 or 4 numbers, but this is {} of {}. Save it as .npy",
            shape_text(&table.shape),
            table.element
        ),
    };
    ensure!(width > 0 && height > 0, "a picture cannot be empty");
    Ok((width.try_into()?, height.try_into()?, colour))
}

/// The file, and how many of the numbers were out of a picture's range.
pub fn write(table: &Table) -> Result<(Vec<u8>, usize)> {
    let (width, height, colour) = frame(table)?;
    let mut clamped = 0;
    let channels = Vec::from_iter(table.scalars().map(|(scalar, bytes)| {
        let scale = if scalar.is_float() { 255.0 } else { 1.0 };
        let level = (scale * Number::of_bits(bits_of(bytes), scalar).as_float()).round();
        clamped += usize::from(!(0.0..=255.0).contains(&level));
        level as u8
    }));
    let mut file = Vec::new();
    PngEncoder::new(&mut file).write_image(&channels, width, height, colour)?;
    Ok((file, clamped))
}
