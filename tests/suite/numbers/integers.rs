//! Each integer operation is the exact one on `i128`, wrapped to its type.

use super::table::{Row, check, second_value};
use crate::support::number::{Number, edges, width};
use clsl_ir::Scalar::{self, *};

type Model<T> = fn(i128, i128) -> T;

const ARITHMETIC: &[(&str, Model<i128>)] = &[
    ("(+ $a $b)", |a, b| a + b),
    ("(- $a $b)", |a, b| a - b),
    ("(* $a $b)", i128::wrapping_mul),
    ("(1+ $a)", |a, _| a + 1),
    ("(1- $a)", |a, _| a - 1),
    ("(abs $a)", |a, _| a.abs()),
    ("(signum $a)", |a, _| a.signum()),
    ("(min $a $b)", i128::min),
    ("(max $a $b)", i128::max),
    ("(clamp $a 2 100)", |a, _| a.clamp(2, 100)),
    ("(mod $a $b)", |a, b| a - b * divide(floor, a, b)),
    ("(rem $a $b)", |a, b| a.checked_rem(b).unwrap_or(a)),
    ("(logand $a $b)", |a, b| a & b),
    ("(logior $a $b)", |a, b| a | b),
    ("(logxor $a $b)", |a, b| a ^ b),
    ("(logandc2 $a $b)", |a, b| a & !b),
    ("(lognot $a)", |a, _| !a),
    ("(dpb $b (byte 5 2) $a)", |a, b| a & !0x7C | b << 2 & 0x7C),
];

const QUOTIENTS: [(&str, Model<i128>); 4] = [
    ("(floor $a $b)", floor),
    ("(ceiling $a $b)", |a, b| -floor(-a, b)),
    ("(truncate $a $b)", |a, b| a / b),
    ("(round $a $b)", round),
];

const TESTS: &[(&str, Model<bool>)] = &[
    ("(= $a $b)", |a, b| a == b),
    ("(/= $a $b)", |a, b| a != b),
    ("(< $a $b)", |a, b| a < b),
    ("(<= $a $b)", |a, b| a <= b),
    ("(> $a $b)", |a, b| a > b),
    ("(>= $a $b)", |a, b| a >= b),
    ("(zerop $a)", |a, _| a == 0),
    ("(plusp $a)", |a, _| a > 0),
    ("(minusp $a)", |a, _| a < 0),
    ("(evenp $a)", |a, _| a % 2 == 0),
    ("(oddp $a)", |a, _| a % 2 != 0),
    ("(logtest $a $b)", |a, b| a & b != 0),
];

/// In these Lisp wants `$b` to be a count, and so not negative.
const WITH_A_COUNT: &[(&str, Model<i128>)] = &[
    ("(ldb (byte 5 $b) $a)", |a, b| shift(a, -b) & 31),
    ("(ldb (byte $b 3) $a)", |a, b| a >> 3 & ones(b)),
    ("(dpb 21 (byte 5 $b) $a)", |a, b| a & !shift(31, b) | shift(21, b)),
    ("(dpb 21 (byte $b 3) $a)", |a, b| a & !(ones(b) << 3) | (21 & ones(b)) << 3),
    ("(expt $a $b)", power),
];

fn divide(quotient: Model<i128>, a: i128, b: i128) -> i128 {
    if b == 0 { 0 } else { quotient(a, b) }
}

fn floor(a: i128, b: i128) -> i128 {
    (a * b.signum()).div_euclid(b.abs())
}

fn round(a: i128, b: i128) -> i128 {
    let below = floor(a, b);
    let (twice_the_rest, whole) = (2 * (a - below * b).abs(), b.abs());
    below + i128::from(twice_the_rest > whole || twice_the_rest == whole && below % 2 != 0)
}

fn shift(a: i128, count: i128) -> i128 {
    if count < 0 { a >> (-count).min(100) } else { a << count.min(100) }
}

fn ones(count: i128) -> i128 {
    shift(1, count) - 1
}

fn power(a: i128, b: i128) -> i128 {
    let high = a.wrapping_pow((b >> 32) as u32).wrapping_pow(1 << 16).wrapping_pow(1 << 16);
    high.wrapping_mul(a.wrapping_pow(b as u32))
}

fn row(form: &str, ty: Scalar, model: impl Fn(i128, i128) -> Option<i128> + 'static) -> Row {
    let model = move |a: Number, b: Number| {
        model(a.as_integer(), b.as_integer()).map(|value| Number::integer(ty, value))
    };
    Row { form: form.into(), ty, tolerance: 0.0, model: Box::new(model) }
}

fn arithmetic(ty: Scalar) -> Vec<Row> {
    let mut rows = Vec::new();
    rows.extend(ARITHMETIC.iter().map(|&(form, f)| row(form, ty, move |a, b| Some(f(a, b)))));
    rows.extend(TESTS.iter().map(|&(form, f)| row(form, Bool, move |a, b| Some(f(a, b).into()))));
    for &(form, f) in WITH_A_COUNT {
        rows.push(row(form, ty, move |a, b| (b >= 0).then(|| f(a, b))));
    }
    for (form, f) in QUOTIENTS {
        rows.push(row(form, ty, move |a, b| Some(divide(f, a, b))));
        rows.push(row(&second_value(form), ty, move |a, b| Some(a - b * divide(f, a, b))));
    }
    if ty.is_signed() {
        rows.push(row("(- $a)", ty, |a, _| Some(-a)));
    }
    rows
}

fn bit_operations(ty: Scalar) -> Vec<Row> {
    let bits = width(ty);
    let unsigned = move |a: i128| (a & ones(bits.into())) as u128;
    let magnitude = |a: i128| if a < 0 { !a } else { a };
    let count = |form, f: Box<dyn Fn(i128) -> u32>| row(form, Uint, move |a, _| Some(f(a).into()));
    vec![
        count("(logcount $a)", Box::new(move |a| magnitude(a).count_ones())),
        count("(integer-length $a)", Box::new(move |a| 128 - magnitude(a).leading_zeros())),
        count("(trailing-zeros $a)", Box::new(move |a| a.trailing_zeros().min(bits))),
        count("(leading-zeros $a)", Box::new(move |a| unsigned(a).leading_zeros() + bits - 128)),
        row("(logbitp $b $a)", Bool, |a, b| (b >= 0).then(|| shift(a, -b) & 1)),
        row("(reverse-bits $a)", ty, move |a, _| Some(a.reverse_bits() >> (128 - bits))),
        row("(rotate-left $a $b)", ty, move |a, b| {
            let shifted = unsigned(a) << b.rem_euclid(bits.into());
            Some((shifted | shifted >> bits) as i128)
        }),
        row("(mul-high $a $b)", ty, move |a, b| Some(a.wrapping_mul(b) >> bits)),
        ash(ty, ty),
    ]
}

/// The count is read as signed, whatever its type.
fn ash(ty: Scalar, count: Scalar) -> Row {
    let spare = 128 - width(count);
    row("(ash $a $b)", ty, move |a, b| Some(shift(a, b << spare >> spare)))
}

macro_rules! each_type {
    ($($name:ident: $ty:expr),*) => {$(
        #[test]
        fn $name() {
            let rows: Vec<_> = arithmetic($ty).into_iter().chain(bit_operations($ty)).collect();
            check(&rows, &edges($ty), &edges($ty));
        }
    )*};
}

each_type!(int: Int, uint: Uint, int64: Int64, uint64: Uint64);
each_type!(int16: Int16, uint16: Uint16, int8: Int8, uint8: Uint8);

/// A GPU keeps these in wider registers, where what overflowed is still there to be misread.
#[test]
fn a_narrow_operand_that_overflowed_has_wrapped() {
    for ty in [Int16, Uint16, Int8, Uint8] {
        let overflowing = |row: Row| Row {
            form: format!(
                "(let ((product (* $a $b)) (difference (- $b $a))) {})",
                row.form.replace("$a", "product").replace("$b", "difference")
            ),
            model: Box::new(move |a, b| {
                let (a, b) = (a.as_integer(), b.as_integer());
                (row.model)(Number::integer(ty, a * b), Number::integer(ty, b - a))
            }),
            ..row
        };
        let rows = arithmetic(ty).into_iter().chain(bit_operations(ty)).chain(widenings());
        check(&Vec::from_iter(rows.map(overflowing)), &edges(ty), &edges(ty));
    }
}

fn widenings() -> [Row; 4] {
    let to_float = |a: Number, _| Some(Number::float(Float, a.as_integer() as f64));
    [
        row("(int $a)", Int, |a, _| Some(a)),
        row("(uint $a)", Uint, |a, _| Some(a)),
        row("(int64 $a)", Int64, |a, _| Some(a)),
        Row { form: "(float $a)".into(), ty: Float, tolerance: 0.0, model: Box::new(to_float) },
    ]
}

#[test]
fn a_shift_takes_a_count_of_another_type() {
    for (ty, count) in [(Int, Uint), (Uint, Int64), (Int64, Uint8), (Uint8, Int), (Int16, Uint64)] {
        let mut counts = edges(count);
        counts.extend([256, -256, 1 << 32, (1 << 32) + 1].map(|n| Number::integer(count, n)));
        check(&[ash(ty, count)], &edges(ty), &counts);
    }
}
