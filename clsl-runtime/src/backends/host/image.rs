//! Images in plain memory: each level after the last, with its layers and rows packed.

use super::bytes::AlignedBytes;
use super::texel::{decode, encode};
use super::texture::{Levels, linear};
use crate::backends::contract::{Facet, ImageShape, Part, Sampler};
use crate::common::{Filter, Wrap};
use clsl_ir::{Format, ImageKind};
use std::ops::Range;

pub(super) struct HostImage {
    pub texels: AlignedBytes,
    pub shape: ImageShape,
}

impl HostImage {
    /// `texels` are zeros, as many as the shape takes.
    pub fn new(mut texels: AlignedBytes, shape: ImageShape) -> HostImage {
        if shape.format == Format::Depth {
            texels.items_mut().fill(1f32);
        }
        HostImage { texels, shape }
    }

    /// The bytes that a facet takes, and its shape as an image of its own.
    pub fn facet(&self, facet: Facet) -> (Range<u64>, ImageShape) {
        let ImageShape { format, kind, .. } = self.shape;
        let (level, kind, layers) = match facet {
            Facet::Whole => return (0..self.shape.bytes(), self.shape),
            Facet::Level(level) => (level, kind, 0..self.shape.level(level).size[2]),
            Facet::Layer { level, layer } => (level, ImageKind::Flat, layer..layer + 1),
        };
        let [width, height, _] = self.shape.level(level).size;
        let shape = ImageShape::plain(format, kind, [width, height, layers.len() as u32]);
        let start = self.offset(level, [0, 0, layers.start]);
        (start..start + shape.bytes(), shape)
    }

    fn offset(&self, level: u32, texel: [u32; 3]) -> u64 {
        let ([width, height, _], [x, y, z]) =
            (self.shape.level(level).size.map(u64::from), texel.map(u64::from));
        self.shape.bytes_before(level)
            + ((z * height + y) * width + x) * u64::from(self.shape.format.bytes())
    }

    /// The first byte of each of a part's rows.
    pub fn rows(&self, Part { level, origin: [x, y, z], size }: Part) -> impl Iterator<Item = u64> {
        let stride = u64::from(self.shape.level(level).size[0] * self.shape.format.bytes());
        (z..z + size[2]).flat_map(move |z| {
            let first = self.offset(level, [x, y, z]);
            (0..size[1].into()).map(move |row: u64| first + row * stride)
        })
    }

    /// Fills the whole level `part` with linear samples of the whole level `larger` of `source`.
    ///
    /// # Safety
    /// They must not be the same level of one image. Nothing else may use the first, or change the second.
    pub unsafe fn stretch(&self, part: Part, source: &HostImage, larger: Part) {
        let (format, sampler) = (self.shape.format, Sampler::new(Filter::Linear, Wrap::Clamp));
        let start = |image: &HostImage, part: Part| {
            image.texels.start().wrapping_add(image.offset(part.level, [0; 3]) as usize)
        };
        // SAFETY: each level is within its allocation, and by this function's terms ours to use so.
        let (from, to) = unsafe {
            (
                std::slice::from_raw_parts(start(source, larger), larger.bytes(format) as usize),
                std::slice::from_raw_parts_mut(start(self, part), part.bytes(format) as usize),
            )
        };
        // No filter reaches across a cube's edges here.
        let kind =
            if self.shape.kind == ImageKind::Volume { ImageKind::Volume } else { ImageKind::Array };
        let source = Levels::new(from, ImageShape::plain(format, kind, larger.size), sampler);
        for (texel, index) in to.chunks_mut(format.bytes() as usize).zip(0..) {
            let at = super::code::coordinates(index, part.size);
            let mut point = [0, 1, 2].map(|axis| (at[axis] as f32 + 0.5) / part.size[axis] as f32);
            if kind == ImageKind::Array {
                point[2] = at[2] as f32;
            }
            encode(format, linear(&source, 0, point, &|bytes| decode(format, bytes)), texel);
        }
    }
}
