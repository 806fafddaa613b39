//! Every subgroup and quad operation, at every subgroup size.

use crate::support::number::{Number, from_slot, limits, slot_shader, to_slot};
use crate::support::{Kernel, assert_no_failures, on_every_subgroup_size};
use clsl_ir::Scalar::{self, *};

const WORKGROUP_SIZE: usize = 128;
const WORKGROUPS: usize = 2;

/// Each lane's `v`, or `None` for a lane that takes no part.
type Lanes<'a> = &'a [Option<Number>];
/// What a lane gets, or `None` where that is unspecified.
type Model = Box<dyn Fn(usize, Lanes) -> Option<Number>>;
type Row = (String, Scalar, Model);
type Lane = fn(usize, usize) -> usize;

/// Forms that give another lane's value, and which lane's, from one's own and the size.
const MOVES: &[(&str, Lane)] = &[
    ("(subgroup-broadcast v 2)", |_, _| 2),
    ("(subgroup-broadcast v (1- (subgroup-size)))", |_, size| size - 1),
    ("(subgroup-shuffle v (mod (* 3 (1+ lane)) (subgroup-size)))", |lane, size| {
        3 * (lane + 1) % size
    }),
    ("(subgroup-shuffle-xor v 3)", |lane, _| lane ^ 3),
    ("(subgroup-shuffle-xor v (ash (subgroup-size) -1))", |lane, size| lane ^ (size / 2)),
    ("(select (>= lane 1) (subgroup-shuffle-up v 1) v)", |lane, _| lane.saturating_sub(1)),
    ("(select (< (+ lane 2) (subgroup-size)) (subgroup-shuffle-down v 2) v)", |lane, size| {
        if lane + 2 < size { lane + 2 } else { lane }
    }),
    ("(quad-broadcast v 2)", |lane, _| lane & !3 | 2),
    ("(quad-swap-x v)", |lane, _| lane ^ 1),
    ("(quad-swap-y v)", |lane, _| lane ^ 2),
    ("(quad-swap-diagonal v)", |lane, _| lane ^ 3),
];

/// A name, the operation on integers, and on floats if it has one.
type Operator = (&'static str, fn(i128, i128) -> i128, Option<fn(f64, f64) -> f64>);

const OPERATORS: [Operator; 7] = [
    ("add", |a, b| a + b, Some(|a, b| a + b)),
    ("mul", i128::wrapping_mul, Some(|a, b| a * b)),
    ("min", i128::min, Some(f64::min)),
    ("max", i128::max, Some(f64::max)),
    ("logand", |a, b| a & b, None),
    ("logior", |a, b| a | b, None),
    ("logxor", |a, b| a ^ b, None),
];

fn identity(name: &str, ty: Scalar) -> Number {
    match name {
        "mul" => Number::integer(ty, 1),
        "min" => Number::float(ty, f64::INFINITY),
        "max" => Number::float(ty, f64::NEG_INFINITY),
        "logand" => Number::integer(ty, -1),
        _ => Number::integer(ty, 0),
    }
}

fn reductions(ty: Scalar) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for (name, integer, float) in OPERATORS {
        let combine = move |a: Number, b: &Number| match float.filter(|_| ty.is_float()) {
            Some(float) => Number::float(ty, float(a.as_float(), b.as_float())),
            None => Number::integer(ty, integer(a.as_integer(), b.as_integer())),
        };
        for (kind, reach) in [("", usize::MAX), ("inclusive-", 1), ("exclusive-", 0)] {
            let model = move |lane: usize, lanes: Lanes| {
                let taken = lanes.iter().take(lane.saturating_add(reach)).flatten();
                Some(taken.fold(identity(name, ty), combine))
            };
            if float.is_some() || !ty.is_float() {
                rows.push((format!("(subgroup-{kind}{name} v)"), ty, Box::new(model)));
            }
        }
    }
    rows
}

fn moves(ty: Scalar) -> Vec<Row> {
    let from = |&(form, source): &(&str, fn(usize, usize) -> usize)| -> Row {
        let model = move |lane, lanes: Lanes| lanes[source(lane, lanes.len())];
        (form.into(), ty, Box::new(model))
    };
    let first: Model = Box::new(|_, lanes| lanes.iter().find_map(|&value| value));
    let all_equal: Model = Box::new(|lane, lanes| {
        Some(Number::integer(Bool, lanes.iter().flatten().all(|&v| Some(v) == lanes[lane]).into()))
    });
    let others = [
        ("(subgroup-broadcast-first v)".into(), ty, first),
        ("(subgroup-all-equal v)".into(), Bool, all_equal),
    ];
    MOVES.iter().map(from).chain(others).collect()
}

fn votes() -> Vec<Row> {
    /// From a lane, the lanes that take part, those of them whose `v` is odd, and the size.
    type Vote = fn(usize, u64, u64, usize) -> u64;
    let table: [(&str, Scalar, Vote); 14] = [
        ("(subgroup-size)", Uint, |_, _, _, size| size as u64),
        ("(num-subgroups)", Uint, |_, _, _, size| (WORKGROUP_SIZE / size) as u64),
        ("(subgroup-elect)", Bool, |lane, active, _, _| {
            (active.trailing_zeros() as usize == lane).into()
        }),
        ("(subgroup-all (oddp v))", Bool, |_, active, odd, _| (odd == active).into()),
        ("(subgroup-any (evenp v))", Bool, |_, active, odd, _| (odd != active).into()),
        ("(subgroup-all-equal (oddp v))", Bool, |_, active, odd, _| {
            (odd == active || odd == 0).into()
        }),
        ("(subgroup-broadcast-first (oddp v))", Bool, |_, active, odd, _| {
            odd >> active.trailing_zeros() & 1
        }),
        ("(x (subgroup-ballot (oddp v)))", Uint, |_, _, odd, _| odd),
        ("(y (subgroup-ballot (oddp v)))", Uint, |_, _, odd, _| odd >> 32),
        ("(z (subgroup-ballot t))", Uint, |_, _, _, _| 0),
        ("(subgroup-ballot-count (subgroup-ballot (oddp v)))", Uint, |_, _, odd, _| {
            odd.count_ones().into()
        }),
        (
            "(subgroup-ballot-exclusive-count (subgroup-ballot (oddp v)))",
            Uint,
            |lane, _, odd, _| (odd & ((1 << lane) - 1)).count_ones().into(),
        ),
        ("(subgroup-add (uint 1))", Uint, |_, active, _, _| active.count_ones().into()),
        ("(y (subgroup-add (uvec2 v (logand v 1))))", Uint, |_, _, odd, _| odd.count_ones().into()),
    ];
    let row = |(form, ty, vote): (&str, Scalar, Vote)| -> Row {
        let model = move |lane, lanes: Lanes| {
            let mask = |test: fn(Number) -> bool| {
                lanes
                    .iter()
                    .rev()
                    .fold(0, |mask, value| mask << 1 | u64::from(value.is_some_and(test)))
            };
            let (active, odd) = (mask(|_| true), mask(|value| value.as_integer() % 2 != 0));
            Some(Number::integer(ty, vote(lane, active, odd, lanes.len()).into()))
        };
        (form.into(), ty, Box::new(model))
    };
    table.map(row).into()
}

/// The last 64 are equal. Floats are few enough and small enough that no order of adding rounds.
fn operands(ty: Scalar) -> Vec<Number> {
    let mut random = fastrand::Rng::with_seed(5);
    let operand = |n: usize| match ty.is_float() {
        _ if n >= WORKGROUPS * WORKGROUP_SIZE - 64 => Number::integer(ty, 1),
        true => Number::float(ty, [1.0, -2.0, -1.0, 0.5][(n + random.usize(..2) * 2) % 4]),
        false => {
            Number::integer(ty, random.i128(limits(ty).0..=limits(ty).1) | i128::from(n % 32 < 24))
        }
    };
    (0..WORKGROUPS * WORKGROUP_SIZE).map(operand).collect()
}

/// Runs `rows` in the lanes that are not among each `skipped`th; 0 leaves none out.
fn check(ty: Scalar, rows: &[Row], skipped: usize) {
    let store = |(n, (form, ty, _)): (usize, &Row)| {
        format!("(setf (aref output (+ (* at {}) {n})) {})\n", rows.len(), to_slot(*ty, form))
    };
    let mut body: String = rows.iter().enumerate().map(store).collect();
    if skipped > 0 {
        body = format!("(declare (allow :non-uniform)) (when (plusp (mod lane {skipped})) {body})");
    }
    // Nothing says which invocations make up a subgroup, so each finds its place from its lane.
    let body = format!(
        "(let* ((lane (subgroup-invocation-id))
                (at (+ (* (x (workgroup-id)) {WORKGROUP_SIZE}) (* (subgroup-id) (subgroup-size)) lane))
                (v {}))\n{body})",
        from_slot(ty, "(aref input at)")
    );
    let (kernel, operands) = (Kernel::new(&slot_shader(WORKGROUP_SIZE, &body)), operands(ty));
    let input: Vec<_> = operands.iter().map(|operand| operand.slot()).collect();
    on_every_subgroup_size(|device| {
        let size = device.info().subgroup_size as usize;
        let output = kernel.run(device, WORKGROUPS, &input, input.len() * rows.len())?;
        let mut failures = Vec::new();
        for (values, slots) in operands.chunks(size).zip(output.chunks(size * rows.len())) {
            let takes_part = |lane: &usize| skipped == 0 || !lane.is_multiple_of(skipped);
            let lanes: Vec<_> =
                (0..size).map(|lane| takes_part(&lane).then_some(values[lane])).collect();
            for lane in (0..size).filter(takes_part) {
                for ((form, ty, model), &slot) in rows.iter().zip(&slots[lane * rows.len()..]) {
                    let actual = Number::from_slot(*ty, slot);
                    if let Some(right) = model(lane, &lanes).filter(|&n| !actual.is_near(n, 0.0)) {
                        failures.push(format!("{form} in lane {lane} is {actual}, not {right}"));
                    }
                }
            }
        }
        assert_no_failures(&failures);
        Ok(())
    });
}

macro_rules! each_type {
    ($($name:ident: $ty:expr),*) => {$(
        #[test]
        fn $name() {
            check($ty, &reductions($ty), 0);
            check($ty, &moves($ty), 0);
        }
    )*};
}

each_type!(int: Int, uint: Uint, float: Float, int64: Int64, uint64: Uint64, double: Double);
each_type!(int8: Int8, uint16: Uint16, half: Half);

#[test]
fn ids_votes_and_ballots() {
    check(Uint, &votes(), 0);
}

#[test]
fn only_the_lanes_in_a_branch_take_part() {
    check(Uint, &votes(), 3);
    check(Int, &reductions(Int), 3);
}
