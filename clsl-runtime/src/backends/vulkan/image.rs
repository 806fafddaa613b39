//! Images, which stay in the general layout all their lives, and their views.

use super::Vulkan;
use super::barrier::Phase;
use super::formats::{usage, vulkano_format};
use super::gpu::{Gpu, Owned};
use super::hazards::History;
use super::memory::{Charge, device_memory};
use super::recorder::{self, Recorder};
use crate::backends::contract::{Facet, Handle, ImageShape, downcast};
use crate::common::{Result, lock};
use ash::vk;
use clsl_ir::{Format, ImageKind};
use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex};
use vulkano::VulkanObject;
use vulkano::image::{Image, ImageCreateFlags, ImageCreateInfo, ImageType, SampleCount};

pub(super) const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// What an image's [`Handle`] holds.
pub(super) struct DeviceImage {
    whole: Owned<vk::ImageView>,
    /// The other views that have been used.
    views: Mutex<HashMap<Facet, Owned<vk::ImageView>>>,
    pub image: Arc<Image>,
    pub shape: ImageShape,
    pub history: History,
    _charge: Charge,
}

impl Vulkan {
    pub(super) fn allocate_image(&self, shape: ImageShape) -> Result<Handle> {
        let gpu = &*self.gpu;
        let subject =
            format!("an image of size {:?}", &shape.size[..shape.kind.coordinates() as usize]);
        let (image, charge) =
            self.allocate(shape.bytes(), &subject, || create(gpu, shape, &subject))?;
        let (whole, (views, history)) =
            (create_view(gpu, &image, shape, Facet::Whole)?, Default::default());
        let handle: Handle =
            Arc::new(DeviceImage { whole, views, image, shape, history, _charge: charge });
        self.stream.add(|recorder| recorder.clear_new_image(&handle))?;
        Ok(handle)
    }
}

impl DeviceImage {
    /// A view that lasts as long as the image.
    pub fn view(&self, gpu: &Gpu, facet: Facet) -> Result<vk::ImageView> {
        if self.shape.is_whole(facet) {
            return Ok(self.whole.handle);
        }
        match lock(&self.views).entry(facet) {
            Entry::Occupied(known) => Ok(known.get().handle),
            Entry::Vacant(new) => {
                Ok(new.insert(create_view(gpu, &self.image, self.shape, facet)?).handle)
            }
        }
    }

    pub fn raw(&self) -> vk::Image {
        self.image.handle()
    }
}

pub(super) fn aspect(format: Format) -> vk::ImageAspectFlags {
    if format == Format::Depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

fn range(shape: ImageShape, facet: Facet) -> vk::ImageSubresourceRange {
    let all = vk::ImageSubresourceRange::default().aspect_mask(aspect(shape.format));
    let all = all.level_count(shape.levels).layer_count(shape.layers());
    match facet {
        Facet::Whole => all,
        Facet::Level(level) => all.base_mip_level(level).level_count(1),
        Facet::Layer { level, layer } => {
            all.base_mip_level(level).level_count(1).base_array_layer(layer).layer_count(1)
        }
    }
}

fn create_view(
    gpu: &Gpu,
    image: &Image,
    shape: ImageShape,
    facet: Facet,
) -> Result<Owned<vk::ImageView>> {
    let ty = match (shape.kind, facet) {
        (ImageKind::Flat, _) | (_, Facet::Layer { .. }) => vk::ImageViewType::TYPE_2D,
        (ImageKind::Volume, _) => vk::ImageViewType::TYPE_3D,
        (ImageKind::Cube, Facet::Whole) => vk::ImageViewType::CUBE,
        (ImageKind::Array | ImageKind::Cube, _) => vk::ImageViewType::TYPE_2D_ARRAY,
    };
    let info = vk::ImageViewCreateInfo::default().image(image.handle()).view_type(ty);
    let info = info.format(image.format().into()).subresource_range(range(shape, facet));
    // SAFETY: the view has the image's own format, and a type and a range that suit its kind.
    let created = unsafe { gpu.raw.create_image_view(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_image_view, "a view of an image")
}

/// Vulkano refuses an image that the device cannot have.
fn create(gpu: &Gpu, shape: ImageShape, subject: &str) -> Result<Arc<Image>> {
    let (ImageShape { kind, size: [width, height, depth], .. }, is_volume) =
        (shape, shape.kind == ImageKind::Volume);
    let image = ImageCreateInfo {
        flags: if kind == ImageKind::Cube {
            ImageCreateFlags::CUBE_COMPATIBLE
        } else {
            ImageCreateFlags::empty()
        },
        image_type: if is_volume { ImageType::Dim3d } else { ImageType::Dim2d },
        format: vulkano_format(shape.format),
        extent: [width, height, if is_volume { depth } else { 1 }],
        array_layers: shape.layers(),
        mip_levels: shape.levels,
        samples: SampleCount::try_from(shape.samples)
            .expect("a count of samples is a power of two"),
        usage: usage(gpu, shape),
        ..Default::default()
    };
    let memory = device_memory(gpu);
    Image::new(gpu.allocator.clone(), image, memory).map_err(|error| gpu.error(&error, subject))
}

impl Recorder<'_> {
    fn clear_new_image(&mut self, handle: &Handle) {
        self.touch([(recorder::whole(handle), Phase::Transfer, true)].into_iter());
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        let image: &DeviceImage = downcast(handle);
        let (image, whole) = (image.raw(), range(image.shape, Facet::Whole));
        let layout = [change_layout(image, whole)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(GENERAL)];
        let (from, to) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
        // SAFETY: the sheet is open and holds the image, which nothing has used yet.
        unsafe {
            raw.cmd_pipeline_barrier(commands, from, to, Default::default(), &[], &[], &layout);
            if whole.aspect_mask == vk::ImageAspectFlags::DEPTH {
                let farthest = vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 };
                raw.cmd_clear_depth_stencil_image(commands, image, GENERAL, &farthest, &[whole]);
            } else {
                raw.cmd_clear_color_image(commands, image, GENERAL, &Default::default(), &[whole]);
            }
        }
    }
}

/// A barrier that takes an image out of the undefined layout.
pub(super) fn change_layout(
    image: vk::Image,
    range: vk::ImageSubresourceRange,
) -> vk::ImageMemoryBarrier<'static> {
    vk::ImageMemoryBarrier::default()
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(image)
        .subresource_range(range)
}
