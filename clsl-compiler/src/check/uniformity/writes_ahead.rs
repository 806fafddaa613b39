//! Which shared variables may be written between a point and the next barrier.

use crate::builtins::Needs;
use crate::tree::{Place, Root, Statement, TreeOp};
use std::collections::{BTreeMap, BTreeSet};

/// Shared variables, by their indices.
pub type Variables = BTreeSet<u32>;

/// Whether `op` waits for the whole workgroup, and shows it what was written to shared variables.
pub fn is_barrier(op: &TreeOp) -> bool {
    match op {
        TreeOp::Primitive { row, .. } => row.behaviour.needs == Needs::Workgroup,
        _ => matches!(op, TreeOp::UniformCopy { .. }),
    }
}

pub fn shared_variable(place: Option<&Place>) -> Option<u32> {
    if let Root::Shared(index) = place?.root { Some(index) } else { None }
}

/// For each branch, each loop and each read of a shared variable.
#[derive(Default)]
pub struct WritesAhead {
    from: BTreeMap<*const Statement, Variables>,
    /// From the end of each block.
    after_blocks: BTreeMap<u32, Variables>,
    has_grown: bool,
}

impl WritesAhead {
    pub fn new(statements: &[Statement]) -> WritesAhead {
        let mut writes = WritesAhead { has_grown: true, ..WritesAhead::default() };
        while std::mem::take(&mut writes.has_grown) {
            writes.back_through(statements, Variables::new());
        }
        writes
    }

    pub fn of(&self, statement: &Statement) -> Option<&Variables> {
        self.from.get(&std::ptr::from_ref(statement))
    }

    /// Those ahead of the start of `statements`, given those `ahead` of their end.
    fn back_through(&mut self, statements: &[Statement], mut ahead: Variables) -> Variables {
        for statement in statements.iter().rev() {
            match statement {
                Statement::Do(instruction) => {
                    if is_barrier(&instruction.op) {
                        ahead.clear();
                    }
                    ahead.extend(shared_variable(instruction.op.written()));
                    if shared_variable(instruction.op.read()).is_none() {
                        continue;
                    }
                }
                Statement::If { then, otherwise, .. } => {
                    let first = self.back_through(then, ahead.clone());
                    ahead = self.back_through(otherwise, ahead);
                    ahead.extend(first);
                }
                Statement::Block { label, body } => {
                    self.after_blocks.insert(label.0, ahead.clone());
                    ahead = self.back_through(body, ahead);
                    continue;
                }
                Statement::Loop { body, .. } => {
                    // Its end leads to its start, of which each round of this walk knows more.
                    let earlier = self.of(statement).cloned().unwrap_or_default();
                    ahead = self.back_through(body, earlier.clone());
                    self.has_grown |= ahead != earlier;
                }
                Statement::Exit { label, .. } => {
                    ahead = self.after_blocks.get(&label.0).cloned().unwrap_or_default();
                    continue;
                }
            }
            self.from.insert(statement, ahead.clone());
        }
        ahead
    }
}
