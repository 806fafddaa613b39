//! The formats of texels, and what each can be used for.

use bytemuck::Pod;
use clsl_ir::Format;
use half::f16;

/// The format of an image's texels.
pub trait ImageFormat: SealedFormat + 'static {
    /// One texel, as Rust reads and writes it.
    type Texel: Pod;
    /// One texel, as a fragment shader gives it: `[f32; 4]`, `[f32; 2]`, or the one number of a
    /// one-channel format. [`Depth`] has no colour, and so `()`.
    type Color: Pod;
}

pub trait SealedFormat {
    const FORMAT: Format;
}

#[diagnostic::on_unimplemented(
    message = "an image of `{Self}` holds integers, and cannot be sampled"
)]
pub trait Sampled: ImageFormat {}

#[diagnostic::on_unimplemented(
    message = "the texels of an image of `{Self}` cannot be averaged",
    note = "mipmaps are made, and samples resolved, only for colours of floats"
)]
pub trait Averaged: Sampled {}

#[diagnostic::on_unimplemented(message = "an image of `{Self}` holds no colours")]
pub trait Colored: ImageFormat {}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $texel:ty => $color:ty, $($use:ident)*;)*) => {$(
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

        $(impl $use for $name {})*
    )*};
}

formats! {
    /// `:r8`: one byte, which a shader sees as a float from 0 to 1.
    R8: u8 => f32, Colored Sampled Averaged;
    /// `:rg8`: two such bytes.
    Rg8: [u8; 2] => [f32; 2], Colored Sampled Averaged;
    /// `:rgba8`: four bytes, which a shader sees as floats from 0 to 1.
    Rgba8: [u8; 4] => [f32; 4], Colored Sampled Averaged;
    /// Four bytes, with the colour in sRGB as a PNG file has it. Shaders, filters and blending all
    /// see linear light. It is no storage image.
    Rgba8Srgb: [u8; 4] => [f32; 4], Colored Sampled Averaged;
    /// As [`Rgba8`], with blue first in memory. A shader still sees red first. It is no storage image.
    Bgra8: [u8; 4] => [f32; 4], Colored Sampled Averaged;
    /// As [`Rgba8Srgb`], with blue first in memory.
    Bgra8Srgb: [u8; 4] => [f32; 4], Colored Sampled Averaged;
    /// `:r16f`: one 16-bit float.
    R16f: f16 => f32, Colored Sampled Averaged;
    /// `:rg16f`: two 16-bit floats.
    Rg16f: [f16; 2] => [f32; 2], Colored Sampled Averaged;
    /// `:rgba16f`: four 16-bit floats.
    Rgba16f: [f16; 4] => [f32; 4], Colored Sampled Averaged;
    /// `:r32f`: one float.
    R32f: f32 => f32, Colored Sampled Averaged;
    /// `:rg32f`: two floats.
    Rg32f: [f32; 2] => [f32; 2], Colored Sampled Averaged;
    /// `:rgba32f`: four floats.
    Rgba32f: [f32; 4] => [f32; 4], Colored Sampled Averaged;
    /// `:r32ui`: one unsigned integer.
    R32ui: u32 => u32, Colored;
    /// `:r32i`: one signed integer.
    R32i: i32 => i32, Colored;
    /// A depth from 0 to 1, as a float. A new image of these holds ones. It is no storage image.
    Depth: f32 => (), Sampled;
}
