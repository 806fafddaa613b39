//! What adds a command to a batch or to a tape, in order with the work that it depends on.

use super::barrier::{Barrier, Phase};
use super::batch::Scratch;
use super::gpu::Gpu;
use super::hazards::{Footprint, Hazards, History};
use super::image::DeviceImage;
use super::memory::{DeviceBuffer, raw_buffer};
use super::sheet::Sheet;
use super::tape::Notes;
use crate::backends::contract::{Handle, Span, downcast};
use ash::vk;
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// A sheet that is open for commands.
pub(super) struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub sheet: &'a mut Sheet,
    pub hazards: &'a mut Hazards,
    pub owner: Owner<'a>,
}

/// What a sheet belongs to.
pub(super) enum Owner<'a> {
    Batch { serial: u64, scratch: &'a mut Scratch, awaited_copy: &'a mut u64 },
    Tape(&'a mut Notes),
}

/// A command's use of some bytes, and whether it writes.
pub(super) type Touch<'a> = (Span<'a>, Phase, bool);

impl Recorder<'_> {
    /// Comes before each command: orders it after the work that it depends on, and keeps what it
    /// touches alive.
    pub fn touch<'a>(&mut self, touches: impl Iterator<Item = Touch<'a>> + Clone) {
        let handles = touches.clone().map(|(span, ..)| span.buffer);
        let barrier = match &mut self.owner {
            Owner::Batch { serial, awaited_copy, .. } => {
                for handle in handles {
                    let History { batch, copy, .. } = history(handle);
                    **awaited_copy = copy.load(Relaxed).max(**awaited_copy);
                    if batch.swap(*serial, Relaxed) != *serial {
                        self.sheet.held.push(handle.clone());
                    }
                }
                self.hazards.next(touches.map(|touch| footprint(history(touch.0.buffer), touch)))
            }
            Owner::Tape(Notes { histories, .. }) => {
                for handle in handles {
                    histories.entry(address(handle)).or_insert_with(|| {
                        self.sheet.held.push(handle.clone());
                        History::default()
                    });
                }
                let own = |touch: Touch| footprint(&histories[&address(touch.0.buffer)], touch);
                self.hazards.next(touches.map(own))
            }
        };
        self.barrier(barrier);
        self.sheet.command_count += 1;
    }

    pub fn barrier(&mut self, barrier: Option<Barrier>) {
        if let Some(barrier) = barrier {
            self.sheet.barrier(self.gpu, barrier);
        }
    }

    /// Keeps an object alive until the sheet has run.
    pub fn hold(&mut self, handle: &Handle) {
        self.sheet.held.push(handle.clone());
    }

    /// Puts `bytes` where the sheet's commands can read them. `Stream::record` made the room.
    /// `block_of` is the number in its step of the shader whose hidden block they are, if they are one.
    pub fn stage(&mut self, bytes: &[u8], block_of: Option<usize>) -> (vk::Buffer, u64) {
        match &mut self.owner {
            Owner::Batch { scratch, .. } => scratch.stage(bytes),
            Owner::Tape(notes) => notes.stage(self.gpu, bytes, block_of),
        }
    }

    pub fn copy(&mut self, from: Span, to: Span) {
        self.touch([(from, Phase::Transfer, false), (to, Phase::Transfer, true)].into_iter());
        let (source, target) = (raw_buffer(from.buffer), raw_buffer(to.buffer));
        self.copy_raw((source, from.offset), (target, to.offset), to.bytes);
    }

    /// Copies between buffers and offsets that have been touched.
    pub fn copy_raw(&mut self, from: (vk::Buffer, u64), to: (vk::Buffer, u64), size: u64) {
        let region = [vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size }];
        // SAFETY: the sheet is open, and the ranges are in their buffers, apart, and not empty.
        unsafe { self.gpu.raw.cmd_copy_buffer(self.sheet.commands, from.0, to.0, &region) }
    }
}

/// All of a buffer or image, to touch.
pub(super) fn whole(handle: &Handle) -> Span<'_> {
    Span { buffer: handle, offset: 0, bytes: u64::MAX }
}

pub(super) fn address(handle: &Handle) -> usize {
    Arc::as_ptr(handle).addr()
}

pub(super) fn history(handle: &Handle) -> &History {
    match handle.downcast_ref::<DeviceBuffer>() {
        Some(buffer) => &buffer.history,
        None => &downcast::<DeviceImage>(handle).history,
    }
}

fn footprint<'a>(history: &'a History, (span, phase, writes): Touch) -> Footprint<'a> {
    Footprint { history, bytes: span.offset..span.offset + span.bytes, phase, writes }
}
