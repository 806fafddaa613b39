//! What a draw draws on.

use crate::image::RawImage;
use crate::{DepthImage, Device, Error, Image, ImageFormat, Result};
use clsl_ir::Format;
use std::{fmt, marker::PhantomData};

/// The image that one [`draw`](Device::draw) changes, and how. See [`Image::canvas`].
///
/// It borrows its images mutably, so the draw's shaders cannot also sample them.
#[must_use]
pub struct Canvas<'a, F> {
    pub(super) targets: Targets<'a>,
    format: PhantomData<F>,
}

/// A [`Canvas`] without its format's type.
pub(crate) struct Targets<'a> {
    pub color: &'a RawImage,
    /// The bits of each channel.
    pub clear_color: Option<[u32; 4]>,
    pub blend: Blend,
    /// The depth image, and whether the draw updates it.
    pub depth: Option<(&'a RawImage, bool)>,
    pub clears_depth: bool,
}

/// How a fragment's colour joins what the image holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// `new`.
    #[default]
    Replace,
    /// `new + old`, in every channel.
    Add,
    /// `new * a + old * (1 - a)`, where `a` is the new alpha. Alpha becomes `a + old * (1 - a)`.
    Alpha,
    /// `new + old * (1 - a)` in every channel, for colours already multiplied by their alpha `a`.
    Premultiplied,
}

impl<F: ImageFormat> Image<F> {
    /// This image, to [`draw`](Device::draw) on: over what it holds, with no depth or blending.
    pub fn canvas(&mut self) -> Canvas<'_, F> {
        let (color, blend) = (&self.raw, Blend::Replace);
        let targets = Targets { color, clear_color: None, blend, depth: None, clears_depth: false };
        Canvas { targets, format: PhantomData }
    }
}

impl<'a, F: ImageFormat> Canvas<'a, F> {
    /// Fills the image first, even if nothing is then drawn. `color` is as a shader would give it:
    /// `[f32; 4]`, or the one number of a one-channel format.
    pub fn clear(mut self, color: F::Color) -> Self {
        let (mut bits, bytes) = ([0u32; 4], bytemuck::bytes_of(&color));
        bytemuck::bytes_of_mut(&mut bits)[..bytes.len()].copy_from_slice(bytes);
        self.targets.clear_color = Some(bits);
        self
    }

    /// Blends each fragment with the image, in the order of the shapes.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.targets.blend = blend;
        self
    }

    /// Keeps only the fragments that are no farther than `depth` says, and writes their depths to
    /// it. It must be the image's size.
    pub fn depth(mut self, depth: &'a mut DepthImage) -> Self {
        self.targets.depth = Some((&depth.raw, true));
        self
    }

    /// Tests as [`depth`](Self::depth) does but writes no depths, as translucent shapes need.
    pub fn depth_test_only(mut self, depth: &'a mut DepthImage) -> Self {
        self.targets.depth = Some((&depth.raw, false));
        self
    }

    /// Fills the depth image with 1, the farthest, first.
    pub fn clear_depth(mut self) -> Self {
        self.targets.clears_depth = true;
        self
    }
}

impl<'a> Targets<'a> {
    /// The image, then the depth image if there is one.
    pub fn images(&self) -> impl Iterator<Item = &'a RawImage> + Clone + use<'a> {
        [Some(self.color), self.depth.map(|(image, _)| image)].into_iter().flatten()
    }

    pub(super) fn check(&self, device: &Device) -> Result<()> {
        device.check_owns(&self.color.allocation, || "the image to draw on".into())?;
        self.check_blend()?;
        let Some((depth, _)) = self.depth else {
            let lone = || Error::invalid("the canvas has `clear_depth`, but no depth image");
            return if self.clears_depth { Err(lone()) } else { Ok(()) };
        };
        device.check_owns(&depth.allocation, || "the depth image".into())?;
        let ([width, height, _], [depth_width, depth_height, _]) =
            (self.color.shape.size, depth.shape.size);
        if (width, height) == (depth_width, depth_height) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the image to draw on is {width} x {height}, but the depth image is {depth_width} x \
             {depth_height}, and the two must be of one size"
        )))
    }

    fn check_blend(&self) -> Result<()> {
        let (blend, format) = (self.blend, self.color.shape.format);
        let reason = match (blend, format) {
            (Blend::Replace, _) => return Ok(()),
            (_, Format::R32ui | Format::R32i) => "holds integers",
            (Blend::Alpha | Blend::Premultiplied, Format::R32f) => "has no alpha",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "`Blend::{blend:?}` cannot draw on an image of {format:?}, which {reason}"
        )))
    }
}

impl<F> fmt::Debug for Canvas<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Targets { color, blend, depth, .. } = &self.targets;
        formatter
            .debug_struct("Canvas")
            .field("image", &color.shape)
            .field("blend", blend)
            .field("has_depth", &depth.is_some())
            .finish_non_exhaustive()
    }
}
