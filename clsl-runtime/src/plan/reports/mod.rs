//! What comes back from work after it was queued: `format`'s text, and deferred errors.

mod channels;
mod deferred;
mod text;

pub(crate) use channels::{Channels, check_indirect_counts, reports_anything};
pub(crate) use deferred::Faults;

use crate::backends::contract::Backend;
use crate::common::{Error, Result, lock};
use channels::{Buffers, Pending};
use deferred::Deferred;
use std::sync::{Arc, Mutex, OnceLock};

type Sink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Reports {
    /// Made when a shader first needs them.
    buffers: OnceLock<Buffers>,
    /// Held while work that reports is queued, so that nothing is cleared before it is read.
    pending: Mutex<Pending>,
    deferred: Mutex<Deferred>,
    sink: Mutex<Option<Sink>>,
}

impl Reports {
    pub fn set_sink(&self, sink: Sink) {
        let _old = lock(&self.sink).replace(sink);
    }

    /// Gives the log and room for one dispatch's or draw's failures. Queue the work before dropping it.
    pub fn open(&self, backend: &dyn Backend) -> Result<Channels<'_>> {
        let mut pending = lock(&self.pending);
        let buffers = match self.buffers.get() {
            Some(buffers) => buffers,
            None => {
                let buffers = Buffers::new(backend)?;
                self.buffers.get_or_init(|| buffers)
            }
        };
        if pending.is_full() {
            pending.collect_failures(backend, buffers, &self.deferred)?;
        }
        Ok(Channels::new(buffers, pending))
    }

    /// Waits for the work that has something to report, prints its text and notes its errors.
    pub fn collect(&self, backend: &dyn Backend) -> Result<()> {
        let Some(buffers) = self.buffers.get() else { return Ok(()) };
        let text = {
            let mut pending = lock(&self.pending);
            pending.collect_failures(backend, buffers, &self.deferred)?;
            pending.collect_log(backend, buffers)?
        };
        if text.is_empty() {
            return Ok(());
        }
        let sink = lock(&self.sink).clone();
        match sink {
            Some(sink) => sink(&text),
            None => print(&text),
        }
        Ok(())
    }

    /// Keeps `error` for the next read of one of `written`, or the next `finish`.
    pub fn defer(&self, error: Error, written: &[&Arc<Faults>]) {
        lock(&self.deferred).add(error, deferred::watch(written));
    }

    pub fn take_for(&self, faults: &Arc<Faults>) -> Result<()> {
        if faults.is_clear() {
            return Ok(());
        }
        lock(&self.deferred).take_for(faults)
    }

    pub fn take_oldest(&self) -> Result<()> {
        lock(&self.deferred).take_oldest()
    }
}

/// Only `print!` is captured by the test harness, but it panics where standard output is closed.
fn print(text: &str) {
    use std::io::Write;
    let _ = std::panic::catch_unwind(|| print!("{text}"));
    let _ = std::io::stdout().flush();
}
