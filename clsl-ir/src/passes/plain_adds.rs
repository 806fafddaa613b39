//! Makes plain sums of the atomic float additions to memory in which no two invocations meet.

use crate::analysis::Lone;
use crate::build::Edit;
use crate::code::*;

pub fn run(function: &mut Function, places: &[Lone]) {
    function.edit(&mut |b, instruction| {
        let (Op::Atomic(Combiner::FAdd, _), Some(mut pointer)) =
            (instruction.op, instruction.target)
        else {
            return Edit::Keep;
        };
        let (variable, ty) = (b.variable(pointer.variable).clone(), b.pointee(pointer));
        if !places.contains(&Lone::of(pointer.variable, variable.storage)) {
            return Edit::Keep;
        }
        // All other accesses to a buffer's floats see them as words.
        let is_word = variable.storage != Storage::Shared && ty.bits == 32;
        if is_word {
            pointer.variable = b.outside(variable.storage, Ty::WORD, &variable.name);
        }
        let old = b.load(pointer);
        let old = if is_word { b.pure(Op::Bitcast, ty, &[old]) } else { old };
        let sum = b.pure(Op::FAdd, ty, &[old, instruction.operands[0]]);
        let sum = if is_word { b.pure(Op::Bitcast, Ty::WORD, &[sum]) } else { sum };
        b.store(pointer, sum);
        Edit::Replace(old)
    });
}
