//! Each float operation is the one on `f64`, to Vulkan's precision.

use super::table::{Row, check, second_value};
use crate::support::number::Number;
use clsl_ir::Scalar::{self, *};

type Model<T> = fn(f64, f64) -> T;

/// On these, every type's sums and products are exact or nearly so.
const MODEST: [f64; 14] =
    [0.0, -0.0, 0.25, 0.5, -0.5, 1.0, -1.0, 1.5, 2.0, -2.0, 2.5, -5.5, 3.5, 7.0];

/// Defined for infinities and NaN too, and exact.
const EXACT: &[(&str, Model<f64>)] = &[
    ("(min $a $b)", f64::min),
    ("(max $a $b)", f64::max),
    ("(- $a)", |a, _| -a),
    ("(abs $a)", |a, _| a.abs()),
];

const TESTS: &[(&str, Model<bool>)] = &[
    ("(= $a $b)", |a, b| a == b),
    ("(/= $a $b)", |a, b| a != b),
    ("(< $a $b)", |a, b| a < b),
    ("(<= $a $b)", |a, b| a <= b),
    ("(> $a $b)", |a, b| a > b),
    ("(>= $a $b)", |a, b| a >= b),
    ("(not (< $a $b))", |a, b| !a.lt(&b)),
    ("(zerop $a)", |a, _| a == 0.0),
    ("(plusp $a)", |a, _| a > 0.0),
    ("(minusp $a)", |a, _| a < 0.0),
    ("(nanp $a)", |a, _| a.is_nan()),
    ("(infinitep $a)", |a, _| a.is_infinite()),
];

const ARITHMETIC: &[(&str, Model<f64>)] = &[
    ("(+ $a $b)", |a, b| a + b),
    ("(- $a $b)", |a, b| a - b),
    ("(* $a $b)", |a, b| a * b),
    ("(/ $a $b)", |a, b| a / b),
    ("(1+ $a)", |a, _| a + 1.0),
    ("(1- $a)", |a, _| a - 1.0),
    ("(signum $a)", |a, _| if a == 0.0 { a } else { a.signum() }),
    ("(fract $a)", |a, _| a - a.floor()),
    ("(fma $a $b 3)", |a, b| a * b + 3.0),
    ("(mix $a $b 0.25)", |a, b| 0.75 * a + 0.25 * b),
    ("(step $a $b)", |edge, x| f64::from(x >= edge)),
    ("(clamp $a -1 2)", |a, _| a.clamp(-1.0, 2.0)),
    ("(sqrt $a)", |a, _| a.sqrt()),
    ("(inverse-sqrt $a)", |a, _| a.sqrt().recip()),
    ("(mod $a $b)", |a, b| a - b * (a / b).floor()),
    ("(rem $a $b)", |a, b| a - b * (a / b).trunc()),
];

const TRANSCENDENTAL: &[(&str, Model<f64>)] = &[
    ("(exp $a)", |a, _| a.exp()),
    ("(exp2 $a)", |a, _| a.exp2()),
    ("(log $a)", |a, _| a.ln()),
    ("(log2 $a)", |a, _| a.log2()),
    ("(log $a $b)", |a, b| if b > 0.0 { a.log(b) } else { f64::NAN }),
    ("(expt $a $b)", |a, b| if a == 0.0 && b == 0.0 { f64::NAN } else { a.powf(b) }),
    ("(sin $a)", |a, _| a.sin()),
    ("(cos $a)", |a, _| a.cos()),
    ("(tan $a)", |a, _| if a.abs() <= 1.0 { a.tan() } else { f64::NAN }),
    ("(asin $a)", |a, _| a.asin()),
    ("(acos $a)", |a, _| a.acos()),
    ("(atan $a)", |a, _| a.atan()),
    ("(atan $a $b)", |a, b| if a == 0.0 && b <= 0.0 { f64::NAN } else { a.atan2(b) }),
    ("(sinh $a)", |a, _| a.sinh()),
    ("(cosh $a)", |a, _| a.cosh()),
    ("(tanh $a)", |a, _| a.tanh()),
];

type Rounding = fn(f64) -> f64;

const ROUNDINGS: [(&str, Rounding); 4] = [
    ("floor", f64::floor),
    ("ceiling", f64::ceil),
    ("truncate", f64::trunc),
    ("round", f64::round_ties_even),
];

fn numbers(ty: Scalar, values: impl IntoIterator<Item = f64>) -> Vec<Number> {
    values.into_iter().map(|value| Number::float(ty, value)).collect()
}

/// A row that says nothing unless its operands and result are modest numbers.
fn finite(form: &str, ty: Scalar, tolerance: f64, f: impl Fn(f64, f64) -> f64 + 'static) -> Row {
    let model = move |a: Number, b: Number| {
        let (a, b) = (a.as_float(), b.as_float());
        let is_modest = [a, b, f(a, b)].iter().all(|value| value.abs() < 2000.0);
        is_modest.then(|| Number::float(ty, f(a, b)))
    };
    Row { form: form.into(), ty, tolerance, model: Box::new(model) }
}

fn exact(form: &str, ty: Scalar, f: impl Fn(f64, f64) -> f64 + 'static) -> Row {
    let model = move |a: Number, b: Number| Some(Number::float(ty, f(a.as_float(), b.as_float())));
    Row { form: form.into(), ty, tolerance: 0.0, model: Box::new(model) }
}

fn check_arithmetic(ty: Scalar, tolerance: f64, greatest: f64) {
    let mut rows = Vec::new();
    rows.extend(EXACT.iter().map(|&(form, f)| exact(form, ty, f)));
    rows.extend(TESTS.iter().map(|&(form, f)| exact(form, Bool, move |a, b| f(a, b).into())));
    rows.extend(ARITHMETIC.iter().map(|&(form, f)| finite(form, ty, tolerance, f)));
    for (name, round) in ROUNDINGS {
        let (of_one, of_two) = (format!("({name} $a)"), format!("({name} $a $b)"));
        let whole = move |a: f64, b: f64| round(a / b);
        rows.extend([
            exact(&of_one, Int, move |a, _| round(a)),
            exact(&format!("(f{name} $a)"), ty, move |a, _| round(a)),
            finite(&second_value(&of_one), ty, 0.0, move |a, _| a - round(a)),
            finite(&of_two, Int, 0.0, whole),
            finite(&format!("(f{name} $a $b)"), ty, 0.0, whole),
            finite(&second_value(&of_two), ty, tolerance, move |a, b| a - b * whole(a, b)),
        ]);
    }
    let extremes = [greatest, -greatest, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let operands = numbers(ty, MODEST.into_iter().chain(extremes));
    check(&rows, &operands, &operands);
}

fn check_transcendental(ty: Scalar, tolerance: f64) {
    let rows: Vec<_> =
        TRANSCENDENTAL.iter().map(|&(form, f)| finite(form, ty, tolerance, f)).collect();
    check(&rows, &numbers(ty, MODEST), &numbers(ty, MODEST));
}

/// Beside each power of two up to 2^`digits`: a tie above an even number and one above an odd
/// number, with the floats next to them.
fn around_ties(ty: Scalar, digits: i32) -> Vec<Number> {
    let wholes = (-1..=digits).map(|exponent| 2f64.powi(exponent).floor());
    let ties = wholes.flat_map(|whole| [whole + 0.5, whole + 1.5]);
    let signed = numbers(ty, ties.flat_map(|tie| [tie, -tie]));
    signed.into_iter().flat_map(Number::with_neighbours).collect()
}

#[test]
fn roundings_are_exact_at_every_size() {
    let digits = [clsl::f16::MANTISSA_DIGITS, f32::MANTISSA_DIGITS, f64::MANTISSA_DIGITS];
    for (ty, digits) in [Half, Float, Double].into_iter().zip(digits) {
        let mut rows = vec![exact("(fract $a)", ty, |a, _| a - a.floor())];
        for (name, round) in ROUNDINGS {
            rows.push(exact(&format!("(f{name} $a)"), ty, move |a, _| round(a)));
            rows.push(exact(&format!("(f{name} $a $b)"), ty, move |a, b| round(a / b)));
            rows.push(exact(&format!("({name} $a)"), Int, move |a, _| round(a)));
        }
        check(&rows, &around_ties(ty, digits as i32), &numbers(ty, [1.0]));
    }
}

#[test]
fn float() {
    check_arithmetic(Float, 1e-6, f32::MAX.into());
    check_transcendental(Float, 1e-3);
}

#[test]
fn double() {
    // Vulkan asks only that a double's division and roots be as good as a float's.
    check_arithmetic(Double, 1e-6, f64::MAX);
}

#[test]
fn half() {
    check_arithmetic(Half, 4e-3, clsl::f16::MAX.into());
    check_transcendental(Half, 3e-2);
}
