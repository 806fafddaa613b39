//! The command gives the bytes and the verdicts that rustc got from the macros.

use crate::support::{Folder, repository};
use clsl::Shader;
use std::collections::BTreeSet;

clsl::include_library!(galaxy, "../examples/galaxy/galaxy.lisp");

clsl::define_library! {
    /// Every spelling that Rust's tokens bear on.
    #[allow(dead_code)]
    pub(crate) spellings
    (:deny :unused-value)
    (defconstant +taps+ #(1 -2 #x0F)) /* a /* nested */ comment ) */
    (defmacro each (place &rest forms) ~(progn ,@forms ,(list 'setf place ~(+ ,place 1))))
    (defun a-b (a b) r#"A "raw" string."# (- a b)) // (
    (defun r#in (f) (funcall f 1.5e-3 -.5))
}

use spellings as renamed;

clsl::define_shader! {
    (defun größe (n) (1+ n))
    #[allow(dead_code)]
    pub(crate) unsafe spelt (:compute :use (renamed) :workgroup-size (1))
        (&uniform (out :float :storage :read-write) (table (:array :int) :storage :read))
      "Two lines,\n\
       \u{e9}."
      (declare (optimize (safety 0)))
      (each out (setf out (* (in #'max) (float (a-b (größe (aref table 3)) (aref +taps+ 2))))))
}

clsl::define_shader! {
    noisy (:compute :generic ((element :float :half)) :use (clsl::random clsl::math clsl::workgroup))
        (&uniform (cells (:array element (rows columns)) :storage :read-write))
      (setf (aref cells (workgroup-position) (x (workgroup-id))) (coerce (erf (float rows)) element))
}

fn assert_same<S: Shader>(folder: &Folder) {
    assert_same_as::<S>(folder, S::NAME)
}

fn assert_same_as<S: Shader>(folder: &Folder, stem: &str) {
    let bytes = Vec::from_iter(S::SPIRV.iter().flat_map(|word| word.to_le_bytes()));
    assert!(!bytes.is_empty() && folder.bytes(&format!("out/{stem}.spv")) == bytes, "{}", S::NAME);
}

#[test]
fn the_bytes_are_the_macros() {
    let folder = Folder::with(&[]);
    folder
        .run(&["build", &repository("clsl-cli/tests/cli/same_as_the_macro.rs"), "-o", "out"])
        .ok();
    assert_same::<Spelt>(&folder);
    assert_same_as::<Noisy<f32>>(&folder, "noisy.float");
    assert_same_as::<Noisy<clsl::f16>>(&folder, "noisy.half");
    assert_same::<galaxy::Seed>(&folder);
    assert_same::<galaxy::Project>(&folder);
    assert_same::<galaxy::Develop>(&folder);
    assert_eq!(folder.json("out/spelt.spv.json")["doc"], "Two lines,\né.");
}

/// The place and the first line of each message that rustc printed for the macros.
fn messages_of_rustc(stderr: &str) -> BTreeSet<(String, String)> {
    let (mut messages, mut lines) = (BTreeSet::new(), stderr.lines());
    while let Some(line) = lines.next() {
        let Some(message) = line.strip_prefix("error: ").or(line.strip_prefix("warning: ")) else {
            continue;
        };
        let message = message.trim_start_matches("use of deprecated macro `clsl::warning`: ");
        let message = message
            .strip_prefix("[:")
            .and_then(|it| it.split_once("] "))
            .map_or(message, |it| it.1);
        let place = lines.find_map(|line| line.trim_start().strip_prefix("--> ")).unwrap();
        messages.insert((place.rsplit('/').next().unwrap().into(), message.into()));
    }
    messages
}

#[test]
fn the_verdicts_are_the_macros() {
    // These have `#[cfg]`, `macro_rules!` or rustc's own lints, or are told in other words or at other places.
    let others = "files import_cycle imports syntax too_long unsafe warnings warnings_in_libraries";
    let (folder, mut compared) = (Folder::with(&[]), 0);
    let lines = folder.run(&["check", "--json", &repository("ui-tests/refused")]).json_lines();
    for entry in std::fs::read_dir(repository("ui-tests/refused")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.extension().unwrap() != "stderr" || others.split(' ').any(|other| other == name) {
            continue;
        }
        let is_here = |line: &&serde_json::Value| {
            line["place"]["file"] == path.with_extension("rs").to_str().unwrap()
        };
        let ours = BTreeSet::from_iter(lines.iter().filter(is_here).map(|line| {
            let (place, message) = (&line["place"], line["message"].as_str().unwrap());
            (
                format!("{name}.rs:{}:{}", place["line"], place["column"]),
                message.lines().next().unwrap().to_owned(),
            )
        }));
        assert_eq!(ours, messages_of_rustc(&std::fs::read_to_string(&path).unwrap()));
        compared += ours.len();
    }
    assert!(compared > 60, "{compared}");
}
