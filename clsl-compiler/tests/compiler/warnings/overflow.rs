use super::compiled;
use clsl_compiler::Warning::Overflow;

const DEFINITIONS: &str = "
    (defconstant +large+ (ash 1 40))
    (defun bit-or-none (k) (if (< k 31) (ash 1 k) 0))
    (defun scaled (x by) (float (* x by)))";

#[test]
fn arithmetic_on_literals_that_wraps_in_a_type_nobody_chose() {
    for (body, underlined, words) in [
        ("(setf (aref doubles 0) (double (int64 (if (> n 0) (ash 1 40) 0))))", "(ash", ":INT,"),
        ("(let ((m (* 100000 100000))) (incf m) (setf i (uint m)))", "(* 1", "(INT64 ...)"),
        ("(when (plusp (1+ (expt 2 31))) (incf i))", "(expt", ""),
        ("(when (> +large+ 0) (incf i))", "(ash 1 40)", ""),
        ("(setf i (uint (floor (ash 1 32) 3)))", "(ash", ""),
        ("(setf i (uint (ash (* 1664525 22695477) -16)))", "(* 1", ""),
        ("(dotimes (k 4) (setf (aref floats 0) (scaled (ash 1 32) k)))", "(ash 1 32)", ""),
        ("(setf (aref doubles 0) (double (expt 2 200)))", "(expt", "in floats"),
    ] {
        compiled(DEFINITIONS, body).warns(Overflow, underlined, words);
    }
}

#[test]
fn a_chosen_type_may_wrap_and_a_right_value_is_fine() {
    for body in [
        "(setf i (* 1664525 22695477))",
        "(setf i (uint (* 1664525 22695477)))",
        "(let ((m (ash 1 31))) (setf i (logand n m)))",
        "(setf i (uint (1- (ash 1 32))))",
        "(when (plusp (1- (ash 1 31))) (incf i))",
        "(when (plusp (the :int (ash 1 31))) (incf i))",
        "(when (plusp (logand (* 100000 100000) 255)) (incf i))",
        "(setf (aref floats 0) (bitcast :float (ash 1 31)))",
        "(setf (aref floats 0) (float +large+) (aref floats 1) (scaled 100000 100000))",
        "(setf i (uint (bit-or-none 40)))",
    ] {
        compiled(DEFINITIONS, body).is_silent();
    }
}
