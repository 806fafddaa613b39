//! Habits from GLSL, WGSL, HLSL, CUDA and Common Lisp: each gets one error, whose advice works.

use crate::support::{accepted, compile_text, refused, shader};
use clsl_compiler::ErrorKind;

/// The library that has `text` where the rows of `section` stand.
fn library(section: &str, text: &str) -> String {
    match section {
        "[body]" => shader(
            "(defstruct point (x :float) (speed :vec3))",
            &format!(
                "(let* ((f (aref floats 0)) (v (vec3 f)) (b (> n 0)) (bytes (int8 (uvec2 i n)))
                        (p (aref pairs 0)) (q (make-point)))
                   {text})"
            ),
        ),
        "[definitions]" => shader(text, ""),
        "[shader]" => format!("(define-shader s {text})"),
        _ => panic!("there is no section {section}"),
    }
}

#[test]
fn each_habit_gets_advice_that_mends_it() {
    let (mut section, mut failures) = ("", Vec::new());
    let lines = include_str!("habits.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        let [habit, words, mended] = line.split(" | ").collect::<Vec<_>>()[..] else {
            section = line;
            continue;
        };
        let (_, refusals) = compile_text(&library(section, habit));
        if !matches!(&refusals[..], [only] if only.message.contains(words)) {
            failures.push(format!("{habit} should say {words:?}, and gave {refusals:#?}"));
        }
        let (output, refusals) = compile_text(&library(section, mended));
        if output.shaders[0].code.is_none() || !refusals.is_empty() {
            failures.push(format!("{mended} was refused: {refusals:#?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_declaration_is_offered_for_a_barrier() {
    let definitions = "(defun total-of (k) (prog1 (subgroup-add k) (barrier)))
                       (defmacro both (k) `(progn (subgroup-add ,k) (barrier)))";
    for form in ["(barrier)", "(subgroup-barrier)", "(total-of i)", "(both i)"] {
        let (_, refusals) = compile_text(&shader(definitions, &format!("(when (< i 3) {form})")));
        let [only] = &refusals[..] else { panic!("{form} gave {refusals:#?}") };
        assert!(only.message.contains("BARRIER) w") && !only.message.contains("ALLOW"), "{only:?}");
    }
}

#[test]
fn a_struct_with_a_bool_stays_in_the_shader() {
    let hit = "(defstruct hit (found :bool) (at :float)) (defstruct hits (all (:array hit 2)))
               (defconstant +miss+ (make-hit)) (defconstant +flags+ #(t nil))";
    let with = |parameters: &str| format!("{hit} (define-shader s (:compute) ({parameters}))");
    let shared = with("&shared (best hit)");
    accepted(&shared);
    let (output, _) = compile_text(&shared);
    assert!(output.structs.is_empty(), "Rust has no such struct");
    assert!(matches!(&output.constants[..], [only] if only.name.text == "+FLAGS+"));
    for entry in ["(a (:array hit) :storage :read)", "(a hits :storage :read)", "(a hit)"] {
        refused(
            &with(&format!("&uniform {entry}")),
            ErrorKind::Type,
            "hit",
            "the slot FOUND of HIT",
        );
    }
}

#[test]
fn a_macro_reads_each_element_of_the_largest_table() {
    let elements: Vec<String> = (0..16_384).map(|k| k.to_string()).collect();
    let definitions = format!(
        "(defconstant +table+ #({}))
         (defmacro checked-sum ()
           (assert (= (loop for k below (length +table+) sum (aref +table+ k)) (* 8192 16383))))",
        elements.join(" ")
    );
    accepted(&shader(&definitions, "(checked-sum)"));
}

#[test]
fn a_swizzles_element_is_as_uniform_as_the_components_named() {
    let read = |letters| {
        let test = format!("(zerop (aref (swizzle v {letters}) n))");
        shader("", &format!("(let ((v (uvec3 i n n))) (when {test} (barrier)))"))
    };
    accepted(&read(":yz"));
    refused(&read(":xz"), ErrorKind::Uniformity, "(barrier)", "LOCAL-INVOCATION-INDEX");
}

#[test]
fn a_supplied_function_that_never_ends_is_still_compiled() {
    accepted(
        "(define-shader s (:compute :%stands-for (\"predicate\" endless)) ()
           (funcall (%supplied \"a predicate\" 1 :bool (lambda (x) (loop))) 1))",
    );
}
