//! Records a draw: one render pass, ordered with other work by what it touches.

use super::batch::SCRATCH_ALIGNMENT;
use super::descriptors::{Descriptor, Slot, span_of};
use super::gpu::{Gpu, Owned};
use super::memory::{DeviceBuffer, raw_buffer};
use super::pace::Work;
use super::pipeline::{GraphicsPipeline, StageKernel};
use super::recorder::{Recorder, whole};
use super::{Vulkan, barrier::Phase, image::DeviceImage};
use crate::backends::contract::{Draw, Handle, StageLaunch, downcast};
use crate::common::{Error, Result, check_limit};
use ash::vk;
use std::sync::Arc;
use vulkano::buffer::BufferUsage;

const BIND_POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

impl Vulkan {
    pub(super) fn render(&self, pass: &Draw) -> Result<()> {
        check_indices(pass)?;
        let pipeline = GraphicsPipeline::of(&self.gpu, pass)?;
        let framebuffer = create_framebuffer(&self.gpu, &pipeline, pass)?;
        let describe = |stage: &StageLaunch| -> Result<Vec<_>> {
            let describe = |bound| Descriptor::new(&self.gpu, &self.samplers, bound);
            stage.bindings.iter().map(describe).collect()
        };
        let descriptors = [describe(&pass.stages[0])?, describe(&pass.stages[1])?];
        let staged =
            |stage: &StageLaunch| size_of_val(stage.block).next_multiple_of(SCRATCH_ALIGNMENT);
        let [width, height, _] = pass.attachments.shape.size.map(|side| side as usize);
        let factors = [pass.shapes.vertices, pass.shapes.instances, width, height];
        let size = factors.iter().map(|&factor| factor.max(1) as f32).product();
        let work = Work { cost: &pipeline.cost, size };
        self.stream.record_work(
            Some(work),
            0,
            pass.stages.iter().map(staged).sum(),
            |recorder| {
                recorder.bind_stages(&pipeline, pass, descriptors)?;
                recorder.touch_pass(pass);
                recorder.run_pass(&pipeline, framebuffer.handle, pass);
                recorder.hold(&(Arc::new(framebuffer) as Handle));
                Ok(())
            },
        )?;
        Ok(())
    }
}

/// Only a buffer that an application made can lack the usage.
fn check_indices(pass: &Draw) -> Result<()> {
    let usage = pass.indices.map(|(span, _)| downcast::<DeviceBuffer>(span.buffer).buffer.usage());
    if usage.is_none_or(|usage| usage.contains(BufferUsage::INDEX_BUFFER)) {
        return Ok(());
    }
    Err(Error::invalid("the vulkano buffer that holds the indices lacks the usage INDEX_BUFFER"))
}

fn area(pass: &Draw) -> vk::Rect2D {
    let [width, height, _] = pass.attachments.shape.size;
    vk::Extent2D { width, height }.into()
}

fn create_framebuffer(
    gpu: &Gpu,
    pipeline: &GraphicsPipeline,
    pass: &Draw,
) -> Result<Owned<vk::Framebuffer>> {
    let vk::Extent2D { width, height } = area(pass).extent;
    let properties = gpu.device().physical_device().properties();
    for (side, allowed, limit, name) in [
        (width, properties.max_framebuffer_width, "maxFramebufferWidth", "width"),
        (height, properties.max_framebuffer_height, "maxFramebufferHeight", "height"),
    ] {
        check_limit(side.into(), allowed, limit, || format!("the {name} of the image to draw on"))?;
    }
    let images = pass.attachments.images().map(downcast::<DeviceImage>);
    let views: Vec<_> = images.map(|image| image.view.handle).collect();
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pipeline.render_pass.handle)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(1);
    // SAFETY: the images are of this size, and the render pass was made for their formats.
    let created = unsafe { gpu.raw.create_framebuffer(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_framebuffer, "the images to draw on")
}

impl Recorder<'_> {
    fn bind_stages(
        &mut self,
        pipeline: &Arc<GraphicsPipeline>,
        pass: &Draw,
        descriptors: [Vec<Descriptor>; 2],
    ) -> Result<()> {
        self.hold(&(pipeline.clone() as Handle));
        pass.stages.iter().for_each(|stage| self.hold(stage.kernel));
        self.sheet.pipeline = vk::Pipeline::null();
        self.sheet.sets.forget_last();
        // SAFETY: the sheet is open, and holds the pipeline.
        unsafe {
            self.gpu.raw.cmd_bind_pipeline(self.sheet.commands, BIND_POINT, pipeline.raw.handle)
        };
        for (stage, mut descriptors) in pass.stages.iter().zip(descriptors) {
            let kernel: &StageKernel = downcast(stage.kernel);
            descriptors.push(self.stage_block(kernel.stage, stage.block));
            let (pipeline_layout, set) = (pipeline.layout.handle, kernel.stage.set());
            self.bind(
                Slot { bind_point: BIND_POINT, pipeline_layout, set },
                &kernel.set,
                descriptors,
            )?;
        }
        Ok(())
    }

    fn touch_pass(&mut self, pass: &Draw) {
        let bindings = pass.stages.iter().flat_map(|stage| stage.bindings);
        let bound = bindings.map(|bound| (span_of(bound), bound.writable));
        let indices = pass.indices.map(|(span, _)| (span, false));
        let attachments = pass.attachments.images().map(|image| (whole(image), true));
        let all = bound.chain(indices).chain(attachments);
        self.touch(all.map(|(span, writes)| (span, Phase::Graphics, writes)));
    }

    fn run_pass(&mut self, pipeline: &GraphicsPipeline, framebuffer: vk::Framebuffer, pass: &Draw) {
        let (raw, commands, area) = (&self.gpu.raw, self.sheet.commands, area(pass));
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pipeline.render_pass.handle)
            .framebuffer(framebuffer)
            .render_area(area);
        let (width, height) = (area.extent.width as f32, area.extent.height as f32);
        let viewport = vk::Viewport { width, height, max_depth: 1.0, ..Default::default() };
        let (clears, whole) = (clears(pass), vk::ClearRect::default().rect(area).layer_count(1));
        let (vertices, instances) = (pass.shapes.vertices as u32, pass.shapes.instances as u32);
        // SAFETY: the sheet is open, and the pipeline is bound with all its inputs. The indices are
        // within their buffer, and whatever they hold, the shader checks each read that they lead to.
        unsafe {
            raw.cmd_set_viewport(commands, 0, &[viewport]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            if !clears.is_empty() {
                raw.cmd_clear_attachments(commands, &clears, &[whole]);
            }
            if let Some((span, size)) = pass.indices {
                let ty = if size == 2 { vk::IndexType::UINT16 } else { vk::IndexType::UINT32 };
                raw.cmd_bind_index_buffer(commands, raw_buffer(span.buffer), span.offset, ty);
                raw.cmd_draw_indexed(commands, vertices, instances, 0, 0, 0);
            } else if !pass.shapes.is_empty() {
                raw.cmd_draw(commands, vertices, instances, 0, 0);
            }
            raw.cmd_end_render_pass(commands);
        }
    }
}

fn clears(Draw { attachments, .. }: &Draw) -> Vec<vk::ClearAttachment> {
    let clear = |aspect_mask, clear_value| vk::ClearAttachment {
        aspect_mask,
        color_attachment: 0,
        clear_value,
    };
    let color = attachments.clear_color.map(|uint32| {
        clear(vk::ImageAspectFlags::COLOR, vk::ClearValue { color: vk::ClearColorValue { uint32 } })
    });
    let farthest = vk::ClearValue { depth_stencil: super::image::FARTHEST };
    let depth = attachments.clears_depth.then(|| clear(vk::ImageAspectFlags::DEPTH, farthest));
    color.into_iter().chain(depth).collect()
}
