//! The values that would not be the same if the code ran again, with its writes to memory left out.

use super::turns::Turns;
use crate::builtins::{Gives, Needs};
use crate::derive::code::{Cell, Cells, Maker, Node, each_node, written_cells};
use crate::tree::{OriginId, Root, TreeOp, ValueId};
use std::collections::{BTreeMap, BTreeSet};

/// Each with the form that gives it. Writes to the variables for which `is_rerun` holds are made again.
pub fn stale_values(
    m: &Maker,
    nodes: &[Node],
    is_rerun: &dyn Fn(Root) -> bool,
) -> BTreeMap<ValueId, OriginId> {
    let mut walk = Walk { m, is_rerun, written: Cells::new(), stale: BTreeMap::new() };
    walk.sequence(nodes, false);
    walk.stale
}

struct Walk<'m, 'a> {
    m: &'m Maker<'a>,
    is_rerun: &'m dyn Fn(Root) -> bool,
    written: Cells,
    stale: BTreeMap<ValueId, OriginId>,
}

impl Walk<'_, '_> {
    fn outside(&self, nodes: &[Node]) -> Cells {
        let mut written = written_cells(self.m.body, nodes);
        written.retain(|cell| !(self.is_rerun)(cell.root));
        written
    }

    fn sequence(&mut self, nodes: &[Node], is_in_loop: bool) {
        for node in nodes {
            match node {
                Node::Do(instruction) => {
                    let (body, op) = (&*self.m.body, &instruction.op);
                    let read =
                        op.read().map(|place| Cell::of(body, place)).or(Cell::of_image(body, op));
                    let is_stale = match op {
                        TreeOp::Atomic { .. } => true,
                        // Run backward, the lanes' turns would not meet as they did.
                        TreeOp::Primitive { row, modes, .. }
                            if row.behaviour.needs != Needs::Nothing =>
                        {
                            is_in_loop && modes.allows_non_uniform
                        }
                        TreeOp::Primitive { row, .. } if row.behaviour.gives != Gives::Texel => {
                            false
                        }
                        _ => read.is_some_and(|cell| self.written.contains(&cell)),
                    };
                    self.stale.extend(
                        instruction
                            .results
                            .iter()
                            .filter(|_| is_stale)
                            .map(|it| (*it, instruction.origin)),
                    );
                    if instruction.results.is_empty() || op.written().is_some() {
                        self.written.extend(self.outside(std::slice::from_ref(node)));
                    }
                }
                Node::Loop(repeat) => {
                    let (written, turns) = (self.outside(&repeat.body), Turns::of(self.m, repeat));
                    self.written
                        .extend(written.into_iter().filter(|cell| !turns.are_apart_in(*cell)));
                    self.sequence(&repeat.body, true);
                }
                _ => node.inside().for_each(|list| self.sequence(list, is_in_loop)),
            }
        }
    }
}

/// Refuses each `stale` value that the finished `code` still needs.
pub fn refuse_stale(m: &mut Maker, code: &[Node], stale: &BTreeMap<ValueId, OriginId>) {
    let mut used = BTreeSet::new();
    each_node(code, &mut |node| used.extend(node.own_uses(m.body)));
    used.into_iter().filter_map(|it| stale.get_key_value(&it)).for_each(|(value, origin)| {
        let Some(op) = m.definition(*value).map(|it| it.op.clone()) else { return };
        let read =
            op.read().map(|place| place.root).or(Cell::of_image(m.body, &op).map(|cell| cell.root));
        let why = match (op, read) {
            (TreeOp::Atomic { .. }, _) => {
                "which depends on the order of arrival. Store it in a buffer, and use it in a later dispatch".into()
            }
            (_, Some(root)) => format!(
                "but {} may have been written by then, and the way back does not write it again. Keep the value in a variable, or do the rest in a later dispatch",
                m.body.root(root).0
            ),
            _ => "but under (ALLOW :NON-UNIFORM) nothing says that the same lanes will be there again. Have every lane take part".into(),
        };
        m.refuse(
            *origin,
            format!("the gradient needs the value of {} again, {why}.", m.form(*origin)),
        );
    });
}
