//! Render passes, one for each set of formats, and the framebuffers that give them images.

use super::Vulkan;
use super::formats::vulkano_format;
use super::gpu::{Gpu, Owned};
use super::image::{DeviceImage, GENERAL};
use crate::backends::contract::{Attachments, Formats, downcast};
use crate::common::{Result, check_limit, lock};
use ash::vk;
use clsl_ir::Format;
use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex};

const SUBJECT: &str = "the images to draw on";

type RenderPass = Arc<Owned<vk::RenderPass>>;

#[derive(Default)]
pub(super) struct RenderPasses(Mutex<HashMap<Formats, RenderPass>>);

pub(super) struct Framebuffer {
    pub raw: Owned<vk::Framebuffer>,
    pub render_pass: RenderPass,
}

impl RenderPasses {
    pub fn get(&self, gpu: &Gpu, formats: Formats) -> Result<RenderPass> {
        match lock(&self.0).entry(formats) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(new) => Ok(new.insert(Arc::new(create(gpu, formats)?)).clone()),
        }
    }
}

/// A pass that loads and stores its images. Barriers outside it order it with other work.
fn create(gpu: &Gpu, formats: Formats) -> Result<Owned<vk::RenderPass>> {
    let describe = |format| {
        vk::AttachmentDescription::default()
            .format(vulkano_format(format).into())
            .samples(vk::SampleCountFlags::from_raw(formats.samples))
            .load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)
            .initial_layout(GENERAL)
            .final_layout(GENERAL)
    };
    let all = formats.colors().chain(formats.has_depth.then_some(Format::Depth));
    let attachments: Vec<_> = all.map(describe).collect();
    let refer = |attachment| vk::AttachmentReference { attachment, layout: GENERAL };
    let references: Vec<_> = (0..attachments.len() as u32).map(refer).collect();
    let (colors, depth) = references.split_at(formats.colors().count());
    let mut subpass = [vk::SubpassDescription::default().color_attachments(colors)];
    if let [depth] = depth {
        subpass[0] = subpass[0].depth_stencil_attachment(depth);
    }
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpass);
    // SAFETY: the formats are those of images that were made to be attachments.
    let created = unsafe { gpu.raw.create_render_pass(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_render_pass, SUBJECT)
}

impl Vulkan {
    pub(super) fn framebuffer(&self, attachments: &Attachments) -> Result<Framebuffer> {
        let (gpu, [width, height]) = (&*self.gpu, attachments.size);
        let properties = gpu.device().physical_device().properties();
        for (side, allowed, limit, name) in [
            (width, properties.max_framebuffer_width, "maxFramebufferWidth", "width"),
            (height, properties.max_framebuffer_height, "maxFramebufferHeight", "height"),
        ] {
            check_limit(side.into(), allowed, limit, || {
                format!("the {name} of the image to draw on")
            })?;
        }
        let render_pass = self.render_passes.get(gpu, attachments.formats())?;
        let views =
            attachments.all().map(|it| downcast::<DeviceImage>(it.image).view(gpu, it.facet));
        let views = views.collect::<Result<Vec<_>>>()?;
        let info = vk::FramebufferCreateInfo::default().render_pass(render_pass.handle);
        let info = info.attachments(&views).width(width).height(height).layers(1);
        // SAFETY: the views are of this size, and the render pass was made for their formats.
        let created = unsafe { gpu.raw.create_framebuffer(&info, None) };
        let raw = gpu.own(created, gpu.raw.fp_v1_0().destroy_framebuffer, SUBJECT)?;
        Ok(Framebuffer { raw, render_pass })
    }
}
