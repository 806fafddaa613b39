//! Keeps a table of floats as their bits, if one of them has no literal in WGSL.

use crate::build::Edit;
use crate::code::{Function, Kind, Op, float_bits, float_value};

/// Whether a literal surely gives the float of this width with these bits. WGSL refuses infinities
/// and NaNs, and may lose a subnormal or the sign of 0.
pub fn has_literal(bits: u64, width: u8) -> bool {
    let magnitude = bits & !(1 << (width - 1));
    let least_normal = 1 << float_bits(f64::INFINITY, width).trailing_zeros();
    bits == 0 || (magnitude >= least_normal && float_value(bits, width).is_finite())
}

pub fn run(function: &mut Function) {
    let mut floats = Vec::new();
    for variable in &mut function.variables {
        let element = variable.element;
        let is_changed = element.kind == Kind::Float
            && !variable.contents.iter().all(|bits| has_literal(*bits, element.bits));
        if is_changed {
            variable.element = element.as_integer();
        }
        floats.push(is_changed.then_some(element));
    }
    if floats.iter().all(Option::is_none) {
        return;
    }
    function.edit(&mut |b, instruction| {
        let Some(pointer) = instruction.target else { return Edit::Keep };
        let Some(float) = floats[pointer.variable.0 as usize] else { return Edit::Keep };
        let bits = b.load(pointer);
        Edit::Replace(b.pure(Op::Bitcast, float, &[bits]))
    });
}
