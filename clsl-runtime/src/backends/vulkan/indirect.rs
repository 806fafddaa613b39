//! Keeps indirect workgroup counts within the device's limit, past which Vulkan promises nothing.
//!
//! A kernel of one invocation writes the counts to use into the dispatch's report: the same, or zeros.
//! Before them it leaves the counts that it refused, if it did.

use super::Vulkan;
use super::helper::{Helper, Parameters};
use crate::backends::contract::Span;
use crate::common::Result;
use clsl_ir::{Builder, Num};

/// The word of the report at which the counts to use start.
const SAFE_COUNTS: u32 = 4;

pub(super) fn guard() -> Helper {
    Helper::new("indirect-guard", 1, 4, check_counts)
}

impl Vulkan {
    /// Queues the check, and gives the place of the counts that are safe to use.
    pub(super) fn guard_counts<'a>(
        &self,
        counts: Span,
        [x, y, z]: [u32; 3],
        report: Span<'a>,
    ) -> Result<Span<'a>> {
        let (range, first) = self.indirect_guard.bindable(self, counts);
        self.indirect_guard.run(self, 1, [x, y, z, first], [range, report])?;
        Ok(report.part(4 * u64::from(SAFE_COUNTS), counts.bytes))
    }
}

fn check_counts(
    b: &mut Builder,
    Parameters { block: [x, y, z, first], input, output }: Parameters,
) {
    let (mut all_fit, mut counts) = (b.truth(true), Vec::new());
    for (axis, limit) in (0..).zip([x, y, z]) {
        let offset = b.uint(axis);
        let index = b.add(first, offset);
        let count = Num::word(b.load(input.at(index.id)));
        let fits = b.at_most(count, limit);
        all_fit = b.and(all_fit, fits);
        counts.push(count);
    }
    for (axis, count) in (0..).zip(counts) {
        let (index, safe) = (b.uint(SAFE_COUNTS + axis), b.or_zero(all_fit, count));
        b.store(output.at(index.id), safe.id);
        let index = b.uint(axis);
        let earlier = Num::word(b.load(output.at(index.id)));
        let refused = b.select(all_fit, earlier, count);
        b.store(output.at(index.id), refused.id);
    }
}
