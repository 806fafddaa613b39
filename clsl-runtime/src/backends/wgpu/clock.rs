//! Times a batch by the device's own clock.

use super::gpu::Gpu;
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Interval, Result};
use wgpu::{Buffer, BufferUsages as Usages, CommandEncoder, Features};

/// The size of a batch's two timestamps.
const BYTES: u64 = 16;

pub(super) struct Clock {
    queries: wgpu::QuerySet,
    resolved: Buffer,
    stamps_outside_passes: bool,
}

impl Clock {
    /// `None` if the device has no clock, or nobody could wait to read it.
    pub fn new(gpu: &Gpu) -> Result<Option<Clock>> {
        let (features, subject) = (gpu.device.features(), "the device's clock");
        if !features.contains(Features::TIMESTAMP_QUERY) || IS_IN_BROWSER {
            return Ok(None);
        }
        let two =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Ok(Some(Clock {
            queries: gpu.attempt(subject, |device| device.create_query_set(&two))?,
            resolved: gpu.buffer(subject, BYTES, Usages::QUERY_RESOLVE | Usages::COPY_SRC)?,
            stamps_outside_passes: features.contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS),
        }))
    }

    pub fn start(&self, encoder: &mut CommandEncoder) {
        self.stamp(encoder, 0);
    }

    /// Gives the buffer that will hold both timestamps.
    pub fn stop(&self, device: &wgpu::Device, encoder: &mut CommandEncoder) -> Buffer {
        let stamps = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: BYTES,
            usage: Usages::MAP_READ | Usages::COPY_DST,
            mapped_at_creation: false,
        });
        self.stamp(encoder, 1);
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &stamps, 0, BYTES);
        stamps
    }

    /// Reads what [`stop`](Self::stop) gave, once it is mapped.
    pub fn interval(gpu: &Gpu, stamps: &Buffer) -> Result<Interval> {
        let [start, end] = gpu.look(stamps, BYTES, bytemuck::pod_read_unaligned::<[u64; 2]>)?;
        Ok(Interval::of_ticks(start, end.saturating_sub(start), gpu.queue.get_timestamp_period()))
    }

    fn stamp(&self, encoder: &mut CommandEncoder, index: u32) {
        if self.stamps_outside_passes {
            return encoder.write_timestamp(&self.queries, index);
        }
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(index),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    }
}
