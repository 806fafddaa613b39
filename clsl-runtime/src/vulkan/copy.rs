//! Copies and fills within the device's memory.
//!
//! A GPU's copy engine is made for the bus, and reaches only a part of the speed of its memory. So a
//! large copy is made by a kernel.

use super::Vulkan;
use super::batch::{Recorder, SMALL_BYTES, raw_buffer};
use super::helper::{Built, Code, Helper};
use super::{hazards::Phase, transfer::Place};
use crate::{Result, backend::Span};
use std::sync::atomic::Ordering::Relaxed;

/// The least that is worth a kernel.
const KERNEL_BYTES: u64 = 1 << 20;
/// Every device allows a workgroup this wide.
const WIDTH: u32 = 128;
/// Each invocation loads this many words before it stores any.
const ROWS: u32 = 8;
const TILE_BYTES: u64 = 4 * (WIDTH * ROWS) as u64;

pub(super) fn copier() -> Helper {
    Helper::new("copy", WIDTH, copy_words)
}

impl Vulkan {
    pub(super) fn copy_span(&self, from: Span, to: Span) -> Result<()> {
        let is_words = (from.offset | to.offset | to.bytes).is_multiple_of(4);
        if !(self.copies_by_kernel.load(Relaxed) && is_words && to.bytes >= KERNEL_BYTES) {
            return self.stream.add(|recorder| recorder.copy(from, to));
        }
        self.copy_by_kernel(from, to)
    }

    pub(super) fn copy_by_kernel(&self, from: Span, to: Span) -> Result<()> {
        let limits = &self.gpu.info.limits;
        // One tile is left out, for the bytes between a binding's start and the span's.
        let tiles =
            (limits.max_binding_bytes / TILE_BYTES - 1).min(limits.max_workgroup_count[0].into());
        for start in (0..to.bytes).step_by((tiles * TILE_BYTES) as usize) {
            let bytes = (tiles * TILE_BYTES).min(to.bytes - start);
            let [(input, from_word), (output, to_word)] =
                [from, to].map(|span| self.bindable(span.part(start, bytes)));
            let block = [from_word, to_word, (bytes / 4) as u32, 0];
            self.copier.run(self, bytes.div_ceil(TILE_BYTES) as u32, block, [input, output])?;
        }
        Ok(())
    }

    /// Fills `to` with copies of `pattern`: as one word if it can, or else by doubling.
    pub(super) fn repeat(&self, to: Span, pattern: &[u8]) -> Result<()> {
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let mut four_times = pattern.iter().cycle().take(4 * pattern.len()).enumerate();
        if (to.offset | to.bytes).is_multiple_of(4) && four_times.all(|(i, &b)| b == word[i % 4]) {
            return self.stream.add(|recorder| recorder.fill(to, u32::from_ne_bytes(word)));
        }
        let seed_bytes = to.bytes.min(SMALL_BYTES as u64 / 4) as usize;
        let seed = pattern.repeat((seed_bytes / pattern.len()).max(1));
        self.upload(Place::Buffer(to), &seed)?;
        let mut done = seed.len() as u64;
        while done < to.bytes {
            let more = done.min(to.bytes - done);
            self.copy_span(to.part(0, more), to.part(done, more))?;
            done += more;
        }
        Ok(())
    }
}

impl Recorder<'_> {
    fn fill(&mut self, to: Span, word: u32) {
        self.touch([(to.buffer, Phase::Transfer, true)].into_iter());
        let (commands, buffer) = (self.batch.commands, raw_buffer(to.buffer));
        // SAFETY: the batch is open and holds the buffer, and the range is whole words within it.
        unsafe { self.gpu.raw.cmd_fill_buffer(commands, buffer, to.offset, to.bytes, word) }
    }
}

/// Each workgroup copies a tile. Past the end it loads the first word again, and stores nothing.
fn copy_words(code: &mut Code) -> Built {
    let (from, to, count) = (code.parameter(0)?, code.parameter(1)?, code.parameter(2)?);
    let [zero, width, skip] = [0, WIDTH, WIDTH * (ROWS - 1)].map(|value| code.constant(value));
    let invocation = code.invocation()?;
    let tile = code.builder.u_div(code.uint, None, invocation, width)?;
    let skipped = code.builder.i_mul(code.uint, None, tile, skip)?;
    let mut index = code.add(invocation, skipped)?;
    let mut stores = Vec::new();
    for _ in 0..ROWS {
        let is_inside = code.builder.u_less_than(code.boolean, None, index, count)?;
        let safe = code.builder.select(code.uint, None, is_inside, index, zero)?;
        let source = code.add(from, safe)?;
        stores.push((is_inside, code.add(to, index)?, code.load(source)?));
        index = code.add(index, width)?;
    }
    stores.into_iter().try_for_each(|(test, index, value)| code.store_if(test, index, value))
}
