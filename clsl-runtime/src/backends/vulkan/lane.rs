//! A second queue, whose copies across the bus run while the first runs kernels.
//!
//! Each queue counts its submissions on a timeline semaphore, and the other waits there for the last
//! one that touched the same buffer.

use super::barrier::{Barrier, Phase};
use super::batch::{Moment, submit};
use super::gpu::{Gpu, Owned};
use super::memory::raw_buffer;
use super::recorder::history;
use super::sheet::Sheet;
use super::tape::Tape;
use crate::backends::contract::Span;
use crate::common::Result;
use ash::vk;
use std::collections::VecDeque;
use std::sync::{Arc, atomic::Ordering::Relaxed};
use vulkano::device::Queue;

const SUBJECT: &str = "a copy across the bus";
/// With this many copies on the device, the next waits.
const MAX_RUNNING: usize = 64;

pub(super) type Timeline = Arc<Owned<vk::Semaphore>>;

pub(super) struct Lane {
    queue: Arc<Queue>,
    /// Reaches a batch's serial number when it has run, if it [tells](super::batch::Batch::tells_lane).
    pub batches: Timeline,
    /// Reaches a copy's number when it has run.
    pub copies: Timeline,
    pub last_copy: u64,
    /// The last copy that all new batches come after.
    pub awaited_copy: u64,
    /// With their numbers, the oldest first.
    running: VecDeque<(u64, Sheet)>,
    spare: Vec<Sheet>,
}

impl Lane {
    pub fn new(gpu: &Gpu, queue: Arc<Queue>) -> Result<Lane> {
        let (batches, copies) = (create_timeline(gpu)?, create_timeline(gpu)?);
        let (running, spare) = Default::default();
        Ok(Lane { queue, batches, copies, last_copy: 0, awaited_copy: 0, running, spare })
    }

    /// Starts a copy, which waits for the batch numbered `after`.
    pub fn copy(&mut self, gpu: &Gpu, from: Span, to: Span, after: Option<u64>) -> Result<()> {
        if self.running.len() == MAX_RUNNING {
            wait_for(gpu, &self.copies, self.running[0].0)?;
        }
        self.retire(gpu)?;
        let mut sheet = self.spare.pop().map_or_else(|| Sheet::new(gpu, &self.queue), Ok)?;
        sheet.begin(gpu)?;
        sheet.barrier(gpu, Barrier::between(Phase::Transfer.alone(), Phase::Transfer.alone()));
        let [source, target] = [from, to].map(|span| raw_buffer(span.buffer));
        let region =
            vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: to.bytes };
        // SAFETY: the sheet is open, and the ranges are in two buffers, and not empty.
        unsafe { gpu.raw.cmd_copy_buffer(sheet.commands, source, target, &[region]) };
        sheet.barrier(gpu, Barrier::to_host(Phase::Transfer));
        sheet.end(gpu)?;
        let number = self.last_copy + 1;
        let moments: [Option<Moment>; 2] =
            [after.map(|serial| (self.batches.handle, serial)), Some((self.copies.handle, number))];
        // SAFETY: the sheet is kept below with both buffers, and the stream has submitted that batch.
        unsafe { submit(gpu, &self.queue, &[sheet.commands], moments, vk::Fence::null()) }?;
        for span in [from, to] {
            history(span.buffer).copy.store(number, Relaxed);
            sheet.held.push(span.buffer.clone());
        }
        self.last_copy = number;
        self.running.push_back((number, sheet));
        Ok(())
    }

    /// The last copy under way that touches any of what `tape` does, or 0.
    pub fn last_copy_for(&self, tape: &Tape) -> u64 {
        let meets = |sheet: &Sheet| sheet.held.iter().any(|handle| tape.touches(handle));
        self.running.iter().rfind(|(_, sheet)| meets(sheet)).map_or(0, |(number, _)| *number)
    }

    /// Lets go of what the finished copies held.
    pub fn retire(&mut self, gpu: &Gpu) -> Result<()> {
        if self.running.is_empty() {
            return Ok(());
        }
        // SAFETY: the semaphore is one of this device's timelines.
        let done = unsafe { gpu.raw.get_semaphore_counter_value(self.copies.handle) };
        let done = gpu.check(done, SUBJECT)?;
        // The validation layer learns only from a wait that work has ended.
        wait_for(gpu, &self.copies, done)?;
        self.awaited_copy = self.awaited_copy.max(done);
        while let Some((_, mut sheet)) = self.running.pop_front_if(|(number, _)| *number <= done) {
            sheet.held.clear();
            self.spare.push(sheet);
        }
        Ok(())
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        if !self.running.is_empty() {
            let _ = self.queue.with(|mut queue| queue.wait_idle());
        }
    }
}

/// Waits for a value that something submitted will give.
pub(super) fn wait_for(gpu: &Gpu, timeline: &Timeline, value: u64) -> Result<()> {
    let (semaphores, values) = ([timeline.handle], [value]);
    let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
    // SAFETY: the semaphore is one of this device's timelines.
    gpu.check(unsafe { gpu.raw.wait_semaphores(&info, u64::MAX) }, SUBJECT)
}

fn create_timeline(gpu: &Gpu) -> Result<Timeline> {
    let mut kind =
        vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
    let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
    // SAFETY: only a device that was opened with timeline semaphores has a lane.
    let created = unsafe { gpu.raw.create_semaphore(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_semaphore, SUBJECT).map(Arc::new)
}
