//! Graphics pipelines, each kept by the kernel of its vertex shader.

use super::descriptors::SetLayout;
use super::gpu::{Gpu, Owned};
use super::pace::Cost;
use super::{cache::cached, names::set_name};
use super::{image::DeviceImage, module::Module};
use crate::backends::contract::{Draw, Handle, KernelSource, downcast};
use crate::common::{Blend, Component, Error, Result, Topology, VertexInput, lock};
use ash::vk;
use clsl_ir::Stage;
use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use vulkano::format::{Format, FormatFeatures};

/// What the [`Handle`] of a vertex or fragment shader's kernel holds.
pub(super) struct StageKernel {
    pub set: SetLayout,
    pub stage: Stage,
    name: String,
    module: Module,
    /// For a vertex shader, by the address of the fragment shader's kernel.
    pipelines: Mutex<HashMap<(usize, FixedState), Arc<GraphicsPipeline>>>,
}

pub(super) struct GraphicsPipeline {
    pub raw: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub render_pass: Owned<vk::RenderPass>,
    pub cost: Arc<Cost>,
    _empty_set: SetLayout,
    /// Keeps the address from being used again, and says when the pipeline can go.
    fragment: Weak<dyn Any + Send + Sync>,
}

/// All that a pipeline fixes but its shaders.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FixedState {
    topology: Topology,
    culls: bool,
    color: Format,
    blend: Blend,
    /// The depth image's format, and whether it is written.
    depth: Option<(Format, bool)>,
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

impl GraphicsPipeline {
    /// The pipeline for `pass`, which is built the first time.
    pub fn of(gpu: &Gpu, pass: &Draw) -> Result<Arc<GraphicsPipeline>> {
        let [vertex, fragment] = pass.stages.each_ref().map(|stage| stage.kernel);
        let (vertex, state): (&StageKernel, _) = (downcast(vertex), FixedState::of(gpu, pass)?);
        let key = (Arc::as_ptr(fragment).addr(), state);
        if let Some(known) = lock(&vertex.pipelines).get(&key) {
            return Ok(known.clone());
        }
        let new = Arc::new(GraphicsPipeline::new(gpu, vertex, fragment, state)?);
        let mut pipelines = lock(&vertex.pipelines);
        pipelines.retain(|_, pipeline| pipeline.fragment.strong_count() > 0);
        Ok(pipelines.entry(key).or_insert(new).clone())
    }

    fn new(
        gpu: &Gpu,
        vertex: &StageKernel,
        handle: &Handle,
        state: FixedState,
    ) -> Result<GraphicsPipeline> {
        let (fragment, fns): (&StageKernel, _) = (downcast(handle), gpu.raw.fp_v1_0());
        let subject = format!("the pipeline of shaders `{}` and `{}`", vertex.name, fragment.name);
        let empty_set = SetLayout::empty(gpu)?;
        let sets = [&empty_set, &vertex.set, &fragment.set].map(|set| set.raw.handle);
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the layouts are this device's.
        let created = unsafe { gpu.raw.create_pipeline_layout(&info, None) };
        let layout = gpu.own(created, fns.destroy_pipeline_layout, &subject)?;
        let render_pass = gpu.own(state.render_pass(gpu), fns.destroy_render_pass, &subject)?;
        let created = state.pipeline(gpu, [vertex, fragment], layout.handle, render_pass.handle);
        let raw = gpu.own(created, fns.destroy_pipeline, &subject)?;
        set_name(gpu, raw.handle, &format!("{}, {}", vertex.name, fragment.name));
        Ok(GraphicsPipeline {
            raw,
            layout,
            render_pass,
            cost: Cost::unknown(),
            _empty_set: empty_set,
            fragment: Arc::downgrade(handle),
        })
    }
}

impl FixedState {
    fn of(gpu: &Gpu, Draw { shapes, attachments, .. }: &Draw) -> Result<FixedState> {
        let image = |handle| &downcast::<DeviceImage>(handle).image;
        let (color, blend) = (image(attachments.color), attachments.blend);
        let can_blend = color.format_features().contains(FormatFeatures::COLOR_ATTACHMENT_BLEND);
        if blend != Blend::Replace && !can_blend {
            let (device, format) = (&gpu.info.name, attachments.shape.format);
            return Err(Error::invalid(format!("{device} cannot blend {format:?} images")));
        }
        let depth = attachments.depth.map(|(raw, writes)| (image(raw).format(), writes));
        let (topology, culls) = (shapes.topology, shapes.culls);
        Ok(FixedState { topology, culls, color: color.format(), blend, depth })
    }

    /// A pass that loads and stores its images. Barriers outside it order it with other work.
    fn render_pass(&self, gpu: &Gpu) -> Result<vk::RenderPass, vk::Result> {
        let general = vk::ImageLayout::GENERAL;
        let describe = |format: Format| {
            vk::AttachmentDescription::default()
                .format(format.into())
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE)
                .initial_layout(general)
                .final_layout(general)
        };
        let formats = [Some(self.color), self.depth.map(|(format, _)| format)];
        let attachments: Vec<_> = formats.into_iter().flatten().map(describe).collect();
        let [color, depth] =
            [0, 1].map(|attachment| [vk::AttachmentReference { attachment, layout: general }]);
        let mut subpass = [vk::SubpassDescription::default().color_attachments(&color)];
        if self.depth.is_some() {
            subpass[0] = subpass[0].depth_stencil_attachment(&depth[0]);
        }
        let info =
            vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpass);
        // SAFETY: the formats are those of images that were made to be attachments.
        unsafe { gpu.raw.create_render_pass(&info, None) }
    }

    fn pipeline(
        &self,
        gpu: &Gpu,
        kernels: [&StageKernel; 2],
        layout: vk::PipelineLayout,
        render_pass: vk::RenderPass,
    ) -> Result<vk::Pipeline, vk::Result> {
        let constants = kernels.map(|kernel| kernel.module.constants());
        let stages = [0, 1].map(|index| {
            vk::PipelineShaderStageCreateInfo::default()
                .stage(flags(kernels[index].stage))
                .module(kernels[index].module.raw.handle)
                .name(c"main")
                .specialization_info(&constants[index])
        });
        // A pass has made the shader read its vertex inputs from storage buffers.
        let no_inputs = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(self.topology());
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .cull_mode(if self.culls { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE })
            .front_face(vk::FrontFace::COUNTER_CLOCKWISE)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(self.depth.is_some())
            .depth_write_enable(self.depth.is_some_and(|(_, writes)| writes))
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let attachment = [self.blend()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachment);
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
        cached(gpu, &(kernels.map(|kernel| kernel.module.digest), self), |cache| {
            // SAFETY: the layout is the modules', and rustc saw that they suit each other and the image.
            let created = unsafe { gpu.raw.create_graphics_pipelines(cache, &info, None) };
            created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
        })
    }

    fn topology(&self) -> vk::PrimitiveTopology {
        match self.topology {
            Topology::Points => vk::PrimitiveTopology::POINT_LIST,
            Topology::Lines => vk::PrimitiveTopology::LINE_LIST,
            Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
            Topology::Triangles => vk::PrimitiveTopology::TRIANGLE_LIST,
            Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
        }
    }

    fn blend(&self) -> vk::PipelineColorBlendAttachmentState {
        use vk::BlendFactor as Factor;
        let (new, old) = match self.blend {
            Blend::Replace => (Factor::ONE, Factor::ZERO),
            Blend::Add => (Factor::ONE, Factor::ONE),
            Blend::Alpha => (Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA),
            Blend::Premultiplied => (Factor::ONE, Factor::ONE_MINUS_SRC_ALPHA),
        };
        vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(self.blend != Blend::Replace)
            .src_color_blend_factor(new)
            .dst_color_blend_factor(old)
            .src_alpha_blend_factor(Factor::ONE)
            .dst_alpha_blend_factor(old)
            .color_write_mask(vk::ColorComponentFlags::RGBA)
    }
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
