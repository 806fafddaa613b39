//! Reads one access as facts about whole numbers.
//!
//! Each fact is true whenever the access is made. One that describes a term is true even where the
//! term's instruction does not run, since a guard may speak of either arm of an earlier branch.

use super::lanes::Column;
use super::loops::Loop;
use super::number::{Number, Role, limits, modest_value};
use super::terms::{Literal, Shape, Term, Terms};
use crate::analysis::affine::{Budget, Fact, Sum, Unknown, gcd, refutes};
use crate::code::{Op, signed_value};
use crate::interface::{Assumptions, Ceiling, Quantity};
use crate::program::Program;
use std::collections::{BTreeMap, BTreeSet};

/// How many cases a question about one number may take.
const CASES: usize = 12;
/// Tests that are nested deeper say nothing.
const DEEPEST_TEST: u32 = 6;
/// Bounds the stack, where one loop's counter starts from another's.
const DEEPEST_NUMBER: u32 = 120;
/// A type this small is meant to wrap, so each lap is counted.
const NARROW: i128 = 1 << 16;

/// What a proof may assume of a dispatch. Each adds to the one before, and the least is tried first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    Nothing,
    /// That the arithmetic of the indices does not wrap.
    Indices,
    /// Nor that of the tests.
    Tests,
    /// That no invocation runs past `(invocation-count)`.
    Count,
}

/// A `logxor` of `number` and `key`.
pub struct Flip {
    pub key: Term,
    pub number: Sum,
    pub flipped: Sum,
}

pub struct Reader<'a> {
    pub program: &'a Program,
    pub terms: &'a mut Terms,
    pub loops: &'a [Loop],
    pub budget: &'a Budget,
    pub trust: Trust,
    pub site: Option<u32>,
    /// The terms that the indices are made of.
    pub in_indices: BTreeSet<Term>,
    /// The local indices of those that may make the access.
    pub lanes: &'a [usize],
    pub notes: Notes,
}

/// What a [`Reader`] has found so far.
#[derive(Default)]
pub struct Notes {
    pub facts: Vec<Fact>,
    pub assumptions: Assumptions,
    /// The values of the unknowns that the local id decides.
    pub columns: BTreeMap<Unknown, Column>,
    pub flips: Vec<Flip>,
    pub numbers: BTreeMap<Term, Number>,
    /// A term's very value, by whether it is read as signed.
    pub values: BTreeMap<(Term, bool), Number>,
    privates: u32,
    depth: u32,
}

impl Reader<'_> {
    pub fn note(&mut self, fact: Fact) {
        self.notes.facts.push(fact);
    }

    /// Whether `fact` cannot hold along with those so far.
    pub fn rules_out(&self, fact: Fact) -> bool {
        refutes(&[fact], &[&self.notes.facts], CASES, self.budget)
    }

    /// Notes a number's range.
    pub fn bounded(&mut self, sum: Sum, low: i128, high: i128) -> Number {
        self.note(Fact::NotNegative(&sum + -low));
        self.note(Fact::at_most(&sum, &high.into()));
        Number::within(sum, low, high)
    }

    /// The term as an unknown, which is known to be in this range.
    pub fn unknown(&mut self, term: Term, is_signed: bool, (low, high): (i128, i128)) -> Number {
        let role = if is_signed { Role::Signed(term) } else { Role::Word(term) };
        let least = limits(self.terms[term].bits, is_signed).0;
        self.bounded(&Sum::from(role.unknown()) + least, low, high)
    }

    pub fn private(&mut self) -> Unknown {
        self.notes.privates += 1;
        Role::Private(self.notes.privates).unknown()
    }

    /// A number that equals `term` modulo the size of its type.
    pub fn number(&mut self, term: Term) -> Number {
        if let Some(number) = self.notes.numbers.get(&term) {
            return number.clone();
        }
        self.budget.spend(12);
        let (bits, is_local) = (self.terms[term].bits, self.terms[term].is_local);
        self.notes.depth += 1;
        let number = match self.terms.value(term) {
            Some(value) => Some(Number::constant(signed_value(value, bits).into())),
            None if self.notes.depth > DEEPEST_NUMBER || self.budget.is_spent() => None,
            None if is_local => Some(self.local(term)),
            None => self.derive(term).filter(Number::is_tame),
        };
        self.notes.depth -= 1;
        let mut number = number.unwrap_or_else(|| self.unknown(term, false, limits(bits, false)));
        if !is_local && self.may_assume(term) {
            number = self.narrow(number, limits(bits, false), true);
        }
        self.notes.numbers.insert(term, number.clone());
        number
    }

    /// A term that the local id decides. A sum stays one, so that its parts can be told apart.
    fn local(&mut self, term: Term) -> Number {
        let is_sum = match &self.terms[term].shape {
            Shape::Given(Op::LocalIndex) | Shape::Apply(Op::IAdd | Op::ISub, _) => true,
            Shape::Apply(Op::IMul, parts) => parts.iter().any(|a| self.terms.value(*a).is_some()),
            Shape::Apply(Op::ShiftLeft, parts) => self.terms.value(parts[1]).is_some(),
            _ => false,
        };
        let (size, column) = (1 << self.terms[term].bits, self.terms.column(term, self.budget));
        let lanes = self.lanes;
        self.budget.spend(lanes.len() / 4);
        let values = || lanes.iter().map(|lane| i128::from(column[*lane]));
        let ends = |(low, high): (i128, i128), value: i128| (low.min(value), high.max(value));
        if let Some(sum) = is_sum.then(|| self.derive(term)).flatten()
            && sum.is_tame()
            && sum.high - sum.low < size
        {
            // The range has just one number for each value of the term.
            let sums = values().map(|value| sum.low + ((value - sum.low) & (size - 1)));
            let (low, high) = sums.fold((sum.high, sum.low), ends);
            return self.bounded(sum.sum, low, high);
        }
        let (low, high) = values().fold((size, 0), ends);
        let stride =
            values().fold(0, |all, value| if all == 1 { 1 } else { gcd(all, value - low) });
        if stride == 0 {
            return Number::constant(low);
        }
        let unknown = self.private();
        let steps = column.iter().map(|value| value.wrapping_sub(low as u64) / stride as u64);
        self.notes.columns.insert(unknown, steps.collect());
        self.bounded(&(&Sum::from(unknown) * stride) + low, low, high)
    }

    pub fn word(&mut self, term: Term) -> Number {
        self.value(term, false)
    }

    /// The very value of `term`. This is where wrapping is accounted for.
    pub fn value(&mut self, term: Term, is_signed: bool) -> Number {
        if let Some(value) = self.notes.values.get(&(term, is_signed)) {
            return value.clone();
        }
        let range @ (least, most) = limits(self.terms[term].bits, is_signed);
        let (mut number, size) = (self.number(term), most - least + 1);
        let laps =
            |number: &Number| [number.low, number.high].map(|n| (n - least).div_euclid(size));
        if laps(&number)[0] != laps(&number)[1] {
            number = self.narrow(number, range, self.may_assume(term));
            self.notes.numbers.insert(term, number.clone());
        }
        let [first, last] = laps(&number);
        let after = |lap: i128| number.minus(&Number::constant(lap * size));
        let value = if first == last {
            after(first)
        } else {
            let value = self.unknown(term, is_signed, range);
            if size <= NARROW {
                let laps = &Sum::from(self.private()) + first;
                self.note(Fact::equal(&value.sum, &number.sum.combine(1, &laps, -size)));
            }
            let is_after = |lap| Fact::equal(&value.sum, &after(lap).sum);
            self.note(Fact::Any(if last - first < 3 {
                (first..=last).map(is_after).collect()
            } else {
                let sum = &number.sum;
                vec![is_after(0), Fact::less(sum, &least.into()), Fact::less(&most.into(), sum)]
            }));
            value
        };
        self.notes.values.insert((term, is_signed), value.clone());
        value
    }

    pub fn may_assume(&self, term: Term) -> bool {
        self.trust > Trust::Indices
            || (self.trust > Trust::Nothing && self.in_indices.contains(&term))
    }

    /// Brings each end of `number` within the range, if it can be shown or assumed to be.
    pub fn narrow(&mut self, mut number: Number, range: (i128, i128), may_assume: bool) -> Number {
        let [least, most] = [range.0, range.1].map(Sum::from);
        if number.low < range.0 && self.rules_out(Fact::less(&number.sum, &least)) {
            number.low = range.0;
        }
        if number.high > range.1
            && (self.rules_out(Fact::less(&most, &number.sum))
                || (may_assume && self.assume(&number.ceiling, range.1).is_some()))
        {
            number.high = range.1;
            self.note(Fact::at_most(&number.sum, &most));
        }
        number
    }

    /// Leaves it to the runtime to check that `ceiling` is at most `most`. That must be so in a modest
    /// dispatch, or the assumption would only hide a race.
    fn assume(&mut self, ceiling: &Sum, most: i128) -> Option<()> {
        if modest_value(ceiling) > most {
            return None;
        }
        let quantity = |unknown| match self.terms[Role::term_of(unknown)?].shape {
            Shape::Given(Op::WorkgroupCount(axis)) => Some(Quantity::Workgroups(axis)),
            Shape::Given(Op::BufferLength(number)) => Some(Quantity::Length(number)),
            Shape::Uniform(word) => Some(Quantity::Uniform(word)),
            _ => None,
        };
        // To leave out what is taken away only raises it, and it then grows with each quantity.
        let terms = ceiling.terms.iter().filter(|term| term.1 > 0).map(|(product, coefficient)| {
            let factors = product.factors().into_iter().map(quantity).collect::<Option<_>>()?;
            Some((u64::try_from(*coefficient).ok()?, factors))
        });
        let (terms, most): (Vec<_>, _) = (terms.collect::<Option<_>>()?, most - ceiling.constant);
        let ceiling = Ceiling { terms, most: most.try_into().unwrap_or(u64::MAX), site: self.site };
        let ceilings = Vec::from_iter((!ceiling.terms.is_empty()).then_some(ceiling));
        self.notes.assumptions.extend(&Assumptions { ceilings, ..Assumptions::default() });
        Some(())
    }

    /// Notes a test that holds whenever the access is made.
    pub fn require(&mut self, (test, truth): Literal) {
        if self.terms[test].is_local {
            return;
        }
        let fact = self.fact(test, truth, 0);
        self.note(fact);
        let Shape::Apply(op @ (Op::ULess | Op::SLess), operands) = &self.terms[test].shape else {
            return;
        };
        let (is_signed, spare) = (*op == Op::SLess, i128::from(truth));
        let terms = if truth { [operands[0], operands[1]] } else { [operands[1], operands[0]] };
        let [mut lesser, mut greater] = terms.map(|term| self.value(term, is_signed));
        lesser.cap(&greater, spare);
        greater.low = greater.low.max(lesser.low + spare);
        for (term, value) in terms.into_iter().zip([lesser, greater]) {
            if self.terms.value(term).is_none() && self.number(term).sum == value.sum {
                self.notes.numbers.insert(term, value.clone());
            }
            self.notes.values.insert((term, is_signed), value);
        }
    }

    /// What follows from `test` having this `truth`.
    pub fn fact(&mut self, test: Term, truth: bool, depth: u32) -> Fact {
        self.budget.spend(4);
        if depth > DEEPEST_TEST || self.budget.is_spent() {
            return Fact::TRUE;
        }
        let Shape::Apply(op, operands) = self.terms[test].shape.clone() else {
            return Fact::equal(&self.word(test).sum, &i128::from(truth).into());
        };
        let mut part = |term, truth| self.fact(term, truth, depth + 1);
        match (op, &operands[..]) {
            (Op::Not, &[a]) => self.fact(a, !truth, depth),
            (Op::And | Op::Or, &[a, b]) => {
                let both = vec![part(a, truth), part(b, truth)];
                if truth == (op == Op::And) { Fact::All(both) } else { Fact::Any(both) }
            }
            (Op::Select, &[test, a, b]) => Fact::Any(vec![
                Fact::All(vec![part(test, true), part(a, truth)]),
                Fact::All(vec![part(test, false), part(b, truth)]),
            ]),
            (Op::ULess | Op::SLess | Op::IEqual, &[a, b]) => {
                let [a, b] = [a, b].map(|term| self.value(term, op == Op::SLess).sum);
                match (op == Op::IEqual, truth) {
                    (true, true) => Fact::equal(&a, &b),
                    (true, false) => Fact::differ([(&a, &b)]),
                    (false, true) => Fact::less(&a, &b),
                    (false, false) => Fact::at_most(&b, &a),
                }
            }
            _ => Fact::equal(&Role::Word(test).unknown().into(), &i128::from(truth).into()),
        }
    }
}
