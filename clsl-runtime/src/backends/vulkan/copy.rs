//! Copies and fills within the device's memory.
//!
//! A GPU's copy engine is made for the bus, and reaches only a part of the speed of its memory. So a
//! large copy is made by a kernel.

use super::Vulkan;
use super::helper::{Helper, Parameters};
use super::{barrier::Phase, transfer::Endpoint};
use super::{batch::SMALL_BYTES, memory::raw_buffer, recorder::Recorder};
use crate::backends::contract::Span;
use crate::common::{DeviceInfo, Result};
use clsl_ir::{Build, Builder, Op};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The least that is worth a kernel, within the device.
const KERNEL_BYTES: u64 = 1 << 20;
/// The fastest width of workgroup, where the device allows it.
const WIDTH: u32 = 256;

/// The kernels that copy.
pub(super) struct Copiers {
    vectors: Helper,
    words: Helper,
    /// A software driver's own copy is faster than any kernel.
    pub are_used: AtomicBool,
}

impl Copiers {
    pub fn new(DeviceInfo { kind, limits, .. }: &DeviceInfo) -> Copiers {
        let width = WIDTH.min(limits.max_workgroup_size[0]).min(limits.max_workgroup_invocations);
        let [vectors, words] = [16, 4].map(|bytes| Helper::new("copy", width, bytes, copy_element));
        Copiers { vectors, words, are_used: kind.is_gpu().into() }
    }
}

impl Vulkan {
    pub(super) fn copy_span(&self, from: Span, to: Span) -> Result<()> {
        if to.bytes >= KERNEL_BYTES && self.copy_by_kernel(from, to)? {
            return Ok(());
        }
        self.stream.add(|recorder| recorder.copy(from, to)).map(drop)
    }

    /// Queues the copy, if a kernel can make it, and says whether it did.
    pub(super) fn copy_by_kernel(&self, from: Span, to: Span) -> Result<bool> {
        let (Copiers { vectors, words, are_used }, starts) =
            (&self.copiers, from.offset | to.offset);
        if !are_used.load(Relaxed) || !(starts | to.bytes).is_multiple_of(4) {
            return Ok(false);
        }
        let wide = if starts.is_multiple_of(16) { to.bytes - to.bytes % 16 } else { 0 };
        self.run_copier(vectors, [from, to], 0..wide)?;
        self.run_copier(words, [from, to], wide..to.bytes)?;
        Ok(true)
    }

    fn run_copier(&self, copier: &Helper, spans: [Span; 2], bytes: Range<u64>) -> Result<()> {
        let limits = &self.gpu.info.limits;
        let tile = u64::from(copier.width * copier.element_bytes);
        // One tile is left out, for the bytes between a binding's start and the span's.
        let tiles = (limits.max_binding_bytes / tile - 1).min(limits.max_workgroup_count[0].into());
        for start in bytes.clone().step_by((tiles * tile) as usize) {
            let size = (tiles * tile).min(bytes.end - start);
            let [(input, from), (output, to)] =
                spans.map(|span| copier.bindable(self, span.part(start, size)));
            let block = [from, to, size as u32 / copier.element_bytes, 0];
            copier.run(self, size.div_ceil(tile) as u32, block, [input, output])?;
        }
        Ok(())
    }

    /// Fills `to` with copies of `pattern`: as one word if it can, or else by doubling.
    pub(super) fn repeat(&self, to: Span, pattern: &[u8]) -> Result<()> {
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let mut four_times = pattern.iter().cycle().take(4 * pattern.len()).enumerate();
        if (to.offset | to.bytes).is_multiple_of(4) && four_times.all(|(i, &b)| b == word[i % 4]) {
            return self
                .stream
                .add(|recorder| recorder.fill(to, u32::from_ne_bytes(word)))
                .map(drop);
        }
        let seed_bytes = to.bytes.min(SMALL_BYTES as u64 / 4) as usize;
        let seed = pattern.repeat((seed_bytes / pattern.len()).max(1));
        self.upload(Endpoint::Buffer(to), &seed)?;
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
        self.touch([(to, Phase::Transfer, true)].into_iter());
        let (commands, buffer) = (self.sheet.commands, raw_buffer(to.buffer));
        // SAFETY: the sheet is open and holds the buffer, and the range is whole words within it.
        unsafe { self.gpu.raw.cmd_fill_buffer(commands, buffer, to.offset, to.bytes, word) }
    }
}

fn copy_element(
    b: &mut Builder,
    Parameters { block: [from, to, count, _], input, output }: Parameters,
) {
    let index = b.given(Op::LaunchGlobalId(0));
    let is_inside = b.less(index, count);
    b.when(is_inside.id, |b| {
        let (source, target) = (b.add(from, index), b.add(to, index));
        let element = b.load(input.at(source.id));
        b.store(output.at(target.id), element);
    });
}
