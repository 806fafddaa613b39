//! Images with the ways to sample them.

use super::{Depth, Image, Image3d, ImageArray, ImageCube, Region, Sampled};
use crate::backends::contract::{Facet, Sampler};
use crate::common::{Compare, Filter, Result, Wrap};
use crate::plan::arguments::Argument;
use crate::plan::resources::RawImage;
use std::fmt;

/// A texture of any kind.
#[derive(Clone, Copy)]
pub struct AnyTexture<'a> {
    image: &'a RawImage,
    facet: Facet,
    sampler: Sampler,
}

impl<'a> AnyTexture<'a> {
    pub(crate) fn new(image: &'a RawImage, sampler: Sampler) -> Self {
        AnyTexture { image, facet: Facet::Whole, sampler }
    }

    pub(crate) fn argument(self) -> Argument<'a> {
        Argument::Texture(self.image, self.facet, self.sampler)
    }
}

macro_rules! samplers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(AnyTexture<'a>);

        impl<'a> From<$name<'a>> for AnyTexture<'a> {
            fn from(texture: $name<'a>) -> Self {
                texture.0
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                let AnyTexture { image, sampler, .. } = &self.0;
                formatter.debug_tuple(stringify!($name)).field(&image.shape).field(sampler).finish()
            }
        }
    )*};
}

samplers! {
    /// An [`Image`] and the way to sample it, for a `:texture-2d` parameter. See [`Image::texture`].
    Texture;
    /// The same for an [`Image3d`], and a `:texture-3d` parameter.
    Texture3d;
    /// The same for an [`ImageArray`], and a `:texture-2d-array` parameter.
    TextureArray;
    /// The same for an [`ImageCube`], and a `:texture-cube` parameter.
    TextureCube;
    /// Depths and the way to compare with them, for a `:shadow-2d` parameter. See [`Image::shadow`].
    Shadow;
    /// The same for an [`ImageArray`], and a `:shadow-2d-array` parameter.
    ShadowArray;
    /// The same for an [`ImageCube`], and a `:shadow-cube` parameter.
    ShadowCube;
}

macro_rules! textures {
    ($($texture:ident)*) => {$(
        impl $texture<'_> {
            /// Sets the filter between levels of detail, which is otherwise that between texels.
            #[must_use]
            pub fn level_filter(mut self, filter: Filter) -> Self {
                self.0.sampler.level_filter = filter;
                self
            }

            /// Lets it take up to `most` samples along a surface that is seen at a slant, which keeps
            /// that sharp. It does nothing unless both filters are linear. More than 16 count as 16.
            #[must_use]
            pub fn anisotropy(mut self, most: u32) -> Self {
                self.0.sampler.anisotropy = most.clamp(1, 16) as u8;
                self
            }
        }
    )*};
}

textures!(Texture Texture3d TextureArray TextureCube);

macro_rules! wrapped {
    ($($image:ident $texture:ident)*) => {$(
        impl<F> $image<F> {
            /// This image, for a shader to sample. Its format must hold floats.
            pub fn texture(&self, filter: Filter, wrap: Wrap) -> $texture<'_> where F: Sampled {
                $texture(AnyTexture::new(&self.raw, Sampler::new(filter, wrap)))
            }
        }

        impl $texture<'_> {
            /// Gives the second axis a wrap of its own.
            #[must_use]
            pub fn wrap_down(mut self, wrap: Wrap) -> Self {
                self.0.sampler.wraps[1] = wrap;
                self
            }
        }
    )*};
}

wrapped!(Image Texture Image3d Texture3d ImageArray TextureArray);

impl<F> ImageCube<F> {
    /// This cube, for a shader to sample by a direction. The filter reaches across its edges.
    pub fn texture(&self, filter: Filter) -> TextureCube<'_>
    where
        F: Sampled,
    {
        TextureCube(AnyTexture::new(&self.raw, Sampler::new(filter, Wrap::Clamp)))
    }
}

impl<'a, F> Region<'a, F> {
    /// One whole layer of one level, for a shader to sample as a `:texture-2d`.
    pub fn texture(self, filter: Filter, wrap: Wrap) -> Result<Texture<'a>>
    where
        F: Sampled,
    {
        self.image.check_layer(self.part, &|| "a region to sample".into())?;
        let whole = AnyTexture::new(self.image, Sampler::new(filter, wrap));
        Ok(Texture(AnyTexture { facet: self.part.facet(), ..whole }))
    }
}

macro_rules! shadows {
    ($($image:ident $shadow:ident)*) => {$(
        impl $image<Depth> {
            /// These depths, for `sample-compare`. That gives 1 where its own depth is as `compare`
            /// says to the texel's, and `filter` blends those answers. Outside it is the edge.
            pub fn shadow(&self, filter: Filter, compare: Compare) -> $shadow<'_> {
                let sampler = Sampler { compare: Some(compare), ..Sampler::new(filter, Wrap::Clamp) };
                $shadow(AnyTexture::new(&self.raw, sampler))
            }
        }
    )*};
}

shadows!(Image Shadow ImageArray ShadowArray ImageCube ShadowCube);
