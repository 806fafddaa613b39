//! Puts the steps that do not depend on each other side by side, so that they share a barrier.

use crate::plan::step::Step;
use clsl_ir::Access;
use std::collections::HashMap;
use std::ops::Range;

/// Past this many uses, a buffer is taken to have been written all over.
const MOST_USES: usize = 1024;

struct Use {
    bytes: Range<u64>,
    writes: bool,
    /// The length of the longest chain of steps that ends with it.
    depth: usize,
}

/// The steps' numbers, in an order that gives the same results as theirs.
pub(super) fn by_depth(steps: &[Step], alignment: u64) -> Vec<usize> {
    let mut uses = HashMap::<usize, Vec<Use>>::new();
    let mut depth_of = |step: &Step| {
        let touches: Vec<_> = step.call(|call| {
            let touches = call.operands().into_iter().map(|(operand, access)| {
                // A shader is bound from an aligned offset, and a back end sees no more than that.
                let Range { start, end } = operand.bytes();
                (operand.address(), start - start % alignment..end, access != Access::Read)
            });
            touches.collect()
        });
        let earlier = touches.iter().flat_map(|(address, bytes, writes)| {
            let meets = |it: &&Use| it.bytes.start < bytes.end && bytes.start < it.bytes.end;
            let others = uses.get(address).into_iter().flatten().filter(meets);
            others.filter(|it| *writes || it.writes).map(|it| it.depth)
        });
        let depth = earlier.max().unwrap_or(0) + 1;
        for (address, bytes, writes) in touches {
            add(uses.entry(address).or_default(), Use { bytes, writes, depth });
        }
        depth
    };
    let mut order: Vec<_> = steps.iter().map(&mut depth_of).zip(0..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, number)| number).collect()
}

fn add(uses: &mut Vec<Use>, new: Use) {
    let is_hidden = |old: &Use| {
        let is_inside = new.bytes.start <= old.bytes.start && old.bytes.end <= new.bytes.end;
        is_inside && old.depth <= new.depth && (new.writes || !old.writes)
    };
    uses.retain(|old| !is_hidden(old));
    uses.push(new);
    if uses.len() > MOST_USES {
        let depth = uses.iter().map(|it| it.depth).max().unwrap_or(0);
        *uses = vec![Use { bytes: 0..u64::MAX, writes: true, depth }];
    }
}
