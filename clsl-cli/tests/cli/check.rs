//! `clsl check`, and how every command finds its source.

use crate::support::{Folder, SCALE};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

const USER: &str = "(define-shader s (:compute :workgroup-size (1)) (&uniform (n :int :storage :read-write)) (setf n (twice n)))";
const TWICE: &str = "(defun twice (n) (* 2 n))";

#[test]
fn an_error_is_drawn_as_rustc_draws_it() {
    let outcome =
        Folder::with(&[("a.lisp", &SCALE.replace("(* factor", "(* facter"))]).clsl("check a.lisp");
    let drawn = "\
error[unknown-name]: in shader SCALE: there is no variable named FACTER. Did you mean FACTOR?
 --> a.lisp:6:31
  |
6 |     (setf (aref numbers i) (* facter (aref numbers i)))))
  |                               ^^^^^^

Checked 1 shader: 1 error, 0 warnings
";
    assert_eq!((outcome.code, &*outcome.err), (1, drawn));
}

#[test]
fn a_warning_is_no_failure_and_json_has_its_places() {
    let racy = "(define-shader s (:compute) (&uniform (größe (:array :uint) :storage :read-write))\n  (setf (aref größe (x (global-invocation-id))) 1)\n  (setf (aref größe (1+ (x (global-invocation-id)))) 2))";
    let outcome = Folder::with(&[("a.lisp", racy)]).clsl("check --json .");
    let [warning, summary] = &outcome.json_lines()[..] else { panic!("{outcome:?}") };
    assert_eq!(
        (outcome.code, &warning["kind"], &warning["code"]),
        (0, &json!("warning"), &json!(":race"))
    );
    assert_eq!(
        warning["place"],
        json!({ "file": "a.lisp", "line": 3, "column": 3, "end_line": 3, "end_column": 56 })
    );
    assert_eq!(warning["notes"][0]["place"]["line"], 2);
    assert_eq!(
        *summary,
        json!({ "kind": "summary", "shaders": 1, "errors": 0, "warnings": 1, "left_out": [] })
    );
}

#[test]
fn files_that_cannot_be_read_are_named_and_the_rest_are_checked() {
    let folder = Folder::with(&[("good.lisp", SCALE), ("empty/notes.txt", "")]);
    folder.write("binary.lisp", [1, 2, 3, 4, 0, 0, 5]);
    folder.write("latin.rs", b"// caf\xE9");
    let outcome = folder.clsl("check missing.lisp binary.lisp latin.rs good.lisp");
    for words in [
        "missing.lisp: there is no such file",
        "not a text file",
        "not UTF-8",
        "1 shader: 3 errors",
    ] {
        outcome.fails_with(words);
    }
    folder.clsl("check empty").fails_with("no .lisp or .rs file");
}

#[test]
fn files_as_people_save_them_give_one_result() {
    let broken = SCALE.replace("(* factor", "(* facter");
    let wide = |text: &str| {
        Vec::from_iter(format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes))
    };
    let rust = format!("clsl::define_library! {{ a {broken} }}");
    for (name, plain, saved) in [
        ("a.lisp", &broken, broken.replace('\n', "\r\n").into_bytes()),
        ("a.lisp", &broken, broken.replace('\n', "\r").into_bytes()),
        ("a.lisp", &broken, wide(&broken)),
        ("a.lisp", &broken, [broken.as_bytes(), b"; caf\xE9"].concat()),
        ("a.rs", &rust, format!("\u{FEFF}{}", rust.replace('\n', "\r\n")).into_bytes()),
    ] {
        let folder = Folder::with(&[(name, plain)]);
        let expected = folder.clsl("check .");
        expected.fails_with(":6:31");
        folder.write(name, saved);
        assert_eq!(folder.clsl("check .").err, expected.err);
    }
}

#[test]
fn with_no_rust_a_path_names_a_file() {
    for (path, file) in [
        ("maths", "a/maths.lisp"),
        ("lib::maths", "a/lib/maths.lisp"),
        ("super::maths", "maths.lisp"),
    ] {
        let folder = Folder::with(&[("a/user.lisp", &format!("(:use {path}) {USER}"))]);
        folder.clsl("check a/user.lisp").fails_with(&format!("there is no file {file}"));
        folder.write(file, "(defun twice (n) (* 2 m))");
        folder.clsl("check a/user.lisp").fails_with(&format!("{file}:1:23"));
        folder.write(file, TWICE);
        folder.clsl("check a/user.lisp").ok();
    }
    Folder::with(&[("a.lisp", "(:use b)"), ("b.lisp", "(:use a)")])
        .clsl("check a.lisp")
        .fails_with("import each other");
}

#[test]
fn in_a_crate_a_path_is_rusts() {
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\nre-named = { package = 'dep', path = 'dep' }\n[workspace]";
    let library = |name: &str| format!("clsl::define_library! {{ pub(crate) {name} {TWICE} }}");
    let root = format!(
        "mod flat; mod deep; #[path = \"odd/place.rs\"] mod moved; mod inline {{ mod far; {} }}
         use flat::{{self as level, beside as alias}}; pub use deep::*; use ring::*; mod ring {{ pub use super::*; }}
         const TEXT: &str = r#\"define_library! {{ \"ghost (nonsense) }}\"#; const C: char = '{{'; // define_shader! {{",
        library("within")
    );
    let folder = Folder::with(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", &root),
        ("src/flat.rs", &library("beside")),
        ("src/inline/far.rs", &library("my-lib")),
        ("src/odd/place.rs", &library("elsewhere")),
        ("src/deep/mod.rs", &format!("mod user; {}", library("globbed"))),
        (
            "src/deep/user.rs",
            "fn f() { use crate::flat::beside as local; clsl::include_library!(user, \"shaders/user.lisp\"); }",
        ),
        ("dep/Cargo.toml", "[package]\nname = 'dep'\nedition = '2024'"),
        ("dep/src/lib.rs", &library("remote")),
    ]);
    for path in [
        "crate::flat::beside",
        "crate::level::beside",
        "crate::alias",
        "crate::globbed",
        "super::globbed",
        "local",
        "super::super::inline::within",
        "crate::inline::far::my_lib",
        "crate::moved::elsewhere",
        "re_named::remote",
        "::re_named::remote",
    ] {
        folder.write("shaders/user.lisp", format!("(:use {path}) {USER}"));
        assert_eq!(
            folder.clsl("run shaders/user.lisp s n=21 --device checked").ok(),
            "n = 42\n",
            "{path}"
        );
    }
    folder.clsl("check src").ok();
    for path in ["crate::ghost", "beside", "crate::ring::nothing", "dep::remote"] {
        folder.write("shaders/user.lisp", format!("(:use {path}) {USER}"));
        folder.clsl("check shaders").fails_with("gives no library");
    }
    assert!(!folder.path("Cargo.lock").exists());
}

#[test]
fn what_rustcs_lexer_refuses_is_refused() {
    for (form, words) in [
        ("`(a)", "backquote"),
        ("'(a)", "only a name"),
        ("#'+", "only a name"),
        ("x-1e", "cut short"),
        ("\"\\q\"", "escapes"),
        ("(setf", "lacks 1 `)`"),
        (")", "closes nothing"),
        ("\"", "never closed"),
    ] {
        let source = format!("clsl::define_library! {{ a\n(defmacro m () {form})\n}}");
        Folder::with(&[("a.rs", &source)]).clsl("check a.rs").fails_with(words);
    }
}

#[test]
fn a_call_that_macro_rules_completes_is_left_out_aloud() {
    let outcome = Folder::with(&[(
        "a.rs",
        "macro_rules! m { ($n:ident) => {\ndefine_shader! { $n (:compute) () } } }",
    )])
    .clsl("check a.rs");
    assert!(outcome.code == 0 && outcome.err.starts_with("left out: a.rs:2"), "{outcome:?}");
}

#[test]
fn watching_sees_an_import_break_and_mend_and_a_new_file() {
    let folder = Folder::with(&[
        ("a/user.lisp", &format!("(:use super::maths) {USER}")),
        ("maths.lisp", TWICE),
    ]);
    let mut child = folder
        .command()
        .args(["check", "--watch", "--json", "a"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (lines, (sender, summaries)) =
        (BufReader::new(child.stdout.take().unwrap()).lines(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        lines.map(|line| line.unwrap().parse::<Value>().unwrap()).try_for_each(|it| sender.send(it))
    });
    let reaches = |key: &str, count: u32| {
        let mut all = std::iter::from_fn(|| summaries.recv_timeout(Duration::from_secs(60)).ok());
        all.any(|line| line[key] == count)
    };
    let mut seen = vec![reaches("errors", 0)];
    folder.write("maths.lisp", "(defun twice (n) (* m k))");
    seen.push(reaches("errors", 2));
    folder.write("maths.lisp", TWICE);
    seen.push(reaches("errors", 0));
    folder.write("a/new.lisp", SCALE);
    seen.push(reaches("shaders", 2));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(seen, [true; 4]);
}
