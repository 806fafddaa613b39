//! Files and their `:use`, through the compiler alone.

use clsl_compiler::ErrorKind::{self, *};
use clsl_compiler::Warning::LostAssignment;
use clsl_compiler::project::{Loader, Project, Source};
use std::collections::BTreeMap;

/// Files in memory, each of which can be read once. A path names the file of its last part.
struct Files(BTreeMap<String, Vec<u8>>);

impl Loader for Files {
    fn resolve(&mut self, _: &str, path: &str) -> Result<String, String> {
        match path.split_once("::") {
            Some(("elsewhere", _)) => Err("there is no such crate".into()),
            _ => Ok(path.rsplit("::").next().unwrap().into()),
        }
    }

    fn load(&mut self, key: &str) -> Result<Source, String> {
        let bytes = self.0.remove(key).ok_or("there is no such file")?;
        Source::of_file(key, &format!("{key}.lisp"), &bytes)
    }
}

/// The project of `files`, with the first compiled.
fn project(files: &[(&str, impl AsRef<[u8]>)]) -> Project<Files> {
    let contents = files.iter().map(|(name, text)| (name.to_string(), text.as_ref().to_vec()));
    let mut project = Project::new(Files(contents.collect()));
    project.compile(files[0].0).unwrap();
    project
}

/// Checks that the project has one diagnostic, of this kind, at this place, with these words.
#[track_caller]
fn gives(project: &Project<impl Loader>, kind: ErrorKind, place: &str, words: &str) {
    let all: Vec<_> = (project.libraries().iter())
        .flat_map(|library| {
            library.output.diagnostics.iter().map(move |it| (library.locate(it.span), it))
        })
        .collect();
    assert!(
        matches!(&all[..], [(location, only)]
            if only.kind == kind && location.to_string() == place && only.message.contains(words)),
        "should give {kind:?} at {place} with {words:?}, and gave {all:#?}"
    );
}

#[test]
fn a_library_that_two_imports_share_is_one_library() {
    let mut project = project(&[
        (
            "top",
            "(:use a::left right left) (define-shader s (:compute :workgroup-size (1)) (&shared (n :int)) (setf n (open-cell (cell-of 1))))",
        ),
        ("left", "(:use crate::base) (defun cell-of (n) (make-cell :value n))"),
        ("right", "(:use super::base) (defun open-cell ((c cell)) (cell-value c))"),
        ("base", "(defstruct cell (value :int))"),
    ]);
    let top = project.compile("top").unwrap();
    assert!(top.is_accepted() && top.output.diagnostics.is_empty());
    assert!(top.output.shaders[0].code.is_some());
    let keys: Vec<&str> = project.libraries().iter().map(|library| &*library.key).collect();
    assert_eq!(keys, ["base", "left", "right", "top"]);
}

#[test]
fn an_import_gives_only_its_own_public_names() {
    let imports = [("middle", "(:use base) (defun %hidden () 1)"), ("base", "(defun deep () 1)")];
    for (name, words) in [("deep", "DEEP"), ("%hidden", "private")] {
        let top = format!("(:use middle)\n(defun f () ({name}))");
        gives(
            &project(&[("top", &*top), imports[0], imports[1]]),
            UnknownName,
            "top.lisp:2:14",
            words,
        );
    }
}

#[test]
fn a_bad_import_is_one_error_at_its_path() {
    for (path, kind, words) in [
        ("absent", UnknownName, "`absent` gives no library: there is no such file."),
        ("elsewhere::noise", UnknownName, "no such crate"),
        ("binary", UnknownName, "not a text file"),
        ("\"noise.lisp\"", Syntax, "not a Rust path"),
        ("top", Recursion, "`top` imports itself"),
    ] {
        let top =
            format!("(:deny :underflow)\n(:use {path})\n(define-shader s (:compute) () (noise))");
        let mut project = project(&[("top", &*top), ("binary", "(ab \0)")]);
        gives(&project, kind, "top.lisp:2:7", words);
        let top = project.compile("top").unwrap();
        assert!(!top.is_accepted() && top.output.shaders[0].code.is_none());
    }
    assert_eq!(
        Project::new(Files(BTreeMap::new())).compile("top").err().unwrap(),
        "there is no such file"
    );
}

#[test]
fn a_ring_of_imports_is_refused_where_it_closes() {
    let pair = project(&[("a", "(:use b)"), ("b", "(:use a)")]);
    gives(&pair, Recursion, "b.lisp:1:7", "`a` and `b` import each other");
    let ring =
        project(&[("top", "(:use a)"), ("a", "(:use b)"), ("b", "(:use c)"), ("c", "(:use a)")]);
    gives(&ring, Recursion, "c.lisp:1:7", "`a`, `b`, `c` import each other in a ring");
    assert!(ring.libraries().iter().all(|library| !library.is_accepted()));
}

#[test]
fn a_chain_of_imports_that_never_ends_is_refused() {
    /// As a folder that holds a link to itself would be.
    struct Endless;
    impl Loader for Endless {
        fn resolve(&mut self, importer: &str, _: &str) -> Result<String, String> {
            Ok(format!("./{importer}"))
        }
        fn load(&mut self, _: &str) -> Result<Source, String> {
            Source::of_file("again", "again.lisp", b"(:use again)")
        }
    }
    let mut project = Project::new(Endless);
    assert!(!project.compile("again").unwrap().is_accepted());
    gives(&project, Limit, "again.lisp:1:7", "more than 256");
}

#[test]
fn an_error_in_an_import_is_told_there_alone() {
    let mut project = project(&[
        ("top", "(:use base) (define-shader s (:compute) () (f))"),
        ("base", "\n(defun f () (barier))"),
    ]);
    gives(&project, UnknownName, "base.lisp:2:14", "BARRIER");
    assert!(!project.compile("top").unwrap().is_accepted());
}

#[test]
fn places_count_characters_in_any_encoding_and_with_any_line_ends() {
    let text = "; größe\r\n(defun größe (x)\r\t(+ größer 1))";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        gives(&project(&[("top", bytes)]), UnknownName, "top.lisp:3:5", "GRÖSSER");
    }
    gives(&project(&[("top", "(defun größe (x) y)")]), UnknownName, "top.lisp:1:18", "Y");
    gives(
        &project(&[("top", "(defun f ())\n  (defun g ()")]),
        Read,
        "top.lisp:2:3",
        "never closed",
    );
}

#[test]
fn a_warning_is_rendered_with_its_line_and_its_notes_in_other_files() {
    let mut project = project(&[
        (
            "top",
            "(:use dice)\n(define-shader s (:compute :workgroup-size (1)) (&shared (r rng) (n :int))\n  (setf n (+ (next r) (next r))))",
        ),
        (
            "dice",
            "(defstruct rng (state :int))\n(defun next (r) (incf (rng-state r)) (rng-state r))",
        ),
    ]);
    gives(&project, Warning(LostAssignment), "top.lisp:3:23", "");
    let top = project.compile("top").unwrap();
    assert!(top.is_accepted());
    let text = top.render(&top.output.diagnostics[0]);
    let (first, rest) = text.split_once('\n').unwrap();
    assert!(first.starts_with("warning: [:lost-assignment] in shader S: "));
    let expected = " --> top.lisp:3:23
  |
3 |   (setf n (+ (next r) (next r))))
  |                       ^^^^^^^^
note: dice.lisp:2:17: (INCF (RNG-STATE R)) changes the copy.
note: top.lisp:3:14: (NEXT R) is the call before.
note: If it is meant, write (declare (allow :lost-assignment)).";
    assert_eq!(rest, expected);
}
