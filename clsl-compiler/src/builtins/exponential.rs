//! Powers, and logarithms to any base.

use super::arithmetic::reciprocal;
use super::division::is_odd;
use super::geometry::combine;
use super::real::known_float;
use clsl_ir::Op;
use clsl_ir::{Build, Builder, Num};
use std::f64::consts::LOG2_E;

/// The Chebyshev interpolant from 0 to 1/3.
const ARC_TANH: [f64; 4] = [0.333333194, 0.200037807, 0.141183093, 0.134257495];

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
    let series = b.odd_series(ratio, &ARC_TANH);
    let near = b.with_float(Builder::multiply, series, 2.0 * LOG2_E);
    let (is_over_half, is_under_two) =
        (b.with_float(Builder::greater, x, 0.5), b.with(Builder::less, x, 2));
    let is_near = b.and(is_over_half, is_under_two);
    b.select(is_near, near, far)
}

pub fn expt(b: &mut Builder, x: &[Num]) -> Num {
    let (base, power) = (x[0], x[1]);
    if power.scalar.is_float() {
        return float_power(b, base, power);
    }
    let (magnitude, is_inverse) = (b.abs(power).unsigned(), b.is_negative(power));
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

    let (has_sign, is_odd) = (b.has_sign(base), is_odd(b, whole));
    let flips = combine(b, &[is_whole, is_odd, has_sign], Builder::and);
    b.negate_where(flips, magnitude)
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
    let (grows, shrinks) = (b.with(Builder::greater, growth, 0), b.is_negative(growth));
    let [infinity, zero] = [f64::INFINITY, 0.0].map(|value| b.float(size.scalar, value));
    let otherwise = b.select(shrinks, zero, growth);
    b.select(grows, infinity, otherwise)
}
