//! Quotients by 128-bit integers, and remainders by Rust's `%`, which is exact.

use super::operands::Sampler;
use super::row::{Bound, Expected, Row, row};
use crate::numbers::table::second_value;
use crate::support::number::Number;
use clsl_ir::Scalar::Int;

/// Powers of two, and divisors of few bits, of many, and of extreme sizes.
const CONSTANTS: &[f64] = &[0.5, -4.0, 7.0, 289.0, -0.1, 3e-33];

/// The magnitudes' quotient and remainder, and whether the rounding goes one further from 0.
struct Division {
    quotient: f64,
    remainder: f64,
    moves: bool,
}

/// A finite float that is not negative, as a whole number and an exponent.
fn decode(x: f64) -> (u128, i32) {
    let (field, fraction) = ((x.to_bits() >> 52) as i32, u128::from(x.to_bits()) % (1 << 52));
    if field == 0 { (fraction, 1) } else { (fraction + (1 << 52), field) }
}

fn divide(rounding: &str, a: f64, b: f64) -> Division {
    let (size, unit) = (a.abs(), b.abs());
    let (ratio, remainder) = (size / unit, size % unit);
    let quotient = if (1.0..1e18).contains(&ratio) {
        let ((top, high), (bottom, low)) = (decode(size), decode(unit));
        ((top << (high - low + 1)) / (bottom << 1)) as f64
    } else {
        ratio.trunc()
    };
    let is_negative = a.is_sign_negative() != b.is_sign_negative();
    let goes_outward = match rounding {
        "floor" => is_negative,
        "ceiling" => !is_negative,
        "round" => 2.0 * remainder > unit || (2.0 * remainder == unit && quotient % 2.0 == 1.0),
        _ => false,
    };
    Division { quotient, remainder, moves: goes_outward && remainder > 0.0 }
}

fn quotient(rounding: &str, bound: &Bound, x: &[f64], is_int: bool) -> Expected {
    let Division { quotient, remainder, moves } = divide(rounding, x[0], x[1]);
    let value = (quotient + f64::from(moves)) * x[0].signum() * x[1].signum();
    let expected = match () {
        _ if is_int => Expected::exactly(Number::float(Int, value).as_float()),
        _ if value.abs() < 2.0 / bound.format.unit => Expected::exactly(value),
        _ => bound.units_of(value, value),
    };
    // An infinite quotient comes from the device's division, which may multiply by the reciprocal.
    let is_unsure = x[0].is_infinite() && bound.format.is_subnormal(x[1].recip());
    Expected { meets_subnormal: is_unsure || bound.format.is_subnormal(remainder), ..expected }
}

fn remainder(rounding: &str, bound: &Bound, a: f64, b: f64) -> Expected {
    let Division { remainder, moves, .. } = divide(rounding, a, b);
    let size = if moves { b.abs() - remainder } else { remainder };
    let value = size.copysign(if rounding == "floor" {
        b
    } else if moves {
        -a
    } else {
        a
    });
    let is_float = Number::float(bound.format.ty, size).as_float() == size;
    let is_exact = !moves || b.is_infinite() || (is_float && b.abs() - size == remainder);
    Expected {
        limit: b.is_finite().then_some(b.abs()),
        meets_subnormal: bound.format.is_subnormal(remainder),
        ..if is_exact { Expected::exactly(value) } else { bound.units_of(value, value) }
    }
}

fn draw(sampler: &mut Sampler) -> Vec<f64> {
    let unit = sampler.any();
    let unit = sampler.rounded(unit);
    vec![if sampler.random.bool() { sampler.multiple(unit) } else { sampler.any() }, unit]
}

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        row("(rem a b)", "(rem $a $b)", |e, x| Some(remainder("truncate", e, x[0], x[1]))),
        row("(mod a b)", "(mod $a $b)", |e, x| Some(remainder("floor", e, x[0], x[1]))),
    ];
    for name in ["floor", "ceiling", "truncate", "round"] {
        let (form, of_floats) = (format!("({name} $a $b)"), format!("(f{name} $a $b)"));
        let entry = if matches!(name, "floor" | "ceiling") { "(mod a b)" } else { "(rem a b)" };
        let to_int = row("(floor a b)", &form, move |e, x| Some(quotient(name, e, x, true)));
        rows.extend([
            Row { gives_int: true, ..to_int },
            row("(ffloor a b)", &of_floats, move |e, x| Some(quotient(name, e, x, false))),
            row(entry, &second_value(&form), move |e, x| Some(remainder(name, e, x[0], x[1]))),
        ]);
    }
    let takes_constants = ["(rem $a $b)", "(mod $a $b)", "(floor $a $b)", "(fround $a $b)"];
    let finish = |row: Row| {
        let constants = if takes_constants.contains(&&*row.form) { CONSTANTS } else { &[] };
        row.drawing(draw).with_constants(constants)
    };
    let of_one = [
        row("(fract a)", "(fract $a)", |e, x| Some(remainder("floor", e, x[0], 1.0))),
        row("(fract a)", &second_value("(ceiling $a)"), |e, x| {
            // A whole number leaves +0, whatever its sign.
            let expected = remainder("ceiling", e, x[0], 1.0);
            Some(Expected { value: expected.value + 0.0, ..expected })
        }),
    ];
    rows.into_iter().map(finish).chain(of_one).collect()
}
