//! `allow`, `:deny`, and whose code is warned of.

use super::{Compiled, compiled, shader};
use crate::support::refused;
use clsl_compiler::ErrorKind::{self, Syntax, UnknownName};
use clsl_compiler::Warning::*;

#[test]
fn allow_covers_the_whole_form_that_it_heads() {
    for body in [
        "(let () (declare (allow :unused-value)) (when (> n 0) (= i 1)))",
        "(let ((tiny 1e-12)) (declare (allow :underflow)) (setf (aref halves 0) tiny))",
        "(dotimes (k n) (declare (allow :underflow :non-uniform :unused-value)) (= i 1) (half 1e-12))",
        "(do ((h (half 1e-12))) (t (= i 1)) (declare (allow :underflow) (allow :unused-value)))",
        "(loop (declare (allow :unused-value)) repeat n finally (= i 1))",
        "(flet ((f () (declare (allow :unused-value)) (= i 1) nil)) (f))",
        "(flet ((f () (= i 1) nil)) (let () (declare (allow :unused-value)) (f)))",
    ] {
        compiled("", body).is_silent();
    }
    let whole = "(define-shader s (:compute) () (declare (allow :unused-value)) (= 1 2))";
    Compiled::new(&[whole]).is_silent();
    Compiled::new(&["(defun f (x) (declare (allow :unused-value)) (= x 1) x)"]).is_silent();
}

#[test]
fn allow_covers_nothing_else() {
    for body in [
        "(let () (declare (allow :underflow)) (= i 1))",
        "(let () (declare (allow :unused-value)) (= i 2)) (= i 1)",
        "(= i 1) (let () (declare (allow :unused-value)) (= i 2))",
        "(flet ((f (x) (declare (allow :unused-value)) (incf (aref out x)))) (f (progn (= i 1) i)))",
        "(flet ((f () (= i 1) nil)) (let () (declare (allow :unused-value)) (f)) (f))",
    ] {
        compiled("", body).warns(UnusedValue, "(= i 1)", "");
    }
}

#[test]
fn a_warning_changes_no_byte_of_the_code() {
    let spirv = |declaration: &str| {
        let body = format!("(let () {declaration} (= i 1) (setf (aref halves i) 1e-12))");
        let mut output = compiled("", &body).output;
        (output.diagnostics.len(), output.shaders.remove(0).code.unwrap().standalone.spirv)
    };
    let (warned, allowed) = (spirv(""), spirv("(declare (allow :unused-value :underflow))"));
    assert_eq!((warned.0, allowed.0), (2, 0));
    assert_eq!(warned.1, allowed.1);
}

#[test]
fn deny_makes_an_error() {
    for text in [
        "(define-shader s (:compute :deny (:underflow :unused-value)) () (= 1 2))",
        "(:deny :unused-value) (define-shader s (:compute) () (= 1 2))",
        "(define-shader s (:compute) () (= 1 2)) (:deny :underflow) (:deny :unused-value)",
        "(:deny :unused-value) (defun f () (= 1 2) t)",
    ] {
        refused(text, ErrorKind::Warning(UnusedValue), "(= 1 2)", ":unused-value");
        assert!(Compiled::new(&[text]).output.shaders.iter().all(|shader| shader.code.is_none()));
    }
}

#[test]
fn deny_keeps_to_its_names_and_its_shader_and_yields_to_allow() {
    Compiled::new(&["(define-shader s (:compute :deny (:underflow)) () (= 1 2))"]).warns(
        UnusedValue,
        "(= 1 2)",
        "",
    );
    let two = "(define-shader a (:compute :deny (:unused-value)) ())
               (define-shader b (:compute) () (= 1 2))";
    Compiled::new(&[two]).warns(UnusedValue, "(= 1 2)", "shader B");
    let allowed = "(:deny :unused-value)
                   (define-shader s (:compute) () (declare (allow :unused-value)) (= 1 2))";
    Compiled::new(&[allowed]).is_silent();
    Compiled::new(&[&shader("", "(= i 1)"), "(:deny :unused-value)"]).warns(UnusedValue, "(=", "");
}

#[test]
fn a_function_that_two_shaders_share_is_denied_if_either_denies_it() {
    let (lax, strict) = (
        "(define-shader lax (:compute) () (f))",
        "(define-shader strict (:compute :deny (:unused-value)) () (f))",
    );
    for (first, second) in [(lax, strict), (strict, lax)] {
        let compiled = Compiled::new(&[&format!("(defun f () (= 1 2) t) {first} {second}")]);
        assert!(compiled.only().is_error() && compiled.only().message.contains("shader STRICT"));
    }
}

#[test]
fn a_wrong_name_is_an_error() {
    for (text, kind, underlined, words) in [
        (
            shader("", "(let () (declare (allow :underflw)))"),
            UnknownName,
            ":underflw",
            "mean :UNDERFLOW?",
        ),
        (
            shader("", "(let () (declare (allow underflow)))"),
            UnknownName,
            "underflow",
            "mean :UNDERFLOW?",
        ),
        (shader("", "(let () (declare (allow (3))))"), UnknownName, "(3)", ":NON-UNIFORM"),
        (shader("", "(let () (declare (allow)))"), Syntax, "(allow)", "(ALLOW NAME ...)"),
        (shader("(:deny :unused_value)", ""), UnknownName, ":unused_value", "mean :UNUSED-VALUE?"),
        (
            "(define-shader s (:compute :deny (:all)) ())".into(),
            UnknownName,
            ":all",
            ":LOST-ASSIGNMENT, ",
        ),
        ("(:deny :all)".into(), UnknownName, ":all", "no warning. Name each one"),
        ("(:deny (:race))".into(), UnknownName, "(:race)", "Drop the inner parentheses"),
        ("(:deny :non-uniform)".into(), UnknownName, ":non-uniform", "names no warning"),
    ] {
        refused(&text, kind, underlined, words);
    }
}

#[test]
fn a_form_is_warned_of_once_however_often_it_is_expanded() {
    let definitions = "(defun f (x) (= x 1) t) (define-shader other (:compute) () (f 2.0))";
    compiled(definitions, "(f i) (f n)").warns(UnusedValue, "(= x 1)", "");
}

#[test]
fn a_definition_with_an_error_has_no_warnings() {
    assert_eq!(compiled("", "(= i 1) (nothing)").only().kind, UnknownName);
}

const FAULTY_LIBRARY: &str = "
    (defstruct seed (state :uint))
    (defconstant +tiny+ 1e-12)
    (defconstant +gone+ (half 1e-12))
    (defun next (seed) (incf (seed-state seed)) (seed-state seed))
    (defun twice (seed) (+ (next seed) (next seed)))
    (defun scramble (x) (setf x (logxor x (ash x 7))) x)
    (defun idle (x) (= x 1) t)
    (defun guarded (x) (+ x 1e-12))
    (defun total (array) (loop for x across array sum x))
    (defun each (count function) (dotimes (k count) (funcall function k)))
    (defmacro nudged (x) `(progn (= 1 2) (+ ,x 1e-12)))";

fn with_faulty_library(body: &str) -> Compiled {
    Compiled::new(&[&shader("", body), FAULTY_LIBRARY])
}

#[test]
fn a_librarys_user_is_not_warned_of_its_code() {
    for body in [
        "(setf (aref out 0) (twice (make-seed :state i)))",
        "(setf (aref out (scramble i)) (scramble i))",
        "(idle i)",
        "(setf (aref halves 0) (guarded (aref halves 1)))",
        "(setf (aref halves 0) (nudged (aref halves 1)))",
        "(setf (aref halves 0) (total halves))",
        "(setf (aref halves 0) +gone+)",
    ] {
        with_faulty_library(body).is_silent();
    }
}

#[test]
fn a_librarys_user_is_warned_of_their_own() {
    let lost = with_faulty_library(
        "(let ((s (make-seed :state i))) (setf (aref out 0) (next s) (aref out 1) (next s)))",
    );
    lost.warns(LostAssignment, "(next s)", "");
    assert_eq!(lost.noted(), ["(incf (seed-state seed))", "(next s)"]);
    with_faulty_library("(setf (aref halves 0) +tiny+)").warns(Underflow, "+tiny+", "");
    with_faulty_library("(setf (aref halves 0) (nudged (half 1e-11)))")
        .warns(Underflow, "1e-11", "");
    with_faulty_library("(each n (lambda (k) (= (aref out k) 0)))").warns(
        UnusedValue,
        "(= (aref",
        "SETF",
    );
}
