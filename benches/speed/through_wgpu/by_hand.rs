//! A kernel in hand-written WGSL, run by wgpu alone on clsl's buffers.

use crate::harness::Outcome;
use clsl::{Buffer, Device, Slice};
use std::time::Duration;
use wgpu::BufferUsages as Usages;

pub struct ByHand {
    gpu: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    stamps: Buffer<u64>,
}

impl ByHand {
    /// As clsl's own, it is built with none of wgpu's checks. `None` if it cannot be timed as they are.
    pub fn new(device: &Device, source: &str) -> Outcome<Option<ByHand>> {
        let (gpu, queue) = device.to_wgpu()?;
        if !gpu.features().contains(wgpu::Features::TIMESTAMP_QUERY_INSIDE_ENCODERS) {
            return Ok(None);
        }
        let (label, source) = (None, wgpu::ShaderSource::Wgsl(source.into()));
        let (module, checks) = (
            wgpu::ShaderModuleDescriptor { label, source },
            wgpu::ShaderRuntimeChecks::unchecked(),
        );
        let pipeline = gpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            // SAFETY: each baseline ends, and stays within its buffers at the sizes that it is given.
            module: &unsafe { gpu.create_shader_module_trusted(module, checks) },
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        let queries = gpu.create_query_set(&wgpu::QuerySetDescriptor {
            label,
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        });
        let usage = Usages::QUERY_RESOLVE | Usages::COPY_SRC;
        let resolved = gpu.create_buffer(&wgpu::BufferDescriptor {
            label,
            size: 16,
            usage,
            mapped_at_creation: false,
        });
        Ok(Some(ByHand { gpu, queue, pipeline, queries, resolved, stamps: device.zeros(2)? }))
    }

    /// Runs it once, with `buffers` as its bindings from 0, and gives the device's time.
    pub fn time(&self, [x, y]: [usize; 2], buffers: &[&Slice<u32>]) -> clsl::Result<Duration> {
        let mut entries = Vec::new();
        for (binding, buffer) in (0..).zip(buffers) {
            let slice = buffer.to_wgpu()?;
            let (buffer, offset, size) =
                (slice.buffer(), slice.offset(), slice.size().try_into().ok());
            let resource =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let (layout, entries) = (&self.pipeline.get_bind_group_layout(0), &entries);
        let group =
            self.gpu.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });

        let mut encoder = self.gpu.create_command_encoder(&Default::default());
        encoder.write_timestamp(&self.queries, 0);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(x as u32, y as u32, 1);
        drop(pass);
        encoder.write_timestamp(&self.queries, 1);
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, self.stamps.to_wgpu()?.buffer(), 0, 16);
        self.queue.submit([encoder.finish()]);

        let stamps = self.stamps.read()?;
        let nanoseconds =
            (stamps[1] - stamps[0]) as f64 * f64::from(self.queue.get_timestamp_period());
        Ok(Duration::from_nanos(nanoseconds as u64))
    }
}
