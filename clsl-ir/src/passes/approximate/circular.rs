//! The sine and its kin.
//!
//! Vulkan promises nothing of a sine outside ±π, and only 11 bits of an inverse. Each series is the
//! Chebyshev interpolant on its range, and is within a fifth of the last place.

use crate::build::{Build, Builder, Num};
use crate::code::{Op, Ty};
use crate::interface::Scalar;
use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// From 0 to 1.
const ARC_TANGENT: [f64; 9] = [
    -0.333333313,
    0.199997395,
    -0.142785683,
    0.110337645,
    -0.0865688026,
    0.0625016913,
    -0.0358715393,
    0.0135077713,
    -0.00238699722,
];

/// From 0 to a half.
const ARC_SINE: [f64; 5] = [0.166666731, 0.0749885514, 0.0450013801, 0.0265545417, 0.0380850248];

/// The bits of 1/2π, from the word before the point.
const TURNS_IN_A_RADIAN: [u32; 7] =
    [0, 0x28BE60DB, 0x9391054A, 0x7F09D5F4, 0x7D4D3770, 0x36D8A566, 0x4F10E410];

/// The device's `function`, of the same angle within ±π.
pub fn periodic(b: &mut Builder, function: Op, operands: &[Num]) -> Num {
    let angle = b.precisely(|b| within_one_turn(b, operands[0]));
    b.apply(function, &[angle])
}

/// Cody and Waite's reduction, good to 2^-20 up to its limit.
fn within_one_turn(b: &mut Builder, x: Num) -> Num {
    const LIMIT: f64 = 32768.0;
    // It has so few bits that its multiples are exact.
    const HEAD: f64 = 6.28125;
    let turns = b.with_float(Builder::multiply, x, 1.0 / TAU);
    let whole = b.apply(Op::RoundEven, &[turns]);
    let rest = [HEAD, TAU - HEAD].iter().fold(x, |rest, part| {
        let part = b.float(x.scalar, -part);
        b.apply(Op::Fma, &[whole, part, rest])
    });
    let (size, rest_size) = (b.abs(x), b.abs(rest));
    let is_modest = b.with_float(Builder::less, size, LIMIT);
    // Close to half a turn, `whole` can be the wrong neighbour.
    let is_within = b.with_float(Builder::at_most, rest_size, PI);
    let is_reduced = b.and(is_modest, is_within);
    b.choose(is_reduced.id, |b, is_reduced| vec![if is_reduced { rest } else { far_angle(b, x) }])
        [0]
}

/// Payne and Hanek's reduction, for a magnitude over 1: the significand, times those 64 bits of 1/2π
/// that the exponent puts just after the point, is the part of a turn.
fn far_angle(b: &mut Builder, x: Num) -> Num {
    let size = b.abs(x);
    let bits = b.bits_of(size);
    let fraction = b.with(Builder::and, bits, 0x7F_FFFF);
    let significand = b.with(Builder::or, fraction, 0x80_0000);
    let exponent = b.with(Builder::shift_right, bits, 23);
    // Less the bias and the significand's 23 places, plus the table's first word.
    let place = b.with(Builder::subtract, exponent, 127 + 23 - 32);

    let mut words = [0, 1, 2].map(|index| b.uint(TURNS_IN_A_RADIAN[index]));
    for (start, later) in TURNS_IN_A_RADIAN.windows(3).enumerate().skip(1) {
        let is_reached = b.with(Builder::at_least, place, 32 * start as i128);
        for (word, later) in words.iter_mut().zip(later) {
            let later = b.uint(*later);
            *word = b.select(is_reached, later, *word);
        }
    }
    let shift = b.with(Builder::and, place, 31);
    let complement = b.with(Builder::xor, shift, 31);
    let [high, low] = [0, 1].map(|index| {
        // In two steps, since a shift by 32 is undefined.
        let next = b.with(Builder::shift_right, words[index + 1], 1);
        let (own, next) = (b.shift_left(words[index], shift), b.shift_right(next, complement));
        b.or(own, next)
    });

    let carried = Num { id: b.pure(Op::UMulHigh, Ty::WORD, &[significand.id, low.id]), ..low };
    let product = b.multiply(significand, high);
    let part = b.add(product, carried);
    let part = b.compute(Op::SToFloat, Scalar::Float, &[part.id]);
    let angle = b.with_float(Builder::multiply, part, libm::scalbn(TAU, -32));
    let is_negative = b.is_negative(x);
    let angle = b.negate_where(is_negative, angle);
    let (is_finite, nan) =
        (b.with_float(Builder::less, size, f64::INFINITY), b.float(x.scalar, f64::NAN));
    b.select(is_finite, angle, nan)
}

/// `whole` less `angle` where `test` holds, and else `angle`.
fn mirror_where(b: &mut Builder, test: Num, whole: f64, angle: Num) -> Num {
    let whole = b.float(angle.scalar, whole);
    let mirrored = b.subtract(whole, angle);
    b.select(test, mirrored, angle)
}

/// Whether `x` is beyond ±1/2; and if so the arc cosine of its magnitude, or else its arc sine.
fn nearer_arc(b: &mut Builder, x: Num) -> (Num, Num) {
    let (size, one) = (b.abs(x), b.number(x.scalar, 1));
    let is_steep = b.with_float(Builder::greater, size, 0.5);
    let gap = b.subtract(one, size);
    let half_gap = b.with_float(Builder::multiply, gap, 0.5);
    let half_chord = b.apply(Op::Sqrt, &[half_gap]);
    let sine = b.select(is_steep, half_chord, x);
    let arc = b.odd_series(sine, &ARC_SINE);
    let doubled = b.add(arc, arc);
    (is_steep, b.select(is_steep, doubled, arc))
}

pub fn arc_sine(b: &mut Builder, x: &[Num]) -> Num {
    let (is_steep, arc) = nearer_arc(b, x[0]);
    let angle = mirror_where(b, is_steep, FRAC_PI_2, arc);
    let is_low = b.with_float(Builder::less, x[0], -0.5);
    b.negate_where(is_low, angle)
}

pub fn arc_cosine(b: &mut Builder, x: &[Num]) -> Num {
    let (is_steep, arc) = nearer_arc(b, x[0]);
    let is_shallow = b.not(is_steep);
    let angle = mirror_where(b, is_shallow, FRAC_PI_2, arc);
    let is_low = b.with_float(Builder::less, x[0], -0.5);
    mirror_where(b, is_low, PI, angle)
}

/// The angle of the point (`x`, `y`), with C's values for zeros and infinities. `x` is 1 if it is left out.
pub fn arc_tangent(b: &mut Builder, operands: &[Num]) -> Num {
    let y = operands[0];
    let x = operands.get(1).copied().unwrap_or_else(|| b.number(y.scalar, 1));
    let (rise, run) = (b.abs(y), b.abs(x));
    let is_steep = b.greater(rise, run);
    let (lesser, greater) = (b.select(is_steep, run, rise), b.select(is_steep, rise, run));
    let slope = b.precisely(|b| slope(b, lesser, greater));
    let angle = b.odd_series(slope, &ARC_TANGENT);
    let angle = mirror_where(b, is_steep, FRAC_PI_2, angle);
    let (is_behind, is_below) = (b.has_sign(x), b.has_sign(y));
    let angle = mirror_where(b, is_behind, PI, angle);
    b.negate_where(is_below, angle)
}

/// `lesser` over `greater`: 0 of two zeros, and 1 of two infinities.
fn slope(b: &mut Builder, lesser: Num, greater: Num) -> Num {
    // Vulkan's division is only sure of a divisor up to 2^126.
    let is_huge = b.with_float(Builder::greater, greater, 1e30);
    let [quarter, one] = [0.25, 1.0].map(|value| b.float(lesser.scalar, value));
    let scale = b.select(is_huge, quarter, one);
    let (top, bottom) = (b.multiply(lesser, scale), b.multiply(greater, scale));
    let ratio = b.divide(top, bottom);
    let (are_equal, is_positive) = (b.equal(lesser, greater), b.with(Builder::greater, lesser, 0));
    let of_equals = b.or_zero(is_positive, one);
    b.select(are_equal, of_equals, ratio)
}
