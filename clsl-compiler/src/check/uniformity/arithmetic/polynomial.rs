//! Sums of products of ids and sizes, none of which is negative.

use std::collections::BTreeMap;

/// Past either, a polynomial is given up, which keeps each step short.
const MOST_TERMS: usize = 16;
const MOST_FACTORS: usize = 4;

/// The least and the greatest that a number can be.
pub type Range = (i128, i128);

/// A number that has one value for all of an invocation's life.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Atom {
    pub name: Name,
    pub least: u64,
    pub most: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    LocalId(usize),
    WorkgroupId(usize),
    WorkgroupCount(usize),
    Lane,
    SubgroupSize,
    SubgroupId,
    SubgroupCount,
    /// The bits of an expression of `&constant`s, by its number.
    Specialized(usize),
    /// The bits of a plain uniform.
    Uniform(u32),
}

/// The coefficient of each product, whose atoms are in order. None is 0.
#[derive(Clone, Default, PartialEq)]
pub struct Polynomial(BTreeMap<Vec<Atom>, i128>);

fn varies(product: &[Atom]) -> bool {
    product.iter().any(|atom| matches!(atom.name, Name::LocalId(_) | Name::Lane | Name::SubgroupId))
}

impl From<i128> for Polynomial {
    fn from(number: i128) -> Polynomial {
        Polynomial((number != 0).then_some((Vec::new(), number)).into_iter().collect())
    }
}

impl Polynomial {
    pub fn atom(name: Name, least: u64, most: u64) -> Polynomial {
        match least == most {
            true => i128::from(least).into(),
            false => Polynomial([(vec![Atom { name, least, most }], 1)].into()),
        }
    }

    fn add_term(&mut self, product: Vec<Atom>, coefficient: i128) -> Option<()> {
        let sum = self.0.remove(&product).unwrap_or(0).checked_add(coefficient)?;
        if sum != 0 {
            self.0.insert(product, sum);
        }
        (self.0.len() <= MOST_TERMS).then_some(())
    }

    /// This, plus `factor` times `other`.
    pub fn plus(&self, factor: i128, other: &Polynomial) -> Option<Polynomial> {
        let mut sum = self.clone();
        for (product, coefficient) in &other.0 {
            sum.add_term(product.clone(), coefficient.checked_mul(factor)?)?;
        }
        Some(sum)
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut sum = Polynomial::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut product = [&left[..], right].concat();
                product.sort();
                (product.len() <= MOST_FACTORS).then_some(())?;
                sum.add_term(product, a.checked_mul(*b)?)?;
            }
        }
        Some(sum)
    }

    /// The same modulo 2 to the `bits`, with each coefficient as near to 0 as it can be.
    pub fn wrapped(mut self, bits: u32) -> Polynomial {
        self.0.retain(|_, coefficient| {
            *coefficient = *coefficient << (128 - bits) >> (128 - bits);
            *coefficient != 0
        });
        self
    }

    /// Whether it may differ within a workgroup.
    pub fn varies(&self) -> bool {
        self.0.keys().any(|product| varies(product))
    }

    /// It is a multiple of 2 to this power.
    pub fn trailing_zeros(&self) -> u32 {
        self.0.values().map(|coefficient| coefficient.trailing_zeros()).min().unwrap_or(128)
    }

    /// Its constant with the terms that vary, and the others.
    pub fn offset_and_base(&self) -> (Polynomial, Polynomial) {
        let terms = self.0.clone().into_iter();
        let (offset, base) = terms.partition(|(product, _)| product.is_empty() || varies(product));
        (Polynomial(offset), Polynomial(base))
    }

    /// The terms that `divisor` goes into, divided by it, and the others. It must be one term.
    pub fn divided(&self, divisor: &Polynomial) -> Option<(Polynomial, Polynomial)> {
        let (factors, unit) = divisor.0.iter().next().filter(|_| divisor.0.len() == 1)?;
        let (mut whole, mut rest) = (Polynomial::default(), Polynomial::default());
        for (product, coefficient) in &self.0 {
            let left = factors.iter().try_fold(product.clone(), |mut left, factor| {
                left.remove(left.iter().position(|atom| atom == factor)?);
                Some(left)
            });
            match left.filter(|_| coefficient.checked_rem(*unit) == Some(0)) {
                Some(left) => whole.add_term(left, coefficient / unit)?,
                None => rest.add_term(product.clone(), *coefficient)?,
            }
        }
        Some((whole, rest))
    }

    /// Its range, with each term taken on its own.
    pub fn range(&self) -> Option<Range> {
        self.0.iter().try_fold((0, 0), |(low, high): Range, (product, coefficient)| {
            let end = |of: fn(&Atom) -> u64| {
                product.iter().try_fold(*coefficient, |all, atom| all.checked_mul(of(atom).into()))
            };
            let (a, b) = (end(|atom| atom.least)?, end(|atom| atom.most)?);
            Some((low.checked_add(a.min(b))?, high.checked_add(a.max(b))?))
        })
    }

    /// One that is never above this: each atom that is taken away is put at its `highest`, if it has one.
    pub fn lowered(&self, highest: impl Fn(Name) -> Option<Polynomial>) -> Option<Polynomial> {
        self.0.iter().try_fold(Polynomial::default(), |sum, (product, coefficient)| {
            let term = product.iter().try_fold(Polynomial::from(1), |term, atom| {
                let own = || Polynomial::atom(atom.name, atom.least, atom.most);
                term.times(&highest(atom.name).filter(|_| *coefficient < 0).unwrap_or_else(own))
            })?;
            sum.plus(*coefficient, &term)
        })
    }
}
