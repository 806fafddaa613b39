//! How a back end tells a profile when one step ran.

use super::lock;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};

/// Gathers the times of one step's commands. A back end keeps a clone until it has read its clock.
#[derive(Clone, Default)]
pub(crate) struct Stopwatch(Arc<Mutex<Option<Interval>>>);

/// In nanoseconds, by a clock whose zero is the back end's choice.
#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub start: u64,
    pub length: u64,
}

#[cfg(any(feature = "wgpu", all(feature = "vulkan", not(target_family = "wasm"))))]
impl Interval {
    /// From a clock whose tick is `period` nanoseconds.
    pub fn of_ticks(start: u64, length: u64, period: f32) -> Interval {
        // In fixed point, since a clock may be too far from its zero for a float to hold.
        let scale = (f64::from(period) * f64::from(1 << 24)) as u128;
        let [start, length] =
            [start, length].map(|ticks| ((u128::from(ticks) * scale) >> 24) as u64);
        Interval { start, length }
    }
}

thread_local! {
    static CURRENT: RefCell<Option<Stopwatch>> = const { RefCell::new(None) };
}

/// Leaves this thread with no stopwatch when dropped.
struct Stop;

#[cfg_attr(
    not(any(feature = "wgpu", all(feature = "vulkan", not(target_family = "wasm")))),
    allow(dead_code, reason = "the host times a step by the wall")
)]
impl Stopwatch {
    /// The one for the commands that this thread queues now.
    pub fn current() -> Option<Stopwatch> {
        CURRENT.try_with(|current| current.borrow().clone()).ok()?
    }

    /// Calls `work` with this as the [current](Self::current) one.
    pub fn apply<T>(&self, work: impl FnOnce() -> T) -> T {
        let _ = CURRENT.try_with(|current| current.replace(Some(self.clone())));
        let _stop = Stop;
        work()
    }

    /// Counts the time of some more of the step's commands.
    pub fn add(&self, interval: Interval) {
        lock(&self.0).get_or_insert(Interval { length: 0, ..interval }).length += interval.length;
    }

    /// Whether every other clone has been dropped, so that nothing more can be added.
    pub fn has_stopped(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// `None` for a step that had no commands.
    pub fn read(&self) -> Option<Interval> {
        *lock(&self.0)
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        let _ = CURRENT.try_with(RefCell::take);
    }
}
