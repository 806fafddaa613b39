//! Keeps indirect workgroup counts within the device's limit, past which Vulkan promises nothing.
//!
//! A kernel of one invocation copies the counts to the dispatch's report, and after them the counts
//! to use: the same, or zeros.

use super::Vulkan;
use super::helper::{Built, Code, Helper};
use crate::{Result, backend::Span};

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

fn check_counts(code: &mut Code) -> Built {
    let (zero, first) = (code.constant(0), code.parameter(3)?);
    let mut all_fit = code.builder.constant_true(code.boolean);
    let mut counts = Vec::new();
    for axis in 0..3 {
        let offset = code.constant(axis);
        let index = code.add(first, offset)?;
        let (count, limit) = (code.load(index)?, code.parameter(axis)?);
        code.store(offset, count)?;
        let fits = code.builder.u_less_than_equal(code.boolean, None, count, limit)?;
        all_fit = code.builder.logical_and(code.boolean, None, all_fit, fits)?;
        counts.push(count);
    }
    for (word, count) in (SAFE_COUNTS..).zip(counts) {
        let index = code.constant(word);
        let safe = code.builder.select(code.uint, None, all_fit, count, zero)?;
        code.store(index, safe)?;
    }
    Ok(())
}
