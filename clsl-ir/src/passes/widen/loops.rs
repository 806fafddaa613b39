//! Unrolls the loops that step along a buffer, so that one turn has the neighbours.

use super::sums::Sums;
use crate::code::*;
use crate::interface::hidden::BINDING_ALIGNMENT;
use crate::passes::unroll::{Unrolling, unroll};
use std::collections::{BTreeMap, BTreeSet};

/// A longer body has more to do than wait for memory.
const MOST_INSTRUCTIONS: usize = 100;
const MOST_TURNS: usize = 32;

/// The function with those loops unrolled, and their counters.
pub fn unrolled(function: &Function) -> (Function, BTreeSet<VariableId>) {
    let (mut sums, mut chosen, mut all) = (Sums::of(function), BTreeMap::new(), BTreeSet::new());
    each_node(&function.body, &mut |node| {
        let Node::Loop { label, body, .. } = node else { return };
        let (mut size, mut is_innermost) = (0, true);
        each_node(body, &mut |node| {
            (size, is_innermost) = (size + 1, is_innermost && !matches!(node, Node::Loop { .. }))
        });
        if !is_innermost || size > MOST_INSTRUCTIONS {
            return;
        }
        let counters = counters(&mut sums, body);
        let mut copies = 1;
        each_instruction(body, &mut |instruction| {
            let Some(access) = sums.access(instruction) else { return };
            let count = BINDING_ALIGNMENT / function.variable(access.view).element.bytes();
            let steps = |(id, factor): (&Id, &u32)| {
                *factor == 1
                    && sums.local_behind(*id).is_some_and(|local| counters.contains(&local))
            };
            if access.index.terms.iter().any(steps)
                && sums.could_align(&access.index.terms, count.min(4), &counters)
            {
                copies = copies.max(count);
            }
        });
        if copies > 1 {
            chosen.insert(*label, Unrolling { most_turns: MOST_TURNS, copies });
            all.extend(counters);
        }
    });
    let mut function = function.clone();
    unroll(&mut function, chosen);
    (function, all)
}

/// The locals to which each turn of `body` adds 1.
fn counters(sums: &mut Sums, body: &[Node]) -> BTreeSet<VariableId> {
    let counter = |node: &Node| {
        let Node::Do(Instruction { op: Op::Store, target: Some(pointer), operands, .. }) = node
        else {
            return None;
        };
        let next = (sums.function.ty(operands[0]) == Ty::WORD).then(|| sums.sum(operands[0]))?;
        let [(&last, &1)] = Vec::from_iter(&next.terms)[..] else { return None };
        sums.local_behind(last).filter(|local| *local == pointer.variable && next.offset == 1)
    };
    body.iter().filter_map(counter).collect()
}
