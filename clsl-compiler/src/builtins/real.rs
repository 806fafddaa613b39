//! Steps that the functions of floats share.
//!
//! Those functions assume no more than Vulkan promises: a result may round either way, a quotient may
//! be 2.5 units off, `Fma` may round twice, and a subnormal may become 0.

use super::conversion::convert;
use clsl_ir::Op;
use clsl_ir::Scalar;
use clsl_ir::{Build, Builder, Num};

/// The bits in a float type's significand.
pub fn digits(scalar: Scalar) -> i32 {
    match scalar {
        Scalar::Half => 11,
        Scalar::Float => 24,
        _ => 53,
    }
}

/// A `:float` or `:double` is moderate from 2 to minus this power up to 2 to this power. There it can be
/// split or inverted with room to spare, and one factor of that size brings any other into the range.
pub fn moderate_exponent(scalar: Scalar) -> i32 {
    if scalar == Scalar::Double { 767 } else { 95 }
}

pub fn power_of_two(b: &mut Builder, scalar: Scalar, exponent: i32) -> Num {
    b.float(scalar, libm::scalbn(1.0, exponent))
}

/// The greatest float below 1.
pub fn below_one(b: &mut Builder, scalar: Scalar) -> Num {
    b.float(scalar, 1.0 - libm::scalbn(1.0, -digits(scalar)))
}

/// The value of a `:float` or `:double` that is a constant.
pub fn known_float(b: &Builder, x: Num) -> Option<f64> {
    let bits = b.known(x.id)?;
    Some(if x.bits() == 64 { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() })
}

/// Of a `size` that is not negative. A NaN is not moderate.
pub fn is_moderate(b: &mut Builder, size: Num) -> Num {
    let exponent = moderate_exponent(size.scalar);
    let [least, most] = [-exponent, exponent].map(|end| power_of_two(b, size.scalar, end));
    let (is_large_enough, is_small_enough) = (b.at_least(size, least), b.at_most(size, most));
    b.and(is_large_enough, is_small_enough)
}

/// Of `:float`s or `:double`s. lavapipe gives anything for a division by the constant 0.
pub fn ratio(b: &mut Builder, x: Num, divisor: Num) -> Num {
    match known_float(b, divisor) {
        Some(zero) if zero == 0.0 => b.with_float(Builder::multiply, x, zero.recip()),
        _ => b.divide(x, divisor),
    }
}

/// A `:half` as a `:float`, and any other number as it is.
pub fn widen(b: &mut Builder, x: Num) -> Num {
    if x.scalar == Scalar::Half { convert(b, x, Scalar::Float) } else { x }
}

pub fn widen_all(b: &mut Builder, numbers: &[Num]) -> Vec<Num> {
    numbers.iter().map(|x| widen(b, *x)).collect()
}

/// `function` of `operands`, with a `:half` worked as a `:float` and rounded once. A `:float` holds any
/// step that the `:half`s lead to, and Vulkan asks far more of its functions.
pub fn widened(
    b: &mut Builder,
    operands: &[Num],
    function: impl FnOnce(&mut Builder, &[Num]) -> Num,
) -> Num {
    let wide = widen_all(b, operands);
    let result = function(b, &wide);
    convert(b, result, operands[0].scalar)
}

/// One of the IR's own functions.
pub fn native(b: &mut Builder, function: Op, operands: &[Num]) -> Num {
    b.size += clsl_ir::passes::approximation_size(function);
    widened(b, operands, |b, x| b.apply(function, x))
}

/// What `arm(b, is_usual)` makes of `operands`, by a branch, so that only rare ones pay for the long way.
pub fn usually(
    b: &mut Builder,
    operands: &[Num],
    is_usual: Num,
    arm: impl FnMut(&mut Builder, bool) -> Vec<Num>,
) -> Vec<Num> {
    let is_usual = b.apply(Op::Freeze, &[is_usual]);
    let results = b.choose(is_usual.id, arm);
    if !operands.iter().all(|x| b.is_static(x.id)) {
        return results;
    }
    // What is made of `&constant`s can count the turns of an unrolled loop.
    let keep_static = |result: Num| {
        let variable = b.local(result.scalar.into());
        b.store(variable, result.id);
        Num { id: b.load_static(variable), ..result }
    };
    results.into_iter().map(keep_static).collect()
}
