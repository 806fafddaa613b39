//! Counts a loop's turns by running its counters and its exits on constants.

use super::*;
use std::collections::{BTreeMap, BTreeSet};

/// The operations that all of a function's rehearsals may fold, which keeps a build short.
const MOST_STEPS: usize = 100_000;

/// A variable that a loop steps.
pub struct Counter {
    pub variable: VariableId,
    /// What it holds before the loop.
    pub first: Id,
    /// What it holds at the start of a turn.
    pub current: Id,
}

/// The constant that each value comes to in one turn.
type Turn = BTreeMap<Id, Id>;

impl Builder {
    /// The turns of the loop whose body has just been built, if they are `most` or fewer.
    pub fn rehearse(&mut self, counters: &[Counter], most: u64) -> Option<u64> {
        if self.has_left {
            return Some(1);
        }
        let exits = self.unavoidable_exits();
        let mut values: Vec<_> = counters.iter().map(|counter| Some(counter.first)).collect();
        let nexts: Vec<_> =
            counters.iter().map(|counter| self.contents(counter.variable)).collect();
        let tests = exits.iter().map(|(test, _)| *test);
        let operations = self.operations_behind(tests.chain(nexts.iter().flatten().copied()));
        for turns in 0..=most {
            self.rehearsed_steps += 1 + operations.len() + exits.len() + counters.len();
            if self.rehearsed_steps > MOST_STEPS {
                break;
            }
            let starts = counters.iter().zip(&values);
            let turn = starts.filter_map(|(counter, value)| Some((counter.current, (*value)?)));
            let turn = self.fold_turn(turn.collect(), &operations);
            let value = |id: Id| turn.get(&id).copied().unwrap_or(id);
            let is_taken = |&(test, truth): &(Id, bool)| {
                self.value(value(test)).meaning == Meaning::Constant(truth.into())
            };
            if exits.iter().any(is_taken) {
                return Some(turns.max(1));
            }
            values = nexts.iter().map(|next| next.map(value)).collect();
        }
        None
    }

    /// The tests that every turn makes, each with the answer that ends the loop.
    fn unavoidable_exits(&self) -> Vec<(Id, bool)> {
        let exit = |node: &Node| {
            let Node::If { test, then, otherwise } = node else { return None };
            let leaves = |arm: &[Node]| matches!(arm.last(), Some(Node::Exit(_)));
            (leaves(then) || leaves(otherwise)).then_some((*test, leaves(then)))
        };
        self.nodes.iter().filter_map(exit).collect()
    }

    /// The static operations that `results` are made by, each after its operands.
    fn operations_behind(&mut self, results: impl Iterator<Item = Id>) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(results));
        while self.rehearsed_steps < MOST_STEPS
            && let Some(id) = pending.pop()
        {
            self.rehearsed_steps += 1;
            if self.is_static(id)
                && !self.is_specialized(id)
                && let Some((_, operands)) = self.operation(id)
                && found.insert(id)
            {
                pending.extend(operands);
            }
        }
        found
    }

    fn fold_turn(&mut self, mut turn: Turn, operations: &BTreeSet<Id>) -> Turn {
        for &id in operations {
            let Some((op, operands)) = self.operation(id) else { continue };
            let constant = |id: &Id| {
                let value = *turn.get(id).unwrap_or(id);
                matches!(self.value(value).meaning, Meaning::Constant(_)).then_some(value)
            };
            if let Some(operands) = operands.iter().map(constant).collect::<Option<Vec<_>>>() {
                turn.extend(self.folded(op, self.ty(id), &operands).map(|value| (id, value)));
            }
        }
        turn
    }
}
