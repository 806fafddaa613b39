//! How to wait in a browser, which answers and calls back from its event loop, and never blocks.

use super::gpu::{Gpu, explain};
use crate::backends::opening::cannot_block;
use crate::common::{Result, Signal};
use std::sync::Arc;
use wasm_bindgen_futures::spawn_local;

/// Tells tasks that work has ended.
pub(super) struct Announcer {
    gpu: Arc<Gpu>,
}

impl Announcer {
    pub fn new(gpu: Arc<Gpu>) -> Announcer {
        Announcer { gpu }
    }

    /// A signal that follows all of wgpu's `callbacks`, and any error of the calls so far.
    pub fn after(&self, callbacks: Vec<Signal>) -> Result<Signal> {
        // Scopes are answered in order, so this one's answer comes after all those errors.
        let last_answer = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation).pop();
        let (signal, health) = (Signal::default(), self.gpu.health.clone());
        let announced = signal.clone();
        spawn_local(async move {
            last_answer.await;
            let mut outcome = Ok(());
            for callback in callbacks {
                outcome = outcome.and(callback.wait_async().await);
            }
            announced.set(health.check().and(outcome));
        });
        Ok(signal)
    }
}

impl Gpu {
    pub(super) fn hear(
        &self,
        subject: &str,
        answer: impl Future<Output = Option<wgpu::Error>> + 'static,
    ) -> Result<()> {
        let (subject, health) = (subject.to_owned(), self.health.clone());
        spawn_local(async move {
            if let Some(error) = answer.await {
                health.give_up(explain(&subject, error));
            }
        });
        Ok(())
    }

    /// Gives the outcome of a signal that is set already.
    pub(super) fn wait(&self, signal: &Signal) -> Result<()> {
        signal.get().unwrap_or_else(|| Err(cannot_block("this call", "`finish_async`")))
    }
}
