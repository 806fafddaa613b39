//! A window's surface, over which an image is drawn.

use super::render::ColorTarget;
use super::{Wgpu, image};
use crate::backends::contract::{Backend, Facet, Handle, Screen, Showing, Window};
use crate::common::{Error, Result};
use std::{any::Any, sync::Arc};
use wgpu::{CurrentSurfaceTexture as Current, TextureFormat};

const SUBJECT: &str = "a window's images";

struct WgpuScreen {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    /// Whether the surface has been given that, and has not been found to be stale.
    is_configured: bool,
}

impl Wgpu {
    pub(super) fn open_screen(&self, window: Arc<dyn Window>) -> Result<Box<dyn Screen>> {
        let name = &self.abilities.info.name;
        let refuse = |why: String| Error::NoDisplay {
            reason: format!("{name} cannot show images in this window: {why}"),
        };
        let (instance, adapter) = self.gpu.origin.as_ref().ok_or_else(|| {
            Error::invalid(
                "a device from `from_wgpu` has no surfaces of its own. Make one with its wgpu instance, \
                 and give each frame's texture to `image_from_wgpu`",
            )
        })?;
        let surface = instance.create_surface(window).map_err(|error| refuse(error.to_string()))?;
        // The shader encodes for sRGB where it must, so the bytes on the screen are the image's.
        let is_plain = |it: &TextureFormat| {
            matches!(it, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm)
        };
        let format = surface.get_capabilities(adapter).formats.into_iter().find(is_plain);
        let (format, usual) = format
            .zip(surface.get_default_config(adapter, 1, 1))
            .ok_or_else(|| refuse("it offers that no 8-bit colours".into()))?;
        let configuration =
            wgpu::SurfaceConfiguration { format, present_mode: wgpu::PresentMode::Fifo, ..usual };
        Ok(Box::new(WgpuScreen { surface, configuration, is_configured: false }))
    }
}

impl Screen for WgpuScreen {
    fn show(&mut self, backend: &dyn Backend, image: &Handle, size: [u32; 2]) -> Result<Showing> {
        let wgpu: &Wgpu =
            (backend as &dyn Any).downcast_ref().expect("a screen is its own device's");
        let (gpu, image, WgpuScreen { surface, configuration, is_configured }) =
            (&wgpu.gpu, image::of(image), self);
        image.check_usage(wgpu::TextureUsages::TEXTURE_BINDING)?;
        // The work can start while this thread waits.
        wgpu.flush()?;
        if !*is_configured || size != [configuration.width, configuration.height] {
            [configuration.width, configuration.height] = size;
            // wgpu says only in words that a surface is lost.
            *is_configured =
                gpu.attempt(SUBJECT, |device| surface.configure(device, configuration)).is_ok();
            if !*is_configured {
                return gpu.health.check().map(|()| Showing::Lost);
            }
        }
        let frame = match gpu.attempt(SUBJECT, |_| surface.get_current_texture())? {
            Current::Success(frame) => frame,
            Current::Suboptimal(frame) => {
                *is_configured = false;
                frame
            }
            Current::Timeout | Current::Occluded => return Ok(Showing::Hidden),
            Current::Outdated => {
                *is_configured = false;
                return Ok(Showing::Outdated);
            }
            Current::Lost | Current::Validation => return Ok(Showing::Lost),
        };
        let target = ColorTarget::cleared(
            gpu.attempt(SUBJECT, |_| frame.texture.create_view(&Default::default()))?,
        );
        let (source, target) =
            (wgpu.view(image, Facet::Level(0))?, (target, size, configuration.format));
        wgpu.stream.start(vec![wgpu.stretching(
            &source,
            target,
            image.shape.format.is_srgb(),
        )?])?;
        // If the window has just changed, that is found again with the next frame.
        *is_configured &= gpu.attempt(SUBJECT, |_| gpu.queue.present(frame)).is_ok();
        gpu.health.check().map(|()| Showing::Shown)
    }
}
