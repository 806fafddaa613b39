//! All that is known of one access, ready to be set against another.

use super::lanes::{Claims, Column};
use super::loops::{Course, Loop};
use super::number::Number;
use super::reader::{Notes, Reader};
use super::terms::{Shape, Term, Terms};
use crate::analysis::affine::{Product, Sum};
use crate::code::Op;
use std::collections::{BTreeMap, BTreeSet};

pub struct Footprint {
    pub notes: Notes,
    pub indices: Vec<Number>,
    pub local_index: Sum,
    /// The parts of the indices that the local id decides: for an index and a product of other
    /// unknowns, what that product is multiplied by.
    pub local_parts: BTreeMap<(usize, Product), Sum>,
    /// Who has which values of those parts.
    pub claims: Claims,
}

/// The terms that `roots` are made of.
pub fn ingredients(terms: &Terms, loops: &[Loop], roots: &[Term]) -> BTreeSet<Term> {
    let (mut all, mut pending) = (BTreeSet::new(), roots.to_vec());
    while let Some(term) = pending.pop() {
        if terms[term].is_local || !all.insert(term) {
            continue;
        }
        match &terms[term].shape {
            Shape::Apply(_, operands) => pending.extend(operands),
            Shape::Carried(id, at) => match loops[*id].carried[*at].course {
                Course::Counts { start, step, .. } => pending.extend([start, step]),
                Course::Equals(term) | Course::Shrinks { start: term } => pending.push(term),
                Course::Unknown => {}
            },
            _ => {}
        }
    }
    all
}

impl Reader<'_> {
    /// The outer tests come first, since they bound what the inner ones and the indices are made of.
    pub fn footprint(mut self, guard: &[Term], indices: &[Term]) -> Footprint {
        self.in_indices = ingredients(self.terms, self.loops, indices);
        self.terms.literals(guard).into_iter().for_each(|test| self.require(test));
        let indices = Vec::from_iter(indices.iter().map(|index| self.number(*index)));
        let local_index = self.given(Op::LocalIndex).sum;
        let local_parts = self.local_parts(&indices);
        let columns = Vec::from_iter(local_parts.values().map(|part| self.column(part)));
        let claims = Claims::new(self.lanes, &columns, self.budget);
        Footprint { notes: self.notes, indices, local_index, local_parts, claims }
    }

    fn local_parts(&self, indices: &[Number]) -> BTreeMap<(usize, Product), Sum> {
        let mut parts = BTreeMap::new();
        for (at, index) in indices.iter().enumerate() {
            parts.insert((at, Product::ONE), Sum::from(index.sum.constant));
            for &(product, coefficient) in &index.sum.terms {
                let mut factors = product.factors().into_iter();
                if let Some(local) = factors.find(|factor| self.notes.columns.contains_key(factor))
                {
                    let part: &mut Sum = parts.entry((at, product.without(local))).or_default();
                    *part = part.combine(1, &local.into(), coefficient);
                }
            }
        }
        parts
    }

    /// The low bits of a local part, for each local index.
    fn column(&self, part: &Sum) -> Column {
        let mut values = vec![part.constant as u64; self.terms.lanes.count()];
        self.budget.spend(values.len() * part.terms.len() / 8);
        for (product, coefficient) in &part.terms {
            let column = &self.notes.columns[&product.factors()[0]];
            for (value, own) in values.iter_mut().zip(column.iter()) {
                *value = value.wrapping_add(own.wrapping_mul(*coefficient as u64));
            }
        }
        values.into()
    }
}
