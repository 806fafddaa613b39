use super::{Compiled, compiled};
use clsl_compiler::Warning::UnusedValue;

const DEFINITIONS: &str = "
    (defun square (x) (* x x))
    (defun advanced (rng) (make-rng :state (1+ (rng-state rng))))
    (defun take (array) (1+ (atomic-incf (aref array 0))))
    (defun store (array x) (when (zerop x) (return-from store x)) (setf (aref array 0) x) (+ x 1))
    (defun nothing () nil)
    (defun stub () 0)
    (defun each (count function) (dotimes (k count) (funcall function k)))
    (defmacro double-of (x) `(* 2 ,x))
    (defmacro put (place value) `(progn (setf ,place ,value) ,place))
    (defmacro with-one (&body body) `(let ((one 1)) ,@body))";

#[test]
fn a_statement_that_only_gives_a_value() {
    for (body, underlined, words) in [
        ("(= i 1) (barrier)", "(= i 1)", "(SETF I 1)"),
        ("(= n 0)", "(= n 0)", "Store it"),
        ("(1+ (aref table i))", "(1+", "Store it"),
        ("(dotimes (k n) (= k 0))", "(= k 0)", "Store it"),
        ("(= (+ i 1) 0)", "(= (+", "Store it"),
        ("(+ i 1)", "(+ i 1)", "(INCF I 1)"),
        ("(1- (aref out i))", "(1-", "(DECF (AREF OUT I))"),
        ("(+ (atomic-incf (aref out 0)) 1)", "(+ (atomic", ""),
        ("i (barrier)", "i", "remove"),
        ("(when (> n 0) 5)", "5", ""),
        ("(aref out i)", "(aref", ""),
        ("(rng-state (aref rngs 0))", "(rng-state", ""),
        ("(make-rng :state 1)", "(make-rng", ""),
        ("(vec2 1 2)", "(vec2", ""),
        ("(swizzle (vec2 1 2) :yx)", "(swizzle", ""),
        ("(values i n)", "(values", ""),
        ("(lambda () (barrier))", "(lambda", ""),
        ("(subgroup-add i)", "(subgroup-add", ""),
        ("(clamp i 0 9)", "(clamp", "store the value"),
        ("(square i)", "(square i)", ""),
        ("(advanced (aref rngs i))", "(advanced", "changes none of its arguments"),
        ("(double-of i)", "(double-of", ""),
        ("(loop for k below n sum k)", "(loop", ""),
        ("(if (> n 0) (incf i) (= i 1))", "(= i 1)", ""),
        ("(cond ((> n 0) (= i 1)) (t nil))", "(= i 1)", ""),
        ("(case n (0 (= i 1)))", "(= i 1)", ""),
        ("(and (> n 0) (= i 1))", "(= i 1)", ""),
        ("(block b (let ((k 1)) (progn (= i k))))", "(= i k)", ""),
        ("(dotimes (k n) (= i k))", "(= i k)", ""),
        ("(dotimes (k 0 10) (incf i))", "10", ""),
        ("(do () ((> i 3)) (1+ i))", "(1+ i)", ""),
        ("(loop (= i 1) (return))", "(= i 1)", ""),
        ("(loop repeat n do (= i 1))", "(= i 1)", ""),
        ("(setf (aref out 0) (prog1 i (1+ i)))", "(1+ i)", ""),
        ("(with-slots (state) (aref rngs 0) state)", "state", ""),
        ("(with-one (incf i) (= i one))", "(= i one)", ""),
        ("(each n (lambda (k) (= (aref out k) 0)))", "(= (aref", ""),
    ] {
        compiled(DEFINITIONS, body).warns(UnusedValue, underlined, words);
    }
}

#[test]
fn a_statement_with_an_effect_or_no_value_is_fine() {
    for body in [
        "(incf i) (setf i 1) (rotatef i (aref out 0))",
        "(atomic-incf (aref out 0)) (atomic-load (aref out 0) :order :acquire)",
        "(take out) (store out i)",
        "(nothing) (stub) nil t (values) (progn)",
        "(if (> n 0) (incf i) nil)",
        "(and (> n 0) (plusp (incf i))) (or (> n 0) (return-from s))",
        "(put (aref out 0) (+ i 1))",
        "(with-one (incf i one))",
        "(let ((k 0)) (the :uint k) (setf (aref floats 0) (float k)))",
        "(each n (lambda (k) k)) (each n (lambda (k) (incf i k))) (each n (function stub-of))",
        "(flet ((bump () (1+ (incf i)))) (bump))",
        "(flet ((leave () (when (> n 0) (return-from s)) i)) (leave))",
        "(flet ((wait () (barrier) i)) (wait))",
        "(flet ((check () (assert (> n 0)) i)) (check))",
        "(dotimes (k n) (when (> k i) (return k)))",
        "(loop for k below n sum (incf i))",
        "(loop for k below n do (incf total) sum k into total finally (setf i total))",
    ] {
        compiled(&format!("{DEFINITIONS} (defun stub-of (k) 0)"), body).is_silent();
    }
}

#[test]
fn a_function_that_nothing_calls_is_checked_too() {
    Compiled::new(&["(defun f (x) (= x 1) x)"]).warns(UnusedValue, "(= x 1)", "function F");
    Compiled::new(&["(defun f (x) (when (< x 0) (- x)) x)"]).warns(UnusedValue, "(- x)", "");
    let calls = "(defun put (a) (setf (aref a 0) 1))
                 (defun f (a (k :int)) (flet ((g () (put a) k)) (g)) (+ k 1))";
    Compiled::new(&[calls]).is_silent();
}

#[test]
fn a_statement_in_ones_own_macro_is_shown_at_its_call() {
    compiled("(defmacro clear (x) `(progn (= ,x 0) (barrier)))", "(clear i)").warns(
        UnusedValue,
        "(clear i)",
        "macro CLEAR",
    );
}

fn fragment(body: &str) -> Compiled {
    Compiled::new(&[&format!(
        "(defun both () (values (vec4 1) (vec4 2)))
         (define-shader s (:fragment) (&uniform (n :int)) {body})"
    )])
}

#[test]
fn a_fragments_second_value() {
    for (body, underlined) in [
        ("(values (vec4 0) (vec4 3))", "(vec4 3)"),
        ("(let ((c (vec4 0))) (values c 0.5 0.25))", "0.5"),
        ("(if (> n 0) (vec4 0) (values (vec4 0) 0.5))", "0.5"),
        ("(when (> n 0) (return-from s (values (vec4 0) 0.5))) (vec4 1)", "0.5"),
        ("(both)", "(vec4 2)"),
    ] {
        fragment(body).warns(UnusedValue, underlined, "one image");
    }
    for body in [
        "(values (vec4 0))",
        "(values (both))",
        "(values (if (> n 0) (both) (vec4 0)))",
        "(* 2 (both))",
        "(let ((c (both))) c)",
        "(floor n 2)",
        "(declare (allow :unused-value)) (values (vec4 0) 0.5)",
    ] {
        fragment(body).is_silent();
    }
}
