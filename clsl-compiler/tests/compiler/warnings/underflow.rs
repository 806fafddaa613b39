use super::{Compiled, compiled};
use clsl_compiler::Warning::Underflow;

const DEFINITIONS: &str = "
    (defconstant +tiny+ 1e-12)
    (defconstant +twice+ (* 2 +tiny+))
    (defconstant +tinier+ 1e-50)
    (defconstant +steps+ #(1.0 1e-12 1e-50))
    (defconstant +last+ #((aref +steps+ 2)))
    (defun guarded (x) (+ x 1e-13))
    (defmacro nudged (x) `(+ ,x 1e-14))";

#[test]
fn a_literal_that_becomes_zero() {
    for (body, underlined, words) in [
        ("(incf (aref halves 0) 1e-12)", "1e-12", "0 as a :HALF"),
        ("(setf (aref halves 0) (half -1e-12))", "-1e-12", ""),
        ("(let ((e 1e-12)) (setf (aref halves 0) (max e (aref halves 1))))", "1e-12", ""),
        ("(setf (aref halves 0) (aref #(1.0 1e-12) i))", "1e-12", ""),
        ("(setf (aref floats 0) 1e-50)", "1e-50", "0 as a :FLOAT"),
        ("(when (< 0.0 1e-50) (incf i))", "1e-50", ":DOUBLE"),
        ("(setf (aref halves 0) +tiny+)", "+tiny+", "1e-12"),
        ("(setf (aref halves 0) +twice+)", "+twice+", "1e-12"),
        ("(setf (aref floats 0) (guarded 1) (aref halves 0) (guarded 1))", "1e-13", "(GUARDED 1)"),
        (
            "(setf (aref doubles 0) (aref +steps+ i) (aref halves 0) (aref +steps+ i))",
            "+steps+",
            "1e-12",
        ),
        ("(setf (aref floats 0) (aref +last+ i))", "+last+", "1e-50"),
        ("(setf (aref halves 0) (nudged 1))", "(nudged", "macro NUDGED"),
    ] {
        compiled(DEFINITIONS, body).warns(Underflow, underlined, words);
    }
}

#[test]
fn a_literal_that_its_type_holds_is_fine() {
    for body in [
        "(setf (aref halves 0) 0.0 (aref halves 1) -0.0 (aref halves 2) 1e-7)",
        "(setf (aref floats 0) 1e-12 (aref floats 1) 1e-45 (aref floats 2) +tiny+)",
        "(setf (aref doubles 0) 1e-50 (aref doubles 1) (double +tinier+))",
        "(setf (aref doubles 0) (aref +steps+ i) (aref doubles 1) (aref +last+ i))",
        "(setf (aref halves 0) (half (+ (aref floats 0) 1e-12)))",
    ] {
        compiled(DEFINITIONS, body).is_silent();
    }
}

#[test]
fn the_edge_is_where_the_half_crate_rounds_to_zero() {
    let tie = 2f64.powi(-25);
    for literal in [tie * 0.99, tie, tie * 1.01, tie * 2.0] {
        let warnings =
            compiled("", &format!("(setf (aref halves 0) {literal:e})")).output.diagnostics;
        assert_eq!(warnings.len() == 1, half::f16::from_f64(literal).to_bits() == 0, "{literal:e}");
    }
}

#[test]
fn a_definition_that_settles_the_type_is_warned_of_once() {
    compiled("(defconstant +gone+ (half 1e-12))", "(setf (aref halves 0) +gone+)").warns(
        Underflow,
        "1e-12",
        "constant +GONE+",
    );
    Compiled::new(&["(defun f ((h :half)) (+ h 1e-12))"]).warns(Underflow, "1e-12", "function F");
    Compiled::new(&["(defun f (x) (+ x 1e-50))"]).is_silent();
}
