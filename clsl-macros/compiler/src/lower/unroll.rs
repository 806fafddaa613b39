//! Counts the copies that unrolling makes of a loop's body, since drivers make any number.
//!
//! Too many are refused here. Where `&constant`s decide, the count goes into the module instead.

use super::Lowerer;
use crate::check::Fault;
use crate::ir::{OriginId, Unroll, Value};
use crate::machine::{Builder, Num};
use crate::{ErrorKind, limits};

/// The turns of the unrolled loops around some point, multiplied.
#[derive(Clone, Copy)]
pub struct Turns {
    fixed: u64,
    specialized: Option<Num>,
}

impl Turns {
    pub const ONE: Turns = Turns { fixed: 1, specialized: None };
}

impl Lowerer<'_> {
    pub(super) fn count_unrolled_turns(&mut self, unroll: &Unroll, origin: OriginId) {
        let turns = |range: &[Value; 3]| {
            let [start, limit, step] = range.map(|value| self.b.integer(self.scalar(value)));
            Some(
                u64::try_from(limit?.abs_diff(start?) / step?.unsigned_abs().max(1))
                    .unwrap_or(u64::MAX),
            )
        };
        let fixed = unroll.ranges.iter().filter_map(turns).min();
        self.turns.fixed = self.turns.fixed.saturating_mul(fixed.unwrap_or(1).max(1));
        if self.turns.fixed > limits::UNROLLED_TURNS {
            let (form, total, limit) =
                (self.body.origin(origin).form.opening(), self.turns.fixed, limits::UNROLLED_TURNS);
            let message = format!(
                "unrolling {form} would make {total} copies of its body, and the limit is {limit}. Unroll only a short inner loop."
            );
            self.faults.push(Fault::new(ErrorKind::Limit, origin, message));
            self.turns.fixed = 1;
        }
        let ranges = unroll.ranges.iter().filter(|_| fixed.is_none());
        let ranges: Vec<_> = ranges.map(|range| range.map(|value| self.scalar(value))).collect();
        self.count_specialized_turns(&ranges);
    }

    /// Enters an unrolled loop that ends with the first of `ranges` to end.
    pub(super) fn count_specialized_turns(&mut self, ranges: &[[Num; 3]]) {
        let each: Vec<Num> = ranges.iter().filter_map(|range| turns(&mut self.b, *range)).collect();
        if let Some(own) = each.into_iter().reduce(|a, b| self.b.min(a, b)) {
            let outer = self.turns.specialized.unwrap_or_else(|| self.b.uint(1));
            self.turns.specialized = Some(self.saturating_product(outer, own));
        }
        if let Some(specialized) = self.turns.specialized {
            let fixed = self.b.uint(self.turns.fixed as u32);
            let all = self.saturating_product(fixed, specialized);
            self.most_turns = Some(self.most_turns.map_or(all, |most| self.b.max(most, all)));
        }
    }
}

/// About how many turns a range has, if that is known once the pipeline is built.
fn turns(b: &mut Builder, range @ [start, limit, step]: [Num; 3]) -> Option<Num> {
    let depends = range.iter().any(|number| b.known(number.id).is_none());
    let is_word = |number: &Num| number.bits() == 32 && b.is_specialized(number.id);
    (depends && range.iter().all(is_word)).then(|| {
        let (high, low) = (b.max(start, limit), b.min(start, limit));
        let (distance, step) = (b.subtract(high, low), b.with(Builder::max, step.unsigned(), 1));
        b.divide(distance.unsigned(), step)
    })
}
