//! `Shader::SPIRV`, in a pipeline made from `LAYOUT` alone, computes what clsl's own devices do.

use crate::support::{assert_same, on_devices};
use clsl::vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use clsl::vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use clsl::vulkano::command_buffer::{
    AutoCommandBufferBuilder, CommandBufferUsage, PrimaryCommandBufferAbstract,
};
use clsl::vulkano::descriptor_set::allocator::StandardDescriptorSetAllocator;
use clsl::vulkano::descriptor_set::layout::{
    DescriptorSetLayout, DescriptorSetLayoutBinding, DescriptorSetLayoutCreateInfo, DescriptorType,
};
use clsl::vulkano::descriptor_set::{DescriptorSet, WriteDescriptorSet};
use clsl::vulkano::device::{self, Queue};
use clsl::vulkano::memory::allocator::{
    AllocationCreateInfo, MemoryTypeFilter, StandardMemoryAllocator,
};
use clsl::vulkano::pipeline::compute::ComputePipelineCreateInfo;
use clsl::vulkano::pipeline::layout::PipelineLayoutCreateInfo;
use clsl::vulkano::pipeline::{
    ComputePipeline, Pipeline, PipelineBindPoint, PipelineLayout, PipelineShaderStageCreateInfo,
};
use clsl::vulkano::shader::{ShaderModule, ShaderModuleCreateInfo, ShaderStages};
use clsl::vulkano::sync::GpuFuture;
use clsl::{BindingKind, LayoutEntry, Shader, Workgroups, define_library};
use std::sync::Arc;

const WORKGROUPS: u32 = 3;

define_library! {
    shaders

    (defstruct line (slope :uint) (offsets :uvec3))

    (define-shader measure (:compute :workgroup-size (32))
        (&uniform (input (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write)
                  (flag :bool)
                  (line line))
      "Uses plain uniforms, and all that a variant is told in hidden ways."
      (let ((i (x (global-invocation-id))))
        (setf (aref output i)
              (+ (* (line-slope line) (aref input i))
                 (aref (line-offsets line) (mod i 4))
                 (if flag (length input) 0)
                 (* 7 (length output))
                 (* 11 (x (invocation-count)))
                 (* 13 (x (num-workgroups)) (x (workgroup-id)))))))

    (define-shader tally (:compute :workgroup-size (threads) :enable (:float-atomics))
        (&uniform (input (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write)
         &constant (threads :uint)
         &shared (counts (:array :uint threads)) (total :float))
      (let ((i (local-invocation-index))
            (quad (vref input (* 4 (x (global-invocation-id))) 4)))
        (atomic-incf (aref counts (mod (+ (x quad) (w quad)) threads)))
        (atomic-incf total (float (y quad)))
        (barrier)
        (atomic-incf (aref output i) (+ (aref counts i) (uint total)))))

    (define-shader report (:compute :workgroup-size (32))
        (&uniform (input (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write))
      "Here FORMAT and ASSERT still evaluate their arguments."
      (let* ((i (x (global-invocation-id))) (n (aref input i)))
        (when (= i 1000)
          (format t "~a" n))
        (assert (plusp (incf n)))
        (setf (aref output i) n)))
}

fn set_layout(device: &Arc<device::Device>, entries: &[LayoutEntry]) -> Arc<DescriptorSetLayout> {
    let binding = |entry: &LayoutEntry| {
        let ty = match entry.kind {
            BindingKind::UniformBuffer => DescriptorType::UniformBuffer,
            _ => DescriptorType::StorageBuffer,
        };
        let stages = ShaderStages::COMPUTE;
        (
            entry.binding,
            DescriptorSetLayoutBinding {
                stages,
                ..DescriptorSetLayoutBinding::descriptor_type(ty)
            },
        )
    };
    let bindings = entries.iter().map(binding).collect();
    let info = DescriptorSetLayoutCreateInfo { bindings, ..Default::default() };
    DescriptorSetLayout::new(device.clone(), info).unwrap()
}

fn pipeline<S: Shader>(device: &Arc<device::Device>, constants: &[u32]) -> Arc<ComputePipeline> {
    // SAFETY: the module is valid SPIR-V, as the harness has seen.
    let module =
        unsafe { ShaderModule::new(device.clone(), ShaderModuleCreateInfo::new(S::SPIRV)) };
    let constants = (0..).zip(constants.iter().map(|&value| value.into())).collect();
    let main = module.unwrap().specialize(constants).unwrap().entry_point("main").unwrap();
    let set_layouts = S::LAYOUT.iter().map(|entries| set_layout(device, entries)).collect();
    let info = PipelineLayoutCreateInfo { set_layouts, ..Default::default() };
    let layout = PipelineLayout::new(device.clone(), info).unwrap();
    let info =
        ComputePipelineCreateInfo::stage_layout(PipelineShaderStageCreateInfo::new(main), layout);
    ComputePipeline::new(device.clone(), None, info).unwrap()
}

/// Runs the standalone module on `input` and on `outputs` zeros, and gives those.
fn run_alone<S: Shader>(
    queue: &Arc<Queue>,
    shader: &S,
    constants: &[u32],
    input: &[u32],
    outputs: usize,
) -> Vec<u32> {
    let device = queue.device();
    let memory = Arc::new(StandardMemoryAllocator::new_default(device.clone()));
    let buffer = |words: Vec<u32>| -> Subbuffer<[u32]> {
        let usage = BufferUsage::STORAGE_BUFFER | BufferUsage::UNIFORM_BUFFER;
        let memory_type_filter = MemoryTypeFilter::HOST_RANDOM_ACCESS;
        let place = AllocationCreateInfo { memory_type_filter, ..Default::default() };
        let info = BufferCreateInfo { usage, ..Default::default() };
        Buffer::from_iter(memory.clone(), info, place, words).unwrap()
    };
    let output = buffer(vec![0; outputs]);
    let write = |entry: &LayoutEntry| {
        let contents = match entry.name {
            "input" => buffer(input.to_vec()),
            "output" => output.clone(),
            _ => buffer(bytemuck::pod_collect_to_vec(&shader.uniform_bytes())),
        };
        WriteDescriptorSet::buffer(entry.binding, contents)
    };
    let pipeline = pipeline::<S>(device, constants);
    let sets = Arc::new(StandardDescriptorSetAllocator::new(device.clone(), Default::default()));
    let layout = pipeline.layout().set_layouts()[1].clone();
    let set = DescriptorSet::new(sets, layout, S::LAYOUT[1].iter().map(write), []).unwrap();
    submit(queue, pipeline, set);
    output.read().unwrap().to_vec()
}

fn submit(queue: &Arc<Queue>, pipeline: Arc<ComputePipeline>, set: Arc<DescriptorSet>) {
    let pools = StandardCommandBufferAllocator::new(queue.device().clone(), Default::default());
    let (family, once) = (queue.queue_family_index(), CommandBufferUsage::OneTimeSubmit);
    let mut commands = AutoCommandBufferBuilder::primary(Arc::new(pools), family, once).unwrap();
    commands
        .bind_descriptor_sets(PipelineBindPoint::Compute, pipeline.layout().clone(), 1, set)
        .unwrap();
    commands.bind_pipeline_compute(pipeline).unwrap();
    // SAFETY: the shaders check the range of every access.
    unsafe { commands.dispatch([WORKGROUPS, 1, 1]) }.unwrap();
    let work = commands.build().unwrap().execute(queue.clone()).unwrap();
    work.then_signal_fence_and_flush().unwrap().wait(None).unwrap();
}

macro_rules! compare {
    ($shader:ident { $($field:ident: $value:expr),* }, $constants:expr) => {
        on_devices(|info| info.kind.is_vulkan(), |device| {
            let numbers = Vec::from_iter((1..=90).map(|n| n * n));
            let (input, mut output) = (&device.upload(&numbers)?, device.zeros(93)?);
            let size = Workgroups(WORKGROUPS as usize);
            device.dispatch(size, shaders::$shader { input, output: &mut output, $($field: $value),* })?;
            let expected = output.read()?;
            assert!(expected[..20].iter().all(|&word| word != 0));
            let shader = shaders::$shader { input, output: &mut output, $($field: $value),* };
            assert_same(&run_alone(&device.vulkano_queue()?, &shader, $constants, &numbers, 93), &expected);
            Ok(())
        })
    };
}

#[test]
fn with_plain_uniforms_lengths_and_counts() {
    compare!(Measure { flag: true, line: shaders::Line { slope: 3, offsets: [5, 6, 7] } }, &[]);
}

#[test]
fn with_constants_shared_variables_and_float_atomics() {
    compare!(Tally { threads: 20 }, &[20]);
}

#[test]
fn with_format_and_assert() {
    compare!(Report {}, &[]);
}
