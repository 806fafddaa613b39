//! What the passes on barriers ask of a sequence.

use crate::code::{Effect, Node, each_instruction};

/// Whether anything in `nodes` waits for the workgroup.
pub fn waits(nodes: &[Node]) -> bool {
    let mut is_found = false;
    each_instruction(nodes, &mut |instruction| {
        is_found |= instruction.op.effect() == Effect::Orders
    });
    is_found
}

/// Whether `nodes` end with an exit or a return on every path.
pub fn always_leaves(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| match node {
        Node::Exit(_) | Node::Return => true,
        Node::If { then, otherwise, .. } => always_leaves(then) && always_leaves(otherwise),
        Node::Do(_) | Node::Block { .. } | Node::Loop { .. } => false,
    })
}

/// How many exits and returns `nodes` have outside their loops.
pub fn ways_out(nodes: &[Node]) -> usize {
    let count = |node: &Node| match node {
        Node::Exit(_) | Node::Return => 1,
        Node::If { then, otherwise, .. } => ways_out(then) + ways_out(otherwise),
        Node::Do(_) | Node::Block { .. } | Node::Loop { .. } => 0,
    };
    nodes.iter().map(count).sum()
}
