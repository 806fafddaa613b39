//! An atomic in WGSL is signed or unsigned for the whole variable, and only `min` and `max` can tell.
//! Where one variable has both kinds, the signed ones become loops.

use super::compare_loop::{outcome, update};
use crate::build::Edit;
use crate::code::{Combiner, Function, Op, each_instruction};

pub fn run(function: &mut Function) {
    let mut has_unsigned = vec![false; function.variables.len()];
    each_instruction(&function.body, &mut |instruction| {
        if let (Op::Atomic(Combiner::UMin | Combiner::UMax, _), Some(pointer)) =
            (instruction.op, instruction.target)
        {
            has_unsigned[pointer.variable.0 as usize] = true;
        }
    });
    if !has_unsigned.contains(&true) {
        return;
    }
    function.edit(&mut |b, instruction| match (instruction.op, instruction.target) {
        (Op::Atomic(Combiner::SMin | Combiner::SMax, _), Some(pointer))
            if has_unsigned[pointer.variable.0 as usize] =>
        {
            Edit::Replace(update(b, pointer, |b, old| outcome(b, instruction, old)))
        }
        _ => Edit::Keep,
    });
}
