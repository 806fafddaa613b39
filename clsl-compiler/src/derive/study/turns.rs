//! How the turns of one loop bear on each other through a cell that they write.

use super::sums::Sums;
use crate::derive::code::{Cell, Loop, Maker, Node, barrier_in, cells, each_instruction, escaping};
use crate::derive::prepare::Variance;
use crate::tree::{Literal, Place, Step, TreeInstruction, TreeOp, ValueId};

pub struct Turns<'m, 'a> {
    m: &'m Maker<'a>,
    repeat: &'m Loop,
    variance: Variance,
}

impl<'m, 'a> Turns<'m, 'a> {
    pub fn of(m: &'m Maker<'a>, repeat: &'m Loop) -> Self {
        Turns { m, repeat, variance: Variance::of(m, repeat, false) }
    }

    fn is_in(&self, place: Option<&Place>, cell: Cell) -> bool {
        place.is_some_and(|place| {
            place.root == cell.root && cells(self.m.body, place).any(|it| it == cell)
        })
    }

    fn accesses(&self, cell: Cell) -> Vec<(&'m TreeInstruction, &'m Place)> {
        let mut accesses = Vec::new();
        each_instruction(&self.repeat.body, &mut |instruction| {
            let places = [instruction.op.read(), instruction.op.written()].into_iter();
            accesses.extend(
                places
                    .filter(|place| self.is_in(*place, cell))
                    .flatten()
                    .map(|place| (instruction, place)),
            );
        });
        accesses
    }

    /// Whether the loop does nothing to `cell` but add to it.
    pub fn only_add_to(&self, cell: Cell, sums: &Sums) -> bool {
        self.accesses(cell).iter().all(|(instruction, _)| sums.includes(instruction))
    }

    /// Whether each turn keeps to elements of `cell` that no other uses.
    pub fn are_apart_in(&self, cell: Cell) -> bool {
        let accesses = self.accesses(cell);
        let index = |place: &Place, at: usize| match place.path.get(at) {
            Some(Step::Index { index, .. })
                if !place.path[..at]
                    .iter()
                    .any(|it| matches!(it, Step::Part { .. } | Step::Window { .. })) =>
            {
                Some(*index)
            }
            _ => None,
        };
        let Some((_, first)) = accesses.first() else { return false };
        let is_own = |at: usize| {
            index(first, at).is_some_and(|own| {
                self.tells_turns_apart(own)
                    && accesses.iter().all(|it| index(it.1, at) == Some(own))
            })
        };
        (0..first.path.len()).any(is_own)
            && (cell.is_local() || barrier_in(&self.repeat.body).is_none())
    }

    fn tells_turns_apart(&self, value: ValueId) -> bool {
        let is_steady = |value| !self.variance.varies(value);
        value == self.repeat.turn
            || match self.m.call_of(value) {
                Some(("INT" | "UINT" | "INT64" | "UINT64" | "1+" | "1-", &[a])) => {
                    self.tells_turns_apart(a)
                }
                Some(("+" | "-", &[a, b])) if is_steady(a) || is_steady(b) => {
                    self.tells_turns_apart(if is_steady(a) { b } else { a })
                }
                Some(("*", &[a, b])) => [(a, b), (b, a)]
                    .into_iter()
                    .any(|(a, b)| self.is_step(b) && self.tells_turns_apart(a)),
                _ => false,
            }
    }

    /// Whether it is not 0, or else leaves the loop with one turn.
    fn is_step(&self, value: ValueId) -> bool {
        matches!(self.m.literal_of(value), Some(Literal::Integer(number)) if number != 0)
            || self.repeat.stride == Some(value)
    }

    /// Whether every turn writes the same elements of `cell`, and before it reads any.
    pub fn refill(&self, cell: Cell) -> bool {
        let variance = Variance::of(self.m, self.repeat, true);
        let accesses = self.accesses(cell);
        let last_write = accesses
            .iter()
            .rposition(|(instruction, _)| self.is_in(instruction.op.written(), cell));
        let reads_early = accesses[..last_write.map_or(0, |at| at + 1)]
            .iter()
            .any(|(instruction, _)| self.is_in(instruction.op.read(), cell));
        !reads_early && self.writes_alike(&self.repeat.body, cell, &variance, true)
    }

    /// `is_sure` says that `nodes` run alike in each turn, unless an exit leaves the loop.
    fn writes_alike(&self, nodes: &[Node], cell: Cell, variance: &Variance, is_sure: bool) -> bool {
        nodes.iter().all(|node| {
            let is_steady =
                || node.own_uses(self.m.body).into_iter().all(|it| !variance.varies(it));
            let is_sure = is_sure
                && match node {
                    Node::Do(TreeInstruction { op: TreeOp::Write { place, .. }, .. }) => place
                        .path
                        .iter()
                        .flat_map(|step| step.values())
                        .all(|it| !variance.varies(it)),
                    Node::If { .. } => is_steady(),
                    Node::Loop(inner) => {
                        // A read in it could come before a later turn's write.
                        let mut reads = false;
                        each_instruction(&inner.body, &mut |it| {
                            reads |= self.is_in(it.op.read(), cell)
                        });
                        is_steady() && !reads && escaping(&inner.body).is_empty()
                    }
                    _ => false,
                };
            match node {
                Node::Do(instruction) => is_sure || !self.is_in(instruction.op.written(), cell),
                _ => node.inside().all(|list| self.writes_alike(list, cell, variance, is_sure)),
            }
        })
    }
}
