//! What the compiler refuses of tiles, and what its checks make of them.

use crate::support::{accepted, compile_text, refused};
use clsl_compiler::{ErrorKind, Warning};

fn shader(options: &str, body: &str) -> String {
    format!(
        "(define-shader s (:compute :workgroup-size (64) {options})
             (&uniform (a (:array :half (* *)) :storage :read)
                       (c (:array :float (* *)) :storage :read-write)
                       (cube (:array :float (* * *)) :storage :read)
                       (count :uint :storage :read-write)
                       (n :uint)
              &constant (size :uint)
              &shared (line (:array :float 64)))
           (let ((me (local-invocation-index))
                 (top (* 16 (y (workgroup-id))))
                 (left (* 16 (x (workgroup-id))))
                 (factor (tile-load a 0 0 (16 16)))
                 (sums (make-tile (16 16) (the :float 1))))
             {body}))"
    )
}

fn storing(tile: &str) -> String {
    shader("", &format!("(tile-store c top left {tile})"))
}

#[test]
fn a_tile_of_the_wrong_type_or_shape_is_refused() {
    for (tile, underlined, words) in [
        ("factor", "factor", "Convert it with (FLOAT ...)"),
        ("(tile-multiply factor sums)", "sums", "factors of one type"),
        (
            "(tile-multiply factor (tile-load a 0 0 (8 16)))",
            "(tile-load",
            "as many columns as the second has rows",
        ),
        ("(tile-multiply factor factor factor)", "factor", "the sums of this product are"),
        ("(tile-multiply (int sums) (int sums))", "(int", "takes tiles of :HALF"),
        ("(+ sums (make-tile (8 16) 0.0))", "(make-tile", "the same or 1"),
        ("(tile-broadcast sums (32 16))", "sums", "the same or 1"),
        ("(tile-reduce #'logior sums 0)", "#'logior", "#'MAX or #'MIN"),
        ("(tile-load cube 0 0 (16 16))", "cube", "name it with AREF"),
        ("(tile-load line 0 0 (1 16))", "line", "a storage buffer"),
        ("(float (double sums))", "(double", "at most 32 bits"),
        ("(aref sums 0 0)", "sums", "TILE-MAP"),
        ("(if (> sums 0) sums sums)", "(> sums", "Choose for each element with SELECT"),
        (
            "(tile-map (lambda (x row) x) sums)",
            "(lambda",
            "That is 1 or 3 here, and this one has 2",
        ),
        ("(tile-multiply factor factor 0.0)", "0.0", "MAKE-TILE makes a tile of a scalar"),
        ("(norm sums)", "(norm", "takes no tile"),
    ] {
        refused(&storing(tile), ErrorKind::Type, underlined, words);
    }
    refused(&storing("(make-tile 16 0.0)"), ErrorKind::Syntax, "16", "(ROWS COLUMNS)");
    refused(&storing("(make-tile (n 16) 0.0)"), ErrorKind::NotConstant, "n", "must be a constant");
    refused(
        &storing("(make-tile (2048 2048) 0.0)"),
        ErrorKind::Limit,
        "(2048",
        "at most 1048576 elements",
    );
    refused(&storing("(tile-reduce + sums 0)"), ErrorKind::UnknownName, "+", "write (FUNCTION +)");
    let slot = format!("(defstruct held (tile (:tile :float (4 4)))) {}", storing("sums"));
    refused(&slot, ErrorKind::Type, "(:tile", "only in a local variable");
}

#[test]
fn a_mapped_function_may_only_compute() {
    for (body, underlined, words) in [
        ("(setf (aref c 0 0) x) x", "(setf", "which is outside it"),
        ("(atomic-incf count) x", "(atomic-incf", "is an atomic"),
        ("(subgroup-add x)", "(subgroup-add", "works with other invocations"),
    ] {
        refused(
            &storing(&format!("(tile-map (lambda (x) {body}) sums)")),
            ErrorKind::Uniformity,
            underlined,
            words,
        );
    }
}

#[test]
fn the_whole_workgroup_must_reach_a_tile_and_agree_on_all_that_it_uses() {
    for (body, underlined, words) in [
        ("(when (< me 32) (tile-store c top left sums))", "(tile-store", "must reach it together"),
        (
            "(dotimes (turn me) (setf sums (tile-multiply factor factor sums)))",
            "(tile-multiply",
            "must reach it together",
        ),
        ("(tile-store c me left sums)", "(tile-store", "the same in every invocation"),
        ("(tile-store c top left (* sums (float me)))", "(* sums", "the same in every invocation"),
    ] {
        let (_, refusals) = compile_text(&shader("", body));
        let is_expected = |it: &crate::support::Refusal| {
            it.kind == ErrorKind::Uniformity
                && it.underlined.starts_with(underlined)
                && it.message.contains(words)
        };
        assert!(refusals.first().is_some_and(is_expected), "{body} gave {refusals:#?}");
    }
    accepted(&shader(
        "",
        "(when (< top n) (dotimes (turn n) (tile-store c top left (* sums (float turn)))))",
    ));
}

#[test]
fn the_name_of_an_axis_may_give_a_length() {
    let functions =
        "(defun doubled ((row (:tile :float (1 width)))) (+ row (make-tile (1 width) 2.0) row))
                     (defun first-of ((numbers (:array :float (many))))
                       (let ((copy (make-array many :initial-element 0.0))) (aref copy 0)))";
    let body = "(tile-store c (y (workgroup-id)) 0 (doubled (make-tile (1 size) (first-of (make-array 3 :initial-element 1.0)))))";
    accepted(&format!("{functions} {}", shader("", body)));
}

#[test]
fn tiles_of_two_workgroups_that_overlap_are_a_race() {
    let kinds = |body: &str| {
        Vec::from_iter(compile_text(&shader("", body)).0.diagnostics.iter().map(|it| it.kind))
    };
    let layer = "(when (zerop (z (workgroup-id))) ";
    for (body, is_racy) in [
        ("(tile-store c top left sums))", false),
        ("(tile-store c top left (+ (tile-load c top left (16 16)) sums)))", false),
        ("(tile-store c top (* 15 (x (workgroup-id))) sums))", true),
        ("(tile-store c top left (tile-load c (1+ top) left (16 16))))", true),
        ("(tile-store c top left (tile-load c left top (16 16))))", true),
    ] {
        let body = format!("{layer}{body}");
        assert_eq!(kinds(&body).contains(&ErrorKind::Warning(Warning::Race)), is_racy, "{body}");
        let (_, refusals) = compile_text(&shader(":prove (:race-free)", &body));
        assert_eq!(refusals.is_empty(), !is_racy, "{body} gave {refusals:#?}");
    }
}
