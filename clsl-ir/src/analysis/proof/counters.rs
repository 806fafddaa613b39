//! A loop's counters as whole numbers, and the two reasons for which one does not wrap.
//!
//! All that is noted here holds for a count of 0 turns, and so of a loop that is never entered.

use super::loops::Course;
use super::number::{Number, higher, limits};
use super::reader::Reader;
use super::terms::{Literal, LoopId, Shape, Term};
use crate::analysis::affine::Fact;
use crate::code::Op;

/// At a turn a nanosecond, this takes over a century.
const MOST_TURNS: i128 = 1 << 62;

#[derive(Clone, Copy)]
struct Counter {
    term: Term,
    start: Term,
    step: Term,
    rises: bool,
}

impl Reader<'_> {
    fn counter(&self, id: LoopId, at: usize) -> Option<Counter> {
        let carried = &self.loops[id].carried[at];
        let Course::Counts { start, step, rises } = carried.course else { return None };
        Some(Counter { term: carried.term, start, step, rises })
    }

    /// The count of a loop's turns, which each counter that it tests may bound.
    pub fn turn(&mut self, id: LoopId) -> Number {
        let this = &self.loops[id];
        let unbounded = self.unknown(this.turn, false, (0, MOST_TURNS));
        let mut turn = unbounded.clone();
        for at in 0..this.carried.len() {
            let Some(counter) = self.counter(id, at) else { continue };
            let found = this.goes_on.iter().find_map(|test| {
                self.by_distance(id, counter, *test).or_else(|| self.by_limit(id, counter, *test))
            });
            let Some((start, room)) = found else { continue };
            let step = self.word(counter.step);
            let mut travel = unbounded.times(&step);
            self.note(Fact::at_most(&travel.sum, &room.sum));
            travel.cap(&room, 0);
            if step.low > 0 {
                turn.cap(&Number { high: travel.high / step.low, ..travel.clone() }, 0);
            }
            let number = if counter.rises { start.plus(&travel) } else { start.minus(&travel) };
            if number.is_tame() {
                let range = limits(self.terms[counter.term].bits, false);
                let number = self.narrow(number, range, false);
                self.notes.numbers.insert(counter.term, number);
            }
        }
        turn
    }

    pub fn carried(&mut self, id: LoopId, at: usize) -> Option<Number> {
        let carried = self.loops[id].carried[at];
        if let Course::Equals(term) = carried.course {
            return Some(self.number(term));
        }
        if let Course::Shrinks { start } = carried.course {
            let start = self.word(start);
            let own = self.unknown(carried.term, false, (0, start.high));
            self.note(Fact::at_most(&own.sum, &start.sum));
            return Some(Number { ceiling: start.ceiling, ..own });
        }
        let Counter { term, start, step, rises } = self.counter(id, at)?;
        let turn = self.number(self.loops[id].turn);
        if let Some(bounded) = self.notes.numbers.get(&term) {
            return Some(bounded.clone());
        }
        let (start, travel) = (self.number(start), turn.times(&self.number(step)));
        Some(if rises { start.plus(&travel) } else { start.minus(&travel) })
    }

    /// The counter's start and the most that it can travel, if the loop goes on only while the distance
    /// to some `last` value is at least a step. That distance then falls by a step in each turn, and
    /// never below 0, so all the steps together are at most the first distance.
    fn by_distance(
        &mut self,
        id: LoopId,
        counter: Counter,
        test: Literal,
    ) -> Option<(Number, Number)> {
        let Counter { start, rises, .. } = counter;
        let last = self
            .last_value(counter, test)
            .filter(|last| self.loops[id].keeps(self.terms, *last))?;
        let (from, to) = if rises { (start, last) } else { (last, start) };
        let distance = self.terms.binary(Op::ISub, to, from);
        Some((self.number(start), self.word(distance)))
    }

    fn last_value(&mut self, counter: Counter, (test, truth): Literal) -> Option<Term> {
        let (Counter { term, step, rises, .. }, terms) = (counter, &mut *self.terms);
        let (fixed_step, bits) = (terms.value(step), terms[term].bits);
        if let Some([a, b]) = terms.operands(test, Op::IEqual) {
            let last = if a == term { b } else { (b == term).then_some(a)? };
            return (!truth && fixed_step == Some(1)).then_some(last);
        }
        let [a, b] = terms.operands(test, Op::ULess)?;
        let is_one_short = terms
            .operands(a, Op::ISub)
            .is_some_and(|[whole, one]| whole == step && terms.value(one) == Some(1));
        let distance = match (truth, terms.value(a), fixed_step) {
            (true, Some(spare), Some(step)) if step <= spare.saturating_add(1) => b,
            (true, ..) if is_one_short => b,
            (false, ..) if b == step => a,
            _ => return None,
        };
        match (&terms[distance].shape, rises) {
            (Shape::Apply(Op::ISub, parts), true) if parts[1] == term => Some(parts[0]),
            (Shape::Apply(Op::ISub, parts), false) if parts[0] == term => Some(parts[1]),
            (_, false) if distance == term => Some(terms.constant(0, bits)),
            _ => None,
        }
    }

    /// The same, if the loop goes on only while the counter is short of a limit, and a step from there
    /// stays within the type. No step then wraps, so the counter travels at most to the type's end.
    fn by_limit(
        &mut self,
        id: LoopId,
        counter: Counter,
        test: Literal,
    ) -> Option<(Number, Number)> {
        let (Counter { term, start, step, rises }, (test, is_strict)) = (counter, test);
        let Shape::Apply(op @ (Op::ULess | Op::SLess), operands) = &self.terms[test].shape else {
            return None;
        };
        let (is_signed, own) = (*op == Op::SLess, usize::from(rises != is_strict));
        let limit = operands[1 - own];
        if operands[own] != term || !self.loops[id].keeps(self.terms, limit) {
            return None;
        }
        let (least, most) = limits(self.terms[term].bits, is_signed);
        let [start, limit] = [start, limit].map(|term| self.value(term, is_signed));
        let reach = self.word(step).minus(&Number::constant(is_strict.into()));
        let (furthest, range) = match rises {
            true => (limit.plus(&reach), (i128::MIN / 2, most)),
            false => (limit.minus(&reach), (least, i128::MAX / 2)),
        };
        let furthest = self.narrow(furthest, range, self.may_assume(term));
        if !furthest.fits(range) {
            return None;
        }
        let (mut room, needed) = match rises {
            true => (Number::constant(most).minus(&start), furthest.minus(&start)),
            false => (start.minus(&Number::constant(least)), start.minus(&furthest)),
        };
        // These two bound the travel, and not the sum: it goes that far at most, or else not at all.
        room.high = needed.high.max(0);
        room.ceiling = higher(&needed.ceiling, &0.into());
        Some((start, room))
    }
}
