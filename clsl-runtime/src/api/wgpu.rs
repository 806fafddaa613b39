//! What only a wgpu device does: sharing with an application's own wgpu code.

use crate::api::buffer::{Buffer, Slice};
use crate::api::device::Device;
use crate::api::image::{Image, Image3d, ImageArray, ImageCube, ImageFormat};
use crate::backends::wgpu::{Wgpu, requirements};
use crate::common::{Error, Result, check_limit};
use crate::plan::resources::RawImage;
use bytemuck::Pod;
use clsl_ir::{ImageKind, wgsl::Dialect};
use std::any::Any;

impl Device {
    /// The features and limits of `adapter` that clsl can use. Open it with those that you want of
    /// them, before [`from_wgpu`](Self::from_wgpu).
    pub fn wgpu_requirements(adapter: &wgpu::Adapter) -> (wgpu::Features, wgpu::Limits) {
        requirements(adapter)
    }

    /// Makes a device that submits its work to an application's own wgpu device and queue.
    ///
    /// Shaders can use only the features and limits that it was opened with, and WebGPU's defaults
    /// will do. Its handlers for errors and for its loss stay the application's.
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Result<Device> {
        Wgpu::on_foreign(device, queue, None).map(Device::of)
    }

    /// wgpu's own device and queue, if this device runs through wgpu.
    ///
    /// Work on the queue runs in the order of submission. So call [`flush`](Self::flush) before you
    /// submit, and submit before you give clsl more.
    pub fn to_wgpu(&self) -> Result<(wgpu::Device, wgpu::Queue)> {
        wgpu_of(self).map(Wgpu::device_and_queue)
    }

    /// Makes a buffer over the whole of one of wgpu's, with no copy.
    ///
    /// It must be on this device, with the usages `STORAGE`, `COPY_SRC` and `COPY_DST`. Its size must
    /// be a multiple of 4, and of the size of `T`.
    pub fn buffer_from_wgpu<T: Pod>(&self, buffer: wgpu::Buffer) -> Result<Buffer<T>> {
        let size = buffer.size();
        check_limit(size, usize::MAX as u64, "a length is a usize", || {
            "the wgpu buffer's size".into()
        })?;
        let allocation = self.engine().adopt(wgpu_of(self)?.import_buffer(buffer)?);
        Buffer::<u8>::over(allocation, 0, size as usize).into_cast()
    }

    /// Makes an image over the first mip level of one of wgpu's 2-D textures, with no copy.
    ///
    /// It must be on this device, and of the format `F`. Each use needs its own usage: `COPY_SRC` to
    /// read, `COPY_DST` to write, `STORAGE_BINDING` for a shader's image, `TEXTURE_BINDING` for its
    /// texture, and `RENDER_ATTACHMENT` to draw on.
    pub fn image_from_wgpu<F: ImageFormat>(&self, texture: wgpu::Texture) -> Result<Image<F>> {
        self.import_texture::<F>(texture, ImageKind::Flat).map(Image::of)
    }

    /// Does as [`image_from_wgpu`](Self::image_from_wgpu) does, for a 3-D texture.
    pub fn image_3d_from_wgpu<F: ImageFormat>(&self, texture: wgpu::Texture) -> Result<Image3d<F>> {
        self.import_texture::<F>(texture, ImageKind::Volume).map(Image3d::of)
    }

    fn import_texture<F: ImageFormat>(
        &self,
        texture: wgpu::Texture,
        kind: ImageKind,
    ) -> Result<RawImage> {
        let (handle, shape) = wgpu_of(self)?.import_texture(texture, F::FORMAT, kind)?;
        Ok(RawImage { allocation: self.engine().adopt(handle), shape })
    }
}

impl<T: Pod> Slice<T> {
    /// Gives the same bytes in wgpu's buffer, with no copy, and starts the work queued so far.
    ///
    /// One of clsl's buffers can be used for storage, copies, vertices, indices and indirect commands.
    /// It may be larger than the slice. An empty slice is refused, since wgpu can bind none.
    pub fn to_wgpu(&self) -> Result<wgpu::BufferSlice<'_>> {
        let (backend, span) = (wgpu_of(self.device())?, self.raw().span());
        if span.bytes == 0 {
            return Err(Error::invalid("wgpu can use no empty slice"));
        }
        backend.export_buffer(span)
    }
}

macro_rules! textures {
    ($($image:ident)*) => {$(
        impl<F: ImageFormat> $image<F> {
            /// Gives the same texels as wgpu's texture, with no copy, and starts the work queued so far.
            pub fn to_wgpu(&self) -> Result<&wgpu::Texture> {
                wgpu_of(self.device())?.export_texture(&self.raw.allocation.handle)
            }
        }
    )*};
}

textures!(Image Image3d ImageArray ImageCube);

fn wgpu_of(device: &Device) -> Result<&Wgpu> {
    let backend: &dyn Any = device.backend();
    let other = || Error::invalid(format!("{} is not a wgpu device", device.info().name));
    backend.downcast_ref().ok_or_else(other)
}

/// As [`Device::from_wgpu`], but shaders are written as they are for a browser.
pub fn wgpu_with_standard_wgsl(device: wgpu::Device, queue: wgpu::Queue) -> Result<Device> {
    Wgpu::on_foreign(device, queue, Some(Dialect::Standard)).map(Device::of)
}
