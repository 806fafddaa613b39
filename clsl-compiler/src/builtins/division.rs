//! Lisp's four roundings, with their remainders, from steps that are defined for every operand.

use super::arithmetic::{is_negative, negate_where};
use super::conversion::convert;
use crate::machine::{Builder, Num};
use crate::types::integer_range;
use clsl_ir::Scalar;
use rspirv::spirv::{GlslStd450Op as Glsl, Op};

primitives! {
    "FLOOR" "number [divisor]" "The quotient rounded down, and the remainder. Floats give an `:int`; an integer over 0 gives 0 and itself."
        Or("%FLOOR"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Floor));
    "CEILING" "number [divisor]" "As `floor`, rounded up."
        Or("%CEILING"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Ceil));
    "TRUNCATE" "number [divisor]" "As `floor`, rounded toward 0."
        Or("%TRUNCATE"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Trunc));
    "ROUND" "number [divisor]" "As `floor`, rounded to the nearest, and a tie to the even one."
        Or("%ROUND"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::RoundEven));
    "MOD" "number divisor" "The remainder of `floor`, which has the divisor's sign."
        Fixed, NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, to| rounded(b, x, to, Glsl::Floor).1);
    "REM" "number divisor" "The remainder of `truncate`, which has the number's sign."
        Fixed, NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, to| rounded(b, x, to, Glsl::Trunc).1);
    "FFLOOR" "float [divisor]" "As `floor`, giving a float."
        Or("%FFLOOR"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Floor));
    "FCEILING" "float [divisor]" "As `ceiling`, giving a float."
        Or("%FCEILING"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Ceil));
    "FTRUNCATE" "float [divisor]" "As `truncate`, giving a float."
        Or("%FTRUNCATE"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Trunc));
    "FROUND" "float [divisor]" "As `round`, giving a float."
        Or("%FROUND"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::RoundEven));
    "%FLOOR" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Floor));
    "%CEILING" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Ceil));
    "%TRUNCATE" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Trunc));
    "%ROUND" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::RoundEven));
    "%FFLOOR" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Floor));
    "%FCEILING" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Ceil));
    "%FTRUNCATE" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::Trunc));
    "%FROUND" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Glsl::RoundEven));
}

/// The quotient of one or two operands, as type `to`, and the remainder.
fn rounded(b: &mut Builder, operands: &[Num], to: Scalar, direction: Glsl) -> (Num, Num) {
    let (quotient, remainder) = match *operands {
        [x] if x.scalar.is_float() => {
            let whole = round_float(b, x, direction);
            (whole, b.subtract(x, whole))
        }
        [x, divisor] => divide(b, x, divisor, direction),
        _ => (operands[0], b.number(to, 0)),
    };
    (convert(b, quotient, to), remainder)
}

/// A float rounded to a whole number. On a processor without AVX-512, lavapipe's own `Trunc` and
/// `RoundEven` treat a double as a float, so a double's are chosen from its floor and its ceiling.
fn round_float(b: &mut Builder, x: Num, direction: Glsl) -> Num {
    if x.scalar != Scalar::Double || matches!(direction, Glsl::Floor | Glsl::Ceil) {
        return b.glsl(direction, &[x]);
    }
    let (down, up) = (b.glsl(Glsl::Floor, &[x]), b.glsl(Glsl::Ceil, &[x]));
    let is_negative = is_negative(b, x);
    let inward = b.select(is_negative, up, down);
    if direction == Glsl::Trunc {
        return inward;
    }
    let goes_outward = b.precisely(|b| {
        let (part, one) = (b.subtract(x, inward), b.number(x.scalar, 1));
        is_past_half(b, inward, part, one)
    });
    let outward = b.select(is_negative, down, up);
    b.select(goes_outward, outward, inward)
}

fn divide(b: &mut Builder, x: Num, divisor: Num, direction: Glsl) -> (Num, Num) {
    let is_float = x.scalar.is_float();
    let power = if is_float {
        None
    } else {
        b.integer(divisor).filter(|value| *value > 0 && value.count_ones() == 1)
    };
    if let (Some(power), Glsl::Floor) = (power, direction) {
        return (
            b.with(Builder::shift_right, x, power.ilog2().into()),
            b.with(Builder::and, x, power - 1),
        );
    }
    let (quotient, remainder) =
        if is_float { truncate_floats(b, x, divisor) } else { truncate(b, x, divisor) };
    let (x_is_negative, divisor_is_negative) = (is_negative(b, x), is_negative(b, divisor));
    let is_negative = b.xor(x_is_negative, divisor_is_negative);
    let goes_outward = match direction {
        Glsl::Floor => is_negative,
        Glsl::Ceil => b.not(is_negative),
        Glsl::RoundEven => is_past_half(b, quotient, remainder, divisor),
        _ => return (quotient, remainder),
    };
    let (is_inexact, divides) =
        (b.with(Builder::unequal, remainder, 0), b.with(Builder::unequal, divisor, 0));
    let can_move = b.and(is_inexact, divides);
    let moves = b.and(can_move, goes_outward);
    let one = b.number(x.scalar, 1);
    let (step, signed_divisor) =
        (negate_where(b, is_negative, one), negate_where(b, is_negative, divisor));
    let (outer_quotient, outer_remainder) =
        (b.add(quotient, step), b.subtract(remainder, signed_divisor));
    (b.select(moves, outer_quotient, quotient), b.select(moves, outer_remainder, remainder))
}

/// Whether a truncated quotient is more than half short, or just half short and odd.
fn is_past_half(b: &mut Builder, quotient: Num, remainder: Num, divisor: Num) -> Num {
    let magnitude =
        |b: &mut Builder, x: Num| if x.scalar.is_float() { b.abs(x) } else { b.abs(x).unsigned() };
    let (part, whole) = (magnitude(b, remainder), magnitude(b, divisor));
    let rest = b.subtract(whole, part);
    let (is_over, is_tie, is_odd) =
        (b.greater(part, rest), b.equal(part, rest), is_odd(b, quotient));
    let breaks_outward = b.and(is_tie, is_odd);
    b.or(is_over, breaks_outward)
}

/// Of an integer, or of a float that is a whole number.
pub fn is_odd(b: &mut Builder, x: Num) -> Num {
    if !x.scalar.is_float() {
        let low = b.with(Builder::and, x, 1);
        return b.with(Builder::unequal, low, 0);
    }
    let factor = b.float(x.scalar, 0.5);
    let half = b.multiply(x, factor);
    let whole = b.glsl(Glsl::Floor, &[half]);
    b.unequal(half, whole)
}

/// Integer division toward 0. A divisor for which it is undefined is replaced by 1.
pub fn truncate(b: &mut Builder, x: Num, divisor: Num) -> (Num, Num) {
    let is_plain =
        x.scalar.is_unsigned() || (b.is_non_negative(x.id) && b.is_non_negative(divisor.id));
    let (is_zero, zero, one) =
        (b.with(Builder::equal, divisor, 0), b.number(x.scalar, 0), b.number(x.scalar, 1));
    let mut is_undefined = is_zero;
    if !is_plain {
        let (is_least, negates) = (
            b.with(Builder::equal, x, integer_range(x.scalar).0),
            b.with(Builder::equal, divisor, -1),
        );
        let overflows = b.and(is_least, negates);
        is_undefined = b.or(is_zero, overflows);
    }
    let safe = b.select(is_undefined, one, divisor);
    let quotient = b.divide(x, safe);
    let quotient = b.select(is_zero, zero, quotient);
    if is_plain {
        let remainder = b.binary(Op::UMod, x, safe);
        return (quotient, b.select(is_zero, x, remainder));
    }
    let product = b.multiply(quotient, divisor);
    (quotient, b.subtract(x, product))
}

fn truncate_floats(b: &mut Builder, x: Num, divisor: Num) -> (Num, Num) {
    let (quotient, remainder) = b.precisely(|b| truncate_magnitudes(b, x, divisor));
    let (x_is_negative, divisor_is_negative) = (is_negative(b, x), is_negative(b, divisor));
    let differ = b.xor(x_is_negative, divisor_is_negative);
    (negate_where(b, differ, quotient), negate_where(b, x_is_negative, remainder))
}

/// A device's quotient can be a little off, so the remainder is checked and both are put right.
fn truncate_magnitudes(b: &mut Builder, x: Num, divisor: Num) -> (Num, Num) {
    let (size, unit) = (b.abs(x), b.abs(divisor));
    let ratio = b.divide(size, unit);
    let guess = b.glsl(Glsl::Floor, &[ratio]);
    let product = b.multiply(guess, unit);
    // 0 times an infinite divisor takes nothing away.
    let takes = b.with(Builder::unequal, guess, 0);
    let product = b.or_zero(takes, product);
    let left = b.subtract(size, product);
    let (is_short, is_over, one) =
        (b.at_least(left, unit), is_negative(b, left), b.number(x.scalar, 1));
    let mend = |b: &mut Builder, value, by| {
        let (more, fewer) = (b.add(value, by), b.subtract(value, by));
        let otherwise = b.select(is_over, fewer, value);
        b.select(is_short, more, otherwise)
    };
    let minus_unit = b.negate(unit);
    (mend(b, guess, one), mend(b, left, minus_unit))
}
