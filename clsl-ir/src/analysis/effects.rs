//! What a function does to the memory that other workgroups share, which says how freely its
//! workgroups and its atomics may be rearranged.

use crate::code::*;
use std::collections::BTreeSet;

/// The binding of the buffer or image that `instruction` is on.
pub fn binding_of(function: &Function, instruction: &Instruction) -> Option<u32> {
    match function.storage(instruction)? {
        Storage::Buffer(binding) | Storage::Image(binding) => Some(binding),
        _ => None,
    }
}

/// The bindings that some instruction among `nodes` may change.
pub fn written_bindings(function: &Function, nodes: &[Node]) -> BTreeSet<u32> {
    let mut written = BTreeSet::new();
    each_instruction(nodes, &mut |instruction| {
        written
            .extend(binding_of(function, instruction).filter(|_| instruction.op.writes_target()));
    });
    written
}

/// For each value, whether an instruction or a branch uses it.
pub fn used_values(function: &Function) -> Vec<bool> {
    let mut is_used = vec![false; function.values.len()];
    each_node(&function.body, &mut |node| match node {
        Node::Do(instruction) => instruction.each_input(&mut |id| is_used[id.0 as usize] = true),
        Node::If { test, .. } => is_used[test.0 as usize] = true,
        _ => {}
    });
    is_used
}

/// Whether a fence or an atomic orders buffers or images.
pub fn orders_storage(function: &Function) -> bool {
    function.any(|instruction| match instruction.op {
        Op::Fence(_, memory, _) => !(memory - Memory::SHARED).is_empty(),
        op => op.atomic_order().is_some_and(|order| order != Order::Relaxed),
    })
}

/// Whether a loop looks at something that another invocation may change meanwhile, and so could wait
/// for it. A plain read of a shared variable does not count, since it could wait only in a race.
pub fn can_wait(function: &Function) -> bool {
    let (written, is_used) = (written_bindings(function, &function.body), used_values(function));
    let looks = |instruction: &Instruction| {
        let is_written =
            binding_of(function, instruction).is_some_and(|binding| written.contains(&binding));
        instruction.op.reads_target()
            && instruction.result.is_some_and(|id| is_used[id.0 as usize])
            && (is_written || instruction.op.atomic_order().is_some())
    };
    any_in_a_loop(function, looks)
}

/// Whether `test` holds for an instruction inside some loop.
pub fn any_in_a_loop(function: &Function, test: impl Fn(&Instruction) -> bool) -> bool {
    let mut is_found = false;
    each_node(&function.body, &mut |node| {
        if let (Node::Loop { body, .. }, false) = (node, is_found) {
            each_instruction(body, &mut |instruction| is_found |= test(instruction));
        }
    });
    is_found
}

/// Whether `instruction` gives the same result wherever an invocation runs it on the same operands.
pub fn is_timeless(function: &Function, instruction: &Instruction) -> bool {
    match instruction.op.effect() {
        Effect::Pure | Effect::Given => true,
        Effect::Reads => matches!(
            function.storage(instruction),
            Some(Storage::Uniforms | Storage::UniformBlock | Storage::PushedBlock | Storage::Table)
        ),
        Effect::Meets | Effect::Writes | Effect::Orders => false,
    }
}
