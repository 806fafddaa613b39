//! What a canvas can be made of, as rustc sees it.

use crate::api::device::Device;
use crate::api::image::{AnyImage, Colored, Depth, DepthImage, ImageFormat};
use crate::backends::contract::ImageShape;
use crate::common::Result;
use crate::plan::resources::RawImage;
use clsl_ir::ImageKind;
use std::{fmt, marker::PhantomData};

/// An image with `N` samples in each pixel, which smooth the edges of what is drawn on it.
///
/// It is only drawn on. [`Canvas::resolve`](crate::Canvas::resolve) puts the picture in an `Image`.
pub struct Multisampled<F, const N: usize = 4> {
    pub(super) raw: RawImage,
    format: PhantomData<F>,
}

pub struct Samples<const N: usize>;

#[diagnostic::on_unimplemented(message = "a multisampled image has 2, 4, 8 or 16 samples")]
pub trait Possible {}

impl Possible for Samples<2> {}
impl Possible for Samples<4> {}
impl Possible for Samples<8> {}
impl Possible for Samples<16> {}

impl Device {
    /// Makes a [`Multisampled`] image of zeros, or of depths that are 1. Every device that draws has
    /// 4 samples of depths, and of colours of 8 and 16 bits.
    pub fn multisampled<F: ImageFormat, const N: usize>(
        &self,
        size: [usize; 2],
    ) -> Result<Multisampled<F, N>>
    where
        Samples<N>: Possible,
    {
        let shape = self.engine().image_shape(F::FORMAT, ImageKind::Flat, &size)?;
        let raw = self.engine().create_image(ImageShape { samples: N as u32, ..shape })?;
        Ok(Multisampled { raw, format: PhantomData })
    }
}

impl<F, const N: usize> Multisampled<F, N> {
    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        std::array::from_fn(|axis| self.raw.shape.size[axis] as usize)
    }

    /// The device that holds the samples.
    pub fn device(&self) -> &Device {
        Device::holding(&self.raw.allocation)
    }

    /// Gives it a name that RenderDoc and Nsight show, on a Vulkan device.
    pub fn set_name(&mut self, name: &str) {
        self.raw.allocation.set_name(name);
    }
}

impl<F, const N: usize> fmt::Debug for Multisampled<F, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (format, device) = (self.raw.shape.format, &self.device().info().name);
        write!(formatter, "{format:?} image of {:?} and {N} samples on {device}", self.size())
    }
}

/// A depth image, of one sample or several.
pub trait Depths {
    #[doc(hidden)]
    fn raw(&self) -> &RawImage;
}

impl Depths for DepthImage {
    fn raw(&self) -> &RawImage {
        AnyImage::raw(self)
    }
}

impl<const N: usize> Depths for Multisampled<Depth, N> {
    fn raw(&self) -> &RawImage {
        &self.raw
    }
}

/// What a [`Canvas`](crate::Canvas) draws on: a format, a [`Multisampled`] image, or a tuple of either.
pub trait Targets {
    /// What a fragment shader gives for them.
    type Color: Copy;
    /// The depth image that goes with them.
    type Depth: Depths;

    /// The bits of each channel of each target's colour.
    #[doc(hidden)]
    fn bits(color: Self::Color) -> Vec<[u32; 4]>;
}

impl<F: ImageFormat> Targets for F {
    type Color = F::Color;
    type Depth = DepthImage;

    fn bits(color: F::Color) -> Vec<[u32; 4]> {
        let (mut bits, bytes) = ([0u32; 4], bytemuck::bytes_of(&color));
        bytemuck::bytes_of_mut(&mut bits)[..bytes.len()].copy_from_slice(bytes);
        vec![bits]
    }
}

impl<F: ImageFormat, const N: usize> Targets for Multisampled<F, N> {
    type Color = F::Color;
    type Depth = Multisampled<Depth, N>;

    fn bits(color: F::Color) -> Vec<[u32; 4]> {
        F::bits(color)
    }
}

/// One image of colours.
pub trait Single: Targets {}

impl<F: Colored> Single for F {}
impl<F: Colored, const N: usize> Single for Multisampled<F, N> {}

#[diagnostic::on_unimplemented(
    message = "a canvas of `{Self}` cannot be joined by one of `{Other}`",
    note = "a canvas has from one to eight images of colours, and then any of depths, and all \
            have as many samples"
)]
pub trait Join<Other> {
    type Joined: Targets;
}

/// Lets a depth image join the targets `$own`, whose first is `A`.
macro_rules! takes_depths {
    ($own:ty: $($name:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<A: Single<Depth = DepthImage>, $($name: Single),*> Join<Depth> for $own {
            type Joined = Self;
        }

        #[diagnostic::do_not_recommend]
        impl<A: Single<Depth = Multisampled<Depth, N>>, $($name: Single,)* const N: usize>
            Join<Multisampled<Depth, N>> for $own
        {
            type Joined = Self;
        }
    };
}

/// Lets an image of colours join them too.
macro_rules! joins {
    ($own:ty: $($name:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<A: Single, $($name: Single,)* New: Single<Depth = A::Depth>> Join<New> for $own {
            type Joined = (A, $($name,)* New);
        }

        takes_depths!($own: $($name)*);
    };
}

macro_rules! tuples {
    ($($($name:ident $place:tt)*;)*) => {$(
        impl<A: Single, $($name: Single),*> Targets for (A, $($name),*) {
            type Color = (A::Color, $($name::Color),*);
            type Depth = A::Depth;

            fn bits(color: Self::Color) -> Vec<[u32; 4]> {
                [A::bits(color.0), $($name::bits(color.$place)),*].concat()
            }
        }
    )*};
}

tuples! {
    B 1;
    B 1 C 2;
    B 1 C 2 D 3;
    B 1 C 2 D 3 E 4;
    B 1 C 2 D 3 E 4 F 5;
    B 1 C 2 D 3 E 4 F 5 G 6;
    B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

joins!(A:);
joins!((A, B): B);
joins!((A, B, C): B C);
joins!((A, B, C, D): B C D);
joins!((A, B, C, D, E): B C D E);
joins!((A, B, C, D, E, F): B C D E F);
joins!((A, B, C, D, E, F, G): B C D E F G);
takes_depths!((A, B, C, D, E, F, G, H): B C D E F G H);
