//! Buffers and images, without their Rust types.

use super::engine::Engine;
use super::reports::Faults;
use crate::backends::contract::{Backend, Handle, ImageShape, Span};
use crate::common::{Error, Result};
use std::sync::Arc;

/// The memory of a buffer or an image.
pub(crate) struct Allocation {
    pub handle: Handle,
    pub(super) faults: Arc<Faults>,
    pub engine: Arc<Engine>,
}

/// Some elements of an allocation, without their type.
#[derive(Clone)]
pub struct RawSlice {
    pub(crate) allocation: Arc<Allocation>,
    /// The byte at which the first element starts.
    pub(crate) offset: u64,
    pub(crate) len: usize,
    pub(crate) element_size: usize,
}

/// An image without its format's type.
pub(crate) struct RawImage {
    pub allocation: Allocation,
    pub shape: ImageShape,
}

impl Engine {
    pub fn adopt(self: &Arc<Self>, handle: Handle) -> Allocation {
        Allocation { handle, faults: Arc::default(), engine: self.clone() }
    }

    pub fn check_owns(
        &self,
        allocation: &Allocation,
        subject: impl FnOnce() -> String,
    ) -> Result<()> {
        if std::ptr::eq(&*allocation.engine, self) {
            return Ok(());
        }
        Err(Error::WrongDevice { subject: subject() })
    }
}

impl Allocation {
    /// Runs `read`, and gives the deferred error of any work that could write this memory.
    pub fn read_with(&self, read: impl FnOnce(&dyn Backend) -> Result<()>) -> Result<()> {
        let (backend, reports) = (&*self.engine.backend, &self.engine.reports);
        reports.collect(backend)?;
        reports.take_for(&self.faults)?;
        read(backend)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.engine.backend.release(&self.handle);
    }
}

impl RawSlice {
    pub(crate) fn span(&self) -> Span<'_> {
        let bytes = self.len as u64 * self.element_size as u64;
        Span { buffer: &self.allocation.handle, offset: self.offset, bytes }
    }
}
