//! Render pipelines, each kept by the module of its vertex shader.

use super::Wgpu;
use super::formats::format;
use super::image::compare_function;
use super::kernel::Module;
use crate::backends::contract::{Draw, FixedState};
use crate::common::{Blend, Result, Topology, lock};
use clsl_ir::Format;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use wgpu::{IndexFormat, RenderPipeline};

/// One vertex shader's.
#[derive(Default)]
pub(super) struct RenderPipelines(Mutex<HashMap<Key, Built>>);

/// The address of any fragment shader's module, the rest of the state, and whether there are indices.
type Key = (Option<usize>, FixedState, bool);
/// With that module, which keeps its address from being used again.
type Built = (RenderPipeline, Option<Weak<Module>>);

impl Wgpu {
    pub(super) fn render_pipeline(
        &self,
        draw: &Draw,
        (vertex, fragment): (&Arc<Module>, Option<&Arc<Module>>),
        state: FixedState,
    ) -> Result<RenderPipeline> {
        let is_indexed = draw.indices.is_some();
        let key = (fragment.map(|it| Arc::as_ptr(it).addr()), state, is_indexed);
        let mut known = lock(&vertex.render_pipelines.0);
        if let Some((pipeline, _)) = known.get(&key) {
            return Ok(pipeline.clone());
        }
        let names = Vec::from_iter(draw.stages().map(|stage| stage.program.name.as_str()));
        let subject = format!("the pipeline of `{}`", names.join("` and `"));
        let digests = (vertex.digest, fragment.map(|it| it.digest));
        let pipeline = self.gpu.attempt(&subject, |device| {
            self.gpu.cached(&(digests, state, is_indexed), |cache| {
                create(device, &names.join(", "), (vertex, fragment), (state, is_indexed), cache)
            })
        })?;
        known.retain(|_, (_, fragment)| fragment.as_ref().is_none_or(|it| it.strong_count() > 0));
        known.insert(key, (pipeline.clone(), fragment.map(Arc::downgrade)));
        Ok(pipeline)
    }
}

fn create(
    device: &wgpu::Device,
    label: &str,
    (vertex, fragment): (&Arc<Module>, Option<&Arc<Module>>),
    (state @ FixedState { formats, culls, merging, .. }, is_indexed): (FixedState, bool),
    cache: Option<&wgpu::PipelineCache>,
) -> RenderPipeline {
    let bind_group_layouts =
        &Vec::from_iter([vertex].into_iter().chain(fragment).map(|it| Some(&it.layout)));
    let layout =
        wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
    let (topology, entry_point) = (topology(state.topology), Some("main"));
    let target =
        |(color, how)| Some(wgpu::ColorTargetState { blend: blend(how), ..format(color).into() });
    let targets = &Vec::from_iter(formats.colors().zip(merging.blends).map(target));
    let (constant, slope) = merging.bias;
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(label),
        layout: Some(&device.create_pipeline_layout(&layout)),
        // A pass has made the shader read its vertex inputs from storage buffers.
        vertex: wgpu::VertexState {
            module: &vertex.raw,
            entry_point,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState {
            topology,
            strip_index_format: (is_indexed && topology.is_strip()).then_some(IndexFormat::Uint32),
            front_face: wgpu::FrontFace::Ccw,
            cull_mode: culls.then_some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: formats.has_depth.then(|| wgpu::DepthStencilState {
            format: format(Format::Depth),
            depth_write_enabled: Some(merging.writes_depth),
            depth_compare: Some(compare_function(merging.depth_test)),
            stencil: Default::default(),
            bias: wgpu::DepthBiasState { constant, slope_scale: f32::from_bits(slope), clamp: 0.0 },
        }),
        multisample: wgpu::MultisampleState { count: formats.samples, ..Default::default() },
        fragment: fragment.map(|fragment| wgpu::FragmentState {
            module: &fragment.raw,
            entry_point,
            compilation_options: Default::default(),
            targets,
        }),
        multiview_mask: None,
        cache,
    })
}

pub(super) fn topology(topology: Topology) -> wgpu::PrimitiveTopology {
    match topology {
        Topology::Points => wgpu::PrimitiveTopology::PointList,
        Topology::Lines => wgpu::PrimitiveTopology::LineList,
        Topology::LineStrip => wgpu::PrimitiveTopology::LineStrip,
        Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
        Topology::TriangleStrip => wgpu::PrimitiveTopology::TriangleStrip,
    }
}

fn blend(blend: Blend) -> Option<wgpu::BlendState> {
    let (one, operation) = (wgpu::BlendFactor::One, wgpu::BlendOperation::Add);
    let sum = wgpu::BlendComponent { src_factor: one, dst_factor: one, operation };
    match blend {
        Blend::Replace => None,
        Blend::Add => Some(wgpu::BlendState { color: sum, alpha: sum }),
        Blend::Alpha => Some(wgpu::BlendState::ALPHA_BLENDING),
        Blend::Premultiplied => Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
    }
}
