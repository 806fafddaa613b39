//! SBCL says what a generated program gives. The constant folder and every device must agree.
//!
//! If `CLSL_TEST_ANSWERS` names a folder, SBCL's answers are kept there and used again, so a machine
//! with no SBCL can run the same seeds from a copy of it.

use super::arithmetic::{PARAMETERS, Program};
use crate::support::number::{INTEGERS, Number, from_slot, slot_shader, to_slot};
use crate::support::{Kernel, Tool, assert_no_failures, on_every_device, with_passes_off_and_on};
use clsl::Device;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The sets of arguments that each program gets, one for each invocation of a workgroup.
const ROWS: usize = 16;
/// The first rows are also given as literals, for the folder.
const LITERAL_ROWS: usize = 2;
const BATCH: u64 = 5;
/// Enough to be coarsened. Only the first runs the programs.
const WORKGROUPS: usize = 3;

struct Case {
    program: Program,
    rows: [[Number; PARAMETERS]; ROWS],
}

#[test]
fn sbcl_agrees_with_the_folder_and_every_device() {
    super::for_each_batch(300, BATCH, |seeds| {
        let cases: Vec<_> = seeds.map(Case::new).collect();
        if let Some(answers) = ask_sbcl(&cases) {
            check(&cases, &answers);
        }
    });
}

impl Case {
    fn new(seed: u64) -> Case {
        // Every other batch keeps to the two types that every device has.
        let is_plain = (seed.wrapping_sub(1) / BATCH).is_multiple_of(2);
        let mut random = fastrand::Rng::with_seed(seed);
        let program = Program::new(seed, if is_plain { &INTEGERS[..2] } else { &INTEGERS });
        let rows = std::array::from_fn(|_| program.arguments(&mut random));
        Case { program, rows }
    }

    fn question(&self) -> String {
        let Program { name, text, .. } = &self.program;
        let rows = self.rows.map(|[a, b, c]| format!("({a} {b} {c})")).concat();
        format!("{text}\n(answer '{name} '({rows}))\n")
    }

    /// Stores a result for each row from the buffer, and then those from literals.
    fn calls(&self, index: usize) -> String {
        let Program { name, parameters, result, .. } = &self.program;
        let store = |at: String, arguments: [String; PARAMETERS]| {
            let slot = to_slot(*result, &format!("({name} {})", arguments.join(" ")));
            format!("(setf (aref output (+ {} {at})) {slot})", index * (ROWS + LITERAL_ROWS))
        };
        let read = |n: usize| {
            let start = index * ROWS * PARAMETERS + n;
            from_slot(parameters[n], &format!("(aref input (+ {start} (* i {PARAMETERS})))"))
        };
        let folded =
            |row: usize| store((ROWS + row).to_string(), self.rows[row].map(Number::literal));
        let folded: String = (0..LITERAL_ROWS).map(folded).collect();
        format!("{}\n(when (zerop i) {folded})\n", store("i".into(), std::array::from_fn(read)))
    }
}

/// A line of numbers for each case.
fn ask_sbcl(cases: &[Case]) -> Option<String> {
    static SBCL: Tool = Tool::new("sbcl");
    let questions: String = cases.iter().map(Case::question).collect();
    let script = format!("{}{questions}", include_str!("judge.lisp"));
    let mut hasher = DefaultHasher::new();
    script.hash(&mut hasher);
    let name = format!("{:016x}", hasher.finish());
    let file = std::env::var_os("CLSL_TEST_ANSWERS").map(|folder| Path::new(&folder).join(name));
    if let Some(answers) = file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()) {
        return Some(answers);
    }
    let answers = SBCL.run(&["--script"], script.as_bytes())?;
    let answers = answers.unwrap_or_else(|error| panic!("SBCL fails on\n{questions}\n{error}"));
    if let Some(file) = file {
        std::fs::write(file, &answers).unwrap();
    }
    Some(answers)
}

fn check(cases: &[Case], answers: &str) {
    let numbers = |line: &str| line.split(' ').map(|number| number.parse().unwrap()).collect();
    let answers: Vec<Vec<i128>> = answers.lines().map(numbers).collect();
    assert_eq!(answers.len(), cases.len());
    let definitions: String = cases.iter().map(|case| format!("{}\n", case.program.text)).collect();
    let calls: String = cases.iter().enumerate().map(|(index, case)| case.calls(index)).collect();
    let shader = slot_shader(ROWS, &format!("(when (< i {ROWS}) {calls})"));
    let kernel =
        Kernel::new(&format!("(defmacro wrapped (type form) form)\n{definitions}{shader}"));
    let arguments = cases.iter().flat_map(|case| case.rows.as_flattened());
    let input: Vec<_> = arguments.map(|argument| argument.slot()).collect();
    let compare = |device: &Device| {
        let output = kernel.run(device, WORKGROUPS, &input, cases.len() * (ROWS + LITERAL_ROWS))?;
        let mut failures = Vec::new();
        for ((case, answers), slots) in
            cases.iter().zip(&answers).zip(output.chunks(ROWS + LITERAL_ROWS))
        {
            let actual = |n: usize| Number::from_slot(case.program.result, slots[n]).as_integer();
            if let Some(n) = (0..slots.len()).find(|&n| actual(n) != answers[n % ROWS]) {
                let ([a, b, c], right) = (case.rows[n % ROWS], answers[n % ROWS]);
                let from = if n < ROWS { "a buffer" } else { "literals" };
                let (text, actual) = (&case.program.text, actual(n));
                failures
                    .push(format!("{text}\nof {a} {b} {c} from {from} is {actual}, not {right}"));
            }
        }
        assert_no_failures(&failures);
        Ok(())
    };
    on_every_device(|device| with_passes_off_and_on(device, || compare(device)));
}
