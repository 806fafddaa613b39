//! Moves between 64 bits and two words by shifts, since naga casts only between like shapes.

use crate::build::{Builder, Edit};
use crate::code::{Function, Op, Ty};
use crate::interface::Scalar;

pub fn run(function: &mut Function) {
    if !function.values.iter().any(|value| value.ty.bits == 64) {
        return;
    }
    let pair = Ty::WORD.with_width(2);
    function.edit(&mut |b, instruction| {
        let (Op::Bitcast, Some(result)) = (instruction.op, instruction.result) else {
            return Edit::Keep;
        };
        let (operand, to) = (instruction.operands[0], b.ty(result));
        if b.ty(operand).bits == 64 && to == pair {
            let whole = b.bitcast(operand, Scalar::Uint64);
            let high = b.with(Builder::shift_right, whole, 32);
            let words = [whole, high].map(|half| b.resize(half, Scalar::Uint).id);
            Edit::Replace(b.construct(&words))
        } else if b.ty(operand) == pair && to.bits == 64 {
            let words = b.unpack(operand, Scalar::Uint);
            let [low, high] = [0, 1].map(|index| b.resize(words[index], Scalar::Uint64));
            let high = b.with(Builder::shift_left, high, 32);
            let whole = b.or(low, high);
            Edit::Replace(b.pure(Op::Bitcast, to, &[whole.id]))
        } else {
            Edit::Keep
        }
    });
}
