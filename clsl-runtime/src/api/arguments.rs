//! How a shader's struct hands over its fields.

use crate::api::buffer::{Shaped, ShapedMut, Slice};
use crate::api::image::{AnyImage, AnyTexture};
use crate::plan::arguments::{Argument, Field, Fields, RawArguments};
use crate::plan::journal::is_any_open;
use crate::plan::recording::is_any_recording;
use bytemuck::Pod;
use std::{any::Any, sync::Arc};

/// Takes the fields of a shader's struct.
#[derive(Default)]
pub struct Arguments<'a> {
    pub(crate) raw: RawArguments<'a>,
    /// In a recording, the struct's address and its plain uniforms.
    fields: Option<(usize, Vec<Field>)>,
}

/// The type of a `&constant`.
pub trait Constant {
    /// Its bits, zero-extended.
    fn bits(self) -> u64;
}

/// A `bool`, or arrays of them.
pub trait Flags: Any {
    /// Appends a word for each.
    fn append_to(&self, words: &mut Vec<u32>);
}

impl<'a> Arguments<'a> {
    pub(crate) fn of_struct_at(address: usize) -> Self {
        Arguments {
            fields: (is_any_recording() || is_any_open()).then(|| (address, Vec::new())),
            ..Self::default()
        }
    }

    pub(crate) fn finish(self, shader: fn() -> usize) -> RawArguments<'a> {
        let fields = self.fields.map(|(_, list)| Arc::new(Fields { shader: shader(), list }));
        RawArguments { fields, ..self.raw }
    }

    fn note<T>(&mut self, offset: usize, field: &T, encode: fn(&dyn Any) -> Option<Vec<u8>>) {
        if let Some((start, list)) = &mut self.fields {
            let place = std::ptr::from_ref(field).addr().wrapping_sub(*start);
            list.push(Field { place, offset, encode });
        }
    }

    /// Gives the next binding.
    pub fn buffer<T>(&mut self, buffer: &'a Slice<T>) {
        self.raw.resources.push(Argument::Buffer(buffer.raw()));
    }

    /// Gives the next binding.
    pub fn shaped<T, const N: usize>(&mut self, view: &'a Shaped<T, N>) {
        self.buffer(view.span());
        self.raw.layouts.push(view.layout());
    }

    /// Gives the next binding.
    pub fn shaped_mut<T, const N: usize>(&mut self, view: &'a ShapedMut<T, N>) {
        self.shaped(view.view());
    }

    /// Gives the next binding.
    pub fn image(&mut self, image: &'a impl AnyImage) {
        self.raw.resources.push(Argument::Image(image.raw()));
    }

    /// Gives the next binding.
    pub fn texture(&mut self, texture: impl Into<AnyTexture<'a>>) {
        self.raw.resources.push(texture.into().argument());
    }

    /// Gives the plain uniform that starts at byte `offset`.
    pub fn uniform<T: Pod>(&mut self, offset: usize, value: &T) {
        self.note(offset, value, |it| {
            it.downcast_ref::<T>().map(|it| bytemuck::bytes_of(it).into())
        });
        self.uniform_bytes(offset, bytemuck::bytes_of(value));
    }

    /// Gives the plain uniform of `bool`s that starts at byte `offset`.
    pub fn flags<F: Flags>(&mut self, offset: usize, value: &F) {
        self.note(offset, value, |it| it.downcast_ref::<F>().map(bytes_of_flags));
        self.uniform_bytes(offset, &bytes_of_flags(value));
    }

    /// Gives the plain uniforms that start at byte `offset`.
    pub fn uniform_bytes(&mut self, offset: usize, bytes: &[u8]) {
        let end = offset + bytes.len();
        self.raw.uniforms.resize(end.max(self.raw.uniforms.len()), 0);
        self.raw.uniforms[offset..end].copy_from_slice(bytes);
    }

    /// Gives the next `&constant`.
    pub fn constant(&mut self, value: impl Constant) {
        self.raw.constants.push(value.bits());
    }
}

fn bytes_of_flags(flags: &impl Flags) -> Vec<u8> {
    let mut words = Vec::new();
    flags.append_to(&mut words);
    bytemuck::cast_slice(&words).into()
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

impl Constant for half::bf16 {
    fn bits(self) -> u64 {
        self.to_f32().bits()
    }
}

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
