//! From a pass to the commands of a batch.
//!
//! Each draw's hidden blocks go to one buffer, and are reached by dynamic offsets. So a draw that
//! changes only its uniforms needs no new bind group.

use super::bindings::{check_apart, images};
use super::commands::{Bytes, Command, Region};
use super::groups::DrawnGroup;
use super::helper::{Helper, Task};
use super::memory::region;
use super::render::{ColorTarget, RenderPass, Step};
use super::stream::BATCH_BYTES;
use super::views::Errands;
use super::{Wgpu, image, pipeline::topology};
use crate::backends::contract::{Attachment, Attachments, Bindable, Bound, Draw, Handle};
use crate::backends::contract::{ImageShape, Part, Pass, Span, StageLaunch, Texels};
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Error, Result};
use clsl_ir::{Format, ImageKind};
use std::sync::Arc;
use wgpu::{IndexFormat, LoadOp, TextureUsages};

impl Wgpu {
    /// The commands of each piece of `pass`, whose blocks fit one batch.
    pub(super) fn render_commands(&self, pass: &Pass) -> Result<Vec<Vec<Command>>> {
        self.groups.sweep_if_due();
        let runs = pass.runs(BATCH_BYTES as usize, self.abilities.block_alignment);
        let piece = |(index, &draws): (usize, &&[Draw])| {
            let attachments = pass.attachments.for_piece(index == 0, index == runs.len() - 1);
            let mut errands = Errands::default();
            let mut encoded = self.begin_pass(&attachments, &mut errands)?;
            self.add_draws(&Pass { attachments, draws }, &mut encoded, &mut errands)?;
            Ok(errands.around(encoded.into()))
        };
        runs.iter().enumerate().map(piece).collect()
    }

    fn begin_pass(&self, attachments: &Attachments, errands: &mut Errands) -> Result<RenderPass> {
        check_apart(drawn(attachments))?;
        let view = |image: &Handle, facet| {
            image::of(image).check_usage(TextureUsages::RENDER_ATTACHMENT)?;
            self.view(image::of(image), facet)
        };
        let target = |it: &Attachment| {
            let load = it
                .clear
                .map(|bits| color(bits, it.format))
                .transpose()?
                .map_or(LoadOp::Load, LoadOp::Clear);
            let resolve = it.resolve.map(|(image, part)| {
                let (image, part) =
                    self.resolvable(Texels { image, format: it.format, part }, errands)?;
                view(&image, part.facet())
            });
            let resolve = resolve.transpose()?;
            Ok(ColorTarget { view: view(it.image, it.facet)?, slice: None, load, resolve })
        };
        let depth = attachments.depth.map(|it| {
            let load =
                it.clear.map_or(LoadOp::Load, |[bits, ..]| LoadOp::Clear(f32::from_bits(bits)));
            view(it.image, it.facet).map(|view| (view, load))
        });
        let colors = attachments.colors.iter().map(target).collect::<Result<_>>()?;
        Ok(RenderPass { colors, depth: depth.transpose()?, ..RenderPass::default() })
    }

    /// Where to resolve, so that the picture comes to `target`. lavapipe resolves only into the first
    /// layer of the first level.
    fn resolvable(&self, target: Texels, errands: &mut Errands) -> Result<(Handle, Part)> {
        let Part { level, origin, size } = target.part;
        if self.abilities.info.kind.is_gpu() || (level, origin) == (0, [0; 3]) {
            return Ok((target.image.clone(), target.part));
        }
        let shape = ImageShape::plain(target.format, ImageKind::Flat, size);
        let (image, part) = (self.make_image(shape)?, shape.level(0));
        errands.after.extend(self.copying_image(Texels { image: &image, part, ..target }, target)?);
        Ok((image, part))
    }

    fn add_draws(
        &self,
        pass: &Pass,
        encoded: &mut RenderPass,
        errands: &mut Errands,
    ) -> Result<()> {
        let (formats, mut key) = (pass.attachments.formats(), Vec::new());
        let (mut last, mut groups) = (None::<&Draw>, [None::<Arc<DrawnGroup>>, None]);
        encoded.steps.reserve(3 * pass.draws.len());
        for draw in pass.draws {
            let taken =
                Vec::from_iter(draw.fragment.iter().flat_map(|it| it.bindings).filter_map(written));
            let (mut before, mut has_new_module) = (last.into_iter().flat_map(Draw::stages), false);
            for ((index, stage), group) in (0..).zip(draw.stages()).zip(&mut groups) {
                let before = before.next().filter(|before| before.is_like(stage));
                if before.is_none() {
                    if images(stage.bindings).next().is_some() {
                        let sampled = draw.stages().flat_map(|stage| images(stage.bindings));
                        check_apart(sampled.chain(drawn(&pass.attachments)))?;
                    }
                    let taken = if index == 0 { &taken[..] } else { &[] };
                    let new = self.drawn_group(stage, taken, errands, &mut key)?;
                    has_new_module |=
                        group.as_ref().is_none_or(|old| !Arc::ptr_eq(&old.module, &new.module));
                    encoded.steps.push(Step::Group(index, new.group.clone()));
                    *group = Some(new);
                }
                if let Some(group) =
                    group.as_ref().filter(|_| before.is_none_or(|it| it.block != stage.block))
                {
                    let offset = self.add_block(&mut encoded.blocks, stage, group);
                    encoded.steps.push(Step::Bind(index, offset));
                }
            }
            let is_like_last = last.is_some_and(|last| last.is_like(draw));
            if let ([Some(vertex), fragment], true) = (&groups, has_new_module || !is_like_last) {
                let fragment =
                    fragment.as_ref().filter(|_| draw.fragment.is_some()).map(|it| &it.module);
                let pipeline = self.render_pipeline(
                    draw,
                    (&vertex.module, fragment),
                    draw.fixed_state(formats),
                )?;
                encoded.steps.push(Step::Pipeline(pipeline));
            }
            if last.is_none_or(|last| !std::ptr::eq(last.style, draw.style)) {
                let rectangles = [draw.style.viewport, draw.style.scissor]
                    .map(|it| it.unwrap_or(pass.attachments.whole()));
                let [viewport, scissor] = rectangles
                    .map(|[[x, y], [width, height]]| [x, y, width, height].map(|it| it as u32));
                encoded
                    .steps
                    .extend([Step::Viewport(viewport.map(|it| it as f32)), Step::Scissor(scissor)]);
            }
            if let Some((span, size)) = draw
                .indices
                .filter(|_| !(is_like_last && last.is_some_and(|it| it.has_indices_of(draw))))
            {
                let is_strip = topology(draw.shapes.topology).is_strip();
                let (indices, format) = self.indices(span, size, is_strip, &taken, errands)?;
                encoded.steps.push(Step::Indices(indices.into(), format));
            }
            encoded.steps.push(step_of(draw));
            last = Some(draw);
        }
        Ok(())
    }

    /// Gives where the block is, if the shader reads any of it.
    fn add_block(
        &self,
        blocks: &mut Vec<u8>,
        stage: &StageLaunch,
        group: &DrawnGroup,
    ) -> Option<u32> {
        let (start, bytes) = (blocks.len(), group.block_bytes?);
        let block = group.own_block.as_deref().unwrap_or(bytemuck::cast_slice(stage.block));
        blocks.extend_from_slice(&block[..bytes.min(block.len())]);
        blocks.resize(start + bytes.next_multiple_of(self.abilities.block_alignment), 0);
        Some(start as u32)
    }

    /// The indices, or a copy of them where they will not do as they are.
    fn indices(
        &self,
        span: Span,
        size: usize,
        is_strip: bool,
        taken: &[wgpu::Buffer],
        errands: &mut Errands,
    ) -> Result<(Region, IndexFormat)> {
        let given = region(span);
        // WebGPU ends a strip at the greatest index of its type, but 65,535 names a vertex.
        if size == 2 && is_strip {
            return Ok((self.widen(&given, errands)?, IndexFormat::Uint32));
        }
        let format = if size == 2 { IndexFormat::Uint16 } else { IndexFormat::Uint32 };
        if given.buffer.usage().contains(wgpu::BufferUsages::INDEX)
            && !taken.contains(&given.buffer)
        {
            return Ok((given, format));
        }
        let copy = self.temporary(given.bytes)?;
        errands.before.extend(self.copying(&given, &copy)?);
        Ok((copy, format))
    }

    fn widen(&self, narrow: &Region, errands: &mut Errands) -> Result<Region> {
        let wide = self.temporary(2 * narrow.bytes)?;
        for (start, bytes) in self.helpings(wide.bytes, 4) {
            let (input, input_lead) = self.bindable(&narrow.part(start / 2, bytes / 2));
            let (output, output_lead) = self.bindable(&wide.part(start, bytes));
            let (output_start, count, detail) =
                (output_lead / 4, (bytes / 4) as u32, input_lead / 2);
            let task = Task { output_start, count, detail, ..Task::default() };
            errands.before.push(self.help(Helper::Widen, task, Bytes::In(input), output)?);
        }
        Ok(wide)
    }
}

/// The images that a pass draws on.
fn drawn<'a>(attachments: &Attachments<'a>) -> impl Iterator<Item = (&'a Handle, bool)> + Clone {
    let resolved = attachments.colors.iter().flat_map(|it| it.resolve).map(|(image, _)| image);
    attachments.all().map(|it| it.image).chain(resolved).map(|image| (image, true))
}

fn written(bound: &Bound) -> Option<wgpu::Buffer> {
    match bound.resource {
        Bindable::Buffer(span) if bound.writable => Some(region(span).buffer),
        _ => None,
    }
}

fn step_of(draw: &Draw) -> Step {
    let (shapes, is_indexed) = (draw.shapes, draw.indices.is_some());
    match draw.commands {
        Some(span) => {
            let count = (span.bytes / draw.command_bytes()) as u32;
            Step::Indirect { commands: region(span).into(), count, is_indexed }
        }
        None => Step::Draw {
            vertices: shapes.vertices as u32,
            instances: shapes.instances as u32,
            is_indexed,
        },
    }
}

fn color(bits: [u32; 4], format: Format) -> Result<wgpu::Color> {
    let channels @ [r, g, b, a] = bits.map(|bits| match format {
        Format::R32ui => f64::from(bits),
        Format::R32i => f64::from(bits as i32),
        _ => f64::from(f32::from_bits(bits)),
    });
    if IS_IN_BROWSER && !channels.iter().all(|channel| channel.is_finite()) {
        return Err(Error::invalid("a browser clears an image only to a finite colour"));
    }
    Ok(wgpu::Color { r, g, b, a })
}
