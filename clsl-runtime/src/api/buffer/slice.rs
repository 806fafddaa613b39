use super::{arrived, bytes_of, zeroed_vec};
use crate::api::device::Device;
use crate::backends::contract::Source;
use crate::common::{Result, check_length};
use crate::plan::arrival::Arrival;
use crate::plan::call::Call;
use crate::plan::resources::RawSlice;
use bytemuck::Pod;
use std::{fmt, marker::PhantomData, ptr};

/// A run of elements in a device's memory: all of a [`Buffer`](crate::Buffer), or a view of part.
///
/// A shader borrows it as `&Slice<T>` to read and `&mut Slice<T>` to write, so Rust's rules keep
/// one buffer from being both. Like `[T]` it is unsized, and so cannot be swapped out of a borrow.
#[repr(C)]
pub struct Slice<T> {
    raw: RawSlice,
    element: PhantomData<T>,
    unsized_tail: [()],
}

impl<T> Slice<T> {
    pub(super) fn new(raw: &RawSlice) -> &Self {
        let pointer = ptr::slice_from_raw_parts(ptr::from_ref(raw).cast::<()>(), 0);
        // SAFETY: `Slice` is `repr(C)`, and all but its first field, a `RawSlice`, take no room.
        unsafe { &*(pointer as *const Self) }
    }

    pub(super) fn new_mut(raw: &mut RawSlice) -> &mut Self {
        let pointer = ptr::slice_from_raw_parts_mut(ptr::from_mut(raw).cast::<()>(), 0);
        // SAFETY: as in `new`.
        unsafe { &mut *(pointer as *mut Self) }
    }

    pub(crate) fn raw(&self) -> &RawSlice {
        &self.raw
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.raw.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        Device::holding(&self.raw.allocation)
    }

    fn has_no_bytes(&self) -> bool {
        self.raw.span().bytes == 0
    }
}

impl<T: Pod> Slice<T> {
    /// Waits for queued work, and gives a copy of the elements.
    ///
    /// The error may be a deferred one, from a dispatch that could write this buffer. Reading again
    /// then gives what that dispatch left.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut elements = zeroed_vec(self.len())?;
        self.read_into(&mut elements)?;
        Ok(elements)
    }

    /// Does as [`read`](Self::read) does, into a slice of the same length.
    pub fn read_into(&self, elements: &mut [T]) -> Result<()> {
        check_length(elements.len(), self.len(), || "the slice given to `read_into`".into())?;
        self.raw.allocation.read_with(self.raw.span().bytes, |backend| {
            if self.has_no_bytes() {
                return backend.finish();
            }
            backend.read(self.raw.span(), bytemuck::cast_slice_mut(elements))
        })
    }

    /// Does as [`read`](Self::read) does, but blocks no thread. Any executor can run the future.
    ///
    /// It gives the elements as they are after the work queued before this call, and only that
    /// work's deferred error. It borrows nothing, so the buffer may be changed or dropped meanwhile.
    pub fn read_async(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let span = self.raw.span();
        let source = if self.has_no_bytes() { Source::Nothing } else { Source::Buffer(span) };
        arrived(Arrival::of(&self.raw.allocation, source), self.len())
    }

    /// Overwrites the elements with a slice of the same length, after the work queued so far.
    pub fn write(&mut self, elements: &[T]) -> Result<()> {
        check_length(elements.len(), self.len(), || "the slice given to `write`".into())?;
        if self.has_no_bytes() {
            return Ok(());
        }
        self.device().engine().submit(Call::Write(&self.raw, bytes_of(elements)))
    }

    /// Queues the setting of every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        if self.has_no_bytes() {
            return Ok(());
        }
        self.device().engine().submit(Call::Fill(&self.raw, bytemuck::bytes_of(&value)))
    }

    /// Queues a copy of `source`, which has the same length and is on the same device.
    pub fn copy_from(&mut self, source: &Slice<T>) -> Result<()> {
        let subject = || "the buffer given to `copy_from`".into();
        self.device().engine().check_owns(&source.raw.allocation, subject)?;
        check_length(source.len(), self.len(), subject)?;
        if self.has_no_bytes() {
            return Ok(());
        }
        self.device().engine().submit(Call::Copy { from: &source.raw, to: &self.raw })
    }
}

impl<T> fmt::Debug for Slice<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), &self.device().info().name);
        write!(formatter, "[{element}; {}] on {device}", self.len())
    }
}
