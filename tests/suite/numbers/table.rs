//! Runs operations on every pair of operands from a buffer, and on a sample of them as literals.
//!
//! `CLSL_TEST_LITERALS` is the size of that sample, for each table and each side.

use crate::support::number::{Number, from_slot, slot_shader, to_slot};
use crate::support::{Kernel, assert_no_failures, on_every_device, setting};
use clsl_ir::Scalar;

/// Drivers take more than linear time over longer shaders.
const LINES_IN_A_SHADER: usize = 200;
const WORKGROUP_SIZE: usize = 64;

/// An operation on the operands `$a` and `$b`.
pub struct Row {
    pub form: String,
    pub ty: Scalar,
    pub tolerance: f64,
    /// `None` where the result is unspecified.
    pub model: Box<dyn Fn(Number, Number) -> Option<Number>>,
}

/// A row, and those of its operands that are literals.
struct Line<'a> {
    row: &'a Row,
    literals: [Option<Number>; 2],
}

pub fn check(rows: &[Row], left: &[Number], right: &[Number]) {
    let pairs: Vec<_> = left.iter().flat_map(|&a| right.iter().map(move |&b| [a, b])).collect();
    let lines: Vec<_> = rows.iter().map(|row| Line { row, literals: [None; 2] }).collect();
    check_lines(&lines, &pairs);

    let sample = setting("CLSL_TEST_LITERALS", 40) as usize;
    let mut random = fastrand::Rng::with_seed(setting("CLSL_TEST_SEED", 1));
    let mut lines = Vec::new();
    // Lines that fold away cost a driver little, so there can be more of them.
    for (sides, count) in
        [([true, false], sample), ([false, true], sample), ([true; 2], 3 * sample)]
    {
        let mut all = lines_with_literals(rows, &pairs, sides);
        random.shuffle(&mut all);
        lines.extend(all.into_iter().take(count));
    }
    lines.chunks(LINES_IN_A_SHADER).for_each(|lines| check_lines(lines, &pairs));
}

fn lines_with_literals<'a>(
    rows: &'a [Row],
    pairs: &[[Number; 2]],
    sides: [bool; 2],
) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for row in rows.iter().filter(|row| sides == [true; 2] || row.form.contains("$b")) {
        let is_literal = [sides[0], sides[1] && row.form.contains("$b")];
        let mut seen = std::collections::HashSet::new();
        for &pair in pairs.iter().filter(|&&[a, b]| (row.model)(a, b).is_some()) {
            let literals = [0, 1].map(|side| is_literal[side].then_some(pair[side]));
            if seen.insert(literals.map(|literal| literal.map(Number::slot))) {
                lines.push(Line { row, literals });
            }
        }
    }
    lines
}

fn check_lines(lines: &[Line], pairs: &[[Number; 2]]) {
    let kernel = Kernel::new(&shader(lines, pairs));
    let input: Vec<_> = pairs.as_flattened().iter().map(|operand| operand.slot()).collect();
    let each_line = |&pair| lines.iter().map(move |line| line.expected(pair));
    let expected: Vec<_> = pairs.iter().flat_map(each_line).collect();
    // The checked device reports a store of an unspecified value, so each slot says if it wants one.
    let wanted: Vec<_> = expected.iter().map(|right| [right.is_some().into(), 0]).collect();
    on_every_device(|device| {
        let workgroups = pairs.len().div_ceil(WORKGROUP_SIZE);
        let output = kernel.run_on(device, workgroups, &input, &wanted)?;
        let mut failures = Vec::new();
        for (n, (slot, right)) in output.into_iter().zip(&expected).enumerate() {
            let line = &lines[n % lines.len()];
            let actual = Number::from_slot(line.row.ty, slot);
            if let Some(right) = right.filter(|&right| !actual.is_near(right, line.row.tolerance)) {
                let (form, [a, b]) = (line.form(), line.operands(pairs[n / lines.len()]));
                failures.push(format!("{form} of {:?} {a} and {b} is {actual}, not {right}", a.ty));
            }
        }
        failures.sort();
        failures.dedup();
        assert_no_failures(&failures);
        Ok(())
    });
}

fn shader(lines: &[Line], pairs: &[[Number; 2]]) -> String {
    let [left, right] = pairs[0].map(|operand| operand.ty);
    let a = from_slot(left, "(aref input (* 2 i))");
    let b = from_slot(right, "(aref input (1+ (* 2 i)))");
    let store = |(n, line): (usize, &Line)| {
        let (place, slot) =
            (format!("(aref output (+ start {n}))"), to_slot(line.row.ty, &line.form()));
        match pairs.iter().all(|&pair| line.expected(pair).is_some()) {
            true => format!("(setf {place} {slot})\n"),
            false => format!("(when (plusp (x {place})) (setf {place} {slot}))\n"),
        }
    };
    let stores: String = lines.iter().enumerate().map(store).collect();
    slot_shader(
        WORKGROUP_SIZE,
        &format!("(let ((a {a}) (b {b}) (start (* i {})))\n{stores})", lines.len()),
    )
}

impl Line<'_> {
    fn operands(&self, pair: [Number; 2]) -> [Number; 2] {
        [0, 1].map(|side| self.literals[side].unwrap_or(pair[side]))
    }

    fn expected(&self, pair: [Number; 2]) -> Option<Number> {
        let [a, b] = self.operands(pair);
        (self.row.model)(a, b)
    }

    fn form(&self) -> String {
        let operand =
            |side: usize, name: &str| self.literals[side].map_or(name.into(), Number::literal);
        self.row.form.replace("$a", &operand(0, "a")).replace("$b", &operand(1, "b"))
    }
}

/// The form that gives the second value of `form`.
pub fn second_value(form: &str) -> String {
    format!("(multiple-value-bind (first second) {form} second)")
}
