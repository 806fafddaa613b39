//! Memory of the host's that a device copies to and from with no copy on the host.

use crate::api::buffer::{Slice, zeroed_vec};
use crate::api::device::Device;
use crate::backends::contract::{Handle, Source, Span};
use crate::common::{Error, Result, check_length};
use crate::plan::arrival::Arrival;
use bytemuck::Pod;
use std::{fmt, ptr::NonNull};

/// An array of `T` in the host's memory, to fill or read in place.
///
/// On a Vulkan device it is mapped, so its copies run at the speed of the bus, and beside kernels.
/// On the others it is plain memory, and its copies are a `write` and a `read`.
pub struct Staging<T> {
    memory: Memory<T>,
    len: usize,
    /// The last `copy_from` and its length, until its elements are asked for.
    arriving: Option<(Arrival, usize)>,
    device: Device,
}

enum Memory<T> {
    /// The handle keeps the elements where they are.
    Mapped(Handle, NonNull<T>),
    Plain(Vec<T>),
}

// SAFETY: it owns its elements as a `Vec` does, and gives them out only by `&mut self`.
unsafe impl<T: Send> Send for Memory<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Memory<T> {}

impl Device {
    /// Makes [`Staging`] memory for `len` elements whose bytes are all zero. That is slow, so keep it
    /// for many copies.
    pub fn staging<T: Pod>(&self, len: usize) -> Result<Staging<T>> {
        let bytes = usize::try_from(self.buffer_bytes::<T>(len)?).unwrap_or(usize::MAX);
        let mapping = self.backend().mapping().filter(|_| bytes != 0);
        let memory = match mapping.map(|mapping| mapping.create_mapped(bytes)).transpose()? {
            Some((handle, start)) if start.cast::<T>().is_aligned() => {
                Memory::Mapped(handle, start.cast())
            }
            _ => Memory::Plain(zeroed_vec(len)?),
        };
        Ok(Staging { memory, len, arriving: None, device: self.clone() })
    }
}

impl<T: Pod> Staging<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the copies to and from this memory, and gives its elements, to read or to change.
    ///
    /// After a [`copy_from`](Self::copy_from), the error may be a deferred one, as from a `read`.
    /// Asking again then gives what the work left.
    pub fn elements(&mut self) -> Result<&mut [T]> {
        self.settle()?;
        match &mut self.memory {
            Memory::Plain(elements) => Ok(elements),
            Memory::Mapped(handle, start) => {
                let mapping = self.device.backend().mapping();
                mapping.map_or(Ok(()), |mapping| mapping.wait_for_mapped(handle))?;
                // SAFETY: the elements are aligned, any bytes are a `Pod`, and no copy is under way.
                // Another needs `&mut self`.
                Ok(unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), self.len) })
            }
        }
    }

    /// Does as [`elements`](Self::elements) does, but blocks no thread. It may wait for other work too.
    pub async fn elements_async(&mut self) -> Result<&mut [T]> {
        if let Some((arrival, _)) = &self.arriving {
            arrival.reach().await?;
        }
        if let Memory::Mapped(..) = self.memory {
            self.device.backend().fetch(Source::Nothing)?.signal.wait_async().await?;
        }
        self.elements()
    }

    /// Queues a copy of the first elements to `target`, which may be shorter than this.
    pub fn copy_to(&mut self, target: &mut Slice<T>) -> Result<()> {
        self.check("copy_to", target)?;
        let span = target.raw().span();
        let Memory::Mapped(buffer, _) = &self.memory else {
            let len = target.len();
            return target.write(&self.elements()?[..len]);
        };
        let copy = || self.copy_mapped("(write)", Span { buffer, offset: 0, ..span }, span);
        self.device.engine().overwriting(target.raw(), copy)
    }

    /// Queues a copy of `source`, which may be shorter than this, to the first elements.
    pub fn copy_from(&mut self, source: &Slice<T>) -> Result<()> {
        self.check("copy_from", source)?;
        let (raw, span) = (source.raw(), source.raw().span());
        let is_plain = matches!(self.memory, Memory::Plain(_));
        // The earlier copy's elements past the end of this one must still arrive.
        if is_plain && self.arriving.as_ref().is_some_and(|(_, len)| *len > source.len()) {
            self.settle()?;
        }
        let arrival = match &self.memory {
            Memory::Plain(_) if span.bytes == 0 => Arrival::of_reports(&raw.allocation)?,
            Memory::Plain(_) => Arrival::of(&raw.allocation, Source::Buffer(span))?,
            Memory::Mapped(buffer, _) => {
                let arrival = Arrival::of_reports(&raw.allocation)?;
                self.copy_mapped("(read)", span, Span { buffer, offset: 0, ..span })?;
                arrival
            }
        };
        self.arriving = Some((arrival, source.len()));
        Ok(())
    }

    fn check(&self, call: &str, slice: &Slice<T>) -> Result<()> {
        let (engine, subject) = (self.device.engine(), || format!("the buffer given to `{call}`"));
        if engine.is_recording() {
            return Err(Error::invalid(format!(
                "staging memory's `{call}` cannot be recorded, since a replay would race with the \
                 host's use of the elements. Copy between replays"
            )));
        }
        engine.check_owns(&slice.raw().allocation, subject)?;
        let subject = || format!("the staging memory of `{call}`");
        check_length(self.len.min(slice.len()), slice.len(), subject)
    }

    fn copy_mapped(&self, name: &str, from: Span, to: Span) -> Result<()> {
        self.device.engine().transfer(name, to.bytes, |backend| {
            let mapping = backend.mapping().filter(|_| to.bytes != 0);
            mapping.map_or(Ok(()), |mapping| mapping.copy_mapped(from, to))
        })
    }

    /// Takes in the last `copy_from`.
    fn settle(&mut self) -> Result<()> {
        let Some((arrival, _)) = &self.arriving else { return Ok(()) };
        arrival.block()?;
        match (self.arriving.take(), &mut self.memory) {
            (Some((arrival, len)), Memory::Plain(elements)) => {
                arrival.take(bytemuck::try_cast_slice_mut(&mut elements[..len]).unwrap_or_default())
            }
            _ => Ok(()),
        }
    }
}

impl<T> fmt::Debug for Staging<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (element, device) = (std::any::type_name::<T>(), &self.device.info().name);
        write!(formatter, "[{element}; {}] staged for {device}", self.len)
    }
}
