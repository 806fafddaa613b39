//! Numbers for values and for what places hold, such that two with one number are sure to be equal.

use crate::builtins::{Effect, Gives};
use crate::tree::{Literal, Place, Root, Step, TreeInstruction, TreeOp, ValueId, WriteSource};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number {
    id: usize,
    /// The time of the last write that it depends on.
    pub since: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Leaf(&'static str, i128),
    /// A variable, as it has been since this time.
    Variable(Root, usize),
    /// An operation, on other numbers.
    Operation(&'static str, Vec<Number>),
    /// What equals nothing else.
    Unique(usize),
}

/// What of a variable was written. A struct's slots are told apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Anything,
    Whole,
    Slot(u32),
}

#[derive(Default)]
pub struct Numbering {
    /// Counts instructions and loops, in source order.
    pub time: usize,
    ids: BTreeMap<Key, usize>,
    values: BTreeMap<ValueId, Number>,
    writes: BTreeMap<(Root, Part), usize>,
    /// When other invocations last may have changed buffers and shared variables.
    last_barrier: usize,
}

impl Numbering {
    fn number(&mut self, key: Key, since: usize) -> Number {
        let next = self.ids.len();
        Number { id: *self.ids.entry(key).or_insert(next), since }
    }

    fn leaf(&mut self, kind: &'static str, value: impl Into<i128>) -> Number {
        self.number(Key::Leaf(kind, value.into()), 0)
    }

    fn operation(&mut self, name: &'static str, operands: Vec<Number>) -> Number {
        let since = operands.iter().map(|operand| operand.since).max().unwrap_or(0);
        self.number(Key::Operation(name, operands), since)
    }

    fn unique(&mut self) -> Number {
        self.number(Key::Unique(self.ids.len()), self.time)
    }

    fn value(&mut self, value: ValueId) -> Number {
        self.values.get(&value).copied().unwrap_or_else(|| self.unique())
    }

    /// What `place` holds now.
    pub fn contents(&mut self, place: &Place) -> Number {
        let written = |part| self.writes.get(&(place.root, part)).copied().unwrap_or(0);
        let mut since = match place.path.first() {
            Some(Step::Field(slot)) => written(Part::Slot(*slot)).max(written(Part::Whole)),
            _ => written(Part::Anything),
        };
        if matches!(place.root, Root::Buffer(_) | Root::Shared(_)) {
            since = since.max(self.last_barrier);
        }
        let mut parts = vec![self.number(Key::Variable(place.root, since), since)];
        for step in &place.path {
            parts.push(match *step {
                Step::Field(index) | Step::Fixed(index) => self.leaf("step", index),
                Step::Index { index, .. } => self.value(index),
                Step::Window { .. } | Step::Part { .. } => self.unique(),
            });
        }
        self.operation("place", parts)
    }

    pub fn source(&mut self, source: &WriteSource) -> Number {
        match source {
            WriteSource::Value(value) => self.value(*value),
            WriteSource::Place(place) => self.contents(place),
            WriteSource::Fill(_) => self.unique(),
        }
    }

    /// Numbers what `instruction` gives.
    pub fn define(&mut self, TreeInstruction { op, results, .. }: &TreeInstruction) {
        let Some(result) = results.first() else { return };
        let number = match op {
            TreeOp::Literal(Literal::Bool(truth)) => self.leaf("bool", *truth),
            TreeOp::Literal(Literal::Integer(integer)) => self.leaf("integer", *integer),
            TreeOp::Literal(Literal::Float(float)) => self.leaf("float", float.double.to_bits()),
            TreeOp::Constant(id) => self.leaf("constant", *id),
            TreeOp::Load { place, .. } => self.contents(place),
            TreeOp::Gather(parts) => {
                let part = |(value, index): &(ValueId, u32)| {
                    [self.value(*value), self.leaf("step", *index)]
                };
                let parts = parts.iter().flat_map(part).collect();
                self.operation("gather", parts)
            }
            TreeOp::Primitive { row, operands, .. }
                if row.behaviour.effect == Effect::None && row.behaviour.gives != Gives::Texel =>
            {
                let operands = operands.iter().map(|operand| self.value(*operand)).collect();
                self.operation(row.name, operands)
            }
            _ => self.unique(),
        };
        self.values.insert(*result, number);
    }

    /// Notes what `op` may change, as of now.
    pub fn note_changes(&mut self, op: &TreeOp) {
        let is_barrier = match op {
            TreeOp::Primitive { row, .. } => row.behaviour.effect != Effect::None,
            _ => matches!(op, TreeOp::UniformCopy { .. } | TreeOp::Atomic { .. }),
        };
        if is_barrier {
            self.last_barrier = self.time;
        }
        if let Some(place) = op.written() {
            let part = match place.path.first() {
                Some(Step::Field(slot)) => Part::Slot(*slot),
                _ => Part::Whole,
            };
            self.writes.extend([part, Part::Anything].map(|part| ((place.root, part), self.time)));
        }
    }
}
