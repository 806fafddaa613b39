//! Lisp's four roundings, with their remainders, from steps that are defined for every operand.

use super::conversion::convert;
use super::long_division::FULL_COUNT;
use super::real::{below_one, widen};
use super::remainder::{Truncated, truncate_floats};
use crate::types::integer_range;
use clsl_ir::Op;
use clsl_ir::Scalar;
use clsl_ir::{Builder, Num};

primitives! {
    "FLOOR" "number [divisor]" "The quotient rounded down, and the remainder. Floats give an `:int`; an integer over 0 gives 0 and itself."
        Or("%FLOOR"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Floor)), REMAINDER;
    "CEILING" "number [divisor]" "As `floor`, rounded up."
        Or("%CEILING"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Ceil)), REMAINDER;
    "TRUNCATE" "number [divisor]" "As `floor`, rounded toward 0."
        Or("%TRUNCATE"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Trunc)), REMAINDER;
    "ROUND" "number [divisor]" "As `floor`, rounded to the nearest, and a tie to the even one."
        Or("%ROUND"), NUMBERS [Broad, Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::RoundEven)), REMAINDER;
    "MOD" "number divisor" "The remainder of `floor`, which has the divisor's sign."
        Fixed, NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, to| rounded(b, x, to, Op::Floor).1), REMAINDER;
    "REM" "number divisor" "The remainder of `truncate`, which has the number's sign."
        Fixed, NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, to| rounded(b, x, to, Op::Trunc).1), REMAINDER;
    "FFLOOR" "float [divisor]" "As `floor`, giving a float."
        Or("%FFLOOR"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Floor)), REMAINDER;
    "FCEILING" "float [divisor]" "As `ceiling`, giving a float."
        Or("%FCEILING"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Ceil)), REMAINDER;
    "FTRUNCATE" "float [divisor]" "As `truncate`, giving a float."
        Or("%FTRUNCATE"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Trunc)), REMAINDER;
    "FROUND" "float [divisor]" "As `round`, giving a float."
        Or("%FROUND"), FLOATS [Broad, Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::RoundEven)), REMAINDER;
    "%FLOOR" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Floor)), SAME;
    "%CEILING" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Ceil)), SAME;
    "%TRUNCATE" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Trunc)), SAME;
    "%ROUND" "number" "Of one number." Fixed, NUMBERS [Broad] -> [Rounded, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::RoundEven)), SAME;
    "%FFLOOR" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Floor)), SAME;
    "%FCEILING" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Ceil)), SAME;
    "%FTRUNCATE" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::Trunc)), SAME;
    "%FROUND" "float" "Of one float." Fixed, FLOATS [Broad] -> [Broad, Broad], PURE, Pair(|b, x, to| rounded(b, x, to, Op::RoundEven)), SAME;
}

/// The quotient of one or two operands, as type `to`, and the remainder.
fn rounded(b: &mut Builder, operands: &[Num], to: Scalar, direction: Op) -> (Num, Num) {
    match *operands {
        [x] if x.scalar.is_float() => {
            let whole = round_float(b, x, direction);
            (convert(b, whole, to), fraction(b, x, whole, direction))
        }
        [x, divisor] if x.scalar.is_float() => divide_floats(b, [x, divisor], to, direction),
        [x, divisor] => divide(b, x, divisor, direction),
        _ => (operands[0], b.number(to, 0)),
    }
}

/// What is left of `x` beside `whole`. It stays short of ±1, to which that of a tiny `x` would round.
fn fraction(b: &mut Builder, x: Num, whole: Num, direction: Op) -> Num {
    let (part, most) = (b.subtract(x, whole), below_one(b, x.scalar));
    let (is_full, nearest) = match direction {
        Op::Floor => (b.greater(part, most), most),
        Op::Ceil => {
            let least = b.negate(most);
            (b.less(part, least), least)
        }
        _ => return part,
    };
    b.select(is_full, nearest, part)
}

/// A float rounded to a whole number. On a processor without AVX-512, lavapipe's own `Trunc` and
/// `RoundEven` treat a double as a float, so a double's are chosen from its floor and its ceiling.
fn round_float(b: &mut Builder, x: Num, direction: Op) -> Num {
    if x.scalar != Scalar::Double || matches!(direction, Op::Floor | Op::Ceil) {
        return b.apply(direction, &[x]);
    }
    let (down, up) = (b.apply(Op::Floor, &[x]), b.apply(Op::Ceil, &[x]));
    let is_negative = b.is_negative(x);
    let inward = b.select(is_negative, up, down);
    if direction == Op::Trunc {
        return inward;
    }
    let goes_outward = b.precisely(|b| {
        let (part, one) = (b.subtract(x, inward), b.number(x.scalar, 1));
        is_past_half(b, inward, part, one)
    });
    let outward = b.select(is_negative, down, up);
    b.select(goes_outward, outward, inward)
}

/// The magnitudes are divided, and then the quotient may go one further from 0.
fn divide_floats(b: &mut Builder, operands: [Num; 2], to: Scalar, direction: Op) -> (Num, Num) {
    let [x, divisor] = operands.map(|operand| widen(b, operand));
    let (size, unit) = (b.abs(x), b.abs(divisor));
    let Truncated { quotient, remainder, count } = truncate_floats(b, size, unit);
    let count = count.filter(|_| !to.is_float());
    let (x_is_negative, divisor_is_negative) = (b.has_sign(x), b.has_sign(divisor));
    let is_negative = b.xor(x_is_negative, divisor_is_negative);
    let goes_outward = match direction {
        Op::Floor => is_negative,
        Op::Ceil => b.not(is_negative),
        Op::RoundEven => b.precisely(|b| is_past_half(b, quotient, remainder, unit)),
        _ => b.truth(false),
    };
    let is_inexact = b.with(Builder::greater, remainder, 0);
    let moves = b.and(is_inexact, goes_outward);

    let whole = count.unwrap_or(quotient);
    let outer = b.with(Builder::add, whole, 1);
    let mut whole = b.select(moves, outer, whole);
    if count.is_some() {
        let [least, greatest] = [FULL_COUNT, FULL_COUNT - 1].map(|end| b.number(whole.scalar, end));
        let most = b.select(is_negative, least, greatest);
        whole = b.min(whole, most).signed();
    }
    let whole = b.negate_where(is_negative, whole);

    let (remainder, unit) = (convert(b, remainder, operands[0].scalar), b.abs(operands[1]));
    let outer = rest_of(b, unit, remainder);
    let remainder = b.select(moves, outer, remainder);
    let remainder_is_negative =
        if direction == Op::Floor { divisor_is_negative } else { b.xor(x_is_negative, moves) };
    (convert(b, whole, to), b.negate_where(remainder_is_negative, remainder))
}

/// `unit` less a `part` that is above 0. It stays short of `unit`, to which it may round.
fn rest_of(b: &mut Builder, unit: Num, part: Num) -> Num {
    b.precisely(|b| {
        let (rest, factor) = (b.subtract(unit, part), below_one(b, unit.scalar));
        let most = b.multiply(unit, factor);
        b.min(rest, most)
    })
}

fn divide(b: &mut Builder, x: Num, divisor: Num, direction: Op) -> (Num, Num) {
    let power = b.integer(divisor).filter(|value| *value > 0 && value.count_ones() == 1);
    if let (Some(power), Op::Floor) = (power, direction) {
        return (
            b.with(Builder::shift_right, x, power.ilog2().into()),
            b.with(Builder::and, x, power - 1),
        );
    }
    let (quotient, remainder) = truncate(b, x, divisor);
    let (x_is_negative, divisor_is_negative) = (b.is_negative(x), b.is_negative(divisor));
    let is_negative = b.xor(x_is_negative, divisor_is_negative);
    let goes_outward = match direction {
        Op::Floor => is_negative,
        Op::Ceil => b.not(is_negative),
        Op::RoundEven => is_past_half(b, quotient, remainder, divisor),
        _ => return (quotient, remainder),
    };
    let (is_inexact, divides) =
        (b.with(Builder::unequal, remainder, 0), b.with(Builder::unequal, divisor, 0));
    let can_move = b.and(is_inexact, divides);
    let moves = b.and(can_move, goes_outward);
    let one = b.number(x.scalar, 1);
    let (step, signed_divisor) =
        (b.negate_where(is_negative, one), b.negate_where(is_negative, divisor));
    let (outer_quotient, outer_remainder) =
        (b.add(quotient, step), b.subtract(remainder, signed_divisor));
    let remainder = b.select(moves, outer_remainder, remainder);
    if direction == Op::Floor {
        b.set_modulus(remainder, divisor);
    }
    (b.select(moves, outer_quotient, quotient), remainder)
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
    let whole = b.apply(Op::Floor, &[half]);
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
        let remainder = b.binary(Op::URem, x, safe);
        let remainder = b.select(is_zero, x, remainder);
        b.set_modulus(remainder, divisor);
        return (quotient, remainder);
    }
    let product = b.multiply(quotient, divisor);
    (quotient, b.subtract(x, product))
}
