//! Every atomic, in every type and kind of memory, with all invocations on one place.
//!
//! Each variant that a device can run is run, so both its own instructions and the loops are.

use crate::support::number::{Number, edges, type_name};
use crate::support::{Kernel, assert_no_failures, on_every_device, with_each_float_atomics};
use clsl::{Device, Result};
use clsl_ir::Scalar::{self, *};

const WORKGROUP_SIZE: usize = 64;

/// The form, and what it stores given the old value and the operand `v`.
type Operation = (&'static str, fn(Number, Number) -> Number);

const ON_EVERY_TYPE: &[Operation] = &[
    ("(atomic-incf $place v)", |a, b| combine(a, b, |a, b| a + b, |a, b| a + b)),
    ("(atomic-decf $place v)", |a, b| combine(a, b, |a, b| a - b, |a, b| a - b)),
    ("(atomic-incf $place)", |a, b| combine(a, b, |a, _| a + 1, |a, _| a + 1.0)),
    ("(atomic-decf $place)", |a, b| combine(a, b, |a, _| a - 1, |a, _| a - 1.0)),
    ("(atomic-min $place v)", |a, b| combine(a, b, i128::min, f64::min)),
    ("(atomic-max $place v)", |a, b| combine(a, b, i128::max, f64::max)),
    ("(atomic-exchange $place v)", |_, b| b),
    ("(compare-and-swap $place 0 v)", |a, b| if a.slot() == [0, 0] { b } else { a }),
    ("(atomic-update $place (lambda (old) (- v old)))", |a, b| {
        combine(a, b, |a, b| b - a, |a, b| b - a)
    }),
];

const ON_INTEGERS: &[Operation] = &[
    ("(atomic-logand $place v)", |a, b| Number::integer(a.ty, a.as_integer() & b.as_integer())),
    ("(atomic-logior $place v)", |a, b| Number::integer(a.ty, a.as_integer() | b.as_integer())),
    ("(atomic-logxor $place v)", |a, b| Number::integer(a.ty, a.as_integer() ^ b.as_integer())),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Memory {
    Buffer,
    Shared,
}

/// One place for each operation, which starts at `start` and meets each of `operands`.
struct Contest<'a> {
    operations: &'a [Operation],
    start: Number,
    operands: Vec<Number>,
}

fn combine(
    a: Number,
    b: Number,
    integer: fn(i128, i128) -> i128,
    float: fn(f64, f64) -> f64,
) -> Number {
    match a.ty.is_float() {
        true => Number::float(a.ty, float(a.as_float(), b.as_float())),
        false => Number::integer(a.ty, integer(a.as_integer(), b.as_integer())),
    }
}

/// `output` holds the places, and then the value that each invocation got from each.
fn shader(ty: Scalar, memory: Memory, operations: &[Operation]) -> String {
    let (name, count) = (type_name(ty), operations.len());
    let options = match ty {
        Float | Double => ":enable (:float-atomics)",
        Int64 | Uint64 => ":enable (:int64-atomics)",
        _ => "",
    };
    let places = if memory == Memory::Shared { "places" } else { "output" };
    let change = |(n, (form, _)): (usize, &Operation)| {
        let form = form.replace("$place", &format!("(aref {places} {n})"));
        format!("(setf (aref output (+ (* (1+ i) {count}) {n})) {form})\n")
    };
    let mut body: String = operations.iter().enumerate().map(change).collect();
    let mut shared = String::new();
    if memory == Memory::Shared {
        shared = format!("&shared (places (:array :{name} {count}))");
        body = format!(
            "(when (< i {count}) (atomic-store (aref places i) (aref output i))) (barrier)
             {body}
             (barrier) (when (< i {count}) (setf (aref output i) (atomic-load (aref places i))))"
        );
    }
    format!(
        "(define-shader contest (:compute :workgroup-size ({WORKGROUP_SIZE}) {options})
             (&uniform (input (:array :{name}) :storage :read)
                       (output (:array :{name}) :storage :read-write) {shared})
           (let* ((i (x (global-invocation-id))) (v (aref input i)))\n{body}))"
    )
}

impl Contest<'_> {
    fn run(&self, device: &Device, kernel: &Kernel) -> Result<Vec<Number>> {
        let (ty, workgroups) = (self.start.ty, self.operands.len() / WORKGROUP_SIZE);
        let input: Vec<_> = self.operands.iter().map(|operand| operand.slot()).collect();
        let output = vec![self.start.slot(); (input.len() + 1) * self.operations.len()];
        let slots = if ty.size() == 8 {
            kernel.run_on(device, workgroups, &input, &output)?
        } else {
            let [input, output] =
                [input, output].map(|slots| slots.iter().map(|slot| slot[0]).collect::<Vec<_>>());
            kernel
                .run_on(device, workgroups, &input, &output)?
                .iter()
                .map(|&low| [low, 0])
                .collect()
        };
        Ok(slots.into_iter().map(|slot| Number::from_slot(ty, slot)).collect())
    }

    /// The changes must line up end to end: each value stored is the one that just one other change
    /// found, but for the last, and the first change finds the start.
    fn failures(&self, output: &[Number]) -> Vec<String> {
        let mut failures = Vec::new();
        for (n, &(form, model)) in self.operations.iter().enumerate() {
            let mut values = output.iter().copied().skip(n).step_by(self.operations.len());
            let last = values.next().unwrap();
            let found: Vec<_> = values.collect();
            let stored = found.iter().zip(&self.operands).map(|(&old, &v)| model(old, v));
            let keeps_bits = form.contains("exchange") || form.contains("swap");
            let after = sorted(stored.chain([self.start]), keeps_bits);
            if after != sorted(found.iter().copied().chain([last]), keeps_bits) {
                let (start, first) = (self.start, found[0]);
                failures
                    .push(format!("{form} from {start} ends at {last}, and first gave {first}"));
            }
        }
        failures
    }
}

/// Arithmetic may give any NaN and either zero; an exchange must keep the very bits.
fn sorted(values: impl Iterator<Item = Number>, keeps_bits: bool) -> Vec<[u32; 2]> {
    let key = |value: Number| match value.as_float() {
        float if !keeps_bits && float.is_nan() => [u32::MAX; 2],
        float if !keeps_bits && float == 0.0 => [0; 2],
        _ => value.slot(),
    };
    let mut keys: Vec<_> = values.map(key).collect();
    keys.sort();
    keys
}

fn check(ty: Scalar, memory: Memory) {
    let operations = [ON_EVERY_TYPE, if ty.is_float() { &[] } else { ON_INTEGERS }].concat();
    let count = if memory == Memory::Shared { WORKGROUP_SIZE } else { 8 * WORKGROUP_SIZE };
    let contest = |start: f64, values: &[Number]| Contest {
        operations: &operations,
        start: Number::float(ty, start),
        operands: values.iter().copied().cycle().take(count).collect(),
    };
    let floats = |values: &[f64]| values.iter().map(|&v| Number::float(ty, v)).collect::<Vec<_>>();
    let contests = match ty.is_float() {
        false => vec![
            contest(0.0, &edges(ty)),
            contest(1e30, &edges(ty)),
            contest(-7.0, &floats(&[1.0, 6.0])),
        ],
        true => vec![
            contest(0.0, &floats(&[1.5, -0.25, 7.0, -9.0, 0.0, 2.0])),
            contest(-0.0, &floats(&[-0.0, 0.0, -0.0, 1.0])),
            contest(-1.0, &floats(&[-2.0, f64::NAN, -0.5, 3.0, -f64::NAN])),
            contest(f64::NAN, &floats(&[4.0, -4.0, f64::INFINITY])),
        ],
    };
    let kernel = Kernel::new(&shader(ty, memory, &operations));
    on_every_device(|device| {
        with_each_float_atomics(device, || {
            for contest in &contests {
                assert_no_failures(&contest.failures(&contest.run(device, &kernel)?));
            }
            Ok(())
        })
    });
}

macro_rules! each_type {
    ($($name:ident: $ty:expr),*) => {$(
        #[test]
        fn $name() {
            check($ty, Memory::Buffer);
            check($ty, Memory::Shared);
        }
    )*};
}

each_type!(int: Int, uint: Uint, int64: Int64, uint64: Uint64, float: Float, double: Double);
