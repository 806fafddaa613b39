//! What a draw draws on.

use super::targets::{Depths, Join, Multisampled, Targets};
use crate::api::image::{Averaged, Image, ImageFormat, RegionMut};
use crate::common::{Blend, Compare};
use crate::plan::draw::{RawCanvas, RawTarget};
use std::{fmt, marker::PhantomData};

/// The images that one [`draw`](crate::Device::draw) or [`pass`](crate::Device::pass) changes, and
/// how. See [`Image::canvas`].
///
/// It borrows its images mutably, so the shaders cannot also sample them.
#[must_use]
pub struct Canvas<'a, F> {
    pub(super) raw: RawCanvas,
    borrows: PhantomData<(&'a mut (), F)>,
}

impl<F: ImageFormat> Image<F> {
    /// This image, to [`draw`](crate::Device::draw) on: over what it holds, with no depth or blending.
    /// A depth image's canvas has no colours, and tests and updates the depths.
    pub fn canvas(&mut self) -> Canvas<'_, F> {
        RegionMut::from(self).canvas()
    }
}

impl<'a, F: ImageFormat> RegionMut<'a, F> {
    /// Does as [`Image::canvas`] does. It must be one whole layer or face of one level.
    pub fn canvas(self) -> Canvas<'a, F> {
        Canvas::of(RawCanvas::of(self.0.image, self.0.part))
    }
}

impl<F: ImageFormat, const N: usize> Multisampled<F, N> {
    /// Does as [`Image::canvas`] does.
    pub fn canvas(&mut self) -> Canvas<'_, Self> {
        Canvas::of(RawCanvas::of(&self.raw, self.raw.shape.level(0)))
    }
}

impl<'a, F: Targets> Canvas<'a, F> {
    fn of(raw: RawCanvas) -> Self {
        Canvas { raw, borrows: PhantomData }
    }

    /// Adds another canvas's image, with its own clearing and blending. It takes the next of a
    /// fragment shader's `:colors`, or if it holds depths, it is the depth image.
    pub fn and<G>(mut self, other: Canvas<'a, G>) -> Canvas<'a, F::Joined>
    where
        F: Join<G>,
    {
        self.raw.join(other.raw);
        Canvas::of(self.raw)
    }

    /// Fills the whole image first, even if nothing is then drawn. `color` is as a shader would give it.
    pub fn clear(mut self, color: F::Color) -> Self {
        self.raw.clears_depth |= self.raw.colors.is_empty();
        self.raw.colors.iter_mut().zip(F::bits(color)).for_each(|(it, bits)| it.clear = Some(bits));
        self
    }

    /// Blends each fragment with the image, in the order of the shapes.
    pub fn blend(mut self, blend: Blend) -> Self {
        self.raw.set_blend(blend);
        self
    }

    /// Keeps only the fragments that are no farther than `depth` says, and writes their depths to
    /// it. It must be the image's size.
    pub fn depth(mut self, depth: &'a mut F::Depth) -> Self {
        if !self.raw.colors.is_empty() {
            self.raw.depths.clear();
        }
        self.raw.depths.push(RawTarget::new(depth.raw(), depth.raw().shape.level(0)));
        self.raw.style.merging.writes_depth = true;
        self
    }

    /// Tests as [`depth`](Self::depth) does but writes no depths, as translucent shapes need.
    pub fn depth_test_only(self, depth: &'a mut F::Depth) -> Self {
        let mut canvas = self.depth(depth);
        canvas.raw.style.merging.writes_depth = false;
        canvas
    }

    /// Fills the depth image first with the farthest depth: 1, or 0 if depth is reversed.
    pub fn clear_depth(mut self) -> Self {
        self.raw.clears_depth = true;
        self
    }

    /// Fills the depth image first with `depth`, from 0 to 1.
    pub fn clear_depth_to(mut self, depth: f32) -> Self {
        self.raw.cleared_depth = Some(depth);
        self.clear_depth()
    }

    /// Keeps the fragments whose depths are as `test` says to the depth image's. Unless set, it is
    /// `LessOrEqual`.
    pub fn depth_test(mut self, test: Compare) -> Self {
        self.raw.style.merging.depth_test = test;
        self
    }

    /// Takes 1 for near and 0 for far, which spends a float's precision best. The test becomes
    /// `GreaterOrEqual`, and [`clear_depth`](Self::clear_depth) fills with 0.
    pub fn reversed_depth(mut self) -> Self {
        self.raw.is_reversed = true;
        self.depth_test(Compare::GreaterOrEqual)
    }

    /// Adds to each triangle's depths `constant` of the least steps that its depths can take, and
    /// `slope` times their greatest change from one pixel to the next.
    pub fn depth_bias(mut self, constant: i32, slope: f32) -> Self {
        self.raw.style.merging.bias = (constant, slope.to_bits());
        self
    }

    /// Spreads positions from -1 to 1 over this rectangle of pixels, and not over the whole canvas.
    pub fn viewport(mut self, corner: [usize; 2], size: [usize; 2]) -> Self {
        self.raw.style.viewport = Some([corner, size]);
        self
    }

    /// Keeps only the fragments in this rectangle of pixels.
    pub fn scissor(mut self, corner: [usize; 2], size: [usize; 2]) -> Self {
        self.raw.style.scissor = Some([corner, size]);
        self
    }
}

impl<'a, F: Averaged, const N: usize> Canvas<'a, Multisampled<F, N>> {
    /// At the end, puts the mean of each pixel's samples in `target`: an image of the same size, or one
    /// whole layer of one level.
    pub fn resolve(mut self, target: impl Into<RegionMut<'a, F>>) -> Self {
        let RegionMut(target) = target.into();
        self.raw.colors[0].resolve = Some((target.image.clone(), target.part));
        self
    }
}

impl<F> fmt::Debug for Canvas<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let RawCanvas { colors, depths, style, .. } = &self.raw;
        formatter
            .debug_struct("Canvas")
            .field("images", &Vec::from_iter(colors.iter().map(|it| it.image.shape)))
            .field("blends", &&style.merging.blends[..colors.len()])
            .field("has_depth", &!depths.is_empty())
            .finish_non_exhaustive()
    }
}
