//! Drops the marks of range checks, for any device but one that reports those that fail.

use crate::code::{Function, Node, Op};

pub fn run(function: &mut Function) {
    if !function.names.is_empty() {
        function.names.clear();
        sweep(&mut function.body);
    }
}

fn sweep(nodes: &mut Vec<Node>) {
    nodes.retain_mut(|node| {
        match node {
            Node::Do(instruction) => return !matches!(instruction.op, Op::RangeMark(..)),
            Node::If { then, otherwise, .. } => {
                sweep(then);
                sweep(otherwise);
            }
            Node::Block { body, .. } | Node::Loop { body, .. } => sweep(body),
            Node::Exit(_) | Node::Return => {}
        }
        true
    });
}
