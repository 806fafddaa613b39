//! Holds every device to the errors that `docs/numbers.md` states, on edges and on random operands.
//!
//! A row's bound is read from that page. A failure shows the worst case of every row.
//! `CLSL_TEST_OPERANDS` is how many random operands each row gets.

mod arithmetic;
mod division;
mod functions;
mod manual;
mod operands;
mod row;

use crate::support::number::{Number, Slot, from_slot, slot_shader, to_slot};
use crate::support::{Kernel, on_every_device, setting};
use clsl::Device;
use clsl_ir::Scalar::{self, *};
use operands::Sampler;
use row::{Expected, OPERANDS, Row};
use std::collections::BTreeMap;

/// Drivers take more than linear time over longer shaders.
const LINES_IN_A_SHADER: usize = 40;
const WORKGROUP_SIZE: usize = 64;
/// A case's slots: its line, and then its operands.
const SLOTS: usize = 1 + OPERANDS.len();

/// A row's form with some of its operands written as literals, and the cases that it runs on.
struct Line<'a> {
    row: &'a Row,
    form: String,
    cases: Vec<(Vec<f64>, Expected)>,
}

/// For each row's form, its greatest error over the bound, and the case.
type Worst = BTreeMap<String, (f64, String)>;

fn lines_of<'a>(row: &'a Row, sampler: &mut Sampler) -> Vec<Line<'a>> {
    let (ty, figures, arity) = (sampler.ty, manual::figures(row.entry), row.arity());
    let line = |operands: Vec<Vec<f64>>, literals: usize| {
        let expect = |x: Vec<f64>| row.expected(ty, &figures, &x).map(|expected| (x, expected));
        let cases: Vec<_> = operands.into_iter().filter_map(expect).collect();
        let mut form = row.form.clone();
        for (index, name) in OPERANDS.iter().enumerate().take(arity) {
            let text = match cases.first().filter(|_| index + literals >= arity) {
                Some((x, _)) => Number::float(ty, x[index]).literal(),
                None => name[1..].into(),
            };
            form = form.replace(name, &text);
        }
        Line { row, form, cases }
    };
    let mut operands = sampler.edges_for(arity);
    operands.extend((0..setting("CLSL_TEST_OPERANDS", 600)).map(|_| sampler.draw(row)));
    let mut lines = vec![line(operands, 0)];
    assert!(lines[0].cases.len() >= 30, "{} of {ty:?} is hardly tested", row.form);

    for _ in 0..setting("CLSL_TEST_LITERALS", 40) / 10 {
        let (x, _) = sampler.random.choice(&lines[0].cases).unwrap();
        lines.push(line(vec![x.clone()], arity));
    }
    for last in row.constants {
        let last = sampler.rounded(*last);
        let others = sampler.edges().into_iter().chain(sampler.multiples(last, 200));
        lines.push(line(others.map(|other| vec![other, last]).collect(), 1));
    }
    lines
}

fn kernel(ty: Scalar, lines: &[Line]) -> Kernel {
    let operand = |(index, name): (usize, &&str)| {
        let slot = format!("(aref input (+ start {}))", index + 1);
        format!("({} {})", &name[1..], from_slot(ty, &slot))
    };
    let clause = |(index, line): (usize, &Line)| {
        format!("({index} (setf (aref output i) {}))\n", to_slot(line.row.result(ty), &line.form))
    };
    let operands: String = OPERANDS.iter().enumerate().map(operand).collect();
    let clauses: String = lines.iter().enumerate().map(clause).collect();
    let body = format!(
        "(when (< i (length output))
           (let* ((start (* i {SLOTS})) {operands}) (case (x (aref input start)) {clauses})))"
    );
    Kernel::new(&slot_shader(WORKGROUP_SIZE, &body))
}

fn run(
    device: &Device,
    ty: Scalar,
    (lines, kernel): &(&[Line], Kernel),
    worst: &mut Worst,
) -> clsl::Result<()> {
    let is_gpu = !matches!(device.info().kind, clsl::DeviceKind::Host | clsl::DeviceKind::Checked);
    // WGSL lets a compiler take it that every result is finite, and GPUs' drivers do.
    let is_finite_only = device.info().kind == clsl::DeviceKind::WgpuGpu;
    let (mut input, mut cases) = (Vec::<Slot>::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        // A fault that `docs/drivers.md` lists.
        let loses_nan = device.info().name.contains("SwiftShader")
            && ["(exp x)", "(exp2 x)"].contains(&line.row.entry);
        for (x, expected) in line.cases.iter().filter(|(x, _)| !(loses_nan && x[0].is_nan())) {
            if !(is_gpu && expected.meets_subnormal
                || is_finite_only && !expected.value.is_finite())
            {
                input.push([index as u32, 0]);
                input.extend(x.iter().map(|operand| Number::float(ty, *operand).slot()));
                cases.push((line, x, expected));
                input.resize(cases.len() * SLOTS, [0; 2]);
            }
        }
    }
    let output = kernel.run(device, cases.len().div_ceil(WORKGROUP_SIZE), &input, cases.len())?;
    for ((line, x, expected), slot) in cases.into_iter().zip(output) {
        let actual = Number::from_slot(line.row.result(ty), slot);
        let excess = expected.excess(actual, is_gpu);
        if worst.get(&line.row.form).is_none_or(|(most, _)| excess > *most) {
            let case = format!("{} of {x:?} is {actual}, for {:?}", line.form, expected.value);
            worst.insert(line.row.form.clone(), (excess, case));
        }
    }
    Ok(())
}

fn sweep(rows: &[Row], ty: Scalar) {
    let mut sampler = Sampler::new(ty, setting("CLSL_TEST_SEED", 1));
    let rows = rows.iter().filter(|row| row.types.contains(&ty));
    let lines: Vec<Line> = rows.flat_map(|row| lines_of(row, &mut sampler)).collect();
    let kernels: Vec<_> =
        lines.chunks(LINES_IN_A_SHADER).map(|lines| (lines, kernel(ty, lines))).collect();
    let mut failures = Vec::new();
    on_every_device(|device| {
        let mut worst = Worst::new();
        kernels.iter().try_for_each(|kernel| run(device, ty, kernel, &mut worst))?;
        for (excess, case) in worst.into_values() {
            println!("{excess:9.2} of the bound: {case}");
            if excess > 1.0 {
                failures.push(format!("on {}, {excess:.2} times: {case}", device.info().name));
            }
        }
        Ok(())
    });
    assert!(failures.is_empty(), "past the bound in {ty:?}:\n{}", failures.join("\n"));
}

macro_rules! sweeps {
    ($($test:ident: $rows:ident $ty:ident;)*) => {$(
        #[test]
        fn $test() {
            sweep(&$rows::rows(), $ty);
        }
    )*};
}

sweeps! {
    half_arithmetic: arithmetic Half;
    float_arithmetic: arithmetic Float;
    double_arithmetic: arithmetic Double;
    half_division: division Half;
    float_division: division Float;
    double_division: division Double;
    half_functions: functions Half;
    float_functions: functions Float;
    double_functions: functions Double;
}

#[test]
fn every_form_with_a_stated_error_is_swept() {
    let rows = [arithmetic::rows(), division::rows(), functions::rows()];
    for entry in manual::entries() {
        assert!(rows.iter().flatten().any(|row| row.entry == entry), "{entry} is not swept");
    }
}
