//! The kinds of image, and the formats of their texels.

use super::Scalar;
use nanoserde::{DeBin, SerBin};

/// How an image's texels are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
pub enum ImageKind {
    /// In two dimensions.
    Flat,
    /// In three.
    Volume,
    /// In flat layers of one size.
    Array,
    /// In six square layers. As a storage image it is an array of those.
    Cube,
}

/// The format of an image's texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the clsl format of the same name")]
pub enum Format {
    Rgba8,
    Rgba16f,
    Rgba32f,
    R32f,
    R32ui,
    R32i,
    R8,
    Rg8,
    R16f,
    Rg16f,
    Rg32f,
    Rgba8Srgb,
    Bgra8,
    Bgra8Srgb,
    Depth,
}

impl ImageKind {
    /// How many numbers name one texel, or one point of a texture.
    pub fn coordinates(self) -> u32 {
        if self == ImageKind::Flat { 2 } else { 3 }
    }

    /// The axes along which a texture is filtered, and along which its levels shrink.
    pub fn filtered_axes(self) -> usize {
        if self == ImageKind::Volume { 3 } else { 2 }
    }

    /// What follows `:image-` or `:texture-` in the name of its type.
    pub fn suffix(self) -> &'static str {
        ["2d", "3d", "2d-array", "cube"][self as usize]
    }
}

impl Format {
    /// Each of them, at the index that is its number.
    pub const ALL: [Format; 15] = {
        use Format::*;
        [
            Rgba8, Rgba16f, Rgba32f, R32f, R32ui, R32i, R8, Rg8, R16f, Rg16f, Rg32f, Rgba8Srgb,
            Bgra8, Bgra8Srgb, Depth,
        ]
    };

    /// Those that a storage image can have.
    pub const STORED: [Format; 11] = {
        use Format::*;
        [Rgba8, Rgba16f, Rgba32f, R32f, R32ui, R32i, R8, Rg8, R16f, Rg16f, Rg32f]
    };

    /// The type in which each channel is kept, and how many there are.
    pub fn layout(self) -> (Scalar, u32) {
        use Format::*;
        match self {
            R8 => (Scalar::Uint8, 1),
            Rg8 => (Scalar::Uint8, 2),
            Rgba8 | Rgba8Srgb | Bgra8 | Bgra8Srgb => (Scalar::Uint8, 4),
            R16f => (Scalar::Half, 1),
            Rg16f => (Scalar::Half, 2),
            Rgba16f => (Scalar::Half, 4),
            R32f | Depth => (Scalar::Float, 1),
            Rg32f => (Scalar::Float, 2),
            Rgba32f => (Scalar::Float, 4),
            R32ui => (Scalar::Uint, 1),
            R32i => (Scalar::Int, 1),
        }
    }

    /// The size of a texel.
    pub fn bytes(self) -> u32 {
        let (kept, channels) = self.layout();
        kept.size() * channels
    }

    /// The type in which a shader sees each channel.
    pub fn scalar(self) -> Scalar {
        if matches!(self, Format::R32ui | Format::R32i) { self.layout().0 } else { Scalar::Float }
    }

    /// Whether its colours are kept in the curve of sRGB.
    pub fn is_srgb(self) -> bool {
        matches!(self, Format::Rgba8Srgb | Format::Bgra8Srgb)
    }

    /// Whether a storage image of it needs `Features::EXTENDED_IMAGE_FORMATS`.
    pub fn is_extended(self) -> bool {
        matches!(self, Format::R8 | Format::Rg8 | Format::R16f | Format::Rg16f | Format::Rg32f)
    }
}
