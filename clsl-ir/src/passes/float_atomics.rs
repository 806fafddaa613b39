//! Makes the float atomics that a device lacks out of integer ones.
//!
//! A sum, a minimum or a maximum becomes a loop on compare-and-swap. No device compares and swaps
//! floats, so the other atomics always work on the bits.

use crate::analysis::float_atomic_feature;
use crate::build::{Build, Builder, Edit, Num};
use crate::code::*;
use crate::interface::{Features, Scalar};

/// `native` are the device's features.
pub fn run(function: &mut Function, native: Features) {
    let mut has_emulated = vec![false; function.variables.len()];
    each_instruction(&function.body, &mut |instruction| {
        if let (Some(pointer), Some(_)) = (instruction.target, instruction.op.atomic_order()) {
            let variable = function.variable(pointer.variable);
            has_emulated[pointer.variable.0 as usize] |= variable.element.kind == Kind::Float
                && !is_native(instruction.op, variable, native);
        }
    });
    if !has_emulated.contains(&true) {
        return;
    }
    // A buffer can be seen as both types, but a shared variable has one.
    for (variable, _) in function.variables.iter_mut().zip(&has_emulated).filter(|(_, has)| **has) {
        if variable.storage == Storage::Shared {
            variable.element = variable.element.as_integer();
        }
    }
    function.edit(&mut |b, instruction| {
        let Some(mut pointer) = instruction.target else { return Edit::Keep };
        if !has_emulated[pointer.variable.0 as usize] {
            return Edit::Keep;
        }
        let variable = b.variable(pointer.variable).clone();
        if variable.storage != Storage::Shared {
            let is_atomic = instruction.op.atomic_order().is_some();
            if !is_atomic || is_native(instruction.op, &variable, native) {
                return Edit::Keep;
            }
            pointer.variable =
                b.outside(variable.storage, variable.element.as_integer(), &variable.name);
        }
        on_bits(b, instruction, pointer)
    });
}

fn is_native(op: Op, variable: &Variable, native: Features) -> bool {
    let Op::Atomic(combiner, _) = op else { return false };
    native.contains(float_atomic_feature(combiner, variable.element.bits, variable.storage))
}

/// Does what `instruction` does to floats, to the integers at `pointer`.
fn on_bits(b: &mut Builder, instruction: &Instruction, pointer: Pointer) -> Edit {
    let ty = b.pointee(pointer);
    let old = if let Op::Atomic(combiner, order) = instruction.op {
        let scalar = if ty.bits == 32 { Scalar::Float } else { Scalar::Double };
        combine(b, combiner, order, pointer, Num { id: instruction.operands[0], scalar })
    } else {
        let bits = |id: &Id| b.pure(Op::Bitcast, ty, &[*id]);
        let operands = Vec::from_iter(instruction.operands.iter().map(bits));
        if instruction.result.is_none() {
            b.effect(instruction.op, Some(pointer), &operands);
            return Edit::Drop;
        }
        b.query(instruction.op, ty, Some(pointer), &operands)
    };
    Edit::Replace(b.pure(Op::Bitcast, Ty { kind: Kind::Float, ..ty }, &[old]))
}

/// Gives the bits that the place held.
fn combine(
    b: &mut Builder,
    combiner: Combiner,
    order: Order,
    pointer: Pointer,
    operand: Num,
) -> Id {
    let scalar = Num::unsigned_type(operand.scalar);
    let atomic = |b: &mut Builder, op, operands: &[Id]| Num {
        id: b.query(op, scalar.into(), Some(pointer), operands),
        scalar,
    };
    let first = atomic(b, Op::AtomicLoad(Order::Relaxed), &[]);
    let last = b.iterate(false, &[first], |b, state, done| {
        let (expected, old) = (state[0], b.bitcast(state[0].id, operand.scalar));
        let new = b.binary(combiner.into(), old, operand);
        let new = b.bits_of(new);
        if combiner != Combiner::FAdd && order == Order::Relaxed {
            let changes = b.unequal(new, expected);
            b.exit_unless(changes, done);
        }
        let seen = atomic(b, Op::CompareAndSwap(order), &[expected.id, new.id]);
        let has_lost = b.unequal(seen, expected);
        b.exit_unless(has_lost, done);
        vec![seen]
    });
    last[0].id
}
