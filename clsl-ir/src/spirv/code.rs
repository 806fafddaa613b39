//! The body of `main`: the tree of nodes as structured blocks.

use super::{Writer, put};
use crate::code::{Id, Node};
use rspirv::spirv::{LoopControl, Op, Word};
use std::cell::Cell;

/// The block after the innermost loop.
pub struct LoopEnd {
    label: Word,
    is_reached: Cell<bool>,
}

impl Writer<'_> {
    /// Writes `nodes`, and gives whether control comes out at their end.
    pub(super) fn sequence(&mut self, nodes: &[Node], innermost: Option<&LoopEnd>) -> bool {
        nodes.iter().all(|node| self.node(node, innermost))
    }

    fn node(&mut self, node: &Node, innermost: Option<&LoopEnd>) -> bool {
        match (node, innermost) {
            (Node::Do(instruction), _) => {
                self.step(instruction);
                self.claim_for(instruction.site);
                true
            }
            (Node::If { test, then, otherwise }, _) => {
                self.selection(*test, [then, otherwise], innermost)
            }
            (Node::Loop { body, unroll, site, .. }, _) => self.repetition(body, *unroll, *site),
            (Node::Exit(_), Some(end)) => {
                end.is_reached.set(true);
                self.put(Op::Branch, &[end.label]);
                false
            }
            (Node::Return, _) => {
                self.put(Op::Return, &[]);
                false
            }
            (Node::Block { .. } | Node::Exit(_), _) => {
                unreachable!("a pass has left only exits from loops")
            }
        }
    }

    fn selection(&mut self, test: Id, arms: [&[Node]; 2], innermost: Option<&LoopEnd>) -> bool {
        let (test, merge) = (self.value(test), self.module.id());
        let labels = arms.map(|arm| if arm.is_empty() { merge } else { self.module.id() });
        self.put(Op::SelectionMerge, &[merge, 0]);
        self.put(Op::BranchConditional, &[test, labels[0], labels[1]]);
        let mut is_reached = labels.contains(&merge);
        for (arm, label) in arms.into_iter().zip(labels).filter(|(_, label)| *label != merge) {
            self.label(label);
            if self.sequence(arm, innermost) {
                self.put(Op::Branch, &[merge]);
                is_reached = true;
            }
        }
        self.merge(merge, is_reached)
    }

    fn repetition(&mut self, body: &[Node], unroll: bool, site: Option<u32>) -> bool {
        let [header, first, next, merge] = [(); 4].map(|()| self.module.id());
        let control = if unroll { LoopControl::UNROLL } else { LoopControl::NONE };
        self.put(Op::Branch, &[header]);
        self.label(header);
        self.put(Op::LoopMerge, &[merge, next, control.bits()]);
        self.put(Op::Branch, &[first]);
        self.label(first);
        self.claim_for(site);
        let end = LoopEnd { label: merge, is_reached: Cell::new(false) };
        if self.sequence(body, Some(&end)) {
            self.put(Op::Branch, &[next]);
        }
        self.label(next);
        self.claim_for(site);
        self.put(Op::Branch, &[header]);
        self.merge(merge, end.is_reached.get())
    }

    fn merge(&mut self, label: Word, is_reached: bool) -> bool {
        self.label(label);
        if !is_reached {
            self.put(Op::Unreachable, &[]);
        }
        is_reached
    }

    /// Writes an instruction with no result.
    pub(super) fn put(&mut self, op: Op, operands: &[Word]) {
        put(&mut self.code, op, operands, &[]);
    }

    /// Writes an instruction whose result has the type `ty`, and gives its id.
    pub(super) fn compute(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.module.id();
        put(&mut self.code, op, &[ty, id], operands);
        id
    }
}
