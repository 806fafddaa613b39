//! The way back uses values that were made in some arm or block of the way there, which has ended.
//! Such a value is made again if that is cheap, and is otherwise kept in a local.

use crate::derive::code::{Maker, Node, each_node, is_float, is_pure};
use crate::tree::{Place, TreeInstruction, TreeOp, ValueId};
use std::collections::{BTreeMap, BTreeSet};

pub fn keep_in_reach(m: &mut Maker, nodes: Vec<Node>) -> Vec<Node> {
    let (made, in_reach, kept) = Default::default();
    let mut spiller = Spiller { m, made, in_reach, kept };
    let mut nodes = spiller.sequence(nodes);
    spiller.store_kept(&mut nodes);
    nodes
}

struct Spiller<'m, 'a> {
    m: &'m mut Maker<'a>,
    /// The values so far, but for those in loops and maps, each of which reaches its own.
    made: BTreeMap<ValueId, TreeInstruction>,
    in_reach: BTreeSet<ValueId>,
    kept: BTreeMap<ValueId, Place>,
}

impl Spiller<'_, '_> {
    fn sequence(&mut self, nodes: Vec<Node>) -> Vec<Node> {
        let mut done = Vec::new();
        for mut node in nodes {
            let mut used = node.own_uses(self.m.body);
            let is_closed = self.is_closed(&node);
            if is_closed {
                node.inside().for_each(|list| {
                    each_node(list, &mut |node| used.extend(node.own_uses(self.m.body)))
                });
            }
            used.into_iter().for_each(|value| self.bring(value, &mut done));
            match &mut node {
                Node::Do(instruction) => {
                    self.in_reach.extend(&instruction.results);
                    self.made
                        .extend(instruction.results.iter().map(|it| (*it, instruction.clone())));
                }
                _ if is_closed => {}
                node => {
                    node.inside_mut().for_each(|list| *list = self.sequence(std::mem::take(list)))
                }
            }
            done.push(node);
        }
        for node in &done {
            if let Node::Do(instruction) = node {
                instruction.results.iter().for_each(|result| _ = self.in_reach.remove(result));
            }
        }
        done
    }

    /// Whether it is a loop or a map, whose values nothing outside it uses.
    fn is_closed(&self, node: &Node) -> bool {
        matches!(node, Node::Loop(_))
            || matches!(node, Node::If { test, .. } if self.m.map_shape(*test).is_some())
    }

    fn is_lost(&self, value: ValueId) -> bool {
        self.made.contains_key(&value) && !self.in_reach.contains(&value)
    }

    /// Whether it is a constant, or an index that is soon worked out from what is in reach. A driver
    /// can then still see through it.
    fn is_cheap(&self, value: ValueId, depth: usize) -> bool {
        const DEEPEST: usize = 4;
        let TreeInstruction { op, results, .. } = &self.made[&value];
        let is_computed = matches!(op, TreeOp::Primitive { .. });
        is_pure(op)
            && results.len() == 1
            && !(is_computed
                && op.operands().into_iter().chain([value]).any(|it| is_float(self.m.body, it)))
            && op
                .operands()
                .into_iter()
                .all(|it| !self.is_lost(it) || (depth < DEEPEST && self.is_cheap(it, depth + 1)))
    }

    /// Has `value` in reach after `nodes`.
    fn bring(&mut self, value: ValueId, nodes: &mut Vec<Node>) {
        if !self.is_lost(value) {
            return;
        }
        let mut instruction = self.made[&value].clone();
        if self.is_cheap(value, 0) {
            instruction.op.operands().into_iter().for_each(|operand| self.bring(operand, nodes));
        } else {
            let place = self.kept.entry(value).or_insert_with(|| self.m.local(self.m.ty(value)));
            (instruction.op, instruction.results) =
                (TreeOp::Load { place: place.clone(), for_update: false }, vec![value]);
        }
        self.in_reach.insert(value);
        nodes.push(Node::Do(instruction));
    }

    /// Stores each value that is kept where it is first made.
    fn store_kept(&mut self, nodes: &mut Vec<Node>) {
        for mut node in std::mem::take(nodes) {
            let stores = match &mut node {
                Node::Do(instruction) => self.m.apart(|m| {
                    m.origin = instruction.origin;
                    for result in &instruction.results {
                        self.kept
                            .remove(result)
                            .into_iter()
                            .for_each(|place| m.store(&place, *result));
                    }
                }),
                node if self.is_closed(node) => Vec::new(),
                node => {
                    node.inside_mut().for_each(|list| self.store_kept(list));
                    Vec::new()
                }
            };
            nodes.extend([node].into_iter().chain(stores));
        }
    }
}
