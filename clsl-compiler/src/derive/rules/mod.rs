//! Applies the derivative in a built-in's row.

mod formula;
mod lanes;
mod matrices;
mod slopes;
mod tiles;

pub use slopes::{pull, push};
pub use tiles::pull_tile;

use super::code::Maker;
use crate::builtins::Derivative;
use crate::tree::{TreeInstruction, TreeOp, ValueId};
use formula::Names;

/// For a built-in that changes as some formula does, the value of that formula.
pub fn stand_in(m: &mut Maker, instruction: &TreeInstruction) -> Option<ValueId> {
    let TreeOp::Primitive { row, operands, .. } = &instruction.op else { return None };
    let shape = m.shape(*instruction.results.first()?);
    Some(match row.derivative {
        Derivative::Like(text) => Names::of_operands(m, instruction).evaluate(m, text),
        Derivative::LikeProduct => matrices::product(m, operands[0], operands[1], shape),
        Derivative::LikeTranspose => m.gather(matrices::rows(m, operands[0]).concat(), shape),
        Derivative::LikeDeterminant => matrices::determinant(m, operands[0]),
        Derivative::LikeInverse => matrices::inverse(m, operands[0]),
        _ => return None,
    })
}
