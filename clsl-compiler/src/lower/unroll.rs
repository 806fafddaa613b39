//! Counts the copies that unrolling makes of a loop's body, since drivers make any number.
//!
//! Too many are refused here. Where `&constant`s decide, the count goes into the module instead. A
//! loop that cannot be counted is not given to the driver to unroll.

use super::Lowerer;
use crate::fault::Fault;
use crate::tree::OriginId;
use crate::{ErrorKind, limits};
use clsl_ir::{Builder, Counter, Num};

/// The most turns that are found by a bound or a rehearsal.
const SHORT: u64 = 1024;

/// The most turns of one loop.
#[derive(Clone, Copy)]
pub enum Turns {
    Fixed(u64),
    Specialized(Num),
}

/// The most copies made of any body among some statements.
#[derive(Clone, Copy)]
pub struct Copies {
    /// Leaving out the loops that `&constant`s count.
    fixed: u64,
    /// Of the bodies in such loops.
    pub specialized: Option<Num>,
}

impl Copies {
    pub const ONE: Copies = Copies { fixed: 1, specialized: None };
}

impl Turns {
    /// Of a loop that ends with the first of `ranges` to end. Each is a start, a limit and a step.
    pub fn of(b: &mut Builder, ranges: &[[Num; 3]]) -> Option<Turns> {
        let least = |count: fn(&Builder, [Num; 3]) -> Option<u64>, b: &Builder| {
            ranges.iter().filter_map(|range| count(b, *range)).min().map(Turns::Fixed)
        };
        least(exact_turns, b)
            .or_else(|| {
                let each = Vec::from_iter(ranges.iter().filter_map(|r| specialized_turns(b, *r)));
                each.into_iter().reduce(|x, y| b.min(x, y)).map(Turns::Specialized)
            })
            .or_else(|| least(bounded_turns, b))
    }
}

impl Lowerer<'_> {
    /// Ends the body of a loop that is declared `unroll`, and gives whether the driver may do so.
    pub(super) fn unroll(
        &mut self,
        of_ranges: Option<Turns>,
        counters: &[Counter],
        origin: OriginId,
    ) -> bool {
        let is_settled = matches!(of_ranges, Some(Turns::Fixed(..=SHORT) | Turns::Specialized(_)));
        let rehearsed = if is_settled { None } else { self.b.rehearse(counters, SHORT) };
        let Some(turns) = rehearsed.map(Turns::Fixed).or(of_ranges) else { return false };
        self.multiply_copies(turns);
        if self.copies.fixed > limits::UNROLLED_TURNS {
            let (form, total, limit) = (
                self.body.origin(origin).form.opening(),
                self.copies.fixed,
                limits::UNROLLED_TURNS,
            );
            let message = format!(
                "unrolling {form} would make {total} copies of its body, and the limit is {limit}. Unroll only a short inner loop."
            );
            self.faults.push(Fault::new(ErrorKind::Limit, origin, message));
            self.copies = Copies::ONE;
        }
        true
    }

    /// Builds a loop, in which `copies` counts its body alone.
    pub(super) fn counting_copies(&mut self, build: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.copies, Copies::ONE);
        build(self);
        let both = before.specialized.into_iter().chain(self.copies.specialized);
        let specialized = both.reduce(|a, b| self.b.max(a, b));
        self.copies = Copies { fixed: before.fixed.max(self.copies.fixed), specialized };
    }

    pub(super) fn multiply_copies(&mut self, turns: Turns) {
        let Copies { fixed, specialized } = self.copies;
        let mut word = |count: u64| self.b.uint(count.try_into().unwrap_or(u32::MAX));
        let (factor, inside) = match turns {
            Turns::Fixed(turns) => {
                self.copies.fixed = fixed.saturating_mul(turns.max(1));
                (word(turns.max(1)), specialized)
            }
            Turns::Specialized(turns) => {
                let fixed = word(fixed);
                (turns, Some(specialized.map_or(fixed, |other| self.b.max(fixed, other))))
            }
        };
        self.copies.specialized = inside.map(|inside| self.saturating_product(factor, inside));
    }
}

fn exact_turns(b: &Builder, range: [Num; 3]) -> Option<u64> {
    let [start, limit, step] = range.map(|number| b.integer(number));
    let turns = limit?.abs_diff(start?) / step?.unsigned_abs().max(1);
    Some(turns.try_into().unwrap_or(u64::MAX))
}

/// For a range that the counter of an outer loop decides.
fn bounded_turns(b: &Builder, [start, limit, _]: [Num; 3]) -> Option<u64> {
    Some(b.bound(start.id).max(b.bound(limit.id))).filter(|turns| *turns <= SHORT)
}

/// About how many turns a range has, if that is known once the pipeline is built.
fn specialized_turns(b: &mut Builder, range @ [start, limit, step]: [Num; 3]) -> Option<Num> {
    let is_word = |number: &Num| number.bits() == 32 && b.is_specialized(number.id);
    range.iter().all(is_word).then(|| {
        let (high, low) = (b.max(start, limit), b.min(start, limit));
        let (distance, step) = (b.subtract(high, low), b.with(Builder::max, step.unsigned(), 1));
        b.divide(distance.unsigned(), step)
    })
}
