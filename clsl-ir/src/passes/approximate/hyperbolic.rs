//! The hyperbolic functions.
//!
//! Vulkan lets a device make them from `exp` as a textbook does, which loses all of a small operand and
//! overflows on a large one.

use crate::build::{Builder, Num};
use crate::code::Op;
use std::f64::consts::E;

/// Taylor's series, from 0 to 1.
const SINH: [f64; 4] = [1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0, 1.0 / 362880.0];
const COSH: [f64; 5] = [0.5, 1.0 / 24.0, 1.0 / 720.0, 1.0 / 40320.0, 1.0 / 3628800.0];

/// The Chebyshev interpolant from 0 to 5/8.
const TANH: [f64; 5] = [-0.333333284, 0.133327693, -0.0538509078, 0.0209971797, -0.00609671418];

/// Half of e to the `size`, which is finite as far as it can be, and half of its reciprocal.
fn half_exponentials(b: &mut Builder, size: Num) -> (Num, Num) {
    let lowered = b.precisely(|b| b.with(Builder::subtract, size, 1));
    let negated = b.negate(size);
    let (rising, falling) = (b.apply(Op::Exp, &[lowered]), b.apply(Op::Exp, &[negated]));
    (
        b.with_float(Builder::multiply, rising, E / 2.0),
        b.with_float(Builder::multiply, falling, 0.5),
    )
}

pub fn sinh(b: &mut Builder, x: &[Num]) -> Num {
    let (size, is_negative) = (b.abs(x[0]), b.is_negative(x[0]));
    let (rising, falling) = half_exponentials(b, size);
    let far = b.subtract(rising, falling);
    let (far, near) = (b.negate_where(is_negative, far), b.odd_series(x[0], &SINH));
    let is_far = b.with(Builder::at_least, size, 1);
    b.select(is_far, far, near)
}

pub fn cosh(b: &mut Builder, x: &[Num]) -> Num {
    let size = b.abs(x[0]);
    let (rising, falling) = half_exponentials(b, size);
    let (far, near) = (b.add(rising, falling), b.even_series(size, &COSH));
    let is_far = b.with(Builder::at_least, size, 1);
    b.select(is_far, far, near)
}

pub fn tanh(b: &mut Builder, x: &[Num]) -> Num {
    let (size, is_negative) = (b.abs(x[0]), b.is_negative(x[0]));
    // From here on the result rounds to 1.
    let held = b.with(Builder::min, size, 10);
    let doubled = b.add(held, held);
    let grown = b.apply(Op::Exp, &[doubled]);
    let [one, two] = [1, 2].map(|value| b.number(size.scalar, value));
    let divisor = b.add(grown, one);
    let shortfall = b.divide(two, divisor);
    let far = b.subtract(one, shortfall);
    let (far, near) = (b.negate_where(is_negative, far), b.odd_series(x[0], &TANH));
    let is_far = b.with_float(Builder::at_least, size, 0.625);
    b.select(is_far, far, near)
}
