//! The one line of batches that all of a device's work goes through.

mod copies;
mod state;
mod tapes;
mod waiting;

use super::batch::{Batch, tick_mask};
use super::gpu::Gpu;
use super::pace::Work;
use super::recorder::{Owner, Recorder};
use crate::common::{Error, Labels, Result, Stopwatch, lock};
use state::State;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A batch is submitted once it has this many commands, or sooner if they are slow.
const BATCH_COMMANDS: usize = 64;

pub(super) struct Stream {
    state: Mutex<State>,
    gpu: Arc<Gpu>,
}

/// What a device has submitted, for clsl's tests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Submitted {
    /// The batches that it has begun.
    pub batches: u64,
    /// The barriers in them, and in their tapes.
    pub barriers: u64,
    /// The tapes that it has played.
    pub tapes: u64,
    /// The copies on its second queue.
    pub lane_copies: u64,
}

/// Stops the timing of batches when dropped, as it is if the timed work panics.
struct Timer<'a>(&'a Stream);

impl Stream {
    pub fn new(gpu: Arc<Gpu>) -> Stream {
        let state = State { lane_queue: gpu.lane_queue.clone(), ..State::default() };
        Stream { state: state.into(), gpu }
    }

    /// Adds commands, which may stage `scratch_bytes`, and gives their batch's serial number.
    pub fn record(
        &self,
        scratch_bytes: usize,
        commands: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<u64> {
        self.record_work(None, 0, scratch_bytes, commands)
    }

    /// As [`record`](Self::record), for commands that may run a shader, and so take long. If they
    /// must wait for `copy` on the lane, the commands before them do not.
    pub fn record_work(
        &self,
        work: Option<Work>,
        copy: u64,
        scratch_bytes: usize,
        commands: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<u64> {
        let (gpu, state) = (&*self.gpu, &mut *lock(&self.state));
        gpu.check_alive()?;
        if let Some(draft) = state.own_draft() {
            return commands(&mut draft.recorder(gpu, scratch_bytes)?).map(|()| 0);
        }
        let (watchdog, awaited) = (gpu.reported.watchdog, state.awaited_copy());
        let has_room = |batch: &Batch| {
            batch.has_room(scratch_bytes)
                && copy <= awaited.max(batch.awaited_copy)
                && work.is_none_or(|work| batch.load.has_room(work, watchdog))
        };
        if !state.open.as_ref().is_none_or(has_room) {
            state.submit(gpu)?;
        }
        let (batch, hazards) = state.open_batch(gpu)?;
        batch.sheet.label(gpu, Labels::current());
        let is_watched = Stopwatch::current().map(|watch| batch.start_watch(gpu, watch)).is_some();
        if is_watched {
            hazards.settle(hazards.last_command());
        }
        let Batch { serial, sheet, scratch, awaited_copy, .. } = batch;
        let owner = Owner::Batch { serial: *serial, scratch, awaited_copy };
        let outcome = commands(&mut Recorder { gpu, sheet, hazards, owner });
        if is_watched {
            batch.stop_watch(gpu);
        }
        outcome?;
        if let Some(work) = work {
            batch.load.add(work);
        }
        if batch.sheet.command_count >= BATCH_COMMANDS || batch.load.is_full(watchdog) {
            state.submit(gpu)?;
        }
        Ok(state.counts.batches)
    }

    /// Adds commands that stage nothing and cannot fail, and gives their batch's serial number.
    pub fn add(&self, commands: impl FnOnce(&mut Recorder)) -> Result<u64> {
        self.record(0, |recorder| {
            commands(recorder);
            Ok(())
        })
    }

    /// Calls `work` while no thread records.
    pub fn exclusively(&self, work: impl FnOnce()) {
        let _state = lock(&self.state);
        work();
    }

    pub fn submitted(&self) -> Submitted {
        lock(&self.state).counts
    }

    /// Starts all that has been recorded.
    pub fn flush(&self) -> Result<()> {
        lock(&self.state).submit(&self.gpu)
    }

    /// Starts all that has been recorded, unless it is being timed: one batch is timed more exactly.
    pub fn hurry(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if state.timers == 0 { state.submit(&self.gpu) } else { Ok(()) }
    }

    /// From now on, orders each batch with whatever else is submitted to the queue.
    pub fn share(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if std::mem::replace(&mut state.is_shared, true) {
            return Ok(());
        }
        state.open_batch(&self.gpu)?;
        state.submit_after_copies(&self.gpu)
    }

    /// Sums the times of the batches, so that the device's waits for the host are left out.
    pub fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        if tick_mask(&self.gpu) == 0 {
            return Err(Error::invalid(format!("{} has no clock", self.gpu.info.name)));
        }
        let busy = || self.finish().map(|()| lock(&self.state).busy_nanoseconds);
        lock(&self.state).timers += 1;
        let _timer = Timer(self);
        let start = busy()?;
        work()?;
        Ok(Duration::from_nanos(busy()? - start))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.finish().is_err() {
            // Only a lost device fails this too, and nothing runs on one.
            let _ = self.gpu.queue.with(|mut queue| queue.wait_idle());
        }
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).timers -= 1;
    }
}
