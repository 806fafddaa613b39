//! From a user's draws to a backend's passes.
//!
//! Each draw is checked as it is added to a [`RawPass`], which then owns all that it needs. So a pass
//! that fails has changed nothing, and a recording keeps it as it is.

mod canvas;
mod geometry;
mod list;
mod run;

pub(crate) use canvas::{RawCanvas, RawTarget};
pub(crate) use geometry::RawGeometry;
pub(crate) use list::RawPass;

use super::engine::Engine;
use crate::common::{Error, Result};
use std::cell::Cell;

thread_local! {
    /// The device of the innermost pass that this thread is adding draws to.
    static GATHERING: Cell<*const Engine> = const { Cell::new(std::ptr::null()) };
}

/// Puts back the outer one when dropped.
struct Gathering(*const Engine);

impl Engine {
    /// Whether this thread is adding draws to a pass of this device.
    pub fn is_gathering(&self) -> bool {
        std::ptr::eq(GATHERING.get(), self)
    }

    /// Calls `gather`, during which this thread queues no other work on the device.
    pub fn gathering<T>(&self, gather: impl FnOnce() -> T) -> T {
        let _outer = Gathering(GATHERING.replace(self));
        gather()
    }

    pub fn check_not_gathering(&self) -> Result<()> {
        if !self.is_gathering() {
            return Ok(());
        }
        Err(Error::invalid(
            "other work cannot be queued inside `pass`, since it would run before all of the pass's \
             draws. Queue it before the pass or after it",
        ))
    }
}

impl Drop for Gathering {
    fn drop(&mut self) {
        GATHERING.set(self.0);
    }
}
