//! Conversions to and from the `image` crate's images.

use crate::api::device::Device;
use crate::api::image::{Image, ImageFormat, R8, R32f, Rgba8, Rgba8Srgb, Rgba32f};
use crate::common::{Error, Result};
use bytemuck::Pod;
use image::{ImageBuffer, Luma, Pixel, Rgba};

/// One of the `image` crate's pixels that has a format here: `Rgba` or `Luma`, of `u8` or `f32`.
pub trait KnownPixel: Pixel<Subpixel: Pod> {
    type Format: ImageFormat;
}

/// The other way.
pub trait KnownFormat: ImageFormat {
    type Pixel: KnownPixel;
}

macro_rules! pairs {
    ($($format:ty: $pixel:ty),*) => {$(
        impl KnownPixel for $pixel {
            type Format = $format;
        }

        impl KnownFormat for $format {
            type Pixel = $pixel;
        }
    )*};
}

pairs!(Rgba8: Rgba<u8>, Rgba32f: Rgba<f32>, R8: Luma<u8>, R32f: Luma<f32>);

impl KnownFormat for Rgba8Srgb {
    type Pixel = Rgba<u8>;
}

type Picture<P> = ImageBuffer<P, Vec<<P as Pixel>::Subpixel>>;

impl Device {
    /// Copies one of the `image` crate's images to the device. Pixels of `Rgba<u8>`, `Rgba<f32>`,
    /// `Luma<u8>` and `Luma<f32>` give [`Rgba8`], [`Rgba32f`], [`R8`] and [`R32f`].
    pub fn upload_image<P: KnownPixel>(&self, picture: &Picture<P>) -> Result<Image<P::Format>> {
        self.upload_picture(picture)
    }

    /// Does the same for a photograph or a painting, whose bytes are in sRGB.
    pub fn upload_srgb_image(&self, picture: &Picture<Rgba<u8>>) -> Result<Image<Rgba8Srgb>> {
        self.upload_picture(picture)
    }

    fn upload_picture<P: KnownPixel, F: ImageFormat>(
        &self,
        picture: &Picture<P>,
    ) -> Result<Image<F>> {
        let [width, height] = [picture.width(), picture.height()].map(|side| side as usize);
        let mut image = self.image([width, height])?;
        // The vector may go on past the last pixel.
        let channels = &picture.as_raw()[..width * height * usize::from(P::CHANNEL_COUNT)];
        image.write(bytemuck::cast_slice(channels))?;
        Ok(image)
    }
}

impl<F: KnownFormat> Image<F> {
    /// Reads an image of one of those formats as one of the `image` crate's, to `save`.
    pub fn to_image(&self) -> Result<Picture<F::Pixel>> {
        let [width, height] = self.size().map(|side| side as u32);
        ImageBuffer::from_raw(width, height, bytemuck::cast_vec(self.read()?))
            .ok_or_else(|| Error::invalid("the image is too large for the `image` crate"))
    }
}
