//! A batch's way from spare to open, to running, and back.

use super::Submitted;
use super::waiting::{has_ended, wait_for};
use crate::backends::vulkan::{barrier::Barrier, batch::Batch, gpu::Gpu};
use crate::backends::vulkan::{hazards::Hazards, lane::Lane, tape::Draft};
use crate::common::Result;
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use vulkano::device::Queue;

/// With this many batches on the device, recording waits. That bounds the memory of queued work.
const MAX_RUNNING: usize = 16;

#[derive(Default)]
pub(super) struct State {
    pub open: Option<Batch>,
    /// Submitted batches, the oldest first.
    pub running: VecDeque<Batch>,
    pub spare: Vec<Batch>,
    /// One that was reset while a thread had nothing to do but wait.
    pub ready: Option<Batch>,
    pub counts: Submitted,
    pub hazards: Hazards,
    /// The tapes that threads are recording.
    pub drafts: Vec<(ThreadId, Draft)>,
    pub lane_queue: Option<Arc<Queue>>,
    /// Made for its first copy.
    pub lane: Option<Lane>,
    /// The batches up to this one tell the lane when they have run, in case it needs to know.
    pub last_to_tell: u64,
    /// Whether an application's own work on the queue may touch our buffers.
    pub is_shared: bool,
    /// The calls of `time` under way.
    pub timers: u32,
    /// What all timed batches have taken.
    pub busy_nanoseconds: u64,
}

impl State {
    /// The tape that this thread is recording.
    pub fn own_draft(&mut self) -> Option<&mut Draft> {
        let own = self.drafts.iter_mut().find(|(thread, _)| *thread == thread::current().id());
        own.map(|(_, draft)| draft)
    }

    /// The last of the lane's copies that all new batches come after.
    pub fn awaited_copy(&self) -> u64 {
        self.lane.as_ref().map_or(0, |lane| lane.awaited_copy)
    }

    /// The open batch, which is begun if there is none.
    pub fn open_batch(&mut self, gpu: &Gpu) -> Result<(&mut Batch, &mut Hazards)> {
        if self.open.is_none() {
            self.open = Some(self.begin(gpu)?);
        }
        Ok((self.open.as_mut().expect("one has begun"), &mut self.hazards))
    }

    /// Does ahead of time most of what it takes to begin a batch.
    pub fn get_ready(&mut self, gpu: &Gpu) -> Result<()> {
        if self.ready.is_none() {
            let is_unwatched = |batch: &mut Batch| Arc::get_mut(&mut batch.fence).is_some();
            let mut batch = match self.spare.iter_mut().rposition(is_unwatched) {
                Some(index) => self.spare.swap_remove(index),
                None => Batch::new(gpu)?,
            };
            batch.reset(gpu)?;
            self.ready = Some(batch);
        }
        Ok(())
    }

    fn begin(&mut self, gpu: &Gpu) -> Result<Batch> {
        gpu.check_alive()?;
        while self.running.len() >= MAX_RUNNING {
            self.retire_oldest(gpu)?;
        }
        self.retire_ended(gpu)?;
        self.get_ready(gpu)?;
        let mut batch = self.ready.take().expect("one is ready");
        self.counts.batches += 1;
        batch.open(gpu, self.counts.batches, self.timers > 0);
        if self.is_shared {
            batch.sheet.barrier(gpu, Barrier::full());
        }
        Ok(batch)
    }

    /// Submits a batch whose end is also the end of all the lane's copies, if any is needed.
    pub fn submit_after_copies(&mut self, gpu: &Gpu) -> Result<()> {
        let last_copy = self.lane.as_ref().map_or(0, |lane| lane.last_copy);
        if last_copy > self.awaited_copy() {
            self.submit(gpu)?;
            self.open_batch(gpu)?.0.awaited_copy = last_copy;
        }
        self.submit(gpu)
    }

    pub fn submit(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(mut batch) = self.open.take() else { return Ok(()) };
        let (mut wait, mut signal) = (None, None);
        if let Some(lane) = &mut self.lane {
            if batch.awaited_copy > lane.awaited_copy {
                lane.awaited_copy = batch.awaited_copy;
                wait = Some((lane.copies.handle, batch.awaited_copy));
            }
            batch.tells_lane = batch.serial <= self.last_to_tell;
            signal = batch.tells_lane.then_some((lane.batches.handle, batch.serial));
        }
        batch.last_command = self.hazards.last_command();
        if let Err(error) = batch.submit(gpu, self.is_shared, [wait, signal]) {
            // Earlier batches may still be using what this one holds.
            self.spare.push(batch);
            // Without its work, the buffers no longer hold what they should.
            gpu.give_up();
            return Err(error);
        }
        self.counts.barriers += batch.sheet.barrier_count;
        self.running.push_back(batch);
        Ok(())
    }

    pub fn retire_ended(&mut self, gpu: &Gpu) -> Result<()> {
        while let Some(oldest) = self.running.front()
            && has_ended(gpu, &oldest.fence)?
        {
            self.retire_finished(gpu)?;
        }
        Ok(())
    }

    pub fn retire_oldest(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(oldest) = self.running.front() else { return Ok(()) };
        wait_for(gpu, &oldest.fence)?;
        self.retire_finished(gpu)
    }

    fn retire_finished(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(oldest) = self.running.front_mut() else { return Ok(()) };
        self.busy_nanoseconds += oldest.retire(gpu)?;
        // Its fence made its writes available, and any later submission makes them visible.
        self.hazards.settle(oldest.last_command);
        self.spare.extend(self.running.pop_front());
        self.lane.as_mut().map_or(Ok(()), |lane| lane.retire(gpu))
    }
}
