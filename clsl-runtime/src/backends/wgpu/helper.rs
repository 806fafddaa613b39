//! The runtime's own small kernels, which `helpers.wgsl` holds.

use super::Wgpu;
use super::abilities::HELPER_WIDTH;
use super::commands::{Bytes, Command, Counts, Group, Region, Resource, STRICTEST_ALIGNMENT};
use super::gpu::Gpu;
use crate::common::Result;
use bytemuck::{Pod, Zeroable};
use std::sync::OnceLock;
use wgpu::BufferUsages as Usages;

#[derive(Clone, Copy)]
pub(super) enum Helper {
    CopyVectors,
    CopyBytes,
    Fill,
    Widen,
    Guard,
    Restride,
}

/// Each helper's entry point, in the same order.
const NAMES: [&str; 6] = ["copy_vectors", "copy_bytes", "fill", "widen", "guard", "restride"];

/// As in `helpers.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Task {
    pub input_start: u32,
    pub output_start: u32,
    pub count: u32,
    pub detail: u32,
    pub masks: [u32; 2],
}

pub(super) struct Helpers {
    /// Each is built when it is first run.
    pipelines: [OnceLock<(wgpu::ComputePipeline, wgpu::BindGroupLayout)>; NAMES.len()],
    /// Where the guard leaves the counts for the dispatch that follows it.
    pub safe_counts: wgpu::Buffer,
}

impl Helpers {
    pub fn new(gpu: &Gpu) -> Result<Helpers> {
        let safe_counts = gpu.buffer("a device", 16, Usages::STORAGE | Usages::INDIRECT)?;
        Ok(Helpers { pipelines: Default::default(), safe_counts })
    }
}

impl Wgpu {
    /// The dispatch of a helper that writes one element in each invocation.
    pub(super) fn help(
        &self,
        helper: Helper,
        task: Task,
        input: Bytes,
        output: Region,
    ) -> Result<Command> {
        let workgroups = task.count.div_ceil(HELPER_WIDTH);
        self.dispatch_helper(
            helper,
            workgroups,
            bytemuck::bytes_of(&task),
            [input, Bytes::In(output)],
        )
    }

    pub(super) fn dispatch_helper(
        &self,
        helper: Helper,
        workgroups: u32,
        block: &[u8],
        buffers: impl IntoIterator<Item = Bytes>,
    ) -> Result<Command> {
        let (pipeline, layout) = self.helper_pipeline(helper)?.clone();
        let all = [Bytes::Staged(block.into())].into_iter().chain(buffers);
        let group = Group { layout, entries: (0..).zip(all.map(Resource::Bytes)).collect() };
        Ok(Command::Dispatch { pipeline, group, counts: Counts::Here([workgroups, 1, 1]) })
    }

    /// The range to bind for a region, and the bytes in it before the region's first.
    pub(super) fn bindable(&self, region: &Region) -> (Region, u32) {
        let range = region.widened(self.abilities.info.limits.binding_alignment.into(), 4);
        let lead = (region.offset - range.offset) as u32;
        (range, lead)
    }

    /// The start and the size of each part of `bytes` bytes that one dispatch can write, wherever
    /// they begin, with an invocation for each `element` bytes.
    pub(super) fn helpings(&self, bytes: u64, element: u64) -> impl Iterator<Item = (u64, u64)> {
        let limits = &self.abilities.info.limits;
        let invocations = u64::from(limits.max_workgroup_count[0]) * u64::from(HELPER_WIDTH);
        let most = (invocations * element).min(limits.max_binding_bytes) - 2 * STRICTEST_ALIGNMENT;
        (0..bytes.div_ceil(most)).map(move |part| (part * most, most.min(bytes - part * most)))
    }

    fn helper_pipeline(
        &self,
        helper: Helper,
    ) -> Result<&(wgpu::ComputePipeline, wgpu::BindGroupLayout)> {
        let (cell, name) = (&self.helpers.pipelines[helper as usize], NAMES[helper as usize]);
        if let Some(built) = cell.get() {
            return Ok(built);
        }
        let built = self.gpu.attempt(&format!("clsl's own kernel `{name}`"), |device| {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: None,
                module: &device.create_shader_module(wgpu::include_wgsl!("helpers.wgsl")),
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            });
            let layout = pipeline.get_bind_group_layout(0);
            (pipeline, layout)
        })?;
        Ok(cell.get_or_init(|| built))
    }
}
