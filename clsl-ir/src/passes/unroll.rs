//! Unrolls loops: for WGSL, which has no way to ask a driver, and to bring neighbouring accesses together.
//!
//! Each turn is copied with what its counters hold, so that the indices into local arrays become
//! constants and the arrays can live in registers. A loop that constants do not end stays a loop.

use crate::build::{Builder, Renaming};
use crate::code::*;
use std::collections::BTreeMap;

/// Unrolling stops once it has made so many instructions, for the sake of WGSL's compilers.
const MOST_INSTRUCTIONS: usize = 1 << 16;

/// What scalar locals hold.
type Held = BTreeMap<VariableId, Id>;

/// What to do with one loop.
#[derive(Clone, Copy)]
pub struct Unrolling {
    /// It goes whole, if constants end it within so many turns.
    pub most_turns: usize,
    /// Else it stays, with so many of its turns in each.
    pub copies: u32,
}

/// Unrolls the loops that ask for it.
#[cfg(feature = "wgsl")]
pub fn run(function: &mut Function) {
    const MOST_TURNS: usize = 1024;
    let mut chosen = BTreeMap::new();
    each_node(&function.body, &mut |node| {
        if let Node::Loop { unroll: true, label, .. } = node {
            chosen.insert(*label, Unrolling { most_turns: MOST_TURNS, copies: 1 });
        }
    });
    unroll(function, chosen);
}

pub fn unroll(function: &mut Function, chosen: BTreeMap<Label, Unrolling>) {
    if chosen.is_empty() {
        return;
    }
    let holds_all = chosen.values().any(|it| it.copies > 1);
    let names = std::mem::take(&mut function.value_names);
    function.rebuild(|b, body| {
        let mut unroller = Unroller {
            renaming: Renaming::default(),
            chosen,
            holds_all,
            names,
            copied: 0,
            settled_tests: 0,
        };
        unroller.sequence(b, &body, &mut Held::new());
    });
}

struct Unroller {
    renaming: Renaming,
    chosen: BTreeMap<Label, Unrolling>,
    /// Whether it follows every value through a local, and not just constants.
    holds_all: bool,
    names: BTreeMap<Id, String>,
    /// How many instructions have been copied, and how many branches had a constant test.
    copied: usize,
    settled_tests: usize,
}

impl Unroller {
    fn sequence(&mut self, b: &mut Builder, nodes: &[Node], held: &mut Held) {
        for node in nodes {
            if b.has_left() {
                return;
            }
            match node {
                Node::Do(instruction) => self.instruction(b, instruction, held),
                Node::If { test, then, otherwise } => {
                    let test = self.renaming.value(*test);
                    if let Some(truth) = b.known(test) {
                        self.settled_tests += 1;
                        self.sequence(b, if truth != 0 { then } else { otherwise }, held);
                        continue;
                    }
                    let [then, otherwise] = [then, otherwise].map(|arm| self.apart(b, arm, held));
                    forget_stores(node, held);
                    b.append(Node::If { test, then, otherwise });
                }
                Node::Block { label, body } | Node::Loop { label, body, .. } => {
                    let copy = self.labelled(b, node, *label, body, held);
                    b.append(copy);
                }
                Node::Exit(label) => b.append(Node::Exit(self.renaming.label(*label))),
                Node::Return => b.append(Node::Return),
            }
        }
    }

    fn apart(&mut self, b: &mut Builder, nodes: &[Node], held: &Held) -> Vec<Node> {
        b.apart(|b| self.sequence(b, nodes, &mut held.clone()))
    }

    /// The copy of `node`, which is a block or a loop with this label and body.
    fn labelled(
        &mut self,
        b: &mut Builder,
        node: &Node,
        old: Label,
        body: &[Node],
        held: &mut Held,
    ) -> Node {
        let label = b.label();
        self.renaming.labels.insert(old, label);
        let unrolling = self.chosen.get(&old).copied();
        let straight = match (node, unrolling) {
            (Node::Loop { .. }, Some(it)) => self.turns(b, body, held.clone(), it.most_turns),
            (Node::Loop { .. }, None) => None,
            _ => Some(self.apart(b, body, held)),
        };
        forget_stores(node, held);
        match straight {
            Some(body) => Node::Block { label, body },
            None => {
                let (copies, mut held) = (unrolling.map_or(1, |it| it.copies), held.clone());
                let turns =
                    b.apart(|b| (0..copies).for_each(|_| self.sequence(b, body, &mut held)));
                node.with_body(label, turns)
            }
        }
    }

    /// Every turn of a loop, if constants end it soon enough.
    fn turns(
        &mut self,
        b: &mut Builder,
        body: &[Node],
        mut held: Held,
        most: usize,
    ) -> Option<Vec<Node>> {
        let mut has_ended = false;
        let turns = b.apart(|b| {
            for _ in 0..=most {
                let before = self.settled_tests;
                self.sequence(b, body, &mut held);
                has_ended = b.has_left();
                if has_ended || self.settled_tests == before || self.copied > MOST_INSTRUCTIONS {
                    break;
                }
            }
        });
        has_ended.then_some(turns)
    }

    fn instruction(&mut self, b: &mut Builder, original: &Instruction, held: &mut Held) {
        self.copied += 1;
        let is_scalar = |pointer: &Pointer| {
            pointer.element.is_none() && b.variable(pointer.variable).storage == Storage::Local
        };
        let local = original.target.filter(is_scalar).map(|pointer| pointer.variable);
        let operands = Vec::from_iter(original.operands.iter().map(|id| self.renaming.value(*id)));
        match (original.result, local) {
            (Some(result), _) if original.op.effect() == Effect::Pure => {
                b.precise = original.precise;
                let value = b.pure(original.op, b.ty(result), &operands);
                self.renaming.values.insert(result, value);
            }
            (Some(result), Some(local)) if held.contains_key(&local) => {
                self.renaming.values.insert(result, held[&local]);
            }
            _ => {
                let copy = self.renaming.instruction(b, original);
                b.append(Node::Do(copy));
            }
        }
        match (original.result, local) {
            (None, Some(local)) if self.holds_all || b.is_specialized(operands[0]) => {
                _ = held.insert(local, operands[0])
            }
            (None, Some(local)) => _ = held.remove(&local),
            (Some(result), _) if self.names.contains_key(&result) => {
                b.name_value(self.renaming.value(result), &self.names[&result])
            }
            _ => {}
        }
    }
}

fn forget_stores(node: &Node, held: &mut Held) {
    each_instruction(std::slice::from_ref(node), &mut |instruction| {
        if let (Op::Store, Some(pointer)) = (instruction.op, instruction.target) {
            held.remove(&pointer.variable);
        }
    });
}
