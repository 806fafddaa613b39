//! Buffers and images, without their Rust types.

use super::engine::Engine;
use super::reports::Faults;
use crate::backends::contract::{Handle, ImageShape, Span};
use crate::common::{Error, Result};
use std::sync::Arc;

/// The memory of a buffer or an image.
pub(crate) struct Allocation {
    pub handle: Handle,
    pub(super) faults: Arc<Faults>,
    /// What it is on loan from, which alone releases the handle.
    lender: Option<Arc<Allocation>>,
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
#[derive(Clone)]
pub(crate) struct RawImage {
    pub allocation: Arc<Allocation>,
    pub shape: ImageShape,
}

impl Engine {
    pub fn adopt(self: &Arc<Self>, handle: Handle) -> Arc<Allocation> {
        Arc::new(Allocation { handle, faults: Arc::default(), lender: None, engine: self.clone() })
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
    /// The same memory twice, as a new buffer with no deferred errors.
    pub(super) fn lend(self: &Arc<Self>) -> [Arc<Allocation>; 2] {
        let faults = Arc::<Faults>::default();
        [self.lend_with(&faults), self.lend_with(&faults)]
    }

    /// The same memory, with these deferred errors.
    pub(super) fn lend_with(self: &Arc<Self>, faults: &Arc<Faults>) -> Arc<Allocation> {
        let (handle, engine) = (self.handle.clone(), self.engine.clone());
        Arc::new(Allocation { handle, faults: faults.clone(), lender: Some(self.clone()), engine })
    }

    pub(super) fn is_loan(&self) -> bool {
        self.lender.is_some()
    }

    pub fn set_name(&self, name: &str) {
        self.engine.backend.set_name(&self.handle, name);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if !self.is_loan() {
            self.engine.backend.release(&self.handle);
        }
    }
}

impl RawSlice {
    /// The first `bytes` bytes of an allocation.
    pub(super) fn of_bytes(allocation: Arc<Allocation>, bytes: u64) -> RawSlice {
        RawSlice { allocation, offset: 0, len: bytes as usize, element_size: 1 }
    }

    pub(crate) fn span(&self) -> Span<'_> {
        let bytes = self.len as u64 * self.element_size as u64;
        Span { buffer: &self.allocation.handle, offset: self.offset, bytes }
    }
}
