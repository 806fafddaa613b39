//! Ids, sizes and barriers.

use super::{Behaviour, COMPUTE, Context, Effect, Gives, Needs, behaviour};
use clsl_ir::{Memory, Num, Op, Order, Scalar::Uint, Scope, Stage};

const BUFFERS: Memory = Memory::BUFFERS;
const IMAGES: Memory = Memory::IMAGES;
const SHARED: Memory = Memory::SHARED;
const EVERYTHING: Memory = Memory::all();

primitives! {
    "GLOBAL-INVOCATION-ID" "" "This invocation's place in the dispatch, a `:uvec3`."
        Fixed, UINT [] -> [Exactly(Uint, 3)], id(Gives::VaryingByAxis), Whole(|l, _| l.each_axis(Op::GlobalId));
    "LOCAL-INVOCATION-ID" "" "This invocation's place in its workgroup, a `:uvec3`."
        Fixed, UINT [] -> [Exactly(Uint, 3)], id(Gives::VaryingByAxis), Whole(|l, _| l.local_id());
    "LOCAL-INVOCATION-INDEX" "" "This invocation's place in its workgroup as one `:uint`, with x running fastest."
        Fixed, UINT [] -> [Exactly(Uint, 1)], id(Gives::Varying), Whole(|l, _| vec![l.local_index()]);
    "WORKGROUP-ID" "" "This workgroup's place in the dispatch, a `:uvec3`."
        Fixed, UINT [] -> [Exactly(Uint, 3)], id(Gives::Operands), Whole(|l, _| l.each_axis(Op::WorkgroupId));
    "NUM-WORKGROUPS" "" "The dispatch's counts of workgroups, a `:uvec3`."
        Fixed, UINT [] -> [Exactly(Uint, 3)], id(Gives::Operands), Whole(|l, _| l.each_axis(Op::WorkgroupCount));
    "WORKGROUP-SIZE" "" "A workgroup's size, a `:uvec3`."
        Fixed, UINT [] -> [Exactly(Uint, 3)], id(Gives::Operands), Whole(|l, _| l.workgroup_size().map(Num::word).into());
    "INVOCATION-COUNT" "" "The invocations that the dispatch asked for, before rounding up to whole workgroups, a `:uvec3`."
        Fixed, UINT [] -> [Exactly(Uint, 3)], id(Gives::Operands), Whole(|l, _| l.each_axis(Op::InvocationCount));
    "BARRIER" "" "Waits for the whole workgroup, and shows each invocation what the others wrote to shared variables."
        Fixed, ANY [] -> [], behaviour(COMPUTE, Effect::Cooperates, Needs::Workgroup, Gives::Operands), Whole(|l, _| wait(l, Scope::Workgroup));
    "MEMORY-BARRIER" "" "Orders this invocation's accesses to buffers, images and shared variables, as the whole device sees them. It waits for nobody."
        Fixed, ANY [] -> [], fences(ANY_STAGE, EVERYTHING), Whole(|l, _| fence(l, Scope::Device, EVERYTHING));
    "MEMORY-BARRIER-BUFFER" "" "`memory-barrier` for buffers alone. Before `barrier`, it shows the workgroup what was written to them."
        Fixed, ANY [] -> [], fences(ANY_STAGE, BUFFERS), Whole(|l, _| fence(l, Scope::Device, BUFFERS));
    "MEMORY-BARRIER-IMAGE" "" "`memory-barrier` for images alone."
        Fixed, ANY [] -> [], fences(ANY_STAGE, IMAGES), Whole(|l, _| fence(l, Scope::Device, IMAGES));
    "MEMORY-BARRIER-SHARED" "" "`memory-barrier` for shared variables alone."
        Fixed, ANY [] -> [], fences(COMPUTE, SHARED), Whole(|l, _| fence(l, Scope::Workgroup, SHARED));
    "GROUP-MEMORY-BARRIER" "" "As `memory-barrier`, as the workgroup alone sees them."
        Fixed, ANY [] -> [], fences(COMPUTE, EVERYTHING), Whole(|l, _| fence(l, Scope::Workgroup, EVERYTHING));
}

pub const fn id(gives: Gives) -> Behaviour {
    behaviour(COMPUTE, Effect::None, Needs::Nothing, gives)
}

const fn fences(stages: &'static [Stage], memory: Memory) -> Behaviour {
    behaviour(stages, Effect::Fences(memory), Needs::Nothing, Gives::Operands)
}

pub fn wait(l: &mut Context, scope: Scope) -> Vec<Num> {
    l.barrier(scope);
    Vec::new()
}

fn fence(l: &mut Context, scope: Scope, memory: Memory) -> Vec<Num> {
    l.b.effect(Op::Fence(scope, memory, Order::AcqRel), None, &[]);
    Vec::new()
}
