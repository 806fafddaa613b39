//! What each input and each operation is, as a whole number. One with no rule is unknown.

use super::number::{Number, Role, higher, limits};
use super::reader::{Flip, Reader, Trust};
use super::terms::{Shape, Term};
use crate::analysis::affine::{Fact, Sum, gcd};
use crate::code::Op;
use crate::interface::{Resource, hidden};

/// Every id, count and length is a `:uint`, and so is the size in bytes of a buffer's bound range.
const MOST: i128 = u32::MAX as i128;

impl Reader<'_> {
    pub fn derive(&mut self, term: Term) -> Option<Number> {
        match self.terms[term].shape.clone() {
            Shape::Given(op) => self.input(term, op),
            Shape::Uniform(_) => Some(self.quantity(term, 0, MOST)),
            Shape::Turn(id) => Some(self.turn(id)),
            Shape::Carried(id, at) => self.carried(id, at),
            Shape::Apply(_, operands) if operands.iter().any(|a| self.terms[*a].bits == 0) => None,
            Shape::Apply(..) if self.terms[term].bits == 1 => Some(self.truth(term)),
            Shape::Apply(op, operands) => self.operation(term, op, &operands),
            Shape::Constant(_) | Shape::Read(..) | Shape::Opaque => None,
        }
    }

    /// What the runtime knows at a dispatch is its own ceiling.
    fn quantity(&mut self, term: Term, low: i128, high: i128) -> Number {
        let number = self.unknown(term, false, (low, high));
        Number { ceiling: number.sum.clone(), ..number }
    }

    pub fn given(&mut self, op: Op) -> Number {
        let term = self.terms.given(op);
        self.number(term)
    }

    fn input(&mut self, term: Term, op: Op) -> Option<Number> {
        let size = self.terms.lanes.size.map(i128::from);
        let element_size = |number| match self.program.binding(number)?.resource {
            Resource::Buffer { element_size, .. } => Some(element_size).filter(|size| *size > 0),
            _ => None,
        };
        Some(match op {
            Op::LocalIndex => {
                let [x, y, z] = [0, 1, 2].map(|axis| self.given(Op::LocalId(axis)));
                x.plus(&y.scaled(size[0])).plus(&z.scaled(size[0] * size[1]))
            }
            // The runtime refuses a dispatch whose global ids would wrap.
            Op::WorkgroupCount(axis) => {
                self.quantity(term, 1, MOST.min((MOST + 1) / size[axis as usize]))
            }
            Op::WorkgroupId(axis) => self.below(term, Op::WorkgroupCount(axis)),
            Op::InvocationCount(axis) => self.invocation_count(term, axis),
            Op::BufferLength(number) => {
                self.quantity(term, 0, MOST / i128::from(element_size(number)?))
            }
            Op::BufferStart(number) => {
                let size = element_size(number)?;
                let step = hidden::element_alignment(size).into();
                let steps = self.bounded(Role::Steps(term).unknown().into(), 0, MOST / step);
                let start = steps.scaled(step);
                let end = start.plus(&self.given(Op::BufferLength(number)).scaled(size.into()));
                self.note(Fact::at_most(&end.sum, &MOST.into()));
                start
            }
            // Vulkan's subgroups have at most 128 lanes, and none is empty.
            Op::SubgroupSize => self.unknown(term, false, (1, 128)),
            Op::SubgroupCount => {
                self.unknown(term, false, (1, size.iter().product::<i128>().max(128)))
            }
            Op::Lane => self.below(term, Op::SubgroupSize),
            Op::SubgroupId => self.below(term, Op::SubgroupCount),
            _ => return None,
        })
    }

    fn below(&mut self, term: Term, count: Op) -> Number {
        let count = self.given(count);
        let id = self.unknown(term, false, (0, count.high - 1));
        self.note(Fact::less(&id.sum, &count.sum));
        Number { ceiling: &count.ceiling + -1, ..id }
    }

    /// `Covering` runs invocations past the count, so only an assumption can say that none does.
    fn invocation_count(&mut self, term: Term, axis: u32) -> Number {
        let side = self.terms.lanes.size[axis as usize].into();
        let whole = self.given(Op::WorkgroupCount(axis)).scaled(side);
        let count = self.unknown(term, false, (0, MOST));
        if self.trust >= Trust::Count && self.narrow(whole.clone(), (0, MOST), true).high <= MOST {
            let first = self.given(Op::WorkgroupId(axis)).scaled(side);
            let id = first.plus(&self.given(Op::LocalId(axis)));
            self.note(Fact::less(&id.sum, &count.sum));
            self.notes.assumptions.is_counted[axis as usize] = true;
        }
        Number { ceiling: whole.ceiling, ..count }
    }

    fn truth(&mut self, test: Term) -> Number {
        let number = self.unknown(test, false, (0, 1));
        let cases = [false, true].map(|truth| {
            let is_so = Fact::equal(&number.sum, &i128::from(truth).into());
            Fact::All(vec![is_so, self.fact(test, truth, 0)])
        });
        self.note(Fact::Any(cases.into()));
        number
    }

    /// Sums and products keep equality modulo the type's size, so they take any number for an
    /// operand. All else needs the operand's very value.
    fn operation(&mut self, term: Term, op: Op, operands: &[Term]) -> Option<Number> {
        let bits = self.terms[term].bits;
        Some(match (op, operands) {
            (Op::IAdd, &[a, b]) => self.number(a).plus(&self.number(b)),
            (Op::ISub, &[a, b]) => self.number(a).minus(&self.number(b)),
            (Op::INeg, &[a]) => self.number(a).scaled(-1),
            (Op::Not, &[a]) => Number::constant(limits(bits, false).1).minus(&self.number(a)),
            (Op::IMul, &[a, b]) => {
                let (a, b) = if self.terms.value(a).is_some() { (b, a) } else { (a, b) };
                let by = self.factor(b);
                self.product(a, &by)
            }
            (Op::ShiftLeft, &[a, _]) if self.terms.value(a) == Some(1) => {
                self.unknown(term, false, (1, 1 << (bits - 1)))
            }
            (Op::ShiftLeft, &[a, count]) => {
                let power = self.power(count, bits);
                let by = self.word(power);
                self.product(a, &by)
            }
            (Op::UShiftRight | Op::SShiftRight, &[a, count]) => {
                let power = self.power(count, bits);
                let is_plain = op == Op::UShiftRight || self.is_not_negative(a);
                is_plain.then(|| self.applied(Op::UDiv, a, power))?
            }
            (Op::SDiv, &[a, b]) => {
                let is_plain = self.is_not_negative(a) && self.is_not_negative(b);
                is_plain.then(|| self.applied(Op::UDiv, a, b))?
            }
            (Op::UDiv, &[a, b]) => self.quotient(term, a, b),
            (Op::URem, &[a, b]) => self.remainder(term, a, b)?,
            (Op::And, &[a, b]) => self.common_bits(term, a, b),
            (Op::Or | Op::Xor, &[a, b]) => self.merged_bits(op, a, b),
            (Op::UMin | Op::UMax | Op::SMin | Op::SMax, &[a, b]) => self.extreme(term, op, a, b),
            (Op::Select, &[test, a, b]) => self.choice(term, test, [a, b]),
            (Op::UResize | Op::SResize, &[a]) if self.terms[a].bits >= bits => self.number(a),
            (Op::UResize | Op::SResize, &[a]) => self.value(a, op == Op::SResize),
            (Op::BitCount, _) => self.unknown(term, false, (0, 32)),
            _ => return None,
        })
    }

    /// A factor's very value is best if a test has needed it, since the test bounds that.
    fn factor(&mut self, term: Term) -> Number {
        let tested = self.notes.values.get(&(term, false)).filter(|_| !self.terms[term].is_local);
        tested.cloned().unwrap_or_else(|| self.number(term))
    }

    /// A quotient's own ceiling is rounded up, which a large scale would magnify. So a multiple of
    /// one takes its ceiling from the dividend.
    fn product(&mut self, term: Term, by: &Number) -> Number {
        let (factor, bits) = (self.factor(term), self.terms[term].bits);
        let mut product = factor.times(by);
        let Shape::Apply(op, operands) = self.terms[term].shape.clone() else { return product };
        let divisor = match (op, &operands[..]) {
            (Op::UDiv, &[_, divisor]) => self.terms.value(divisor),
            (Op::UShiftRight, &[_, count]) => {
                let power = self.power(count, bits);
                self.terms.value(power)
            }
            _ => None,
        };
        if let Some(divisor) = divisor.map(i128::from).filter(|divisor| *divisor > 0)
            && let Some(scale) = by.sum.as_constant().filter(|scale| *scale >= divisor)
            && factor.fits(limits(bits, false))
        {
            let above = self.word(operands[0]).scaled((scale + divisor - 1) / divisor);
            product.cap(&above, 0);
        }
        product
    }

    fn power(&mut self, count: Term, bits: u8) -> Term {
        let one = self.terms.constant(1, bits);
        self.terms.binary(Op::ShiftLeft, one, count)
    }

    fn applied(&mut self, op: Op, a: Term, b: Term) -> Number {
        let term = self.terms.binary(op, a, b);
        self.word(term)
    }

    fn is_not_negative(&mut self, term: Term) -> bool {
        let value = self.value(term, true);
        value.low >= 0 || self.rules_out(Fact::less(&value.sum, &0.into()))
    }

    fn is_positive(&mut self, number: &Number) -> bool {
        number.low > 0 || self.rules_out(Fact::Zero(number.sum.clone()))
    }

    fn quotient(&mut self, term: Term, a: Term, b: Term) -> Number {
        let (mut number, divisor) = (self.word(a), self.word(b));
        let fixed = divisor.sum.as_constant().filter(|divisor| *divisor > 0);
        let (low, high) =
            (number.low / fixed.unwrap_or(i128::MAX), number.high / divisor.low.max(1));
        let mut ceiling = Sum::from(high);
        if let Some(divisor) = fixed {
            ceiling = number.ceiling.clone();
            let round_up = |value: &mut i128| *value = (*value + divisor - 1).div_euclid(divisor);
            ceiling.terms.iter_mut().for_each(|term| round_up(&mut term.1));
            ceiling.terms.retain(|term| term.1 != 0);
            round_up(&mut ceiling.constant);
            if number.sum.divisor() % divisor == 0 {
                number.sum.divide(divisor);
                return Number { sum: number.sum, low, high, ceiling };
            }
        }
        let quotient = self.unknown(term, false, (low, high));
        let rest = &number.sum - &(&quotient.sum * &divisor.sum);
        let divides = Fact::All(vec![Fact::less(&rest, &divisor.sum), Fact::NotNegative(rest)]);
        // No device divides by 0, but the term may, in an arm that is not taken.
        let by_zero = (!self.is_positive(&divisor)).then_some(Fact::Zero(divisor.sum));
        self.note(Fact::Any([divides].into_iter().chain(by_zero).collect()));
        Number { ceiling, ..quotient }
    }

    fn remainder(&mut self, term: Term, a: Term, b: Term) -> Option<Number> {
        let (number, divisor) = (self.word(a), self.word(b));
        if !self.is_positive(&divisor) {
            return None;
        }
        let rest = &number.sum - &(&self.applied(Op::UDiv, a, b).sum * &divisor.sum);
        let mut remainder = Number { sum: rest, low: 0, ..number };
        remainder.cap(&divisor, 1);
        let own = self.unknown(term, false, (0, remainder.high)).sum;
        self.note(Fact::equal(&own, &remainder.sum));
        Some(Number { sum: own, ..remainder })
    }

    /// The low bits of `a`, where `term` is the `logand` that keeps those below `period`.
    fn low_bits(&mut self, term: Term, a: Term, period: i128) -> Number {
        let (number, bits) = (self.number(a), self.terms[a].bits);
        if number.fits((0, period - 1)) {
            return number;
        }
        let laps = if number.fits(limits(bits, false)) {
            let period = self.terms.constant(period as u64, bits);
            self.applied(Op::UDiv, a, period).sum
        } else {
            // The period divides the type's size, so wrapping leaves these bits alone.
            &Sum::from(self.private()) + number.low.div_euclid(period)
        };
        let low = self.unknown(term, false, (0, period - 1));
        self.note(Fact::equal(&low.sum, &number.sum.combine(1, &laps, -period)));
        low
    }

    fn common_bits(&mut self, term: Term, a: Term, b: Term) -> Number {
        let (a, b) = if self.terms.value(a).is_some() { (b, a) } else { (a, b) };
        let size = 1 << self.terms[term].bits;
        let mask = self.terms.value(b).map(i128::from);
        if let Some(period) = mask.map(|mask| mask + 1).filter(|n| n.count_ones() == 1 && *n < size)
        {
            return self.low_bits(term, a, period);
        }
        let [x, y] = [a, b].map(|term| self.word(term));
        // One is a multiple of a power of two that the other is below.
        let is_above = |x: &Number, y: &Number| {
            y.high < 1 << gcd(x.sum.divisor(), x.sum.constant).trailing_zeros().min(64)
        };
        if is_above(&x, &y) || is_above(&y, &x) {
            return Number::constant(0);
        }
        // Each run of ones in a mask keeps the bits below its end, less those below its start.
        let edges = mask.map(|mask| mask ^ (mask << 1)).filter(|edges| edges.count_ones() <= 6);
        let mut common = match edges {
            Some(edges) => {
                let ends = (0..=64).map(|bit| 1 << bit).filter(|end| edges & end != 0);
                let sum = ends.fold(Sum::default(), |sum, end: i128| match end {
                    1 => sum,
                    _ if end == size => &x.sum - &sum,
                    _ => {
                        let below = self.terms.with(Op::And, a, end as u64 - 1);
                        &self.word(below).sum - &sum
                    }
                });
                Number::within(sum, 0, x.high)
            }
            None => self.unknown(term, false, (0, x.high)),
        };
        for operand in [x, y] {
            self.note(Fact::at_most(&common.sum, &operand.sum));
            common.cap(&operand, 0);
        }
        common
    }

    /// A sum counts twice the bits that both have, `logior` once, and `logxor` not at all.
    fn merged_bits(&mut self, op: Op, a: Term, b: Term) -> Number {
        let (x, y, common) = (self.word(a), self.word(b), self.applied(Op::And, a, b));
        let total = x.plus(&y);
        let sum = total.sum.combine(1, &common.sum, if op == Op::Or { -1 } else { -2 });
        let ones = (x.high.max(y.high).max(0) as u128 + 1).next_power_of_two() as i128 - 1;
        let merged = self.bounded(sum, 0, ones.min(total.high));
        for (key, number) in [(a, y.sum), (b, x.sum)] {
            if op == Op::Xor {
                self.notes.flips.push(Flip { key, number, flipped: merged.sum.clone() });
            }
        }
        Number { ceiling: total.ceiling, ..merged }
    }

    fn extreme(&mut self, term: Term, op: Op, a: Term, b: Term) -> Number {
        let is_signed = matches!(op, Op::SMin | Op::SMax);
        let is_least = matches!(op, Op::UMin | Op::SMin);
        let [x, y] = [a, b].map(|term| self.value(term, is_signed));
        let pick = if is_least { i128::min } else { i128::max };
        let mut own = self.unknown(term, is_signed, (pick(x.low, y.low), pick(x.high, y.high)));
        self.note(Fact::Any(vec![Fact::equal(&own.sum, &x.sum), Fact::equal(&own.sum, &y.sum)]));
        own.ceiling = higher(&x.ceiling, &y.ceiling);
        for operand in [x, y] {
            if is_least {
                self.note(Fact::at_most(&own.sum, &operand.sum));
                own.cap(&operand, 0);
            } else {
                self.note(Fact::at_most(&operand.sum, &own.sum));
            }
        }
        own
    }

    fn choice(&mut self, term: Term, test: Term, [a, b]: [Term; 2]) -> Number {
        let [holds, fails] = [true, false].map(|truth| self.fact(test, truth, 0));
        if self.rules_out(fails.clone()) {
            return self.number(a);
        }
        if self.rules_out(holds.clone()) {
            return self.number(b);
        }
        let [x, y] = [a, b].map(|term| self.word(term));
        let own = Sum::from(Role::Word(term).unknown());
        let case = |test, arm: &Number| Fact::All(vec![test, Fact::equal(&own, &arm.sum)]);
        self.note(Fact::Any(vec![case(holds, &x), case(fails, &y)]));
        let own = self.bounded(own, x.low.min(y.low), x.high.max(y.high));
        Number { ceiling: higher(&x.ceiling, &y.ceiling), ..own }
    }
}
