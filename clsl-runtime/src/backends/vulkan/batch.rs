//! One submission to the queue, and the clock that times it.

use super::barrier::Barrier;
use super::gpu::{Gpu, Owned};
use super::memory::HostBuffer;
use super::pace::Load;
use super::sheet::{SUBJECT, Sheet};
use super::tape::Tape;
use crate::common::{Interval, Result, Stopwatch};
use ash::vk;
use std::sync::Arc;
use std::time::Instant;
use vulkano::VulkanObject;
use vulkano::device::Queue;

/// The most bytes that one command may stage.
pub(super) const SMALL_BYTES: usize = 64 << 10;
pub(super) const SCRATCH_BYTES: usize = 4 * SMALL_BYTES;
/// No device asks more of a uniform buffer's offset.
pub(super) const SCRATCH_ALIGNMENT: usize = 256;
const MOST_WATCHES: usize = 64;

pub(super) type Fence = Arc<Owned<vk::Fence>>;
/// A timeline semaphore, and a value of it.
pub(super) type Moment = (vk::Semaphore, u64);

pub(super) struct Batch {
    /// Its place among the stream's batches, from 1.
    pub serial: u64,
    pub sheet: Sheet,
    pub scratch: Scratch,
    /// What runs after its own commands.
    pub tape: Option<Arc<Tape>>,
    /// What runs after the tape. It is made when first needed.
    coda: Option<Sheet>,
    pub load: Load,
    /// The number of its last command, once it is submitted.
    pub last_command: u64,
    /// The last of the lane's copies that it must wait for.
    pub awaited_copy: u64,
    /// Whether the lane can wait for it.
    pub tells_lane: bool,
    submitted: Instant,
    /// Threads that wait for the batch each hold this, and it is reset only when they are done.
    pub fence: Fence,
    is_timed: bool,
    /// Each has a pair of timestamps, after the batch's own pair.
    watches: Vec<Stopwatch>,
    timestamps: Owned<vk::QueryPool>,
}

/// Bytes from the host that a batch's commands read.
pub(super) struct Scratch {
    buffer: HostBuffer,
    used: usize,
}

impl Batch {
    pub fn new(gpu: &Gpu) -> Result<Batch> {
        let (raw, fns) = (&gpu.raw, gpu.raw.fp_v1_0());
        let queries = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(2 + 2 * MOST_WATCHES as u32);
        // SAFETY: the description is complete.
        let fence = unsafe { raw.create_fence(&Default::default(), None) };
        let fence = Arc::new(gpu.own(fence, fns.destroy_fence, SUBJECT)?);
        // SAFETY: as above.
        let timestamps = unsafe { raw.create_query_pool(&queries, None) };
        Ok(Batch {
            timestamps: gpu.own(timestamps, fns.destroy_query_pool, SUBJECT)?,
            serial: 0,
            sheet: Sheet::new(gpu, &gpu.queue)?,
            scratch: Scratch { buffer: HostBuffer::new(gpu, SCRATCH_BYTES)?, used: 0 },
            tape: None,
            coda: None,
            load: Load::default(),
            last_command: 0,
            awaited_copy: 0,
            tells_lane: false,
            submitted: Instant::now(),
            fence,
            is_timed: false,
            watches: Vec::new(),
        })
    }

    /// Readies a batch that is new or retired, and whose fence nobody else holds.
    pub fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        (self.scratch.used, self.awaited_copy, self.tells_lane) = Default::default();
        // SAFETY: the device has finished with the fence, and no other thread has it.
        gpu.check(unsafe { gpu.raw.reset_fences(&[self.fence.handle]) }, SUBJECT)?;
        self.sheet.begin(gpu)
    }

    /// Opens a batch that has been reset.
    pub fn open(&mut self, gpu: &Gpu, serial: u64, is_timed: bool) {
        (self.serial, self.is_timed) = (serial, is_timed);
        if is_timed {
            self.reset_stamps(gpu, 0);
            stamp(gpu, &self.sheet, &self.timestamps, 0);
        }
    }

    pub fn has_room(&self, scratch_bytes: usize) -> bool {
        self.scratch.used + scratch_bytes <= SCRATCH_BYTES && self.watches.len() < MOST_WATCHES
    }

    /// Lets all earlier work end, and then starts `watch`.
    pub fn start_watch(&mut self, gpu: &Gpu, watch: Stopwatch) {
        self.watches.push(watch);
        let query = 2 * self.watches.len() as u32;
        self.reset_stamps(gpu, query);
        self.sheet.barrier(gpu, Barrier::full());
        stamp(gpu, &self.sheet, &self.timestamps, query);
    }

    pub fn stop_watch(&mut self, gpu: &Gpu) {
        stamp(gpu, &self.sheet, &self.timestamps, 2 * self.watches.len() as u32 + 1);
    }

    /// Closes an open batch, and gives it to the device. If it `is_shared`, it ends with a barrier.
    pub fn submit(
        &mut self,
        gpu: &Gpu,
        is_shared: bool,
        [wait, signal]: [Option<Moment>; 2],
    ) -> Result<()> {
        let (mut sheets, mut count) = ([self.sheet.commands; 3], 1);
        let mut last = &mut self.sheet;
        if let Some(tape) = &self.tape {
            (sheets[1], count) = (tape.commands(), 2);
            if is_shared || self.is_timed {
                last.end(gpu)?;
                let coda = self.coda.take().map_or_else(|| Sheet::new(gpu, &gpu.queue), Ok)?;
                last = self.coda.insert(coda);
                last.begin(gpu)?;
                (sheets[2], count) = (last.commands, 3);
            }
        }
        if is_shared {
            last.barrier(gpu, Barrier::full());
        }
        if self.is_timed {
            stamp(gpu, last, &self.timestamps, 1);
        }
        last.end(gpu)?;
        self.submitted = Instant::now();
        // SAFETY: the sheets are closed, the batch holds all that they name, and its fence is reset.
        unsafe { submit(gpu, &gpu.queue, &sheets[..count], [wait, signal], self.fence.handle) }
    }

    /// Notes that its work has ended, though its fence may not say so yet.
    pub fn note_end(&mut self) {
        self.load.learn(self.submitted);
        self.load.clear();
    }

    /// Lets go of what a finished batch held, and gives its nanoseconds if it was timed.
    pub fn retire(&mut self, gpu: &Gpu) -> Result<u64> {
        self.note_end();
        self.sheet.held.clear();
        self.tape = None;
        for (query, watch) in (2..).step_by(2).zip(std::mem::take(&mut self.watches)) {
            watch.add(self.interval(gpu, query)?);
        }
        Ok(if self.is_timed { self.interval(gpu, 0)?.length } else { 0 })
    }

    /// The time between a pair of timestamps of a finished batch.
    fn interval(&self, gpu: &Gpu, query: u32) -> Result<Interval> {
        let (mut ticks, pool) = ([0u64; 2], self.timestamps.handle);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the batch has run, and it wrote both queries.
        let read = unsafe { gpu.raw.get_query_pool_results(pool, query, &mut ticks, flags) };
        gpu.check(read, "the device's clock")?;
        let period = gpu.device().physical_device().properties().timestamp_period;
        let ([start, end], mask) = (ticks, tick_mask(gpu));
        Ok(Interval::of_ticks(start & mask, end.wrapping_sub(start) & mask, period))
    }

    fn reset_stamps(&self, gpu: &Gpu, query: u32) {
        let (commands, pool) = (self.sheet.commands, self.timestamps.handle);
        // SAFETY: the batch is open, and the pool has the pair.
        unsafe { gpu.raw.cmd_reset_query_pool(commands, pool, query, 2) }
    }
}

impl Scratch {
    /// Puts `bytes` where the batch's commands can read them. The stream made the room.
    pub fn stage(&mut self, bytes: &[u8]) -> (vk::Buffer, u64) {
        let start = self.used;
        // SAFETY: only this batch names its scratch buffer, and it has not been submitted.
        let scratch = unsafe { self.buffer.bytes() };
        scratch[start..][..bytes.len()].copy_from_slice(bytes);
        self.used += bytes.len().next_multiple_of(SCRATCH_ALIGNMENT);
        (super::memory::raw_buffer(&self.buffer.handle), start as u64)
    }
}

/// # Safety
/// The sheets must be closed and for `queue`, and all that they name must live until they have run.
/// What is waited for must have been submitted, and the fence must be reset, or null.
pub(super) unsafe fn submit(
    gpu: &Gpu,
    queue: &Arc<Queue>,
    sheets: &[vk::CommandBuffer],
    [wait, signal]: [Option<Moment>; 2],
    fence: vk::Fence,
) -> Result<()> {
    let ((awaited, wait), (signalled, signal)) = (wait.unzip(), signal.unzip());
    let stages = wait.map(|_| vk::PipelineStageFlags::ALL_COMMANDS);
    let mut values = vk::TimelineSemaphoreSubmitInfo::default()
        .wait_semaphore_values(wait.as_slice())
        .signal_semaphore_values(signal.as_slice());
    let mut info = vk::SubmitInfo::default().command_buffers(sheets);
    if wait.or(signal).is_some() {
        info = info
            .wait_semaphores(awaited.as_slice())
            .wait_dst_stage_mask(stages.as_slice())
            .signal_semaphores(signalled.as_slice())
            .push_next(&mut values);
    }
    // SAFETY: by this function's terms, and `with` locks the queue.
    let outcome = queue.with(|_| unsafe { gpu.raw.queue_submit(queue.handle(), &[info], fence) });
    gpu.check(outcome, SUBJECT)
}

/// The bits of a timestamp that count. There are none if the queue has no clock.
pub(super) fn tick_mask(gpu: &Gpu) -> u64 {
    let families = gpu.device().physical_device().queue_family_properties();
    let bits = families[gpu.queue.queue_family_index() as usize].timestamp_valid_bits;
    bits.map_or(0, |bits| u64::MAX >> (64 - bits.clamp(1, 64)))
}

fn stamp(gpu: &Gpu, sheet: &Sheet, pool: &Owned<vk::QueryPool>, query: u32) {
    let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
    // SAFETY: the sheet is open, the query was reset, and only a queue with a clock is timed.
    unsafe { gpu.raw.cmd_write_timestamp(sheet.commands, stage, pool.handle, query) }
}
