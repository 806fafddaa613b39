//! The gradients of operations on whole tiles.

use super::formula::Names;
use crate::derive::code::Maker;
use crate::tree::{Reduction, TileOp, TreeInstruction, TreeOp, ValueId};
use clsl_ir::Scalar;

/// What the `gradient` of the result adds to that of the operand at `index`. A tile `is_wild` if it may
/// hold what is no finite number.
pub fn pull_tile(
    m: &mut Maker,
    instruction: &TreeInstruction,
    gradient: ValueId,
    index: usize,
    is_wild: &dyn Fn(ValueId) -> bool,
) -> ValueId {
    let TreeOp::Tile { op, operands, .. } = &instruction.op else { unreachable!("it is of tiles") };
    match op {
        TileOp::Transpose => m.transpose(gradient),
        TileOp::Reduce(reduction, axis) => {
            spread(m, *reduction, *axis, [operands[0], instruction.results[0], gradient])
        }
        TileOp::Multiply if index < 2 => {
            // A gradient may be too large or too small for 16 bits, so these products are made in 32.
            let (mut other, axis) = (m.widen(operands[1 - index]), index);
            if is_wild(operands[1 - index]) {
                // A line of the product that was dropped must not bring in its factor's NaNs.
                let sizes = m.call("ABS", &[gradient]);
                let total = m.reduce(Reduction::Sum, sizes, axis);
                other = formula(m, "(select (= b 0) 0 a)", [other, total]);
            }
            let (turned, zeros) = (m.transpose(other), m.zero(&m.widened(&m.ty(operands[index]))));
            let factors =
                if index == 0 { [gradient, turned, zeros] } else { [turned, gradient, zeros] };
            m.tile_value(TileOp::Multiply, &factors, m.ty(zeros))
        }
        _ => gradient,
    }
}

/// For each element, of tiles that are `a`, `b` and so on to it.
fn formula<const N: usize>(m: &mut Maker, text: &str, tiles: [ValueId; N]) -> ValueId {
    m.map(tiles, |m, elements| {
        let names = ["A", "B", "C", "D"].into_iter().zip(elements);
        names
            .fold(Names::new(Scalar::Float), |all, (name, it)| all.with(name, it))
            .evaluate(m, text)
    })
}

fn spread(
    m: &mut Maker,
    reduction: Reduction,
    axis: usize,
    [tile, result, gradient]: [ValueId; 3],
) -> ValueId {
    match reduction {
        Reduction::Sum => formula(m, "b", [tile, gradient]),
        Reduction::Product => {
            let [others, zeros] =
                ["(select (= a 0) 1 a)", "(float (= a 0))"].map(|it| formula(m, it, [tile]));
            let (others, zeros) =
                (m.reduce(Reduction::Product, others, axis), m.reduce(Reduction::Sum, zeros, axis));
            let text = "(%scaled b (select (= d (float (= a 0))) (/ c (select (= a 0) 1 a)) 0))";
            formula(m, text, [tile, gradient, others, zeros])
        }
        // Of several that are equal, the first takes all.
        Reduction::Max | Reduction::Min => {
            let places = m.map([tile, result], |m, elements| {
                let (is_equal, own, none) =
                    (m.call("=", &elements), m.tile_index(axis), m.uint(u32::MAX));
                m.call("SELECT", &[is_equal, own, none])
            });
            let first = m.reduce(Reduction::Min, places, axis);
            formula(m, "(select (= a b) c 0)", [places, first, gradient])
        }
    }
}
