//! Makes the float functions that drivers may do badly out of steps that Vulkan bounds.
//!
//! They are the sine, the cosine and the tangent outside ±π, their inverses, and the hyperbolic
//! functions. The compiler asks for them only of 32-bit floats. `docs/numbers.md` gives their errors.

mod circular;
mod hyperbolic;

use crate::build::{Builder, Edit, Num};
use crate::code::{Function, Op};
use crate::interface::Scalar;

fn approximation(op: Op) -> Option<fn(&mut Builder, &[Num]) -> Num> {
    Some(match op {
        Op::Sin => |b, x| circular::periodic(b, Op::Sin, x),
        Op::Cos => |b, x| circular::periodic(b, Op::Cos, x),
        Op::Tan => |b, x| circular::periodic(b, Op::Tan, x),
        Op::Asin => circular::arc_sine,
        Op::Acos => circular::arc_cosine,
        Op::Atan | Op::Atan2 => circular::arc_tangent,
        Op::Sinh => hyperbolic::sinh,
        Op::Cosh => hyperbolic::cosh,
        Op::Tanh => hyperbolic::tanh,
        _ => return None,
    })
}

/// What to add for `op` to a count of instructions. It is an eighth of what `op` may become, which is
/// enough to keep a module of the greatest size within SPIR-V's limit on ids.
pub fn approximation_size(op: Op) -> usize {
    if approximation(op).is_some() { 8 } else { 0 }
}

pub fn run(function: &mut Function) {
    if !function.any(|instruction| approximation(instruction.op).is_some()) {
        return;
    }
    function.edit(&mut |b, instruction| {
        let Some(approximate) = approximation(instruction.op) else { return Edit::Keep };
        let float = |id: &_| Num { id: *id, scalar: Scalar::Float };
        let operands = Vec::from_iter(instruction.operands.iter().map(float));
        Edit::Replace(approximate(b, &operands).id)
    });
}
