//! Reverse mode.
//!
//! Code with no loops runs once, and then its gradients are passed back through the values that it
//! made, in the opposite order. A loop has too many values to keep. So each of its turns is run again,
//! from the state that it began with, and is then such code itself: see `loops`.
//!
//! Going back past a write undoes it, if an earlier loop will need what was there.

mod adjoints;
mod exchange;
mod halving;
mod loops;
mod passing;
mod scatter;
mod sequence;
mod spill;
mod stash;
mod tiles;

pub use stash::Stash;

use super::code::{
    Cells, Maker, Node, Wanted, each_instruction, is_barrier, is_read_only, plain, prune, whole,
};
use super::study::{Activity, Guards, Homes, Sums};
use super::twins::Twins;
use crate::builtins::Effect;
use crate::tree::{Literal, LocalId, Place, Root, TreeInstruction, TreeOp, ValueId};
use clsl_ir::Memory;
use std::collections::{BTreeMap, BTreeSet};

pub struct Reversal<'m, 'a> {
    m: &'m mut Maker<'a>,
    activity: &'m Activity,
    twins: &'m Twins,
    guards: Guards,
    sums: Sums,
    homes: Homes,
    /// Whether it is of all the invocations together, so that shared variables take part.
    is_whole: bool,
    /// Whether barriers order buffers too.
    pub has_fences: bool,
    /// The variables that hold gradients.
    gradients: BTreeSet<Root>,
    /// The gradient so far of each value that is used in another sequence than its own.
    elsewhere: BTreeMap<ValueId, Place>,
    /// The loads and elements whose gradients go to these locals, for `exchange` or a map to pass on.
    diverted: BTreeMap<ValueId, Place>,
    /// What must come first in the turn in hand.
    starts: Vec<Node>,
    /// Inside a map, the gradient of its result.
    yielded: Option<ValueId>,
}

impl<'m, 'a> Reversal<'m, 'a> {
    pub fn new(
        m: &'m mut Maker<'a>,
        nodes: &[Node],
        (activity, twins): (&'m Activity, &'m Twins),
        homes: Homes,
        is_whole: bool,
    ) -> Self {
        let mut has_fences = false;
        each_instruction(nodes, &mut |instruction| {
            has_fences |= is_whole
                && matches!(instruction.op, TreeOp::Primitive { row, .. }
                if matches!(row.behaviour.effect, Effect::Fences(memory) if memory.contains(Memory::BUFFERS)));
        });
        let (guards, sums) = (Guards::of(m, nodes, activity), Sums::of(m, nodes));
        let gradients = twins.variables.values().map(|twin| twin.root).collect();
        let (elsewhere, diverted, starts) = Default::default();
        Reversal {
            m,
            activity,
            twins,
            guards,
            sums,
            homes,
            is_whole,
            has_fences,
            gradients,
            elsewhere,
            diverted,
            starts,
            yielded: None,
        }
    }

    /// All the code: `nodes` forward and back. `seed` gives the outputs their gradients, and the cells
    /// in `wanted` are to have their values afterwards.
    pub fn all(&mut self, nodes: &[Node], seed: Vec<Node>, wanted: Cells) -> Vec<Node> {
        self.turn(nodes, None, seed, wanted).0
    }

    /// One turn of the loop that counts with `turn`, forward and back, and the cells that it reads
    /// before it writes them.
    fn turn(
        &mut self,
        nodes: &[Node],
        turn: Option<ValueId>,
        seed: Vec<Node>,
        wanted: Cells,
    ) -> (Vec<Node>, Cells) {
        let (outer, first_own) =
            (std::mem::take(&mut self.starts), LocalId(self.m.body.locals.len() as u32));
        let sequence::Sweeps { forward, backward } = self.sequence(nodes, &mut Cells::new(), true);
        let mut code = self.m.apart(|m| {
            let is_own = |root| self.homes.innermost(root) == turn;
            let own = self
                .twins
                .variables
                .iter()
                .filter(|(cell, _)| cell.is_local() && is_own(cell.root));
            own.for_each(|(_, twin)| m.start(twin));
        });
        code.extend(seed.into_iter().chain(std::mem::replace(&mut self.starts, outer)));
        code.extend(spill::keep_in_reach(self.m, [forward, backward].concat()));
        let is_output = |root| self.gradients.contains(&root);
        let mut reads = prune(
            self.m.body,
            &mut code,
            wanted,
            Wanted { is_output: &is_output, all_barriers: true },
        );
        reads.retain(|cell| !is_output(cell.root));
        // These are read only on the paths that have written them, but nothing shows that.
        let is_own = |root: &Root| {
            self.homes.is_within(*root, turn) || matches!(root, Root::Local(id) if *id >= first_own)
        };
        let own = BTreeSet::from_iter(reads.iter().map(|cell| cell.root).filter(is_own));
        reads.retain(|cell| !own.contains(&cell.root));
        let starts = self.m.apart(|m| {
            for root in own {
                if !is_read_only(m.body, root) {
                    m.start(&whole(m.body, root));
                }
            }
        });
        ([starts, code].concat(), reads)
    }

    /// Whether writes to it are made again when code is.
    fn is_rerun(&self, root: Root) -> bool {
        is_rerun(root, self.is_whole)
    }

    /// `nodes` as they are run again, with no effect that outlasts the derivative.
    fn rerun(&self, nodes: &[Node]) -> Vec<Node> {
        let again = |node: &Node| {
            let Node::Do(instruction) = node else {
                let mut node = node.clone();
                node.inside_mut().for_each(|list| *list = self.rerun(list));
                return Some(node);
            };
            let has_effect = match &instruction.op {
                op if is_barrier(op) => false,
                TreeOp::Primitive { row, .. } => {
                    !matches!(row.behaviour.effect, Effect::None | Effect::Cooperates)
                }
                op => {
                    matches!(op, TreeOp::Report(_))
                        || op.written().is_some_and(|place| !self.is_rerun(place.root))
                }
            };
            match has_effect {
                false => Some(plain(instruction.clone())),
                true if instruction.results.is_empty() => None,
                // Its result is stale, so this is either dropped or refused.
                true => Some(TreeInstruction {
                    op: TreeOp::Literal(Literal::Integer(0)),
                    ..instruction.clone()
                }),
            }
            .map(Node::Do)
        };
        nodes.iter().filter_map(again).collect()
    }

    fn is_active(&self, nodes: &[Node]) -> bool {
        let mut is_active = false;
        each_instruction(nodes, &mut |instruction| {
            is_active |= self.activity.touches(self.m.body, instruction)
        });
        is_active
    }

    /// The barrier that parts, going back, what `barrier` parted.
    fn mirror(&mut self, barrier: &TreeInstruction) {
        if self.is_whole {
            self.m.follow(barrier);
            if self.has_fences {
                self.m.effect(self.m.op("MEMORY-BARRIER-BUFFER", &[]));
            }
            self.m.push(barrier.clone());
        }
    }

    /// The nodes that `make` makes, for the caller to place.
    fn apart(&mut self, make: impl FnOnce(&mut Self)) -> Vec<Node> {
        let outer = std::mem::take(&mut self.m.nodes);
        make(self);
        std::mem::replace(&mut self.m.nodes, outer)
    }
}

/// Whether writes to `root` are made again, in a derivative that `is_whole` or not.
pub fn is_rerun(root: Root, is_whole: bool) -> bool {
    matches!(root, Root::Local(_)) || (is_whole && matches!(root, Root::Shared(_)))
}
