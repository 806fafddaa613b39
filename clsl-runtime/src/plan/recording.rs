//! The mode in which one thread's calls on a device are checked and kept, and do not run.

use super::call::Call;
use super::engine::Engine;
use super::resources::{Allocation, Keeper, RawSlice};
use super::route::{Depth, Route};
use super::step::Step;
use crate::common::{Error, Labels, Result};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

thread_local! {
    /// The innermost is last.
    static RECORDINGS: RefCell<Vec<Recording>> = const { RefCell::new(Vec::new()) };
}

struct Recording {
    /// Tells it from any other, and is not 0.
    id: u64,
    engine: *const Engine,
    steps: Vec<Step>,
    temporaries: Vec<Temporary>,
}

/// A buffer that was made in the recording. Once its user has dropped it, later steps can have it.
struct Temporary {
    memory: Arc<Allocation>,
    bytes: u64,
    /// Two loans of the memory, which share their deferred errors: the user's, and the steps'.
    lent: Weak<Allocation>,
    kept: Arc<Allocation>,
}

/// Ends the innermost recording when dropped, as it is if the work fails.
struct Innermost;

/// Whether this thread is recording on any device.
pub(crate) fn is_any_recording() -> bool {
    RECORDINGS.try_with(|recordings| !recordings.borrow().is_empty()).unwrap_or(false)
}

impl Engine {
    /// Calls `work`, and gives the steps that it asks of this device on this thread.
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<Step>> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        let id = COUNT.fetch_add(1, Relaxed);
        let recording = Recording { id, engine: self, steps: Vec::new(), temporaries: Vec::new() };
        let begun = RECORDINGS.try_with(|recordings| recordings.borrow_mut().push(recording));
        begun.map_err(|_| Error::invalid("a thread that is ending cannot record"))?;
        let _innermost = Innermost;
        Labels::default().apply(work)?;
        Ok(self.with_recording(|it| std::mem::take(&mut it.steps)).unwrap_or_default())
    }

    pub fn is_recording(&self) -> bool {
        self.with_recording(|_| ()).is_some()
    }

    /// That of this thread's recording, or 0.
    pub(super) fn recording_id(&self) -> u64 {
        self.with_recording(|it| it.id).unwrap_or(0)
    }

    /// Refuses `call`, which needs work to have run, if this thread is recording.
    pub fn check_not_recording(&self, call: &str) -> Result<()> {
        if self.is_gathering() {
            return Err(Error::invalid(format!(
                "{call} cannot be inside `pass`, whose draws have not run yet. Put it before the pass or after it"
            )));
        }
        if !self.is_recording() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{call} cannot be inside `record`, `build_ahead` or `tune`, where work is kept and does \
             not run. Leave results in buffers, as `reduce_into` and `select_into` do, and read them \
             afterwards"
        )))
    }

    /// Checks a call, and adds it to this thread's recording.
    pub(super) fn note(&self, call: Call) -> Result<()> {
        self.journaled(call, self.recording_id(), || self.keep(call))
    }

    fn keep(&self, call: Call) -> Result<()> {
        if let Call::Write(to, bytes) = call {
            // Kept on the device, the bytes need not cross the bus at each replay.
            let handle = self.backend.create_buffer(bytes.len() as u64, Some(bytes))?;
            let from = RawSlice::of_bytes(to.allocation.engine.adopt(handle), bytes.len() as u64);
            return self.keep(Call::Copy { from: &from, to });
        }
        let kernels = RefCell::new(Vec::new());
        let depth = Depth::Check(&|kernel, mode| kernels.borrow_mut().push((kernel.clone(), mode)));
        self.perform(call, Route { depth, reports: &self.reports, is_for_tape: false })?;
        self.with_recording(|recording| {
            let step = Step::of(call, recording, kernels.take());
            recording.steps.push(step);
        });
        Ok(())
    }

    /// Memory for a buffer that is made in this thread's recording. Its contents are unspecified.
    pub(super) fn temporary(self: &Arc<Self>, bytes: u64) -> Result<Arc<Allocation>> {
        let is_free = |it: &Temporary| {
            it.lent.strong_count() == 0 && (it.bytes / 2..=it.bytes).contains(&bytes)
        };
        let free = self.with_recording(|Recording { temporaries, .. }| {
            temporaries.iter().rposition(is_free).map(|index| temporaries.swap_remove(index))
        });
        let (memory, bytes) = match free.flatten() {
            Some(Temporary { memory, bytes, .. }) => (memory, bytes),
            None => (self.adopt(self.backend.create_scratch(bytes)?), bytes),
        };
        let [lent, kept] = memory.lend();
        let temporary = Temporary { memory, bytes, lent: Arc::downgrade(&lent), kept };
        self.with_recording(|recording| recording.temporaries.push(temporary));
        Ok(lent)
    }

    fn with_recording<T>(&self, act: impl FnOnce(&mut Recording) -> T) -> Option<T> {
        let find = |recordings: &RefCell<Vec<Recording>>| {
            recordings.borrow_mut().iter_mut().rfind(|it| std::ptr::eq(it.engine, self)).map(act)
        };
        RECORDINGS.try_with(find).ok()?
    }
}

impl Keeper for Recording {
    fn slice(&self, slice: &RawSlice) -> RawSlice {
        let is_it = |it: &&Temporary| it.lent.as_ptr() == Arc::as_ptr(&slice.allocation);
        match slice.allocation.is_loan().then(|| self.temporaries.iter().rfind(is_it)).flatten() {
            Some(temporary) => RawSlice { allocation: temporary.kept.clone(), ..*slice },
            None => slice.clone(),
        }
    }
}

impl Drop for Innermost {
    fn drop(&mut self) {
        drop(RECORDINGS.with_borrow_mut(Vec::pop));
    }
}
