//! Sorting in place by a fixed network, whole or a dispatch at a time.

use super::kernels::bitonic::{CompareFar, CompareNear};
use super::{Number, check};
use crate::{Error, Result, Slice, Workgroups};

/// Sorts keys of one length in place, in the order of [`sort`](super::sort), with no scratch memory.
///
/// It is slower than `sort` on all but short inputs, and can be spread over frames by its steps.
#[derive(Clone, Debug)]
pub struct BitonicSort {
    len: usize,
    workgroup_size: usize,
    steps_taken: usize,
}

/// One dispatch.
#[derive(Clone, Copy)]
enum Step {
    Near { is_first: bool },
    Far { distance: u32, is_mirrored: bool },
}

impl BitonicSort {
    /// A sort of `len` keys, any number of them, in workgroups of 64.
    pub fn new(len: usize) -> Self {
        BitonicSort { len, workgroup_size: 64, steps_taken: 0 }
    }

    /// Sets the invocations in a workgroup, a power of two, and starts the steps again. A workgroup
    /// holds twice that many keys, and larger ones need fewer steps.
    #[must_use]
    pub fn workgroup_size(self, workgroup_size: usize) -> Self {
        BitonicSort { workgroup_size, steps_taken: 0, ..self }
    }

    /// Queues every step, from the first.
    pub fn run<K: Number>(&self, keys: &mut Slice<K>) -> Result<()> {
        self.check("BitonicSort::run", keys)?;
        self.steps().try_for_each(|step| self.take(step, keys))
    }

    /// Queues the next step, and says whether more remain. After the last, it starts again.
    pub fn step<K: Number>(&mut self, keys: &mut Slice<K>) -> Result<bool> {
        self.check("BitonicSort::step", keys)?;
        let mut steps = self.steps().skip(self.steps_taken);
        steps.next().map_or(Ok(()), |step| self.take(step, keys))?;
        let more_remain = steps.next().is_some();
        self.steps_taken = if more_remain { self.steps_taken + 1 } else { 0 };
        Ok(more_remain)
    }

    fn check<K>(&self, call: &str, keys: &Slice<K>) -> Result<()> {
        check::length(call, ("keys", keys), self.len, "as `new` was told")?;
        let (size, most) =
            (self.workgroup_size, keys.device().info().limits.max_workgroup_invocations);
        if !size.is_power_of_two() || size > most as usize {
            return Err(Error::invalid(format!(
                "a `BitonicSort`'s workgroup size is a power of two, at most {most} on this device, not {size}"
            )));
        }
        Ok(())
    }

    /// Each workgroup sorts its own keys, and then sorted blocks are merged in pairs.
    fn steps(&self) -> impl Iterator<Item = Step> + use<> {
        let (near, all) = (self.workgroup_size.ilog2() + 1, self.len.next_power_of_two().ilog2());
        let merges = (near..all).flat_map(move |merged| {
            let far = move |level: u32| Step::Far {
                distance: 1u32 << level,
                is_mirrored: level == merged,
            };
            (near..=merged).rev().map(far).chain([Step::Near { is_first: false }])
        });
        [Step::Near { is_first: true }].into_iter().chain(merges)
    }

    fn take<K: Number>(&self, step: Step, keys: &mut Slice<K>) -> Result<()> {
        let (device, keys) = (keys.device().clone(), &mut *keys.cast_mut()?);
        let (width, key_words, kind) = (self.workgroup_size as u32, K::WORDS, K::KIND);
        // Whole blocks of twice `distance` keys, each with `distance` comparisons.
        let workgroups = |distance: u32| {
            Workgroups(self.len.div_ceil(2 * distance as usize) * (distance / width) as usize)
        };
        match step {
            Step::Near { is_first } => device.dispatch(
                workgroups(width),
                CompareNear { keys, is_first, width, key_words, kind },
            ),
            Step::Far { distance, is_mirrored } => device.dispatch(
                workgroups(distance),
                CompareFar { keys, distance, is_mirrored, width, key_words, kind },
            ),
        }
    }
}
