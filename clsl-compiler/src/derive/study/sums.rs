//! Finds the writes that only add to a place. Backward, such a write leaves the place's gradient as it is.

use crate::derive::code::{
    Cell, Maker, Node, barrier_in, each_node, is_float, is_same_path, written_cells,
};
use crate::tree::{AtomicKind, Place, TileOp, TreeInstruction, TreeOp, ValueId, WriteSource};
use std::collections::{BTreeMap, BTreeSet};

/// The old values and the new ones.
pub struct Sums(BTreeSet<ValueId>);

impl Sums {
    pub fn of(m: &Maker, nodes: &[Node]) -> Sums {
        let mut uses = BTreeMap::<ValueId, usize>::new();
        each_node(nodes, &mut |node| {
            node.own_uses(m.body).into_iter().for_each(|it| *uses.entry(it).or_default() += 1)
        });
        let mut sums = Sums(BTreeSet::new());
        let mut search = |list: &[Node]| {
            for (index, node) in list.iter().enumerate() {
                if let Node::Do(TreeInstruction {
                    op: TreeOp::Write { place, source: WriteSource::Value(new), .. },
                    ..
                }) = node
                    && is_float(m.body, *new)
                    && let Some(old) = old_value(m, place, *new, &uses, 0)
                    && is_unchanged(m, place, old, &list[..index])
                {
                    sums.0.extend([old, *new]);
                }
            }
        };
        search(nodes);
        each_node(nodes, &mut |node| node.inside().for_each(|list| search(list)));
        sums
    }

    /// Whether it is the load or the write of such a sum, or an atomic one.
    pub fn includes(&self, instruction: &TreeInstruction) -> bool {
        match &instruction.op {
            TreeOp::Load { .. } => self.0.contains(&instruction.results[0]),
            TreeOp::Write { source: WriteSource::Value(value), .. } => self.0.contains(value),
            TreeOp::Atomic { kind, .. } => matches!(kind, AtomicKind::Add | AtomicKind::Subtract),
            _ => false,
        }
    }
}

/// The load of `place` that is a term of `sum`, if nothing else uses it or the sums on the way.
fn old_value(
    m: &Maker,
    place: &Place,
    sum: ValueId,
    uses: &BTreeMap<ValueId, usize>,
    depth: usize,
) -> Option<ValueId> {
    const MOST_TERMS: usize = 16;
    if uses.get(&sum) != Some(&1) || depth == MOST_TERMS {
        return None;
    }
    let terms = match m.call_of(sum) {
        Some(("+", terms)) => terms,
        Some(("-" | "1+" | "1-", operands)) => &operands[..1],
        Some(("FMA", operands)) => &operands[2..],
        _ if let Some(TreeOp::Tile { op: TileOp::Multiply, operands, .. }) =
            m.definition(sum).map(|it| it.op.clone()) =>
        {
            return old_value(m, place, operands[2], uses, depth + 1);
        }
        _ => {
            let TreeOp::Load { place: from, .. } = &m.definition(sum)?.op else { return None };
            return (depth > 0 && from.root == place.root && is_same_path(&from.path, &place.path))
                .then_some(sum);
        }
    };
    terms.iter().find_map(|term| old_value(m, place, *term, uses, depth + 1))
}

/// Whether `old` is loaded among the nodes `before` a write, and the place still holds it.
fn is_unchanged(m: &Maker, place: &Place, old: ValueId, before: &[Node]) -> bool {
    let is_load =
        |node: &Node| matches!(node, Node::Do(instruction) if instruction.results == [old]);
    before.iter().rposition(is_load).is_some_and(|start| {
        let between = &before[start..];
        !written_cells(m.body, between).contains(&Cell::of(m.body, place))
            && (place.local().is_some() || barrier_in(between).is_none())
    })
}
