//! Moves bytes between the host and the device.
//!
//! A small write goes through its batch's scratch buffer, and waits for nothing. A large transfer
//! goes in pieces through a ring of staging buffers, so that the host copies one piece while the
//! device copies another. An upload's pieces go by the lane, where there is one.

use super::Vulkan;
use super::barrier::{Barrier, Phase};
use super::batch::SMALL_BYTES;
use super::memory::{HostBuffer, raw_buffer};
use super::recorder::{Recorder, whole};
use crate::backends::contract::{Handle, Mapping, Span, Texels};
use crate::common::{Result, lock};
use ash::vk;
use std::collections::VecDeque;
use std::sync::{LazyLock, Mutex};
use std::{ops::Range, ptr::NonNull, thread};

const PIECE_BYTES: usize = 16 << 20;
const RING_LEN: usize = 4;
/// A thread is started for each of this many bytes of a piece.
const THREAD_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Staging {
    /// The longest unused is first.
    ring: Mutex<VecDeque<HostBuffer>>,
    /// Idle buffers for small reads, which therefore never wait for a large transfer's lock.
    small: Mutex<Vec<HostBuffer>>,
}

/// The device's end of a transfer.
#[derive(Clone, Copy)]
pub(super) enum Endpoint<'a> {
    Buffer(Span<'a>),
    Image(Texels<'a>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    ToDevice,
    ToHost,
}

impl Vulkan {
    pub(super) fn upload(&self, to: Endpoint, bytes: &[u8]) -> Result<()> {
        if bytes.len() <= SMALL_BYTES {
            self.stream.record(bytes.len(), |recorder| {
                let staged = recorder.stage(bytes, None);
                recorder.transfer(Direction::ToDevice, to, 0..bytes.len(), staged);
                Ok(())
            })?;
            return Ok(());
        }
        if self.stream.is_diverted() {
            let mut kept = HostBuffer::new(&self.gpu, bytes.len())?;
            // SAFETY: the buffer is new.
            copy(bytes, unsafe { kept.bytes() });
            return self.transfer(Direction::ToDevice, to, 0..bytes.len(), &kept).map(drop);
        }
        let pieces = to.pieces(bytes.len());
        let ring = &mut *lock(&self.staging.ring);
        self.grow(ring, pieces.len())?;
        for piece in pieces {
            ring.rotate_left(1);
            let buffer = ring.back_mut().expect("the ring has grown");
            self.stream.wait_for_use(&buffer.handle)?;
            // SAFETY: the last work to use this buffer has run.
            copy(&bytes[piece.clone()], unsafe { buffer.bytes() });
            let from = Span { buffer: &buffer.handle, offset: 0, bytes: piece.len() as u64 };
            if let Endpoint::Buffer(to) = to
                && self.stream.copy_aside(from, to.part(piece.start as u64, from.bytes))?
            {
                continue;
            }
            self.transfer(Direction::ToDevice, to, piece, buffer)?;
            self.stream.flush()?;
        }
        Ok(())
    }

    pub(super) fn download(&self, from: Endpoint, bytes: &mut [u8]) -> Result<()> {
        if bytes.len() <= SMALL_BYTES {
            let idle = lock(&self.staging.small).pop();
            let mut buffer = idle.map_or_else(|| HostBuffer::new(&self.gpu, SMALL_BYTES), Ok)?;
            self.read_small(from, &mut buffer, bytes)?;
            lock(&self.staging.small).push(buffer);
            return Ok(());
        }
        let pieces = from.pieces(bytes.len());
        let ring = &mut *lock(&self.staging.ring);
        self.grow(ring, pieces.len())?;
        let lead = ring.len();
        for step in 0..pieces.len() + lead {
            let buffer = &mut ring[step % lead];
            if let Some(arrived) = step.checked_sub(lead) {
                self.stream.wait_for_use(&buffer.handle)?;
                let target = &mut bytes[pieces[arrived].clone()];
                // SAFETY: the last batch to use this buffer has run.
                copy(&unsafe { buffer.bytes() }[..target.len()], target);
            }
            if let Some(piece) = pieces.get(step) {
                self.transfer(Direction::ToHost, from, piece.clone(), buffer)?;
                self.stream.flush()?;
            }
        }
        Ok(())
    }

    /// A kernel answers sooner than the copy engine does.
    fn read_small(&self, from: Endpoint, staging: &mut HostBuffer, bytes: &mut [u8]) -> Result<()> {
        let to = Span { buffer: &staging.handle, offset: 0, bytes: bytes.len() as u64 };
        let serial = match from {
            Endpoint::Buffer(span) if self.peek(span, staging, bytes)? => return Ok(()),
            Endpoint::Buffer(span) if self.copy_by_kernel(span, to)? => {
                self.stream.add(|it| it.barrier(Some(Barrier::to_host(Phase::Compute))))?
            }
            _ => self.transfer(Direction::ToHost, from, 0..bytes.len(), staging)?,
        };
        self.stream.wait(serial)?;
        // SAFETY: the only batch to use this buffer since it was idle has run.
        bytes.copy_from_slice(&unsafe { staging.bytes() }[..bytes.len()]);
        Ok(())
    }

    /// Makes all the staging buffers that a transfer needs before it changes anything.
    fn grow(&self, ring: &mut VecDeque<HostBuffer>, pieces: usize) -> Result<()> {
        while ring.len() < (pieces + 1).min(RING_LEN) {
            ring.push_front(HostBuffer::new(&self.gpu, PIECE_BYTES)?);
        }
        Ok(())
    }

    pub(super) fn transfer(
        &self,
        direction: Direction,
        place: Endpoint,
        piece: Range<usize>,
        staging: &HostBuffer,
    ) -> Result<u64> {
        self.stream.record(0, |recorder| {
            let touch = (whole(&staging.handle), Phase::Transfer, direction == Direction::ToHost);
            recorder.touch([touch].into_iter());
            recorder.transfer(direction, place, piece, (raw_buffer(&staging.handle), 0));
            Ok(())
        })
    }
}

impl Mapping for Vulkan {
    fn create_mapped(&self, bytes: usize) -> Result<(Handle, NonNull<u8>)> {
        let mut buffer = HostBuffer::new(&self.gpu, bytes)?;
        // SAFETY: the buffer is new.
        unsafe { buffer.bytes() }.fill(0);
        Ok((buffer.handle.clone(), buffer.mapped().cast()))
    }

    fn copy_mapped(&self, from: Span, to: Span) -> Result<()> {
        if self.stream.copy_aside(from, to)? {
            return Ok(());
        }
        self.stream.add(|recorder| {
            recorder.copy(from, to);
            recorder.barrier(Some(Barrier::to_host(Phase::Transfer)));
        })?;
        self.stream.hurry()
    }

    fn wait_for_mapped(&self, buffer: &Handle) -> Result<()> {
        self.stream.wait_for_use(buffer)
    }
}

impl Endpoint<'_> {
    /// Cuts `bytes` bytes into pieces that fit a staging buffer; an image's, between rows.
    fn pieces(self, bytes: usize) -> Vec<Range<usize>> {
        let step = match self {
            Endpoint::Buffer(_) => PIECE_BYTES,
            Endpoint::Image(texels) => PIECE_BYTES - PIECE_BYTES % texels.row_bytes(),
        };
        (0..bytes).step_by(step).map(|start| start..bytes.min(start + step)).collect()
    }
}

impl Recorder<'_> {
    /// Copies between a piece of `place` and the bytes at an offset in a buffer of the host's.
    fn transfer(
        &mut self,
        direction: Direction,
        place: Endpoint,
        piece: Range<usize>,
        host: (vk::Buffer, u64),
    ) {
        let to_device = direction == Direction::ToDevice;
        match place {
            Endpoint::Buffer(span) => {
                let span = span.part(piece.start as u64, piece.len() as u64);
                self.touch([(span, Phase::Transfer, to_device)].into_iter());
                let device = (raw_buffer(span.buffer), span.offset);
                let (from, to) = if to_device { (host, device) } else { (device, host) };
                self.copy_raw(from, to, span.bytes);
            }
            Endpoint::Image(texels) => {
                self.touch([(whole(texels.image), Phase::Transfer, to_device)].into_iter());
                self.copy_rows(direction, texels, piece, host);
            }
        }
        if !to_device {
            self.sheet.barrier(self.gpu, Barrier::to_host(Phase::Transfer));
        }
    }
}

/// Copies `from` to the start of `to`, on several threads, since one core cannot fill the bus.
///
/// Not with rayon: its waiting thread may take up a user's job, which may want the ring's lock.
fn copy(from: &[u8], to: &mut [u8]) {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    let parts = Mutex::new(from.chunks(THREAD_BYTES).zip(to.chunks_mut(THREAD_BYTES)));
    let next = || lock(&parts).next();
    let work = || {
        while let Some((from, to)) = next() {
            to[..from.len()].copy_from_slice(from);
        }
    };
    thread::scope(|scope| {
        for _ in 1..CORES.min(from.len() / THREAD_BYTES) {
            // If a thread cannot start, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
