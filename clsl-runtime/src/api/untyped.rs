//! Buffers and images for a shader that was compiled at run time, and so has no Rust types.

use crate::api::arguments::Arguments;
use crate::api::buffer::{Buffer, zeroed_vec};
use crate::api::device::Device;
use crate::api::image::AnyTexture;
use crate::backends::contract::Sampler;
use crate::common::{Compare, Filter, Result, Wrap, check_length};
use crate::plan::arguments::Argument;
use crate::plan::resources::{RawImage, RawSlice};
use crate::plan::shapes::Layout;
use clsl_ir::{Format, ImageKind};

/// A buffer or an image, as bytes.
pub struct Untyped(Memory);

enum Memory {
    /// Its bytes, and the same as elements.
    Buffer(Buffer<u8>, RawSlice),
    Image(RawImage),
}

impl Untyped {
    /// A buffer that holds `bytes`, in elements of `element_size`.
    pub fn buffer(device: &Device, bytes: &[u8], element_size: usize) -> Result<Untyped> {
        let buffer = device.upload(bytes)?;
        let len = bytes.len().checked_div(element_size).unwrap_or(0);
        let elements = RawSlice { len, element_size, ..buffer.raw().clone() };
        Ok(Untyped(Memory::Buffer(buffer, elements)))
    }

    /// An image with these `sides`, the width first, that holds `bytes`.
    pub fn image(
        device: &Device,
        bytes: &[u8],
        (format, kind): (Format, ImageKind),
        sides: &[usize],
    ) -> Result<Untyped> {
        let image =
            device.engine().create_image(device.engine().image_shape(format, kind, sides)?)?;
        check_length(bytes.len(), image.shape.bytes() as usize, || "an image's bytes".into())?;
        device.backend().write_image(image.texels(image.shape.level(0)), bytes)?;
        Ok(Untyped(Memory::Image(image)))
    }

    /// Waits for queued work, and gives its bytes or a deferred error.
    pub fn read(&self) -> Result<Vec<u8>> {
        match &self.0 {
            Memory::Buffer(buffer, _) => buffer.read(),
            Memory::Image(image @ RawImage { allocation, shape }) => {
                let mut bytes = zeroed_vec(shape.bytes() as usize)?;
                allocation.read_with(shape.bytes(), |backend| {
                    backend.read_image(image.texels(shape.level(0)), &mut bytes)
                })?;
                Ok(bytes)
            }
        }
    }
}

impl<'a> Arguments<'a> {
    /// Gives the next binding.
    pub fn untyped(&mut self, memory: &'a Untyped) {
        self.raw.resources.push(match &memory.0 {
            Memory::Buffer(_, elements) => Argument::Buffer(elements),
            Memory::Image(image) => Argument::Image(image),
        });
    }

    /// Gives the next binding: an image as a texture that is filtered and clamped. Depths are a shadow.
    pub fn untyped_texture(&mut self, memory: &'a Untyped) {
        let Memory::Image(image) = &memory.0 else { return self.untyped(memory) };
        let compare = (image.shape.format == Format::Depth).then_some(Compare::LessOrEqual);
        self.texture(AnyTexture::new(
            image,
            Sampler { compare, ..Sampler::new(Filter::Linear, Wrap::Clamp) },
        ));
    }

    /// Gives the shape of the buffer just given. Its strides must keep within that buffer.
    pub fn untyped_shape(&mut self, lengths: &'a [usize], strides: &'a [usize]) {
        self.raw.layouts.push(Layout { lengths, strides });
    }
}
