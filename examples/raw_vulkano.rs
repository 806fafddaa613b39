//! Runs a clsl shader in a vulkano pipeline of one's own, from `SPIRV` and `LAYOUT` alone.
//!
//! None of clsl's devices takes part: this is all that an existing renderer needs.

use clsl::vulkano::buffer::{Buffer, BufferContents, BufferCreateInfo, BufferUsage, Subbuffer};
use clsl::vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use clsl::vulkano::command_buffer::{AutoCommandBufferBuilder, CommandBufferUsage};
use clsl::vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use clsl::vulkano::descriptor_set::layout::{
    DescriptorSetLayout, DescriptorSetLayoutBinding, DescriptorSetLayoutCreateInfo, DescriptorType,
};
use clsl::vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use clsl::vulkano::device::{
    Device, DeviceCreateInfo, DeviceFeatures, Queue, QueueCreateInfo, QueueFlags,
};
use clsl::vulkano::instance::{Instance, InstanceCreateFlags, InstanceCreateInfo};
use clsl::vulkano::memory::allocator::{
    AllocationCreateInfo, MemoryTypeFilter, StandardMemoryAllocator,
};
use clsl::vulkano::pipeline::{
    ComputePipeline, Pipeline, PipelineBindPoint, PipelineLayout, PipelineShaderStageCreateInfo,
};
use clsl::vulkano::pipeline::{
    compute::ComputePipelineCreateInfo, layout::PipelineLayoutCreateInfo,
};
use clsl::vulkano::shader::{ShaderModule, ShaderModuleCreateInfo, ShaderStages};
use clsl::vulkano::{VulkanLibrary, sync, sync::GpuFuture};
use clsl::{BindingKind, LayoutEntry, Shader, define_shader};
use std::sync::Arc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

define_shader! {
    scale (:compute :workgroup-size (64) :prove (:race-free))
        (&uniform (numbers (:array :float) :storage :read-write)
                  (factor :float))
      "Multiply each of NUMBERS by FACTOR."
      (let ((i (x (global-invocation-id))))
        (setf (aref numbers i) (* factor (aref numbers i))))
}

fn main() -> Result<()> {
    const COUNT: u32 = 1000;
    let queue = open_queue()?;
    let device = queue.device();
    let pipeline = pipeline_of::<Scale>(device)?;

    let memory = Arc::new(StandardMemoryAllocator::new_default(device.clone()));
    let numbers = buffer(&memory, (0..COUNT).map(|n| n as f32))?;
    // The plain uniforms are binding 0, in the order written, laid out as a `#[repr(C)]` struct.
    let factor = buffer(&memory, [2.5f32].into_iter())?;
    let writes =
        [WriteDescriptorSet::buffer(0, factor), WriteDescriptorSet::buffer(1, numbers.clone())];
    dispatch(&queue, pipeline, writes, COUNT.div_ceil(64))?;

    let scaled = numbers.read()?;
    assert!(scaled.iter().copied().eq((0..COUNT).map(|n| n as f32 * 2.5)));
    println!("{}: {:?} ...", device.physical_device().properties().device_name, &scaled[..5]);
    Ok(())
}

/// Every shader needs Vulkan 1.2 and `scalar_block_layout`. `Shader::FEATURES` names what else.
fn open_queue() -> Result<Arc<Queue>> {
    let flags = InstanceCreateFlags::ENUMERATE_PORTABILITY;
    let instance =
        Instance::new(VulkanLibrary::new()?, InstanceCreateInfo { flags, ..Default::default() })?;
    let enabled_features = DeviceFeatures { scalar_block_layout: true, ..Default::default() };
    let physical = instance
        .enumerate_physical_devices()?
        .find(|physical| physical.supported_features().contains(&enabled_features))
        .ok_or("no Vulkan device has scalarBlockLayout")?;
    let mut families = physical.queue_family_properties().iter();
    let family = families.position(|family| family.queue_flags.contains(QueueFlags::COMPUTE));
    let queue_family_index = family.ok_or("the device has no compute queue")? as u32;
    let queue_create_infos = vec![QueueCreateInfo { queue_family_index, ..Default::default() }];
    let create_info =
        DeviceCreateInfo { queue_create_infos, enabled_features, ..Default::default() };
    Ok(Device::new(physical, create_info)?.1.next().ok_or("the device gave no queue")?)
}

fn pipeline_of<S: Shader>(device: &Arc<Device>) -> Result<Arc<ComputePipeline>> {
    let sets = S::LAYOUT.iter().map(|entries| {
        let bindings = entries.iter().map(|entry| (entry.binding, binding_of(entry))).collect();
        let create_info = DescriptorSetLayoutCreateInfo { bindings, ..Default::default() };
        Ok(DescriptorSetLayout::new(device.clone(), create_info)?)
    });
    let create_info = PipelineLayoutCreateInfo {
        set_layouts: sets.collect::<Result<_>>()?,
        ..Default::default()
    };
    let layout = PipelineLayout::new(device.clone(), create_info)?;
    // SAFETY: clsl makes valid SPIR-V.
    let module =
        unsafe { ShaderModule::new(device.clone(), ShaderModuleCreateInfo::new(S::SPIRV))? };
    let stage = PipelineShaderStageCreateInfo::new(module.entry_point("main").ok_or("no `main`")?);
    Ok(ComputePipeline::new(
        device.clone(),
        None,
        ComputePipelineCreateInfo::stage_layout(stage, layout),
    )?)
}

fn binding_of(entry: &LayoutEntry) -> DescriptorSetLayoutBinding {
    let ty = match entry.kind {
        BindingKind::UniformBuffer => DescriptorType::UniformBuffer,
        BindingKind::ReadOnlyStorageBuffer | BindingKind::StorageBuffer => {
            DescriptorType::StorageBuffer
        }
        BindingKind::Texture => DescriptorType::CombinedImageSampler,
        _ => DescriptorType::StorageImage,
    };
    DescriptorSetLayoutBinding {
        stages: ShaderStages::COMPUTE,
        ..DescriptorSetLayoutBinding::descriptor_type(ty)
    }
}

fn buffer<T: BufferContents>(
    memory: &Arc<StandardMemoryAllocator>,
    contents: impl ExactSizeIterator<Item = T>,
) -> Result<Subbuffer<[T]>> {
    let usage = BufferUsage::STORAGE_BUFFER | BufferUsage::UNIFORM_BUFFER;
    let memory_type_filter = MemoryTypeFilter::HOST_RANDOM_ACCESS;
    let allocation = AllocationCreateInfo { memory_type_filter, ..Default::default() };
    Ok(Buffer::from_iter(
        memory.clone(),
        BufferCreateInfo { usage, ..Default::default() },
        allocation,
        contents,
    )?)
}

/// Runs the pipeline with `writes` as set 1, and waits for it.
fn dispatch(
    queue: &Arc<Queue>,
    pipeline: Arc<ComputePipeline>,
    writes: impl IntoIterator<Item = WriteDescriptorSet>,
    workgroups: u32,
) -> Result<()> {
    let (device, layout) = (queue.device(), pipeline.layout().clone());
    let sets = Arc::new(StandardDescriptorSetAllocator::new(device.clone(), Default::default()));
    let set = DescriptorSet::new(sets, layout.set_layouts()[1].clone(), writes, [])?;
    let pools = Arc::new(StandardCommandBufferAllocator::new(device.clone(), Default::default()));
    let once = CommandBufferUsage::OneTimeSubmit;
    let mut commands = AutoCommandBufferBuilder::primary(pools, queue.queue_family_index(), once)?;
    commands.bind_pipeline_compute(pipeline)?;
    commands.bind_descriptor_sets(PipelineBindPoint::Compute, layout, 1, set)?;
    // SAFETY: the shader checks its own ranges.
    unsafe { commands.dispatch([workgroups, 1, 1])? };
    let queued = sync::now(device.clone()).then_execute(queue.clone(), commands.build()?)?;
    Ok(queued.then_signal_fence_and_flush()?.wait(None)?)
}
