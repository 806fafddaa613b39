//! Powers, logarithms to any base, and the hyperbolic functions.
//!
//! Vulkan lets a device make the last from `exp` as a textbook does, which loses all of a small
//! operand and overflows on a large one.

use super::arithmetic::{is_negative, negate_where, reciprocal};
use super::division::is_odd;
use super::geometry::combine;
use super::real::{even_series, has_sign, known_float, odd_series, with_float};
use clsl_ir::Op;
use clsl_ir::{Build, Builder, Num};
use std::f64::consts::{E, LOG2_E};

/// Taylor's series, from 0 to 1.
const SINH: [f64; 4] = [1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0, 1.0 / 362880.0];
const COSH: [f64; 5] = [0.5, 1.0 / 24.0, 1.0 / 720.0, 1.0 / 40320.0, 1.0 / 3628800.0];

/// The Chebyshev interpolant from 0 to 5/8.
const TANH: [f64; 5] = [-0.333333284, 0.133327693, -0.0538509078, 0.0209971797, -0.00609671418];
/// The Chebyshev interpolant from 0 to 1/3.
const ARC_TANH: [f64; 4] = [0.333333194, 0.200037807, 0.141183093, 0.134257495];

/// Half of e to the `size`, which is finite as far as it can be, and half of its reciprocal.
fn half_exponentials(b: &mut Builder, size: Num) -> (Num, Num) {
    let lowered = b.precisely(|b| b.with(Builder::subtract, size, 1));
    let negated = b.negate(size);
    let (rising, falling) = (b.apply(Op::Exp, &[lowered]), b.apply(Op::Exp, &[negated]));
    (
        with_float(b, Builder::multiply, rising, E / 2.0),
        with_float(b, Builder::multiply, falling, 0.5),
    )
}

pub fn sinh(b: &mut Builder, x: &[Num]) -> Num {
    let (size, is_negative) = (b.abs(x[0]), is_negative(b, x[0]));
    let (rising, falling) = half_exponentials(b, size);
    let far = b.subtract(rising, falling);
    let (far, near) = (negate_where(b, is_negative, far), odd_series(b, x[0], &SINH));
    let is_far = b.with(Builder::at_least, size, 1);
    b.select(is_far, far, near)
}

pub fn cosh(b: &mut Builder, x: &[Num]) -> Num {
    let size = b.abs(x[0]);
    let (rising, falling) = half_exponentials(b, size);
    let (far, near) = (b.add(rising, falling), even_series(b, size, &COSH));
    let is_far = b.with(Builder::at_least, size, 1);
    b.select(is_far, far, near)
}

pub fn tanh(b: &mut Builder, x: &[Num]) -> Num {
    let (size, is_negative) = (b.abs(x[0]), is_negative(b, x[0]));
    // From here on the result rounds to 1.
    let held = b.with(Builder::min, size, 10);
    let doubled = b.add(held, held);
    let grown = b.apply(Op::Exp, &[doubled]);
    let [one, two] = [1, 2].map(|value| b.number(size.scalar, value));
    let divisor = b.add(grown, one);
    let shortfall = b.divide(two, divisor);
    let far = b.subtract(one, shortfall);
    let (far, near) = (negate_where(b, is_negative, far), odd_series(b, x[0], &TANH));
    let is_far = with_float(b, Builder::at_least, size, 0.625);
    b.select(is_far, far, near)
}

pub fn log_to_base(b: &mut Builder, x: &[Num]) -> Num {
    let (number, base) = (close_log2(b, x[0]), close_log2(b, x[1]));
    b.divide(number, base)
}

/// Between 1/2 and 2 a device's logarithm has an absolute error, which a division would magnify.
fn close_log2(b: &mut Builder, x: Num) -> Num {
    let far = b.apply(Op::Log2, &[x]);
    if b.known(x.id).is_some() {
        return far;
    }
    let (below, above) = (b.with(Builder::subtract, x, 1), b.with(Builder::add, x, 1));
    let ratio = b.divide(below, above);
    let series = odd_series(b, ratio, &ARC_TANH);
    let near = with_float(b, Builder::multiply, series, 2.0 * LOG2_E);
    let (is_over_half, is_under_two) =
        (with_float(b, Builder::greater, x, 0.5), b.with(Builder::less, x, 2));
    let is_near = b.and(is_over_half, is_under_two);
    b.select(is_near, near, far)
}

pub fn expt(b: &mut Builder, x: &[Num]) -> Num {
    let (base, power) = (x[0], x[1]);
    if power.scalar.is_float() {
        return float_power(b, base, power);
    }
    let (magnitude, is_inverse) = (b.abs(power).unsigned(), is_negative(b, power));
    let result = whole_power(b, base, magnitude);
    let inverse = if base.scalar.is_float() {
        reciprocal(b, result)
    } else {
        let size = b.abs(base);
        let is_unit = b.with(Builder::equal, size, 1);
        b.or_zero(is_unit, result)
    };
    b.select(is_inverse, inverse, result)
}

/// By squaring: written out for a constant power, and else in a loop.
fn whole_power(b: &mut Builder, base: Num, power: Num) -> Num {
    let one = b.number(base.scalar, 1);
    let turn = |b: &mut Builder, [product, square, left]: [Num; 3]| {
        let (is_odd, more) =
            (is_odd(b, left), if product == one { square } else { b.multiply(product, square) });
        [
            b.select(is_odd, more, product),
            b.multiply(square, square),
            b.with(Builder::shift_right, left, 1),
        ]
    };
    let start = [one, base, power];
    let turns = match b.known(power.id) {
        Some(power) => u64::BITS - power.leading_zeros(),
        // A length cannot hold a loop.
        None if b.is_specialized(power.id) && b.is_specialized(base.id) => power.bits(),
        None => {
            return b.iterate(false, &start, |b, state, done| {
                let goes_on = b.with(Builder::unequal, state[2], 0);
                b.exit_unless(goes_on, done);
                turn(b, [state[0], state[1], state[2]]).to_vec()
            })[0];
        }
    };
    (0..turns).fold(start, |state, _| turn(b, state))[0]
}

/// As IEEE 754's `pow`. GLSL's is only sure of a finite base above 0 and a finite power.
fn float_power(b: &mut Builder, base: Num, power: Num) -> Num {
    // A few products are both quicker and closer.
    if let Some(whole) = known_float(b, power).filter(|power| [1.0, 2.0, 3.0, 4.0].contains(power))
        && b.known(base.id).is_none()
    {
        let whole = b.uint(whole as u32);
        return whole_power(b, base, whole);
    }
    let (one, size, whole) = (b.number(base.scalar, 1), b.abs(base), b.apply(Op::Trunc, &[power]));
    let is_whole = b.equal(whole, power);
    // A negative base to any other power has no real value. It stays for the checked device to find.
    let usable = b.select(is_whole, size, base);

    let (infinity, power_size) = (b.float(base.scalar, f64::INFINITY), b.abs(power));
    let tests =
        [b.with(Builder::greater, size, 0), b.less(size, infinity), b.less(power_size, infinity)];
    let is_ordinary = combine(b, &tests, Builder::and);
    let (ordinary, limit) = (b.apply(Op::Pow, &[usable, power]), limit_of_power(b, size, power));
    let magnitude = b.select(is_ordinary, ordinary, limit);
    let (is_of_one, is_empty) = (b.equal(usable, one), b.with(Builder::equal, power, 0));
    let is_one = b.or(is_of_one, is_empty);
    let magnitude = b.select(is_one, one, magnitude);

    let (has_sign, is_odd) = (has_sign(b, base), is_odd(b, whole));
    let flips = combine(b, &[is_whole, is_odd, has_sign], Builder::and);
    negate_where(b, flips, magnitude)
}

/// Infinity, 0 or NaN: the power where `size` is 0, or either operand is not finite.
fn limit_of_power(b: &mut Builder, size: Num, power: Num) -> Num {
    if known_float(b, power).is_some_and(|power| power > 0.0 && power.is_finite()) {
        return size;
    }
    let growth = b.precisely(|b| {
        let excess = b.with(Builder::subtract, size, 1);
        b.multiply(excess, power)
    });
    let (grows, shrinks) = (b.with(Builder::greater, growth, 0), is_negative(b, growth));
    let [infinity, zero] = [f64::INFINITY, 0.0].map(|value| b.float(size.scalar, value));
    let otherwise = b.select(shrinks, zero, growth);
    b.select(grows, infinity, otherwise)
}
