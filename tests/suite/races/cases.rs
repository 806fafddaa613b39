//! Shaders of each kind, racy and mended. The checked device confirms each verdict.

use super::subject::{Subject, subjects};
use clsl_ir::Access;

/// The parameters that a case may use. It is given those that it names.
const UNIFORMS: &[&str] = &[
    "(src (:array :uint) :storage :read)",
    "(dst (:array :uint) :storage :read-write)",
    "(bytes (:array :uint8) :storage :read-write)",
    "(quads (:array :uvec4) :storage :read-write)",
    "(spans (:array span) :storage :read-write)",
    "(counter :uint :storage :read-write)",
    "(picture (:image-2d :r32ui) :storage :read-write)",
    "(volume (:image-3d :r32ui) :storage :read-write)",
    "(count :uint)",
    "(pitch :uint)",
];
const DEFINITIONS: &str = "
    (defstruct span (low :uint) (high :uint))
    (defconstant +order+ (the (:array :uint 4) #(2 0 3 1)))
    (defconstant +repeats+ (the (:array :uint 4) #(2 0 2 1)))
    (defun swap (cells a b) (rotatef (aref cells a) (aref cells b)))
    (defun each (count function) (dotimes (k (uint count)) (funcall function k)))";

/// Each case of a file, which is a paragraph: a comment, a workgroup size, shared variables and a body.
fn cases(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("\n\n").skip(1).map(|case| case.trim().split_once('\n').unwrap())
}

fn subject(case: &str) -> Subject {
    let (head, body) = case.split_once('\n').unwrap();
    let (size, shared) = head.split_once(')').unwrap();
    let is_named = |name: &str| case.split(['(', ')', ' ', '\n']).any(|word| word == name);
    let named = UNIFORMS.iter().filter(|entry| is_named(entry[1..].split(' ').next().unwrap()));
    let uniforms = String::from_iter(named.copied());
    let constants = if is_named("width") { "(width :uint)" } else { "" };
    let text = format!(
        "{DEFINITIONS}
         (define-shader s (:compute :workgroup-size {size}))
             (&uniform {uniforms} &constant {constants} &shared {shared})
           (symbol-macrolet ((me (local-invocation-index)) (group (x (workgroup-id)))
                             (lx (x (local-invocation-id))) (ly (y (local-invocation-id)))
                             (lz (z (local-invocation-id))) (i (x (global-invocation-id)))
                             (gy (y (global-invocation-id))) (gz (z (global-invocation-id))))
             {body}\n))"
    );
    subjects(&text).remove(0)
}

/// `text` with one side of each `[racy|mended]`.
fn choose(text: &str, is_mended: bool) -> String {
    let parts = text.split(['[', '|', ']']).enumerate();
    parts.filter(|(at, _)| at % 3 != if is_mended { 1 } else { 2 }).map(|(_, part)| part).collect()
}

/// Checks that there is no warning, and no race where `src` holds 0, 1, 2 and so on.
#[track_caller]
fn is_left_alone(title: &str, text: &str) {
    let subject = subject(text);
    assert!(subject.warnings.is_empty(), "{title}\n{:#?}", subject.warnings);
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let is_read = [has(&[" i)", " i ", "group"]), has(&["gy"]), has(&["gz"])];
    let values = [("count", 5), ("pitch", 256), ("width", 32)];
    let dispatch =
        subject.dispatch(is_read.map(|is_read| if is_read { 3 } else { 1 }), 8192, &values);
    let mut numbers = 0..;
    let race = subject.race(&dispatch, &mut |binding| {
        (binding.access == Access::Read).then(|| numbers.next())?
    });
    assert_eq!(race, None, "{title}");
}

#[test]
fn each_race_is_warned_of_and_replays() {
    for (title, text) in cases(include_str!("racy.lisp")) {
        let variable = title.split([' ', ':']).nth(1).unwrap();
        let subject = subject(&choose(text, false));
        let is_named =
            |told: &String| told.split_once(": invocation").unwrap().0.ends_with(variable);
        assert!(subject.warnings.iter().any(is_named), "{title}\n{:#?}", subject.warnings);
        let race = subject.race(&subject.witnesses()[0].dispatch, &mut |_| None);
        assert_eq!(race.as_deref(), Some(variable), "{title}");
    }
}

#[test]
fn no_mended_shader_is_warned_of() {
    for (title, text) in cases(include_str!("racy.lisp")) {
        is_left_alone(title, &choose(text, true));
    }
}

#[test]
fn what_depends_on_data_flags_or_parameters_is_left_alone() {
    for (title, text) in cases(include_str!("sound.lisp")) {
        is_left_alone(title, text);
    }
}
