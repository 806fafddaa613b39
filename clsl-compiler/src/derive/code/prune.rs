//! Drops all that nothing wanted depends on, and so tells which cells some code needs.
//!
//! Every loop is taken to end.

use super::node::{Node, is_barrier, uses};
use super::places::{Cells, cells};
use crate::builtins::Effect;
use crate::tree::{BlockId, Body, Root, TreeInstruction, TreeOp};
use std::collections::BTreeMap;

/// What stays whatever reads it. So do writes to buffers, reports, and exits to labels outside.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The variables whose every write does.
    pub is_output: &'a dyn Fn(Root) -> bool,
    /// Otherwise a barrier stays only before a read of a shared variable.
    pub all_barriers: bool,
}

/// Gives the cells whose contents `nodes` need, where those in `after` are needed after them.
pub fn prune(body: &Body, nodes: &mut Vec<Node>, after: Cells, wanted: Wanted) -> Cells {
    let (labels, loops) = Default::default();
    let mut pruner = Pruner {
        body,
        wanted,
        is_used: vec![false; body.values.len()],
        live: after,
        kept: 0,
        labels,
        loops,
    };
    pruner.sequence(nodes, true);
    pruner.live
}

/// It walks backward.
struct Pruner<'a> {
    body: &'a Body,
    wanted: Wanted<'a>,
    is_used: Vec<bool>,
    live: Cells,
    /// Rises with each node that stays.
    kept: usize,
    /// What is live at the end of each block, and what `kept` was there.
    labels: BTreeMap<BlockId, (Cells, usize)>,
    /// What each loop needed at its head last time, and whether it stays.
    loops: BTreeMap<*const Node, (Cells, bool)>,
}

impl Pruner<'_> {
    /// Gives whether any node stays. Only if it `cuts` are the others taken out.
    fn sequence(&mut self, nodes: &mut Vec<Node>, cuts: bool) -> bool {
        let mut stays = Vec::from_iter(nodes.iter_mut().rev().map(|node| {
            let stays = self.stays(node, cuts);
            self.kept += usize::from(stays);
            stays
        }));
        let any = stays.contains(&true);
        if cuts {
            nodes.retain(|_| stays.pop() == Some(true));
        }
        any
    }

    fn stays(&mut self, node: &mut Node, cuts: bool) -> bool {
        match node {
            Node::Do(instruction) => self.instruction(instruction),
            Node::If { test, then, otherwise, .. } => {
                let after = self.live.clone();
                let otherwise_stays = self.sequence(otherwise, cuts);
                let other = std::mem::replace(&mut self.live, after);
                let stays = self.sequence(then, cuts) || otherwise_stays;
                self.live.extend(other);
                self.is_used[test.0 as usize] |= stays;
                stays
            }
            Node::Block { label, body } => {
                self.labels.insert(*label, (self.live.clone(), self.kept));
                let stays = self.sequence(body, cuts);
                self.labels.remove(label);
                stays
            }
            Node::Exit(label, _) => {
                let (live, kept) =
                    self.labels.get(label).cloned().unwrap_or((Cells::new(), usize::MAX));
                self.live = live;
                // It matters only if it skips something.
                kept != self.kept
            }
            Node::Loop(repeat) => {
                let key = repeat.body.as_ptr();
                let (mut head, mut stays) = self.loops.remove(&key).unwrap_or_default();
                head.extend(&self.live);
                loop {
                    let before = (head.len(), stays);
                    // An exit skips the later turns too.
                    self.kept += usize::from(stays);
                    self.live = head.clone();
                    stays |= self.sequence(&mut repeat.body, false);
                    head.extend(&self.live);
                    if before == (head.len(), stays) {
                        break;
                    }
                }
                if cuts {
                    self.live = head.clone();
                    self.sequence(&mut repeat.body, true);
                } else if !repeat.body.is_empty() {
                    self.loops.insert(key, (head.clone(), stays));
                }
                self.live = head;
                self.is_used[repeat.turn.0 as usize] = false;
                repeat.count.iter().for_each(|count| self.is_used[count.0 as usize] |= stays);
                stays
            }
        }
    }

    fn instruction(&mut self, TreeInstruction { op, results, .. }: &TreeInstruction) -> bool {
        let mut stays = false;
        for result in results {
            stays |= std::mem::take(&mut self.is_used[result.0 as usize]);
        }
        stays |= match (op, op.written()) {
            (_, Some(place)) => {
                matches!(place.root, Root::Buffer(_))
                    || (self.wanted.is_output)(place.root)
                    || cells(self.body, place).any(|cell| self.live.contains(&cell))
            }
            _ if is_barrier(op) => {
                self.wanted.all_barriers || self.live.iter().any(|cell| cell.is_shared())
            }
            (TreeOp::Primitive { row, .. }, _) => {
                !matches!(row.behaviour.effect, Effect::None | Effect::Cooperates)
            }
            _ => matches!(op, TreeOp::Report(_) | TreeOp::Output(_) | TreeOp::Assume(_)),
        };
        if !stays {
            return false;
        }
        if let Some(place) =
            op.written().filter(|place| place.local().is_some() && place.is_whole_cells())
        {
            cells(self.body, place).for_each(|cell| _ = self.live.remove(&cell));
        }
        if let Some(place) =
            op.read().filter(|place| matches!(place.root, Root::Local(_) | Root::Shared(_)))
        {
            self.live.extend(cells(self.body, place));
        }
        uses(self.body, op).into_iter().for_each(|value| self.is_used[value.0 as usize] = true);
        true
    }
}
