//! Sums of products, against sums that keep what rounding drops; and packing.

use super::operands::Sampler;
use super::row::{Bound, EPSILON, Expected, Row, row};
use clsl_ir::Scalar::Float;

/// The sum of the pairs' products, as if in twice a double's precision, and that of their magnitudes.
fn products(pairs: &[(f64, f64)]) -> (f64, f64) {
    let (mut sum, mut dropped, mut scale) = (0.0, 0.0, 0.0);
    for (a, b) in pairs {
        let product = a * b;
        let next = sum + product;
        let taken = next - sum;
        dropped += a.mul_add(*b, -product) + (sum - (next - taken)) + (product - taken);
        (sum, scale) = (next, scale + product.abs());
    }
    (sum + dropped, scale)
}

/// Where no step can pass `greatest`.
fn sum_of_products(bound: &Bound, pairs: &[(f64, f64)], greatest: f64) -> Option<Expected> {
    let (sum, scale) = products(pairs);
    (scale < greatest / 2.0).then(|| bound.units_of(sum, scale))
}

fn rounded_once(bound: &Bound, value: f64) -> Option<Expected> {
    Some(bound.units_of(value, value))
}

pub fn length(v: &[f64]) -> f64 {
    let has_nan = v.iter().any(|x| x.is_nan());
    if has_nan { f64::NAN } else { v.iter().fold(0.0, |length, x| x.hypot(length)) }
}

pub fn is_unit(bound: &Bound, v: &[f64]) -> bool {
    (length(v) - 1.0).abs() <= 2.0 * bound.format.unit
}

fn reflect(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let (incident, normal) = x.split_at(3);
    let (along, _) = products(&[0, 1, 2].map(|index| (incident[index], normal[index])));
    let size = length(incident);
    let is_in_range = size < bound.format.working().greatest / 4.0;
    let value = (-2.0 * along).mul_add(normal[0], incident[0]);
    // What underflows is doubled.
    let is_tiny = size < bound.format.least_normal / bound.format.unit;
    let expected = Expected { meets_subnormal: is_tiny, ..bound.units_of(value, size) };
    (is_unit(bound, normal) && is_in_range && size > 0.0).then_some(expected)
}

/// The matrix of [`MATRIX`], by columns.
fn matrix(x: &[f64]) -> [[f64; 3]; 3] {
    [[x[0], x[3], x[4]], [x[5], x[1], x[3]], [x[4], x[5], x[2]]]
}

const MATRIX: &str = "(mat3 $a $d $e  $f $b $d  $e $f $c)";

/// With the sum of its terms' magnitudes; if the cells are of a size that keeps them in range.
fn determinant(x: &[f64]) -> Option<(f64, f64)> {
    let m = matrix(x);
    let term = |i: usize, step: usize| (m[0][i] * m[1][(i + step) % 3], m[2][(i + 2 * step) % 3]);
    let terms = (0..3).flat_map(|i| [term(i, 1), (-term(i, 2).0, term(i, 2).1)]);
    x.iter().all(|x| (1e-10..1e10).contains(&x.abs())).then(|| products(&Vec::from_iter(terms)))
}

fn inverse(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let (m, (determinant, _)) = (matrix(x), determinant(x)?);
    let cell = |column: usize, row: usize| {
        let [(a, b), (c, d)] = [row, column].map(|index| ((index + 1) % 3, (index + 2) % 3));
        (m[a][c] * m[b][d] - m[a][d] * m[b][c]) / determinant
    };
    let greatest = (0..9).map(|index| cell(index / 3, index % 3).abs()).fold(0.0, f64::max);
    let rest: f64 = x[3..].iter().map(|x| x.abs()).sum();
    x[..3].iter().all(|x| x.abs() > 2.0 * rest).then(|| bound.units_of(cell(0, 1), greatest))
}

fn heavy_diagonal(sampler: &mut Sampler) -> Vec<f64> {
    let scale = sampler.sized(-20.0, 20.0);
    let sizes = [[3.0, 6.0]; 3].into_iter().chain([[-6.0, 0.0]; 3]);
    sizes.map(|[low, high]| scale * sampler.sized(low, high)).collect()
}

/// The second lane of each kind of packed word.
fn packing() -> Vec<Row> {
    let kinds = [
        ("(pack-unorm4x8 v)", "(unpack-unorm4x8 n)", "unorm4x8", 8),
        ("(pack-snorm4x8 v)", "(unpack-snorm4x8 n)", "snorm4x8", 8),
        ("(pack-unorm2x16 v)", "(unpack-unorm2x16 n)", "unorm2x16", 16),
        ("(pack-snorm2x16 v)", "(unpack-snorm2x16 n)", "snorm2x16", 16),
    ];
    let mut rows = Vec::new();
    for (packs, unpacks, kind, bits) in kinds {
        let is_signed = kind.starts_with('s');
        let (least, steps) =
            (-f64::from(is_signed), f64::from((1 << (bits - u32::from(is_signed))) - 1));
        let vector = if bits == 8 { "(vec4 1 $a 0 0)" } else { "(vec2 1 $a)" };
        let lane = format!(
            "(float (ash (ash ({} (pack-{kind} {vector})) {}) -{}))",
            if is_signed { "int" } else { "uint" },
            32 - 2 * bits,
            32 - bits
        );
        rows.push(row(packs, &lane, move |e, x| {
            (!x[0].is_nan()).then(|| Expected::within(x[0].clamp(least, 1.0) * steps, e.figures[0]))
        }));
        let form = format!("(y (unpack-{kind} (ash (uint (int $a)) {bits})))");
        let unpack = row(unpacks, &form, move |e, x| {
            let is_lane = (least * (steps + 1.0)..=steps).contains(&x[0]);
            is_lane.then(|| e.relative((f64::from(x[0] as i32) / steps).max(-1.0)))
        });
        rows.push(unpack.drawing(|sampler| vec![sampler.sized(0.0, 16.0).round()]));
    }
    let form = "(y (unpack-half2x16 (pack-half2x16 (vec2 1 $a))))";
    rows.push(row("(pack-half2x16 v)", form, |e, x| {
        let is_normal = (512.0 * EPSILON..=65504.0).contains(&x[0].abs());
        is_normal.then(|| Expected::within(x[0], e.figures[0] * x[0].abs()))
    }));
    rows.into_iter().map(|row| row.of(&[Float])).collect()
}

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        row("(+ a b)", "(+ $a $b)", |e, x| rounded_once(e, x[0] + x[1])),
        row("(- a b)", "(- $a $b)", |e, x| rounded_once(e, x[0] - x[1])),
        row("(* a b)", "(* $a $b)", |e, x| rounded_once(e, x[0] * x[1])),
        row("(fma a b c)", "(fma $a $b $c)", |e, x| {
            sum_of_products(e, &[(x[0], x[1]), (x[2], 1.0)], e.format.greatest)
        }),
        row("(mix a b amount)", "(mix $a $b $c)", |e, x| {
            let (value, _) = products(&[(x[0], 1.0), (-x[0], x[2]), (x[1], x[2])]);
            let scale = x[0].abs() + x[1].abs();
            let expected = match x[2] {
                0.0 if x[0] != 0.0 => Expected::exactly(x[0]),
                1.0 if x[1] != 0.0 => Expected::exactly(x[1]),
                _ => e.units_of(value, scale),
            };
            (scale.is_finite() && (0.0..=1.0).contains(&x[2])).then_some(expected)
        })
        .drawing(|s| vec![s.any(), s.any(), s.between(-0.2, 1.2).clamp(0.0, 1.0)]),
        row("(dot a b)", "(dot (vec $a $b $c) (vec $d $e $f))", |e, x| {
            let pairs = [0, 1, 2].map(|index| (x[index], x[index + 3]));
            sum_of_products(e, &pairs, e.format.working().greatest)
        }),
        row("(dot a b)", "(y (* (mat2 $a $b $c $d) (vec2 $e $f)))", |e, x| {
            sum_of_products(e, &[(x[1], x[4]), (x[3], x[5])], e.format.greatest)
        })
        .of(&[Float]),
        row("(cross a b)", "(y (cross (vec $a 1 $b) (vec $c 1 $d)))", |e, x| {
            sum_of_products(e, &[(x[1], x[2]), (-x[0], x[3])], e.format.working().greatest)
        }),
        row("(reflect incident normal)", "(x (reflect (vec $a $b $c) (vec $d $e $f)))", reflect)
            .drawing(|s| {
                let size = s.any();
                [s.direction().map(|x| x * size), s.direction()].concat()
            }),
        row("(determinant m)", &format!("(determinant {MATRIX})"), |e, x| {
            determinant(x).map(|(value, scale)| e.units_of(value, scale))
        })
        .of(&[Float]),
        row("(inverse m)", &format!("(aref (inverse {MATRIX}) 0 1)"), inverse)
            .of(&[Float])
            .drawing(heavy_diagonal),
    ];
    rows.extend(packing());
    rows
}
