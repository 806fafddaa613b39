//! Images, the parts of them that are copied, and the ways in which they are bound.

use super::Handle;
use crate::common::{Compare, Filter, Wrap};
use clsl_ir::{Format, ImageKind};

#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageShape {
    pub format: Format,
    pub kind: ImageKind,
    /// The width, the height, and the depth or the count of layers. None is 0.
    pub size: [u32; 3],
    pub levels: u32,
    /// If this is more than 1, the image is flat, has one level, and is only drawn on.
    pub samples: u32,
}

/// A box of one level's texels, which is not empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Part {
    pub level: u32,
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

/// A part of an image. Outside it, the texels are tightly packed rows.
#[derive(Clone, Copy)]
pub(crate) struct Texels<'a> {
    pub image: &'a Handle,
    pub format: Format,
    pub part: Part,
}

/// What a shader or a draw sees of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Facet {
    Whole,
    /// All the layers of one level. A cube is then an array.
    Level(u32),
    /// One layer of one level, as a flat image. A volume has none.
    Layer {
        level: u32,
        layer: u32,
    },
}

/// The way to sample a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sampler {
    pub filter: Filter,
    pub level_filter: Filter,
    /// Across and down. A volume's third axis wraps as its first does.
    pub wraps: [Wrap; 2],
    /// From 1 to 16.
    pub anisotropy: u8,
    pub compare: Option<Compare>,
}

/// What a device can do with a format, beyond what all can.
#[derive(Clone, Copy)]
pub(crate) struct FormatAbilities {
    /// With `Filter::Linear`.
    pub filters: bool,
    pub compares_filtered: bool,
    pub makes_mipmaps: bool,
    pub blends: bool,
    pub resolves: bool,
    /// The sum of the counts of samples that it can have, each a power of two.
    pub samples: u32,
}

impl ImageShape {
    /// One of one level and one sample.
    pub fn plain(format: Format, kind: ImageKind, size: [u32; 3]) -> ImageShape {
        ImageShape { format, kind, size, levels: 1, samples: 1 }
    }

    /// All of one level.
    pub fn level(&self, level: u32) -> Part {
        let mut size = self.size;
        size[..self.kind.filtered_axes()].iter_mut().for_each(|it| *it = (*it >> level).max(1));
        Part { level, origin: [0; 3], size }
    }

    /// How many levels it takes to come down to one texel.
    pub fn most_levels(&self) -> u32 {
        self.size[..self.kind.filtered_axes()]
            .iter()
            .map(|side| side.ilog2() + 1)
            .max()
            .unwrap_or(1)
    }

    pub fn layers(&self) -> u32 {
        if self.kind == ImageKind::Volume { 1 } else { self.size[2] }
    }

    /// The bytes of the levels before this one.
    pub fn bytes_before(&self, level: u32) -> u64 {
        (0..level).fold(0, |sum: u64, it| sum.saturating_add(self.level(it).bytes(self.format)))
    }

    pub fn bytes(&self) -> u64 {
        self.bytes_before(self.levels).saturating_mul(self.samples.into())
    }

    /// Whether a view of `facet` would be the same as one of the whole.
    pub fn is_whole(&self, facet: Facet) -> bool {
        match facet {
            Facet::Whole => true,
            Facet::Level(_) => self.levels == 1 && self.kind != ImageKind::Cube,
            Facet::Layer { .. } => self.levels == 1 && self.kind == ImageKind::Flat,
        }
    }
}

impl Part {
    pub fn texels(&self) -> u64 {
        self.size.iter().fold(1, |count: u64, &side| count.saturating_mul(side.into()))
    }

    pub fn bytes(&self, format: Format) -> u64 {
        self.texels().saturating_mul(format.bytes().into())
    }

    /// Its first layer, which must be a whole one.
    pub fn facet(&self) -> Facet {
        Facet::Layer { level: self.level, layer: self.origin[2] }
    }
}

impl Texels<'_> {
    pub fn bytes(&self) -> u64 {
        self.part.bytes(self.format)
    }

    pub fn row_bytes(&self) -> usize {
        self.part.size[0] as usize * self.format.bytes() as usize
    }
}

impl Sampler {
    pub fn new(filter: Filter, wrap: Wrap) -> Sampler {
        Sampler { filter, level_filter: filter, wraps: [wrap; 2], anisotropy: 1, compare: None }
    }

    /// Whether it ever blends texels.
    pub fn blends(&self) -> bool {
        self.filter == Filter::Linear || self.level_filter == Filter::Linear
    }

    /// The most samples that it takes along a line. WebGPU has more than one only with linear filters.
    pub fn taps(&self) -> u8 {
        if [self.filter, self.level_filter] == [Filter::Linear; 2] { self.anisotropy } else { 1 }
    }
}
