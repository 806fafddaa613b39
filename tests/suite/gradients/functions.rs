//! `gradient` and `derivative`, inside a shader.

use super::{assert_near, torch_cases};
use crate::support::{Kernel, on_every_device};
use clsl::Error;

const BUFFERS: &str = "(&uniform (input (:array :float) :storage :read) (output (:array :float) :storage :read-write))";

#[test]
fn every_float_function_has_torchs_first_and_second_derivatives() {
    let library = clsl::__private::LIBRARIES[0].1;
    let points =
        [0.3125f32, 0.71875, -0.46875, 0.84375, 0.1875, 1.40625, 0.5625, 1.65625, -2.28125];
    let cases = Vec::from_iter(torch_cases().filter(|it| it.0.starts_with('(')));
    // A device may lack these types.
    let kind = |form: &str| ["(double", "(half"].map(|it| form.contains(it));
    for cases in cases.chunk_by(|a, b| kind(a.0) == kind(b.0)).flat_map(|it| it.chunks(12)) {
        let calls = (0..).zip(cases).map(|(at, (form, _))| {
            format!("(both {at} (lambda (p) (let ((a (x p)) (b (y p)) (c (z p))) {form})))")
        });
        let kernel = Kernel::new(&format!(
            "{library} (define-shader each (:compute :workgroup-size (1)) {BUFFERS}
               (let ((i (x (workgroup-id))))
                 (flet ((both (at f)
                          (let ((p (vec3 (vref input (* 3 i) 2) (aref input (+ (* 3 i) 2)))) (first (+ (* 18 at) (* 6 i))))
                            (multiple-value-bind (change slopes) (derivative (lambda (p) (gradient f p)) p (vec3 0.5 -1 0.25))
                              (dotimes (k 3) (setf (aref output (+ first k)) (aref slopes k) (aref output (+ first 3 k)) (aref change k)))))))
                   {})))",
            String::from_iter(calls)
        ));
        on_every_device(|device| {
            let results = kernel.run(device, 3, &points, 18 * cases.len())?;
            for ((form, expected), actual) in cases.iter().zip(results.chunks(18)) {
                actual
                    .chunks(6)
                    .zip(expected.chunks(6))
                    .for_each(|(actual, expected)| assert_near(form, actual, expected, 1e-4));
            }
            Ok(())
        });
    }
}

/// Each form gives the floats beside it, where `zero`, `two` and `three` are known only as it runs.
#[track_caller]
fn assert_gives(definitions: &str, cases: &[(&str, &[f32])]) {
    let (mut forms, mut at) = (String::new(), 0);
    for (form, expected) in cases {
        let (count, part) =
            (expected.len(), if expected.len() == 1 { "all" } else { "(aref all k)" });
        forms += &format!(
            "(let ((all {form})) (dotimes (k {count}) (setf (aref output (+ {at} k)) {part})))\n"
        );
        at += expected.len();
    }
    let kernel = Kernel::new(&format!(
        "{definitions} (define-shader each (:compute :workgroup-size (1)) {BUFFERS}
           (let ((zero (aref input 0)) (two (aref input 1)) (three (aref input 2))) {forms}))"
    ));
    on_every_device(|device| {
        let mut results = &kernel.run(device, 1, &[0.0f32, 2.0, 3.0], at)?[..];
        for (form, expected) in cases {
            assert_near(form, results.split_off(..expected.len()).unwrap(), expected, 1e-5);
        }
        Ok(())
    });
}

#[test]
fn a_gradient_has_the_type_of_its_point_and_the_value_comes_second() {
    assert_gives(
        "(defstruct body (id :uint) (mass :float) (path (:array :vec2 2)))
         (defun energy (body) (* (body-mass body) (float (body-id body)) (dot (aref (body-path body) 0) (aref (body-path body) 1))))
         (defun cube (x) (* x x x))",
        &[
            ("(multiple-value-bind (slope value) (gradient #'cube two) (vec2 slope value))", &[12.0, 8.0]),
            ("(multiple-value-bind (slope value) (derivative #'cube two 0.5) (vec2 slope value))", &[6.0, 8.0]),
            ("(gradient (lambda (v) (* three (x v) (y v))) (vec2 two 5))", &[15.0, 6.0]),
            ("(derivative (lambda (s) (vec3 s (* s s) two)) three)", &[1.0, 6.0, 0.0]),
            ("(let ((m (gradient #'determinant (mat2 1 two three 4)))) (vec4 (aref m 0) (aref m 1)))", &[4.0, -3.0, -2.0, 1.0]),
            (
                "(let ((g (gradient #'energy (make-body :id 2 :mass three :path (make-array 2 :initial-element (vec2 1 two))))))
                   (vec4 (float (body-id g)) (body-mass g) (aref (body-path g) 1)))",
                &[0.0, 10.0, 6.0, 12.0],
            ),
            ("(gradient (lambda (x) three) two)", &[0.0]),
            ("(gradient #'sin 0.0)", &[1.0]),
        ],
    );
}

#[test]
fn nested_derivatives_keep_their_variables_apart() {
    assert_gives(
        "(defun fourth (x) (* x x x x))",
        &[
            ("(derivative (lambda (x) (* x (derivative (lambda (y) (+ x y)) x))) two)", &[1.0]),
            ("(gradient (lambda (x) (* x (gradient (lambda (y) (* x y y)) x))) two)", &[24.0]),
            (
                "(gradient (lambda (x) (derivative (lambda (y) (gradient #'fourth y)) x)) two)",
                &[48.0],
            ),
        ],
    );
}

#[test]
fn kinks_are_as_the_manual_says_and_untaken_branches_bring_no_nan() {
    let cases: [(&str, f32); 13] = [
        ("(abs x)", 0.0),
        ("(max x zero)", 1.0),
        ("(max zero x)", 0.0),
        ("(min x zero)", 1.0),
        ("(clamp x 0 1)", 1.0),
        ("(norm (vec2 x x))", 0.0),
        ("(atan x x)", 0.0),
        ("(+ x (ffloor x))", 1.0),
        ("(expt x 2)", 0.0),
        ("(if (> x 0) (sqrt x) x)", 1.0),
        ("(select (> x 0) (/ (log x) x) x)", 1.0),
        ("(let ((root (sqrt (- x 1)))) (if (> x 1) root x))", 1.0),
        ("(max (+ x 5) (sqrt x))", 1.0),
    ];
    let forms = cases.map(|(form, slope)| {
        (
            format!("(flet ((f (x) {form})) (vec2 (gradient #'f zero) (derivative #'f zero)))"),
            [slope; 2],
        )
    });
    assert_gives("", &forms.each_ref().map(|(form, slopes)| (&**form, &slopes[..])));
}

#[test]
fn a_function_can_have_its_own_derivative_or_none() {
    assert_gives(
        "(defun rounded (x) (with-derivative (own (fround x)) ((dx x)) (if (nanp x) 0.0 (x (vec2 dx 0)))))
         (defun root (x)
           (with-derivative (y (let ((y x)) (loop while (> (abs (- (* y y) x)) 1e-5) do (setf y (* 0.5 (+ y (/ x y))))) y)) ((dx x))
             (/ dx (* 2 y))))
         (defun product (a b) (with-derivative (own (* a b)) ((da a) (db b)) (+ (* 10 da b) (* a db))))",
        &[
            ("(gradient (lambda (x) (* x (rounded x))) (+ two 0.25))", &[4.25]),
            ("(gradient #'root (* two two))", &[0.25]),
            ("(derivative (lambda (x) (gradient #'root x)) (* two two))", &[-1.0 / 32.0]),
            ("(gradient (lambda (v) (product (x v) (y v))) (vec2 two three))", &[30.0, 2.0]),
            ("(gradient (lambda (x) (* x (stop-gradient (* x x)))) three)", &[9.0]),
            ("(product two three)", &[6.0]),
        ],
    );
}

#[test]
fn the_functions_effects_happen_once() {
    assert_gives(
        "",
        &[(
            "(let ((calls 1.0))
               (let ((slope (gradient (lambda (x) (incf calls) (dotimes (k 3) (incf (aref output 2)) (setf x (* x calls))) x) two)))
                 (vec3 slope calls (aref output 2))))",
            &[8.0, 2.0, 3.0],
        )],
    );
}

#[test]
fn a_long_loop_is_recomputed_and_one_past_its_bound_is_an_error() {
    let kernel = |declaration| {
        Kernel::new(&format!(
            "(define-shader turn (:compute :workgroup-size (1)) {BUFFERS}
               (flet ((f (x) (dotimes (turn (int (aref input 1)) x) {declaration} (setf x (sin x)))))
                 (setf (aref output 0) (gradient #'f (aref input 0)))))"
        ))
    };
    let (free, bounded) = (kernel(""), kernel("(declare (max-turns 10))"));
    let slope =
        |turns| (0..turns).fold((1.0f64, 1.0), |(x, slope), _| (x.sin(), slope * x.cos())).1 as f32;
    on_every_device(|device| {
        for (kernel, turns) in
            [(&free, 0), (&free, 1), (&free, 25), (&free, 1000), (&bounded, 0), (&bounded, 10)]
        {
            assert_near(
                "the loop",
                &kernel.run(device, 1, &[1.0, turns as f32], 1)?,
                &[slope(turns)],
                2e-3,
            );
        }
        let error = bounded.run(device, 1, &[1.0f32, 11.0], 1).unwrap_err();
        assert!(
            matches!(error, Error::Assertion(_)) && error.to_string().contains("(MAX-TURNS 10)"),
            "{error}"
        );
        Ok(())
    });
}
