//! The quickest read, of a few words: the host watches them arrive, and waits for no fence.
//!
//! A kernel writes each half of a word to a word of its own, with a bit that says it has come. So
//! nothing depends on the order in which the writes cross the bus.

use super::Vulkan;
use super::barrier::{Barrier, Phase};
use super::helper::{Helper, Parameters};
use super::memory::HostBuffer;
use crate::backends::contract::Span;
use crate::common::Result;
use clsl_ir::{Build, Builder, Num, Op};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const WIDTH: u32 = 64;
const MOST_BYTES: u64 = 1024;
const HAS_COME: u32 = 1 << 16;

pub(super) fn kernel() -> Helper {
    Helper::new("peek", WIDTH, 4, send_halves).coherent()
}

impl Vulkan {
    /// Reads `from` through `staging`, which is idle, if this way suits it, and says whether it did.
    pub(super) fn peek(&self, from: Span, staging: &HostBuffer, bytes: &mut [u8]) -> Result<bool> {
        let suits = from.bytes <= MOST_BYTES && (from.offset | from.bytes).is_multiple_of(4);
        if !suits || !self.copiers.are_used.load(Relaxed) {
            return Ok(false);
        }
        let halves = &staging.words()[..bytes.len() / 2];
        halves.iter().for_each(|half| half.store(0, Relaxed));
        // A read waits for all the work before it, whatever that touches.
        self.stream.add(|recorder| {
            let barrier = recorder.hazards.after_all(Phase::Compute.alone());
            recorder.barrier(barrier);
        })?;
        let ((input, first), count) = (self.peeker.bindable(self, from), from.bytes as u32 / 4);
        let output = Span { buffer: &staging.handle, offset: 0, bytes: 2 * from.bytes };
        self.peeker.run(self, count.div_ceil(WIDTH), [first, count, 0, 0], [input, output])?;
        let serial = self.stream.add(|it| it.barrier(Some(Barrier::to_host(Phase::Compute))))?;
        let has_come = |half: &AtomicU32| half.load(Relaxed) & HAS_COME != 0;
        self.stream.wait_until(serial, || halves.iter().rev().all(has_come))?;
        for (word, [low, high]) in bytes.chunks_mut(4).zip(halves.as_chunks().0) {
            let value = (low.load(Relaxed) & !HAS_COME) | high.load(Relaxed) << 16;
            word.copy_from_slice(&value.to_ne_bytes());
        }
        Ok(true)
    }
}

fn send_halves(
    b: &mut Builder,
    Parameters { block: [first, count, ..], input, output }: Parameters,
) {
    let index = b.given(Op::LaunchGlobalId(0));
    let is_inside = b.less(index, count);
    b.when(is_inside.id, |b| {
        let source = b.add(first, index);
        let word = Num::word(b.load(input.at(source.id)));
        let high = b.with(Builder::divide, word, HAS_COME.into());
        let above = b.with(Builder::multiply, high, HAS_COME.into());
        let (low, pair) = (b.subtract(word, above), b.add(index, index));
        for (place, half) in [(0, low), (1, high)] {
            let target = b.with(Builder::add, pair, place);
            let marked = b.with(Builder::add, half, HAS_COME.into());
            b.store(output.at(target.id), marked.id);
        }
    });
}
