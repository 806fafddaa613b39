//! Copies and fills within the device's memory.
//!
//! WebGPU copies only whole words between two buffers, and fills only with zeros. Kernels do the rest.

use super::Wgpu;
use super::commands::{Bytes, Command, Region};
use super::helper::{Helper, Task};
use crate::common::Result;

/// From this size, a kernel copies faster than a GPU's copy engine, which is made for the bus.
const KERNEL_BYTES: u64 = 1 << 20;

impl Wgpu {
    /// The commands that copy between two regions of one size, which is not 0.
    pub(super) fn copying(&self, from: &Region, to: &Region) -> Result<Vec<Command>> {
        if from.buffer == to.buffer {
            let between = self.temporary(to.bytes)?;
            let mut commands = self.copying(from, &between)?;
            commands.extend(self.copying(&between, to)?);
            return Ok(commands);
        }
        let wants_kernel = to.bytes >= KERNEL_BYTES && self.abilities.info.kind.is_gpu();
        if !wants_kernel && from.is_aligned(4) && to.is_aligned(4) {
            return Ok(vec![Command::Copy { from: Bytes::In(from.clone()), to: to.clone() }]);
        }
        let has_vectors = wants_kernel && (from.offset | to.offset).is_multiple_of(16);
        let wide = if has_vectors { to.bytes - to.bytes % 16 } else { 0 };
        let vectors = self.helpings(wide, 16).map(|(start, bytes)| {
            self.copy_vectors(&from.part(start, bytes), &to.part(start, bytes))
        });
        let rest = self.helpings(to.bytes - wide, 4).map(|(start, bytes)| {
            self.copy_bytes(&from.part(wide + start, bytes), &to.part(wide + start, bytes))
        });
        vectors.chain(rest).collect()
    }

    /// The commands that repeat `pattern` over a region that is not empty.
    pub(super) fn filling(&self, to: &Region, pattern: &[u8]) -> Result<Vec<Command>> {
        if to.is_aligned(4) && pattern.iter().all(|&byte| byte == 0) {
            return Ok(vec![Command::Clear(to.clone())]);
        }
        let length = pattern.len() as u64;
        let fill = |(start, bytes)| {
            let (output, task) = self.words_of(&to.part(start, bytes));
            // The pattern as it lies from the start of the first word, until it repeats in words.
            let words = (length >> length.trailing_zeros().min(2)).min(task.count.into());
            let phase = (start + 4 * length - (to.offset + start) % 4) % length;
            let seed = pattern.iter().cycle().skip(phase as usize).take(4 * words as usize);
            let seed = Bytes::Staged(seed.copied().collect());
            self.help(Helper::Fill, Task { detail: words as u32, ..task }, seed, output)
        };
        self.helpings(to.bytes, 4).map(fill).collect()
    }

    fn copy_vectors(&self, from: &Region, to: &Region) -> Result<Command> {
        let [(input, input_lead), (output, output_lead)] = [from, to].map(|it| self.bindable(it));
        let task = Task {
            input_start: input_lead / 16,
            output_start: output_lead / 16,
            count: (to.bytes / 16) as u32,
            ..Task::default()
        };
        self.help(Helper::CopyVectors, task, Bytes::In(input), output)
    }

    fn copy_bytes(&self, from: &Region, to: &Region) -> Result<Command> {
        let ((input, lead), (output, task)) = (self.bindable(from), self.words_of(to));
        // The byte of the input that lies against the start of the output's first word.
        let first = lead as i32 - (to.offset % 4) as i32;
        let (input_start, detail) = (first.div_euclid(4) as u32, 8 * first.rem_euclid(4) as u32);
        self.help(Helper::CopyBytes, Task { input_start, detail, ..task }, Bytes::In(input), output)
    }

    /// The range to bind for writing a region by words, and the task that keeps the bytes beside it.
    fn words_of(&self, to: &Region) -> (Region, Task) {
        let ((range, lead), words) = (self.bindable(to), to.widened(4, 4));
        let (before, after) = (to.offset - words.offset, words.end() - to.end());
        let masks = [u32::MAX << (8 * before), u32::MAX >> (8 * after)];
        let (output_start, count) = (lead / 4, (words.bytes / 4) as u32);
        (range, Task { output_start, count, masks, ..Task::default() })
    }
}
