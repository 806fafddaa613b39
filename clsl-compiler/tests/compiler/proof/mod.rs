//! The option `:prove (:race-free)`. The behaviour suite runs the same cases on the checked device.

#[allow(dead_code, reason = "the behaviour suite reads the rest")]
mod cases;

use crate::support::{accepted, compile_text, refused};
use cases::{FILES, cases, shader};
use clsl_compiler::ErrorKind;
use clsl_ir::analysis::{prove, prove_for};
use clsl_ir::{Assumptions, Program, Proof, Quantity};

const PROVE: &str = ":prove (:race-free)";

#[track_caller]
fn program(text: &str) -> Program {
    let (mut output, refusals) = compile_text(text);
    assert!(refusals.is_empty(), "{text}\nwas refused: {refusals:#?}");
    output.shaders.remove(0).code.unwrap().program
}

/// It asks the prover itself, since the option would stop at a witness.
fn proves_just_the_sound_cases(file: &str) {
    let is_wrong = |case: &cases::Case| {
        let program = program(&case.text);
        prove(program.function.as_ref().unwrap(), &program).is_ok() == case.is_racy
    };
    let describe = |case: cases::Case| {
        format!("{}: {}", if case.is_racy { "A FALSE PROOF" } else { "no proof" }, case.name)
    };
    let wrong = Vec::from_iter(cases(file).into_iter().filter(is_wrong).map(describe));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn places_within_a_workgroup() {
    proves_just_the_sound_cases(FILES[0]);
}

#[test]
fn barriers_and_loops() {
    proves_just_the_sound_cases(FILES[1]);
}

#[test]
fn places_across_a_dispatch() {
    proves_just_the_sound_cases(FILES[2]);
}

#[test]
fn counters() {
    proves_just_the_sound_cases(FILES[3]);
}

#[test]
fn kinds_of_memory() {
    proves_just_the_sound_cases(FILES[4]);
}

#[track_caller]
fn assumptions(size: &str, body: &str) -> Assumptions {
    match program(&shader(size, PROVE, body)).proof {
        Some(Proof::Assuming(assumptions)) => assumptions,
        other => panic!("{other:?}"),
    }
}

#[test]
fn no_more_is_assumed_than_the_proof_needs() {
    let single = |is_single| Assumptions { is_single, ..Assumptions::default() };
    assert_eq!(assumptions("64", "(put tile me) (atomic-incf (aref dst 0))"), single([false; 3]));
    assert_eq!(assumptions("64", "(put dst me)"), single([true; 3]));
    assert_eq!(assumptions("64", "(put dst (+ i n))"), single([false, true, true]));
    assert_eq!(
        assumptions("64", "(setf (aref items i) (aref items i))"),
        single([false, true, true])
    );
    let strided = "(loop for at from i below n by (x (invocation-count)) do (put dst at))";
    assert_eq!(assumptions("64", strided).is_counted, [true, false, false]);
    // A failed assertion names its invocation on every axis.
    assert_eq!(assumptions("64", "(assert (< n 9)) (put dst i)"), single([false, true, true]));
    assert_eq!(assumptions("1 64", "(put dst j)"), single([true, false, true]));
}

#[test]
fn a_ceiling_admits_no_dispatch_that_wraps() {
    // In each, the first count and uniform are safe, and with the second two invocations meet.
    for (size, body, safe, racy) in [
        ("64", "(put dst (* 4 i))", (1 << 24, 0), ((1 << 24) + 1, 0)),
        ("64", "(put dst (* 4 (+ i n)))", (1 << 23, 9), ((1 << 24) + 1, 0)),
        ("64", "(when (> n 0) (put dst (* n i)))", (1, 1 << 25), (2, 1 << 26)),
        ("64", "(dotimes (at n) (put dst (+ (* n i) at)))", (2, 1 << 24), (1, (1 << 26) + 1)),
        ("64", "(do ((at i (+ at all))) ((>= at n)) (put dst at))", (3, 1 << 31), (3, u32::MAX)),
        ("1", "(put dst (* 4 (floor (* i 8) 2)))", (1 << 27, 0), ((1 << 28) + 1, 0)),
        ("1", "(when (> n 0) (put dst (* i (max n 2))))", (1 << 10, 1 << 20), (3, 1 << 31)),
        ("1", "(put dst (* i (if (< n 9) 2 n)))", (1 << 10, 1 << 20), (3, 1 << 31)),
        ("1", "(put dst (* i (if (< n 9) 1024 2)))", (1 << 20, 0), ((1 << 22) + 1, 0)),
    ] {
        let ceilings = assumptions(size, body).ceilings;
        let admits = |(workgroups, n): (u32, u32)| {
            let value = |quantity| match quantity {
                Quantity::Workgroups(0) => workgroups,
                Quantity::Uniform(0) => n,
                _ => 1,
            };
            ceilings.iter().all(|ceiling| ceiling.holds(value))
        };
        assert!(admits(safe) && !admits(racy), "{body}: {ceilings:?}");
    }
}

#[test]
fn the_error_gives_a_witness_or_the_access_in_doubt() {
    for (body, underlined, words) in [
        (
            "(incf total)",
            "(incf total)",
            "cannot prove it race-free: two invocations race on TOTAL",
        ),
        ("(setf (aref dst (* i n)) 1)", "(setf", "when N is 0"),
        ("(setf (aref dst (aref src i)) 1)", "(setf", "An index depends on data"),
        (
            "(setf (aref dst (mod i 1000000)) 1)",
            "(setf",
            "of different workgroups may reach one place of DST",
        ),
        ("(when (oddp (aref src i)) (setf total 1))", "(setf", "(WHEN (< COLUMN WIDTH) ...). If"),
        (
            "(when (zerop me) (setf total 1)) (when (oddp (aref src i)) (setf (aref dst i) total))",
            "(setf total",
            "or put a (BARRIER) between them",
        ),
        (
            "(setf (aref tile me) 0) (atomic-incf (aref tile (aref src i)))",
            "(setf",
            "Put a (BARRIER) between them, compute the index",
        ),
        (
            "(when (= 1 (atomic-load (aref dst 0) :order :acquire)) (setf total 1))",
            "(setf",
            "locks or flags",
        ),
    ] {
        refused(&shader("64", PROVE, body), ErrorKind::Proof, underlined, words);
    }
}

#[test]
fn to_allow_the_warning_proves_nothing() {
    let body = "(let () (declare (allow :race)) (incf total))";
    refused(&shader("64", PROVE, body), ErrorKind::Proof, "(incf", "cannot prove");
}

#[test]
fn the_option_takes_race_free_in_a_compute_shader() {
    refused(
        &shader("64", ":prove (:racefree)", ""),
        ErrorKind::UnknownName,
        ":racefree",
        ":RACE-FREE",
    );
    let fragment = "(define-shader s (:fragment :prove (:race-free)) () (vec4 1))";
    refused(fragment, ErrorKind::Stage, "(:race-free)", "compute");
    assert_eq!(accepted(&shader("64", ":prove ()", "(put dst (aref src i))")).program.proof, None);
    assert!(accepted(&shader("64", ":prove :race-free", "(put dst i)")).program.proof.is_some());
}

fn with_constants(body: &str) -> String {
    format!(
        "(define-shader s (:compute :workgroup-size (width) {PROVE})
             (&uniform (dst (:array :uint) :storage :read-write)
              &constant (width :uint) (is-racy :bool) &shared (tile (:array :uint width)))
           (let ((me (local-invocation-index))) {body}))"
    )
}

#[test]
fn constants_are_sampled_and_then_proved_for_their_values() {
    let program = program(&with_constants("(setf (aref tile (logand me (1- width))) 1)"));
    assert_eq!(program.proof, Some(Proof::Sampled));
    let function = program.function.as_ref().unwrap();
    for width in 1..70 {
        let proof = prove_for(function, &program, &[(0, width), (1, 0)]);
        assert_eq!(proof.is_ok(), width.is_power_of_two(), "{width}");
    }
    for body in ["(when is-racy (setf (aref tile 0) 1))", "(setf (aref tile (mod me 40)) 1)"] {
        refused(&with_constants(body), ErrorKind::Proof, "(setf", "cannot prove");
    }
    let scatter = "(setf (aref dst (if (< width 16) me (aref tile me))) 1)";
    refused(&with_constants(scatter), ErrorKind::Proof, "(setf", "when WIDTH is 32");
}

#[test]
fn an_assertion_rules_a_sample_out() {
    let body = "(setf (aref tile (if (< width 8) 0 me)) 1)";
    refused(&with_constants(body), ErrorKind::Proof, "(setf", "cannot prove");
    program(&with_constants(&format!("(assert (>= width 8)) {body}")));
    refused(&with_constants("(assert (= width 3))"), ErrorKind::Proof, "s", "none of those");
}

#[test]
fn work_past_the_budget_is_no_proof() {
    let stores = String::from_iter((0..700).map(|at| format!("(put dst (+ (* 1024 i) {at}))")));
    refused(&shader("1", PROVE, &stores), ErrorKind::Proof, "s", "too many accesses");
}
