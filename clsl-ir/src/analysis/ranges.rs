//! How large an integer can be. The builder follows this through a function as it is made, to leave
//! out the range checks and the guards that cannot fail.

use crate::code::{Kind, Op, Ty};

/// What is known of an integer, read as unsigned.
#[derive(Clone, Copy)]
pub struct Range {
    pub most: u64,
    /// Whether it is always just that.
    pub is_exact: bool,
}

/// The greatest that an operation's result can be, given the range of each operand.
pub fn bound(op: Op, ty: Ty, operand: &dyn Fn(usize) -> Range) -> u64 {
    let all = ty.mask();
    if ty.kind != Kind::Int || ty.width != 1 {
        return all;
    }
    let most = |index| operand(index).most;
    let known = |index| Some(operand(index)).filter(|range| range.is_exact).map(|range| range.most);
    let derived = match op {
        Op::IAdd => most(0).checked_add(most(1)),
        Op::IMul => most(0).checked_mul(most(1)),
        Op::UDiv => Some(most(0) / known(1).unwrap_or(1).max(1)),
        Op::URem => Some(most(0).min(most(1).saturating_sub(1))),
        Op::And | Op::UMin => Some(most(0).min(most(1))),
        Op::Or | Op::Xor => u64::MAX.checked_shr((most(0) | most(1)).leading_zeros()),
        Op::UShiftRight => most(0).checked_shr(known(1).unwrap_or(0) as u32),
        Op::ShiftLeft if most(1) < 64 => most(0).checked_mul(1 << most(1)),
        Op::Select => Some(most(1).max(most(2))),
        Op::UMax => Some(most(0).max(most(1))),
        Op::SMax if most(0).min(most(1)) <= all >> 1 => Some(all >> 1),
        Op::UResize => Some(most(0)),
        Op::BitCount => Some(32),
        _ => None,
    };
    derived.map_or(all, |derived| derived.min(all))
}
