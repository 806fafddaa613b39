//! The functions of floats, against the standard library's of `f64`.

use super::arithmetic::{is_unit, length};
use super::operands::Sampler;
use super::row::{Bound, EPSILON, Expected, Row, SHORT_FLOATS, row};
use clsl_ir::Scalar::Half;
use std::f64::consts::PI;

/// For an error of (a + b|x|)ε.
fn growing(bound: &Bound, value: f64, x: f64) -> Option<Expected> {
    Some(bound.epsilons(value, bound.figures[0] + bound.figures[1] * x.abs().min(200.0)))
}

fn logarithm(bound: &Bound, value: f64, x: f64) -> Option<Expected> {
    let is_near_one = (0.5..=2.0).contains(&x);
    (x > 0.0).then(|| {
        if is_near_one { bound.absolute(value, bound.figures[1]) } else { bound.relative(value) }
    })
}

fn power(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let (value, k) = (x[0].powf(x[1]), bound.figures);
    if x.iter().any(|x| !x.is_finite() || *x == 0.0) || x[0].abs() == 1.0 {
        return (!value.is_nan() || x.iter().any(|x| x.is_nan())).then(|| Expected::exactly(value));
    }
    let count = k[0] + k[1] * x[1].abs() + k[2] * (x[1] * x[0].abs().log2()).abs();
    // Past this the bound says little, and it is only the first term of the error.
    (!value.is_nan() && count * EPSILON < 0.01).then(|| bound.epsilons(value, count))
}

fn whole_power(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let n = x[1].trunc();
    let is_in_range = n.abs() < 200.0 && bound.format.working().can_invert(x[0].powf(n.abs()));
    is_in_range.then(|| bound.epsilons(x[0].powf(n), bound.figures[0] + n.abs()))
}

fn wave(bound: &Bound, value: f64) -> Option<Expected> {
    Some(bound.absolute(value, bound.figures[0] + bound.figures[1]))
}

fn angle(sampler: &mut Sampler) -> Vec<f64> {
    vec![if sampler.random.bool() { sampler.multiple(PI) } else { sampler.any() }]
}

fn normalized(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let greatest = x.iter().fold(0.0, |greatest: f64, x| x.abs().max(greatest));
    let scaled: Vec<f64> = x.iter().map(|x| x / greatest).collect();
    let value = scaled[0] / length(&scaled);
    (!value.is_nan()).then(|| bound.absolute(value, bound.figures[0] * EPSILON))
}

fn smoothstep(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let (covered, whole) = (x[2] - x[0], x[1] - x[0]);
    let (part, format) = ((covered / whole).clamp(0.0, 1.0), bound.format.working());
    let expected = bound.absolute(part * part * (3.0 - 2.0 * part), bound.figures[0] * EPSILON);
    (format.can_invert(whole) && !x[2].is_nan())
        .then_some(Expected { meets_subnormal: format.is_subnormal(covered), ..expected })
}

/// The normal is (0, 1).
fn refracted(bound: &Bound, x: &[f64]) -> Option<Expected> {
    let square = 1.0 - x[2] * x[2] * (1.0 - x[1] * x[1]);
    let error = bound.figures[0] * EPSILON + bound.figures[1] * bound.format.unit;
    let is_in_domain = is_unit(bound, &x[..2]) && (0.0..=2.0).contains(&x[2]) && square >= 0.25;
    is_in_domain.then(|| Expected::within(x[2] * x[0] - square.sqrt(), error))
}

/// Holds the host to 1ε, in each function that is one operation there.
fn close_on_host(row: Row) -> Row {
    if ["(log x base)", "(expt x y)"].contains(&row.entry) {
        return row;
    }
    let model = row.model;
    let closer = move |bound: &Bound, x: &[f64]| {
        let expected = model(bound, x)?;
        Some(Expected { gpu_error: expected.error, ..bound.epsilons(expected.value, 1.0) })
    };
    Row { model: Box::new(closer), ..row }
}

fn of_short_floats() -> Vec<Row> {
    let is_positive = |x: f64| x > 0.0 && x.is_finite();
    vec![
        row("(exp x)", "(exp $a)", |e, x| growing(e, x[0].exp(), x[0])),
        row("(exp2 x)", "(exp2 $a)", |e, x| growing(e, x[0].exp2(), x[0])),
        row("(log x)", "(log $a)", |e, x| logarithm(e, x[0].ln(), x[0])),
        row("(log2 x)", "(log2 $a)", |e, x| logarithm(e, x[0].log2(), x[0])),
        row("(log x base)", "(log $a $b)", move |e, x| {
            let is_in_domain = is_positive(x[0]) && is_positive(x[1]) && x[1] != 1.0;
            is_in_domain.then(|| e.relative(x[0].log(x[1])))
        })
        .with_constants(&[10.0, 1.01]),
        row("(expt x y)", "(expt $a $b)", power).with_constants(&[0.0, 2.0, 3.0, -1.0, 0.5, 2.4]),
        row("(sin x)", "(sin $a)", |e, x| wave(e, x[0].sin())).drawing(angle),
        row("(cos x)", "(cos $a)", |e, x| wave(e, x[0].cos())).drawing(angle),
        row("(tan x)", "(tan $a)", |e, x| {
            let (value, cosine) = (x[0].tan(), x[0].cos());
            (cosine.abs() >= 1.0 / 256.0).then(|| e.absolute(value, e.figures[0] / cosine.powi(2)))
        })
        .drawing(angle),
        row("(asin x)", "(asin $a)", |e, x| (x[0].abs() <= 1.0).then(|| e.relative(x[0].asin()))),
        row("(acos x)", "(acos $a)", |e, x| (x[0].abs() <= 1.0).then(|| e.relative(x[0].acos()))),
        row("(atan y)", "(atan $a)", |e, x| Some(e.relative(x[0].atan()))),
        row("(atan y x)", "(atan $a $b)", |e, x| Some(e.relative(x[0].atan2(x[1])))),
        row("(sinh x)", "(sinh $a)", |e, x| growing(e, x[0].sinh(), x[0])),
        row("(cosh x)", "(cosh $a)", |e, x| growing(e, x[0].cosh(), x[0])),
        row("(tanh x)", "(tanh $a)", |e, x| Some(e.relative(x[0].tanh()))),
    ]
}

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        row("(/ a b)", "(/ $a $b)", |e, x| {
            let is_in_domain = e.format.ty == Half || x[1] == 0.0 || e.format.can_invert(x[1]);
            is_in_domain.then(|| e.relative(x[0] / x[1]))
        })
        .with_constants(&[3.0, 60000.0, 0.0]),
        row("(sqrt x)", "(sqrt $a)", |e, x| (x[0] >= 0.0).then(|| e.relative(x[0].sqrt()))),
        row("(inverse-sqrt x)", "(inverse-sqrt $a)", |e, x| {
            (x[0] > 0.0).then(|| e.relative(x[0].sqrt().recip()))
        }),
        row("(expt x n)", "(expt $a (int $b))", whole_power).with_constants(&[-3.0, 12.0]),
        row("(smoothstep low high x)", "(smoothstep $a $b $c)", smoothstep),
        row("(norm v)", "(norm $a)", |e, x| Some(e.relative(length(x)))),
        row("(norm v)", "(norm (vec $a $b $c $d))", |e, x| Some(e.relative(length(x)))),
        row("(distance a b)", "(distance (vec $a $b) (vec $c $d))", |e, x| {
            let count = e.figures[0] + e.figures[1] * e.format.unit / EPSILON;
            Some(e.epsilons(length(&[x[0] - x[2], x[1] - x[3]]), count))
        }),
        row("(normalize v)", "(x (normalize (vec $a $b $c)))", normalized),
        row(
            "(refract incident normal ratio)",
            "(let ((bent (refract (vec $a $b) (vec 0 1) $c))) (+ (x bent) (y bent)))",
            refracted,
        )
        .drawing(|sampler| {
            let angle = sampler.between(-PI, 0.0);
            vec![angle.cos(), angle.sin(), sampler.between(0.0, 2.0)]
        }),
    ];
    rows.extend(of_short_floats().into_iter().map(|row| close_on_host(row).of(SHORT_FLOATS)));
    rows
}
