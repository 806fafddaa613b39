//! What a function needs of a device, read off the instructions that it really has.

use crate::code::{
    Combiner, Function, Instruction, Kind, Op, Scope, Storage, Ty, each_instruction,
};
use crate::interface::{Access, Features, Stage};
use crate::program::Program;

/// The features that `function`, which is `program`'s after any passes, needs.
pub fn features(function: &Function, program: &Program) -> Features {
    let mut all =
        if program.stage == Stage::Compute { Features::empty() } else { Features::GRAPHICS };
    if let Some(unit) = program.matrix_unit {
        all |= Features::SUBGROUP_BASIC | of_type(unit.factor.into());
    }
    each_instruction(&function.body, &mut |instruction| {
        for id in instruction.result.iter().chain(instruction.operands.first()) {
            let ty = function.ty(*id);
            if ty.bits != 32 && ty.bits != 1 {
                all |= of_type(ty);
            }
        }
        if let Some(pointer) = instruction.target {
            let variable = function.variable(pointer.variable);
            if !matches!(variable.storage, Storage::Local) {
                all |= of_access(instruction.op, variable.storage, variable.element, program);
            }
        } else if let Some(features) = of_operation(instruction, function) {
            all |= features;
        }
    });
    all
}

/// The feature that gives a device its own instruction for an atomic on floats of so many bits.
pub fn float_atomic_feature(combiner: Combiner, bits: u8, storage: Storage) -> Features {
    use Features as F;
    let [buffer, shared] = match (combiner, bits) {
        (Combiner::FAdd, 32) => [F::BUFFER_FLOAT32_ATOMIC_ADD, F::SHARED_FLOAT32_ATOMIC_ADD],
        (Combiner::FAdd, _) => [F::BUFFER_FLOAT64_ATOMIC_ADD, F::SHARED_FLOAT64_ATOMIC_ADD],
        (_, 32) => [F::BUFFER_FLOAT32_ATOMIC_MIN_MAX, F::SHARED_FLOAT32_ATOMIC_MIN_MAX],
        _ => [F::BUFFER_FLOAT64_ATOMIC_MIN_MAX, F::SHARED_FLOAT64_ATOMIC_MIN_MAX],
    };
    if storage == Storage::Shared { shared } else { buffer }
}

fn of_type(ty: Ty) -> Features {
    match (ty.kind, ty.bits) {
        (Kind::Int, 8) => Features::INT8,
        (Kind::Int, 16) => Features::INT16,
        (Kind::Int, 64) => Features::INT64,
        (Kind::Float, 16) => Features::FLOAT16,
        (Kind::Float, 64) => Features::FLOAT64,
        _ => Features::empty(),
    }
}

fn of_access(op: Op, storage: Storage, element: Ty, program: &Program) -> Features {
    let narrow = match (storage, element.bits) {
        (Storage::Buffer(_), 8) => Features::STORAGE8,
        (Storage::Buffer(_), 16) => Features::STORAGE16,
        _ => Features::empty(),
    };
    let is_writable = matches!(storage, Storage::Buffer(number) | Storage::Image(number)
        if program.binding(number).is_none_or(|binding| binding.access != Access::Read));
    let stores = match program.stage {
        Stage::Vertex if is_writable => Features::VERTEX_STORES,
        Stage::Fragment if is_writable => Features::FRAGMENT_STORES,
        _ => Features::empty(),
    };
    let atomics = match op {
        Op::Atomic(combiner, _) if combiner.is_float() => {
            float_atomic_feature(combiner, element.bits, storage)
        }
        _ if element.bits != 64 || op.atomic_order().is_none() => Features::empty(),
        _ if storage == Storage::Shared => Features::SHARED_INT64_ATOMICS,
        _ => Features::BUFFER_INT64_ATOMICS,
    };
    of_type(element) | narrow | stores | atomics
}

fn of_operation(instruction: &Instruction, function: &Function) -> Option<Features> {
    use Op::*;
    let own = match instruction.op {
        Discard | IsHelper => return Some(Features::DISCARD),
        SubgroupSize | SubgroupCount | SubgroupId | Lane | Elect | Barrier(Scope::Subgroup) => {
            Features::empty()
        }
        All | Any | AllEqual => Features::SUBGROUP_VOTE,
        Ballot | BallotCount | BallotCountBelow | BallotHighest | Broadcast | BroadcastFirst => {
            Features::SUBGROUP_BALLOT
        }
        Shuffle | ShuffleXor => Features::SUBGROUP_SHUFFLE,
        ShuffleUp | ShuffleDown => Features::SUBGROUP_SHUFFLE_RELATIVE,
        QuadBroadcast | QuadSwap => Features::SUBGROUP_QUAD,
        Reduce(_) | InclusiveScan(_) | ExclusiveScan(_) => Features::SUBGROUP_ARITHMETIC,
        _ => return None,
    };
    let is_extended = instruction.operands.first().is_some_and(|id| {
        let ty = function.ty(*id);
        matches!((ty.kind, ty.bits), (Kind::Int, 8 | 16 | 64) | (Kind::Float, 16))
    });
    let extended = if is_extended { Features::SUBGROUP_EXTENDED_TYPES } else { Features::empty() };
    Some(Features::SUBGROUP_BASIC | own | extended)
}
