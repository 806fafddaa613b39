//! Unrolls the loops that ask for it, since WGSL has no way to ask a driver.
//!
//! Each turn is copied with what its counters hold, so that the indices into local arrays become
//! constants and the arrays can live in registers. A loop that constants do not end stays a loop.

use crate::build::{Builder, Renaming};
use crate::code::*;
use std::collections::BTreeMap;

const MOST_TURNS: usize = 1024;
/// Unrolling stops once it has made so many instructions, for the sake of WGSL's compilers.
const MOST_INSTRUCTIONS: usize = 1 << 16;

/// The constants that scalar locals hold.
type Held = BTreeMap<VariableId, Id>;

pub fn run(function: &mut Function) {
    let mut is_asked = false;
    each_node(&function.body, &mut |node| {
        is_asked |= matches!(node, Node::Loop { unroll: true, .. })
    });
    if !is_asked {
        return;
    }
    let names = std::mem::take(&mut function.value_names);
    function.rebuild(|b, body| {
        let mut unroller =
            Unroller { renaming: Renaming::default(), names, copied: 0, settled_tests: 0 };
        unroller.sequence(b, &body, &mut Held::new());
    });
}

struct Unroller {
    renaming: Renaming,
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
        let straight = match node {
            Node::Loop { unroll: true, .. } => self.turns(b, body, held.clone()),
            Node::Loop { .. } => None,
            _ => Some(self.apart(b, body, held)),
        };
        forget_stores(node, held);
        match straight {
            Some(body) => Node::Block { label, body },
            None => node.with_body(label, self.apart(b, body, held)),
        }
    }

    /// Every turn of a loop, if constants end it soon enough.
    fn turns(&mut self, b: &mut Builder, body: &[Node], mut held: Held) -> Option<Vec<Node>> {
        let mut has_ended = false;
        let turns = b.apart(|b| {
            for _ in 0..=MOST_TURNS {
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
            (None, Some(local)) if b.is_specialized(operands[0]) => {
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
