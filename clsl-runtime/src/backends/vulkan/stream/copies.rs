//! Orders the lane's copies with the batches.

use super::Stream;
use super::state::State;
use crate::backends::contract::{Handle, Span};
use crate::backends::vulkan::lane::{self, Lane};
use crate::backends::vulkan::{batch::Batch, recorder::history};
use crate::common::{Result, Stopwatch, lock};
use std::sync::atomic::Ordering::Relaxed;

/// A smaller copy ends sooner than two queues can agree on it.
const LANE_BYTES: u64 = 1 << 20;
/// For this many batches after a copy, each tells the lane of its end, which costs it a little.
const TELLING_BATCHES: u64 = 256;

impl Stream {
    /// Has the device's one queue serve as the lane too.
    pub fn feign_lane(&self) {
        if self.gpu.device().enabled_features().timeline_semaphore {
            lock(&self.state).lane_queue.get_or_insert_with(|| self.gpu.queue.clone());
        }
    }

    /// Whether a copy of that size would go by the lane. The clock and an application see only the
    /// first queue.
    pub fn has_lane_for(&self, bytes: u64) -> bool {
        bytes >= LANE_BYTES && lock(&self.state).can_use_lane()
    }

    /// Starts a copy on the lane if it can, and says whether it did.
    pub fn copy_aside(&self, from: Span, to: Span) -> Result<bool> {
        let (gpu, state) = (&*self.gpu, &mut *lock(&self.state));
        let is_wanted = to.bytes >= LANE_BYTES && state.can_use_lane();
        let Some(queue) = state.lane_queue.clone().filter(|_| is_wanted) else { return Ok(false) };
        gpu.check_alive()?;
        if state.lane.is_none() {
            state.lane = Some(Lane::new(gpu, queue)?);
        }
        state.last_to_tell = state.counts.batches + TELLING_BATCHES;
        state.submit(gpu)?;
        let mut after = state.last_use(from.buffer).max(state.last_use(to.buffer));
        if let Some(needed) = after {
            let tells = |batch: &&Batch| batch.tells_lane && batch.serial >= needed;
            after = state.running.iter().find(tells).map(|batch| batch.serial);
            if after.is_none() {
                after = Some(state.open_batch(gpu)?.0.serial);
                state.submit(gpu)?;
            }
        }
        state.counts.lane_copies += 1;
        state.lane.as_mut().expect("it was made above").copy(gpu, from, to, after).map(|()| true)
    }

    /// Whether work that is queued or under way on the first queue touches a buffer.
    pub fn is_using(&self, buffer: &Handle) -> bool {
        lock(&self.state).last_use(buffer).is_some()
    }

    /// Waits for all the work, on either queue, that touches a buffer which is on no tape.
    pub fn wait_for_use(&self, buffer: &Handle) -> Result<()> {
        let history = history(buffer);
        let copies = lock(&self.state).lane.as_ref().map(|lane| lane.copies.clone());
        if let Some(copies) = copies {
            lane::wait_for(&self.gpu, &copies, history.copy.load(Relaxed))?;
        }
        self.wait(history.batch.load(Relaxed))
    }
}

impl State {
    fn can_use_lane(&self) -> bool {
        let is_timed = self.timers != 0 || Stopwatch::current().is_some();
        self.lane_queue.is_some() && !self.is_shared && !is_timed
    }

    /// The last batch that touches a buffer, unless it is known to have run.
    fn last_use(&self, buffer: &Handle) -> Option<u64> {
        let serial = history(buffer).batch.load(Relaxed);
        let uses = |batch: &&Batch| {
            batch.serial == serial || batch.tape.as_ref().is_some_and(|tape| tape.touches(buffer))
        };
        self.running.iter().chain(&self.open).rfind(uses).map(|batch| batch.serial)
    }
}
