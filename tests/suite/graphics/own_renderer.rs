//! A renderer that knows of its shaders only `SPIRV`, `LAYOUT`, `INPUTS` and `uniform_bytes`.

use super::*;
use clsl::vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use clsl::vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use clsl::vulkano::command_buffer::*;
use clsl::vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use clsl::vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet, layout::*};
use clsl::vulkano::image::{Image, ImageCreateInfo, ImageUsage, view::ImageView};
use clsl::vulkano::memory::allocator::*;
use clsl::vulkano::pipeline::graphics::{color_blend::*, vertex_input::*, viewport::*, *};
use clsl::vulkano::pipeline::layout::PipelineLayoutCreateInfo;
use clsl::vulkano::pipeline::{
    Pipeline, PipelineBindPoint, PipelineLayout, PipelineShaderStageCreateInfo,
};
use clsl::vulkano::render_pass::{Framebuffer, FramebufferCreateInfo, Subpass};
use clsl::vulkano::shader::{ShaderModule, ShaderModuleCreateInfo, ShaderStages};
use clsl::vulkano::{self, device::Queue, format::Format, sync::GpuFuture};
use clsl::{BindingKind, LayoutEntry, Shader, Slice, Stages, VertexShader, define_shader};
use std::sync::Arc;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;
type Gpu = Arc<vulkano::device::Device>;

const FORMAT: Format = Format::R32G32B32A32_SFLOAT;

define_shader! {
    mesh (:vertex :use (common))
        ((point :vec2) (tag :ivec3 :per :instance) (kind :uint :per :instance) &uniform (scale :float))
      (values (from-pixels (+ (* scale point) (float (swizzle tag :xz))) 0.0) kind point)
}

define_shader! {
    material (:fragment)
        ((kind :uint) (point :vec2) &uniform (alpha :float) (palette (:array :float) :storage :read))
      (vec4 point (aref palette kind) alpha)
}

fn set_layout(gpu: &Gpu, entries: &[LayoutEntry]) -> Outcome<Arc<DescriptorSetLayout>> {
    let binding = |entry: &LayoutEntry| {
        let mut binding = DescriptorSetLayoutBinding::descriptor_type(match entry.kind {
            BindingKind::UniformBuffer => DescriptorType::UniformBuffer,
            _ => DescriptorType::StorageBuffer,
        });
        let is_vertex = entry.visibility == Stages::VERTEX;
        binding.stages = if is_vertex { ShaderStages::VERTEX } else { ShaderStages::FRAGMENT };
        (entry.binding, binding)
    };
    let bindings = entries.iter().map(binding).collect();
    let info = DescriptorSetLayoutCreateInfo { bindings, ..Default::default() };
    Ok(DescriptorSetLayout::new(gpu.clone(), info)?)
}

fn vertex_layout() -> VertexInputState {
    Mesh::INPUTS.iter().fold(VertexInputState::new(), |state, input| {
        let input_rate = match input.per_instance {
            true => VertexInputRate::Instance { divisor: 1 },
            false => VertexInputRate::Vertex,
        };
        let (binding, stride, format) = (input.location, input.stride(), input.vulkano_format());
        let buffer = VertexInputBindingDescription { stride, input_rate, ..Default::default() };
        let attribute = VertexInputAttributeDescription { binding, format, ..Default::default() };
        state.binding(binding, buffer).attribute(input.location, attribute)
    })
}

fn pipeline(gpu: &Gpu, subpass: Subpass) -> Outcome<Arc<GraphicsPipeline>> {
    let stage = |spirv| -> Outcome<_> {
        // SAFETY: clsl's modules are valid, and these need no optional feature.
        let module = unsafe { ShaderModule::new(gpu.clone(), ShaderModuleCreateInfo::new(spirv)) }?;
        Ok(PipelineShaderStageCreateInfo::new(module.entry_point("main").ok_or("no `main`")?))
    };
    let sets = [Mesh::LAYOUT[0], Mesh::LAYOUT[1], Material::LAYOUT[2]];
    let set_layouts = sets.iter().map(|set| set_layout(gpu, set)).collect::<Outcome<_>>()?;
    let layout = PipelineLayoutCreateInfo { set_layouts, ..Default::default() };
    let viewport = Viewport { extent: [SIDE as f32; 2], ..Default::default() };
    let info = GraphicsPipelineCreateInfo {
        stages: vec![stage(Mesh::SPIRV)?, stage(Material::SPIRV)?].into(),
        vertex_input_state: Some(vertex_layout()),
        input_assembly_state: Some(Default::default()),
        viewport_state: Some(ViewportState { viewports: [viewport].into(), ..Default::default() }),
        rasterization_state: Some(Default::default()),
        multisample_state: Some(Default::default()),
        color_blend_state: Some(ColorBlendState::with_attachment_states(1, Default::default())),
        subpass: Some(subpass.into()),
        ..GraphicsPipelineCreateInfo::layout(PipelineLayout::new(gpu.clone(), layout)?)
    };
    Ok(GraphicsPipeline::new(gpu.clone(), None, info)?)
}

fn framebuffer(gpu: &Gpu, memory: Arc<StandardMemoryAllocator>) -> Outcome<Arc<Framebuffer>> {
    let pass = vulkano::single_pass_renderpass!(
        gpu.clone(),
        attachments: { color: { format: FORMAT, samples: 1, load_op: Clear, store_op: Store } },
        pass: { color: [color], depth_stencil: {} },
    )?;
    let usage = ImageUsage::COLOR_ATTACHMENT | ImageUsage::TRANSFER_SRC;
    let extent = [SIDE as u32, SIDE as u32, 1];
    let info = ImageCreateInfo { format: FORMAT, extent, usage, ..Default::default() };
    let attachments = vec![ImageView::new_default(Image::new(memory, info, Default::default())?)?];
    Ok(Framebuffer::new(pass, FramebufferCreateInfo { attachments, ..Default::default() })?)
}

fn share<T: clsl::Pod + Send + Sync>(slice: &Slice<T>) -> Result<Subbuffer<[u8]>> {
    // SAFETY: `render` submits to the device's own queue, and waits before clsl is given more.
    Ok(unsafe { slice.to_vulkano() }?.into_bytes())
}

fn render(queue: Arc<Queue>, mesh: &Mesh, material: &Material) -> Outcome<Vec<Color>> {
    let gpu = queue.device();
    let memory = Arc::new(StandardMemoryAllocator::new_default(gpu.clone()));
    let on_host = |bytes: Vec<u8>| {
        let usage = BufferUsage::UNIFORM_BUFFER | BufferUsage::TRANSFER_DST;
        let memory_type_filter = MemoryTypeFilter::HOST_RANDOM_ACCESS;
        let place = AllocationCreateInfo { memory_type_filter, ..Default::default() };
        Buffer::from_iter(
            memory.clone(),
            BufferCreateInfo { usage, ..Default::default() },
            place,
            bytes,
        )
    };
    let framebuffer = framebuffer(gpu, memory.clone())?;
    let pipeline = pipeline(gpu, framebuffer.render_pass().clone().first_subpass())?;
    let pools = Arc::new(StandardDescriptorSetAllocator::new(gpu.clone(), Default::default()));
    let set = |index: usize, buffers: Vec<Subbuffer<[u8]>>| {
        let writes = (0..).zip(buffers).map(|(n, buffer)| WriteDescriptorSet::buffer(n, buffer));
        DescriptorSet::new(
            pools.clone(),
            pipeline.layout().set_layouts()[index].clone(),
            writes,
            [],
        )
    };
    let sets = vec![
        set(1, vec![on_host(mesh.uniform_bytes())?])?,
        set(2, vec![on_host(material.uniform_bytes())?, share(material.palette)?])?,
    ];
    let pixels = on_host(vec![0; SIDE * SIDE * size_of::<Color>()])?;
    let image = framebuffer.attachments()[0].image().clone();
    let mut begin = RenderPassBeginInfo::framebuffer(framebuffer);
    begin.clear_values = vec![Some([0.0; 4].into())];
    let pool = Arc::new(StandardCommandBufferAllocator::new(gpu.clone(), Default::default()));
    let once = CommandBufferUsage::OneTimeSubmit;
    let mut commands = AutoCommandBufferBuilder::primary(pool, queue.queue_family_index(), once)?;
    commands
        .begin_render_pass(begin, Default::default())?
        .bind_pipeline_graphics(pipeline.clone())?
        .bind_descriptor_sets(PipelineBindPoint::Graphics, pipeline.layout().clone(), 1, sets)?
        .bind_vertex_buffers(0, [share(mesh.point)?, share(mesh.tag)?, share(mesh.kind)?])?;
    // SAFETY: the shaders check their own reads, and the inputs are as long as the draw.
    unsafe { commands.draw(mesh.point.len() as u32, mesh.kind.len() as u32, 0, 0) }?;
    commands
        .end_render_pass(Default::default())?
        .copy_image_to_buffer(CopyImageToBufferInfo::image_buffer(image, pixels.clone()))?;
    commands.build()?.execute(queue.clone())?.then_signal_fence_and_flush()?.wait(None)?;
    Ok(bytemuck::pod_collect_to_vec(&pixels.read()?))
}

#[test]
fn an_application_draws_through_its_own_pipeline() {
    let names: Vec<_> = Mesh::INPUTS.iter().map(|input| input.name).collect();
    assert_eq!(names, ["point", "tag", "kind"]);
    let triangle = [[0.0, 0.0], [3.0, 1.0], [1.0, 3.5]];
    let expected = picture(|[x, y]| {
        let instance = |(left, top, blue): (f32, f32, f32)| {
            let point @ [u, v] = [(x - left) / 2.0, (y - top) / 2.0];
            weights(triangle, point).map(|_| [u, v, blue, 0.75])
        };
        [(1.0, 2.0, 30.0), (9.0, 8.0, 10.0)].into_iter().find_map(instance).unwrap_or_default()
    });
    crate::support::on_devices(
        |info| info.kind.is_vulkan(),
        |device| {
            let mesh = Mesh {
                point: &device.upload(&triangle)?,
                tag: &device.upload(&[[1, -1, 2], [9, -1, 8]])?,
                kind: &device.upload(&[2, 0])?,
                scale: 2.0,
            };
            let material = Material { alpha: 0.75, palette: &device.upload(&[10.0, 20.0, 30.0])? };
            assert_close(
                &render(device.vulkano_queue()?, &mesh, &material).unwrap(),
                &expected,
                1e-3,
            );

            let (geometry, mut image) =
                (Topology::Triangles.vertices(3), device.image::<Rgba32f>(SIZE)?);
            device.draw(geometry.instances(2), image.canvas(), mesh, material)?;
            assert_close(&image.read()?, &expected, 1e-3);
            Ok(())
        },
    );
}
