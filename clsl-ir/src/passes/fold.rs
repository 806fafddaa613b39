//! Folds and simplifies again, once `&constant`s have values, and drops the arms that cannot run.

use crate::build::Edit;
use crate::code::{Effect, Function};

pub fn run(function: &mut Function) {
    function.edit(&mut |b, instruction| match instruction.result {
        Some(result) if instruction.op.effect() == Effect::Pure => {
            Edit::Replace(b.pure(instruction.op, b.ty(result), &instruction.operands))
        }
        _ => Edit::Keep,
    });
}
