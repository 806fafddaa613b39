//! What a shader is given, and how that becomes a backend's bindings and hidden block.

use crate::backend::{Bound, Span, Target};
use crate::buffer::Region;
use crate::error::{check_length, check_limit};
use crate::image::RawImage;
use crate::reports::Faults;
use crate::{Device, Error, Image, Image3d, ImageFormat, Result, Shader, Slice, Texture};
use bytemuck::Pod;
use clsl_ir::{Access, Binding, Program, Resource, hidden};
use std::sync::Arc;

/// The fields of a shader's struct, without their types.
#[derive(Default)]
pub struct Arguments<'a> {
    resources: Vec<Argument<'a>>,
    pub(crate) uniforms: Vec<u8>,
    pub(crate) constants: Vec<u64>,
}

#[derive(Clone, Copy)]
enum Argument<'a> {
    Buffer(&'a Region),
    Image(&'a RawImage),
    Texture(Texture<'a>),
}

/// Arguments that suit their program and device.
pub(crate) struct Checked<'a> {
    /// The hidden block, whose header is still zeros.
    pub block: Vec<u32>,
    pub bindings: Vec<Bound<'a>>,
    /// Whether some buffer starts inside its bound range.
    pub offsets: bool,
    /// Where a deferred error goes: one for each buffer or image that the shader could write.
    pub written: Vec<&'a Arc<Faults>>,
}

/// The type of a `&constant`.
pub trait Constant {
    /// Its bits, zero-extended.
    fn bits(self) -> u64;
}

/// A `bool`, or arrays of them.
pub trait Flags {
    /// Appends a word for each.
    fn append_to(&self, words: &mut Vec<u32>);
}

impl<'a> Arguments<'a> {
    pub(crate) fn of<S: Shader + ?Sized>(shader: &'a S) -> Self {
        let mut arguments = Arguments::default();
        shader.__bind(&mut arguments);
        arguments
    }

    /// Gives the next binding.
    pub fn buffer<T>(&mut self, buffer: &'a Slice<T>) {
        self.resources.push(Argument::Buffer(buffer.region()));
    }

    /// Gives the next binding.
    pub fn image<F: ImageFormat>(&mut self, image: &'a Image<F>) {
        self.resources.push(Argument::Image(&image.raw));
    }

    /// Gives the next binding.
    pub fn image_3d<F: ImageFormat>(&mut self, image: &'a Image3d<F>) {
        self.resources.push(Argument::Image(&image.raw));
    }

    /// Gives the next binding.
    pub fn texture(&mut self, texture: Texture<'a>) {
        self.resources.push(Argument::Texture(texture));
    }

    /// Gives the plain uniform that starts at byte `offset`.
    pub fn uniform<T: Pod>(&mut self, offset: usize, value: &T) {
        self.uniform_bytes(offset, bytemuck::bytes_of(value));
    }

    /// Gives the plain uniform of `bool`s that starts at byte `offset`.
    pub fn flags(&mut self, offset: usize, value: &impl Flags) {
        let mut words = Vec::new();
        value.append_to(&mut words);
        self.uniform_bytes(offset, bytemuck::cast_slice(&words));
    }

    /// Gives the plain uniforms that start at byte `offset`.
    pub fn uniform_bytes(&mut self, offset: usize, bytes: &[u8]) {
        let end = offset + bytes.len();
        self.uniforms.resize(end.max(self.uniforms.len()), 0);
        self.uniforms[offset..end].copy_from_slice(bytes);
    }

    /// Gives the next `&constant`.
    pub fn constant(&mut self, value: impl Constant) {
        self.constants.push(value.bits());
    }

    pub(crate) fn check(&self, device: &Device, program: &Program) -> Result<Checked<'a>> {
        let suits = self.resources.len() == program.bindings.len()
            && self.constants.len() == program.constants.len()
            && self.uniforms.len() <= program.uniform_bytes as usize;
        if !suits {
            let name = &program.name;
            return Err(Error::invalid(format!("shader `{name}` takes other arguments")));
        }
        let mut checked = Checked {
            block: Vec::with_capacity(program.block_bytes() as usize / 4),
            bindings: Vec::with_capacity(program.bindings.len() + 2),
            offsets: false,
            written: Vec::new(),
        };
        checked.block.resize(hidden::HEADER_WORDS as usize, 0);
        for (binding, &argument) in program.bindings.iter().zip(&self.resources) {
            let subject = || format!("binding `{}` of shader `{}`", binding.name, program.name);
            checked.add(device, binding, argument, &subject)?;
        }
        let start = checked.block.len();
        checked.block.resize(start + program.uniform_bytes as usize / 4, 0);
        let uniforms: &mut [u8] = bytemuck::cast_slice_mut(&mut checked.block[start..]);
        uniforms[..self.uniforms.len()].copy_from_slice(&self.uniforms);
        Ok(checked)
    }
}

impl<'a> Checked<'a> {
    fn add(
        &mut self,
        device: &Device,
        binding: &Binding,
        argument: Argument<'a>,
        subject: &dyn Fn() -> String,
    ) -> Result<()> {
        let allocation = match argument {
            Argument::Buffer(region) => &*region.allocation,
            Argument::Image(image) | Argument::Texture(Texture { image, .. }) => &image.allocation,
        };
        device.check_owns(allocation, subject)?;
        let target = match (argument, binding.resource) {
            (Argument::Buffer(region), Resource::Buffer { element_size, length, .. })
                if region.element_size == element_size as usize =>
            {
                if let Some(length) = length {
                    check_length(region.len, length as usize, subject)?;
                }
                Target::Buffer(self.bound_range(device, region, subject)?)
            }
            (Argument::Image(image), Resource::Image { dimensions, format })
                if (image.shape.dimensions, image.shape.format) == (dimensions, format) =>
            {
                Target::Image(&allocation.handle)
            }
            (Argument::Texture(texture), Resource::Texture) => {
                Target::Texture(&allocation.handle, texture.filter, texture.wrap)
            }
            _ => return Err(Error::invalid(format!("{} is of the wrong type", subject()))),
        };
        let writable = binding.access != Access::Read;
        if writable {
            self.written.push(&allocation.faults);
        }
        self.bindings.push(Bound { binding: self.bindings.len() as u32 + 1, writable, target });
        Ok(())
    }

    /// The range that holds a view, whose place in it goes into the block.
    fn bound_range(
        &mut self,
        device: &Device,
        region: &'a Region,
        subject: &dyn Fn() -> String,
    ) -> Result<Span<'a>> {
        let limits = &device.info().limits;
        let view =
            if region.len == 0 { Span { offset: 0, ..region.span() } } else { region.span() };
        let (range, lead) = view.aligned(limits.binding_alignment);
        check_limit(range.bytes, limits.max_binding_bytes, "max_binding_bytes", || {
            format!("the size in bytes of {}", subject())
        })?;
        check_limit(region.len as u64, u32::MAX, "a length is a :uint", || {
            format!("the length of {}", subject())
        })?;
        self.offsets |= lead != 0;
        self.block.extend([lead, region.len as u32]);
        Ok(range)
    }
}

macro_rules! constants {
    ($($type:ty => $unsigned:ty),*) => {$(
        impl Constant for $type {
            fn bits(self) -> u64 {
                bytemuck::cast::<$type, $unsigned>(self).into()
            }
        }
    )*};
}

constants!(bool => u8, u8 => u8, i8 => u8, u16 => u16, i16 => u16, half::f16 => u16);
constants!(u32 => u32, i32 => u32, f32 => u32, u64 => u64, i64 => u64, f64 => u64);

impl Flags for bool {
    fn append_to(&self, words: &mut Vec<u32>) {
        words.push((*self).into());
    }
}

impl<T: Flags, const N: usize> Flags for [T; N] {
    fn append_to(&self, words: &mut Vec<u32>) {
        self.iter().for_each(|flags| flags.append_to(words));
    }
}
