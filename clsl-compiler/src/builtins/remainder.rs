//! The whole quotient and exact remainder of two `:float`s or `:double`s that are not negative.
//!
//! The remainder of two floats is always a float, so each step here is arranged not to round.

use super::arithmetic::is_negative;
use super::real::{
    digits, is_moderate, known_float, moderate_exponent, power_of_two, ratio, usually, with_float,
};
use crate::machine::{Build, Builder, Num};
use clsl_ir::Scalar;
use rspirv::spirv::{GlslStd450Op as Glsl, Op};

/// Where [`Truncated::count`] stops: the magnitude of the least `:int`.
pub const FULL_COUNT: i128 = 1 << 31;

/// The most bits of a quotient that one division finds. Vulkan's, even of doubles, is good to 20.
const MOST_BITS: i32 = 19;

pub struct Truncated {
    /// Exact while its type holds every whole number.
    pub quotient: Num,
    pub remainder: Num,
    /// The quotient as a `:uint`, if one was asked for and the float may be too coarse for it.
    pub count: Option<Num>,
}

/// A float that is `significand`, from 1 to below 2, times both `factors`, or times 2 to `exponent`
/// less the type's bias.
struct Parts {
    significand: Num,
    factors: [Num; 2],
    exponent: Num,
}

pub fn truncate_floats(b: &mut Builder, size: Num, unit: Num, wants_count: bool) -> Truncated {
    let (is_moderate, unit_bits) = (is_moderate(b, unit), significant_bits(b, unit));
    if unit_bits == Some(1) && b.known(is_moderate.id) == Some(1) {
        return b.precisely(|b| by_power_of_two(b, size, unit));
    }
    // A constant divisor of few bits leaves more of them for the quotient.
    let spare_bits = unit_bits.map_or(0, |bits| digits(size.scalar) - bits);
    let reach = power_of_two(b, size.scalar, spare_bits.clamp(step_bits(size.scalar), MOST_BITS));
    let limit = b.multiply(unit, reach);
    let is_near = b.less(size, limit);
    let is_short = b.and(is_near, is_moderate);
    let counts = wants_count && size.scalar == Scalar::Float;
    let results = b.precisely(|b| {
        usually(b, &[size, unit], is_short, |b, is_short| {
            if !is_short {
                return long_division(b, size, unit, counts);
            }
            let (quotient, remainder) = short_division(b, size, unit);
            [quotient, remainder].into_iter().chain(counts.then(|| to_word(b, quotient))).collect()
        })
    });
    Truncated { quotient: results[0], remainder: results[1], count: results.get(2).copied() }
}

/// The bits of a quotient that [`short_division`] finds for any divisor.
fn step_bits(scalar: Scalar) -> i32 {
    (digits(scalar) / 2).min(MOST_BITS)
}

/// From the highest set bit of a constant's significand to its lowest.
fn significant_bits(b: &Builder, x: Num) -> Option<i32> {
    let (bits, digits) = (b.known(x.id)?, digits(x.scalar));
    Some(digits - (bits.trailing_zeros() as i32).min(digits - 1))
}

fn to_word(b: &mut Builder, whole: Num) -> Num {
    b.core(Op::ConvertFToU, Scalar::Uint, &[whole.id])
}

fn by_power_of_two(b: &mut Builder, size: Num, unit: Num) -> Truncated {
    let one = b.number(size.scalar, 1);
    let inverse = b.divide(one, unit);
    let ratio = b.multiply(size, inverse);
    let quotient = b.glsl(Glsl::Floor, &[ratio]);
    let mut taken = b.multiply(quotient, unit);
    if known_float(b, unit) < Some(1.0) {
        // The ratio may have overflowed. If it is this large, it is whole.
        let coarse = power_of_two(b, size.scalar, digits(size.scalar));
        let is_whole = b.at_least(ratio, coarse);
        taken = b.select(is_whole, size, taken);
    }
    Truncated { quotient, remainder: b.subtract(size, taken), count: None }
}

/// For a moderate `unit` and a small quotient. The guess is right or 1 too large. It is taken away by
/// halves of `unit`, whose products with it are exact.
fn short_division(b: &mut Builder, size: Num, unit: Num) -> (Num, Num) {
    let over_one = b.float(size.scalar, 1.0 + libm::scalbn(1.0, -21));
    let inverse = b.divide(over_one, unit);
    let ratio = b.multiply(size, inverse);
    let guess = b.glsl(Glsl::Floor, &[ratio]);
    let high = high_half(b, unit);
    let mut left = size;
    for half in [high, b.subtract(unit, high)] {
        if b.known(half.id) != Some(0) {
            let product = b.multiply(guess, half);
            left = b.subtract(left, product);
        }
    }
    let is_over = is_negative(b, left);
    let (fewer, restored) = (b.with(Builder::subtract, guess, 1), b.add(left, unit));
    (b.select(is_over, fewer, guess), b.select(is_over, restored, left))
}

/// The first 12 bits of a `:float`, or 21 of a `:double`.
fn high_half(b: &mut Builder, x: Num) -> Num {
    let mut words = b.words_of(x);
    words[0] = b.with(Builder::and, words[0], if x.bits() == 64 { 0 } else { !0xFFF });
    b.join_words(&words, x.scalar)
}

/// For any operands: the quotient, the remainder and, if it `counts`, the count. It divides their
/// significands, bringing down a few zeros at a time.
fn long_division(b: &mut Builder, size: Num, unit: Num, counts: bool) -> Vec<Num> {
    let is_finite = with_float(b, Builder::less, size, f64::INFINITY);
    let (is_positive, goes_in) = (b.with(Builder::greater, unit, 0), b.at_most(unit, size));
    let is_ordinary = b.and(is_finite, is_positive);
    let is_ordinary = b.and(is_ordinary, goes_in);

    let (top, bottom) = (parts(b, size), parts(b, unit));
    let zeros = b.subtract(top.exponent, bottom.exponent);
    let (goes_once, one) =
        (b.at_least(top.significand, bottom.significand), b.number(size.scalar, 1));
    let (first, taken) = (b.or_zero(goes_once, one), b.or_zero(goes_once, bottom.significand));
    let mut state = vec![b.or_zero(is_ordinary, zeros), first, b.subtract(top.significand, taken)];
    state.extend(counts.then(|| to_word(b, first)));
    // Constants take their turns here, and so fold.
    while b.known(state[0].id).is_some_and(|zeros| zeros > 0) {
        state = bring_down(b, &state, bottom.significand);
    }
    if b.known(state[0].id).is_none() {
        state = b.iterate(false, &state, |b, state, done| {
            let goes_on = b.with(Builder::unequal, state[0], 0);
            b.exit_unless(goes_on, done);
            bring_down(b, state, bottom.significand)
        });
    }
    let remainder = bottom.factors.iter().fold(state[2], |left, factor| b.multiply(left, *factor));

    // Otherwise the quotient is 0, infinite or NaN.
    let (is_less, ratio) = (b.less(size, unit), ratio(b, size, unit));
    let [zero, nan] = [0.0, f64::NAN].map(|value| b.float(size.scalar, value));
    let (odd_quotient, odd_remainder) =
        (b.select(is_less, zero, ratio), b.select(is_less, size, nan));
    let mut results = vec![
        b.select(is_ordinary, state[1], odd_quotient),
        b.select(is_ordinary, remainder, odd_remainder),
    ];
    if counts {
        let (is_endless, full) =
            (b.greater(odd_quotient, zero), b.number(Scalar::Uint, FULL_COUNT));
        let odd_count = b.or_zero(is_endless, full);
        results.push(b.select(is_ordinary, state[3], odd_count));
    }
    results
}

/// One turn of long division. The state is the zeros left, the quotient, the remainder and any count.
fn bring_down(b: &mut Builder, state: &[Num], unit: Num) -> Vec<Num> {
    let step = b.with(Builder::min, state[0], step_bits(unit.scalar).into());
    let one = b.uint(1);
    let base = b.shift_left(one, step);
    let scale = b.core(Op::ConvertUToF, unit.scalar, &[base.id]);
    let (raised, quotient) = (b.multiply(state[2], scale), b.multiply(state[1], scale));
    let (digit, remainder) = short_division(b, raised, unit);
    let mut next = vec![b.subtract(state[0], step), b.add(quotient, digit), remainder];
    if let Some(&count) = state.get(3) {
        let full = b.number(Scalar::Uint, FULL_COUNT);
        let (room, raised, digit) =
            (b.shift_right(full, step), b.shift_left(count, step), to_word(b, digit));
        let (fits, more) = (b.less(count, room), b.add(raised, digit));
        next.push(b.select(fits, more, full));
    }
    next
}

/// By words, so that a `:double` needs no 64-bit integers. Any bits give a significand in range.
fn parts(b: &mut Builder, x: Num) -> Parts {
    // A subnormal has no exponent until it is lifted.
    let lift = moderate_exponent(x.scalar);
    let [down, one, up] = [-lift, 0, lift].map(|exponent| power_of_two(b, x.scalar, exponent));
    let is_tiny = b.less(x, down);
    let (lifter, lowerer) = (b.select(is_tiny, up, one), b.select(is_tiny, down, one));
    let lifted = b.multiply(x, lifter);

    let (mut words, mut power) = (b.words_of(lifted), b.words_of(one));
    let (top, fraction_bits) = (words.len() - 1, (digits(x.scalar) - 1) % 32);
    let field = b.with(Builder::shift_right, words[top], fraction_bits.into());
    let fraction = b.with(Builder::and, words[top], (1 << fraction_bits) - 1);
    words[top] = b.or(fraction, power[top]);
    power[top] = b.with(Builder::shift_left, field, fraction_bits.into());
    let lift = b.uint(lift as u32);
    let lift = b.or_zero(is_tiny, lift);
    Parts {
        significand: b.join_words(&words, x.scalar),
        factors: [b.join_words(&power, x.scalar), lowerer],
        exponent: b.subtract(field, lift),
    }
}
