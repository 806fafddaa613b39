//! Images, which stay in the general layout all their lives, and samplers.

use super::Vulkan;
use super::barrier::Phase;
use super::gpu::{Gpu, Owned};
use super::hazards::History;
use super::memory::{Charge, device_memory};
use super::recorder::{self, Recorder};
use crate::backends::contract::{Handle, ImageShape, downcast};
use crate::common::{Error, Filter, Result, Wrap, lock};
use ash::vk;
use clsl_ir::Format;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use vulkano::VulkanObject;
use vulkano::format::FormatFeatures;
use vulkano::image::{Image, ImageCreateInfo, ImageType, ImageUsage};

/// What a depth image is cleared to.
pub(super) const FARTHEST: vk::ClearDepthStencilValue =
    vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 };

/// What an image's [`Handle`] holds.
pub(super) struct DeviceImage {
    pub view: Owned<vk::ImageView>,
    pub image: Arc<Image>,
    pub shape: ImageShape,
    pub history: History,
    _charge: Charge,
}

#[derive(Default)]
pub(super) struct Samplers(Mutex<HashMap<(Filter, Wrap), Owned<vk::Sampler>>>);

impl Vulkan {
    pub(super) fn allocate_image(&self, shape: ImageShape, is_depth: bool) -> Result<Handle> {
        let gpu = &*self.gpu;
        let subject = format!("an image of size {:?}", &shape.size[..shape.dimensions as usize]);
        let (image, charge) =
            self.allocate(shape.bytes(), &subject, || create(gpu, shape, is_depth, &subject))?;
        let is_flat = shape.dimensions == 2;
        let info = vk::ImageViewCreateInfo::default()
            .image(image.handle())
            .view_type(if is_flat {
                vk::ImageViewType::TYPE_2D
            } else {
                vk::ImageViewType::TYPE_3D
            })
            .format(image.format().into())
            .subresource_range(whole(&image));
        // SAFETY: the view has the image's own type and format.
        let created = unsafe { gpu.raw.create_image_view(&info, None) };
        let view = gpu.own(created, gpu.raw.fp_v1_0().destroy_image_view, &subject)?;
        let history = History::default();
        let handle: Handle = Arc::new(DeviceImage { view, image, shape, history, _charge: charge });
        self.stream.add(|recorder| recorder.clear_new_image(&handle))?;
        Ok(handle)
    }
}

fn whole(image: &Image) -> vk::ImageSubresourceRange {
    let aspects = image.format().aspects().into();
    vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(1).layer_count(1)
}

fn create(gpu: &Gpu, shape: ImageShape, is_depth: bool, subject: &str) -> Result<Arc<Image>> {
    use vulkano::format::Format as Theirs;
    let format = match shape.format {
        _ if is_depth => Theirs::D32_SFLOAT,
        Format::Rgba8 => Theirs::R8G8B8A8_UNORM,
        Format::Rgba16f => Theirs::R16G16B16A16_SFLOAT,
        Format::Rgba32f => Theirs::R32G32B32A32_SFLOAT,
        Format::R32f => Theirs::R32_SFLOAT,
        Format::R32ui => Theirs::R32_UINT,
        Format::R32i => Theirs::R32_SINT,
    };
    // Vulkan requires all of these of our colour formats. Vulkano refuses a depth image that a
    // device cannot have.
    let usage = ImageUsage::TRANSFER_SRC | ImageUsage::TRANSFER_DST;
    let (image_type, usage) = match shape.dimensions {
        _ if is_depth => {
            (ImageType::Dim2d, usage | ImageUsage::SAMPLED | ImageUsage::DEPTH_STENCIL_ATTACHMENT)
        }
        2 => (
            ImageType::Dim2d,
            usage | ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::COLOR_ATTACHMENT,
        ),
        _ => (ImageType::Dim3d, usage | ImageUsage::STORAGE),
    };
    let image =
        ImageCreateInfo { image_type, format, extent: shape.size, usage, ..Default::default() };
    let memory = device_memory(gpu);
    Image::new(gpu.allocator.clone(), image, memory).map_err(|error| gpu.error(&error, subject))
}

impl Recorder<'_> {
    fn clear_new_image(&mut self, handle: &Handle) {
        self.touch([(recorder::whole(handle), Phase::Transfer, true)].into_iter());
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        let image = &downcast::<DeviceImage>(handle).image;
        let (image, whole, general) = (image.handle(), whole(image), vk::ImageLayout::GENERAL);
        let layout = [vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(general)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(whole)];
        let (from, to) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
        // SAFETY: the sheet is open and holds the image, which nothing has used yet.
        unsafe {
            raw.cmd_pipeline_barrier(commands, from, to, Default::default(), &[], &[], &layout);
            if whole.aspect_mask == vk::ImageAspectFlags::DEPTH {
                raw.cmd_clear_depth_stencil_image(commands, image, general, &FARTHEST, &[whole]);
            } else {
                raw.cmd_clear_color_image(commands, image, general, &Default::default(), &[whole]);
            }
        }
    }
}

impl DeviceImage {
    pub fn row_bytes(&self) -> usize {
        self.shape.size[0] as usize * self.shape.texel_bytes() as usize
    }

    /// The regions that pair whole rows, given as `bytes` of the packed image, with a buffer's bytes
    /// from `offset` on.
    pub fn regions(&self, bytes: Range<usize>, offset: u64) -> Vec<vk::BufferImageCopy> {
        let [width, height, _] = self.shape.size;
        let (row_bytes, rows) = (self.row_bytes(), height as usize);
        let (first, end) = (bytes.start / row_bytes, bytes.end / row_bytes);
        let layer = vk::ImageSubresourceLayers::default()
            .aspect_mask(whole(&self.image).aspect_mask)
            .layer_count(1);
        let region = |z: usize| {
            let (top, bottom) = (first.max(z * rows), end.min((z + 1) * rows));
            vk::BufferImageCopy::default()
                .buffer_offset(offset + ((top - first) * row_bytes) as u64)
                .image_subresource(layer)
                .image_offset(vk::Offset3D { x: 0, y: (top % rows) as i32, z: z as i32 })
                .image_extent(vk::Extent3D { width, height: (bottom - top) as u32, depth: 1 })
        };
        (first / rows..end.div_ceil(rows)).map(region).collect()
    }
}

impl Samplers {
    /// A sampler that lasts as long as the device.
    pub fn get(
        &self,
        gpu: &Gpu,
        image: &DeviceImage,
        filter: Filter,
        wrap: Wrap,
    ) -> Result<vk::Sampler> {
        let can_blend =
            image.image.format_features().contains(FormatFeatures::SAMPLED_IMAGE_FILTER_LINEAR);
        if filter == Filter::Linear && !can_blend {
            let (device, format) = (&gpu.info.name, image.shape.format);
            return Err(Error::invalid(format!(
                "{device} has no `Filter::Linear` for {format:?} images"
            )));
        }
        match lock(&self.0).entry((filter, wrap)) {
            Entry::Occupied(known) => Ok(known.get().handle),
            Entry::Vacant(new) => Ok(new.insert(create_sampler(gpu, filter, wrap)?).handle),
        }
    }
}

fn create_sampler(gpu: &Gpu, filter: Filter, wrap: Wrap) -> Result<Owned<vk::Sampler>> {
    let filter = match filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    };
    let wrap = match wrap {
        Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
        Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
    };
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    let info = info.address_mode_u(wrap).address_mode_v(wrap);
    // SAFETY: the description uses no optional feature.
    let created = unsafe { gpu.raw.create_sampler(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_sampler, "a sampler")
}
