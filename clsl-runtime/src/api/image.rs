//! Storage images, and their formats.

use crate::api::buffer::{arrived, zeroed_vec};
use crate::api::device::Device;
use crate::backends::contract::{ImageShape, Source};
use crate::common::{Error, Result, check_length, check_limit};
use crate::plan::arrival::Arrival;
use crate::plan::call::Call;
use crate::plan::resources::RawImage;
use bytemuck::Pod;
use clsl_ir::Format;
use half::f16;
use std::{fmt, marker::PhantomData};

/// The format of an image's texels.
pub trait ImageFormat: SealedFormat + 'static {
    /// One texel, as Rust reads and writes it.
    type Texel: Pod;
    /// One texel, as a shader sees it: `[f32; 4]`, or the one number of a one-channel format.
    type Color: Pod;
}

pub trait SealedFormat {
    const FORMAT: Format;
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $texel:ty => $color:ty,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl ImageFormat for $name {
            type Texel = $texel;
            type Color = $color;
        }

        impl SealedFormat for $name {
            const FORMAT: Format = Format::$name;
        }
    )*};
}

formats! {
    /// `:rgba8`: four bytes, which a shader sees as floats from 0 to 1.
    Rgba8: [u8; 4] => [f32; 4],
    /// `:rgba16f`: four 16-bit floats.
    Rgba16f: [f16; 4] => [f32; 4],
    /// `:rgba32f`: four floats.
    Rgba32f: [f32; 4] => [f32; 4],
    /// `:r32f`: one float.
    R32f: f32 => f32,
    /// `:r32ui`: one unsigned integer.
    R32ui: u32 => u32,
    /// `:r32i`: one signed integer.
    R32i: i32 => i32,
}

macro_rules! images {
    ($($(#[$doc:meta])* $name:ident, $constructor:ident, $dimensions:literal;)*) => {$(
        $(#[$doc])*
        pub struct $name<F> {
            pub(crate) raw: RawImage,
            format: PhantomData<F>,
        }

        impl Device {
            #[doc = concat!("Makes an [`", stringify!($name), "`] of zeros. No side may be 0.")]
            pub fn $constructor<F: ImageFormat>(
                &self,
                size: [usize; $dimensions],
            ) -> Result<$name<F>> {
                RawImage::new(self, F::FORMAT, &size).map($name::of)
            }
        }

        impl<F: ImageFormat> $name<F> {
            pub(crate) fn of(raw: RawImage) -> Self {
                $name { raw, format: PhantomData }
            }

            /// The texels along each axis, the width first.
            pub fn size(&self) -> [usize; $dimensions] {
                std::array::from_fn(|axis| self.raw.shape.size[axis] as usize)
            }

            /// The device that holds the texels.
            pub fn device(&self) -> &Device {
                Device::holding(&self.raw.allocation)
            }

            /// Waits for queued work, and gives a copy of the texels, by rows. As with a buffer,
            /// the error may be a deferred one.
            pub fn read(&self) -> Result<Vec<F::Texel>> {
                self.raw.read()
            }

            /// Does as [`read`](Self::read) does, in the way of
            /// [`Slice::read_async`](crate::Slice::read_async).
            pub fn read_async(&self) -> impl Future<Output = Result<Vec<F::Texel>>> + Send + use<F> {
                self.raw.read_async()
            }

            /// Gives it a name that RenderDoc and Nsight show, on a Vulkan device.
            pub fn set_name(&mut self, name: &str) {
                self.raw.allocation.set_name(name);
            }

            /// Overwrites every texel, by rows, after the work queued so far.
            pub fn write(&mut self, texels: &[F::Texel]) -> Result<()> {
                self.raw.write(texels)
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
    Image, image, 2;
    /// A 3-D image in a device's memory, for an `(:image-3d FORMAT)` parameter.
    Image3d, image_3d, 3;
}

impl RawImage {
    pub fn new(device: &Device, format: Format, sides: &[usize]) -> Result<RawImage> {
        device.engine().create_image(RawImage::shape(device, format, sides)?)
    }

    /// The shape of an image with these sides, if the device can hold one.
    pub fn shape(device: &Device, format: Format, sides: &[usize]) -> Result<ImageShape> {
        if sides.contains(&0) {
            return Err(Error::invalid(format!("an image of size {sides:?} has a side of 0")));
        }
        let limits = &device.info().limits;
        let (allowed, limit) = match sides.len() {
            2 => (limits.max_image_size_2d, "max_image_size_2d"),
            _ => (limits.max_image_size_3d, "max_image_size_3d"),
        };
        let mut shape = ImageShape { format, dimensions: sides.len() as u32, size: [1; 3] };
        for (axis, &side) in sides.iter().enumerate() {
            let name = ["width", "height", "depth"][axis];
            check_limit(side as u64, allowed, limit, || format!("an image's {name}"))?;
            shape.size[axis] = side as u32;
        }
        check_limit(shape.bytes(), limits.max_buffer_bytes, "max_buffer_bytes", || {
            format!("the memory in bytes for an image of size {sides:?}")
        })?;
        Ok(shape)
    }

    fn len(&self) -> usize {
        usize::try_from(self.shape.bytes() / self.shape.texel_bytes()).unwrap_or(usize::MAX)
    }

    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let mut texels = zeroed_vec(self.len())?;
        let (image, bytes) = (&self.allocation.handle, bytemuck::cast_slice_mut(&mut texels));
        self.allocation
            .read_with(self.shape.bytes(), |backend| backend.read_image(image, bytes))?;
        Ok(texels)
    }

    pub fn read_async<T: Pod>(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let source = Source::Image(&self.allocation.handle, self.shape);
        arrived(Arrival::of(&self.allocation, source), self.len())
    }

    fn write<T: Pod>(&mut self, texels: &[T]) -> Result<()> {
        check_length(texels.len(), self.len(), || "the slice of texels given to `write`".into())?;
        self.allocation.engine.submit(Call::WriteImage(self, bytemuck::cast_slice(texels)))
    }
}
