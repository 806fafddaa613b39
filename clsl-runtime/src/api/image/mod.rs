//! Images of each kind.

mod formats;
mod region;
mod texture;

pub use formats::*;
pub use region::{Face, Region, RegionMut};
pub use texture::*;

use crate::api::buffer::Slice;
use crate::api::device::Device;
use crate::backends::contract::ImageShape;
use crate::common::{Error, Result};
use crate::plan::call::Call;
use crate::plan::resources::RawImage;
use clsl_ir::ImageKind;
use std::{fmt, marker::PhantomData};

/// The depth of the nearest thing drawn at each pixel, from 0 to 1, for
/// [`Canvas::depth`](crate::Canvas::depth).
pub type DepthImage = Image<Depth>;

/// An image of any kind.
pub trait AnyImage {
    #[doc(hidden)]
    fn raw(&self) -> &RawImage;
}

macro_rules! images {
    ($($(#[$doc:meta])* $name:ident, $kind:ident, $axes:literal, $size:literal;)*) => {$(
        $(#[$doc])*
        pub struct $name<F> {
            pub(crate) raw: RawImage,
            format: PhantomData<F>,
        }

        impl<F: ImageFormat> $name<F> {
            pub(crate) fn of(raw: RawImage) -> Self {
                $name { raw, format: PhantomData }
            }

            fn new(device: &Device, size: [usize; $axes]) -> Result<Self> {
                let shape = device.engine().image_shape(F::FORMAT, ImageKind::$kind, &size)?;
                device.engine().create_image(shape).map(Self::of)
            }

            #[doc = $size]
            pub fn size(&self) -> [usize; $axes] {
                std::array::from_fn(|axis| self.raw.shape.size[axis] as usize)
            }

            /// How many levels of detail it has. A new image has one.
            pub fn levels(&self) -> usize {
                self.raw.shape.levels as usize
            }

            /// The device that holds the texels.
            pub fn device(&self) -> &Device {
                Device::holding(&self.raw.allocation)
            }

            /// Waits for queued work, and gives a copy of the first level's texels, by rows. As with
            /// a buffer, the error may be a deferred one.
            pub fn read(&self) -> Result<Vec<F::Texel>> {
                Region::from(self).read()
            }

            /// Does as [`read`](Self::read) does, in the way of
            /// [`Slice::read_async`](crate::Slice::read_async).
            pub fn read_async(&self) -> impl Future<Output = Result<Vec<F::Texel>>> + Send + use<F> {
                Region::from(self).read_async()
            }

            /// Gives it a name that RenderDoc and Nsight show, on a Vulkan device.
            pub fn set_name(&mut self, name: &str) {
                self.raw.allocation.set_name(name);
            }

            /// Overwrites every texel of the first level, by rows, after the work queued so far.
            pub fn write(&mut self, texels: &[F::Texel]) -> Result<()> {
                RegionMut::from(self).write(texels)
            }

            /// Does as [`RegionMut::copy_from`] does, to the first level.
            pub fn copy_from<'a>(&mut self, source: impl Into<Region<'a, F>>) -> Result<()> {
                RegionMut::from(self).copy_from(source)
            }

            /// Does as [`RegionMut::copy_from_buffer`] does, to the first level.
            pub fn copy_from_buffer(&mut self, source: &Slice<F::Texel>) -> Result<()> {
                RegionMut::from(self).copy_from_buffer(source)
            }

            /// Does as [`Region::copy_to_buffer`] does, from the first level.
            pub fn copy_to_buffer(&self, target: &mut Slice<F::Texel>) -> Result<()> {
                Region::from(self).copy_to_buffer(target)
            }

            /// One level of detail. Each has half the width and height of the one before, rounded
            /// down, and a 3-D image's has half the depth too.
            pub fn level(&self, level: usize) -> Result<Region<'_, F>> {
                Region::of_level(&self.raw, level)
            }

            /// The same, to change.
            pub fn level_mut(&mut self, level: usize) -> Result<RegionMut<'_, F>> {
                self.level(level).map(RegionMut)
            }

            /// Every level at once, so that one can be drawn on while another is sampled.
            pub fn levels_mut(&mut self) -> Vec<RegionMut<'_, F>> {
                (0..self.levels()).flat_map(|level| self.level(level)).map(RegionMut).collect()
            }

            /// A rectangle of the first level, in every layer.
            pub fn region(&self, corner: [usize; 2], size: [usize; 2]) -> Result<Region<'_, F>> {
                Region::from(self).region(corner, size)
            }

            /// The same, to change.
            pub fn region_mut(&mut self, corner: [usize; 2], size: [usize; 2]) -> Result<RegionMut<'_, F>> {
                RegionMut::from(self).region(corner, size)
            }

            /// A copy with `count` levels. Those that this image lacks are as a new image is.
            pub fn with_levels(&self, count: usize) -> Result<Self> {
                with_levels(&self.raw, count).map(Self::of)
            }

            /// A copy with every level down to one texel, each made as by
            /// [`make_mipmaps`](Self::make_mipmaps).
            pub fn with_mipmaps(&self) -> Result<Self> where F: Averaged {
                self.device().engine().check_makes_mipmaps(F::FORMAT)?;
                let mut copy = self.with_levels(self.raw.shape.most_levels() as usize)?;
                copy.make_mipmaps().map(|()| copy)
            }

            /// Fills each level after the first with the means of the texels in the one before. An
            /// image of one level has nothing to fill.
            pub fn make_mipmaps(&mut self) -> Result<()> where F: Averaged {
                self.device().engine().make_mipmaps(&self.raw)
            }
        }

        impl<F> AnyImage for $name<F> {
            fn raw(&self) -> &RawImage {
                &self.raw
            }
        }

        /// Its first level.
        impl<'a, F: ImageFormat> From<&'a $name<F>> for Region<'a, F> {
            fn from(image: &'a $name<F>) -> Self {
                Region::new(&image.raw, image.raw.shape.level(0))
            }
        }

        /// Its first level.
        impl<'a, F: ImageFormat> From<&'a mut $name<F>> for RegionMut<'a, F> {
            fn from(image: &'a mut $name<F>) -> Self {
                RegionMut(Region::from(&*image))
            }
        }

        impl<F: ImageFormat> fmt::Debug for $name<F> {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                let device = &self.device().info().name;
                write!(formatter, "{:?} image of {:?} on {device}", F::FORMAT, self.size())
            }
        }
    )*};
}

images! {
    /// A 2-D image in a device's memory, for an `(:image-2d FORMAT)` parameter.
    Image, Flat, 2, "The width and the height.";
    /// A 3-D image in a device's memory, for an `(:image-3d FORMAT)` parameter.
    Image3d, Volume, 3, "The width, the height and the depth.";
    /// Layers of 2-D images of one size, for an `(:image-2d-array FORMAT)` parameter.
    ImageArray, Array, 3, "The width, the height and the count of layers.";
    /// The six square [`Face`]s of a cube, for an `(:image-cube FORMAT)` parameter.
    ImageCube, Cube, 3, "A face's width and height, and 6.";
}

impl Device {
    /// Makes an [`Image`] of zeros. No side may be 0.
    pub fn image<F: ImageFormat>(&self, size: [usize; 2]) -> Result<Image<F>> {
        Image::new(self, size)
    }

    /// Makes an [`Image3d`] of zeros. No side may be 0.
    pub fn image_3d<F: ImageFormat>(&self, size: [usize; 3]) -> Result<Image3d<F>> {
        Image3d::new(self, size)
    }

    /// Makes an [`ImageArray`] of zeros, whose `size` is a width, a height and a count of layers.
    pub fn image_array<F: ImageFormat>(&self, size: [usize; 3]) -> Result<ImageArray<F>> {
        ImageArray::new(self, size)
    }

    /// Makes an [`ImageCube`] of zeros.
    pub fn image_cube<F: ImageFormat>(&self, side: usize) -> Result<ImageCube<F>> {
        ImageCube::new(self, [side, side, 6])
    }

    /// Makes a [`DepthImage`] that holds 1, the farthest, everywhere.
    pub fn depth_image(&self, size: [usize; 2]) -> Result<DepthImage> {
        self.image(size)
    }
}

impl<F: ImageFormat> ImageArray<F> {
    /// One layer of the first level.
    pub fn layer(&self, layer: usize) -> Result<Region<'_, F>> {
        Region::from(self).layer(layer)
    }

    /// The same, to change.
    pub fn layer_mut(&mut self, layer: usize) -> Result<RegionMut<'_, F>> {
        RegionMut::from(self).layer(layer)
    }
}

impl<F: ImageFormat> ImageCube<F> {
    /// One face of the first level.
    pub fn face(&self, face: Face) -> Region<'_, F> {
        Region::from(self).face(face).expect("a cube has every face")
    }

    /// The same, to change.
    pub fn face_mut(&mut self, face: Face) -> RegionMut<'_, F> {
        RegionMut(self.face(face))
    }
}

fn with_levels(image: &RawImage, count: usize) -> Result<RawImage> {
    let (engine, most) = (&image.allocation.engine, image.shape.most_levels());
    if !(1..=most as usize).contains(&count) {
        let [width, height, _] = image.shape.size;
        return Err(Error::invalid(format!(
            "an image of {width} x {height} has from 1 to {most} levels, and not {count}"
        )));
    }
    let copy = engine.create_image(ImageShape { levels: count as u32, ..image.shape })?;
    for part in (0..image.shape.levels.min(count as u32)).map(|level| image.shape.level(level)) {
        engine.submit(Call::CopyImage { from: (image, part), to: (&copy, part) })?;
    }
    Ok(copy)
}
