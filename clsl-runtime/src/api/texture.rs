use crate::api::image::{Image, ImageFormat, R32f, Rgba8, Rgba16f, Rgba32f};
use crate::common::{Filter, Wrap};
use crate::plan::resources::RawImage;
use std::fmt;

/// An [`Image`] and the way to sample it, for a `:texture-2d` parameter. See [`Image::texture`].
#[derive(Clone, Copy)]
pub struct Texture<'a> {
    pub(crate) image: &'a RawImage,
    pub(crate) filter: Filter,
    pub(crate) wrap: Wrap,
}

#[diagnostic::on_unimplemented(
    message = "an image of `{Self}` holds integers, and cannot be sampled"
)]
pub trait Sampled: ImageFormat {}

impl Sampled for Rgba8 {}
impl Sampled for Rgba16f {}
impl Sampled for Rgba32f {}
impl Sampled for R32f {}

impl<F: Sampled> Image<F> {
    /// This image, for a shader to sample. Its format must hold floats.
    pub fn texture(&self, filter: Filter, wrap: Wrap) -> Texture<'_> {
        Texture { image: &self.raw, filter, wrap }
    }
}

impl fmt::Debug for Texture<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Texture { image, filter, wrap } = self;
        formatter.debug_tuple("Texture").field(&image.shape).field(filter).field(wrap).finish()
    }
}
