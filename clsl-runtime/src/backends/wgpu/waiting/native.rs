//! How to wait where threads can block. wgpu then answers at once, but calls back only when polled.

use super::gpu::{Gpu, at_once, explain};
use crate::backends::waiter::Waiter;
use crate::common::{Result, Signal};
use std::sync::Arc;
use std::time::Duration;

/// A poll waits for the newest submission, so it ends this often to see to the older ones.
const PATIENCE: Duration = Duration::from_millis(1);

/// Tells tasks that work has ended.
pub(super) struct Announcer {
    waiter: Waiter,
    gpu: Arc<Gpu>,
}

impl Announcer {
    pub fn new(gpu: Arc<Gpu>) -> Announcer {
        Announcer { waiter: Waiter::default(), gpu }
    }

    /// A signal that follows all of wgpu's `callbacks`, though nobody polls for them.
    pub fn after(&self, callbacks: Vec<Signal>) -> Result<Signal> {
        let gpu = self.gpu.clone();
        self.waiter.signal(move || callbacks.iter().try_for_each(|signal| gpu.wait(signal)))
    }
}

impl Gpu {
    pub(super) fn hear(
        &self,
        subject: &str,
        answer: impl Future<Output = Option<wgpu::Error>>,
    ) -> Result<()> {
        at_once(answer).flatten().map_or(Ok(()), |error| Err(explain(subject, error)))
    }

    /// Blocks until one of wgpu's callbacks has set `signal`.
    pub(super) fn wait(&self, signal: &Signal) -> Result<()> {
        loop {
            self.health.check()?;
            if let Some(outcome) = signal.get() {
                return outcome;
            }
            self.poll();
            // Another thread's poll may have taken the callback, and be about to call it.
            if signal.get().is_none() {
                std::thread::yield_now();
            }
        }
    }

    fn poll(&self) {
        // wgpu's own `poll` panics if the device is lost, and the one beneath it does not.
        let Some(core) = self.device.as_core() else {
            let wait = wgpu::PollType::Wait { submission_index: None, timeout: Some(PATIENCE) };
            return drop(self.device.poll(wait));
        };
        let wait = wgpu::wgt::PollType::Wait { submission_index: None, timeout: Some(PATIENCE) };
        if core.poll(wait).is_err_and(|error| error.to_poll_error().is_none()) {
            self.health.give_up(self.health.lost());
        }
    }
}
