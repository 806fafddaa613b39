//! Graphics pipelines, each kept by the kernel of its vertex shader.

use super::descriptors::SetLayout;
use super::gpu::{Gpu, Owned};
use super::pace::Cost;
use super::{Vulkan, module::Module, samplers::compare_op};
use super::{cache::cached, names::set_name};
use crate::backends::contract::{Draw, FixedState, Handle, KernelSource, downcast};
use crate::common::{Blend, Component, Error, Result, Topology, VertexInput, lock};
use ash::vk;
use clsl_ir::Stage;
use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use vulkano::format::Format;

/// What the [`Handle`] of a vertex or fragment shader's kernel holds.
pub(super) struct StageKernel {
    pub set: SetLayout,
    stage: Stage,
    name: String,
    module: Module,
    /// Only a vertex shader has any.
    pipelines: Mutex<HashMap<PipelineKey, Arc<GraphicsPipeline>>>,
}

/// The address of any fragment shader's kernel, and the rest of what a pipeline is built for.
type PipelineKey = (Option<usize>, FixedState);

pub(super) struct GraphicsPipeline {
    pub raw: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub cost: Arc<Cost>,
    _empty_set: SetLayout,
    /// Keeps the address from being used again, and says when the pipeline can go.
    fragment: Option<Weak<dyn Any + Send + Sync>>,
}

impl StageKernel {
    pub fn new(gpu: &Gpu, source: &KernelSource) -> Result<StageKernel> {
        let (program, stage) = (source.program, source.program.stage);
        Ok(StageKernel {
            set: SetLayout::new(gpu, program, flags(stage), false)?,
            stage,
            name: program.name.clone(),
            module: Module::new(gpu, source)?,
            pipelines: Mutex::default(),
        })
    }
}

impl Vulkan {
    /// The pipeline for `draw`, which is built the first time.
    pub(super) fn pipeline_for(
        &self,
        draw: &Draw,
        state: FixedState,
    ) -> Result<Arc<GraphicsPipeline>> {
        let vertex: &StageKernel = downcast(draw.vertex.kernel);
        let fragment = draw.fragment.as_ref().map(|stage| stage.kernel);
        let key = (fragment.map(|kernel| Arc::as_ptr(kernel).addr()), state);
        if let Some(known) = lock(&vertex.pipelines).get(&key) {
            return Ok(known.clone());
        }
        let new = Arc::new(self.new_pipeline(vertex, fragment, state)?);
        let mut pipelines = lock(&vertex.pipelines);
        pipelines.retain(|_, pipeline| {
            pipeline.fragment.as_ref().is_none_or(|it| it.strong_count() > 0)
        });
        Ok(pipelines.entry(key).or_insert(new).clone())
    }

    fn new_pipeline(
        &self,
        vertex: &StageKernel,
        fragment: Option<&Handle>,
        state: FixedState,
    ) -> Result<GraphicsPipeline> {
        let (gpu, fns) = (&*self.gpu, self.gpu.raw.fp_v1_0());
        let blends = &state.merging.blends[..state.formats.colors().count()];
        if blends.iter().any(|it| *it != blends[0])
            && !gpu.device().enabled_features().independent_blend
        {
            let device = &gpu.info.name;
            return Err(Error::invalid(format!("{device} blends all of a canvas's images alike")));
        }
        let kernels = Vec::from_iter([vertex].into_iter().chain(fragment.map(downcast)));
        let names = Vec::from_iter(kernels.iter().map(|kernel| kernel.name.as_str()));
        let subject = format!("the pipeline of `{}`", names.join("` and `"));
        let empty_set = SetLayout::empty(gpu)?;
        let sets = [&empty_set].into_iter().chain(kernels.iter().map(|kernel| &kernel.set));
        let sets = Vec::from_iter(sets.map(|set| set.raw.handle));
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the layouts are this device's.
        let created = unsafe { gpu.raw.create_pipeline_layout(&info, None) };
        let layout = gpu.own(created, fns.destroy_pipeline_layout, &subject)?;
        let render_pass = self.render_passes.get(gpu, state.formats)?;
        let created = create(gpu, &kernels, state, layout.handle, render_pass.handle);
        let raw = gpu.own(created, fns.destroy_pipeline, &subject)?;
        set_name(gpu, raw.handle, &names.join(", "));
        let (cost, fragment) = (Cost::unknown(), fragment.map(Arc::downgrade));
        Ok(GraphicsPipeline { raw, layout, cost, _empty_set: empty_set, fragment })
    }
}

fn create(
    gpu: &Gpu,
    kernels: &[&StageKernel],
    state @ FixedState { formats, culls, merging, .. }: FixedState,
    layout: vk::PipelineLayout,
    render_pass: vk::RenderPass,
) -> Result<vk::Pipeline, vk::Result> {
    let constants = Vec::from_iter(kernels.iter().map(|kernel| kernel.module.constants()));
    let stages = Vec::from_iter(kernels.iter().zip(&constants).map(|(kernel, constants)| {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(flags(kernel.stage))
            .module(kernel.module.raw.handle)
            .name(c"main")
            .specialization_info(constants)
    }));
    // A pass has made the shader read its vertex inputs from storage buffers.
    let no_inputs = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology(state.topology));
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .cull_mode(if culls { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE })
        .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
        .depth_bias_enable(formats.has_depth && merging.bias != (0, 0))
        .depth_bias_constant_factor(merging.bias.0 as f32)
        .depth_bias_slope_factor(f32::from_bits(merging.bias.1))
        .line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(formats.samples));
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(formats.has_depth)
        .depth_write_enable(formats.has_depth && merging.writes_depth)
        .depth_compare_op(compare_op(merging.depth_test));
    let blends = merging.blends.map(blend);
    let blend = vk::PipelineColorBlendStateCreateInfo::default()
        .attachments(&blends[..formats.colors().count()]);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let info = [vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&no_inputs)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .render_pass(render_pass)];
    let digests = Vec::from_iter(kernels.iter().map(|kernel| kernel.module.digest));
    cached(gpu, &(digests, state), |cache| {
        // SAFETY: the layout is the modules', and rustc saw that they suit each other and the images.
        let created = unsafe { gpu.raw.create_graphics_pipelines(cache, &info, None) };
        created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
    })
}

fn topology(topology: Topology) -> vk::PrimitiveTopology {
    match topology {
        Topology::Points => vk::PrimitiveTopology::POINT_LIST,
        Topology::Lines => vk::PrimitiveTopology::LINE_LIST,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
    }
}

fn blend(blend: Blend) -> vk::PipelineColorBlendAttachmentState {
    use vk::BlendFactor as Factor;
    let (new, old) = match blend {
        Blend::Replace => (Factor::ONE, Factor::ZERO),
        Blend::Add => (Factor::ONE, Factor::ONE),
        Blend::Alpha => (Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA),
        Blend::Premultiplied => (Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
    };
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(blend != Blend::Replace)
        .src_color_blend_factor(new)
        .dst_color_blend_factor(old)
        .src_alpha_blend_factor(Factor::ONE)
        .dst_alpha_blend_factor(old)
        .color_write_mask(vk::ColorComponentFlags::RGBA)
}

fn flags(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
    }
}

impl VertexInput {
    /// The attribute's format, for vulkano.
    pub fn vulkano_format(&self) -> Format {
        use Format::*;
        let by_width = match self.component {
            Component::Float => [R32_SFLOAT, R32G32_SFLOAT, R32G32B32_SFLOAT, R32G32B32A32_SFLOAT],
            Component::Int => [R32_SINT, R32G32_SINT, R32G32B32_SINT, R32G32B32A32_SINT],
            Component::Uint => [R32_UINT, R32G32_UINT, R32G32B32_UINT, R32G32B32A32_UINT],
        };
        by_width[self.components.clamp(1, 4) as usize - 1]
    }
}
