//! Waits for batches. Other threads may record meanwhile.

use super::Stream;
use crate::backends::vulkan::{batch::Fence, gpu::Gpu};
use crate::common::{Result, lock};
use std::time::{Duration, Instant};

/// Waking from a blocking wait costs more than a short dispatch does, so a wait first polls.
const POLLING: Duration = Duration::from_micros(500);
const SUBJECT: &str = "waiting for queued work";

impl Stream {
    pub fn finish(&self) -> Result<()> {
        self.gpu.check_alive()?;
        lock(&self.state).submit_after_copies(&self.gpu)?;
        self.wait(u64::MAX)
    }

    /// Waits for the batch numbered `serial` and those before it.
    pub fn wait(&self, serial: u64) -> Result<()> {
        let Some((serial, fence)) = self.start(serial)? else { return Ok(()) };
        wait_for(&self.gpu, &fence)?;
        drop(fence);
        let mut state = lock(&self.state);
        while state.running.front().is_some_and(|batch| batch.serial <= serial) {
            state.retire_oldest(&self.gpu)?;
        }
        self.gpu.check_alive()
    }

    /// As [`wait`](Self::wait), but it ends as soon as `has_arrived` sees what the batch writes last.
    pub fn wait_until(&self, serial: u64, mut has_arrived: impl FnMut() -> bool) -> Result<()> {
        self.start(serial)?;
        if !poll(|| Ok(has_arrived()))? {
            return self.wait(serial);
        }
        let mut state = lock(&self.state);
        let ended = state.running.iter_mut().take_while(|batch| batch.serial <= serial);
        ended.for_each(|batch| batch.note_end());
        self.gpu.check_alive()
    }

    /// Starts all that has been recorded, and gives a wait for it that any thread may call.
    pub fn start_all(&self) -> Result<impl FnOnce() -> Result<()> + Send + use<>> {
        let (gpu, mut state) = (self.gpu.clone(), lock(&self.state));
        gpu.check_alive()?;
        state.submit_after_copies(&gpu)?;
        let fence = state.running.back().map(|batch| batch.fence.clone());
        Ok(move || fence.map_or(Ok(()), |fence| wait_for(&gpu, &fence)))
    }

    /// Starts the batches up to `serial`, and gives the last of them that is still to be waited for.
    fn start(&self, serial: u64) -> Result<Option<(u64, Fence)>> {
        let (gpu, mut state) = (&*self.gpu, lock(&self.state));
        gpu.check_alive()?;
        if serial >= state.counts.batches {
            state.submit(gpu)?;
        }
        state.retire_ended(gpu)?;
        // A failure here comes again when a batch is needed.
        let _ = state.get_ready(gpu);
        let last = state.running.iter().rfind(|batch| batch.serial <= serial);
        gpu.check_alive().map(|()| last.map(|batch| (batch.serial, batch.fence.clone())))
    }
}

pub(super) fn has_ended(gpu: &Gpu, fence: &Fence) -> Result<bool> {
    // SAFETY: the fence is this device's, and is not reset while it is held.
    gpu.check(unsafe { gpu.raw.get_fence_status(fence.handle) }, SUBJECT)
}

pub(super) fn wait_for(gpu: &Gpu, fence: &Fence) -> Result<()> {
    // A software driver needs the core that polling would take.
    if gpu.info.kind.is_gpu() && poll(|| has_ended(gpu, fence))? {
        return Ok(());
    }
    // SAFETY: as in `has_ended`; and its batch was submitted, so the wait ends.
    gpu.check(unsafe { gpu.raw.wait_for_fences(&[fence.handle], true, u64::MAX) }, SUBJECT)
}

/// Asks until the answer is yes or [`POLLING`] is over, and gives the last answer.
fn poll(mut is_done: impl FnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !is_done()? {
        if start.elapsed() > POLLING {
            return Ok(false);
        }
        std::hint::spin_loop();
    }
    Ok(true)
}
