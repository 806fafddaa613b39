//! Exponentials, logarithms and sines of floats, with no branch or table, so that they vectorise.
//!
//! Each is worked in doubles, by a Taylor series with a dozen good digits, and so rounds to within
//! one unit in the last place.

use clsl_ir::Op;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Added to a double, it leaves the nearest integer in the sum's low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// The reciprocals of the factorials of `first`, `first + step` and so on.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 0);
    while n < first + N * step {
        if n >= first && (n - first).is_multiple_of(step) {
            terms[(n - first) / step] = 1.0 / factorial;
        }
        n += 1;
        factorial *= n as f64;
    }
    terms
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let (mut sum, mut at) = (coefficients[N - 1], N - 1);
    while at > 0 {
        at -= 1;
        sum = sum * x + coefficients[at];
    }
    sum
}

#[inline(always)]
pub(super) fn exp2(x: f64) -> f32 {
    // Past this a float is zero or infinite, and within it a double is neither.
    const REACH: f64 = 200.0;
    let x = if x > REACH { REACH } else { x };
    let x = if x < -REACH { -REACH } else { x };
    let rounded = x + ROUNDER;
    let scale = f64::from_bits(1f64.to_bits().wrapping_add(rounded.to_bits() << 52));
    (polynomial((x - (rounded - ROUNDER)) * LN_2, const { inverse_factorials::<10>(0, 1) }) * scale)
        as f32
}

#[inline(always)]
pub(super) fn log2(x: f32) -> f64 {
    const SERIES: [f64; 7] =
        [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0];
    let bits = f64::from(x).to_bits();
    let exponent = (bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 32) as i32 >> 20;
    let near_one = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let usual = f64::from(exponent) + 2.0 * LOG2_E * ratio * polynomial(ratio * ratio, SERIES);
    let unusual = if x == 0.0 {
        f32::NEG_INFINITY
    } else if x > 0.0 {
        x
    } else {
        f32::NAN
    };
    if (x > 0.0) & (x < f32::INFINITY) { usual } else { unusual.into() }
}

/// [`sin`] is right below this.
pub(super) const NEAR: f32 = 1e8;

/// The slow function for operands beyond [`NEAR`], if `op` needs one.
pub(super) const fn far(op: Op) -> Option<fn(f64) -> f64> {
    match op {
        Op::Sin => Some(f64::sin),
        Op::Cos => Some(f64::cos),
        _ => None,
    }
}

/// The sine of `x` plus `offset` times π.
#[inline(always)]
pub(super) fn sin(x: f32, offset: f64) -> f32 {
    // The first part has so few bits that its multiples are exact.
    const HEAD: f64 = (PI as f32).next_down() as f64;
    const TAIL: f64 = (PI - HEAD) + 1.224_646_799_147_353_2e-16;
    let rounded = f64::from(x) * FRAC_1_PI + offset + ROUNDER;
    let turns = rounded - ROUNDER - offset;
    let rest = f64::from(x) - turns * HEAD - turns * TAIL;
    let sine = rest * polynomial(-rest * rest, const { inverse_factorials::<8>(1, 2) });
    f64::from_bits(sine.to_bits() ^ rounded.to_bits() << 63) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(name: &str, x: f32, actual: f32, exact: f64) {
        let distance = actual.to_bits().abs_diff((exact as f32).to_bits());
        let are_alike = actual == exact as f32 || (actual.is_nan() && exact.is_nan());
        assert!(distance <= 1 || are_alike, "{name} of {x:e} is {actual:e}, not {exact:e}");
    }

    #[test]
    fn each_is_within_one_unit_of_the_standard_librarys() {
        let edges = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, std::f32::consts::PI];
        for x in (0..u32::MAX).step_by(9973).map(f32::from_bits).chain(edges) {
            let wide = f64::from(x);
            assert_close("exp2", x, exp2(wide), wide.exp2());
            assert_close("log2", x, log2(x) as f32, wide.log2());
            if x.abs() < NEAR {
                assert_close("sin", x, sin(x, 0.0), wide.sin());
                assert_close("cos", x, sin(x, 0.5), wide.cos());
            }
        }
    }
}
