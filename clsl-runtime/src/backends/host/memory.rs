//! The bytes behind a region during one dispatch.
//!
//! Every access is range-checked, and memory that several threads may write is touched only
//! through atomics. So no shader, however racy, is undefined behaviour in Rust.

use super::code::{Action, Addressing};
use clsl_ir::Op;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    /// Nothing writes it.
    ReadOnly,
    /// One thread has it.
    Private,
    Concurrent,
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    start: *mut u8,
    bytes: usize,
    /// The bytes from one workgroup's copy to the next one's, or 0 if they have one between them.
    pitch: usize,
    sharing: Sharing,
    /// An image's size.
    pub extent: [u32; 3],
}

// SAFETY: whoever makes one promises that its `sharing` is true, on whichever threads it is used.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

/// One place's scalars in a memory.
#[derive(Clone, Copy)]
pub(super) struct Window {
    start: *mut u8,
    /// The indices that are in range.
    pub count: u32,
    pub stride: usize,
    pub size: u32,
    pub pitch: usize,
    pub sharing: Sharing,
}

/// A scalar that is in range and aligned.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    address: *mut u8,
    size: u32,
    sharing: Sharing,
}

impl Memory {
    /// # Safety
    /// While it is in use, `bytes` bytes must be valid at `start`, and at each multiple of `pitch`
    /// after it for each workgroup of a batch. `pitch` is a multiple of 8. `sharing` must be true.
    pub unsafe fn new(start: *mut u8, bytes: usize, pitch: usize, sharing: Sharing) -> Memory {
        Memory { start, bytes, pitch, sharing, extent: [0; 3] }
    }

    pub fn empty() -> Memory {
        // SAFETY: it has no bytes.
        unsafe { Memory::new(std::ptr::null_mut(), 0, 0, Sharing::ReadOnly) }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Its bytes, or none unless nothing writes them.
    ///
    /// # Safety
    /// The memory must still be valid.
    pub unsafe fn read_only(&self) -> &[u8] {
        if self.bytes == 0 || !self.is_read_only() {
            return &[];
        }
        // SAFETY: by this function's terms, and whoever made it promised that nothing writes it.
        unsafe { std::slice::from_raw_parts(self.start, self.bytes) }
    }

    pub fn is_read_only(&self) -> bool {
        self.sharing == Sharing::ReadOnly
    }

    /// If the place is misaligned, or is to be written and may not be, no index is in range.
    pub fn window(&self, place: Addressing, writes: bool) -> Window {
        let (size, stride) = (place.size as usize, place.stride as usize);
        let start = self.start.wrapping_add(place.offset as usize);
        let is_sound =
            (start.addr() | stride).is_multiple_of(size) && !(writes && self.is_read_only());
        let count = match self.bytes.checked_sub(place.offset as usize + size) {
            Some(room) if is_sound => u32::try_from(room / stride + 1).unwrap_or(u32::MAX),
            _ => 0,
        };
        Window { start, count, stride, size: place.size, pitch: self.pitch, sharing: self.sharing }
    }
}

impl Window {
    /// Where element `index` of the copy for workgroup `slot` would be.
    #[inline(always)]
    pub fn address(&self, slot: u32, index: u32) -> *mut u8 {
        let offset = (slot as usize).wrapping_mul(self.pitch);
        self.start.wrapping_add(offset.wrapping_add((index as usize).wrapping_mul(self.stride)))
    }

    /// # Safety
    /// `slot` must be a workgroup of the batch, and the memory still valid.
    #[inline(always)]
    pub unsafe fn cell(&self, slot: u32, index: u32) -> Option<Cell> {
        let Window { size, sharing, .. } = *self;
        (index < self.count).then(|| Cell { address: self.address(slot, index), size, sharing })
    }
}

/// Evaluates `$body` with `$atomic` as the atomic of the cell's size.
macro_rules! with_atomic {
    ($cell:ident, |$atomic:ident| $body:expr) => {
        with_atomic!($cell, $atomic, $body, 1 AtomicU8, 2 AtomicU16, 4 AtomicU32, _ AtomicU64)
    };
    ($cell:ident, $atomic:ident, $body:expr, $($size:tt $type:ty),*) => {
        match $cell.size {
            $($size => {
                // SAFETY: a cell is valid and aligned, and other threads reach it only as atomics.
                let $atomic = unsafe { <$type>::from_ptr($cell.address.cast()) };
                $body
            })*
        }
    };
}

#[allow(clippy::useless_conversion, reason = "one body serves each size")]
impl Cell {
    #[inline(always)]
    pub fn load(self) -> u64 {
        with_atomic!(self, |atomic| atomic.load(Relaxed).into())
    }

    #[inline(always)]
    pub fn store(self, value: u64) {
        with_atomic!(self, |atomic| atomic.store(value as _, Relaxed));
    }

    /// Does an atomic's work, and gives the old value.
    #[inline(always)]
    pub fn update(self, action: Action, value: u64, expected: u64) -> u64 {
        let next = |old: u64| match action {
            Action::Load => None,
            Action::Store | Action::Exchange => Some(value),
            Action::CompareExchange => (old == expected).then_some(value),
            Action::Combine(operation) if operation.op == Op::IAdd => Some(old.wrapping_add(value)),
            Action::Combine(operation) => Some(operation.apply([old, value, 0])),
        };
        if self.sharing != Sharing::Concurrent {
            let old = self.load();
            next(old).inspect(|&new| self.store(new));
            return old;
        }
        with_atomic!(self, |atomic| match action {
            Action::Store => {
                atomic.store(value as _, Release);
                0
            }
            Action::Combine(operation) if operation.op == Op::IAdd => {
                atomic.fetch_add(value as _, AcqRel).into()
            }
            _ => {
                let next = |old| next(u64::from(old)).map(|new| new as _);
                atomic.fetch_update(AcqRel, Acquire, next).unwrap_or_else(|old| old).into()
            }
        })
    }
}
