//! What is refused of type parameters, shapes, `&inout` and macros at the top level.

use crate::support::{accepted, compile_text, refused, shader};
use clsl_compiler::ErrorKind::*;

fn generic(types: &str, body: &str) -> String {
    format!(
        "(define-shader s (:compute :generic ({types}))
             (&uniform (numbers (:array element) :storage :read-write))
           (let ((i (x (global-invocation-id)))) {body}))"
    )
}

fn shaped(options: &str, axes: &str, body: &str) -> String {
    format!(
        "(define-shader s (:compute :workgroup-size (8 8) {options})
             (&uniform (m (:array :int {axes}) :storage :read-write) (other (:array :int (k)) :storage :read))
           (let ((i (y (global-invocation-id))) (j (x (global-invocation-id)))) {body}))"
    )
}

#[test]
fn an_error_says_for_which_type() {
    let halve = "(setf (aref numbers i) (/ (aref numbers i) 2))";
    accepted(&generic("(element :float :half)", halve));
    refused(&generic("(element :float :int)", halve), Type, "(aref", "where ELEMENT is :INT");
    let choose = "(etypecase (aref numbers i) (float (setf (aref numbers i) 1)))";
    refused(&generic("(element :half :uint8)", choose), Type, "(etypecase", ":UINT8");
}

#[test]
fn a_mistake_in_every_choice_is_told_once() {
    refused(&generic("(element :float :int :uint)", "(frob i)"), UnknownName, "frob", "FROB");
}

#[test]
fn the_lists_of_types_are_checked() {
    refused(&generic("(element :vec2 (:vec :float 2))", ""), Clash, "(:vec", "one type to Rust");
    let many =
        ["element", "b", "c", "d", "e"].map(|name| format!("({name} :int :uint :float :half)"));
    refused(&generic(&many.join(" "), ""), Limit, "((element", "1024 choices");
    for types in ["(element)", "element", "(element :nothing)", "(element :int) (element :uint)"] {
        assert!(!compile_text(&generic(types, "")).1.is_empty(), "{types}");
    }
}

#[test]
fn a_type_cannot_be_named_in_terms_of_itself() {
    let (_, refusals) = compile_text("(deftype a () '(:array b 2)) (deftype b () 'a)");
    assert!(refusals.iter().any(|refusal| refusal.kind == Recursion), "{refusals:?}");
}

#[test]
fn one_place_cannot_be_passed_twice() {
    let with = |call: &str| {
        let body = format!(
            "(let ((a i) (b i) (p (make-pair)) (v (uvec2 i))) {call} (setf total (+ a b (pair-left p) (x v))))"
        );
        shader(
            "(defun swap (&inout a b) (rotatef a b)) (defun add (&inout p n) (incf (pair-left p) n))",
            &body,
        )
    };
    for call in [
        "(swap a b)",
        "(swap (x v) (y v))",
        "(swap (pair-left p) (pair-right p))",
        "(swap (aref tile i) (aref tile n))",
    ] {
        accepted(&with(call));
    }
    for (call, second) in [
        ("(swap a a)", "a"),
        ("(swap (x v) (x v))", "(x v)"),
        ("(swap (aref tile i) (aref tile i))", "(aref tile i)"),
        ("(add p (pair-right p))", "(pair-right p)"),
    ] {
        refused(&with(call), Clash, second, "twice");
    }
    for call in
        ["(swap a 1)", "(swap a n)", "(swap a (aref input 0))", "(swap a (ldb (byte 8 0) b))"]
    {
        assert_eq!(compile_text(&with(call)).1.len(), 1, "{call}");
    }
}

#[test]
fn axes_are_few_and_cannot_be_written() {
    refused(&shaped("", "(* * * * * * *)", ""), Limit, "(", "at most 6 axes");
    refused(&shaped("", "(rows *)", "(setf rows 1)"), Access, "rows", "length of an axis");
    let same = "(defun same ((a (:array :int (n))) (b (:array :int (n)))) (int n))";
    let call = |axes| {
        format!("{same} {}", shaped("", axes, "(setf (aref m i j) (same (aref m i) other))"))
    };
    accepted(&call("(* k)"));
    refused(&call("(k *)"), Type, "other", "two axes named N");
}

#[test]
fn axes_are_uniform_and_races_along_them_are_found() {
    accepted(&shaped("", "(rows *)", "(dotimes (k (+ rows (array-dimension m 1))) (barrier))"));
    accepted(&shaped(":prove (:race-free)", "(* *)", "(incf (aref m i j) (aref other j))"));
    for store in ["(setf (aref m i 0) (int j))", "(setf (aref m i j) (aref m j i))"] {
        let (_, refusals) = compile_text(&shaped(":deny (:race)", "(* *)", store));
        assert!(refusals.iter().any(|it| it.message.contains("[:race]")), "{store}: {refusals:?}");
    }
}

#[test]
fn a_macro_at_the_top_level_must_end() {
    refused("(defmacro again () '(again)) (again)", Limit, "", "always call its macro again");
    refused(
        "(defmacro again () '(progn (again) (again))) (again)",
        Limit,
        "",
        "always call its macro again",
    );
    assert_eq!(compile_text("(defmacro three () 3) (three)").1.len(), 1);
}
