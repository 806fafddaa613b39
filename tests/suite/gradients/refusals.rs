//! What has no derivative is refused, with the form and the way out.

use crate::support::{Kernel, assert_no_failures};

fn assert_refused(cases: &[(&str, &str, [&str; 2])]) {
    let failure = |(options, body, words): &(&str, &str, [&str; 2])| {
        let outcome = Kernel::try_new(&format!(
            "(define-shader refused (:compute :workgroup-size (8) :enable (:float-atomics) {options})
               (&uniform (input (:array :float) :storage :read) (output (:array :float) :storage :read-write)
                         (spare (:array :float) :storage :read-write) (counts (:array :uint) :storage :read-write)
                         (picture (:image-2d :r32f) :storage :read-write) &shared (board (:array :float 8)))
               (let* ((i (x (global-invocation-id))) (own (aref input i)))\n{body}))"
        ));
        match outcome {
            Ok(_) => Some(format!("{body} is accepted")),
            Err(refusal)
                if refusal.kinds.len() == 1 && words.iter().all(|it| refusal.text.contains(it)) =>
            {
                None
            }
            Err(refusal) => Some(format!("{words:?} are wanted, but {refusal}")),
        }
    };
    assert_no_failures(&Vec::from_iter(cases.iter().filter_map(failure)));
}

#[test]
fn a_function_with_no_derivative_is_refused() {
    let cases = [
        ("(bitcast :float (1+ (bitcast :uint x)))", ["(BITCAST :FLOAT", "WITH-DERIVATIVE"]),
        ("(x (unpack-half2x16 (pack-half2x16 (vec2 x))))", ["(UNPACK-HALF2X16", "STOP-GRADIENT"]),
        ("(subgroup-add x)", ["(SUBGROUP-ADD X)", ":DIFFERENTIATE"]),
        ("(setf (aref spare i) x) (barrier) (aref spare i)", ["(AREF SPARE I)", "in a variable"]),
        ("(* x (float (atomic-incf (aref counts 0))))", ["(ATOMIC-INCF", "later dispatch"]),
        (
            "(image-store picture (ivec2 (int i) 0) x) (image-load picture (ivec2 (int i) 0))",
            ["(IMAGE-LOAD", "in a variable"],
        ),
        ("(when (> x 1) (return-from refused)) x", ["(RETURN-FROM REFUSED)", "BLOCK"]),
        ("(vec2 x)", ["one float", "DERIVATIVE"]),
        ("(with-derivative (y x) ((dx x)) (* 2 x))", ["(* 2 X)", "by a change"]),
        ("(with-derivative (y x) ((dx x)) (+ dx x))", ["(+ DX X)", "by a change"]),
        ("(with-derivative (y x) ((dx x)) (if (> x 0) dx 1.0))", ["in proportion", "by a change"]),
        ("(with-derivative (y x) ((dx x)) (* dx dx))", ["(* DX DX)", "in proportion"]),
        (
            "(with-derivative (y x) ((dx x)) (setf (aref spare i) 1) dx)",
            ["has an effect", "Move it outside"],
        ),
        (
            "(dotimes (k (aref counts 0) x) (declare (max-turns 100000000)) (setf x (sin x)))",
            ["DOTIMES", "Lower its MAX-TURNS"],
        ),
    ];
    let bodies = cases.map(|(form, words)| {
        (format!("(setf (aref output i) (gradient (lambda (x) {form}) own))"), words)
    });
    assert_refused(&bodies.each_ref().map(|(body, words)| ("", &**body, *words)));
    let sampled = Kernel::try_new(
        "(define-shader refused (:fragment) (&uniform (picture :texture-2d))
       (vec4 (gradient (lambda (u) (x (sample-level picture (vec2 u) 0))) 0.5)))",
    );
    let text = sampled.err().unwrap().text;
    assert!(text.contains("(SAMPLE-LEVEL") && text.contains("MIX"), "{text}");
    assert_refused(&[
        ("", "(gradient #'float i)", ["a float", "(FLOAT ...)"]),
        ("", "(gradient (lambda (all) (aref all 0)) input)", ["sized array", ":DIFFERENTIATE"]),
        ("", "(derivative #'norm (vec2 own))", ["needs a direction", "GRADIENT"]),
        (
            "",
            "(derivative (lambda (x) (make-tile (4 4) x)) 1.0)",
            ["function that gives", "a float"],
        ),
    ]);
}

#[test]
fn a_shader_with_no_gradient_is_refused() {
    let both = ":differentiate (input output)";
    assert_refused(&[
        (":differentiate (input outptu)", "(setf (aref output i) own)", ["OUTPTU", "OUTPUT"]),
        (
            ":differentiate (input)",
            "(setf (aref output i) own)",
            ["no buffer that the shader writes", "Name its outputs"],
        ),
        (":differentiate (counts output)", "(setf (aref output i) own)", ["COUNTS", "no floats"]),
        (
            ":differentiate (picture output)",
            "(setf (aref output i) own)",
            ["PICTURE", "in a buffer"],
        ),
        (both, "(setf (aref output 0) own)", ["OUTPUT", "race"]),
        (both, "(atomic-max (aref output 0) own)", ["(ATOMIC-MAX", "SUBGROUP-MAX"]),
        (
            both,
            "(setf (aref output i) (atomic-incf (aref board 0) own))",
            ["(ATOMIC-INCF", "after a BARRIER"],
        ),
        (
            both,
            "(setf (aref output (atomic-incf (aref counts 0))) own)",
            ["(ATOMIC-INCF", "later dispatch"],
        ),
        (
            both,
            "(setf (aref spare i) own) (barrier) (setf (aref output i) (aref spare i))",
            ["(AREF SPARE I)", "name SPARE"],
        ),
        (
            both,
            "(dotimes (k (aref counts 0)) (setf (aref output i) (* own (aref output i))))",
            ["(AREF OUTPUT I)", "in a variable"],
        ),
    ]);
}
