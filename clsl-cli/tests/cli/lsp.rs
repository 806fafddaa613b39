//! The language server's answers. In a text, `‸` is the cursor.

use crate::client::{Client, uri};
use crate::support::{Folder, SCALE};
use serde_json::{Value, json};

const LIBRARY: &str = "\
(defconstant +limit+ 7 \"The most.\")
(defstruct cell (kind :uint) (at :vec2))
(defun twice (n) \"Doubles *n* ``` <b>.\" (* 2 n))
(defun %hidden () 1)
(defmacro repeating ((name count) &body body) `(dotimes (,name ,count) ,@body))";

struct Editor {
    client: Client,
    folder: Folder,
    uri: String,
    text: String,
}

/// A shader with this body, in a file of Lisp.
fn shader(body: &str) -> String {
    format!(
        "(:use library)\n(define-shader s (:compute)\n    (&uniform (out (:array :uint) :storage :read-write) (size :float) (from :uint :storage :read))\n  (let ((i (x (global-invocation-id))))\n    {body}))\n"
    )
}

impl Editor {
    fn open(name: &str) -> Editor {
        let folder = Folder::with(&[("library.lisp", LIBRARY)]);
        Editor {
            client: Client::start(),
            uri: uri(&folder.path(name)),
            folder,
            text: String::new(),
        }
    }

    fn edit(&mut self, text: &str) -> Vec<Value> {
        self.text = text.replace('‸', "");
        self.client.edit(&self.uri, &self.text)
    }

    fn ask(&mut self, method: &str, text: &str) -> Value {
        self.edit(text);
        let before = text.split('‸').next().unwrap();
        let position = json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() });
        let params = json!({
            "textDocument": { "uri": self.uri },
            "position": position,
            "range": { "start": position, "end": position },
            "context": (method == "codeAction").then(|| json!({ "diagnostics": [] })),
            "options": { "tabSize": 2, "insertSpaces": true },
        });
        self.client
            .ask(&format!("textDocument/{method}"), params)
            .unwrap_or_else(|code| panic!("{method} failed with {code} on {text}"))
    }

    fn hover(&mut self, text: &str) -> String {
        self.ask("hover", text)["contents"]["value"].as_str().unwrap_or_default().into()
    }

    fn offset(&self, position: &Value) -> usize {
        let start: usize = self
            .text
            .split_inclusive('\n')
            .take(position["line"].as_u64().unwrap() as usize)
            .map(str::len)
            .sum();
        let units = Vec::from_iter(
            self.text[start..]
                .encode_utf16()
                .take(position["character"].as_u64().unwrap() as usize),
        );
        start + String::from_utf16(&units).unwrap().len()
    }

    fn covered(&self, range: &Value) -> &str {
        &self.text[self.offset(&range["start"])..self.offset(&range["end"])]
    }

    fn applied(&self, edits: &Value) -> String {
        let mut text = self.text.clone();
        for edit in edits.as_array().unwrap().iter().rev() {
            text.replace_range(
                self.offset(&edit["range"]["start"])..self.offset(&edit["range"]["end"]),
                edit["newText"].as_str().unwrap(),
            );
        }
        text
    }

    /// The text after each quick fix.
    fn fixed(&mut self, text: &str) -> Vec<String> {
        let actions = self.ask("codeAction", text);
        actions
            .as_array()
            .unwrap()
            .iter()
            .map(|action| self.applied(&action["edit"]["changes"][&self.uri]))
            .collect()
    }

    fn completions(&mut self, text: &str) -> Vec<String> {
        let items = self.ask("completion", text);
        items
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| item["label"].as_str().unwrap().into())
            .collect()
    }
}

#[test]
fn diagnostics_come_and_go_with_the_text() {
    let mut editor = Editor::open("a.lisp");
    let found =
        editor.edit(&shader("#| 🦀 |# (setf (aref out i) (twise i))").replace('\n', "\r\n"));
    assert_eq!(
        (found.len(), editor.covered(&found[0]["range"]), &found[0]["code"]),
        (1, "twise", &json!("unknown-name"))
    );
    assert_eq!(editor.edit(&shader("(setf (aref out i) (twice i))")), [] as [Value; 0]);
    let found = editor.edit(&shader("(setf (aref out i) 1)\n(setf (aref out (1+ i)) 2)"));
    assert_eq!(found[0]["severity"], 2);
    assert_eq!(
        editor.covered(&found[0]["relatedInformation"][0]["location"]["range"]),
        "(setf (aref out i) 1)"
    );
    editor.client.tell("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri } }));
    editor.client.diagnostics(|it| it["diagnostics"] == json!([]));
    assert_eq!(editor.client.ask("textDocument/rename", json!({})), Err(-32601));
    assert_eq!(editor.client.ask("textDocument/hover", json!(3)), Err(-32602));
    assert!(editor.client.stop());
}

#[test]
fn an_unsaved_import_reaches_its_users() {
    let mut editor = Editor::open("a.lisp");
    editor.edit(&shader("(setf (aref out i) (twice i))"));
    editor
        .client
        .edit(&uri(&editor.folder.path("library.lisp")), &LIBRARY.replace("(* 2 n)", "(* 2 m)"));
    let found =
        editor.client.diagnostics(|it| it["uri"] == editor.uri && it["diagnostics"] != json!([]));
    assert_eq!(editor.covered(&found[0]["range"]), "library");
    assert!(found[0]["relatedInformation"][0]["message"].as_str().unwrap().contains("named M"));
}

#[test]
fn an_edit_reaches_the_shaders_that_lead_to_it_and_the_others_keep_their_findings() {
    let text = |value: &str, name: &str| {
        format!(
            "(defun inner () {value}) (defun outer () (inner)) (defun {name} () 1) (defmacro made () (list (intern \"HIDDEN\")))
             (define-shader a (:compute :workgroup-size (1)) (&uniform (n :int :storage :read-write)) (setf n (outer)))
             (define-shader b (:compute :workgroup-size (1)) (&uniform (n :int :storage :read-write)) (setf n wrong))
             (define-shader c (:compute :workgroup-size (1)) (&uniform (n :int :storage :read-write)) (setf n (made)))"
        )
    };
    let mut editor = Editor::open("a.lisp");
    assert_eq!(editor.edit(&text("1", "hidden")).len(), 1);
    let found = editor.edit(&text("\n\n1.5", "hidden"));
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| editor.covered(&it["range"]))),
        ["(outer)", "wrong"]
    );
    editor.edit(&text("1", "renamed"));
    let settled = editor.client.diagnostics(|it| it["diagnostics"].as_array().unwrap().len() == 2);
    assert_eq!(editor.covered(&settled[1]["range"]), "(made)");
}

#[test]
fn hover_has_the_doc_the_type_and_the_uniformity() {
    let mut editor = Editor::open("a.lisp");
    let varying = "not uniform: it may differ between invocations";
    for (body, words) in [
        ("(setf (aref out ‸i) 1)", format!(":uint, {varying}")),
        ("(let ((‸n (* 2 size))) (setf (aref out i) (uint n)))", ":float, uniform".into()),
        (
            "(let ((n 0)) (when (oddp i) (incf n)) (setf (aref out i) n‸))",
            format!(":uint, {varying}"),
        ),
        ("(setf (aref out i) (fl‸oor i 64))", ":uint, uniform".into()),
        ("(setf (aref out i) (subgroup-‸add i))", "between subgroups".into()),
        ("(let ((v (vec2 size))) (setf (aref out i) (uint (x ‸v))))", ":vec2, uniform".into()),
        ("(setf (aref out 0) (ar‸ef out i))", format!(":uint, {varying}")),
        ("(setf (aref o‸ut i) 1)", "(:array :uint)".into()),
        ("(inc‸f (aref out i))", "```lisp\n(incf place [delta])\n```\n\nAdds to the place".into()),
        (
            "(setf (aref out i) (tw‸ice i))",
            "(twice n)\n```\n\n````text\nDoubles *n* ``` <b>.\n````".into(),
        ),
        (
            "(setf (aref out i) +lim‸it+)",
            "(defconstant +limit+ 7)\n```\n\n```text\nThe most.".into(),
        ),
        (
            "(flet ((f (n) (* ‸n n))) (setf (aref out (f i)) (uint (f size))))",
            format!("By the call:\n:float, uniform\n:uint, {varying}"),
        ),
        ("(declare (allow :ra‸ce))", "nothing orders them".into()),
        ("(setf (aref out i) (+ ‸i\n    (barrier", format!(":uint, {varying}")),
    ] {
        let shown = editor.hover(&shader(body));
        assert!(shown.contains(&words), "{body}: {shown}");
    }
}

#[test]
fn a_name_leads_to_what_binds_it() {
    let mut editor = Editor::open("a.lisp");
    for body in [
        "(let ((§i 1)) ‸i)",
        "(let ((§n 1)) (let ((n ‸n)) n))",
        "(let* ((§n 1) (m ‸n) (n 2)) n)",
        "(flet ((§x (x) x)) (‸x 1))",
        "(flet ((x (§x) (x ‸x))) 1)",
        "(labels ((f () (‸g)) (§g () 1)) 1)",
        "(loop for §k below 3 sum ‸k)",
        "(multiple-value-bind (a §b) (floor i 2) ‸b)",
        "(with-slots ((§place at)) c ‸place)",
        "(repeating (§k 3) ‸k)",
        "(dotimes (§k 3) (+ 1 (* k‸",
    ] {
        let text = shader(body);
        let found = editor.ask("definition", &text.replace('§', ""));
        assert_eq!(
            Some(editor.offset(&found["range"]["start"])),
            text.replace('‸', "").find('§'),
            "{body}"
        );
    }
    for (text, line, character) in [
        (shader("(‸twice 1)"), 2, 7),
        (shader("(cell-‸at c)"), 1, 30),
        ("(:use lib‸rary)".into(), 0, 0),
    ] {
        let found = editor.ask("definition", &text);
        assert_eq!(found["uri"], uri(&editor.folder.path("library.lisp")));
        assert_eq!(found["range"]["start"], json!({ "line": line, "character": character }));
    }
}

#[test]
fn completion_offers_what_can_stand_there() {
    let mut editor = Editor::open("a.lisp");
    for (body, wanted, unwanted) in [
        ("(tw‸)", "twice make-cell cell-kind atomic-incf repeating", "%hidden size +limit+"),
        ("(let ((inner 1)) (+ ‸", "inner i size +limit+ pi", "twice"),
        ("(let ((inner 1)) 1) (+ s‸)", "size", "inner"),
        ("(the :‸ 1)", ":vec3 :race", "size"),
        ("(declare (‸))", "unroll", "twice"),
    ] {
        let offered = editor.completions(&shader(body));
        assert!(
            wanted.split(' ').all(|name| offered.iter().any(|it| it == name)),
            "{body}: {offered:?}"
        );
        assert!(unwanted.split(' ').all(|name| offered.iter().all(|it| it != name)), "{body}");
    }
    let items = editor.ask("completion", &shader("(atomic-in‸ out)"));
    assert_eq!(editor.covered(&items[0]["textEdit"]["range"]), "atomic-in");
    assert!(
        editor.completions(&shader("; a ‸\n")).is_empty()
            && editor.completions(&shader("\"a ‸\"")).is_empty()
    );
}

#[test]
fn a_signature_marks_the_parameter_at_the_cursor() {
    let mut editor = Editor::open("a.lisp");
    for (body, label, parameter) in [
        ("(clamp i ‸)", "(clamp x low high)", "low"),
        ("(clamp i 1 (twice ‸", "(twice n)", "n"),
        ("(aref out 1 2 3‸)", "(aref array index ...)", "index ..."),
        ("(make-cell :at ‸)", "(make-cell [:kind value] [:at value])", "[:at value]"),
        ("(repeating (k 3) 1 ‸)", "(repeating (name count) &body body)", "body"),
    ] {
        let signature = &editor.ask("signatureHelp", &shader(body))["signatures"][0];
        let offsets = &signature["parameters"]
            [signature["activeParameter"].as_u64().unwrap() as usize]["label"];
        assert_eq!(signature["label"], label);
        assert_eq!(
            &label[offsets[0].as_u64().unwrap() as usize..offsets[1].as_u64().unwrap() as usize],
            parameter
        );
    }
}

#[test]
fn advice_that_is_one_edit_is_a_quick_fix() {
    let mut editor = Editor::open("a.lisp");
    let store = |value: &str| shader(&format!("(setf (aref out i) (uint {value}))"));
    for (wrong, right) in [
        ("‸sise", "size"),
        ("(‸rsqrt size)", "(inverse-sqrt size)"),
        ("(‸saturate (* 2 Size))", "(clamp (* 2 Size) 0 1)"),
        ("(let ((x size) (y 1.0)) (‸atan2 x y))", "(let ((x size) (y 1.0)) (atan x y))"),
        ("‸threadIdx.x", "(x (local-invocation-id))"),
        ("‸0xFF", "#xFF"),
    ] {
        assert_eq!(editor.fixed(&store(wrong)), [store(right)]);
    }
    assert!(editor.fixed(&store("‸unheard-of")).is_empty());
    assert_eq!(
        editor.fixed(&shader("(setf ‸from 1)")),
        [shader("(setf from 1)").replace(":read))", ":read-write))")]
    );
    let dropped = ["(setf i 0)", "(declare (allow :unused-value))\n    (= i 0)"]
        .map(|form| shader(&format!("{form} (barrier)")));
    assert_eq!(editor.fixed(&shader("‸(= i 0) (barrier)")), dropped);
    assert_eq!(editor.fixed(&format!("‸{}", SCALE.replace("id))))", "id)))"))), [SCALE]);
    let atomic = "(define-shader s (:compute) (&uniform (n :float :storage :read-write)) ‸(atomic-incf n 1.0))";
    assert_eq!(
        editor.fixed(atomic),
        [atomic.replace('‸', "").replace(":compute", ":compute :enable (:float-atomics)")]
    );
}

#[test]
fn all_of_it_works_inside_rust_and_nothing_outside() {
    let mut editor = Editor::open("a.rs");
    let rust = |body: &str| {
        format!(
            "define_library! {{ maths (defun twice (n) \"Doubles.\" (* 2 n)) }}\nfn f() {{\n    define_shader! {{\n        s (:compute :workgroup-size (1) :use (maths)) (&uniform (n :int :storage :read-write))\n          {body}\n    }}\n}}\n"
        )
    };
    let found = editor.edit(&rust("(setf n (twice 1.5))"));
    assert_eq!(editor.covered(&found[0]["range"]), "(twice 1.5)");
    assert!(
        editor
            .hover(&rust("(setf n (tw‸ice 1))"))
            .contains("Doubles.\n```\n\n```text\n:int, uniform")
    );
    assert_eq!(
        editor.ask("definition", &rust("(setf n (tw‸ice"))["range"]["start"],
        json!({ "line": 0, "character": 31 })
    );
    assert!(editor.completions(&rust("(setf n (‸")).contains(&"twice".into()));
    assert_eq!(editor.fixed(&rust("(incf n) ‸;; Why.")), [rust("(incf n) // Why.")]);
    let edits = editor.ask("formatting", &rust("  (incf n)"));
    assert_eq!(editor.applied(&edits), rust("(incf n)"));
    assert_eq!(editor.ask("formatting", &rust("(incf n")), Value::Null);
    assert_eq!(editor.ask("completion", &rust("").replace("fn f(", "fn f(‸")), Value::Null);
    let predicate = "define_predicate! { struct P { limit: f32 } for f32; (:element :float) (&uniform (limit :float)) (lambda (v) (> v ‸limit)) }";
    assert!(editor.hover(predicate).contains(":float, uniform"));
    let epilogue = "define_epilogue! { struct E for i8 => f32; (:element :int8) (:result :float) (lambda (sum row column) (float ‸sum)) }";
    assert!(editor.hover(epilogue).contains(":int"));
}

#[test]
fn no_half_typed_text_fails_a_request() {
    let lisp = format!(
        "{LIBRARY}\n{}",
        shader(
            "(repeating (k #(1 2)) #'größe '𝑥 (loop for j below 2 do (flet ((f (&key a) \"é\")) (f))))"
        )
    );
    let rust = format!(
        "use a::{{b, c::*}}; mod m {{ define_shader! {{ #[a] (defun f () ~(,a)) pub(crate) s {} }} }}",
        &SCALE[21..SCALE.len() - 2]
    );
    let mut random = fastrand::Rng::with_seed(1);
    let count = std::env::var("CLSL_TEST_PROGRAMS").map_or(60, |count| count.parse().unwrap());
    for (name, whole) in [("a.lisp", lisp), ("a.rs", rust)] {
        let mut editor = Editor::open(name);
        for _ in 0..count {
            let start = whole.floor_char_boundary(random.usize(..whole.len()));
            let end = whole
                .floor_char_boundary(start + random.choice([0, 1, 3, 20, whole.len()]).unwrap());
            let typed = random
                .choice(["", "", "(", ")", "\"", "'", ",@", "#", "#|", "/*", " :", "\n(", "}", "&"])
                .unwrap();
            let text = format!("{}{typed}‸{}", &whole[..start], &whole[end..]);
            for method in
                ["hover", "definition", "completion", "signatureHelp", "formatting", "codeAction"]
            {
                editor.ask(method, &text);
            }
        }
    }
}

#[test]
fn it_knows_type_parameters_axes_shipped_libraries_and_what_macros_define() {
    let mut editor = Editor::open("a.lisp");
    let text = |body: &str| {
        format!(
            "(:use clsl::math)
             (defmacro define-power (name n) `(defun ,name (base) \"A power.\" (expt base ,n)))
             (define-power cube 3)
             (define-shader s (:compute :generic ((element :float :half)))
                 (&uniform (m (:array element (rows columns)) :storage :read-write))
               (setf (aref m (x (global-invocation-id)) 0) (coerce {body} element)))"
        )
    };
    assert!(
        editor
            .hover(&text("(ar‸ef m 0 0)"))
            .contains(":float, not uniform: it may differ between invocations\n:half, not")
    );
    assert!(editor.hover(&text("ro‸ws")).contains(":uint, uniform"));
    assert!(editor.hover(&text("(cu‸be 2.0)")).contains("(cube base)\n```\n\n```text\nA power."));
    for (body, target) in [
        ("(the ele‸ment 1)", "element :float"),
        ("col‸umns", "columns))"),
        ("(cu‸be 2.0)", "cube 3"),
    ] {
        let found = editor.ask("definition", &text(body));
        assert_eq!(Some(editor.offset(&found["range"]["start"])), editor.text.find(target));
    }
    let found = editor.ask("definition", &text("(er‸f 1.0)"));
    let copy =
        std::fs::read_to_string(found["uri"].as_str().unwrap().trim_start_matches("file://"))
            .unwrap();
    assert!(
        copy.lines()
            .nth(found["range"]["start"]["line"].as_u64().unwrap() as usize)
            .unwrap()
            .starts_with("(defun erf ")
    );
    assert!(editor.completions("(:use ‸)").contains(&"clsl::random".into()));
    assert!(editor.client.stop());
}
