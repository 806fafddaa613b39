//! Keeps a driver from fusing or reordering precise float operations, which WGSL cannot forbid.
//!
//! The bits of each operand and result are combined with a zero that the driver cannot know: the
//! word after the uniforms. No algebra sees through that.

use crate::build::{Build, Builder, Edit, Num};
use crate::code::*;
use crate::interface::Scalar;
use crate::program::Program;
use std::collections::BTreeSet;

pub fn run(function: &mut Function, program: &Program) {
    if !function.any(|instruction| instruction.precise) {
        return;
    }
    let (block, word) = lengthen_block(function, program);
    let mut pinned = BTreeSet::new();
    function.edit(&mut |b, instruction| {
        let Some(result) = instruction.result.filter(|_| instruction.precise) else {
            return Edit::Keep;
        };
        let zero = b.at_entry(|b| {
            let index = b.uint(word);
            Num::word(b.once(Op::Load, Ty::WORD, Some(block.at(index.id))))
        });
        let operand = |id: &Id| {
            if b.is_specialized(*id) || pinned.contains(id) { *id } else { pin(b, *id, zero) }
        };
        let operands = Vec::from_iter(instruction.operands.iter().map(operand));
        let value = b.pure(instruction.op, b.ty(result), &operands);
        let value = pin(b, value, zero);
        pinned.insert(value);
        Edit::Replace(value)
    });
}

/// The uniform block, and the index of a new word at its end.
fn lengthen_block(function: &mut Function, program: &Program) -> (VariableId, u32) {
    let is_block = |variable: &Variable| {
        matches!(variable.storage, Storage::UniformBlock | Storage::PushedBlock)
    };
    let index = function.variables.iter().position(is_block).unwrap_or_else(|| {
        function.variables.push(Variable::new(Storage::UniformBlock, Ty::WORD, None, "uniforms"));
        function.variables.len() - 1
    });
    let words = function.variables[index].length.and_then(|length| function.constant(length));
    let words = words.map_or(program.uniform_bytes / 4, |words| words as u32);
    function.variables[index].length = Some(function.prepend(|b| b.uint(words + 1).id));
    (VariableId(index as u32), words)
}

fn pin(b: &mut Builder, id: Id, zero: Num) -> Id {
    let scalar = match b.ty(id).bits {
        16 => Scalar::Half,
        32 => Scalar::Float,
        _ => Scalar::Double,
    };
    let bits = b.bits_of(Num { id, scalar });
    let zero = b.resize(zero, bits.scalar);
    let same = b.xor(bits, zero);
    b.bitcast(same.id, scalar).id
}
