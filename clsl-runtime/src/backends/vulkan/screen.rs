//! A window's swapchain, into which an image is blitted.
//!
//! The host waits for each of the swapchain's images, so that no batch has to wait for a semaphore.

use super::Vulkan;
use super::barrier::Phase;
use super::gpu::{Gpu, Owned, explain};
use super::image::{DeviceImage, GENERAL, change_layout};
use super::recorder::{Recorder, whole};
use super::texels::Place;
use crate::backends::contract::{Backend, Handle, Screen, Showing, Window, downcast};
use crate::common::{Error, Result};
use ash::{khr, vk};
use raw_window_handle::{RawDisplayHandle as Display, RawWindowHandle as Raw};
use std::{any::Any, sync::Arc};
use vulkano::VulkanObject;
use vulkano::swapchain::Surface;

const SUBJECT: &str = "a window's images";
/// A compositor may keep every image of a window that is hidden.
const PATIENCE_NANOSECONDS: u64 = 250_000_000;

struct VulkanScreen {
    chain: Option<Chain>,
    surface: Arc<Surface>,
    surfaces: khr::surface::Instance,
    swapchains: khr::swapchain::Device,
    arrived: Owned<vk::Fence>,
    gpu: Arc<Gpu>,
}

struct Chain {
    raw: Owned<vk::SwapchainKHR>,
    /// Each with what tells the system that it is ready to be shown.
    images: Vec<(vk::Image, Owned<vk::Semaphore>)>,
    extent: vk::Extent2D,
    /// The size and the kind of image that it was made for, unless it has been found to be stale.
    made_for: Option<([u32; 2], bool)>,
}

/// Why a frame was not shown.
enum Setback {
    Code(vk::Result),
    Hidden,
    Error(Error),
}

impl Vulkan {
    pub(super) fn open_screen(&self, window: &Arc<dyn Window>) -> Result<Box<dyn Screen>> {
        let (gpu, device) = (self.gpu.clone(), self.gpu.device());
        let refuse = |why: String| Error::NoDisplay {
            reason: format!("{} cannot show images in this window: {why}", gpu.info.name),
        };
        if !device.enabled_extensions().khr_swapchain {
            return Err(refuse("it lacks VK_KHR_swapchain".into()));
        }
        let handles = window
            .window_handle()
            .and_then(|it| Ok((it.as_raw(), window.display_handle()?.as_raw())));
        if !is_known(handles.map_err(|error| refuse(error.to_string()))?) {
            return Err(refuse("Vulkan has no surface for its kind".into()));
        }
        // SAFETY: whoever has a screen keeps its window for longer.
        let surface = unsafe { Surface::from_window_ref(device.instance().clone(), window) };
        let surface = surface.map_err(|error| refuse(explain(&error)))?;
        let family = gpu.queue.queue_family_index();
        if !device
            .physical_device()
            .surface_support(family, &surface)
            .map_err(|error| refuse(explain(&error)))?
        {
            return Err(refuse(
                "the window is gone, or is on a display that its queue does not reach".into(),
            ));
        }
        let (entry, instance) = loaders(&gpu);
        // SAFETY: the description is complete.
        let fence = unsafe { gpu.raw.create_fence(&Default::default(), None) };
        Ok(Box::new(VulkanScreen {
            chain: None,
            surface,
            surfaces: khr::surface::Instance::new(&entry, &instance),
            swapchains: khr::swapchain::Device::new(&instance, &gpu.raw),
            arrived: gpu.own(fence, gpu.raw.fp_v1_0().destroy_fence, SUBJECT)?,
            gpu,
        }))
    }
}

/// Vulkano panics on any others.
fn is_known(handles: (Raw, Display)) -> bool {
    match handles {
        (Raw::Xlib(_), Display::Xlib(display)) => display.display.is_some(),
        (Raw::Xcb(_), Display::Xcb(display)) => display.connection.is_some(),
        (Raw::Win32(window), Display::Windows(_)) => window.hinstance.is_some(),
        (Raw::Wayland(_), Display::Wayland(_)) | (Raw::AndroidNdk(_), Display::Android(_)) => true,
        (Raw::AppKit(_) | Raw::UiKit(_), _) => cfg!(target_vendor = "apple"),
        _ => false,
    }
}

/// What ash needs, to load the functions of extensions.
fn loaders(gpu: &Gpu) -> (ash::Entry, ash::Instance) {
    let (instance, fns) = (gpu.device().instance(), gpu.device().instance().fns());
    let library = instance.library();
    let load = |name: &std::ffi::CStr| {
        // SAFETY: the instance is the library's, and the name ends with a zero.
        let found = unsafe { library.get_instance_proc_addr(instance.handle(), name.as_ptr()) };
        found.map_or(std::ptr::null(), |function| function as *const _)
    };
    let statics = ash::StaticFn::load(load);
    let entry =
        ash::Entry::from_parts_1_1(statics, library.fns().v1_0.clone(), library.fns().v1_1.clone());
    (
        entry,
        ash::Instance::from_parts_1_3(
            instance.handle(),
            fns.v1_0.clone(),
            fns.v1_1.clone(),
            fns.v1_3.clone(),
        ),
    )
}

impl Screen for VulkanScreen {
    fn show(&mut self, backend: &dyn Backend, image: &Handle, size: [u32; 2]) -> Result<Showing> {
        let vulkan = (backend as &dyn Any).downcast_ref().expect("a screen is its own device's");
        match self.try_to_show(vulkan, image, size) {
            Ok(()) => Ok(Showing::Shown),
            Err(Setback::Hidden | Setback::Code(vk::Result::TIMEOUT | vk::Result::NOT_READY)) => {
                Ok(Showing::Hidden)
            }
            Err(Setback::Code(vk::Result::ERROR_OUT_OF_DATE_KHR)) => {
                self.chain.iter_mut().for_each(|chain| chain.made_for = None);
                Ok(Showing::Outdated)
            }
            Err(Setback::Code(vk::Result::ERROR_SURFACE_LOST_KHR)) => Ok(Showing::Lost),
            Err(Setback::Code(code)) => self.gpu.check(Err(code), SUBJECT),
            Err(Setback::Error(error)) => Err(error),
        }
    }
}

impl VulkanScreen {
    fn try_to_show(
        &mut self,
        vulkan: &Vulkan,
        image: &Handle,
        size: [u32; 2],
    ) -> Result<(), Setback> {
        let format = downcast::<DeviceImage>(image).shape.format;
        let wanted = (size, format.is_srgb());
        if self.chain.as_ref().is_none_or(|chain| chain.made_for != Some(wanted)) {
            self.drop_chain();
            self.chain = Some(self.new_chain(wanted)?);
        }
        // The work can start while this thread waits.
        vulkan.flush()?;
        let (gpu, chain) = (&*self.gpu, self.chain.as_mut().expect("one has been made"));
        let (swapchain, fence) = ([chain.raw.handle], [self.arrived.handle]);
        // SAFETY: only this screen has the swapchain and the fence, which is left reset.
        let (index, was_stale) = unsafe {
            let acquired = self.swapchains.acquire_next_image(
                swapchain[0],
                PATIENCE_NANOSECONDS,
                vk::Semaphore::null(),
                fence[0],
            )?;
            gpu.raw.wait_for_fences(&fence, true, u64::MAX)?;
            gpu.raw.reset_fences(&fence)?;
            acquired
        };
        let (target, ready) = &chain.images[index as usize];
        let filter = if vulkan.format_abilities(format).filters {
            vk::Filter::LINEAR
        } else {
            vk::Filter::NEAREST
        };
        vulkan
            .stream
            .add(|recorder| recorder.blit_to_window(image, *target, chain.extent, filter))?;
        vulkan.flush()?;
        let (ready, index, queue) = ([ready.handle], [index], gpu.queue.handle());
        let signal = [vk::SubmitInfo::default().signal_semaphores(&ready)];
        let present = vk::PresentInfoKHR::default()
            .wait_semaphores(&ready)
            .swapchains(&swapchain)
            .image_indices(&index);
        // SAFETY: `with` locks the queue. The semaphore is signalled after all that was submitted
        // before, and the image's last showing, which waited for it, has ended.
        let is_stale = gpu.queue.with(|_| unsafe {
            gpu.raw.queue_submit(queue, &signal, vk::Fence::null())?;
            self.swapchains.queue_present(queue, &present)
        })?;
        if was_stale || is_stale {
            chain.made_for = None;
        }
        Ok(())
    }

    /// A blit encodes for sRGB just where it decoded, so the bytes on the screen are the image's.
    fn new_chain(
        &self,
        wanted @ ([width, height], is_srgb): ([u32; 2], bool),
    ) -> Result<Chain, Setback> {
        let (gpu, surface) = (&*self.gpu, self.surface.handle());
        let physical = gpu.device().physical_device().handle();
        // SAFETY: the surface and the device are of one instance.
        let (able, formats) = unsafe {
            let able = self.surfaces.get_physical_device_surface_capabilities(physical, surface)?;
            (able, self.surfaces.get_physical_device_surface_formats(physical, surface)?)
        };
        let (least, most) = (able.min_image_extent, able.max_image_extent);
        let extent = match able.current_extent {
            vk::Extent2D { width: u32::MAX, .. } => vk::Extent2D {
                width: width.max(least.width).min(most.width),
                height: height.max(least.height).min(most.height),
            },
            extent => extent,
        };
        if extent.width == 0 || extent.height == 0 {
            return Err(Setback::Hidden);
        }
        let suitable = match is_srgb {
            true => [vk::Format::B8G8R8A8_SRGB, vk::Format::R8G8B8A8_SRGB],
            false => [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8B8A8_UNORM],
        };
        let (usage, space) = (vk::ImageUsageFlags::TRANSFER_DST, vk::ColorSpaceKHR::SRGB_NONLINEAR);
        let found =
            formats.iter().find(|it| suitable.contains(&it.format) && it.color_space == space);
        let Some(found) = found.filter(|_| able.supported_usage_flags.contains(usage)) else {
            let reason = format!("{} cannot copy 8-bit colours to this window", gpu.info.name);
            return Err(Error::NoDisplay { reason }.into());
        };
        // The lowest bit is for a window that is opaque.
        let alphas = able.supported_composite_alpha.as_raw();
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(able.min_image_count.max(if able.max_image_count == 1 {
                1
            } else {
                2
            }))
            .image_format(found.format)
            .image_color_space(space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(
                match able.supported_transforms.contains(vk::SurfaceTransformFlagsKHR::IDENTITY) {
                    true => vk::SurfaceTransformFlagsKHR::IDENTITY,
                    false => able.current_transform,
                },
            )
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(alphas & alphas.wrapping_neg()))
            .present_mode(vk::PresentModeKHR::FIFO)
            .clipped(true);
        // SAFETY: the surface offers all of that, and has no other swapchain.
        let created = unsafe { self.swapchains.create_swapchain(&info, None) }?;
        let raw = gpu.own(Ok(created), self.swapchains.fp().destroy_swapchain_khr, SUBJECT)?;
        let with_semaphore = |image| {
            // SAFETY: the description is complete.
            let created = unsafe { gpu.raw.create_semaphore(&Default::default(), None) };
            Ok((image, gpu.own(created, gpu.raw.fp_v1_0().destroy_semaphore, SUBJECT)?))
        };
        // SAFETY: the swapchain is this device's.
        let images = unsafe { self.swapchains.get_swapchain_images(created) }?;
        let images = images.into_iter().map(with_semaphore).collect::<Result<_>>()?;
        Ok(Chain { raw, images, extent, made_for: Some(wanted) })
    }

    /// Every blit has been submitted, so once the queue is idle nothing uses the swapchain.
    fn drop_chain(&mut self) {
        if let Some(chain) = self.chain.take() {
            // Only a lost device fails this, and nothing runs on one.
            let _ = self.gpu.queue.with(|mut queue| queue.wait_idle());
            drop(chain);
        }
    }
}

impl Drop for VulkanScreen {
    fn drop(&mut self) {
        self.drop_chain();
    }
}

impl Recorder<'_> {
    fn blit_to_window(
        &mut self,
        image: &Handle,
        target: vk::Image,
        extent: vk::Extent2D,
        filter: vk::Filter,
    ) {
        use vk::{ImageLayout as Layout, PipelineStageFlags as Stages};
        self.touch([(whole(image), Phase::Transfer, false)].into_iter());
        let source = Place::of(image, downcast::<DeviceImage>(image).shape.level(0));
        let corner = vk::Offset3D { x: extent.width as i32, y: extent.height as i32, z: 1 };
        let region =
            vk::ImageBlit::default().src_subresource(source.layers).src_offsets(source.corners());
        let region =
            [region.dst_subresource(source.layers).dst_offsets([vk::Offset3D::default(), corner])];
        let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let (change, write) = (
            change_layout(target, range.level_count(1).layer_count(1)),
            vk::AccessFlags::TRANSFER_WRITE,
        );
        let before = [change.dst_access_mask(write).new_layout(Layout::TRANSFER_DST_OPTIMAL)];
        let after = [change
            .src_access_mask(write)
            .old_layout(Layout::TRANSFER_DST_OPTIMAL)
            .new_layout(Layout::PRESENT_SRC_KHR)];
        let (raw, commands, plain) =
            (&self.gpu.raw, self.sheet.commands, vk::DependencyFlags::empty());
        // SAFETY: the sheet is open and holds the image. The target has arrived, and its screen keeps it
        // until the queue is idle.
        unsafe {
            raw.cmd_pipeline_barrier(
                commands,
                Stages::ALL_COMMANDS,
                Stages::TRANSFER,
                plain,
                &[],
                &[],
                &before,
            );
            raw.cmd_blit_image(
                commands,
                source.image,
                GENERAL,
                target,
                Layout::TRANSFER_DST_OPTIMAL,
                &region,
                filter,
            );
            raw.cmd_pipeline_barrier(
                commands,
                Stages::TRANSFER,
                Stages::ALL_COMMANDS,
                plain,
                &[],
                &[],
                &after,
            );
        }
    }
}

impl From<vk::Result> for Setback {
    fn from(code: vk::Result) -> Setback {
        Setback::Code(code)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Setback {
        Setback::Error(error)
    }
}
