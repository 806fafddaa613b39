//! The one line of batches that all of a device's work goes through.

use super::batch::{Batch, Fence, Recorder};
use super::gpu::Gpu;
use super::hazards::{Barrier, Hazards};
use super::pace::Work;
use crate::common::{Error, Result, lock};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A batch is submitted once it has this many commands, or sooner if they are slow.
const BATCH_COMMANDS: usize = 64;
/// With this many batches on the device, recording waits. That bounds the memory of queued work.
const MAX_RUNNING: usize = 16;
/// Waking from a blocking wait costs more than a short dispatch does, so a wait first polls.
const POLLING: Duration = Duration::from_micros(500);
const SUBJECT: &str = "waiting for queued work";

pub(super) struct Stream {
    state: Mutex<State>,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
struct State {
    open: Option<Batch>,
    /// Submitted batches, the oldest first.
    running: VecDeque<Batch>,
    spare: Vec<Batch>,
    last_serial: u64,
    hazards: Hazards,
    /// Whether an application's own work on the queue may touch our buffers.
    is_shared: bool,
    /// The calls of `time` under way.
    timers: u32,
    /// The ticks that all timed batches have taken.
    busy_ticks: u64,
}

/// Stops the timing of batches when dropped, as it is if the timed work panics.
struct Timer<'a>(&'a Stream);

impl Stream {
    pub fn new(gpu: Arc<Gpu>) -> Stream {
        Stream { state: Mutex::default(), gpu }
    }

    /// Adds commands, which may stage `scratch_bytes`, and gives their batch's serial number.
    pub fn record(
        &self,
        scratch_bytes: usize,
        commands: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<u64> {
        self.record_work(None, scratch_bytes, commands)
    }

    /// As [`record`](Self::record), for commands that may run a shader, and so take long.
    pub fn record_work(
        &self,
        work: Option<Work>,
        scratch_bytes: usize,
        commands: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<u64> {
        let (gpu, state) = (&*self.gpu, &mut *lock(&self.state));
        gpu.check_alive()?;
        let watchdog = gpu.reported.watchdog;
        let has_room = |batch: &Batch| {
            batch.has_room(scratch_bytes)
                && work.is_none_or(|work| batch.load.has_room(work, watchdog))
        };
        if !state.open.as_ref().is_none_or(has_room) {
            state.submit(gpu)?;
        }
        let batch = match state.open.take() {
            Some(batch) => batch,
            None => state.begin(gpu)?,
        };
        let batch = state.open.insert(batch);
        commands(&mut Recorder { gpu, batch, hazards: &mut state.hazards })?;
        if let Some(work) = work {
            batch.load.add(work);
        }
        if batch.command_count >= BATCH_COMMANDS || batch.load.is_full(watchdog) {
            state.submit(gpu)?;
        }
        Ok(state.last_serial)
    }

    /// Adds commands that stage nothing and cannot fail.
    pub fn add(&self, commands: impl FnOnce(&mut Recorder)) -> Result<()> {
        let infallible = |recorder: &mut Recorder| {
            commands(recorder);
            Ok(())
        };
        self.record(0, infallible).map(drop)
    }

    /// How many batches it has begun.
    pub fn batches(&self) -> u64 {
        lock(&self.state).last_serial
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

    pub fn finish(&self) -> Result<()> {
        self.wait(u64::MAX)
    }

    /// Waits for the batch numbered `serial` and those before it. Other threads may record meanwhile.
    pub fn wait(&self, serial: u64) -> Result<()> {
        let gpu = &*self.gpu;
        let (serial, fence) = {
            let mut state = lock(&self.state);
            gpu.check_alive()?;
            if serial >= state.last_serial {
                state.submit(gpu)?;
            }
            match state.running.iter().rfind(|batch| batch.serial <= serial) {
                Some(batch) => (batch.serial, batch.fence.clone()),
                None => return Ok(()),
            }
        };
        wait_for(gpu, &fence)?;
        drop(fence);
        let mut state = lock(&self.state);
        while state.running.front().is_some_and(|batch| batch.serial <= serial) {
            state.retire_oldest(gpu)?;
        }
        gpu.check_alive()
    }

    /// Starts all that has been recorded, and gives a wait for it that any thread may call.
    pub fn start_all(&self) -> Result<impl FnOnce() -> Result<()> + Send + use<>> {
        let (gpu, mut state) = (self.gpu.clone(), lock(&self.state));
        gpu.check_alive()?;
        state.submit(&gpu)?;
        let fence = state.running.back().map(|batch| batch.fence.clone());
        Ok(move || fence.map_or(Ok(()), |fence| wait_for(&gpu, &fence)))
    }

    /// From now on, orders each batch with whatever else is submitted to the queue.
    pub fn share(&self) -> Result<()> {
        let mut state = lock(&self.state);
        if std::mem::replace(&mut state.is_shared, true) {
            return Ok(());
        }
        if state.open.is_none() {
            state.open = Some(state.begin(&self.gpu)?);
        }
        state.submit(&self.gpu)
    }

    /// Sums the times of the batches, so that the device's waits for the host are left out.
    pub fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        if tick_mask(&self.gpu) == 0 {
            return Err(Error::invalid(format!("{} has no clock", self.gpu.info.name)));
        }
        let busy_ticks = || self.finish().map(|()| lock(&self.state).busy_ticks);
        lock(&self.state).timers += 1;
        let _timer = Timer(self);
        let start = busy_ticks()?;
        work()?;
        let ticks = busy_ticks()? - start;
        let period = self.gpu.device().physical_device().properties().timestamp_period;
        Ok(Duration::from_nanos((ticks as f64 * f64::from(period)) as u64))
    }
}

impl State {
    fn begin(&mut self, gpu: &Gpu) -> Result<Batch> {
        gpu.check_alive()?;
        while let Some(oldest) = self.running.front()
            && (self.running.len() >= MAX_RUNNING || has_ended(gpu, &oldest.fence)?)
        {
            self.retire_oldest(gpu)?;
        }
        let unwatched = self.spare.iter_mut().rposition(|b| Arc::get_mut(&mut b.fence).is_some());
        let mut batch = match unwatched {
            Some(index) => self.spare.swap_remove(index),
            None => Batch::new(gpu)?,
        };
        batch.begin(gpu, self.last_serial + 1, self.timers > 0)?;
        self.last_serial += 1;
        if self.is_shared {
            batch.barrier(gpu, Barrier::full());
        }
        Ok(batch)
    }

    fn submit(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(mut batch) = self.open.take() else { return Ok(()) };
        if self.is_shared {
            batch.barrier(gpu, Barrier::full());
        }
        match batch.submit(gpu) {
            Ok(()) => self.running.push_back(batch),
            Err(error) => {
                // Earlier batches may still be using what this one holds.
                self.spare.push(batch);
                // Without its work, the buffers no longer hold what they should.
                gpu.give_up();
                return Err(error);
            }
        }
        Ok(())
    }

    fn retire_oldest(&mut self, gpu: &Gpu) -> Result<()> {
        let Some(oldest) = self.running.front_mut() else { return Ok(()) };
        wait_for(gpu, &oldest.fence)?;
        if let Some([start, end]) = oldest.retire(gpu)? {
            self.busy_ticks += end.wrapping_sub(start) & tick_mask(gpu);
        }
        self.spare.extend(self.running.pop_front());
        Ok(())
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

/// The bits of a timestamp that count.
fn tick_mask(gpu: &Gpu) -> u64 {
    let families = gpu.device().physical_device().queue_family_properties();
    let bits = families[gpu.queue.queue_family_index() as usize].timestamp_valid_bits;
    bits.map_or(0, |bits| u64::MAX >> (64 - bits.clamp(1, 64)))
}

fn has_ended(gpu: &Gpu, fence: &Fence) -> Result<bool> {
    // SAFETY: the fence is this device's, and is not reset while it is held.
    gpu.check(unsafe { gpu.raw.get_fence_status(fence.handle) }, SUBJECT)
}

fn wait_for(gpu: &Gpu, fence: &Fence) -> Result<()> {
    // A software driver needs the core that polling would take.
    if gpu.info.kind.is_gpu() {
        let start = Instant::now();
        while start.elapsed() < POLLING {
            if has_ended(gpu, fence)? {
                return Ok(());
            }
            std::hint::spin_loop();
        }
    }
    // SAFETY: as in `has_ended`; and its batch was submitted, so the wait ends.
    gpu.check(unsafe { gpu.raw.wait_for_fences(&[fence.handle], true, u64::MAX) }, SUBJECT)
}
