//! What is known of one integer or bool, in all the invocations that come to it together.

use super::polynomial::{Polynomial, Range};
use crate::types::integer_range;
use clsl_ir::{Num, Scalar, Ty};

#[derive(Clone)]
pub struct Known {
    pub scalar: Scalar,
    pub range: Range,
    /// The bits that may differ between them.
    pub differing: u64,
    pub sum: Option<Sum>,
    /// What it is, if `&constant`s alone make it.
    pub specialized: Option<Num>,
}

/// A value that is `terms` and a part that is unknown but uniform, modulo its type's size.
#[derive(Clone, PartialEq)]
pub struct Sum {
    pub terms: Polynomial,
    /// The unknown part is a multiple of 2 to this power.
    pub zeros: u32,
}

impl Sum {
    /// So many zeros that the unknown part is 0 in any type.
    pub const EXACT: u32 = 64;

    pub fn exactly(terms: Polynomial) -> Sum {
        Sum { terms, zeros: Sum::EXACT }
    }

    pub fn plus(&self, factor: i128, other: &Sum) -> Option<Sum> {
        Some(Sum {
            terms: self.terms.plus(factor, &other.terms)?,
            zeros: self.zeros.min(other.zeros),
        })
    }

    pub fn times(&self, other: &Sum) -> Option<Sum> {
        let mut zeros = Sum::EXACT;
        for (a, b) in [(self, other), (other, self)] {
            if a.zeros < Sum::EXACT {
                // An unknown part stays uniform only if what it is multiplied by is.
                (!b.terms.varies()).then_some(())?;
                zeros = zeros.min(a.zeros + b.zeros.min(b.terms.trailing_zeros()));
            }
        }
        Some(Sum { terms: self.terms.times(&other.terms)?, zeros })
    }

    /// The bits that may differ: the low ones alone, if what varies never carries out of them.
    fn differing(&self) -> u64 {
        let (offset, base) = self.terms.offset_and_base();
        let low = offset.range().map_or(u64::MAX, differing_within);
        let is_aligned = low.count_ones() <= self.zeros.min(base.trailing_zeros());
        if is_aligned { low } else { u64::MAX }
    }
}

/// The bits in which the numbers of a range may differ.
fn differing_within((low, high): Range) -> u64 {
    u128::MAX.checked_shr((low ^ high).leading_zeros()).unwrap_or(0) as u64
}

pub fn full_range(scalar: Scalar) -> Range {
    if scalar == Scalar::Bool { (0, 1) } else { integer_range(scalar) }
}

/// Whether `scalar` holds all of `range`.
pub fn holds(scalar: Scalar, (low, high): Range) -> bool {
    let (least, greatest) = full_range(scalar);
    least <= low && high <= greatest
}

impl Known {
    pub fn any(scalar: Scalar) -> Known {
        let range = full_range(scalar);
        Known { scalar, range, differing: u64::MAX, sum: None, specialized: None }
    }

    /// Of a result that was computed in `range`, unless it wrapped.
    pub fn within(scalar: Scalar, range: Option<Range>) -> Known {
        let range = range.filter(|range| holds(scalar, *range)).unwrap_or(full_range(scalar));
        Known { range, ..Known::any(scalar) }
    }

    pub fn number(scalar: Scalar, number: i128) -> Known {
        Known::within(scalar, Some((number, number))).completed()
    }

    pub fn of(scalar: Scalar, terms: Option<Polynomial>) -> Known {
        Known { sum: terms.map(Sum::exactly), ..Known::any(scalar) }.completed()
    }

    pub fn bits(&self) -> u32 {
        Ty::from(self.scalar).bits.into()
    }

    pub fn constant(&self) -> Option<i128> {
        (self.range.0 == self.range.1).then_some(self.range.0)
    }

    pub fn is_uniform(&self) -> bool {
        self.differing == 0
    }

    /// Its terms, if it has no unknown part. They may have wrapped.
    pub fn terms(&self) -> Option<&Polynomial> {
        self.sum.as_ref().filter(|sum| sum.zeros == Sum::EXACT).map(|sum| &sum.terms)
    }

    /// With only the numbers of `range`, unless that leaves none, as it may where nothing runs.
    pub fn narrowed(self, (low, high): Range) -> Known {
        let range = (self.range.0.max(low), self.range.1.min(high));
        if range.0 <= range.1 { Known { range, ..self } } else { self }
    }

    /// With what each of its parts tells of the others.
    pub fn completed(mut self) -> Known {
        let bits = self.bits();
        self.sum = self.sum.map(|Sum { terms, zeros }| Sum {
            terms: terms.wrapped(bits),
            zeros: if zeros < bits { zeros } else { Sum::EXACT },
        });
        if let Some(range) = self.terms().and_then(Polynomial::range)
            && holds(self.scalar, range)
        {
            self = self.narrowed(range);
        }
        self.differing &= Ty::from(self.scalar).mask()
            & differing_within(self.range)
            & self.sum.as_ref().map_or(u64::MAX, Sum::differing);
        if let Some(number) = self.constant() {
            self.sum = Some(Sum::exactly(Polynomial::from(number).wrapped(bits)));
        } else if self.is_uniform() && self.sum.as_ref().is_none_or(|sum| sum.terms.varies()) {
            self.sum = Some(Sum { terms: Polynomial::default(), zeros: 0 });
        }
        self
    }

    /// What is left of it once only some invocations have taken it: just its range.
    pub fn parted(&self) -> Known {
        Known { range: self.range, ..Known::any(self.scalar) }
    }

    /// Of a value that is this in all the invocations, or `other` in all. If it `widens`, what grows
    /// goes at once as far as it can, so that a loop soon settles.
    pub fn or(&self, other: &Known, widens: bool) -> Known {
        let mut range = (self.range.0.min(other.range.0), self.range.1.max(other.range.1));
        let mut differing = self.differing | other.differing;
        if widens {
            let full = full_range(self.scalar);
            range.0 = if range.0 < self.range.0 { full.0 } else { range.0 };
            range.1 = if range.1 > self.range.1 { full.1 } else { range.1 };
            differing = if differing == self.differing { differing } else { u64::MAX };
        }
        let sum = self.sum.as_ref().zip(other.sum.as_ref()).and_then(|(own, other)| {
            let gap = other.plus(-1, own).filter(|gap| !gap.terms.varies())?;
            Some(Sum { terms: own.terms.clone(), zeros: gap.zeros.min(gap.terms.trailing_zeros()) })
        });
        let specialized =
            self.specialized.filter(|_| self.specialized_id() == other.specialized_id());
        Known { scalar: self.scalar, range, differing, sum, specialized }
    }

    fn specialized_id(&self) -> Option<clsl_ir::Id> {
        self.specialized.map(|number| number.id)
    }
}

impl PartialEq for Known {
    fn eq(&self, other: &Known) -> bool {
        (self.range, self.differing, &self.sum, self.specialized_id())
            == (other.range, other.differing, &other.sum, other.specialized_id())
    }
}
