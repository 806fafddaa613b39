//! Leaves only the orderings that WGSL has: barriers of the whole workgroup.
//!
//! WGSL's fences also wait, so the one that follows each barrier does all the work, and the one before
//! it goes. That loses nothing unless the shader hands data over through an atomic, or has a barrier
//! that only one subgroup comes to. Such shaders are refused.

use super::varying::Varying;
use crate::build::Edit;
use crate::code::*;

pub fn run(function: &mut Function) {
    const RELAXED: Order = Order::Relaxed;
    function.edit(&mut |_, instruction| {
        instruction.op = match instruction.op {
            Op::Fence(_, _, order) if order.releases() => return Edit::Drop,
            Op::Fence(_, memory, order) => Op::Fence(Scope::Workgroup, memory, order),
            Op::Barrier(_) => Op::Barrier(Scope::Workgroup),
            Op::AtomicLoad(_) => Op::AtomicLoad(RELAXED),
            Op::AtomicStore(_) => Op::AtomicStore(RELAXED),
            Op::AtomicExchange(_) => Op::AtomicExchange(RELAXED),
            Op::CompareAndSwap(_) => Op::CompareAndSwap(RELAXED),
            Op::Atomic(combiner, _) => Op::Atomic(combiner, RELAXED),
            other => other,
        };
        Edit::Keep
    });
}

/// Whether a subgroup can come to a barrier of its own without the rest of the workgroup.
pub fn needs_subgroup_barrier(function: &Function) -> bool {
    function.any(|instruction| instruction.op == Op::Barrier(Scope::Subgroup))
        && Varying::of(function, &[]).has_divergent_subgroup_barrier
}
