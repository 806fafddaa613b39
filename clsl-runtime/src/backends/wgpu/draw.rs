//! Draws, and their pipelines.

use super::bindings::{check_apart, images};
use super::commands::{Bytes, Command, Region, RenderPass, Shapes};
use super::helper::{Helper, Task};
use super::kernel::Module;
use super::memory::region;
use super::views::Errands;
use super::{Wgpu, image};
use crate::backends::contract::{Attachments, Bindable, Bound, Draw, Span};
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Blend, Error, Result, Topology, lock};
use clsl_ir::Format;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use wgpu::{IndexFormat, LoadOp};

/// One vertex shader's, by the address of the fragment shader's module, which each keeps from being
/// used again.
#[derive(Default)]
pub(super) struct RenderPipelines(Mutex<HashMap<(usize, FixedState), Built>>);

type Built = (wgpu::RenderPipeline, Weak<Module>);

/// All that a pipeline fixes but its shaders.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FixedState {
    topology: Topology,
    is_indexed: bool,
    culls: bool,
    format: Format,
    blend: Blend,
    /// Whether the depth image is written, if there is one.
    writes_depth: Option<bool>,
}

impl Wgpu {
    pub(super) fn render_commands(&self, draw: &Draw) -> Result<Vec<Command>> {
        let Draw { stages, attachments, .. } = draw;
        self.check_attachments(attachments)?;
        let sampled = stages.iter().flat_map(|stage| images(stage.bindings));
        check_apart(sampled.chain(attachments.images().map(|image| (image, true))))?;
        let view = |handle| image::of(handle).view.clone();
        let clear = attachments.clear_color.map(|bits| color(bits, attachments.shape.format));
        let load = clear.transpose()?.map_or(LoadOp::Load, LoadOp::Clear);
        let load_depth = if attachments.clears_depth { LoadOp::Clear(1.0) } else { LoadOp::Load };
        let mut errands = Errands::default();
        let has_shapes = !draw.shapes.is_empty();
        let pass = RenderPass {
            color: Some((view(attachments.color), load)),
            depth: attachments.depth.map(|(depth, _)| (view(depth), load_depth)),
            shapes: has_shapes.then(|| self.shapes(draw, &mut errands)).transpose()?,
        };
        Ok(errands.around(Command::Render(Box::new(pass))))
    }

    fn check_attachments(&self, attachments: &Attachments) -> Result<()> {
        image::of(attachments.color).check_usage(wgpu::TextureUsages::RENDER_ATTACHMENT)?;
        let (device, format) = (&self.abilities.info.name, attachments.shape.format);
        let blends_wide = self.abilities.features.contains(wgpu::Features::FLOAT32_BLENDABLE);
        if attachments.blend != Blend::Replace && image::is_wide(format) && !blends_wide {
            return Err(Error::invalid(format!("{device} cannot blend {format:?} images")));
        }
        Ok(())
    }

    fn shapes(&self, draw: &Draw, errands: &mut Errands) -> Result<Shapes> {
        let Draw { stages: [vertex, fragment], shapes, indices, attachments } = draw;
        let written = |bound: &Bound| match bound.resource {
            Bindable::Buffer(span) if bound.writable => Some(region(span).buffer),
            _ => None,
        };
        let taken: Vec<_> = fragment.bindings.iter().filter_map(written).collect();
        let (vertex_module, vertex_group) = self.bind(vertex, &taken, errands)?;
        let (fragment_module, fragment_group) = self.bind(fragment, &[], errands)?;
        let state = FixedState {
            topology: shapes.topology,
            is_indexed: indices.is_some(),
            culls: shapes.culls,
            format: attachments.shape.format,
            blend: attachments.blend,
            writes_depth: attachments.depth.map(|(_, writes)| writes),
        };
        let names = [vertex, fragment].map(|stage| stage.program.name.as_str());
        let indices = indices.map(|(span, size)| self.indices(span, size, state, &taken, errands));
        Ok(Shapes {
            pipeline: self.render_pipeline([&vertex_module, &fragment_module], names, state)?,
            groups: [vertex_group, fragment_group],
            indices: indices.transpose()?,
            vertices: shapes.vertices as u32,
            instances: shapes.instances as u32,
        })
    }

    /// The indices, or a copy of them where they will not do as they are.
    fn indices(
        &self,
        span: Span,
        size: usize,
        state: FixedState,
        taken: &[wgpu::Buffer],
        errands: &mut Errands,
    ) -> Result<(Region, IndexFormat)> {
        let given = region(span);
        // WebGPU ends a strip at the greatest index of its type, but 65,535 names a vertex.
        if size == 2 && state.topology().is_strip() {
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

    fn render_pipeline(
        &self,
        modules: [&Arc<Module>; 2],
        [vertex, fragment]: [&str; 2],
        state: FixedState,
    ) -> Result<wgpu::RenderPipeline> {
        let (mut known, key) =
            (lock(&modules[0].render_pipelines.0), (Arc::as_ptr(modules[1]).addr(), state));
        if let Some((pipeline, _)) = known.get(&key) {
            return Ok(pipeline.clone());
        }
        let subject = format!("the pipeline of shaders `{vertex}` and `{fragment}`");
        let (label, digests) = (format!("{vertex}, {fragment}"), modules.map(|it| it.digest));
        let pipeline = self.gpu.attempt(&subject, |device| {
            self.gpu
                .cached(&(digests, state), |cache| state.pipeline(device, &label, modules, cache))
        })?;
        known.retain(|_, (_, fragment)| fragment.strong_count() > 0);
        known.insert(key, (pipeline.clone(), Arc::downgrade(modules[1])));
        Ok(pipeline)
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

impl FixedState {
    fn pipeline(
        self,
        device: &wgpu::Device,
        label: &str,
        [vertex, fragment]: [&Arc<Module>; 2],
        cache: Option<&wgpu::PipelineCache>,
    ) -> wgpu::RenderPipeline {
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&vertex.layout), Some(&fragment.layout)],
            immediate_size: 0,
        });
        let (topology, entry_point) = (self.topology(), Some("main"));
        let target =
            wgpu::ColorTargetState { blend: self.blend(), ..image::format(self.format).into() };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(label),
            layout: Some(&layout),
            // A pass has made the shader read its vertex inputs from storage buffers.
            vertex: wgpu::VertexState {
                module: &vertex.raw,
                entry_point,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: wgpu::PrimitiveState {
                topology,
                strip_index_format: (self.is_indexed && topology.is_strip())
                    .then_some(IndexFormat::Uint32),
                front_face: wgpu::FrontFace::Ccw,
                cull_mode: self.culls.then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: self.writes_depth.map(|writes| wgpu::DepthStencilState {
                format: image::DEPTH,
                depth_write_enabled: Some(writes),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module: &fragment.raw,
                entry_point,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache,
        })
    }

    fn topology(self) -> wgpu::PrimitiveTopology {
        match self.topology {
            Topology::Points => wgpu::PrimitiveTopology::PointList,
            Topology::Lines => wgpu::PrimitiveTopology::LineList,
            Topology::LineStrip => wgpu::PrimitiveTopology::LineStrip,
            Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
            Topology::TriangleStrip => wgpu::PrimitiveTopology::TriangleStrip,
        }
    }

    fn blend(self) -> Option<wgpu::BlendState> {
        let (one, operation) = (wgpu::BlendFactor::One, wgpu::BlendOperation::Add);
        let sum = wgpu::BlendComponent { src_factor: one, dst_factor: one, operation };
        match self.blend {
            Blend::Replace => None,
            Blend::Add => Some(wgpu::BlendState { color: sum, alpha: sum }),
            Blend::Alpha => Some(wgpu::BlendState::ALPHA_BLENDING),
            Blend::Premultiplied => Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        }
    }
}
