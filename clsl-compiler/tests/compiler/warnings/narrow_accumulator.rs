use super::compiled;
use clsl_compiler::Warning::NarrowAccumulator;

/// A loop that runs `step` on `sum`, which starts as `start`.
fn summing(start: &str, step: &str) -> String {
    format!("(let ((sum {start})) (dotimes (k n) {step}))")
}

#[test]
fn a_variable_that_takes_a_narrow_type_from_what_is_added() {
    for (start, step, words) in [
        ("0.0", "(incf sum (aref halves k))", "SUM takes the type :HALF"),
        ("0", "(incf sum (aref bytes k))", "wraps past 255"),
        ("0", "(decf sum (aref shorts k))", "(INT ...)"),
        ("1", "(setf sum (* sum (aref halves k)))", "(FLOAT ...)"),
        ("0", "(setf sum (fma (aref halves k) 2 sum))", ""),
        ("0", "(setf sum (+ (aref bytes k) 1 sum))", ""),
        ("0", "(setf sum (if (oddp k) (+ sum (aref bytes k)) sum))", ""),
        ("0", "(setf sum (plus sum (aref bytes k)))", ""),
        ("0", "(let ((next (+ sum (aref bytes k)))) (setf sum next))", ""),
        ("0", "(when (< sum 200) (incf sum (aref bytes k)))", ""),
        ("0", "(incf sum) (setf (aref halves k) (/ (aref halves k) sum))", ""),
        ("(aref halves 0)", "(incf sum (aref halves k))", "from its first value"),
        ("(* 2 (aref bytes 0))", "(incf sum (aref bytes k))", "wraps past 255"),
        ("0", "(incf sum (* 0.1 (aref halves k)))", ""),
        ("(vec 0 0 0 0)", "(incf sum (aref quads k))", "wraps past 127"),
    ] {
        compiled("(defun plus (a b) (+ a b))", &summing(start, step)).warns(
            NarrowAccumulator,
            "sum",
            words,
        );
    }
    let plain = compiled("", &summing("0.0", "(incf sum (aref halves k))"));
    assert_eq!(plain.noted(), ["(incf sum (aref halves k))"]);
}

#[test]
fn other_ways_to_accumulate() {
    for (body, underlined) in [
        ("(setf i (uint (loop for h across halves sum h)))", "(loop"),
        ("(loop for b across bytes sum b into total finally (setf i (uint total)))", "(loop"),
        ("(loop with total = 0 for b across bytes do (incf total b))", "total"),
        ("(do ((k 0 (1+ k)) (total 0 (+ total (aref bytes k)))) ((= k n)))", "total"),
        (
            "(let ((a (make-array 4))) (dotimes (k n) (incf (aref a (mod k 4)) (aref bytes k))))",
            "(make-array",
        ),
        (
            "(flet ((add (total) (dotimes (k n) (incf total (aref bytes k))) total)) (setf i (uint (add 0))))",
            "total",
        ),
    ] {
        compiled("", body).warns(NarrowAccumulator, underlined, "");
    }
}

#[test]
fn a_stated_or_wide_type_is_fine() {
    let add = "(incf sum (aref halves k))";
    for body in [
        summing("(half 0)", add),
        summing("(the :half 0.0)", add),
        summing("(the :half (aref halves 0))", add),
        summing("(half (aref halves 0))", add),
        format!(
            "(flet ((f ((sum :half)) (dotimes (k n) {add}) sum)) (setf i (uint (f (aref halves 0)))))"
        ),
        summing("0.0", "(incf sum (float (aref halves k)))"),
        summing("0.0", "(incf (the :half sum) (aref halves k))"),
        summing("(make-array 2 :element-type :half)", "(incf (aref sum 0) (aref halves k))"),
        format!("(let ((sum 0.0)) (declare (type :half sum)) (dotimes (k n) {add}))"),
        format!("(let ((sum 0.0)) (declare (allow :narrow-accumulator)) (dotimes (k n) {add}))"),
        summing("0.0", &format!("(declare (allow :narrow-accumulator)) {add}")),
        "(setf i (uint (loop for h across halves sum (the :half h))))".into(),
        "(setf i (uint (the :half (loop for h across halves sum h))))".into(),
        "(loop (declare (type :uint8 s)) for b across bytes sum b into s)".into(),
    ] {
        compiled("", &body).is_silent();
    }
}

#[test]
fn a_narrow_variable_that_does_not_grow_is_fine() {
    for body in [
        summing("0", "(setf sum (max sum (aref bytes k)))"),
        summing("0", "(setf sum (+ (* 0.9 sum) (* 0.1 (aref halves k))))"),
        summing("0", "(setf sum (fma sum (aref halves 0) (aref halves k)))"),
        summing("0", "(incf sum (* 0.1 (- (aref halves k) sum)))"),
        summing("(aref bytes 0)", "(incf sum)"),
        summing("0", "(setf sum (logxor sum (aref bytes k)))"),
        summing("0", "(setf sum (+ (aref bytes k) 1))"),
        summing("1", "(setf (aref halves k) sum sum (* sum 0.5))"),
        summing("0", "(setf (aref bytes k) sum sum (- 1 sum))"),
        summing("0", "(setf (aref bytes k) sum sum (mod (1+ sum) 4))"),
        "(dotimes (k n) (let ((sum 0)) (incf sum (aref bytes k)) (setf (aref bytes k) sum)))"
            .into(),
        "(dotimes (k (aref bytes 0)) (incf i))".into(),
        "(do ((k 0 (1+ k))) ((>= k (aref bytes 0))) (incf i))".into(),
        "(setf (aref bytes 0) (loop for b across bytes maximize b))".into(),
    ] {
        compiled("", &body).is_silent();
    }
}

#[test]
fn dot_of_narrow_integers() {
    let with = |body: &str| compiled("", &format!("(let ((q (aref quads i))) {body})"));
    with("(setf i (uint (dot q q)))").warns(
        NarrowAccumulator,
        "(dot q q)",
        "(DOT (INT A) (INT B))",
    );
    with("(setf (aref shorts 0) (dot (int16 q) (int16 q)))").warns(
        NarrowAccumulator,
        "(dot",
        "32767",
    );
    for body in [
        "(setf i (uint (dot (int q) (int q))))",
        "(setf i (uint (the :int8 (dot q q))))",
        "(setf i (uint (int8 (+ 1 (dot q q)))))",
        "(let ((d (dot q q))) (declare (type :int8 d)))",
        "(let ((sum (int8 0))) (dotimes (k n) (incf sum (dot q q))))",
        "(setf (aref halves 0) (dot (half q) (half q)))",
    ] {
        with(body).is_silent();
    }
}

#[test]
fn a_subgroups_sum_of_narrow_integers() {
    for name in ["SUBGROUP-ADD", "SUBGROUP-INCLUSIVE-ADD", "SUBGROUP-EXCLUSIVE-ADD"] {
        let with = |sum: &str| compiled("", &format!("(setf i (uint {}))", sum.replace('F', name)));
        with("(F (aref bytes i))").warns(NarrowAccumulator, "(SUB", &format!("({name} (UINT X))"));
        with("(F (uint (aref bytes i)))").is_silent();
        with("(the :uint8 (F (aref bytes i)))").is_silent();
    }
}
