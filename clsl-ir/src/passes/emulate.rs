//! Spells out the operations for which a device has no instruction that is right.

use crate::build::{Builder, Edit, Num};
use crate::code::{Function, Op};
use crate::interface::Scalar;

bitflags::bitflags! {
    /// Instructions that a shader never needs, and gains from where a device has them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Instructions: u8 {
        /// [`Op::PackedDot`].
        const PACKED_DOT = 1 << 0;
    }
}

impl Instructions {
    fn of(op: Op) -> Instructions {
        match op {
            Op::PackedDot(_) => Instructions::PACKED_DOT,
            _ => Instructions::empty(),
        }
    }

    /// Those of these that `function` has a use for.
    pub fn used_by(self, function: &Function) -> Instructions {
        self.iter().filter(|kind| function.any(|it| Instructions::of(it.op) == *kind)).collect()
    }
}

/// Leaves the operations that the device has, which are `native`.
pub fn run(function: &mut Function, native: Instructions) {
    // `VK_KHR_shader_bfloat16` lets a driver round toward zero, as NVIDIA's does.
    let is_left = |op| op != Op::ToBfloat && native.contains(Instructions::of(op));
    if !function.any(|it| !is_left(it.op)) {
        return;
    }
    function.edit(&mut |b, instruction| match (instruction.op, &instruction.operands[..]) {
        (op, _) if is_left(op) => Edit::Keep,
        (Op::ToBfloat, &[id]) => Edit::Replace(to_bfloat(b, Num { id, scalar: Scalar::Float }).id),
        (Op::PackedDot(signed), &[x, y]) => {
            Edit::Replace(packed_dot(b, [x, y].map(Num::word), signed).id)
        }
        _ => Edit::Keep,
    });
}

/// On the bits alone, since a device may flush a subnormal or assume that there is no NaN.
fn to_bfloat(b: &mut Builder, x: Num) -> Num {
    let bits = b.bits_of(x);
    let high = b.with(Builder::shift_right, bits, 16);
    let odd = b.with(Builder::and, high, 1);
    let nudge = b.with(Builder::add, odd, 0x7FFF);
    let nudged = b.add(bits, nudge);
    let rounded = b.with(Builder::shift_right, nudged, 16);
    let size = b.with(Builder::and, bits, 0x7FFF_FFFF);
    let (is_nan, quiet) =
        (b.with(Builder::greater, size, 0x7F80_0000), b.with(Builder::or, high, 0x40));
    b.select(is_nan, quiet, rounded)
}

fn packed_dot(b: &mut Builder, words: [Num; 2], signed: u32) -> Num {
    (0..4).fold(b.uint(0), |sum, byte| {
        let [x, y] = [0, 1].map(|which| {
            let top = b.with(Builder::shift_left, words[which as usize], 24 - 8 * byte);
            b.with(Builder::shift_right, if which < signed { top.signed() } else { top }, 24)
        });
        let product = b.multiply(x, y);
        b.add(sum, product)
    })
}
