//! Exact division of floats that are not negative: in one step for a small quotient, and the long way
//! for any.

use super::real::{digits, moderate_exponent, power_of_two, ratio};
use clsl_ir::Op;
use clsl_ir::Scalar;
use clsl_ir::{Build, Builder, Num, Ty};

/// Where a quotient that is counted in a `:uint` stops: the magnitude of the least `:int`.
pub const FULL_COUNT: i128 = 1 << 31;

/// The most bits of a quotient that one division finds. Vulkan's, even of doubles, is good to 20.
pub const MOST_BITS: i32 = 19;

/// What makes a `:float`'s significand a whole number.
const WHOLE: f64 = (1 << 23) as f64;

/// A float that is `significand`, from 1 to below 2, times both `factors`, or times 2 to `exponent`
/// less the type's bias.
struct Parts {
    significand: Num,
    factors: [Num; 2],
    exponent: Num,
}

/// The bits of a quotient that [`short_division`] finds for any divisor.
pub fn step_bits(scalar: Scalar) -> i32 {
    (digits(scalar) / 2).min(MOST_BITS)
}

pub fn to_word(b: &mut Builder, whole: Num) -> Num {
    b.compute(Op::FloatToU, Scalar::Uint, &[whole.id])
}

fn to_float(b: &mut Builder, word: Num) -> Num {
    b.compute(Op::UToFloat, Scalar::Float, &[word.id])
}

/// For a moderate `unit` and a small quotient. The guess is right or 1 too large. It is taken away by
/// halves of `unit`, whose products with it are exact.
pub fn short_division(b: &mut Builder, size: Num, unit: Num) -> (Num, Num) {
    let over_one = b.float(size.scalar, 1.0 + libm::scalbn(1.0, -21));
    let inverse = b.divide(over_one, unit);
    let ratio = b.multiply(size, inverse);
    let guess = b.apply(Op::Floor, &[ratio]);
    let high = high_half(b, unit);
    let mut left = size;
    for half in [high, b.subtract(unit, high)] {
        if b.known(half.id) != Some(0) {
            let product = b.multiply(guess, half);
            left = b.subtract(left, product);
        }
    }
    let is_over = b.is_negative(left);
    let (fewer, restored) = (b.with(Builder::subtract, guess, 1), b.add(left, unit));
    (b.select(is_over, fewer, guess), b.select(is_over, restored, left))
}

/// The first 12 bits of a `:float`, or 21 of a `:double`.
fn high_half(b: &mut Builder, x: Num) -> Num {
    let mut words = b.words_of(x);
    words[0] = b.with(Builder::and, words[0], if x.bits() == 64 { 0 } else { !0xFFF });
    b.join_words(&words, x.scalar)
}

/// For any operands: the quotient, the remainder and, of `:float`s, the quotient as a `:uint`.
pub fn long_division(b: &mut Builder, size: Num, unit: Num) -> Vec<Num> {
    let is_finite = b.with_float(Builder::less, size, f64::INFINITY);
    let (is_positive, goes_in) = (b.with(Builder::greater, unit, 0), b.at_most(unit, size));
    let is_ordinary = b.and(is_finite, is_positive);
    let is_ordinary = b.and(is_ordinary, goes_in);
    // The division is of one significand, followed by these zeros, by the other.
    let (top, bottom) = (parts(b, size), parts(b, unit));
    let zeros = b.subtract(top.exponent, bottom.exponent);
    let zeros = b.or_zero(is_ordinary, zeros);
    let significands = [top.significand, bottom.significand];

    // Unless the operands are ordinary, this is 0, infinite or NaN.
    let (is_less, rough) = (b.less(size, unit), ratio(b, size, unit));
    let [zero, nan] = [0.0, f64::NAN].map(|value| b.float(size.scalar, value));
    let rough = b.select(is_less, zero, rough);
    let (quotient, left, count) = if size.scalar == Scalar::Double {
        let (quotient, left) = by_turns(b, significands, zeros);
        (b.select(is_ordinary, quotient, rough), left, None)
    } else {
        let words = significands.map(|significand| {
            let whole = b.with_float(Builder::multiply, significand, WHOLE);
            to_word(b, whole)
        });
        let left = remainder_of_words(b, words, zeros);
        let (count, fits) =
            (quotient_of_words(b, words, zeros, left), b.with(Builder::less, zeros, 32));
        let (is_counted, exact) = (b.and(is_ordinary, fits), to_float(b, count));
        let (is_past, full) = (b.greater(rough, zero), b.number(Scalar::Uint, FULL_COUNT));
        let (count, uncounted) = (b.min(count, full), b.or_zero(is_past, full));
        let left = to_float(b, left);
        (
            b.select(is_counted, exact, rough),
            b.with_float(Builder::multiply, left, 1.0 / WHOLE),
            Some(b.select(is_counted, count, uncounted)),
        )
    };
    let remainder = bottom.factors.iter().fold(left, |left, factor| b.multiply(left, *factor));
    let otherwise = b.select(is_less, size, nan);
    [quotient, b.select(is_ordinary, remainder, otherwise)].into_iter().chain(count).collect()
}

/// Of words of 24 bits and up to 276 `zeros`, whose power of two is made by squaring. A loop would be
/// shorter, but lavapipe charges a shader a turn even for a loop that it skips.
fn remainder_of_words(b: &mut Builder, [top, bottom]: [Num; 2], zeros: Num) -> Num {
    let (one, unit) = (b.number(Scalar::Float, 1), to_float(b, bottom));
    let (inverse, margin) = (b.divide(one, unit), b.with(Builder::multiply, bottom, 32));
    // The product less nearly all the `bottom`s in it. That is below 2^30, so the steps may wrap.
    let reduced_product = |b: &mut Builder, x: Num, y: Num| {
        let (x_float, y_float) = (to_float(b, x), to_float(b, y));
        let rough = b.multiply(x_float, y_float);
        let ratio = b.multiply(rough, inverse);
        let guess = to_word(b, ratio);
        let (product, taken) = (b.multiply(x, y), b.multiply(guess, bottom));
        let left = b.subtract(product, taken);
        b.add(left, margin)
    };
    let (one, first_zeros) = (b.uint(1), b.with(Builder::shift_right, zeros, 4));
    let mut power = b.shift_left(one, first_zeros);
    for place in (0..4).rev() {
        let (square, bits) =
            (reduced_product(b, power, power), b.with(Builder::shift_right, zeros, place));
        let bit = b.and(bits, one);
        let raised = b.shift_left(square, bit);
        power = b.binary(Op::URem, raised, bottom);
    }
    let left = reduced_product(b, top, power);
    b.binary(Op::URem, left, bottom)
}

/// For under 32 `zeros`. Floats guess it in 256s, and what that leaves over tells how far off they were.
fn quotient_of_words(b: &mut Builder, [top, bottom]: [Num; 2], zeros: Num, remainder: Num) -> Num {
    let (one, zeros) = (b.uint(1), b.with(Builder::and, zeros, 31));
    let power = b.shift_left(one, zeros);
    let [size, unit, scale] = [top, bottom, power].map(|word| to_float(b, word));
    let (size, coarse_unit) = (b.multiply(size, scale), b.with(Builder::multiply, unit, 256));
    let ratio = b.divide(size, coarse_unit);
    let guess = to_word(b, ratio);

    let (low, high) = (b.multiply(top, power), b.pure(Op::UMulHigh, Ty::WORD, &[top.id, power.id]));
    let high = b.with(Builder::shift_left, Num { id: high, ..low }, 24);
    let [low, remainder] = [low, remainder].map(|word| b.with(Builder::shift_right, word, 8));
    let (dividend, taken) = (b.or(high, low), b.multiply(guess, bottom));
    let left = b.subtract(dividend, taken);
    let left = b.subtract(left, remainder);

    let left = b.compute(Op::SToFloat, Scalar::Float, &[left.id]);
    let left = b.with(Builder::multiply, left, 256);
    let shortfall = b.divide(left, unit);
    let shortfall = b.apply(Op::RoundEven, &[shortfall]);
    let shortfall = b.compute(Op::FloatToS, Scalar::Int, &[shortfall.id]);
    let guess = b.with(Builder::shift_left, guess, 8);
    b.add(guess, shortfall.unsigned())
}

/// The quotient and remainder of `:double`s, with a few `zeros` brought down in each turn.
fn by_turns(b: &mut Builder, [top, bottom]: [Num; 2], zeros: Num) -> (Num, Num) {
    let turn = |b: &mut Builder, state: &[Num]| {
        let (one, step) = (b.uint(1), b.with(Builder::min, state[2], MOST_BITS.into()));
        let power = b.shift_left(one, step);
        let scale = b.compute(Op::UToFloat, top.scalar, &[power.id]);
        let (quotient, raised) = (b.multiply(state[0], scale), b.multiply(state[1], scale));
        let (digit, remainder) = short_division(b, raised, bottom);
        vec![b.add(quotient, digit), remainder, b.subtract(state[2], step)]
    };
    let (goes_once, one) = (b.at_least(top, bottom), b.number(top.scalar, 1));
    let (first, taken) = (b.or_zero(goes_once, one), b.or_zero(goes_once, bottom));
    let mut state = vec![first, b.subtract(top, taken), zeros];
    // Constants take their turns here, and so fold.
    while b.known(state[2].id).is_some_and(|zeros| zeros > 0) {
        state = turn(b, &state);
    }
    if b.known(state[2].id).is_none() {
        state = b.iterate(false, &state, |b, state, done| {
            let goes_on = b.with(Builder::unequal, state[2], 0);
            let goes_on = b.apply(Op::Freeze, &[goes_on]);
            b.exit_unless(goes_on, done);
            turn(b, state)
        });
    }
    (state[0], state[1])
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
