//! Compute pipelines, and their dispatches.

use super::abilities::uses_subgroups;
use super::descriptors::{Descriptor, SetLayout, Slot, span_of};
use super::gpu::{Gpu, Owned};
use super::pace::{Cost, Work};
use super::recorder::{Recorder, history};
use super::{Vulkan, barrier::Phase, module::Module};
use super::{cache::cached, memory::raw_buffer, names::set_name};
use crate::backends::contract::{
    Bindable, Bound, Groups, Handle, KernelSource, Launch, Span, downcast,
};
use crate::common::Result;
use ash::vk;
use clsl_ir::{Program, Stage};
use std::sync::{Arc, atomic::Ordering::Relaxed};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
const BIND_POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
/// A dispatch of this many invocations starts at once, so that it runs while the host goes on.
const WORTH_A_BATCH: u64 = 1 << 22;

/// What a kernel's [`Handle`] holds.
pub(super) struct Kernel {
    pipeline: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    sets: [SetLayout; 2],
    push_constants: bool,
    workgroup_size: [u32; 3],
    cost: Arc<Cost>,
}

/// Where a dispatch's workgroup counts are.
#[derive(Clone, Copy)]
pub(super) enum Counts<'a> {
    Here([u32; 3]),
    In(Span<'a>),
}

impl Kernel {
    pub fn new(gpu: &Gpu, source: &KernelSource) -> Result<Kernel> {
        if source.is_for_tape && source.program.push_constants && source.program.function.is_some()
        {
            let program = &Program { push_constants: false, ..source.program.clone() };
            return Kernel::with_block(gpu, &KernelSource { program, ..*source });
        }
        Kernel::with_block(gpu, &KernelSource { is_for_tape: false, ..*source })
    }

    /// The source is still for a tape only if its block has been moved, out of its module's sight.
    fn with_block(gpu: &Gpu, source: &KernelSource) -> Result<Kernel> {
        let (program, fns) = (source.program, gpu.raw.fp_v1_0());
        let subject = format!("the pipeline of shader `{}`", program.name);
        let sets = [SetLayout::empty(gpu)?, SetLayout::new(gpu, program, STAGE, true)?];
        let set_layouts = sets.each_ref().map(|set| set.raw.handle);
        let block =
            vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: program.block_bytes() };
        let pushed = program.push_constants.then_some(block);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(pushed.as_slice());
        // SAFETY: the layouts are this device's, and a block is pushed only if every device has room.
        let created = unsafe { gpu.raw.create_pipeline_layout(&info, None) };
        let layout = gpu.own(created, fns.destroy_pipeline_layout, &subject)?;
        let created = create_pipeline(gpu, source, &Module::new(gpu, source)?, layout.handle);
        let pipeline = gpu.own(created, fns.destroy_pipeline, &subject)?;
        set_name(gpu, pipeline.handle, &program.name);
        let (push_constants, workgroup_size) = (program.push_constants, source.workgroup_size);
        Ok(Kernel { pipeline, layout, sets, push_constants, workgroup_size, cost: Cost::unknown() })
    }
}

fn create_pipeline(
    gpu: &Gpu,
    source: &KernelSource,
    module: &Module,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline, vk::Result> {
    let constants = module.constants();
    let mut stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(STAGE)
        .module(module.raw.handle)
        .name(c"main")
        .specialization_info(&constants);
    let subgroup_size = gpu.info.subgroup_size;
    let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
        .required_subgroup_size(subgroup_size);
    if uses_subgroups(module.features) {
        if can_require_size(gpu, source.workgroup_size) {
            stage = stage.push_next(&mut required);
        }
        let can_fill = gpu.device().enabled_features().compute_full_subgroups;
        if can_fill && source.workgroup_size[0].is_multiple_of(subgroup_size) {
            stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        }
    }
    let mut info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
    // The shader checks its own ranges. Unless told not to, NVIDIA's driver checks each access again.
    let mut unchecked = vk::PipelineRobustnessCreateInfoEXT::default()
        .storage_buffers(vk::PipelineRobustnessBufferBehaviorEXT::DISABLED);
    if gpu.device().enabled_features().pipeline_robustness {
        info[0] = info[0].push_next(&mut unchecked);
    }
    cached(gpu, &module.digest, |cache| {
        // SAFETY: the layout is the module's, and its sizes under these constants were checked.
        let created = unsafe { gpu.raw.create_compute_pipelines(cache, &info, None) };
        created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
    })
}

fn can_require_size(gpu: &Gpu, workgroup_size: [u32; 3]) -> bool {
    let subgroups = workgroup_size.iter().product::<u32>().div_ceil(gpu.info.subgroup_size);
    gpu.reported.can_pin_subgroups()
        && Some(subgroups) <= gpu.reported.properties.max_compute_workgroup_subgroups
}

impl Vulkan {
    pub(super) fn launch(&self, launch: &Launch) -> Result<()> {
        let counts = match launch.groups {
            Groups::Direct(counts) => Counts::Here(counts),
            Groups::Indirect { counts, limit, report } => {
                Counts::In(self.guard_counts(counts, limit, report)?)
            }
        };
        self.run(launch.kernel, counts, launch.block, launch.bindings)
    }

    pub(super) fn run(
        &self,
        handle: &Handle,
        counts: Counts,
        block: &[u32],
        bindings: &[Bound],
    ) -> Result<()> {
        let kernel: &Kernel = downcast(handle);
        let describe = |bound| Descriptor::new(&self.gpu, &self.samplers, bound);
        let descriptors = bindings.iter().map(describe).collect::<Result<_>>()?;
        let staged = if kernel.push_constants { 0 } else { size_of_val(block) };
        let size = match counts {
            Counts::Here(counts) => counts.iter().map(|&count| count.max(1) as f32).product(),
            Counts::In(_) => 1.0,
        };
        let copies = bindings.iter().map(|it| history(span_of(it).buffer).copy.load(Relaxed));
        let (work, copy) = (Work { cost: &kernel.cost, size }, copies.max().unwrap_or(0));
        self.stream.record_work(Some(work), copy, staged, |recorder| {
            recorder.bind_kernel(handle, block, descriptors)?;
            recorder.dispatch(counts, bindings);
            Ok(())
        })?;
        let Counts::Here(counts) = counts else { return Ok(()) };
        let factors = counts.into_iter().chain(kernel.workgroup_size).map(u64::from);
        if factors.fold(1, u64::saturating_mul) >= WORTH_A_BATCH {
            self.stream.hurry()?;
        }
        Ok(())
    }
}

impl Recorder<'_> {
    fn bind_kernel(
        &mut self,
        handle: &Handle,
        block: &[u32],
        mut descriptors: Vec<Descriptor>,
    ) -> Result<()> {
        let kernel: &Kernel = downcast(handle);
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        let (pipeline, pipeline_layout) = (kernel.pipeline.handle, kernel.layout.handle);
        if std::mem::replace(&mut self.sheet.pipeline, pipeline) != pipeline {
            self.hold(handle);
            self.sheet.sets.forget_last();
            // SAFETY: the sheet is open, and holds the pipeline.
            unsafe { raw.cmd_bind_pipeline(commands, BIND_POINT, pipeline) };
        }
        if kernel.push_constants {
            let bytes = bytemuck::cast_slice(block);
            // SAFETY: the sheet is open, and the layout's range is the size of the block.
            unsafe { raw.cmd_push_constants(commands, pipeline_layout, STAGE, 0, bytes) };
        } else {
            descriptors.push(self.stage_block(block));
        }
        let slot = Slot { bind_point: BIND_POINT, pipeline_layout, set: Stage::Compute.set() };
        self.bind(slot, &kernel.sets[1], descriptors)
    }

    fn dispatch(&mut self, counts: Counts, bindings: &[Bound]) {
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        let touches = bindings.iter().map(|bound| {
            let is_sampled = matches!(bound.resource, Bindable::Texture(..));
            (
                span_of(bound),
                if is_sampled { Phase::Lookup } else { Phase::Compute },
                bound.writable,
            )
        });
        match counts {
            Counts::Here([x, y, z]) => {
                self.touch(touches);
                // SAFETY: a pipeline is bound with all its inputs, and the counts are within limits.
                unsafe { raw.cmd_dispatch(commands, x, y, z) }
            }
            Counts::In(span) => {
                self.touch(touches.chain([(span, Phase::Indirect, false)]));
                // SAFETY: as above; the guard has left counts there that are within limits.
                unsafe { raw.cmd_dispatch_indirect(commands, raw_buffer(span.buffer), span.offset) }
            }
        }
    }
}
