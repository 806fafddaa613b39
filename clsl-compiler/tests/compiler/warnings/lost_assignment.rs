use super::{Compiled, compiled};
use clsl_compiler::Warning::LostAssignment;

const DEFINITIONS: &str = "
    (defstruct path (rng rng) (depth :uint))
    (defun next (rng)
      (setf (rng-state rng) (+ (* (rng-state rng) 1664525) 1013904223))
      (rng-state rng))
    (defun below (rng limit) (mod (next rng) limit))
    (defun advanced (rng) (incf (rng-state rng)) rng)
    (defun replaced (rng) (setf rng (advanced rng)) (rng-state rng))
    (defun both (rng) (incf (rng-state rng)) (values (rng-state rng) rng))
    (defun skipped (rng count) (incf (rng-state rng) count) (rng-state rng))
    (defun peek (rng) (rng-state rng))
    (defun next-word (word) (setf word (+ (* word 5) 1)))
    (defun bump (x) (incf x))
    (defun swap (a b) (rotatef a b))
    (defun emit (array cursor value) (setf (aref array cursor) value) (incf cursor))
    (defun divisor (a b) (loop until (zerop b) do (psetf a b b (mod a b))) a)
    (defun fetch (array index) (setf index (min index 63)) (aref array index))
    (defun scaled (x by) (* by (incf x)))
    (defun boxed (p size) (setf (x p) (abs (x p))) (uint (- (norm p) size)))";

fn with_state(body: &str) -> Compiled {
    let variables =
        "(r (make-rng :state i)) (q (make-rng :state n)) (p (make-path)) (w i) (v (vec2 1))";
    compiled(DEFINITIONS, &format!("(let ({variables}) {body})"))
}

#[test]
fn the_unchanged_argument_is_passed_again() {
    for (body, underlined, words) in [
        ("(incf i (next r)) (incf i (NEXT r))", "(NEXT r)", "same R as the call before"),
        ("(incf i (+ (next r) (next q) (NEXT r)))", "(NEXT r)", "a struct passes by value"),
        ("(when (> n 0) (incf i (next r))) (incf i (NEXT r))", "(NEXT r)", ""),
        ("(incf i (+ (below r 6) (BELOW r 10)))", "(BELOW", ""),
        ("(incf i (+ (next r) (BELOW r 10)))", "(BELOW", ""),
        ("(incf i (+ (replaced r) (REPLACED r)))", "(REPLACED", ""),
        ("(incf i (+ (both r) (BOTH r)))", "(BOTH", ""),
        ("(incf i (+ (skipped r 2) (SKIPPED r 2)))", "(SKIPPED", ""),
        ("(setf w (+ (next (aref rngs i)) (NEXT (aref rngs i))))", "(NEXT", "(AREF RNGS I)"),
        ("(incf (path-depth p) (next (path-rng p))) (incf i (NEXT (path-rng p)))", "(NEXT", ""),
        ("(incf i (+ (next-word w) (NEXT-WORD w)))", "(NEXT-WORD", "a number"),
        ("(dotimes (k n) (setf (aref out k) (next r)))", "(next r)", "every turn"),
        ("(dotimes (k n) (setf (aref out k) (below r k)))", "(below r k)", "every turn"),
        ("(loop until (oddp (next-word w)))", "(next-word", "every turn"),
        ("(dotimes (k n) (emit out w k))", "(emit", "every turn"),
        ("(dotimes (k n) (loop (incf i (next r)) (return)))", "(next r)", "every turn"),
    ] {
        with_state(body).warns(LostAssignment, underlined, words);
    }
}

#[test]
fn the_notes_show_the_assignment_and_the_first_call() {
    let compiled = with_state("(incf i (+ (skipped r 2) (SKIPPED r 2)))");
    assert_eq!(compiled.noted(), ["(incf (rng-state rng) count)", "(skipped r 2)"]);
}

#[test]
fn an_assignment_that_only_the_caller_could_have_wanted() {
    for (body, underlined) in [
        ("(bump w) (setf (aref out 0) w)", "(bump w)"),
        ("(bump (aref out 0))", "(bump"),
        ("(swap i w) (setf (aref out i) w)", "(swap"),
        ("(emit out w 1) (emit out w 2)", "(emit out w 1)"),
    ] {
        with_state(body).warns(LostAssignment, underlined, "as it was");
    }
}

#[test]
fn an_argument_that_is_new_each_time_is_fine() {
    for body in [
        "(incf i (next r))",
        "(incf i (+ (next r) (next q) (peek r) (peek r)))",
        "(incf i (if (> n 0) (next r) (next r)))",
        "(incf i (cond ((> n 1) (next r)) ((> n 0) (next r)) (t (next r))))",
        "(when (> n 0) (incf i (next r)) (return-from s)) (incf i (next r))",
        "(setf (rng-state r) (next r)) (incf i (next r))",
        "(dotimes (k n) (setf (rng-state r) (next r)))",
        "(dotimes (k n) (setf r (advanced r)) (incf i (peek r)))",
        "(dotimes (k n) (multiple-value-bind (x new) (both r) (setf i x r new)))",
        "(dotimes (k n) (setf w (next-word w)))",
        "(dotimes (k n) (incf i (next (aref rngs k))))",
        "(dotimes (k n) (incf i (next (make-rng :state k))))",
        "(dotimes (k n) (let ((copy r)) (incf i (next copy))))",
        "(dotimes (k n) (when (> k i) (incf i (next r)) (return)))",
        "(incf w (next (aref rngs i))) (incf i) (incf w (next (aref rngs i)))",
        "(incf w (next (aref rngs 0))) (barrier) (incf w (next (aref rngs 0)))",
    ] {
        with_state(body).is_silent();
    }
}

#[test]
fn a_parameter_that_is_scratch_space_is_fine() {
    for body in [
        "(incf i (+ (divisor w 6) (divisor w 10)))",
        "(dotimes (k n) (incf i (divisor w k)))",
        "(dotimes (k n) (let ((twice (* 2 k))) (incf i (divisor w twice))))",
        "(incf i (+ (scaled w 2) (scaled w 3)))",
        "(incf i (+ (skipped r 2) (skipped r 3)))",
        "(incf i (+ (boxed v 1) (boxed v 2)))",
        "(incf i (+ (fetch out w) (fetch table w)))",
        "(dotimes (k n) (incf (aref out k) (fetch out w)))",
        "(dotimes (k n) (setf (aref out (next-word k)) (next-word k)))",
        "(dotimes (k n) (incf i (next-word n)))",
        "(setf (aref rngs 0) (advanced r) (aref rngs 1) (advanced r))",
        "(incf i (bump w)) (incf i w)",
        "(emit out w 1)",
        "(dotimes (k n) (let ((by k)) (flet ((f (x) (incf x by) x)) (incf i (f w)))))",
    ] {
        with_state(body).is_silent();
    }
}

#[test]
fn a_state_that_was_copied_and_is_then_moved_on_in_place_is_found() {
    let functions = "(defun next (&inout rng) (incf (rng-state rng)) (rng-state rng))
        (defun below (rng limit) (loop (let ((word (next rng))) (when (< word limit) (return word)))))";
    let with = |body: &str| compiled(functions, &format!("(let ((r (make-rng :state i))) {body})"));
    with("(incf i (+ (below r n) (next r)))").warns(LostAssignment, "(below r n)", "after &INOUT");
    with("(dotimes (k n) (incf i (+ (below r n) (next r))))").warns(
        LostAssignment,
        "(below r n)",
        "next call",
    );
    with("(incf i (+ (next r) (below r n)))").is_silent();
    with("(incf i (below r n)) (incf (rng-state r) 99) (incf i (next r))").is_silent();
}

#[test]
fn it_may_be_allowed_at_the_call_or_in_the_function() {
    with_state("(declare (allow :lost-assignment)) (incf i (+ (next r) (next r)))").is_silent();
    let function = "(defun next (x) (declare (allow :lost-assignment)) (incf x))";
    compiled(function, "(setf (aref out (next i)) (next i))").is_silent();
}

#[test]
fn a_function_that_returns_its_copy_is_mended_at_the_call() {
    let refused = with_state("(advanced r) (incf i (peek r))");
    assert!(refused.only().message.contains("(SETF R (ADVANCED R))"), "{:?}", refused.only());
    let stepped = compiled("(defun up (x) (incf x) x)", "(setf (aref out (up i)) (up i))");
    stepped.warns(LostAssignment, "(up i)", "(SETF I (UP I))");
    with_state("(bump w) (incf i w)").warns(LostAssignment, "(bump w)", "after &INOUT");
}

/// It has just the shape of a random generator whose state is a number, so that is missed too.
#[test]
fn a_hash_of_one_seed_with_two_keys_is_fine() {
    let hash = "(defun hash (seed key) (setf seed (+ (* seed 1664525) 1)) (logxor seed key))";
    compiled(hash, "(setf (aref out (hash i 0)) (hash i 1))").is_silent();
}
