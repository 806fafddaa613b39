//! Any atomic, as a loop on compare-and-swap.

use crate::build::{Build, Builder, Num};
use crate::code::{Id, Instruction, Op, Order, Pointer};
use crate::interface::Scalar;

/// Replaces the integer at `pointer` by `change` of it, in one step, and gives the old one.
pub fn update(
    b: &mut Builder,
    pointer: Pointer,
    change: impl FnOnce(&mut Builder, Id) -> Id,
) -> Id {
    let ty = b.pointee(pointer);
    let scalar = if ty.bits == 64 { Scalar::Uint64 } else { Scalar::Uint };
    let first = Num { id: b.query(Op::AtomicLoad(Order::Relaxed), ty, Some(pointer), &[]), scalar };
    let last = b.iterate(false, &[first], |b, state, done| {
        let operands = [state[0].id, change(b, state[0].id)];
        let id = b.query(Op::CompareAndSwap(Order::Relaxed), ty, Some(pointer), &operands);
        let has_lost = b.unequal(Num { id, scalar }, state[0]);
        b.exit_unless(has_lost, done);
        vec![Num { id, scalar }]
    });
    last[0].id
}

/// What the atomic `instruction` leaves in a place that held `old`.
pub fn outcome(b: &mut Builder, instruction: &Instruction, old: Id) -> Id {
    let (ty, operands) = (b.ty(old), &instruction.operands);
    match instruction.op {
        Op::Atomic(combiner, _) => b.pure(combiner.into(), ty, &[old, operands[0]]),
        Op::CompareAndSwap(_) => {
            let is_expected = b.compute(Op::IEqual, Scalar::Bool, &[old, operands[0]]);
            b.pure(Op::Select, ty, &[is_expected.id, operands[1], old])
        }
        _ => operands.first().copied().unwrap_or(old),
    }
}
