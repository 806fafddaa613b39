//! Keeps a graph's replay from overlapping any other thread's call.
//!
//! Borrows keep all other calls apart, but a graph uses buffers that it no longer borrows. While a
//! device has no graph, its calls take no lock. A call that began before a recording holds its
//! borrows throughout, so the recording cannot have been given anything that conflicts with it.

use std::sync::atomic::{
    AtomicUsize,
    Ordering::{Acquire, Relaxed, Release},
};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Default)]
pub(crate) struct Turns {
    graphs: AtomicUsize,
    lock: RwLock<()>,
}

/// The right to take a turn alone. It must be had before anything is recorded.
pub(crate) struct Ticket(Arc<Turns>);

impl Turns {
    pub fn ticket(self: &Arc<Self>) -> Ticket {
        self.graphs.fetch_add(1, Relaxed);
        Ticket(self.clone())
    }

    /// Holds off replays. No user's code may run until it is dropped.
    pub fn share(&self) -> Option<RwLockReadGuard<'_, ()>> {
        let is_needed = self.graphs.load(Acquire) != 0;
        is_needed.then(|| self.lock.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Ticket {
    pub fn turn_alone(&self) -> RwLockWriteGuard<'_, ()> {
        self.0.lock.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        // So that a call which sees no graph sees all that the last replay wrote.
        self.0.graphs.fetch_sub(1, Release);
    }
}
