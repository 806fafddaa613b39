//! Polynomials with whole coefficients.

use std::ops::{Add, Mul, Sub};

/// Coefficients stay below this, so that two can be added with no check.
const LARGEST: i128 = 1 << 110;
const MOST_TERMS: usize = 48;
const MOST_FACTORS: usize = 4;

/// A whole number that is at least 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unknown(pub u32);

/// Up to four unknowns multiplied. Each word is one more than a factor's number, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Product(u128);

/// A constant, and multiples of products.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    pub constant: i128,
    /// In the order of their products. None is 0.
    pub terms: Vec<(Product, i128)>,
    /// Whether it grew too large to keep. It then stands for any number.
    pub is_lost: bool,
}

pub fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Product {
    pub const ONE: Product = Product(0);

    pub fn of(mut factors: Vec<Unknown>) -> Option<Product> {
        factors.sort();
        let pack = |all, factor: &Unknown| all << 32 | u128::from(factor.0 + 1);
        (factors.len() <= MOST_FACTORS).then(|| Product(factors.iter().rev().fold(0, pack)))
    }

    pub fn factors(self) -> Vec<Unknown> {
        let (mut rest, mut factors) = (self.0, Vec::new());
        while rest != 0 {
            factors.push(Unknown(rest as u32 - 1));
            rest >>= 32;
        }
        factors
    }

    /// Its factor, if it has just one.
    pub fn single(self) -> Option<Unknown> {
        if self.0 >> 32 == 0 && self.0 != 0 { Some(Unknown(self.0 as u32 - 1)) } else { None }
    }

    pub fn has(self, unknown: Unknown) -> bool {
        let mut rest = self.0;
        while rest != 0 && rest as u32 != unknown.0 + 1 {
            rest >>= 32;
        }
        rest != 0
    }

    /// What is left without one `factor`.
    pub fn without(self, factor: Unknown) -> Product {
        let mut factors = self.factors();
        if let Some(at) = factors.iter().position(|other| *other == factor) {
            factors.remove(at);
        }
        Product::of(factors).unwrap_or(self)
    }
}

impl From<Unknown> for Product {
    fn from(unknown: Unknown) -> Product {
        Product(u128::from(unknown.0 + 1))
    }
}

impl From<i128> for Sum {
    fn from(constant: i128) -> Sum {
        Sum { constant, terms: Vec::new(), is_lost: !(-LARGEST..LARGEST).contains(&constant) }
    }
}

impl From<Product> for Sum {
    fn from(product: Product) -> Sum {
        if product == Product::ONE {
            return Sum::from(1);
        }
        Sum { constant: 0, terms: vec![(product, 1)], is_lost: false }
    }
}

impl From<Unknown> for Sum {
    fn from(unknown: Unknown) -> Sum {
        Product::from(unknown).into()
    }
}

impl Sum {
    const LOST: Sum = Sum { constant: 0, terms: Vec::new(), is_lost: true };

    pub fn as_constant(&self) -> Option<i128> {
        (self.terms.is_empty() && !self.is_lost).then_some(self.constant)
    }

    pub fn coefficient(&self, product: Product) -> i128 {
        let mut at = 0;
        while at < self.terms.len() {
            if self.terms[at].0.0 == product.0 {
                return self.terms[at].1;
            }
            at += 1;
        }
        0
    }

    pub fn has(&self, unknown: Unknown) -> bool {
        let mut at = 0;
        while at < self.terms.len() && !self.terms[at].0.has(unknown) {
            at += 1;
        }
        at < self.terms.len()
    }

    /// The greatest divisor of its coefficients, leaving out the constant.
    pub fn divisor(&self) -> i128 {
        self.terms.iter().fold(0, |all, term| if all == 1 { 1 } else { gcd(all, term.1) })
    }

    /// Divides the coefficients by what divides them all, and rounds the constant down.
    pub fn divide(&mut self, divisor: i128) {
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
    }

    /// `own` times this, and `scale` times `other`.
    pub fn combine(&self, own: i128, other: &Sum, scale: i128) -> Sum {
        let mix = |a: i128, b: i128| match (a.checked_mul(own), b.checked_mul(scale)) {
            (Some(a), Some(b)) => a.saturating_add(b),
            _ => LARGEST,
        };
        let mut sum = Sum::from(mix(self.constant, other.constant));
        let (left, right) = (&self.terms[..], &other.terms[..]);
        sum.terms.reserve(left.len() + right.len());
        let (mut i, mut j) = (0, 0);
        while i < left.len() || j < right.len() {
            let takes_left = j == right.len() || (i < left.len() && left[i].0.0 <= right[j].0.0);
            let takes_right = i == left.len() || (j < right.len() && right[j].0.0 <= left[i].0.0);
            let product = if takes_left { left[i].0 } else { right[j].0 };
            let coefficient = mix(
                if takes_left { left[i].1 } else { 0 },
                if takes_right { right[j].1 } else { 0 },
            );
            sum.is_lost |= coefficient.unsigned_abs() >= LARGEST as u128;
            if coefficient != 0 {
                sum.terms.push((product, coefficient));
            }
            (i, j) = (i + takes_left as usize, j + takes_right as usize);
        }
        let is_lost = sum.is_lost || self.is_lost || other.is_lost;
        if is_lost || sum.terms.len() > MOST_TERMS { Sum::LOST } else { sum }
    }

    /// This, with `value` for `unknown`, which `value` does not have.
    pub fn with(&self, unknown: Unknown, value: &Sum) -> Sum {
        let mut sum = self.clone();
        while let Some(at) = sum.terms.iter().position(|term| term.0.has(unknown)) {
            let (product, coefficient) = sum.terms.remove(at);
            sum = match product.single() {
                Some(_) => sum.combine(1, value, coefficient),
                None => sum.combine(1, &(value * &product.without(unknown).into()), coefficient),
            };
        }
        sum
    }

    /// This, with new names for its unknowns. No two may get the same one.
    pub fn renamed(&self, name: &dyn Fn(Unknown) -> Unknown) -> Sum {
        let mut sum = self.clone();
        for (product, _) in &mut sum.terms {
            *product = match product.single() {
                Some(unknown) => name(unknown).into(),
                None => Product::of(product.factors().into_iter().map(name).collect())
                    .expect("it has as many factors as before"),
            };
        }
        sum.terms.sort_by_key(|term| term.0.0);
        sum
    }

    /// The least and the greatest that it can be, given those of each product. `i128::MAX` is no
    /// limit above, and `i128::MIN` none below.
    pub fn range(&self, of_product: &dyn Fn(Product) -> (i128, i128)) -> (i128, i128) {
        if self.is_lost {
            return (i128::MIN, i128::MAX);
        }
        let add = |total: Option<i128>, coefficient: i128, end: i128| match total {
            Some(total) if end != i128::MAX => total.checked_add(coefficient.checked_mul(end)?),
            _ => None,
        };
        let (mut low, mut high) = (Some(self.constant), Some(self.constant));
        for &(product, coefficient) in &self.terms {
            let (least, most) = of_product(product);
            let (lowers, raises) = if coefficient > 0 { (least, most) } else { (most, least) };
            (low, high) = (add(low, coefficient, lowers), add(high, coefficient, raises));
        }
        (low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX))
    }
}

impl Add<&Sum> for &Sum {
    type Output = Sum;

    fn add(self, other: &Sum) -> Sum {
        self.combine(1, other, 1)
    }
}

impl Add<i128> for &Sum {
    type Output = Sum;

    fn add(self, constant: i128) -> Sum {
        self + &Sum::from(constant)
    }
}

impl Sub<&Sum> for &Sum {
    type Output = Sum;

    fn sub(self, other: &Sum) -> Sum {
        self.combine(1, other, -1)
    }
}

impl Mul<i128> for &Sum {
    type Output = Sum;

    fn mul(self, scale: i128) -> Sum {
        self.combine(scale, &Sum::default(), 0)
    }
}

impl Mul<&Sum> for &Sum {
    type Output = Sum;

    fn mul(self, other: &Sum) -> Sum {
        let mut sum = self.combine(other.constant, other, 0);
        for &(right, scale) in &other.terms {
            let mut part = &Sum::from(right) * self.constant;
            for &(left, coefficient) in &self.terms {
                let Some(both) = Product::of([left.factors(), right.factors()].concat()) else {
                    return Sum::LOST;
                };
                part = part.combine(1, &both.into(), coefficient);
            }
            sum = sum.combine(1, &part, scale);
        }
        sum
    }
}
