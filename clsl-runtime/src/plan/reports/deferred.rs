//! Errors that wait for a `read` or a `finish`.

use crate::common::{Error, Result};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// Past this many waiting errors, one is kept only if a buffer would otherwise be read as sound.
const PLENTY: usize = 64;

/// The count of waiting errors whose work could write one buffer or image.
#[derive(Default)]
pub(crate) struct Faults(AtomicUsize);

/// The buffers and images that some work could write.
pub(super) type Written = Vec<Weak<Faults>>;

/// Counts the calls of `read_async` and its kin. Each gives only the errors of the work before it.
pub(super) type Epoch = u64;

#[derive(Default)]
pub(super) struct Deferred {
    errors: VecDeque<(Error, Written, Epoch)>,
}

impl Faults {
    pub(super) fn is_clear(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

impl Deferred {
    pub fn add(&mut self, error: Error, written: Written, epoch: Epoch) {
        if self.errors.len() >= PLENTY {
            if !live(&written).any(|faults| faults.is_clear()) {
                return;
            }
            let mut ages = 0..;
            self.errors
                .retain(|(_, old, _)| ages.next() < Some(PLENTY) || live(old).next().is_some());
        }
        live(&written).for_each(|faults| _ = faults.0.fetch_add(1, Relaxed));
        self.errors.push_back((error, written, epoch));
    }

    /// Gives the oldest error up to `last`, of work that could write what has `faults`, or of any.
    pub fn take_oldest(&mut self, faults: Option<&Arc<Faults>>, last: Epoch) -> Result<()> {
        let concerns = |written: &Written| {
            faults
                .is_none_or(|ours| written.iter().any(|other| other.as_ptr() == Arc::as_ptr(ours)))
        };
        let mut errors = self.errors.iter();
        let index = errors.position(|(_, written, epoch)| *epoch <= last && concerns(written));
        index.map_or(Ok(()), |index| self.take(index))
    }

    fn take(&mut self, index: usize) -> Result<()> {
        let Some((error, written, _)) = self.errors.remove(index) else { return Ok(()) };
        live(&written).for_each(|faults| _ = faults.0.fetch_sub(1, Relaxed));
        Err(error)
    }
}

/// Nothing can take these now, and a failed assertion must not pass unseen.
impl Drop for Deferred {
    fn drop(&mut self) {
        use std::io::Write;
        if let Some((oldest, ..)) = self.errors.front() {
            let count = self.errors.len();
            let _ = writeln!(
                std::io::stderr(),
                "clsl: a device was dropped with errors that no `read` or `finish` took ({count}). The first: {oldest}"
            );
        }
    }
}

pub(super) fn watch(written: &[&Arc<Faults>]) -> Written {
    written.iter().map(|faults| Arc::downgrade(faults)).collect()
}

fn live(written: &Written) -> impl Iterator<Item = Arc<Faults>> {
    written.iter().filter_map(Weak::upgrade)
}
