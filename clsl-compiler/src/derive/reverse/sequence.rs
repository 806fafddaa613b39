//! A sequence, forward and back: its branches, its exits, and the writes that must be undone.

use super::Reversal;
use super::adjoints::{Adjoints, parts_of};
use super::stash::Stash;
use crate::derive::code::{Cells, Node, cells, escaping, is_barrier};
use crate::tree::{TreeInstruction, TreeOp};
use crate::types::Type;
use clsl_ir::Scalar;

/// The second uses the values that the first makes.
#[derive(Default)]
pub struct Sweeps {
    pub forward: Vec<Node>,
    pub backward: Vec<Node>,
}

fn instruction(node: Option<&Node>) -> Option<&TreeInstruction> {
    if let Some(Node::Do(instruction)) = node { Some(instruction) } else { None }
}

impl Reversal<'_, '_> {
    /// `needed` are the cells that the loops so far will read when they are reversed. If it `is_last`,
    /// nothing that has a gradient follows it in the turn.
    pub(super) fn sequence(
        &mut self,
        mut nodes: &[Node],
        needed: &mut Cells,
        is_last: bool,
    ) -> Sweeps {
        while let (true, [earlier @ .., last]) = (is_last, nodes)
            && !self.is_active(std::slice::from_ref(last))
        {
            nodes = earlier;
        }
        let (mut forward, mut done) = (Vec::new(), Vec::new());
        for (index, node) in nodes.iter().enumerate() {
            let rest = &nodes[index + 1..];
            let mut terms = Vec::new();
            let sweeps = match node {
                Node::If { test, then, .. } if self.m.map_shape(*test).is_some() => Sweeps {
                    forward: self.rerun(std::slice::from_ref(node)),
                    backward: self.apart(|this| terms = this.pull_map(*test, then, needed)),
                },
                _ => self.node(node, needed, is_last && rest.is_empty()),
            };
            forward.extend(sweeps.forward);
            done.push((Some(node), sweeps.backward, terms));
            if !rest.is_empty()
                && !matches!(node, Node::Do(_))
                && !escaping(std::slice::from_ref(node)).is_empty()
            {
                let sweeps = self.if_reached(rest, needed, is_last);
                forward.extend(sweeps.forward);
                done.push((None, sweeps.backward, Vec::new()));
                break;
            }
        }
        let own = done.iter().filter_map(|it| instruction(it.0)).flat_map(|it| &it.results);
        let mut adjoints = Adjoints::of(own.filter(|it| self.activity.has(**it)));
        let backward = self.apart(|this| {
            for (node, backward, terms) in done.into_iter().rev() {
                this.m.nodes.extend(backward);
                for (tile, term) in terms {
                    this.contribute(tile, parts_of(this.m, term), &mut adjoints);
                }
                match instruction(node) {
                    Some(instruction) if is_barrier(&instruction.op) => this.mirror(instruction),
                    Some(instruction) if this.activity.touches(this.m.body, instruction) => {
                        this.pull(instruction, &mut adjoints)
                    }
                    _ => {}
                }
            }
        });
        Sweeps { forward, backward }
    }

    /// What follows an exit, and so is gone back through only if it ran.
    fn if_reached(&mut self, nodes: &[Node], needed: &mut Cells, is_last: bool) -> Sweeps {
        let Sweeps { forward, backward } = self.sequence(nodes, needed, is_last);
        if backward.is_empty() {
            return Sweeps { forward, backward };
        }
        let flag = self.m.local(Type::scalar(Scalar::Bool));
        self.starts.extend(self.m.apart(|m| m.start(&flag)));
        let raise = self.m.apart(|m| {
            let truth = m.integer(Scalar::Bool, 1);
            m.store(&flag, truth);
        });
        let backward = self.m.apart(|m| {
            let is_reached = m.load(&flag);
            m.branch(is_reached, backward, Vec::new());
        });
        Sweeps { forward: [raise, forward].concat(), backward }
    }

    /// For an instruction, all but what it does to gradients.
    fn node(&mut self, node: &Node, needed: &mut Cells, is_last: bool) -> Sweeps {
        match node {
            Node::Do(instruction) => {
                let mut sweeps = self.undoing(instruction, needed);
                sweeps.forward.extend(self.rerun(std::slice::from_ref(node)));
                sweeps
            }
            Node::If { test, then, otherwise, origin } => {
                let mut other = needed.clone();
                let arms = [
                    self.sequence(then, needed, is_last),
                    self.sequence(otherwise, &mut other, is_last),
                ];
                needed.extend(other);
                // At the end of the turn an arm can turn round where it is, with all its values in reach.
                let [then, otherwise] =
                    arms.map(|arm| match is_last && escaping(&arm.forward).is_empty() {
                        true => Sweeps {
                            forward: [arm.forward, arm.backward].concat(),
                            backward: Vec::new(),
                        },
                        false => arm,
                    });
                self.m.origin = *origin;
                let forward = self.m.apart(|m| m.branch(*test, then.forward, otherwise.forward));
                Sweeps {
                    forward,
                    backward: self.m.apart(|m| m.branch(*test, then.backward, otherwise.backward)),
                }
            }
            Node::Block { label, body } => {
                let Sweeps { forward, backward } = self.sequence(body, needed, is_last);
                Sweeps { forward: vec![Node::Block { label: *label, body: forward }], backward }
            }
            Node::Loop(repeat) => self.repetition(repeat, needed),
            Node::Exit(..) => Sweeps { forward: vec![node.clone()], backward: Vec::new() },
        }
    }

    /// Keeps what `instruction` is about to overwrite, if that is `needed`, and puts it back.
    fn undoing(&mut self, instruction: &TreeInstruction, needed: &Cells) -> Sweeps {
        let Some(place) = instruction.op.written() else { return Sweeps::default() };
        let lost = Cells::from_iter(cells(self.m.body, place).filter(|cell| needed.contains(cell)));
        if lost.is_empty() {
            return Sweeps::default();
        }
        self.m.follow(instruction);
        if let (TreeOp::Write { .. }, Type::Number(..)) = (&instruction.op, &place.ty) {
            let (place, mut old) = (place.clone().straying(), None);
            let forward = self.m.apart(|m| old = Some(m.load(&place)));
            return Sweeps {
                forward,
                backward: self.m.apart(|m| old.into_iter().for_each(|old| m.store(&place, old))),
            };
        }
        let stash = Stash::new(self.m, &lost, None);
        Sweeps {
            forward: self.m.apart(|m| stash.save(m, None)),
            backward: self.m.apart(|m| stash.restore(m, None)),
        }
    }
}
