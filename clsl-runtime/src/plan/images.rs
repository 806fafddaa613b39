//! Making images, and the checks on their parts.

use super::call::Call;
use super::draw::{RawCanvas, RawPass};
use super::engine::Engine;
use super::resources::RawImage;
use crate::backends::contract::ImageShape;
use crate::common::{Error, Features, NO_DRAWING, Result, check_limit};
use clsl_ir::{Format, ImageKind};
use std::sync::Arc;

impl Engine {
    /// The shape of an image of one level with these `sides`, if the device has one so long.
    pub fn image_shape(
        &self,
        format: Format,
        kind: ImageKind,
        sides: &[usize],
    ) -> Result<ImageShape> {
        if sides.contains(&0) {
            return Err(Error::invalid(format!("an image of size {sides:?} has a side of 0")));
        }
        let (limits, mut size) = (&self.info.limits, [1; 3]);
        for (axis, &side) in sides.iter().enumerate() {
            let (name, allowed, limit) = match (kind, ["width", "height", "depth"][axis]) {
                (ImageKind::Volume, name) => (name, limits.max_image_size_3d, "max_image_size_3d"),
                (_, "depth") => ("count of layers", limits.max_image_layers, "max_image_layers"),
                (_, name) => (name, limits.max_image_size_2d, "max_image_size_2d"),
            };
            check_limit(side as u64, allowed, limit, || format!("an image's {name}"))?;
            size[axis] = side as u32;
        }
        if kind == ImageKind::Cube && size != [size[0], size[0], 6] {
            return Err(Error::invalid(format!("a cube has 6 square faces, and not {sides:?}")));
        }
        Ok(ImageShape::plain(format, kind, size))
    }

    /// In a recording, the image is cleared again at each replay.
    pub fn create_image(self: &Arc<Self>, shape: ImageShape) -> Result<RawImage> {
        let (ImageShape { format, kind, samples, .. }, device) = (shape, &self.info.name);
        if format == Format::Depth && kind == ImageKind::Volume {
            return Err(Error::invalid(
                "no device has a 3-D image of depths. Use an array of them",
            ));
        }
        if format == Format::Depth {
            self.check_fixed_units("depth images")?;
        }
        if samples > 1 && !self.info.features.contains(Features::GRAPHICS) {
            return Err(Error::invalid(format!("{device} has no multisampled images{NO_DRAWING}")));
        }
        if self.backend.format_abilities(format).samples & samples == 0 {
            return Err(Error::invalid(format!(
                "{device} has no {format:?} images of {samples} samples"
            )));
        }
        check_limit(shape.bytes(), self.info.limits.max_buffer_bytes, "max_buffer_bytes", || {
            let sides = &shape.size[..kind.coordinates() as usize];
            format!("the memory in bytes for an image of size {sides:?}")
        })?;
        let image = RawImage { allocation: self.adopt(self.backend.create_image(shape)?), shape };
        if self.is_recording() {
            self.note_clearing(&image)?;
        }
        Ok(image)
    }

    /// Refuses `what` on a driver that cannot draw. The host does that work by itself.
    fn check_fixed_units(&self, what: &str) -> Result<()> {
        if self.info.features.contains(Features::GRAPHICS) || self.backend.is_synchronous() {
            return Ok(());
        }
        Err(Error::invalid(format!("{} has no {what}{NO_DRAWING}", self.info.name)))
    }

    /// Fills each level but the first from the one before.
    pub fn make_mipmaps(self: &Arc<Self>, image: &RawImage) -> Result<()> {
        let shape = image.shape;
        self.check_makes_mipmaps(shape.format)?;
        self.check_not_gathering()?;
        (1..shape.levels).try_for_each(|level| {
            let [from, to] = [level - 1, level].map(|level| (image, shape.level(level)));
            let size = [0, 1, 2].map(|axis| from.1.size[axis].min(2 * to.1.size[axis]));
            if size == from.1.size {
                return self.submit(Call::Stretch { from, to });
            }
            // A linear filter reaches two texels along an axis, so to halve an odd side would drop some.
            // Through wgpu, a volume is drawn on only if it has levels.
            let (kind, levels) = if shape.kind == ImageKind::Volume {
                (shape.kind, 2)
            } else {
                (ImageKind::Array, 1)
            };
            let even = self.create_image(ImageShape { kind, size, levels, ..shape })?;
            let between = (&even, even.shape.level(0));
            self.submit(Call::Stretch { from, to: between })?;
            self.submit(Call::Stretch { from: between, to })
        })
    }

    pub fn check_makes_mipmaps(&self, format: Format) -> Result<()> {
        self.check_fixed_units("way to make mipmaps")?;
        if self.backend.format_abilities(format).makes_mipmaps {
            return Ok(());
        }
        Err(Error::invalid(format!("{} makes no mipmaps of {format:?} images", self.info.name)))
    }

    fn note_clearing(&self, image: &RawImage) -> Result<()> {
        let (shape, is_depth) = (image.shape, image.shape.format == Format::Depth);
        if shape.samples > 1 {
            let mut canvas =
                RawCanvas { clears_depth: is_depth, ..RawCanvas::of(image, shape.level(0)) };
            canvas.colors.iter_mut().for_each(|color| color.clear = Some([0; 4]));
            return self.note(Call::Pass(&RawPass::new(self, canvas)?));
        }
        let subject = || "the zeros of an image that is made in a recording".into();
        let words = bytemuck::try_zeroed_vec(shape.bytes_before(1).div_ceil(4) as usize);
        let mut words: Vec<f32> = words.map_err(|()| Error::OutOfMemory { subject: subject() })?;
        if is_depth {
            words.fill(1.0);
        }
        (0..shape.levels).map(|level| shape.level(level)).try_for_each(|part| {
            let bytes = &bytemuck::cast_slice(&words)[..part.bytes(shape.format) as usize];
            self.note(Call::WriteImage((image, part), bytes))
        })
    }
}
