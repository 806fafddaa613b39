//! Buffers, and the views that borrow parts of them.

mod shaped;
mod slice;
mod view;

pub use shaped::{Shaped, ShapedMut};
pub use slice::Slice;
pub use view::{View, ViewMut};

use crate::api::device::Device;
use crate::common::{Error, Result, check_limit};
use crate::plan::arrival::Arrival;
use crate::plan::resources::{Allocation, RawSlice};
use crate::plan::submit::Contents;
use bytemuck::Pod;
use std::ops::{Deref, DerefMut};
use std::{fmt, marker::PhantomData, sync::Arc};

/// An array of `T` in a device's memory. It derefs to [`Slice<T>`], as `Vec<T>` does to `[T]`.
///
/// It may be dropped while work on it is queued.
pub struct Buffer<T> {
    raw: RawSlice,
    element: PhantomData<T>,
}

impl Device {
    /// Makes a buffer that holds a copy of `elements`.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Result<Buffer<T>> {
        self.create_buffer(elements.len(), Contents::Bytes(bytes_of(elements)))
    }

    /// Makes a buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.create_buffer(len, Contents::Zeros)
    }

    /// Makes a buffer of `len` elements with unspecified contents, for work that writes before it
    /// reads. It saves the time that [`zeros`](Self::zeros) takes to clear a dropped buffer's memory,
    /// so it may hold what one of this device's buffers held, but nothing else.
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.create_buffer(len, Contents::Unspecified)
    }

    fn create_buffer<T>(&self, len: usize, contents: Contents) -> Result<Buffer<T>> {
        let allocation = self.engine().create_buffer(self.buffer_bytes::<T>(len)?, contents)?;
        Ok(Buffer::over(allocation, 0, len))
    }

    /// The size of `len` elements, if one buffer can hold them.
    pub(crate) fn buffer_bytes<T>(&self, len: usize) -> Result<u64> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        check_limit(bytes, self.info().limits.max_buffer_bytes, "max_buffer_bytes", || {
            format!("the memory in bytes for a buffer of {len} `{}`", std::any::type_name::<T>())
        })?;
        Ok(bytes)
    }
}

impl<T> Buffer<T> {
    /// Gives it a name that RenderDoc and Nsight show, on a Vulkan device.
    pub fn set_name(&mut self, name: &str) {
        self.raw.allocation.set_name(name);
    }

    pub(crate) fn over(allocation: Arc<Allocation>, offset: u64, len: usize) -> Self {
        let raw = RawSlice { allocation, offset, len, element_size: size_of::<T>() };
        Buffer { raw, element: PhantomData }
    }

    #[cfg(any(feature = "wgpu", all(feature = "vulkan", not(target_family = "wasm"))))]
    pub(crate) fn into_cast<U>(self) -> Result<Buffer<U>> {
        Ok(Buffer { raw: self.raw.cast::<U>()?, element: PhantomData })
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Slice<T>;

    fn deref(&self) -> &Slice<T> {
        Slice::new(&self.raw)
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut Slice<T> {
        Slice::new_mut(&mut self.raw)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

/// Like `bytemuck::cast_slice`, and for elements of no size too.
fn bytes_of<T: Pod>(elements: &[T]) -> &[u8] {
    bytemuck::try_cast_slice(elements).unwrap_or_default()
}

/// A vector for a `read` to fill, or an error where the host has no room for one.
pub(crate) fn zeroed_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    let subject = || format!("a copy on the host of {len} `{}`", std::any::type_name::<T>());
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { subject: subject() })
}

/// The `len` elements of a read that has begun.
pub(crate) async fn arrived<T: Pod>(arrival: Result<Arrival>, len: usize) -> Result<Vec<T>> {
    let arrival = arrival?.wait().await?;
    let mut elements = zeroed_vec(len)?;
    arrival.take(bytemuck::try_cast_slice_mut(&mut elements).unwrap_or_default())?;
    Ok(elements)
}
