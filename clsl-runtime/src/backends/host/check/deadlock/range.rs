//! Bounds on a word that may grow with each turn of a loop.
//!
//! They show that a counter, as in `(loop for spins from 0 ...)`, cannot reach its limit before the
//! lane has spent its budget.

use clsl_ir::Op;

const WORDS: i64 = 1 << 32;

/// After `t` more turns of the lane's loops, the word is from `low - down * t` to `high + up * t`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Range {
    low: i64,
    high: i64,
    down: i64,
    up: i64,
}

impl Range {
    pub fn of(word: u32) -> Range {
        Range { low: word.into(), high: word.into(), down: 0, up: 0 }
    }

    /// The word, if it can be only one.
    pub fn only(self) -> Option<u32> {
        (self.low == self.high && !self.moves()).then_some(self.low as u32)
    }

    pub fn moves(self) -> bool {
        self.down != 0 || self.up != 0
    }

    /// The same bounds, said once the lane has taken another turn.
    pub fn after_turn(self) -> Range {
        Range { low: self.low + self.down, high: self.high - self.up, ..self }
    }

    /// Bounds that hold for both.
    pub fn join(self, other: Range) -> Range {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        Range { low, high, down: self.down.max(other.down), up: self.up.max(other.up) }
    }

    /// Bounds for the start of a loop, where these have come back round as `next`. It guesses once
    /// that every turn moves them as far, and gives up if that fails.
    pub fn widen(self, next: Range) -> Option<Range> {
        let both = self.join(next);
        if both == self {
            return Some(self);
        }
        let (down, up) = (both.down.max(self.low - both.low), both.up.max(both.high - self.high));
        (!self.moves()).then_some(Range { down, up, ..both })
    }

    /// The least and the greatest that it can be within `budget` turns.
    fn ends(self, budget: u64) -> [i128; 2] {
        let reach = |rate: i64| i128::from(rate) * i128::from(budget);
        [i128::from(self.low) - reach(self.down), i128::from(self.high) + reach(self.up)]
    }

    /// The same range as a word's, unless a part of it wraps and the rest does not.
    fn wrapped(self, budget: u64) -> Option<Range> {
        let [first, last] = self.ends(budget).map(|end| end.div_euclid(WORDS.into()));
        let by = (first == last && first.abs() <= 1).then(|| first as i64 * WORDS)?;
        let is_slow = self.down.max(self.up) < WORDS;
        is_slow.then_some(Range { low: self.low - by, high: self.high - by, ..self })
    }
}

/// The range of an operation on two words, if it is a sum, a difference, or a comparison that comes
/// out one way throughout `budget` turns.
pub(super) fn apply(op: Op, a: Range, b: Range, budget: u64) -> Option<Range> {
    let (a, b) = (a.wrapped(budget)?, b.wrapped(budget)?);
    let sum = |b: Range| Range {
        low: a.low + b.low,
        high: a.high + b.high,
        down: a.down + b.down,
        up: a.up + b.up,
    };
    let ([a_least, a_most], [b_least, b_most]) = (a.ends(budget), b.ends(budget));
    let are_positive = a_most.max(b_most) <= i32::MAX.into();
    let (is_true, is_false) = match op {
        Op::IAdd => return sum(b).wrapped(budget),
        Op::ISub => {
            let negated = Range { low: -b.high, high: -b.low, down: b.up, up: b.down };
            return sum(negated).wrapped(budget);
        }
        Op::SLess | Op::SAtMost if !are_positive => return None,
        Op::ULess | Op::SLess => (a_most < b_least, a_least >= b_most),
        Op::UAtMost | Op::SAtMost => (a_most <= b_least, a_least > b_most),
        Op::IEqual => (false, a_most < b_least || b_most < a_least),
        Op::IUnequal => (a_most < b_least || b_most < a_least, false),
        _ => return None,
    };
    (is_true || is_false).then(|| Range::of(is_true.into()))
}
