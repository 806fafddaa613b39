//! Runs the files in `cases/`: definitions, and cases of the form `(is EXPECTED FORM)`.
//!
//! A number is written with its type: `5` and `1.5` are `:int` and `:float`, `5u` is `:uint`, and the
//! others have Rust's suffixes. `~1.414` is a float to three places, `#(1 2)` a vector or an array,
//! and `(1 2.0)` two values. In a case's form, `$5u` is an operand: the case runs once with its
//! operands as literals, and once with them read from a buffer, where nothing can fold them.

use crate::support::number::{Number, Slot, from_slot, slot_shader, to_slot};
use crate::support::{Kernel, assert_no_failures, on_every_device};
use clsl_ir::Scalar::{self, *};

const SUFFIXES: [(&str, Scalar); 9] = [
    ("u", Uint),
    ("i64", Int64),
    ("u64", Uint64),
    ("i16", Int16),
    ("u16", Uint16),
    ("i8", Int8),
    ("u8", Uint8),
    ("f64", Double),
    ("f16", Half),
];

/// All do the same. In a subgroup that is not full, lavapipe runs loops in the absent lanes too, on
/// zeros, and may spend there all the turns that it allows a shader.
const INVOCATIONS: usize = 16;

/// A shader that stores each scalar of each case's result.
#[derive(Default)]
struct Batch {
    are_operands_literal: bool,
    body: String,
    input: Vec<Slot>,
    expected: Vec<Expected>,
}

struct Expected {
    case: String,
    value: Number,
    tolerance: f64,
}

pub fn check(file: &str) {
    let code: Vec<_> = file.lines().filter(|line| !line.starts_with(';')).collect();
    let code = code.join("\n");
    let (cases, definitions): (Vec<_>, Vec<_>) =
        forms(&code).into_iter().partition(|form| form.starts_with("(is "));
    assert!(!cases.is_empty());
    for are_operands_literal in [false, true] {
        let mut batch = Batch { are_operands_literal, ..Batch::default() };
        cases.iter().for_each(|case| batch.add(case));
        batch.check(&definitions.join("\n"));
    }
}

/// Cuts text at the spaces outside all parentheses. clsl's reader would refuse `5u`.
fn forms(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_between = |character: char| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0 && character.is_whitespace()
    };
    text.split(is_between).filter(|form| !form.is_empty()).collect()
}

/// The parts of `form`, if it starts with `opening`.
fn inside<'a>(opening: &str, form: &'a str) -> Option<Vec<&'a str>> {
    Some(forms(form.strip_prefix(opening)?.strip_suffix(')')?))
}

impl Batch {
    fn add(&mut self, case: &str) {
        let Some(&[expected, written]) = inside("(is", case).as_deref() else {
            panic!("{case} is not (is EXPECTED FORM)");
        };
        let form = self.with_operands(written);
        let (binding, parts) = if let Some(parts) = inside("#(", expected) {
            let elements: String =
                (0..parts.len()).map(|n| format!("(v{n} (aref v {n}))")).collect();
            (format!("let* ((v {form}) {elements})"), parts)
        } else if let Some(parts) = inside("(", expected) {
            let names: String = (0..parts.len()).map(|n| format!("v{n} ")).collect();
            (format!("multiple-value-bind ({names}) {form}"), parts)
        } else {
            (format!("let ((v0 {form}))"), vec![expected])
        };
        self.body += &format!("({binding}");
        for (n, text) in parts.into_iter().enumerate() {
            // A double that has passed through a `:float` must not pass.
            let close = if text.ends_with("f64") { 1e-14 } else { 1e-6 };
            let (text, tolerance) = text.strip_prefix('~').map_or((text, close), |t| (t, 1e-3));
            let (value, at) = (parse(text), self.expected.len() * INVOCATIONS);
            let slot = to_slot(value.ty, &format!("v{n}"));
            self.body += &format!(" (setf (aref output (+ {at} i)) {slot})");
            self.expected.push(Expected { case: format!("{written}[{n}]"), value, tolerance });
        }
        self.body += ")\n";
    }

    fn with_operands(&mut self, form: &str) -> String {
        let mut pieces = form.split('$');
        let mut result = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (operand, rest) = piece.split_at(piece.find([' ', ')', '\n']).unwrap());
            let operand = parse(operand);
            result += &match self.are_operands_literal {
                true => operand.literal(),
                false => from_slot(operand.ty, &format!("(aref input {})", self.input.len())),
            };
            result += rest;
            self.input.push(operand.slot());
        }
        result
    }

    fn check(&self, definitions: &str) {
        let kernel =
            Kernel::new(&format!("{definitions}\n{}", slot_shader(INVOCATIONS, &self.body)));
        let operands = if self.are_operands_literal { "literals" } else { "a buffer" };
        on_every_device(|device| {
            // A case that stores nothing must not pass for one that gives zero.
            let unset = vec![[0xA5A5_A5A5; 2]; self.expected.len() * INVOCATIONS];
            let slots = kernel.run_on(device, 1, &self.input, &unset)?;
            let mut failures = Vec::new();
            for (expected, slots) in self.expected.iter().zip(slots.chunks(INVOCATIONS)) {
                let Expected { case, value, tolerance } = expected;
                let mut results = slots.iter().map(|&slot| Number::from_slot(value.ty, slot));
                if let Some(actual) = results.find(|actual| !actual.is_near(*value, *tolerance)) {
                    failures.push(format!("{case} from {operands} is {actual}, not {value}"));
                }
            }
            assert_no_failures(&failures);
            Ok(())
        });
    }
}

fn parse(text: &str) -> Number {
    if let "t" | "nil" = text {
        return Number::integer(Bool, (text == "t").into());
    }
    let suffixed = SUFFIXES.iter().find_map(|&(end, ty)| Some((text.strip_suffix(end)?, ty)));
    let (digits, ty) = suffixed.unwrap_or((text, Int));
    let integer = match digits.strip_prefix("#x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    match (integer, digits.parse()) {
        (Ok(value), _) => Number::integer(ty, value),
        (_, Ok(value)) => Number::float(if ty == Int { Float } else { ty }, value),
        _ => panic!("{text} is not a number"),
    }
}
