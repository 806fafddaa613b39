use super::*;
use crate::read::read_text;
use crate::{FormKind, LibraryId};
use std::io::Write;

const HOME: LibraryId = LibraryId(1);

fn read(text: &str, library: LibraryId) -> Vec<Form> {
    read_text(text, library, &mut |range| range.start as u32).unwrap()
}

fn expansion(definition: &str, call: &str) -> Result<Form, Diagnostic> {
    let call = &read(call, LibraryId::ROOT)[0];
    let mut constant = |symbol: &Symbol| match &*symbol.name {
        "+N+" => ConstantValue::Literal(call.with_kind(FormKind::Integer(4))),
        _ => ConstantValue::Missing,
    };
    let mut steps = MAX_STEPS;
    let mut context =
        Resources { gensyms: &mut 0, steps_left: &mut steps, constant: &mut constant };
    expand(&read(definition, HOME), call, &mut context)
}

fn value(body: &str) -> Result<Form, Diagnostic> {
    expansion(&format!("m () {body}"), "(m)")
}

/// Each line of the file is an expression that Common Lisp can evaluate too.
#[test]
fn bodies_agree_with_sbcl() {
    let expressions = include_str!("expressions.lisp");
    let script = format!("(dolist (form '({expressions})) (print (eval form)))");
    let output = std::process::Command::new("sbcl")
        .args(["--noinform", "--non-interactive", "--no-userinit", "--eval", &script])
        .output();
    let Ok(output) = output else {
        let lack = "the check of macros' bodies by `sbcl`, which is not installed";
        let is_ci = std::env::var_os("CI").is_some_and(|value| !value.is_empty());
        assert!(!is_ci, "CI may leave nothing out, but lacks {lack}");
        // Straight to the stream, since the test harness hides what `eprintln!` writes.
        return writeln!(std::io::stderr(), "left out: {lack}").unwrap();
    };
    let expected = read(std::str::from_utf8(&output.stdout).unwrap(), HOME);
    assert_eq!(expected.len(), expressions.lines().count());
    for (expression, expected) in expressions.lines().zip(expected) {
        let found = value(expression).map(|form| form.to_string());
        assert_eq!(found, Ok(expected.to_string()), "{expression}");
    }
}

#[test]
fn expands() {
    for (definition, call, expected) in [
        ("m (a &optional (b 2 b?) &body c) `(,a ,b ,b? ,@c)", "(m 1)", "(1 2 NIL)"),
        ("m ((a &key (b a)) &rest c) \"Doc.\" `(,b ,c)", "(m (1 :b 5) x y)", "(5 (X Y))"),
        ("m (&whole w a) (cons a w)", "(m 1)", "(1 M 1)"),
        ("m () (list (gensym) (gensym \"x\"))", "(m)", "(#:G-1 #:X-2)"),
        ("m (n) (list (* +n+ 2) (symbol-value n))", "(m +n+)", "(8 4)"),
        ("m (a) ``(,,a ,b)", "(m x)", "(QUASIQUOTE ((UNQUOTE X) (UNQUOTE B)))"),
        ("m (&rest a) `#(0 ,@a)", "(m 1 2)", "#(0 1 2)"),
        ("m () (list (/ 1 4) (/ 8 4) (* 2 1d0))", "(m)", "(0.25 2 2.0d0)"),
    ] {
        assert_eq!(expansion(definition, call).unwrap().to_string(), expected);
    }
}

#[test]
fn arguments_keep_their_place_and_templates_their_home() {
    let form = expansion("m (a) `(f ,a)", " (m (g x))").unwrap();
    let [f, argument] = form.list().unwrap() else { panic!("{form}") };
    assert_eq!((f.span.index, f.made_by.as_deref()), (1, Some("M")));
    assert_eq!((f.span.library, f.symbol().unwrap().home), (LibraryId::ROOT, HOME));
    let x = &argument.list().unwrap()[1];
    assert_eq!((argument.span.index, x.span.index, &argument.made_by), (4, 7, &None));
}

#[test]
fn refuses() {
    use ErrorKind::{Macro, Syntax};
    for (definition, call, kind, text) in [
        ("m (a b) a", "(m 1)", Syntax, "too few arguments"),
        ("m (a) a", "(m 1 2)", Syntax, "too many arguments"),
        ("m ((a)) a", "(m 1)", Syntax, "1 is not a list"),
        ("m (&key a) a", "(m :b 1)", Syntax, ":B is not a keyword"),
        ("m (&rest) 1", "(m)", Syntax, "a name must follow &REST"),
        ("m (&key a &optional b) 1", "(m)", Syntax, "out of place"),
        ("m (a) (error \"No ~s.\" a)", "(m :x)", Macro, "refuses this call: No :X."),
        ("m (a) (1+ a)", "(m x)", Macro, "in (1+ A): X is not a number"),
        ("m () (mapcra 1)", "(m)", Macro, "MAPCAR"),
        ("m () (cons 1 2)", "(m)", Macro, "(1 . 2) is not code"),
        ("m () #'car", "(m)", Macro, "not code"),
        ("m () (funcall (block b (lambda () (return-from b))))", "(m)", Macro, "had ended"),
    ] {
        let error = expansion(definition, call).unwrap_err();
        assert!(error.kind == kind && error.message.contains(text), "{definition}: {error:?}");
    }
    assert!(check(&read("m (a 1)", HOME)).is_err() && check(&read("m (a)", HOME)).is_ok());
}

#[test]
fn limits_hold() {
    for body in [
        "(loop)",
        "(loop for i from 0 collect (list i (* i 2)))",
        "(labels ((f (n) (1+ (f n)))) (f 0))",
        "(labels ((f () (loop repeat 1 when t do (mapcar (lambda (x) `(,(f))) '(1))))) (f))",
        "(make-list 1000000000000)",
        "(expt 2 200)",
        "(let ((x 1)) (dotimes (i 1000 x) (setf x (list x))))",
        "(let ((x 1)) (dotimes (i 100 x) (setf x (list x x))))",
        "(let ((x (list 1))) (setf (cdr x) x))",
        "(let ((s \"a\")) (loop (setf s (format nil \"~a~a\" s s))))",
    ] {
        assert_eq!(value(body).unwrap_err().kind, ErrorKind::Limit, "{body}");
    }
}

#[test]
fn the_manual_lists_every_operator() {
    let manual = std::fs::read_to_string("../docs/libraries.md").unwrap().to_uppercase();
    let is_missing =
        |name: &&str| *name != "QUASIQUOTE" && !manual.contains(&format!(" `{name}` "));
    assert_eq!(operators::names().filter(is_missing).collect::<Vec<_>>(), [""; 0]);
}
