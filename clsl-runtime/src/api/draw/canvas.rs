//! What a draw draws on.

use super::depth::DepthImage;
use crate::api::image::{Image, ImageFormat};
use crate::common::Blend;
use crate::plan::draw::RawCanvas;
use std::{fmt, marker::PhantomData};

/// The image that one [`draw`](crate::Device::draw) changes, and how. See [`Image::canvas`].
///
/// It borrows its images mutably, so the draw's shaders cannot also sample them.
#[must_use]
pub struct Canvas<'a, F> {
    pub(super) raw: RawCanvas<'a>,
    format: PhantomData<F>,
}

impl<F: ImageFormat> Image<F> {
    /// This image, to [`draw`](crate::Device::draw) on: over what it holds, with no depth or blending.
    pub fn canvas(&mut self) -> Canvas<'_, F> {
        let (color, blend) = (&self.raw, Blend::Replace);
        let raw = RawCanvas { color, clear_color: None, blend, depth: None, clears_depth: false };
        Canvas { raw, format: PhantomData }
    }
}

impl<'a, F: ImageFormat> Canvas<'a, F> {
    /// Fills the image first, even if nothing is then drawn. `color` is as a shader would give it:
    /// `[f32; 4]`, or the one number of a one-channel format.
    pub fn clear(mut self, color: F::Color) -> Self {
        let (mut bits, bytes) = ([0u32; 4], bytemuck::bytes_of(&color));
        bytemuck::bytes_of_mut(&mut bits)[..bytes.len()].copy_from_slice(bytes);
        self.raw.clear_color = Some(bits);
        self
    }

    /// Blends each fragment with the image, in the order of the shapes.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.raw.blend = blend;
        self
    }

    /// Keeps only the fragments that are no farther than `depth` says, and writes their depths to
    /// it. It must be the image's size.
    pub fn depth(mut self, depth: &'a mut DepthImage) -> Self {
        self.raw.depth = Some((&depth.raw, true));
        self
    }

    /// Tests as [`depth`](Self::depth) does but writes no depths, as translucent shapes need.
    pub fn depth_test_only(mut self, depth: &'a mut DepthImage) -> Self {
        self.raw.depth = Some((&depth.raw, false));
        self
    }

    /// Fills the depth image with 1, the farthest, first.
    pub fn clear_depth(mut self) -> Self {
        self.raw.clears_depth = true;
        self
    }
}

impl<F> fmt::Debug for Canvas<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let RawCanvas { color, blend, depth, .. } = &self.raw;
        formatter
            .debug_struct("Canvas")
            .field("image", &color.shape)
            .field("blend", blend)
            .field("has_depth", &depth.is_some())
            .finish_non_exhaustive()
    }
}
