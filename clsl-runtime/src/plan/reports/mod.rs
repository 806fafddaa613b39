//! What comes back from work after it was queued: `format`'s text, and deferred errors.

mod channels;
mod deferred;
mod pending;
mod text;

pub(crate) use channels::{Channels, reports_anything};
pub(crate) use deferred::Faults;
pub(crate) use pending::{Bank, CountLimit, check_indirect_counts};

use crate::backends::contract::Backend;
use crate::common::{Error, Result, Signal, lock};
use deferred::{Deferred, Epoch};
use pending::{Buffers, Pending};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

/// Past this many that have played, they are sent for, so that those of dropped graphs can go.
const MOST_BANKS: usize = 256;

type Sink = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Reports {
    /// Made when a shader first needs them.
    buffers: OnceLock<Buffers>,
    /// Held while work that reports is queued, so that nothing is cleared before it is read.
    pending: Mutex<Pending>,
    deferred: Mutex<Deferred>,
    /// That of the work now being queued.
    epoch: AtomicU64,
    sink: Mutex<Option<Sink>>,
}

/// A moment in the queue of work, and the reports before it that are on their way.
pub(crate) struct Mark {
    epoch: Epoch,
    pub signals: Vec<Signal>,
}

impl Reports {
    /// Reports for the steps of a tape, which take `slots` slots and print nothing.
    pub fn for_tape(backend: &dyn Backend, slots: usize) -> Result<Reports> {
        let buffers = (slots != 0).then(|| Buffers::for_tape(backend, slots)).transpose()?;
        Ok(Reports {
            buffers: buffers.map_or_else(OnceLock::new, OnceLock::from),
            ..Reports::default()
        })
    }

    /// The slots that a tape's steps have taken, if any.
    pub fn into_bank(self) -> Option<Arc<Bank>> {
        let bank = lock(&self.pending).take_bank(self.buffers.get()?);
        (!bank.is_empty()).then(|| Arc::new(bank))
    }

    /// Calls `play`. If that says that it queued a tape, the tape's bank is read with other reports.
    pub fn with_bank(
        &self,
        backend: &dyn Backend,
        bank: Option<&Arc<Bank>>,
        play: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        let Some(bank) = bank else { return play() };
        let mut pending = lock(&self.pending);
        if pending.bank_count() >= MOST_BANKS {
            pending.settle(&self.deferred)?;
            pending.fetch_banks(backend, self.epoch.load(Relaxed))?;
        }
        let has_played = play()?;
        if has_played {
            pending.add_bank(bank);
        }
        Ok(has_played)
    }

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
        if pending.is_full(buffers) {
            pending.settle(&self.deferred)?;
            pending.fetch_slots(backend, buffers, self.epoch.load(Relaxed))?;
        }
        Ok(Channels::new(buffers, pending))
    }

    /// Waits for the work that has something to report, prints its text and notes its errors.
    pub fn collect(&self, backend: &dyn Backend) -> Result<()> {
        backend.check_can_wait()?;
        let mut pending = lock(&self.pending);
        pending.collect(backend, self.buffers.get(), &self.deferred, self.epoch.load(Relaxed))?;
        self.print(pending);
        Ok(())
    }

    /// Sends for the reports of the work queued so far, and does not wait for them.
    pub fn mark(&self, backend: &dyn Backend) -> Result<Mark> {
        let mut pending = lock(&self.pending);
        let epoch = self.epoch.fetch_add(1, Relaxed);
        pending.settle(&self.deferred)?;
        pending.fetch_banks(backend, epoch)?;
        if let Some(buffers) = self.buffers.get() {
            pending.fetch_slots(backend, buffers, epoch)?;
            pending.fetch_log(backend, buffers)?;
        }
        Ok(Mark { epoch, signals: pending.signals() })
    }

    /// Does as [`collect`](Self::collect) does, for the reports that have arrived.
    pub fn collect_arrived(&self) -> Result<()> {
        let mut pending = lock(&self.pending);
        pending.settle(&self.deferred)?;
        self.print(pending);
        Ok(())
    }

    /// The sink is the user's code, so it runs under no lock.
    fn print(&self, mut pending: MutexGuard<Pending>) {
        let text = std::mem::take(&mut pending.text);
        drop(pending);
        if text.is_empty() {
            return;
        }
        let sink = lock(&self.sink).clone();
        match sink {
            Some(sink) => sink(&text),
            None => print(&text),
        }
    }

    /// Keeps `error` for the next read of one of `written`, or the next `finish`.
    pub fn defer(&self, error: Error, written: &[&Arc<Faults>]) {
        lock(&self.deferred).add(error, deferred::watch(written), self.epoch.load(Relaxed));
    }

    pub fn take_for(&self, faults: &Arc<Faults>) -> Result<()> {
        if faults.is_clear() {
            return Ok(());
        }
        lock(&self.deferred).take_oldest(Some(faults), Epoch::MAX)
    }

    pub fn take_oldest(&self) -> Result<()> {
        lock(&self.deferred).take_oldest(None, Epoch::MAX)
    }

    /// Gives the oldest error before `mark`, of work that could write what has `faults`, or of any.
    pub fn take_until(&self, mark: &Mark, faults: Option<&Arc<Faults>>) -> Result<()> {
        lock(&self.deferred).take_oldest(faults, mark.epoch)
    }
}

/// Only `print!` is captured by the test harness, but it panics where standard output is closed.
fn print(text: &str) {
    use std::io::Write;
    let _ = std::panic::catch_unwind(|| print!("{text}"));
    let _ = std::io::stdout().flush();
}
