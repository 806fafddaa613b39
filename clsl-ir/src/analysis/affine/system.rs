//! Equations and inequalities that all hold, kept in their simplest form.

use super::{Budget, Fact, Product, Sum, Unknown, gcd};
use std::borrow::Cow;

/// No whole numbers meet the facts.
pub struct Contradiction;

pub type Outcome = Result<(), Contradiction>;

#[derive(Clone)]
pub struct System<'a> {
    pub budget: &'a Budget,
    /// The least and the greatest of some unknowns.
    bounds: Vec<(u32, i128, i128)>,
    /// Each is at least 0.
    pub rows: Vec<Sum>,
    /// Each is 0, and could not be solved for an unknown.
    pub equations: Vec<Sum>,
    /// A value has no unknown that was solved before it.
    solved: Vec<(Unknown, Sum)>,
}

impl<'a> System<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let (bounds, rows, equations, solved) = Default::default();
        System { budget, bounds, rows, equations, solved }
    }

    fn place_of(&self, unknown: Unknown) -> usize {
        let (bounds, mut at) = (&self.bounds[..], 0);
        while at < bounds.len() && bounds[at].0 != unknown.0 {
            at += 1;
        }
        at
    }

    pub fn bounds(&self, product: Product) -> (i128, i128) {
        if let Some(unknown) = product.single() {
            let at = self.place_of(unknown);
            return self.bounds.get(at).map_or((0, i128::MAX), |entry| (entry.1, entry.2));
        }
        // No factor is negative, so the ends multiply.
        product.factors().into_iter().fold((1, 1), |(low, high), factor| {
            let (least, most) = self.bounds(factor.into());
            (least.saturating_mul(low), most.saturating_mul(high))
        })
    }

    fn range(&self, sum: &Sum) -> (i128, i128) {
        self.budget.spend(1 + sum.terms.len());
        sum.range(&|product| self.bounds(product))
    }

    /// `sum` without the unknowns that are solved.
    pub fn reduced<'s>(&self, sum: &'s Sum) -> Cow<'s, Sum> {
        let mut sum = Cow::Borrowed(sum);
        for (unknown, value) in &self.solved {
            if sum.has(*unknown) {
                sum = Cow::Owned(sum.with(*unknown, value));
            }
        }
        sum
    }

    /// Whether `fact` holds, if the bounds alone tell.
    pub fn truth(&self, fact: &Fact) -> Option<bool> {
        let (facts, decisive) = match fact {
            Fact::NotNegative(sum) => {
                let (low, high) = self.range(&self.reduced(sum));
                return (low >= 0 || high < 0).then_some(low >= 0);
            }
            Fact::Zero(sum) => {
                let (low, high) = self.range(&self.reduced(sum));
                return (low == high || low > 0 || high < 0).then_some(low == 0 && high == 0);
            }
            Fact::All(facts) => (facts, false),
            Fact::Any(facts) => (facts, true),
        };
        let mut truth = Some(!decisive);
        for fact in facts {
            match self.truth(fact) {
                Some(part) if part == decisive => return Some(decisive),
                Some(_) => {}
                None => truth = None,
            }
        }
        truth
    }

    /// Adds that `sum`, which is reduced, is at least 0.
    pub fn add_row(&mut self, mut sum: Sum) -> Outcome {
        // The terms add up to a multiple of their divisor, so the constant can be rounded down to one.
        sum.divide(sum.divisor());
        let (low, high) = self.range(&sum);
        if high < 0 {
            return Err(Contradiction);
        }
        if low >= 0 || sum.is_lost {
            return Ok(());
        }
        if let [(product, sign)] = sum.terms[..]
            && let Some(unknown) = product.single()
        {
            let at = self.place_of(unknown);
            if at == self.bounds.len() {
                self.bounds.push((unknown.0, 0, i128::MAX));
            }
            if sign > 0 {
                self.bounds[at].1 = -sum.constant;
            } else {
                self.bounds[at].2 = sum.constant;
            }
            return Ok(());
        }
        self.budget.spend(self.rows.len() / 4);
        match self.rows.iter_mut().find(|row| row.terms == sum.terms) {
            Some(row) => row.constant = row.constant.min(sum.constant),
            None => self.rows.push(sum),
        }
        Ok(())
    }

    /// Adds that `sum` is 0. Each equation that it comes to, and that has a product, goes to `note`.
    pub fn add_equation(&mut self, sum: &Sum, note: &mut dyn FnMut(&Sum)) -> Outcome {
        let mut sum = self.reduced(sum).into_owned();
        let ((low, high), divisor) = (self.range(&sum), sum.divisor());
        if low > 0 || high < 0 || (divisor > 1 && sum.constant % divisor != 0) {
            return Err(Contradiction);
        }
        if sum.terms.is_empty() || self.budget.is_spent() {
            return Ok(());
        }
        sum.divide(divisor);
        if let Some(digits) = self.digits(&sum)? {
            return digits.iter().try_for_each(|digit| self.add_equation(digit, note));
        }
        if sum.terms.iter().any(|term| term.0.single().is_none()) {
            note(&sum);
        }
        match self.easiest(&sum) {
            Some((unknown, sign)) => {
                self.solve(unknown, Sum::from(unknown).combine(1, &sum, -sign))
            }
            None => {
                self.equations.push(sum);
                Ok(())
            }
        }
    }

    /// Two equations that say as much as `sum` = 0. Its largest terms add up to a multiple of their
    /// divisor, so the rest do too. Where the range of the rest has one such multiple, that is their sum.
    fn digits(&self, sum: &Sum) -> Result<Option<[Sum; 2]>, Contradiction> {
        let mut terms = sum.terms.clone();
        terms.sort_by_key(|term| -term.1.abs());
        let (mut rest, mut divisor) = (sum.clone(), 0);
        for &(product, coefficient) in &terms[..terms.len() - 1] {
            divisor = gcd(divisor, coefficient);
            if divisor == 1 {
                break;
            }
            rest.terms.retain(|term| term.0 != product);
            let (low, high) = self.range(&rest);
            if low == i128::MIN || high == i128::MAX {
                continue;
            }
            let (first, last) = ((low - 1).div_euclid(divisor) + 1, high.div_euclid(divisor));
            if first > last {
                return Err(Contradiction);
            }
            if first == last {
                let small = rest.combine(1, &first.into(), -divisor);
                return Ok(Some([sum - &small, small]));
            }
        }
        Ok(None)
    }

    /// An unknown that `sum` can be solved for, and its coefficient. One in no product is best.
    fn easiest(&self, sum: &Sum) -> Option<(Unknown, i128)> {
        let is_factor_in = |sum: &Sum, unknown| {
            sum.terms.iter().any(|term| term.0.single().is_none() && term.0.has(unknown))
        };
        let units = sum.terms.iter().rev().filter(|term| term.1.abs() == 1);
        units
            .filter_map(|&(product, sign)| Some((product.single()?, sign)))
            .filter(|(unknown, _)| !is_factor_in(sum, *unknown))
            .min_by_key(|(unknown, _)| self.rows.iter().any(|row| is_factor_in(row, *unknown)))
    }

    fn solve(&mut self, unknown: Unknown, value: Sum) -> Outcome {
        let mut rows = Vec::from_iter(self.rows.extract_if(.., |row| row.has(unknown)));
        let equations = Vec::from_iter(self.equations.extract_if(.., |sum| sum.has(unknown)));
        rows.extend(self.bounds_as_rows(unknown.into()));
        rows.iter().try_for_each(|row| self.add_row(row.with(unknown, &value)))?;
        self.solved.push((unknown, value));
        equations.iter().try_for_each(|sum| self.add_equation(sum, &mut |_| {}))
    }

    pub fn bounds_as_rows(&self, product: Product) -> Vec<Sum> {
        let ((least, most), sum) = (self.bounds(product), Sum::from(product));
        let mut rows = vec![&sum + -least];
        if most != i128::MAX {
            rows.push(&Sum::from(most) - &sum);
        }
        rows
    }
}
