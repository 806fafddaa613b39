//! Forms of clsl's own that are written as another language would have them.

use super::{Table, advise, types, variables};
use crate::Form;

/// For a call with its operator in the middle.
pub fn infix(call: &Form) -> Option<String> {
    let [left, operator, right, more @ ..] = call.list()? else { return None };
    let ours = variables::infix_operator(operator.name()?)?;
    let (left, right) = (left.brief(), right.brief());
    Some(match (ours, more) {
        ("SETF", []) => format!(
            " An operator comes first: (SETF {left} {right}) assigns, and (= {left} {right}) compares."
        ),
        (_, []) => format!(" An operator comes first: ({ours} {left} {right})."),
        _ => " An operator comes first, as in (+ A (* B C)).".into(),
    })
}

/// For a list whose head is no name.
pub fn for_head(call: &Form) -> String {
    infix(call).unwrap_or_else(|| match call.list().unwrap_or_default() {
        [head] if head.head() == Some("QUASIQUOTE") => {
            " ~ starts a macro's template. Flip bits with LOGNOT.".into()
        }
        [head, ..] if head.head().is_some() => {
            " Parentheses always make a call: drop the outer pair, or group forms with PROGN."
                .into()
        }
        _ => " An array is written #(1 2 3), and a vector (VEC3 1 2 3).".into(),
    })
}

/// For a call of the built-in `name` with more arguments than it takes.
pub fn for_extra_arguments(name: &str) -> String {
    match name {
        "IF" => " An arm is one form, with no ELSE before it: group several with PROGN.".into(),
        "RETURN" | "RETURN-FROM" => " Give several values as (VALUES A B).".into(),
        "IMAGE-LOAD" | "IMAGE-STORE" => " A coordinate is one vector, like (IVEC2 X Y).".into(),
        "SAMPLE" | "SAMPLE-LEVEL" | "SAMPLE-GRADIENT" | "SAMPLE-COMPARE" | "GATHER" => {
            " A texture comes with its sampler.".into()
        }
        "GLOBAL-INVOCATION-ID"
        | "LOCAL-INVOCATION-ID"
        | "WORKGROUP-ID"
        | "NUM-WORKGROUPS"
        | "WORKGROUP-SIZE" => format!(" It gives a vector: one axis is (X ({name}))."),
        _ if name.starts_with("SUBGROUP-") => " No mask names the lanes that take part.".into(),
        _ => String::new(),
    }
}

/// For an entry of a `let`, a parameter list or a `defstruct` that has a type in the wrong place.
/// `shape` is how the entry should be written.
pub fn for_entry(entry: &Form, shape: &str) -> String {
    let is_type = |form: &Form| form.keyword().is_some() && types::translation(form).is_some();
    let parts = entry.list().unwrap_or(std::slice::from_ref(entry));
    let inner = parts.first().and_then(Form::list).unwrap_or_default();
    let is_direction = |form: &Form| {
        matches!(form.keyword().or(form.name()), Some("INOUT" | "IN-OUT" | "OUT" | "REF" | "MUT"))
    };
    match (shape.contains("TYPE"), parts) {
        (true, [_, _, _, ..]) if shape.starts_with("NAME or") && parts.iter().any(is_direction) => {
            " An argument passes by value, unless it is an array. To change the caller's place, put the parameter last, after &INOUT."
                .into()
        }
        (true, [ty, name, ..]) if is_type(ty) => {
            format!(" The name comes before its type: ({} {ty}).", name.brief())
        }
        (true, [ty]) if is_type(ty) => format!(" A name and its type make a list: (NAME {ty})."),
        (false, _) if parts.iter().chain(inner).any(is_type) => {
            " A variable takes its value's type. To state that, write (NAME (THE TYPE VALUE))."
                .into()
        }
        _ => String::new(),
    }
}

/// For a slot written as Common Lisp's are.
pub fn for_slot(slot: &Form) -> String {
    let parts = slot.list().unwrap_or_default();
    let stated = parts.windows(2).find(|pair| pair[0].keyword() == Some("TYPE"));
    match (parts, stated.and_then(|pair| types::translation(&pair[1]))) {
        ([name, ..], Some(ty)) => format!(" Write ({name} {ty}). A slot's default is zero."),
        ([first, ..], _) if first.list().is_some() => {
            " The slots follow the struct's name, with no list around them.".into()
        }
        _ => for_entry(slot, "(NAME TYPE)"),
    }
}

/// For what is no declaration.
pub fn for_declaration(specifier: &Form) -> Option<String> {
    let parts = specifier.list().unwrap_or_default();
    if let [ty, names @ ..] = parts
        && let Some(ty) = types::translation(ty)
    {
        let names: Vec<String> = names.iter().map(Form::brief).collect();
        return Some(format!(" Write (TYPE {ty} {}).", names.join(" ")));
    }
    match (specifier.name(), specifier.head()) {
        (Some(name @ ("UNROLL" | "PRECISE")), _) => Some(format!(" Write (DECLARE ({name})).")),
        (_, Some("UNROLL")) => Some(" (UNROLL) takes no count: it unrolls every turn.".into()),
        (_, Some("INLINE" | "NOTINLINE")) => Some(" Every call is expanded in place.".into()),
        _ => None,
    }
}

#[rustfmt::skip]
const LOOP_WORDS: Table = &[
    ("in on of", "An array is gone through with ACROSS."),
    ("of-type fixnum", "A counter takes the type of its bounds, as in FROM (UINT 0)."),
    ("collect collecting append appending nconc", "A shader has no lists: store each value in an array, with DO (SETF (AREF ...) ...)."),
    ("always", "Write UNLESS TEST RETURN NIL, and FINALLY (RETURN T)."),
    ("never", "Write WHEN TEST RETURN NIL, and FINALLY (RETURN T)."),
    ("thereis", "Write WHEN TEST RETURN T, and FINALLY (RETURN NIL)."),
    ("and", "Give each variable a FOR or WITH of its own."),
    ("step", "A counter's step follows BY."),
    ("initially", "Put those forms before the LOOP."),
];

/// For a word of Common Lisp's `loop` that a shader's lacks.
pub fn for_loop_word(word: &str) -> Option<String> {
    advise(LOOP_WORDS, word)
}

#[rustfmt::skip]
const PARAMETER_WORDS: Table = &[
    ("&buffer &storage &in &out &inout", "A buffer follows &UNIFORM, as (NAME (:ARRAY TYPE) :STORAGE :READ-WRITE)."),
    ("&push-constant", "Plain values follow &UNIFORM, and are pushed where they fit."),
    ("&workgroup &groupshared &local", "A workgroup's variables follow &SHARED."),
    ("&override &specialization", "Values that are fixed for a pipeline follow &CONSTANT."),
    ("binding set group location register", "Bindings and locations are numbered in the order written."),
    ("std140 std430 layout", "A buffer always has Rust's layout."),
    ("readonly", "Did you mean :READ?"),
    ("writeonly", "A buffer that is written is :READ-WRITE."),
];

/// For a word in a shader's parameter list that other languages have.
pub fn for_parameter_word(word: &str) -> Option<String> {
    advise(PARAMETER_WORDS, word)
}

#[rustfmt::skip]
const TOP_LEVEL: Table = &[
    ("defvar defparameter", "For a value that never changes, use DEFCONSTANT; for one that Rust sets, a &UNIFORM parameter."),
    ("in-package defpackage require use-package import", "There are no packages: import a library with :USE."),
    ("declaim proclaim", "Every call is expanded in place, and a declaration heads a body."),
    ("defclass struct", "Use (DEFSTRUCT NAME (SLOT TYPE) ...)."),
    ("defgeneric defmethod", "A DEFUN whose parameters have no types takes any."),
    ("fn defn define", "Use (DEFUN NAME (PARAMETER ...) FORM ...)."),
];

/// For a top-level form that is no definition.
pub fn for_top_level(form: &Form) -> String {
    form.head().and_then(|head| advise(TOP_LEVEL, head)).unwrap_or_default()
}
