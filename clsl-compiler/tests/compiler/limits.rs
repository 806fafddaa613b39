//! Past each limit there is one clear refusal, and up to it the stack holds.

use crate::support::{accepted, refused, shader};
use clsl_compiler::ErrorKind::Limit;

/// Half of what rustc gives a procedural macro.
const STACK: usize = 4 << 20;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(STACK).spawn(test).unwrap().join().unwrap();
}

/// Functions `f0` to `fN`, each of which is `body` with the one before it for `F`.
fn tower(height: usize, body: &str) -> String {
    let storey = |level: usize| {
        format!("(defun f{level} (k) {})", body.replace('F', &format!("f{}", level - 1)))
    };
    format!("(defun f0 (k) (incf k)) {}", (1..=height).map(storey).collect::<String>())
}

#[test]
fn depth() {
    on_a_small_stack(|| {
        for body in [
            "(F k)",
            "(loop for j below k when (> j 1) sum (F j))",
            "(dotimes (j k) (F j))",
            "(cond ((> k 1) (F k)))",
            "(let ((a (make-array 2 :initial-element (F k)))) (aref a 0))",
        ] {
            let depth = body.matches('(').count().min(3);
            accepted(&shader(&tower(190 / depth, body), &format!("(f{} n)", 190 / depth)));
            let (_, refusals) =
                crate::support::compile_text(&shader(&tower(250, body), "(f250 n)"));
            assert!(
                matches!(&refusals[..], [only] if only.kind == Limit && only.message.contains("200 deep")),
                "{refusals:#?}"
            );
        }
        refused(
            &shader("(defmacro again () '(progn (again)))", "(again)"),
            Limit,
            "(again)",
            "still expanding",
        );
        refused(
            &shader("(defun call (f) (funcall f f))", "(call (function call))"),
            Limit,
            "",
            "reach itself",
        );
        refused(&shader("", "(symbol-macrolet ((a a)) (setf a 1))"), Limit, "a", "200 deep");
    });
}

#[test]
fn long_flat_forms_need_no_depth() {
    on_a_small_stack(|| {
        let arms: String = (0..300).map(|key| format!("({key} {})", key * 7)).collect();
        accepted(&shader("", &format!("(setf total (case n {arms} (t 0)))")));
        accepted(&shader(
            "",
            &format!("(when (and {}) (barrier))", "(> (aref input n) 1) ".repeat(300)),
        ));
        accepted(&shader(
            "",
            &format!(
                "(make-array (+ {})) (setf total (+ {}))",
                "size ".repeat(3000),
                "size n ".repeat(3000)
            ),
        ));
    });
}

#[test]
fn size() {
    let users: String =
        (0..50).map(|index| format!("(define-shader s{index} (:compute) () (f40 1))")).collect();
    refused(&(tower(40, "(+ (F k) (F k))") + &users), Limit, "", "parts");
    refused(&shader(&tower(40, "(+ (F k) (F k))"), "(f40 n)"), Limit, "", "parts");
    refused(&shader("(defmacro spin () (loop))", "(spin)"), Limit, "(spin)", "SPIN");
    refused(&shader("", &format!("(/= {})", "n ".repeat(5000))), Limit, "(/=", "parts");
    refused(
        &shader("", &format!("(let* ({}))", "(a 1)".repeat(3000))),
        Limit,
        "a",
        "names are in scope",
    );
    refused(
        &shader("", "(dotimes (a 300) (declare (unroll)) (dotimes (b 300) (declare (unroll))))"),
        Limit,
        "(dotimes (a",
        "90000 copies",
    );
    for (inner, copies) in [
        ("(do ((b 0 (+ b 2))) ((= b 600)) (declare (unroll)))", "90000 copies"),
        ("(dotimes (b a) (declare (unroll)))", "89700 copies"),
    ] {
        let body = format!("(dotimes (a 300) (declare (unroll)) {inner})");
        refused(&shader("", &body), Limit, "(dotimes (a", copies);
    }
    refused(&shader("", "(make-array 2000000)"), Limit, "(make-array", "storage buffer");
    refused(
        &shader("(defstruct huge (a (:array :mat4 (65536 65536))))", ""),
        Limit,
        "(:array",
        "4 GiB",
    );
    let copies = format!(
        "(let ((m (mat4 (float n)))) {} (setf (aref floats 0) (aref m 0 0)))",
        "(setf m (inverse m))".repeat(5000)
    );
    refused(&shader("", &copies), Limit, "s", "instructions");
}

/// Each of these takes over a hundred instructions.
#[test]
fn a_float_built_in_counts_as_one_instruction() {
    let steps = "(setf v (mod v divisor))".repeat(1000);
    let body = format!("(let ((v (vec4 (float n) 1 2 3)) (divisor (aref floats 1))) {steps})");
    accepted(&shader("", &body));
}
