//! From each number type to each, as Rust's `as` goes.

use super::table::{Row, check};
use crate::support::number::{FLOATS, INTEGERS, Number, edges, type_name};
use clsl_ir::Scalar::{self, *};

fn conversion(from: Scalar, to: Scalar) -> Row {
    let model = move |a: Number, _| {
        let result = match from.is_float() {
            true => Number::float(to, a.as_float()),
            false => Number::integer(to, a.as_integer()),
        };
        // A driver may round either way, so a number past the type's greatest may become that.
        let overflows = result.as_float().is_infinite() && a.as_float().is_finite();
        (!overflows).then_some(result)
    };
    let one_place = match to {
        Half => 1e-3,
        Float => f32::EPSILON.into(),
        _ => f64::EPSILON,
    };
    let form = format!("({} $a)", type_name(to));
    Row { form, ty: to, tolerance: one_place, model: Box::new(model) }
}

/// The numbers around the ends of each integer type.
fn float_edges(ty: Scalar) -> Vec<Number> {
    let ends = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
    let around = |end: f64| [end, end - 1.0, end + 1.0, end * (1.0 - f64::from(f32::EPSILON))];
    let sizes = ends.into_iter().flat_map(around).chain([0.0, 0.75, 1.0, 2.5, 1e12, f64::INFINITY]);
    let values = sizes.flat_map(|size| [size, -size]).chain([f64::NAN]);
    values.map(|value| Number::float(ty, value)).collect()
}

fn check_from(sources: &[Scalar], targets: &[Scalar]) {
    for &from in sources {
        let rows: Vec<_> = targets.iter().map(|&to| conversion(from, to)).collect();
        let operands = if from.is_float() { float_edges(from) } else { edges(from) };
        check(&rows, &operands, &operands[..1]);
    }
}

#[test]
fn among_the_types_that_every_device_has() {
    check_from(&[Int, Uint, Float], &[Int, Uint, Float]);
}

#[test]
fn from_integers() {
    check_from(&INTEGERS, &[&INTEGERS[..], &FLOATS].concat());
}

#[test]
fn from_floats() {
    check_from(&FLOATS, &[&INTEGERS[..], &FLOATS].concat());
}
