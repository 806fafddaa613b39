//! The runtime's own draws, which `painters.wgsl` holds. They do what Vulkan has blits and copies for.

use super::commands::{Command, Region};
use super::image;
use super::render::{ColorTarget, RenderPass, Step};
use super::{Wgpu, transfer::PIECE_BYTES};
use crate::backends::contract::{Facet, Texels};
use crate::common::{Result, lock};
use clsl_ir::ImageKind;
use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Mutex;
use wgpu::util::DeviceExt;
use wgpu::{BindingResource, BindingType, RenderPipeline, TextureFormat, TextureViewDimension};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Painter {
    Stretch,
    StretchVolume,
    Depths,
}

/// As `Job` in `painters.wgsl`.
type Job = [u32; 4];

#[derive(Default)]
pub(super) struct Painters(Mutex<HashMap<(Painter, TextureFormat), RenderPipeline>>);

impl Wgpu {
    /// The pass that stretches a flat `source` over `target`, whose size and format are given.
    pub(super) fn stretching(
        &self,
        source: &wgpu::TextureView,
        (target, [width, height], format): (ColorTarget, [u32; 2], TextureFormat),
        encodes_srgb: bool,
    ) -> Result<Command> {
        let (job, source) =
            ([width, height, 1, encodes_srgb.into()], BindingResource::TextureView(source));
        let steps = self.painting(Painter::Stretch, format, job, source)?;
        Ok(RenderPass { colors: vec![target], steps, ..RenderPass::default() }.into())
    }

    /// The passes that make one whole level from another.
    pub(super) fn shrinking(&self, from: Texels, to: Texels) -> Result<Vec<Command>> {
        let (source, image, level) = (image::of(from.image), image::of(to.image), from.part.level);
        let ([width, height, depth], format) = (to.part.size, image.texture.format());
        let pass = |layer| {
            let target = self.layer_target(image, to.part.level, layer)?;
            if image.shape.kind != ImageKind::Volume {
                let source = self.view(source, Facet::Layer { level, layer })?;
                return self.stretching(&source, (target, [width, height], format), false);
            }
            let (job, source) =
                ([width, height, depth, layer], self.view(source, Facet::Level(level))?);
            let steps = self.painting(
                Painter::StretchVolume,
                format,
                job,
                BindingResource::TextureView(&source),
            )?;
            Ok(RenderPass { colors: vec![target], steps, ..RenderPass::default() }.into())
        };
        (0..depth).map(pass).collect()
    }

    /// The passes that write the depths which `from` holds.
    pub(super) fn drawing_depths(&self, from: &Region, to: Texels) -> Result<Vec<Command>> {
        let (image, mut commands, mut done) = (image::of(to.image), Vec::new(), 0);
        image.check_usage(wgpu::TextureUsages::RENDER_ATTACHMENT)?;
        for piece in image.pieces(to.part, PIECE_BYTES) {
            let ([x, y, front], [width, height, layers]) = (piece.part.origin, piece.part.size);
            for layer in front..front + layers {
                let bytes = 4 * u64::from(width) * u64::from(height);
                let (Region { buffer, offset, bytes: size }, lead) =
                    self.bindable(&from.part(done, bytes));
                let words = BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: &buffer,
                    offset,
                    size: NonZeroU64::new(size),
                });
                let mut steps = self.painting(
                    Painter::Depths,
                    image.texture.format(),
                    [x, y, width, lead / 4],
                    words,
                )?;
                steps.insert(0, Step::Scissor([x, y, width, height]));
                let view = self.view(image, Facet::Layer { level: to.part.level, layer })?;
                commands.push(
                    RenderPass {
                        depth: Some((view, wgpu::LoadOp::Load)),
                        steps,
                        ..RenderPass::default()
                    }
                    .into(),
                );
                done += bytes;
            }
        }
        Ok(commands)
    }

    fn painting(
        &self,
        painter: Painter,
        format: TextureFormat,
        job: Job,
        source: BindingResource,
    ) -> Result<Vec<Step>> {
        let mut known = lock(&self.painters.0);
        let (pipeline, group) = self.gpu.attempt("one of clsl's own draws", |device| {
            let pipeline = known
                .get(&(painter, format))
                .cloned()
                .unwrap_or_else(|| painter.pipeline(device, format));
            let (contents, usage) = (bytemuck::bytes_of(&job), wgpu::BufferUsages::UNIFORM);
            let job = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            });
            let entries = &[(0, job.as_entire_binding()), (1, source)]
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
            let layout = &pipeline.get_bind_group_layout(0);
            (
                pipeline,
                device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries,
                }),
            )
        })?;
        known.insert((painter, format), pipeline.clone());
        let triangle = Step::Draw { vertices: 3, instances: 1, is_indexed: false };
        Ok(vec![Step::Pipeline(pipeline), Step::Group(0, group), Step::Bind(0, None), triangle])
    }
}

impl Painter {
    fn pipeline(self, device: &wgpu::Device, format: TextureFormat) -> RenderPipeline {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let sample_type = wgpu::TextureSampleType::Float { filterable: false };
        let texture = |view_dimension| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        let (name, source) = match self {
            Painter::Stretch => ("stretch", texture(TextureViewDimension::D2)),
            Painter::StretchVolume => ("stretch_volume", texture(TextureViewDimension::D3)),
            Painter::Depths => {
                ("depths", buffer(wgpu::BufferBindingType::Storage { read_only: true }))
            }
        };
        let visibility = wgpu::ShaderStages::FRAGMENT;
        let entries =
            &[(0, buffer(wgpu::BufferBindingType::Uniform)), (1, source)].map(|(binding, ty)| {
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
            });
        let group = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&group)],
            immediate_size: 0,
        };
        let (module, is_depth) = (
            &device.create_shader_module(wgpu::include_wgsl!("painters.wgsl")),
            self == Painter::Depths,
        );
        let targets = &[Some(format.into())][..usize::from(!is_depth)];
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(name),
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some("cover"),
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: is_depth.then(|| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
