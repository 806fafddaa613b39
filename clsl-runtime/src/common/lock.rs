use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex, even after a panic on another thread: no user's code runs under these locks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
