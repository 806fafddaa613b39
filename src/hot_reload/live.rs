//! What the macros keep for each shader.

use super::follower;
use super::slot::Slot;
use clsl_runtime::__private::Embedded;
use std::sync::atomic::{AtomicBool, Ordering};

pub use super::slot::Written;

/// A shader whose source is followed from its first use.
pub struct Live {
    slot: Slot,
    is_followed: AtomicBool,
}

impl Live {
    /// `built` is the code that the build made.
    pub const fn new(built: &'static Embedded, written: Written) -> Live {
        Live { slot: Slot::new(built, written), is_followed: AtomicBool::new(false) }
    }

    /// Its present code.
    pub fn get(&'static self) -> &'static Embedded {
        if !self.is_followed.load(Ordering::Relaxed)
            && !self.is_followed.swap(true, Ordering::Relaxed)
        {
            follower::follow(&self.slot);
        }
        self.slot.get()
    }
}
