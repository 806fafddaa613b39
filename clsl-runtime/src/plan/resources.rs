//! Buffers and images, without their Rust types.

use super::engine::Engine;
use super::reports::Faults;
use crate::backends::contract::{Handle, ImageShape, Part, Span, Texels};
use crate::common::{Error, Result};
use clsl_ir::ImageKind;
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
pub struct RawImage {
    pub(crate) allocation: Arc<Allocation>,
    pub(crate) shape: ImageShape,
}

/// Gives what a recorded call holds for each of its buffers and images.
pub(crate) trait Keeper {
    fn slice(&self, slice: &RawSlice) -> RawSlice;

    fn image(&self, image: &RawImage) -> RawImage {
        image.clone()
    }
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

    /// Whether the two have a byte in common.
    pub(super) fn meets(&self, other: &RawSlice) -> bool {
        let [ours, theirs] = [self.span(), other.span()];
        Arc::ptr_eq(ours.buffer, theirs.buffer)
            && ours.offset < theirs.offset + theirs.bytes
            && theirs.offset < ours.offset + ours.bytes
    }

    pub(crate) fn span(&self) -> Span<'_> {
        let bytes = self.len as u64 * self.element_size as u64;
        Span { buffer: &self.allocation.handle, offset: self.offset, bytes }
    }
}

impl PartialEq for RawSlice {
    fn eq(&self, other: &RawSlice) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
            && (self.offset, self.len, self.element_size)
                == (other.offset, other.len, other.element_size)
    }
}

impl RawImage {
    pub(crate) fn texels(&self, part: Part) -> Texels<'_> {
        Texels { image: &self.allocation.handle, format: self.shape.format, part }
    }

    /// Refuses `part`, which is `name`, unless it can stand for a flat image.
    pub(crate) fn check_layer(&self, part: Part, name: &dyn Fn() -> String) -> Result<()> {
        let why = match part.size {
            _ if self.shape.kind == ImageKind::Volume => {
                "is of a 3-D image. Copy a slice of it to or from a 2-D one"
            }
            [.., layers] if layers > 1 => "has several layers. Choose one with `layer` or `face`",
            size if size[..2] != self.shape.level(part.level).size[..2] => {
                "is only a part of its layer. To draw on a part, give the whole a `viewport` or a `scissor`"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("{} must be one whole layer of one level, but {why}", name())))
    }
}

impl PartialEq for RawImage {
    fn eq(&self, other: &RawImage) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
    }
}
