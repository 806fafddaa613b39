//! What is known of one lane's registers at one step.

use super::Certain;
use super::range::Range;
use crate::backends::host::code::{Kind, Register, Step, Value, ZERO};
use clsl_ir::Op;
use std::collections::BTreeMap;

/// The range of each register's word, where it has one.
#[derive(Clone)]
pub(super) struct Words(pub Vec<Option<Range>>);

impl Words {
    pub fn get(&self, [low, high]: Value) -> Certain {
        let word = |register: Register| self.0[register as usize]?.only().map(u64::from);
        Some(word(low)? | word(high)? << 32)
    }

    pub fn set(&mut self, value: Value, bits: Certain) {
        for (register, shift) in value.into_iter().zip([0, 32]) {
            if register != ZERO {
                self.0[register as usize] = bits.map(|bits| Range::of((bits >> shift) as u32));
            }
        }
    }

    /// What holds if a bool is `outcome` after the steps of `block`. Its copies and negations are
    /// then known too, and so is the value of an `and` or an `or` that it cuts short.
    pub fn assuming(&self, test: Register, outcome: bool, block: &[Step]) -> Words {
        // For a register, the number of the value that it holds, and whether it holds it negated.
        let mut held: BTreeMap<Register, (usize, bool)> = BTreeMap::new();
        for (number, step) in block.iter().enumerate() {
            let negates = match step.kind {
                Kind::Copy => Some(false),
                Kind::Scalar(operation) | Kind::Vector(operation, _) => {
                    (operation.op == Op::Not && operation.to == 1).then_some(true)
                }
                _ => None,
            };
            let source = negates.map(|negates| {
                let (value, is_negated) =
                    *held.entry(step.operands[0][0]).or_insert((number, false));
                (value, is_negated != negates)
            });
            for register in step.writes() {
                held.remove(&register);
                held.extend(source.map(|source| (register, source)));
            }
        }
        let (tested, is_tested_negated) = *held.entry(test).or_insert((block.len(), false));
        let mut words = self.clone();
        for (register, (value, is_negated)) in held {
            if value == tested {
                words.0[register as usize] =
                    Some(Range::of((outcome ^ is_negated ^ is_tested_negated).into()));
            }
        }
        words
    }

    pub fn take_turn(&mut self) {
        self.0.iter_mut().flatten().for_each(|range| *range = range.after_turn());
    }

    /// Makes each range hold `other`'s too, and says whether any grew. With `is_turn`, those have
    /// come round a loop.
    pub fn take_in(&mut self, other: &Words, is_turn: bool) -> bool {
        let mut has_grown = false;
        for (own, &other) in self.0.iter_mut().zip(&other.0).filter(|(own, other)| *own != *other) {
            let both = own.zip(other).and_then(|(own, other)| match is_turn {
                true => own.widen(other),
                false => Some(own.join(other)),
            });
            has_grown |= std::mem::replace(own, both) != both;
        }
        has_grown
    }
}
