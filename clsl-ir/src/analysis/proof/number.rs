//! A term as a whole number that does not wrap, with its range.

use super::terms::Term;
use crate::analysis::affine::{Product, Sum, Unknown};

/// Ranges stay below this, so that two can be added with no check.
const LARGEST: i128 = 1 << 100;

/// The sum equals its term modulo the size of the term's type. The rest is true of the sum itself,
/// whenever the access that is being read is made.
#[derive(Clone, Debug)]
pub struct Number {
    pub sum: Sum,
    pub low: i128,
    pub high: i128,
    /// Another bound from above, of quantities that are known at a dispatch.
    pub ceiling: Sum,
}

/// What an unknown stands for. But for the last, that is the same in every access, so two
/// invocations that agree on the term can share the unknown.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The term's value, read as unsigned.
    Word(Term),
    /// Its value read as signed, less the least of its type.
    Signed(Term),
    /// A buffer's start, in steps of its elements' alignment.
    Steps(Term),
    /// Something in one access alone.
    Private(u32),
}

impl Role {
    /// The first invocation's unknown. The second's own is the next.
    pub fn unknown(self) -> Unknown {
        Unknown(match self {
            Role::Word(term) => term.0 << 3,
            Role::Signed(term) => term.0 << 3 | 2,
            Role::Steps(term) => term.0 << 3 | 4,
            Role::Private(number) => number << 3 | 6,
        })
    }

    /// The term that `unknown` speaks of.
    pub fn term_of(unknown: Unknown) -> Option<Term> {
        (unknown.0 & 6 != 6).then_some(Term(unknown.0 >> 3))
    }
}

/// The least and the greatest of an integer type.
pub fn limits(bits: u8, is_signed: bool) -> (i128, i128) {
    let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
    (least, least + (1 << bits) - 1)
}

/// A ceiling's value in a modest dispatch.
pub fn modest_value(ceiling: &Sum) -> i128 {
    let value = |product: Product| [1, 1 << 12, 1 << 16, 1 << 18, 1 << 20][product.factors().len()];
    ceiling.range(&|product| (0, value(product))).1
}

/// A ceiling that is at least each of two.
pub fn higher(a: &Sum, b: &Sum) -> Sum {
    let mut excess = b - a;
    excess.terms.retain(|term| term.1 > 0);
    excess.constant = excess.constant.max(0);
    a + &excess
}

impl Number {
    pub fn constant(value: i128) -> Number {
        Number::within(value.into(), value, value)
    }

    pub fn within(sum: Sum, low: i128, high: i128) -> Number {
        Number { sum, low, high, ceiling: high.into() }
    }

    pub fn fits(&self, (least, most): (i128, i128)) -> bool {
        least <= self.low && self.high <= most
    }

    /// Whether it is small enough to work with.
    pub fn is_tame(&self) -> bool {
        !self.sum.is_lost && self.low.max(self.high) < LARGEST && self.low.min(self.high) > -LARGEST
    }

    /// Notes that it is at most `spare` less than `other`.
    pub fn cap(&mut self, other: &Number, spare: i128) {
        self.high = self.high.min(other.high.saturating_sub(spare));
        let ceiling = &other.ceiling + -spare;
        if modest_value(&ceiling) < modest_value(&self.ceiling) {
            self.ceiling = ceiling;
        }
    }

    pub fn plus(&self, other: &Number) -> Number {
        Number {
            sum: &self.sum + &other.sum,
            low: self.low.saturating_add(other.low),
            high: self.high.saturating_add(other.high),
            ceiling: &self.ceiling + &other.ceiling,
        }
    }

    pub fn minus(&self, other: &Number) -> Number {
        self.plus(&other.scaled(-1))
    }

    pub fn scaled(&self, scale: i128) -> Number {
        self.times(&Number::constant(scale))
    }

    pub fn times(&self, other: &Number) -> Number {
        let [a, b] = [self.low, self.high].map(|end| end.saturating_mul(other.low));
        let [c, d] = [self.low, self.high].map(|end| end.saturating_mul(other.high));
        let (low, high) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
        let mut product = Number::within(&self.sum * &other.sum, low, high);
        let is_scaled = |by: &Number| by.ceiling.as_constant() == Some(by.low) && by.low >= 0;
        if self.low.min(other.low) >= 0 || is_scaled(self) || is_scaled(other) {
            product.ceiling = &self.ceiling * &other.ceiling;
        }
        if !product.is_tame() {
            product.sum.is_lost = true;
        }
        product
    }
}
