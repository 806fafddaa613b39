//! Records a pass, ordered with other work by what it touches.
//!
//! Each draw's hidden blocks are staged with its batch, and reached by dynamic offsets. So a draw that
//! changes only its uniforms needs no new descriptors. When the batch's room for those runs out, the
//! pass goes on in the next.

use super::batch::{SCRATCH_ALIGNMENT, SCRATCH_BYTES};
use super::descriptors::{Descriptor, span_of};
use super::image::aspect;
use super::memory::{DeviceBuffer, raw_buffer};
use super::pace::Work;
use super::pipeline::{GraphicsPipeline, StageKernel};
use super::recorder::{Owner, Recorder, whole};
use super::render_pass::Framebuffer;
use super::{Vulkan, barrier::Phase};
use crate::backends::contract::{
    Attachment, Attachments, Draw, Handle, Pass, Rectangle, StageLaunch, downcast,
};
use crate::common::{Error, Result};
use ash::vk;
use std::ops::Range;
use std::sync::Arc;
use vulkano::buffer::BufferUsage;

const BIND_POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
/// Every device that takes several indirect draws in one command takes this many.
const MOST_INDIRECT_DRAWS: u64 = 65535;

/// All that a pass needs and that could be refused, made before any of it is recorded.
#[derive(Default)]
pub(super) struct Prepared {
    pipelines: Vec<Arc<GraphicsPipeline>>,
    descriptors: Vec<Descriptor>,
    /// For each draw, its pipeline, and the descriptors of each of its shaders.
    draws: Vec<(usize, [Range<usize>; 2])>,
}

/// What is bound for one stage.
#[derive(Clone, Copy)]
struct BoundStage<'a> {
    launch: &'a StageLaunch<'a>,
    set: vk::DescriptorSet,
    offset: u32,
}

impl Vulkan {
    pub(super) fn prepare(&self, pass: &Pass) -> Result<Prepared> {
        let (mut prepared, formats) = (Prepared::default(), pass.attachments.formats());
        let (mut last, mut ranges) = (None::<&Draw>, [0..0, 0..0]);
        prepared.draws.reserve(pass.draws.len());
        for draw in pass.draws {
            check_indices(draw)?;
            if !last.is_some_and(|last| last.is_like(draw)) {
                prepared.pipelines.push(self.pipeline_for(draw, draw.fixed_state(formats))?);
            }
            let mut before = last.into_iter().flat_map(Draw::stages);
            for (stage, range) in draw.stages().zip(&mut ranges) {
                if !before.next().is_some_and(|before| before.is_like(stage)) {
                    let start = prepared.descriptors.len();
                    for bound in stage.bindings {
                        prepared.descriptors.push(Descriptor::new(
                            &self.gpu,
                            &self.samplers,
                            bound,
                        )?);
                    }
                    *range = start..prepared.descriptors.len();
                }
            }
            prepared.draws.push((prepared.pipelines.len() - 1, ranges.clone()));
            last = Some(draw);
        }
        Ok(prepared)
    }

    pub(super) fn render(&self, pass: &Pass) -> Result<()> {
        let prepared = self.prepare(pass)?;
        let framebuffer = Arc::new(self.framebuffer(&pass.attachments)?);
        let (runs, mut first) = (pass.runs(SCRATCH_BYTES, SCRATCH_ALIGNMENT), 0);
        for (index, &draws) in runs.iter().enumerate() {
            let attachments = pass.attachments.for_piece(index == 0, index == runs.len() - 1);
            let shapes = |it: &Draw| it.shapes.vertices.max(1) as f32 * it.shapes.instances as f32;
            let pixels: f32 = attachments.size.iter().map(|&side| side as f32).product();
            let size = pixels * draws.iter().map(shapes).sum::<f32>();
            let cost =
                prepared.draws.get(first).map(|(pipeline, _)| &prepared.pipelines[*pipeline].cost);
            let staged = draws.iter().map(|draw| draw.block_bytes(SCRATCH_ALIGNMENT)).sum();
            let piece = Pass { attachments, draws };
            self.stream.record_work(
                cost.map(|cost| Work { cost, size }),
                0,
                staged,
                |recorder| recorder.run_pass(&piece, &framebuffer, &prepared, first),
            )?;
            first += draws.len();
        }
        Ok(())
    }
}

/// Only a buffer that an application made can lack the usage.
fn check_indices(draw: &Draw) -> Result<()> {
    let usage = draw.indices.map(|(span, _)| downcast::<DeviceBuffer>(span.buffer).buffer.usage());
    if usage.is_none_or(|usage| usage.contains(BufferUsage::INDEX_BUFFER)) {
        return Ok(());
    }
    Err(Error::invalid("the vulkano buffer that holds the indices lacks the usage INDEX_BUFFER"))
}

fn rectangle([[x, y], [width, height]]: Rectangle) -> vk::Rect2D {
    let extent = vk::Extent2D { width: width as u32, height: height as u32 };
    vk::Rect2D { offset: vk::Offset2D { x: x as i32, y: y as i32 }, extent }
}

impl Recorder<'_> {
    /// The draws of `pass` are those of `prepared` from `first` on.
    fn run_pass(
        &mut self,
        pass: &Pass,
        framebuffer: &Arc<Framebuffer>,
        prepared: &Prepared,
        first: usize,
    ) -> Result<()> {
        self.touch_pass(pass);
        self.hold(&(framebuffer.clone() as Handle));
        self.sheet.pipeline = vk::Pipeline::null();
        self.sheet.sets.forget_last();
        let (raw, commands, area) =
            (&self.gpu.raw, self.sheet.commands, rectangle(pass.attachments.whole()));
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(framebuffer.render_pass.handle)
            .framebuffer(framebuffer.raw.handle)
            .render_area(area);
        let (clears, everywhere) =
            (clears(&pass.attachments), vk::ClearRect::default().rect(area).layer_count(1));
        // SAFETY: the sheet is open and holds the framebuffer, whose images are of this size.
        unsafe {
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            if !clears.is_empty() {
                raw.cmd_clear_attachments(commands, &clears, &[everywhere]);
            }
        }
        let outcome = self.run_draws(pass, prepared, first);
        // SAFETY: the sheet is in the render pass.
        unsafe { raw.cmd_end_render_pass(commands) };
        for color in &pass.attachments.colors {
            color.resolve.inspect(|&(target, part)| self.resolve(color.image, target, part));
        }
        outcome
    }

    fn touch_pass(&mut self, pass: &Pass) {
        let drawn = pass.attachments.all().map(|it| (whole(it.image), Phase::Graphics, true));
        let (mut touches, mut last) = (Vec::from_iter(drawn), None::<&Draw>);
        for draw in pass.draws {
            let mut before = last.into_iter().flat_map(Draw::stages);
            for stage in
                draw.stages().filter(|stage| !before.next().is_some_and(|it| it.is_like(stage)))
            {
                touches.extend(
                    stage.bindings.iter().map(|it| (span_of(it), Phase::Graphics, it.writable)),
                );
            }
            if !last.is_some_and(|last| last.has_indices_of(draw)) {
                touches.extend(draw.indices.map(|(span, _)| (span, Phase::Graphics, false)));
            }
            touches.extend(draw.commands.map(|span| (span, Phase::Indirect, false)));
            last = Some(draw);
        }
        self.touch(touches.iter().copied());
    }

    fn run_draws(&mut self, pass: &Pass, prepared: &Prepared, first: usize) -> Result<()> {
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        let (mut last, mut last_pipeline, mut bound) = (None::<&Draw>, None, [None; 2]);
        for (draw, (number, ranges)) in pass.draws.iter().zip(&prepared.draws[first..]) {
            let (pipeline, is_new) =
                (&prepared.pipelines[*number], last_pipeline.replace(number) != Some(number));
            if is_new {
                self.hold(&(pipeline.clone() as Handle));
                draw.stages().for_each(|stage| self.hold(stage.kernel));
                // SAFETY: the sheet is open, and holds the pipeline.
                unsafe { raw.cmd_bind_pipeline(commands, BIND_POINT, pipeline.raw.handle) };
            }
            for (place, (launch, range)) in draw.stages().zip(ranges).enumerate() {
                let before = bound[place];
                let now =
                    self.stage_bindings(launch, &prepared.descriptors[range.clone()], before)?;
                if is_new || before.is_none_or(|it| (it.set, it.offset) != (now.set, now.offset)) {
                    let (layout, set) = (pipeline.layout.handle, launch.program.stage.set());
                    // SAFETY: the set has the pipeline's layout, and the block is at that offset.
                    unsafe {
                        raw.cmd_bind_descriptor_sets(
                            commands,
                            BIND_POINT,
                            layout,
                            set,
                            &[now.set],
                            &[now.offset],
                        )
                    };
                }
                bound[place] = Some(now);
            }
            if last.is_none_or(|last| !std::ptr::eq(last.style, draw.style)) {
                self.set_rectangles(draw, &pass.attachments);
            }
            if let Some((span, size)) =
                draw.indices.filter(|_| !last.is_some_and(|it| it.has_indices_of(draw)))
            {
                let ty = if size == 2 { vk::IndexType::UINT16 } else { vk::IndexType::UINT32 };
                // SAFETY: the sheet holds the buffer, which has the usage, and the span is whole indices.
                unsafe {
                    raw.cmd_bind_index_buffer(commands, raw_buffer(span.buffer), span.offset, ty)
                };
            }
            self.draw(draw);
            last = Some(draw);
        }
        Ok(())
    }

    /// Stages a shader's block and writes its set, unless those `before` will do.
    fn stage_bindings<'a>(
        &mut self,
        launch: &'a StageLaunch<'a>,
        descriptors: &[Descriptor],
        before: Option<BoundStage<'a>>,
    ) -> Result<BoundStage<'a>> {
        let before = before.filter(|it| it.launch.is_like(launch));
        // On a tape, each block can be changed apart from the others.
        let is_fixed = matches!(self.owner, Owner::Batch { .. });
        if let Some(before) = before.filter(|it| is_fixed && it.launch.block == launch.block) {
            return Ok(before);
        }
        let (buffer, offset) = self.stage(bytemuck::cast_slice(launch.block), Some(launch.number));
        let set = match before {
            Some(before) => before.set,
            None => {
                let block = Descriptor::of_movable_block(buffer, launch.block);
                self.new_set(
                    &downcast::<StageKernel>(launch.kernel).set,
                    descriptors.iter().chain([&block]),
                )?
            }
        };
        Ok(BoundStage { launch, set, offset: offset as u32 })
    }

    fn set_rectangles(&mut self, draw: &Draw, attachments: &Attachments) {
        let [viewport, scissor] =
            [draw.style.viewport, draw.style.scissor].map(|it| it.unwrap_or(attachments.whole()));
        let [[x, y], [width, height]] = viewport.map(|pair| pair.map(|it| it as f32));
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        // SAFETY: the sheet is open, and both rectangles are within the framebuffer.
        unsafe {
            self.gpu.raw.cmd_set_viewport(self.sheet.commands, 0, &[viewport]);
            self.gpu.raw.cmd_set_scissor(self.sheet.commands, 0, &[rectangle(scissor)]);
        }
    }

    fn draw(&mut self, draw: &Draw) {
        let (raw, commands, is_indexed) =
            (&self.gpu.raw, self.sheet.commands, draw.indices.is_some());
        let Some(span) = draw.commands else {
            let (vertices, instances) = (draw.shapes.vertices as u32, draw.shapes.instances as u32);
            // SAFETY: the pipeline is bound with all its inputs. The indices are within their buffer,
            // and whatever they hold, the shader checks each read that they lead to.
            return unsafe {
                match is_indexed {
                    true => raw.cmd_draw_indexed(commands, vertices, instances, 0, 0, 0),
                    false => raw.cmd_draw(commands, vertices, instances, 0, 0),
                }
            };
        };
        let (buffer, stride) = (raw_buffer(span.buffer), draw.command_bytes());
        let most = if self.gpu.device().enabled_features().multi_draw_indirect {
            MOST_INDIRECT_DRAWS
        } else {
            1
        };
        for done in (0..span.bytes).step_by((most * stride) as usize) {
            let (offset, count) =
                (span.offset + done, most.min((span.bytes - done) / stride) as u32);
            // SAFETY: as above; a kernel has kept each command within the indices.
            unsafe {
                match is_indexed {
                    true => raw.cmd_draw_indexed_indirect(
                        commands,
                        buffer,
                        offset,
                        count,
                        stride as u32,
                    ),
                    false => raw.cmd_draw_indirect(commands, buffer, offset, count, stride as u32),
                }
            }
        }
    }
}

fn clears(attachments: &Attachments) -> Vec<vk::ClearAttachment> {
    let numbered = attachments.colors.iter().zip(0..).chain(attachments.depth.iter().zip(0..));
    // A depth is the first word of the union, as red is.
    let clear = |(attachment, color_attachment): (&Attachment, u32)| {
        let clear_value =
            vk::ClearValue { color: vk::ClearColorValue { uint32: attachment.clear? } };
        Some(vk::ClearAttachment {
            aspect_mask: aspect(attachment.format),
            color_attachment,
            clear_value,
        })
    };
    numbered.filter_map(clear).collect()
}
