//! What one instruction does to gradients, going back.

use super::Reversal;
use crate::derive::code::{Component, Maker, cells};
use crate::derive::rules;
use crate::tree::{AtomicKind, Place, TreeInstruction, TreeOp, ValueId, WriteSource};
use crate::types::Shape;
use std::collections::BTreeMap;

/// A gradient by components, of which those that are missing are zero.
pub type Parts = Vec<Option<Component>>;

/// The gradients so far of the values that one sequence makes.
pub struct Adjoints(BTreeMap<ValueId, Parts>);

impl Adjoints {
    pub fn of<'v>(values: impl Iterator<Item = &'v ValueId>) -> Adjoints {
        Adjoints(values.map(|value| (*value, Vec::new())).collect())
    }
}

pub fn parts_of(m: &Maker, gradient: ValueId) -> Parts {
    m.components(gradient).into_iter().map(Some).collect()
}

/// The sum of two gradients of this `shape`. Either may be empty.
fn sum(m: &mut Maker, mut first: Parts, second: Parts, shape: Shape) -> Parts {
    first.resize(shape.count() as usize, None);
    let both = Vec::from_iter(
        (0..second.len()).filter(|it| first[*it].is_some() && second[*it].is_some()),
    );
    let groups = if both.len() == first.len() {
        vec![(&both[..], shape)]
    } else {
        both.chunks(1).map(|it| (it, Shape::SCALAR)).collect()
    };
    let mut total = Vec::from_iter(
        first.iter().enumerate().map(|(index, own)| own.or(second.get(index).copied().flatten())),
    );
    for (indices, shape) in groups {
        let terms = [&first, &second]
            .map(|parts| m.gather(indices.iter().filter_map(|it| parts[*it]).collect(), shape));
        let sum = m.call("+", &terms);
        (0..).zip(indices).for_each(|(own, index)| total[*index] = Some((sum, own)));
    }
    total
}

/// The gradient as one value, unless it is zero.
pub fn assembled(m: &mut Maker, parts: &Parts, shape: Shape) -> Option<ValueId> {
    let (some, _) = parts.iter().flatten().next()?;
    let zero = parts.contains(&None).then(|| (m.integer(m.body.scalar(*some), 0), 0));
    Some(m.gather(parts.iter().filter_map(|part| part.or(zero)).collect(), shape))
}

/// Adds to a place of the invocation's own.
pub fn add_parts(m: &mut Maker, place: &Place, parts: Parts) {
    let old = m.load(place);
    let (shape, old) = (m.shape(old), parts_of(m, old));
    let total = sum(m, old, parts, shape);
    assembled(m, &total, shape).into_iter().for_each(|total| m.store(place, total));
}

impl Reversal<'_, '_> {
    pub(super) fn pull(&mut self, instruction: &TreeInstruction, adjoints: &mut Adjoints) {
        self.m.follow(instruction);
        let result = instruction.results.last().copied().filter(|it| self.activity.has(*it));
        let parts = result.map_or(Vec::new(), |result| self.gradient_of(result, adjoints));
        match (&instruction.op, result) {
            (TreeOp::Write { place, source, .. }, _) => {
                if let WriteSource::Value(value) = source {
                    self.pull_from(place, *value, false, adjoints);
                }
                let is_kept = self.sums.includes(instruction);
                for cell in cells(self.m.body, place)
                    .filter(|cell| !is_kept && self.activity.cells.contains(cell))
                {
                    self.m.clear(&self.twins.at(self.m, cell, place));
                }
            }
            (TreeOp::Atomic { kind, place, operands, .. }, _) => operands
                .iter()
                .for_each(|it| self.pull_from(place, *it, *kind == AtomicKind::Subtract, adjoints)),
            (TreeOp::Tile { .. }, _) => self.pull_tile(instruction, parts, adjoints),
            _ if parts.iter().all(Option::is_none) => {}
            (TreeOp::Load { place, .. }, Some(result)) if !self.sums.includes(instruction) => {
                self.scatter(place, result, parts)
            }
            (TreeOp::Gather(sources), _) => {
                for (&(source, index), part) in sources.iter().zip(parts) {
                    let mut own = vec![None; self.m.shape(source).count() as usize];
                    own[index as usize] = part;
                    self.contribute(source, own, adjoints);
                }
            }
            (TreeOp::Primitive { .. }, Some(result)) => {
                let Some(gradient) = assembled(self.m, &parts, self.m.shape(result)) else {
                    return;
                };
                let (has_one, is_guarded) =
                    (|value| self.activity.has(value), self.guards.backward(result));
                for (operand, term) in
                    rules::pull(self.m, instruction, gradient, &has_one, is_guarded)
                {
                    self.contribute(operand, parts_of(self.m, term), adjoints);
                }
            }
            _ => {}
        }
    }

    /// Gives `value` the gradient of the place that it went to.
    fn pull_from(
        &mut self,
        place: &Place,
        value: ValueId,
        is_negated: bool,
        adjoints: &mut Adjoints,
    ) {
        if self.activity.has(value) {
            let gradient = self.m.load(&self.twins.of(self.m, place));
            let gradient = if is_negated { self.m.call("%NEGATE", &[gradient]) } else { gradient };
            self.contribute(value, parts_of(self.m, gradient), adjoints);
        }
    }

    /// All that its uses have given it.
    fn gradient_of(&mut self, value: ValueId, adjoints: &mut Adjoints) -> Parts {
        let own = adjoints.0.remove(&value).unwrap_or_default();
        let Some(place) = self.elsewhere.remove(&value) else { return own };
        self.starts.extend(self.m.apart(|m| m.start(&place)));
        let other = self.m.load(&place);
        let (shape, other) = (self.m.shape(other), parts_of(self.m, other));
        sum(self.m, own, other, shape)
    }

    pub(super) fn contribute(&mut self, value: ValueId, parts: Parts, adjoints: &mut Adjoints) {
        if !self.activity.has(value) || parts.iter().all(Option::is_none) {
            return;
        }
        if let Some(own) = adjoints.0.get_mut(&value) {
            return *own = sum(self.m, std::mem::take(own), parts, self.m.shape(value));
        }
        let place = self
            .elsewhere
            .entry(value)
            .or_insert_with(|| self.m.local(self.m.widened(&self.m.ty(value))));
        self.gradients.insert(place.root);
        add_parts(self.m, place, parts);
    }
}
