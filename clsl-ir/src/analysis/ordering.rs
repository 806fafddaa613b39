//! Finds the shaders that hand data over through an atomic, which not every device can do.

use crate::code::*;
use crate::program::Program;

/// Whether an order or a fence can matter in a way that no barrier covers. One invocation learns of
/// another's progress only from a barrier, or from the result of an atomic.
pub fn needs_ordering(function: &Function, program: &Program) -> bool {
    let is_ordered = |op: Op| op.atomic_order().is_some_and(|order| order != Order::Relaxed);
    let has_order = function.any(|instruction| is_ordered(instruction.op));
    if !has_order && !function.any(|instruction| matches!(instruction.op, Op::Fence(..))) {
        return false;
    }
    let uses = function.use_counts();
    let watches = |is_watched: &dyn Fn(Storage) -> bool| {
        function.any(|instruction| {
            instruction.op.atomic_order().is_some()
                && instruction.result.is_some_and(|id| uses[id.0 as usize] > 0)
                && function.storage(instruction).is_some_and(is_watched)
        })
    };
    let is_users = |storage| matches!(storage, Storage::Buffer(n) if program.binding(n).is_some());
    let (watches_device, watches_workgroup) =
        (watches(&is_users), watches(&|storage| storage == Storage::Shared));
    let spans_device = function.any(|instruction| {
        matches!(instruction.op, Op::Fence(Scope::Device, _, order) if order.releases())
    });
    (watches_device && spans_device)
        || ((watches_device || watches_workgroup) && (has_order || has_lone_fence(&function.body)))
}

/// Whether some fence has no barrier straight after it.
fn has_lone_fence(nodes: &[Node]) -> bool {
    let mut is_open = false;
    for node in nodes {
        let is_lone = match node {
            Node::Do(Instruction { op: Op::Fence(_, _, order), .. }) => {
                is_open |= order.releases();
                false
            }
            Node::Do(Instruction { op: Op::Barrier(_), .. }) => {
                is_open = false;
                false
            }
            _ if is_open => true,
            Node::If { then, otherwise, .. } => has_lone_fence(then) || has_lone_fence(otherwise),
            Node::Block { body, .. } | Node::Loop { body, .. } => has_lone_fence(body),
            Node::Do(_) | Node::Exit(_) | Node::Return => false,
        };
        if is_lone {
            return true;
        }
    }
    is_open
}
