//! Each rule of the uniformity analysis, from both sides.

use crate::support::{accepted, refused, shader};
use clsl_compiler::ErrorKind::Uniformity;

const FUNCTIONS: &str = "(defun wait () (barrier))
                         (defun wait-if (test) (when test (wait)))
                         (defun sign (x) (when (> x 3) (return-from sign 1)) 0)";

#[test]
fn barriers_that_all_reach_are_accepted() {
    for body in [
        "(when (> n 3) (barrier))",
        "(when (> size (length input)) (barrier))",
        "(when (zerop (x (workgroup-id))) (barrier))",
        "(dotimes (k (aref input (x (workgroup-id)))) (barrier))",
        "(when (zerop (aref unwritten 0)) (barrier))",
        "(when (plusp (x (image-load picture (ivec2 0)))) (barrier))",
        "(when (zerop (workgroup-uniform-load total)) (barrier))",
        "(when (zerop (workgroup-uniform-load (aref tile n))) (barrier))",
        // The workgroup is 1 high.
        "(when (zerop (+ (y (local-invocation-id)) (z (global-invocation-id)))) (barrier))",
        // Invocations meet again after a branch, a loop, a block and a call.
        "(when (< i 3) (incf total)) (barrier)",
        "(dotimes (k i) (when (= k 5) (return))) (barrier)",
        "(block b (when (< i 3) (return-from b)) (incf total)) (barrier)",
        "(cond ((< i 3) (incf total)) (t (decf total))) (barrier)",
        "(sign i) (barrier)",
        "(dotimes (k n) (barrier) (block turn (when (< i k) (return-from turn)) (incf total)))",
        "(loop (barrier) (when (< i 3) (incf total)) (return))",
        "(if (> n 3) (when (< i 3) (return-from s)) (barrier))",
        // Each call is judged by its own arguments.
        "(sign i) (wait-if (> (sign n) 0))",
        "(let ((v i)) (setf v n) (when (> v 0) (barrier)))",
        "(let ((v n)) (when (> v 0) (barrier)) (setf v i))",
        "(let ((v (uvec2 i n))) (when (> (y (* v 2)) 0) (barrier)))",
        "(let ((p (make-pair :left i :right n))) (when (> (pair-right p) 0) (barrier)))",
        "(let ((p (make-pair))) (when (< i 3) (setf (pair-left p) 1)) (when (> (pair-right p) 0) (barrier)))",
        "(and (> n 3) (progn (barrier) t))",
        "(when (< i 3) (memory-barrier) (group-memory-barrier))",
        "(when (zerop (subgroup-id)) (subgroup-add i) (subgroup-barrier))",
        "(loop while (subgroup-any (< (atomic-incf total) 9)) do (subgroup-elect))",
        "(when (> (subgroup-ballot-count (subgroup-ballot (oddp i))) 1) (subgroup-add i))",
        "(subgroup-broadcast i (subgroup-min i))",
        "(when (< i 3) (let () (declare (allow :non-uniform)) (subgroup-add i)))",
        "(when (> (num-subgroups) (subgroup-size)) (barrier))",
    ] {
        accepted(&shader(FUNCTIONS, body));
    }
}

#[test]
fn barriers_that_some_may_miss_are_refused() {
    for (body, underlined, words) in [
        (
            "(when (< i 3) (barrier))",
            "(barrier)",
            "branch of (WHEN (< I 3) ...).\nThat test depends on (LOCAL-INVOCATION-INDEX)",
        ),
        ("(if (< i 3) (incf total) (barrier))", "(barrier)", "branch of (IF"),
        ("(cond ((< i 3) (incf total)) ((> n 0) (barrier)))", "(barrier)", "branch of (COND"),
        ("(case i (1 (barrier)))", "(barrier)", "branch of (CASE"),
        ("(or (< i 3) (progn (barrier) t))", "(barrier)", "branch of (OR"),
        ("(when (and (> n 0) (< i 3)) (barrier))", "(barrier)", "LOCAL-INVOCATION-INDEX"),
        ("(dotimes (k i) (barrier))", "(barrier)", "the loop (DOTIMES (K I) ...)"),
        ("(loop for k from i below 64 by 8 do (barrier))", "(barrier)", "the loop (LOOP FOR K"),
        ("(do ((k 0 (+ k i))) ((> k 9)) (barrier))", "(barrier)", "the loop (DO"),
        (
            "(loop (barrier) (when (< i 3) (return)))",
            "(barrier)",
            "next turn it comes after (RETURN)",
        ),
        (
            "(dotimes (a n) (barrier) (dotimes (b n) (when (< i b) (return-from s))))",
            "(barrier)",
            "next turn",
        ),
        ("(when (< i 3) (return-from s)) (barrier)", "(barrier)", "after (RETURN-FROM S)"),
        (
            "(block b (when (< i 3) (return-from b)) (return-from s)) (barrier)",
            "(barrier)",
            "(WHEN (< I 3)",
        ),
        (
            "(let ((v 0)) (when (< i 3) (setf v 1)) (when (= v 1) (barrier)))",
            "(barrier)",
            "V, which is assigned under (WHEN (< I 3)",
        ),
        (
            "(let ((v 0)) (dotimes (k i) (incf v)) (when (= v 1) (barrier)))",
            "(barrier)",
            "V, which is assigned",
        ),
        (
            "(let ((a 0) (b 0)) (dotimes (k n) (when (= a 1) (barrier)) (setf a b b i)))",
            "(barrier)",
            "LOCAL-INVOCATION-INDEX",
        ),
        (
            "(let ((v i)) (when (> n 0) (setf v 0)) (when (= v 1) (barrier)))",
            "(barrier)",
            "LOCAL-INVOCATION-INDEX",
        ),
        ("(when (= (if (< i 3) 1 2) 1) (barrier))", "(barrier)", "LOCAL-INVOCATION-INDEX"),
        (
            "(let ((a #(0 0))) (setf (aref a 0) i (aref a 1) 0) (when (= (aref a 0) 1) (barrier)))",
            "(barrier)",
            "LOCAL",
        ),
        (
            "(let ((v (uvec2 0))) (setf (aref v i) 1) (when (= (y v) 1) (barrier)))",
            "(barrier)",
            "LOCAL",
        ),
        ("(let ((v (uvec2 n i))) (when (= (aref v n) 1) (barrier)))", "(barrier)", "LOCAL"),
        ("(when (= (dot (uvec2 n i) (uvec2 1)) 1) (barrier))", "(barrier)", "LOCAL"),
        ("(when (zerop (aref input i)) (barrier))", "(barrier)", "LOCAL"),
        (
            "(when (zerop (aref output 1)) (barrier))",
            "(barrier)",
            "OUTPUT, which this shader also writes",
        ),
        ("(when (zerop total) (barrier))", "(barrier)", "WORKGROUP-UNIFORM-LOAD"),
        ("(when (zerop (atomic-incf total)) (barrier))", "(barrier)", "(ATOMIC-INCF TOTAL)"),
        ("(when (zerop (subgroup-id)) (barrier))", "(barrier)", "between subgroups"),
        ("(when (subgroup-any (oddp i)) (barrier))", "(barrier)", "between subgroups"),
        (
            "(when (< i 3) (let () (declare (allow :non-uniform)) (barrier)))",
            "(barrier)",
            "Move it out",
        ),
        ("(when (< i 3) (wait))", "(wait))", "reached through (WAIT)"),
        ("(wait-if (> n 0)) (wait-if (< i 3))", "(wait)", "reached through (WAIT-IF (< I 3))"),
        ("(when (= (sign i) 1) (barrier))", "(barrier)", "LOCAL"),
        (
            "(when (< i 3) (workgroup-uniform-load total))",
            "(workgroup-uniform-load",
            "whole workgroup",
        ),
        (
            "(workgroup-uniform-load (aref tile i))",
            "(workgroup-uniform-load",
            "Its index depends on",
        ),
        ("(when (< i 3) (subgroup-add i))", "(subgroup-add", "(ALLOW :NON-UNIFORM)"),
        ("(when (subgroup-elect) (subgroup-barrier))", "(subgroup-barrier", "(SUBGROUP-ELECT)"),
        (
            "(when (> (subgroup-inclusive-add n) 3) (subgroup-add i))",
            "(subgroup-add",
            "SUBGROUP-INCLUSIVE-ADD",
        ),
        (
            "(when (> (subgroup-shuffle n 0) 3) (subgroup-add i))",
            "(subgroup-add",
            "SUBGROUP-SHUFFLE",
        ),
        ("(subgroup-broadcast n i)", "(subgroup-broadcast", "SUBGROUP-SHUFFLE"),
        (
            "(when (< i 3) (let () (declare (allow :non-uniform)) (subgroup-broadcast n (subgroup-min i))))",
            "(subgroup-broadcast",
            "SUBGROUP-SHUFFLE",
        ),
    ] {
        let underlined = underlined.replace("))", ")");
        refused(&shader(FUNCTIONS, body), Uniformity, &underlined, words);
    }
}

#[test]
fn derivatives_need_uniform_control_flow_unless_allowed() {
    let fragment = |body: &str| {
        format!(
            "(define-shader f (:fragment) ((uv :vec2) &uniform (picture :texture-2d) (k :float)) {body})"
        )
    };
    accepted(&fragment("(if (> k 0) (sample picture uv) (vec4 0))"));
    accepted(&fragment("(if (> (x uv) 0) (sample-level picture uv 0) (vec4 0))"));
    accepted(&fragment("(when (> (x uv) 0) (discard)) (vec4 (dfdx uv) (fwidth uv))"));
    accepted(&fragment(
        "(declare (allow :non-uniform)) (if (> (x uv) 0) (sample picture uv) (vec4 0))",
    ));
    refused(
        &fragment("(if (> (x uv) 0) (sample picture uv) (vec4 0))"),
        Uniformity,
        "(sample",
        "depends on UV",
    );
    refused(
        &fragment("(if (front-facing-p) (dfdy k) 0.0)"),
        Uniformity,
        "(dfdy",
        "neighbouring pixels",
    );
}
