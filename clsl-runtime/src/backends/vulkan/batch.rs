//! One command buffer, with all that must live until it has run.

use super::descriptors::Sets;
use super::gpu::{Gpu, Owned};
use super::hazards::{Barrier, Footprint, Hazards, History, Phase};
use super::image::DeviceImage;
use super::memory::{DeviceBuffer, HostBuffer};
use super::pace::Load;
use crate::backends::contract::{Handle, Span, downcast};
use crate::common::Result;
use ash::vk;
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::time::Instant;

/// The most bytes that one command may put in its batch's scratch buffer.
pub(super) const SMALL_BYTES: usize = 64 << 10;
const SCRATCH_BYTES: usize = 4 * SMALL_BYTES;
/// No device asks more of a uniform buffer's offset.
pub(super) const SCRATCH_ALIGNMENT: usize = 256;
const SUBJECT: &str = "a batch of commands";

pub(super) type Fence = Arc<Owned<vk::Fence>>;

pub(super) struct Batch {
    /// Its place among the stream's batches, from 1.
    pub serial: u64,
    pub commands: vk::CommandBuffer,
    pub command_count: usize,
    pub load: Load,
    submitted: Instant,
    /// Threads that wait for the batch each hold this, and it is reset only when they are done.
    pub fence: Fence,
    pub sets: Sets,
    /// The compute pipeline that is bound.
    pub pipeline: vk::Pipeline,
    is_timed: bool,
    held: Vec<Handle>,
    scratch: HostBuffer,
    scratch_used: usize,
    timestamps: Owned<vk::QueryPool>,
    pool: Owned<vk::CommandPool>,
}

/// A batch that is open for commands.
pub(super) struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub batch: &'a mut Batch,
    pub hazards: &'a mut Hazards,
}

/// A command's use of a buffer or image, and whether it writes.
pub(super) type Touch<'a> = (&'a Handle, Phase, bool);

impl Batch {
    pub fn new(gpu: &Gpu) -> Result<Batch> {
        let (raw, fns) = (&gpu.raw, gpu.raw.fp_v1_0());
        let pool =
            vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue.queue_family_index());
        let queries =
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        // SAFETY: each description is complete, and names only objects of this device.
        unsafe {
            let pool =
                gpu.own(raw.create_command_pool(&pool, None), fns.destroy_command_pool, SUBJECT)?;
            let commands = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool.handle)
                .command_buffer_count(1);
            let fence = raw.create_fence(&Default::default(), None);
            Ok(Batch {
                fence: Arc::new(gpu.own(fence, fns.destroy_fence, SUBJECT)?),
                serial: 0,
                commands: gpu.check(raw.allocate_command_buffers(&commands), SUBJECT)?[0],
                command_count: 0,
                load: Load::default(),
                submitted: Instant::now(),
                sets: Sets::default(),
                pipeline: vk::Pipeline::null(),
                is_timed: false,
                held: Vec::new(),
                scratch: HostBuffer::new(gpu, SCRATCH_BYTES)?,
                scratch_used: 0,
                timestamps: gpu.own(
                    raw.create_query_pool(&queries, None),
                    fns.destroy_query_pool,
                    SUBJECT,
                )?,
                pool,
            })
        }
    }

    /// Opens a batch that is new or retired, and whose fence nobody else holds.
    pub fn begin(&mut self, gpu: &Gpu, serial: u64, is_timed: bool) -> Result<()> {
        (self.serial, self.is_timed, self.pipeline) = (serial, is_timed, vk::Pipeline::null());
        (self.command_count, self.scratch_used) = (0, 0);
        self.load.clear();
        self.sets.reset(gpu)?;
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        let begin = vk::CommandBufferBeginInfo::default().flags(once);
        // SAFETY: the device has finished with these objects, and no other thread has them.
        unsafe {
            gpu.check(gpu.raw.reset_fences(&[self.fence.handle]), SUBJECT)?;
            gpu.check(gpu.raw.reset_command_pool(self.pool.handle, Default::default()), SUBJECT)?;
            gpu.check(gpu.raw.begin_command_buffer(self.commands, &begin), SUBJECT)?;
            if is_timed {
                gpu.raw.cmd_reset_query_pool(self.commands, self.timestamps.handle, 0, 2);
            }
        }
        self.stamp(gpu, 0);
        Ok(())
    }

    /// Closes an open batch, and gives it to the device.
    pub fn submit(&mut self, gpu: &Gpu) -> Result<()> {
        use vulkano::VulkanObject;
        self.stamp(gpu, 1);
        self.submitted = Instant::now();
        let commands = [self.commands];
        let submit = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the batch is open and holds all that it names, and `with` locks the queue.
        let submitted = gpu.queue.with(|_queue| unsafe {
            gpu.raw.end_command_buffer(self.commands)?;
            gpu.raw.queue_submit(gpu.queue.handle(), &submit, self.fence.handle)
        });
        gpu.check(submitted, SUBJECT)
    }

    /// Lets go of what a finished batch held, and gives its first and last ticks if it was timed.
    pub fn retire(&mut self, gpu: &Gpu) -> Result<Option<[u64; 2]>> {
        self.load.learn(self.submitted.elapsed());
        self.held.clear();
        if !self.is_timed {
            return Ok(None);
        }
        let mut ticks = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the batch has run, and it wrote both queries.
        let read =
            unsafe { gpu.raw.get_query_pool_results(self.timestamps.handle, 0, &mut ticks, flags) };
        gpu.check(read, "the device's clock").map(|()| Some(ticks))
    }

    pub fn has_room(&self, scratch_bytes: usize) -> bool {
        self.scratch_used + scratch_bytes <= SCRATCH_BYTES
    }

    /// Adds a barrier to an open batch.
    pub fn barrier(&self, gpu: &Gpu, Barrier { from, to }: Barrier) {
        let memory = [vk::MemoryBarrier::default().src_access_mask(from.1).dst_access_mask(to.1)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the batch is open, and each access belongs to a stage that goes with it.
        unsafe {
            gpu.raw.cmd_pipeline_barrier(self.commands, from.0, to.0, flags, &memory, &[], &[])
        }
    }

    fn stamp(&self, gpu: &Gpu, query: u32) {
        if self.is_timed {
            let (stage, pool) = (vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.timestamps.handle);
            // SAFETY: the batch is open, the query was reset, and a timed queue has a clock.
            unsafe { gpu.raw.cmd_write_timestamp(self.commands, stage, pool, query) }
        }
    }
}

impl Recorder<'_> {
    /// Comes before each command: orders it after the work that it depends on, and keeps what it
    /// touches alive.
    pub fn touch<'a>(&mut self, touches: impl Iterator<Item = Touch<'a>> + Clone) {
        let access =
            |(handle, phase, writes)| Footprint { history: history(handle), phase, writes };
        if let Some(barrier) = self.hazards.next(touches.clone().map(access)) {
            self.batch.barrier(self.gpu, barrier);
        }
        for (handle, ..) in touches {
            if history(handle).batch.swap(self.batch.serial, Relaxed) != self.batch.serial {
                self.hold(handle);
            }
        }
        self.batch.command_count += 1;
    }

    /// Keeps an object alive until the batch has run.
    pub fn hold(&mut self, handle: &Handle) {
        self.batch.held.push(handle.clone());
    }

    /// Puts `bytes` where the batch's commands can read them. `Stream::record` made the room.
    pub fn stage(&mut self, bytes: &[u8]) -> (vk::Buffer, u64) {
        let batch = &mut *self.batch;
        let start = batch.scratch_used;
        // SAFETY: only this batch names its scratch buffer, and it has not been submitted.
        let scratch = unsafe { batch.scratch.bytes() };
        scratch[start..][..bytes.len()].copy_from_slice(bytes);
        batch.scratch_used += bytes.len().next_multiple_of(SCRATCH_ALIGNMENT);
        (raw_buffer(&batch.scratch.handle), start as u64)
    }

    pub fn copy(&mut self, from: Span, to: Span) {
        let touches = [(from.buffer, Phase::Transfer, false), (to.buffer, Phase::Transfer, true)];
        self.touch(touches.into_iter());
        let (source, target) = (raw_buffer(from.buffer), raw_buffer(to.buffer));
        self.copy_raw((source, from.offset), (target, to.offset), to.bytes);
    }

    /// Copies between buffers and offsets that have been touched.
    pub fn copy_raw(&mut self, from: (vk::Buffer, u64), to: (vk::Buffer, u64), size: u64) {
        let region = [vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size }];
        // SAFETY: the batch is open, and the ranges are in their buffers, apart, and not empty.
        unsafe { self.gpu.raw.cmd_copy_buffer(self.batch.commands, from.0, to.0, &region) }
    }
}

pub(super) fn raw_buffer(handle: &Handle) -> vk::Buffer {
    downcast::<DeviceBuffer>(handle).raw()
}

fn history(handle: &Handle) -> &History {
    match handle.downcast_ref::<DeviceBuffer>() {
        Some(buffer) => &buffer.history,
        None => &downcast::<DeviceImage>(handle).history,
    }
}
