//! Sharing a device, buffers and textures with an application's own wgpu code.

use super::Wgpu;
use super::abilities::{Abilities, OWN_DIALECT};
use super::gpu::Gpu;
use super::image::{self, DeviceImage};
use super::memory::{DeviceBuffer, NEEDED};
use crate::backends::contract::{Handle, ImageShape, Span, downcast};
use crate::backends::opening::Opened;
use crate::common::{Error, Result, flag_names};
use clsl_ir::wgsl::Dialect;
use clsl_ir::{Format, ImageKind};
use std::sync::{Arc, atomic::Ordering::Relaxed};

impl Wgpu {
    /// It leaves the device's handlers to the application. Shaders are in `dialect`, if one is given.
    pub fn on_foreign(
        device: wgpu::Device,
        queue: wgpu::Queue,
        dialect: Option<Dialect>,
    ) -> Result<Opened> {
        #[cfg(not(target_family = "wasm"))]
        check_queue(&device, &queue)?;
        let gpu = Gpu::new(device, queue);
        let abilities = Abilities::of(&gpu, dialect.unwrap_or(OWN_DIALECT))?;
        Wgpu::on(gpu, abilities)
    }

    pub fn device_and_queue(&self) -> (wgpu::Device, wgpu::Queue) {
        (self.gpu.device.clone(), self.gpu.queue.clone())
    }

    pub fn import_buffer(&self, buffer: wgpu::Buffer) -> Result<Handle> {
        let (missing, size) = (NEEDED - buffer.usage(), buffer.size());
        if !missing.is_empty() {
            let names = flag_names(missing.iter_names());
            return Err(Error::invalid(format!("the wgpu buffer lacks the usage {names}")));
        }
        if !size.is_multiple_of(4) {
            let reason = format!("the wgpu buffer has {size} bytes, which is not a multiple of 4");
            return Err(Error::invalid(reason));
        }
        self.check_usable("the wgpu buffer", |encoder| {
            encoder.clear_buffer(&buffer, 0, None);
            // Only the queue asks whether it is mapped.
            self.gpu.queue.write_buffer(&buffer, 0, &[]);
        })?;
        Ok(Arc::new(DeviceBuffer { buffer, is_shared: true.into() }))
    }

    pub fn import_texture(
        &self,
        texture: wgpu::Texture,
        format: Format,
        kind: ImageKind,
    ) -> Result<(Handle, ImageShape)> {
        let refuse = |why: String| Err(Error::invalid(format!("the wgpu texture {why}")));
        let (theirs, needed) = (texture.format(), super::formats::format(format));
        let size = [texture.width(), texture.height(), texture.depth_or_array_layers()];
        if theirs != needed {
            return refuse(format!(
                "is of {theirs:?}, but an image of {format:?} needs {needed:?}"
            ));
        }
        let dimensions = kind.coordinates();
        if texture.dimension() != image::dimension(kind) || (dimensions == 2 && size[2] != 1) {
            return refuse(format!("is not a single image of {dimensions} dimensions"));
        }
        if texture.sample_count() != 1 {
            return refuse("has several samples in each texel".into());
        }
        self.check_usable("the wgpu texture", |encoder| {
            let state = wgpu::TextureUses::COPY_SRC;
            let transition = wgpu::TextureTransition { texture: &texture, selector: None, state };
            encoder.transition_resources([].into_iter(), [transition].into_iter());
        })?;
        let shape = ImageShape::plain(format, kind, size);
        let image = self.gpu.attempt("the wgpu texture", |_| DeviceImage::over(texture, shape))?;
        Ok((Arc::new(image), shape))
    }

    /// Gives the application a span that is not empty, and starts the work queued so far.
    pub fn export_buffer<'a>(&self, span: Span<'a>) -> Result<wgpu::BufferSlice<'a>> {
        let DeviceBuffer { buffer, is_shared } = downcast(span.buffer);
        is_shared.store(true, Relaxed);
        self.stream.flush().map(|()| buffer.slice(span.offset..span.offset + span.bytes))
    }

    /// Gives the application an image, and starts the work queued so far.
    pub fn export_texture<'a>(&self, image: &'a Handle) -> Result<&'a wgpu::Texture> {
        self.stream.flush().map(|()| &image::of(image).texture)
    }

    /// wgpu tells whose a buffer or texture is only by refusing a command, so this encodes one that
    /// is never submitted.
    fn check_usable(
        &self,
        subject: &str,
        name_it: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<()> {
        self.gpu.health.check()?;
        let encoded = self.gpu.attempt(subject, |device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            name_it(&mut encoder);
            encoder.finish();
        });
        encoded.map_err(|error| match error {
            Error::Driver { reason, .. } => Error::invalid(format!(
                "{subject} is another device's, or is mapped or no longer valid: {reason}"
            )),
            other => other,
        })
    }
}

/// Another device's queue would send its errors to that device's handler.
#[cfg(not(target_family = "wasm"))]
fn check_queue(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<()> {
    let (Some(device), Some(queue)) = (device.as_core(), queue.as_core()) else { return Ok(()) };
    if device.get_queue().is_some_and(|own| Arc::ptr_eq(&own, &queue)) {
        return Ok(());
    }
    Err(Error::WrongDevice { subject: "the wgpu queue".into() })
}
