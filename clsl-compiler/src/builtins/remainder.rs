//! The whole quotient and exact remainder of two `:float`s or `:double`s that are not negative.
//!
//! The remainder of two floats is always a float, so each step here is arranged not to round.

use super::long_division::{MOST_BITS, long_division, short_division, step_bits, to_word};
use super::real::{digits, is_moderate, known_float, power_of_two, usually};
use clsl_ir::Op;
use clsl_ir::Scalar;
use clsl_ir::{Builder, Num};

pub struct Truncated {
    /// Exact while its type holds every whole number.
    pub quotient: Num,
    pub remainder: Num,
    /// The quotient as a `:uint`, where the float may be too coarse for an `:int`.
    pub count: Option<Num>,
}

pub fn truncate_floats(b: &mut Builder, size: Num, unit: Num) -> Truncated {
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
    let results = b.precisely(|b| {
        usually(b, &[size, unit], is_short, |b, is_short| {
            if !is_short {
                return long_division(b, size, unit);
            }
            let (quotient, remainder) = short_division(b, size, unit);
            let count = (size.scalar == Scalar::Float).then(|| to_word(b, quotient));
            [quotient, remainder].into_iter().chain(count).collect()
        })
    });
    Truncated { quotient: results[0], remainder: results[1], count: results.get(2).copied() }
}

/// From the highest set bit of a constant's significand to its lowest.
fn significant_bits(b: &Builder, x: Num) -> Option<i32> {
    let (bits, digits) = (b.known(x.id)?, digits(x.scalar));
    Some(digits - (bits.trailing_zeros() as i32).min(digits - 1))
}

fn by_power_of_two(b: &mut Builder, size: Num, unit: Num) -> Truncated {
    let one = b.number(size.scalar, 1);
    let inverse = b.divide(one, unit);
    let ratio = b.multiply(size, inverse);
    let quotient = b.apply(Op::Floor, &[ratio]);
    let mut taken = b.multiply(quotient, unit);
    if known_float(b, unit) < Some(1.0) {
        // The ratio may have overflowed. If it is this large, it is whole.
        let coarse = power_of_two(b, size.scalar, digits(size.scalar));
        let is_whole = b.at_least(ratio, coarse);
        taken = b.select(is_whole, size, taken);
    }
    Truncated { quotient, remainder: b.subtract(size, taken), count: None }
}
