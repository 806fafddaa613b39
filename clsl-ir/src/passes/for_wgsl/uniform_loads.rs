//! Makes WGSL's `workgroupUniformLoad` of a load from a fixed shared place between two barriers. It
//! does just the same, and WGSL knows that its result is uniform.

use crate::code::*;

pub fn run(function: &mut Function) {
    let is_plain = |variable: &Variable| variable.storage == Storage::Shared;
    let mut is_plain = Vec::from_iter(function.variables.iter().map(is_plain));
    if !is_plain.contains(&true) {
        return;
    }
    each_instruction(&function.body, &mut |instruction| {
        if let (Some(pointer), Some(_)) = (instruction.target, instruction.op.atomic_order()) {
            is_plain[pointer.variable.0 as usize] = false;
        }
    });
    let mut body = std::mem::take(&mut function.body);
    fuse(&mut body, &|pointer| {
        is_plain[pointer.variable.0 as usize]
            && pointer.component.is_none()
            && pointer.element.is_none_or(|index| function.constant(index).is_some())
    });
    function.body = body;
}

fn fuse(nodes: &mut Vec<Node>, is_fixed: &dyn Fn(Pointer) -> bool) {
    let is_barrier = |node: &Node| matches!(node, Node::Do(Instruction { op: Op::Barrier(_), .. }));
    for mut node in std::mem::take(nodes) {
        match &mut node {
            Node::If { then, otherwise, .. } => {
                fuse(then, is_fixed);
                fuse(otherwise, is_fixed);
            }
            Node::Block { body, .. } | Node::Loop { body, .. } => fuse(body, is_fixed),
            Node::Do(_) | Node::Exit(_) | Node::Return => {}
        }
        match &mut nodes[..] {
            [.., before, Node::Do(load)]
                if is_barrier(before)
                    && is_barrier(&node)
                    && load.op == Op::Load
                    && load.target.is_some_and(is_fixed) =>
            {
                load.op = Op::UniformLoad;
                nodes.remove(nodes.len() - 2);
            }
            _ => nodes.push(node),
        }
    }
}
