//! Buffers, and the dropped ones that wait to serve again.

use super::Wgpu;
use super::abilities::{MOST_BUFFERS, MOST_IMAGES};
use super::commands::{Command, Region, STRICTEST_ALIGNMENT};
use super::gpu::Gpu;
use crate::backends::contract::{Handle, Span, downcast};
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Error, Result, lock};
use clsl_ir::hidden::BINDING_ALIGNMENT;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use wgpu::{Buffer, BufferUsages as Usages};

/// What clsl does with any buffer.
pub(super) const NEEDED: Usages = Usages::STORAGE.union(Usages::COPY_SRC).union(Usages::COPY_DST);
/// What its own can do, so that an application may draw from them.
const OFFERED: Usages = NEEDED.union(Usages::INDEX).union(Usages::VERTEX).union(Usages::INDIRECT);
const MOST_SPARE: usize = 256;

/// What a buffer's [`Handle`] holds.
pub(super) struct DeviceBuffer {
    pub buffer: Buffer,
    /// Whether the application may have it too, so that it can never serve as another.
    pub is_shared: AtomicBool,
}

pub(super) struct Memory {
    /// Dropped buffers, the oldest first. wgpu clears each new one, which these are spared.
    spare: Mutex<VecDeque<Buffer>>,
    most_spare_bytes: u64,
    /// WebGPU binds no empty range, so this has a place for each binding that is given one.
    placeholders: Buffer,
    /// What a drawn shader reads in place of an empty buffer.
    pub zeros: Buffer,
}

impl DeviceBuffer {
    pub fn own(buffer: Buffer) -> Handle {
        Arc::new(DeviceBuffer { buffer, is_shared: false.into() })
    }
}

pub(super) fn region(Span { buffer, offset, bytes }: Span) -> Region {
    Region { buffer: downcast::<DeviceBuffer>(buffer).buffer.clone(), offset, bytes }
}

impl Memory {
    pub fn new(gpu: &Gpu) -> Result<Memory> {
        // wgpu does not say how much memory there is.
        let is_discrete = gpu.device.adapter_info().device_type == wgpu::DeviceType::DiscreteGpu;
        let most_spare_bytes = if is_discrete && !IS_IN_BROWSER { 2 << 30 } else { 256 << 20 };
        let bytes = u64::from(MOST_BUFFERS + MOST_IMAGES + 1) * STRICTEST_ALIGNMENT;
        let placeholders = gpu.buffer("a device", bytes, Usages::STORAGE)?;
        let zeros = gpu.buffer("a device", STRICTEST_ALIGNMENT, Usages::STORAGE)?;
        Ok(Memory { spare: Mutex::default(), most_spare_bytes, placeholders, zeros })
    }

    /// What to bind for an empty buffer that a shader could write.
    pub fn placeholder(&self, binding: u32) -> Region {
        let (buffer, bytes) = (self.placeholders.clone(), STRICTEST_ALIGNMENT);
        Region { buffer, offset: u64::from(binding) * bytes, bytes }
    }

    pub fn recycle(&self, handle: &Handle) {
        let Some(DeviceBuffer { buffer, is_shared }) = handle.downcast_ref() else { return };
        if is_shared.load(Relaxed) || buffer.size() > self.most_spare_bytes {
            return;
        }
        let mut spare = lock(&self.spare);
        spare.push_back(buffer.clone());
        let mut bytes: u64 = spare.iter().map(Buffer::size).sum();
        while spare.len() > MOST_SPARE || bytes > self.most_spare_bytes {
            bytes -= spare.pop_front().map_or(bytes, |oldest| oldest.size());
        }
    }

    fn take_spare(&self, bytes: u64) -> Option<Buffer> {
        let mut spare = lock(&self.spare);
        let fits = |buffer: &Buffer| (bytes..=bytes + bytes / 8).contains(&buffer.size());
        spare.iter().rposition(fits).and_then(|index| spare.remove(index))
    }
}

impl Wgpu {
    pub(super) fn make_buffer(&self, bytes: u64, contents: Option<&[u8]>) -> Result<Handle> {
        let (buffer, is_new) = self.allocate(bytes)?;
        let whole = Region::whole(buffer.clone());
        match contents {
            Some(contents) => self.upload(whole.part(0, bytes), contents)?,
            None if is_new => {}
            None => self.stream.add(vec![Command::Clear(whole)])?,
        }
        Ok(DeviceBuffer::own(buffer))
    }

    /// A buffer of at least `bytes` bytes, and whether it is new, and so holds zeros. Its size is a
    /// multiple of the widest access, which a shader may then make at the end of any view.
    pub(super) fn allocate(&self, bytes: u64) -> Result<(Buffer, bool)> {
        self.gpu.health.check()?;
        let size = bytes.max(1).next_multiple_of(BINDING_ALIGNMENT.into());
        if let Some(buffer) = self.memory.take_spare(size) {
            return Ok((buffer, false));
        }
        let subject = format!("a buffer of {bytes} bytes");
        self.with_room(|| self.gpu.buffer(&subject, size, OFFERED)).map(|buffer| (buffer, true))
    }

    /// Room for `bytes` bytes that only one call's commands use.
    pub(super) fn temporary(&self, bytes: u64) -> Result<Region> {
        self.allocate(bytes).map(|(buffer, _)| Region { buffer, offset: 0, bytes })
    }

    /// Calls `create`, and again if that finds no memory, once all that is dropped has been freed.
    pub(super) fn with_room<T>(&self, create: impl Fn() -> Result<T>) -> Result<T> {
        match create() {
            Err(Error::OutOfMemory { .. }) if !IS_IN_BROWSER => {
                lock(&self.memory.spare).clear();
                self.groups.clear();
                self.stream.finish()?;
                create()
            }
            outcome => outcome,
        }
    }
}
