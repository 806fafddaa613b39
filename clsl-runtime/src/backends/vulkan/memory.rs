//! Buffers in the device's memory and in the host's, and the reuse of dropped ones.

use super::{Vulkan, gpu::Gpu, hazards::History};
use crate::backends::contract::{Handle, Span, downcast};
use crate::common::{DeviceKind, Error, Result, lock};
use ash::vk;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use vulkano::VulkanObject;
use vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::memory::allocator::{AllocationCreateInfo, MemoryTypeFilter};
use vulkano::memory::{MemoryPropertyFlags as Flags, MemoryType};
use vulkano::sync::Sharing;

/// A buffer's capacity is a multiple of this.
const GRAIN: u64 = 256;
/// The most dropped buffers that are kept.
const SPARE_COUNT: usize = 256;
/// Dropped buffers are kept up to this fraction of the device's memory.
const SPARE_SHARE: u64 = 16;

/// The order in which types of memory are tried for buffers and images.
const DEVICE_MEMORY: MemoryTypeFilter = MemoryTypeFilter {
    required_flags: Flags::empty(),
    preferred_flags: Flags::DEVICE_LOCAL,
    not_preferred_flags: Flags::HOST_VISIBLE,
};

/// Every device has coherent memory, which needs no flushing.
const HOST_MEMORY: MemoryTypeFilter = MemoryTypeFilter {
    required_flags: Flags::HOST_VISIBLE.union(Flags::HOST_COHERENT),
    preferred_flags: Flags::HOST_CACHED,
    not_preferred_flags: Flags::DEVICE_LOCAL,
};

/// What a buffer's [`Handle`] holds.
pub(super) struct DeviceBuffer {
    pub buffer: Arc<Buffer>,
    pub history: History,
    /// Whether an application's own code can reach it, so that it must not serve again.
    pub is_shared: AtomicBool,
    pub is_named: AtomicBool,
    /// How many bytes, from the first, have been written.
    defined_bytes: AtomicU64,
    _charge: Option<Charge>,
}

/// A buffer that both the host and the device can reach.
pub(super) struct HostBuffer {
    pub handle: Handle,
    memory: Subbuffer<[u8]>,
}

/// Counts the memory in use, and keeps dropped buffers.
///
/// Commands run in order, so a dropped buffer can serve again at once: its history makes the new
/// work wait for the old.
pub(super) struct Heaps {
    /// Software drivers would go on past their heap's size until the process is killed.
    budget: AtomicU64,
    used: Arc<AtomicU64>,
    /// Capacities and buffers, the oldest first.
    spare: Mutex<VecDeque<(u64, Handle)>>,
}

/// Some bytes of the budget, which return to it on drop.
pub(super) struct Charge {
    bytes: u64,
    used: Arc<AtomicU64>,
}

impl Vulkan {
    /// A buffer of at least `bytes`, and how many of its bytes an earlier owner wrote. The caller
    /// must write the others: a driver's new memory may hold anything that this process has freed.
    /// One that `is_aside` will be written by the lane, which should not wait for the latest work.
    pub(super) fn allocate_buffer(&self, bytes: u64, is_aside: bool) -> Result<(Handle, u64)> {
        let capacity = bytes.max(1).next_multiple_of(GRAIN);
        let spare = self.memory.reuse(capacity, |it| is_aside && self.stream.is_using(it));
        let buffer = spare.map_or_else(|| self.new_buffer(bytes, capacity), Ok)?;
        let defined = downcast::<DeviceBuffer>(&buffer).defined_bytes.fetch_max(bytes, Relaxed);
        Ok((buffer, defined))
    }

    /// Zeroes each word of a new buffer that holds any of `bytes`.
    pub(super) fn clear(&self, buffer: &Handle, bytes: Range<u64>) -> Result<()> {
        let (offset, end) = (bytes.start / 4 * 4, bytes.end.next_multiple_of(4));
        self.repeat(Span { buffer, offset, bytes: end - offset }, &[0])
    }

    fn new_buffer(&self, bytes: u64, capacity: u64) -> Result<Handle> {
        let usage = BufferUsage::STORAGE_BUFFER
            | BufferUsage::INDIRECT_BUFFER
            | BufferUsage::INDEX_BUFFER
            | BufferUsage::VERTEX_BUFFER;
        let subject = format!("a buffer of {bytes} bytes");
        let create = || create(&self.gpu, capacity, usage, device_memory(&self.gpu), &subject);
        let (buffer, charge) = self.allocate(capacity, &subject, create)?;
        Ok(DeviceBuffer::handle(buffer.buffer().clone(), Some(charge)))
    }

    /// Calls `create`; and again, if memory ran out, once all that can be freed has been.
    pub(super) fn allocate<T>(
        &self,
        bytes: u64,
        subject: &str,
        create: impl Fn() -> Result<T>,
    ) -> Result<(T, Charge)> {
        let attempt = || {
            let charge = self.memory.charge(bytes, subject)?;
            Ok((create()?, charge))
        };
        match attempt() {
            Err(Error::OutOfMemory { .. }) => {
                lock(&self.memory.spare).clear();
                self.stream.finish()?;
                attempt()
            }
            outcome => outcome,
        }
    }
}

impl Heaps {
    pub fn new(gpu: &Gpu) -> Heaps {
        let heaps = BTreeSet::from_iter(usable_types(gpu).map(|(_, ty)| ty.heap_index as usize));
        let sizes = heaps.into_iter().map(|heap| gpu.reported.memory.memory_heaps[heap].size);
        // A card's small heap is a window on its large one.
        let budget = if is_integrated(gpu) { sizes.sum() } else { sizes.max().unwrap_or(0) };
        let (used, spare) = Default::default();
        Heaps { budget: budget.into(), used, spare }
    }

    pub fn limit(&self, bytes: u64) {
        self.budget.fetch_min(bytes, Relaxed);
    }

    /// Keeps a dropped buffer for a later one.
    pub fn recycle(&self, handle: &Handle) {
        let Some(buffer) = handle.downcast_ref::<DeviceBuffer>() else { return };
        let (capacity, room) = (buffer.buffer.size(), self.budget.load(Relaxed) / SPARE_SHARE);
        if buffer.is_shared.load(Relaxed) || capacity > room {
            return;
        }
        let mut spare = lock(&self.spare);
        spare.push_back((capacity, handle.clone()));
        let mut total: u64 = spare.iter().map(|(capacity, _)| capacity).sum();
        while (total > room || spare.len() > SPARE_COUNT)
            && let Some((capacity, _)) = spare.pop_front()
        {
            total -= capacity;
        }
    }

    /// The newest dropped buffer that fits, or the one before it if that `is_busy`.
    fn reuse(&self, needed: u64, is_busy: impl Fn(&Handle) -> bool) -> Option<Handle> {
        let mut spare = lock(&self.spare);
        let fits = needed..=needed + needed / 8;
        let mut fitting = spare.iter().enumerate().rev().filter(|(_, it)| fits.contains(&it.0));
        let (newest, (_, buffer)) = fitting.next()?;
        let index = if is_busy(buffer) { fitting.next()?.0 } else { newest };
        spare.remove(index).map(|(_, buffer)| buffer)
    }

    fn charge(&self, bytes: u64, subject: &str) -> Result<Charge> {
        let budget = self.budget.load(Relaxed);
        let add = |used: u64| used.checked_add(bytes).filter(|&total| total <= budget);
        match self.used.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Charge { bytes, used: self.used.clone() }),
            Err(used) => Err(Error::OutOfMemory {
                subject: format!("{subject}: {used} of the device's {budget} bytes are in use"),
            }),
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Relaxed);
    }
}

impl DeviceBuffer {
    pub fn handle(buffer: Arc<Buffer>, charge: Option<Charge>) -> Handle {
        let is_shared = charge.is_none().into();
        let (history, is_named, defined_bytes) = Default::default();
        Arc::new(DeviceBuffer {
            buffer,
            history,
            is_shared,
            is_named,
            defined_bytes,
            _charge: charge,
        })
    }

    pub fn raw(&self) -> vk::Buffer {
        self.buffer.handle()
    }
}

impl HostBuffer {
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<HostBuffer> {
        let usage = BufferUsage::UNIFORM_BUFFER | BufferUsage::STORAGE_BUFFER;
        let place = AllocationCreateInfo { memory_type_filter: HOST_MEMORY, ..Default::default() };
        let memory = create(gpu, bytes as u64, usage, place, "a staging buffer")?;
        Ok(HostBuffer { handle: DeviceBuffer::handle(memory.buffer().clone(), None), memory })
    }

    /// # Safety
    /// No work that touches this buffer may be running.
    pub unsafe fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping lasts as long as `self`, and only `self` and the device can reach it.
        unsafe { self.mapped().as_mut() }
    }

    /// Its words, which the device may be writing.
    pub fn words(&self) -> &[AtomicU32] {
        let mapped = self.mapped();
        // SAFETY: the mapping lasts as long as `self`, and a storage buffer is aligned for words.
        unsafe { std::slice::from_raw_parts(mapped.cast().as_ptr(), mapped.len() / 4) }
    }

    /// Valid for as long as the handle lives.
    pub fn mapped(&self) -> NonNull<[u8]> {
        self.memory.mapped_slice().expect("vulkano maps host-visible memory")
    }
}

/// A buffer in the device's memory for what a tape stages.
pub(super) fn create_page(gpu: &Gpu, bytes: usize) -> Result<Handle> {
    let (usage, subject) = (BufferUsage::UNIFORM_BUFFER, "a graph's uniforms");
    let page = create(gpu, bytes as u64, usage, device_memory(gpu), subject)?;
    Ok(DeviceBuffer::handle(page.buffer().clone(), None))
}

pub(super) fn raw_buffer(handle: &Handle) -> vk::Buffer {
    downcast::<DeviceBuffer>(handle).raw()
}

fn is_integrated(gpu: &Gpu) -> bool {
    gpu.info.kind == DeviceKind::IntegratedGpu
}

/// The types of memory that buffers and images may have. All of an integrated GPU's are the same
/// chips, though its driver may call only a few hundred megabytes its own.
fn usable_types(gpu: &Gpu) -> impl Iterator<Item = (u32, &MemoryType)> {
    let types = (0..).zip(&gpu.reported.memory.memory_types);
    types.filter(|(_, ty)| is_integrated(gpu) || ty.property_flags.contains(Flags::DEVICE_LOCAL))
}

/// Where buffers and images go. If one type of memory is full, vulkano tries the next.
pub(super) fn device_memory(gpu: &Gpu) -> AllocationCreateInfo {
    AllocationCreateInfo {
        memory_type_filter: DEVICE_MEMORY,
        memory_type_bits: usable_types(gpu).map(|(index, _)| 1 << index).sum(),
        ..Default::default()
    }
}

fn create(
    gpu: &Gpu,
    bytes: u64,
    usage: BufferUsage,
    memory: AllocationCreateInfo,
    subject: &str,
) -> Result<Subbuffer<[u8]>> {
    let usage = usage | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
    let both = |lane| [&gpu.queue, lane].map(|queue| queue.queue_family_index());
    let sharing = match &gpu.lane_queue {
        Some(lane) => Sharing::Concurrent(both(lane).into_iter().collect()),
        None => Sharing::Exclusive,
    };
    let buffer = BufferCreateInfo { usage, sharing, ..Default::default() };
    Buffer::new_slice(gpu.allocator.clone(), buffer, memory, bytes)
        .map_err(|error| gpu.error(&error, subject))
}
