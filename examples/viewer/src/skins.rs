//! A model's pictures in a device's memory, with their mipmaps.

use crate::model::{Material, Model, Skin};
use clsl::{Device, Filter, Image, ImageFormat, Result, Rgba8, Rgba8Srgb, Texture, Wrap};
use std::collections::{HashMap, hash_map::Entry};

/// Each is under its picture's index, and `None` is white. Colours are in sRGB, and other numbers are not.
#[derive(Default)]
pub struct Skins {
    colors: HashMap<Option<usize>, Image<Rgba8Srgb>>,
    numbers: HashMap<Option<usize>, Image<Rgba8>>,
}

impl Skins {
    /// Uploads those of `material` that are not here yet.
    pub fn add(&mut self, device: &Device, model: &Model, material: &Material) -> Result<()> {
        for skin in [material.colors, material.glows] {
            if let Entry::Vacant(room) = self.colors.entry(key(skin)) {
                room.insert(upload(device, model, skin)?.with_mipmaps()?);
            }
        }
        for skin in [material.metals, material.bumps] {
            if let Entry::Vacant(room) = self.numbers.entry(key(skin)) {
                room.insert(upload(device, model, skin)?.with_mipmaps()?);
            }
        }
        Ok(())
    }

    pub fn colors(&self, skin: Option<Skin>) -> Texture<'_> {
        sampled(skin, |filter, wrap| self.colors[&key(skin)].texture(filter, wrap))
    }

    pub fn numbers(&self, skin: Option<Skin>) -> Texture<'_> {
        sampled(skin, |filter, wrap| self.numbers[&key(skin)].texture(filter, wrap))
    }
}

fn key(skin: Option<Skin>) -> Option<usize> {
    skin.map(|it| it.picture)
}

fn upload<F: ImageFormat<Texel = [u8; 4]>>(
    device: &Device,
    model: &Model,
    skin: Option<Skin>,
) -> Result<Image<F>> {
    let picture = skin.map(|it| &model.pictures[it.picture]);
    let mut image =
        device.image(picture.map_or([1, 1], |it| [it.width() as usize, it.height() as usize]))?;
    image.write(picture.map_or(&[[255; 4]], |it| it.as_chunks().0))?;
    Ok(image)
}

fn sampled<'a>(skin: Option<Skin>, texture: impl Fn(Filter, Wrap) -> Texture<'a>) -> Texture<'a> {
    let (filter, [across, down]) =
        skin.map_or((Filter::Nearest, [Wrap::Clamp; 2]), |it| (it.filter, it.wraps));
    texture(filter, across).wrap_down(down).anisotropy(if filter == Filter::Linear {
        16
    } else {
        1
    })
}
