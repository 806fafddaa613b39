//! `clsl fmt`.

use crate::support::{Folder, repository};
use std::io::Write;
use std::process::Stdio;

const INDENTED: &str = include_str!("data/indented.lisp");

fn formatted(name: &str, text: impl AsRef<[u8]>) -> Vec<u8> {
    let folder = Folder::with(&[]);
    folder.write(name, text);
    folder.clsl("fmt").ok();
    assert_eq!(folder.clsl("fmt --check").ok(), "", "it is not idempotent");
    folder.bytes(name)
}

#[track_caller]
fn assert_formats(name: &str, text: &str, expected: &str) {
    assert_eq!(String::from_utf8(formatted(name, text)).unwrap(), expected);
}

#[test]
fn any_indentation_gives_the_one_of_lisp() {
    let mut random = fastrand::Rng::with_seed(1);
    for widest in [0, 1, 2, 3, 9, 40] {
        let mut blanks = || {
            String::from_iter(
                (0..random.usize(..=widest)).map(|_| if random.u8(..5) == 0 { '\t' } else { ' ' }),
            )
        };
        let scrambled =
            INDENTED.lines().map(|line| format!("{}{}{}\n", blanks(), line.trim_start(), blanks()));
        assert_formats("a.lisp", &String::from_iter(scrambled), INDENTED);
    }
}

#[test]
fn strings_and_comments_keep_what_is_in_them() {
    let text = "(defun f (a)\n\"One  \n      ( two\"\n#| three  \n     four |#\n;;; five\n  #| six |# a ; seven\n              ; eight\n\n/* nine */\n)";
    let expected = "(defun f (a)\n  \"One  \n      ( two\"\n#| three  \n     four |#\n;;; five\n  #| six |# a ; seven\n              ; eight\n\n  /* nine */\n )";
    assert_formats("a.lisp", text, &expected.replace("\n  /* nine", "\n            /* nine"));
}

#[test]
fn in_rust_only_the_lisp_moves() {
    let text = "\
fn f() {
\tlet  s = \"define_shader! {\n (a\n b) }\";   
\tclsl::define_shader! {
/// A doc.
#[cfg(any(a,
   b))]
(defun g (n)
n)
pub(crate) unsafe name (:compute)
(&uniform (a :int)
(b :int))
// Why.
(g ~(a
,b))
}
   include_library!(a,\n\"missing.lisp\");
}
define_predicate! {
        struct P {
   a: [u8; 2] } for f32;
(:element :float)
(lambda (x)
(> x 1))
}
";
    let expected = "\
fn f() {
\tlet  s = \"define_shader! {\n (a\n b) }\";   
\tclsl::define_shader! {
\t    /// A doc.
#[cfg(any(a,
   b))]
\t    (defun g (n)
\t      n)
\t    pub(crate) unsafe name (:compute)
\t        (&uniform (a :int)
\t                  (b :int))
\t      // Why.
\t      (g ~(a
\t           ,b))
\t}
   include_library!(a,\n\"missing.lisp\");
}
define_predicate! {
        struct P {
   a: [u8; 2] } for f32;
    (:element :float)
    (lambda (x)
      (> x 1))
}
";
    assert_formats("a.rs", text, expected);
}

#[test]
fn a_macro_with_no_body_is_indented_either_way() {
    let defined = "(defmacro m (a b) a)\n";
    for (text, expected) in [
        ("(m 1\n  (&uniform a\n&shared b))", "(m 1\n  (&uniform a\n   &shared b))"),
        ("(m 1\n2)", "(m 1\n   2)"),
    ] {
        assert_formats("a.lisp", &format!("{defined}{text}"), &format!("{defined}{expected}"));
    }
}

#[test]
fn an_imported_macro_has_its_body() {
    let folder = Folder::with(&[
        ("a.lisp", "(:use b)\n(defun f ()\n(twice 1\n(g)))"),
        ("b.lisp", "(defmacro twice (n &body body) 1)"),
    ]);
    folder.clsl("fmt a.lisp").ok();
    assert_eq!(folder.text("a.lisp"), "(:use b)\n(defun f ()\n  (twice 1\n    (g)))");
}

#[test]
fn line_ends_marks_and_other_encodings_stay() {
    assert_formats("a.lisp", "\u{FEFF} (f a \r\nb\rc)\n", "\u{FEFF}(f a\r\n   b\r   c)\n");
    assert_formats(
        "a.rs",
        "\u{FEFF}define_library! { a\r\n(f)\r\n}",
        "\u{FEFF}define_library! { a\r\n    (f)\r\n}",
    );
    assert_eq!(formatted("a.lisp", b"(f a ; caf\xE9\nb)"), b"(f a ; caf\xE9\n   b)");
}

#[test]
fn what_cannot_be_read_is_left_and_the_rest_is_done() {
    let wide = Vec::from_iter("(f\nb)".encode_utf16().flat_map(u16::to_le_bytes));
    let rust = "define_library! { a\n(f)\n}\ndefine_library! { b\n(f ; no\n)\n}";
    let folder = Folder::with(&[("a.lisp", "(f\n(b)"), ("b.rs", rust), ("z.lisp", "(f\nb)")]);
    folder.write("wide.lisp", &wide);
    let outcome = folder.clsl("fmt");
    ["never closed", "b.rs cannot be read", "wide.lisp is UTF-16"]
        .iter()
        .for_each(|words| outcome.fails_with(words));
    assert_eq!(
        [folder.text("a.lisp"), folder.text("b.rs"), folder.text("z.lisp")],
        ["(f\n(b)", rust, "(f\n b)"]
    );
    assert_eq!(folder.bytes("wide.lisp"), wide);
}

#[test]
fn checking_shows_the_lines_and_changes_none() {
    let folder = Folder::with(&[("a.lisp", "(when a\nb)")]);
    let outcome = folder.clsl("fmt --check a.lisp");
    assert_eq!(
        (outcome.code, &*outcome.out, &*folder.text("a.lisp")),
        (1, "a.lisp:2:\n-b)\n+  b)\n", "(when a\nb)")
    );
}

#[test]
fn standard_input_goes_to_standard_output() {
    let folder = Folder::with(&[]);
    let mut child = folder
        .command()
        .args(["fmt", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"(when a\nb)").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"(when a\n  b)");
}

#[cfg(unix)]
#[test]
fn a_link_and_its_files_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("real.txt", "(when a\nb)")]);
    symlink("real.txt", folder.path("a.lisp")).unwrap();
    std::fs::set_permissions(folder.path("real.txt"), PermissionsExt::from_mode(0o640)).unwrap();
    folder.clsl("fmt").ok();
    assert!(folder.path("a.lisp").is_symlink() && folder.text("real.txt") == "(when a\n  b)");
    assert_eq!(folder.path("real.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn broken_anew_at_random_a_program_keeps_its_bytes() {
    let (source, mut random) = (
        std::fs::read_to_string(repository("examples/shaders/blur.lisp")).unwrap(),
        fastrand::Rng::with_seed(1),
    );
    let folder = Folder::with(&[("a.lisp", &source)]);
    folder.clsl("build a.lisp -o before").ok();
    for _ in 0..4 {
        let mut broken = |line: &str| match line.contains([';', '"']) {
            true => line.to_owned(),
            false => String::from_iter(
                line.chars().map(|c| if c == ' ' && random.u8(..4) == 0 { '\n' } else { c }),
            ),
        };
        let text = Vec::from_iter(source.lines().map(&mut broken)).join("\n");
        let after = String::from_utf8(formatted("a.lisp", &text)).unwrap();
        assert!(after.lines().map(str::trim).eq(text.lines().map(str::trim)));
        folder.write("a.lisp", after);
        folder.clsl("build a.lisp -o after").ok();
        assert_eq!(folder.bytes("after/blur-rows.spv"), folder.bytes("before/blur-rows.spv"));
    }
}
