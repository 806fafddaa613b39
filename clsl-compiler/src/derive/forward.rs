//! Forward mode: each value's change is worked out beside it, in the same branches and loops.

use super::code::{Maker, Node, cells, plain};
use super::rules;
use super::study::{Activity, Guards};
use super::twins::Twins;
use crate::tree::{TreeInstruction, TreeOp, ValueId, WriteSource};
use std::collections::BTreeMap;

pub struct Forward<'m, 'a> {
    pub m: &'m mut Maker<'a>,
    pub activity: &'m Activity,
    pub guards: Guards,
    pub twins: &'m Twins,
    pub changes: BTreeMap<ValueId, ValueId>,
}

impl Forward<'_, '_> {
    pub fn sequence(&mut self, nodes: Vec<Node>) -> Vec<Node> {
        let outer = std::mem::take(&mut self.m.nodes);
        for mut node in nodes {
            if let Node::Do(instruction) = node {
                self.m.nodes.push(Node::Do(plain(instruction.clone())));
                if self.activity.touches(self.m.body, &instruction) {
                    self.instruction(&instruction);
                }
                continue;
            }
            for list in node.inside_mut() {
                *list = self.sequence(std::mem::take(list));
            }
            self.m.nodes.push(node);
        }
        std::mem::replace(&mut self.m.nodes, outer)
    }

    fn instruction(&mut self, instruction: &TreeInstruction) {
        let Forward { m, changes, twins, .. } = self;
        m.follow(instruction);
        let change = match &instruction.op {
            TreeOp::Write { place, source, initial } => {
                let change =
                    if let WriteSource::Value(value) = source { changes.get(value) } else { None };
                for cell in cells(m.body, place).filter(|cell| self.activity.cells.contains(cell)) {
                    let source =
                        change.map_or(WriteSource::Fill(None), |it| WriteSource::Value(*it));
                    m.write(&twins.at(m, cell, place), source, *initial);
                }
                return;
            }
            TreeOp::Load { place, .. } => Some(m.load(&twins.of(m, place))),
            TreeOp::Gather(parts) => {
                let ty = m.widened(&m.ty(instruction.results[0]));
                let zero = m.zero(&ty);
                let parts = parts
                    .iter()
                    .map(|(value, index)| changes.get(value).map_or((zero, 0), |it| (*it, *index)));
                Some(m.gather(parts.collect(), m.shape(zero)))
            }
            _ => {
                let is_guarded = instruction.results.iter().any(|it| self.guards.forward(*it));
                rules::push(m, instruction, &|value| changes.get(&value).copied(), is_guarded)
            }
        };
        changes.extend(instruction.results.last().copied().zip(change));
    }
}
