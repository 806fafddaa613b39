//! A variable that exists, but not where it is used.

use crate::{Form, FormKind};

/// The forms from `whole` down to `wanted`, outermost first.
pub fn path_to<'f>(whole: &'f Form, wanted: &Form) -> Option<Vec<&'f Form>> {
    if whole.span == wanted.span {
        // What a macro made has the span of the macro's call, and is not in the source.
        return wanted.made_by.is_none().then(|| vec![whole]);
    }
    let (FormKind::List(parts) | FormKind::Vector(parts)) = &whole.kind else { return None };
    let mut path = parts.iter().find_map(|part| path_to(part, wanted))?;
    path.insert(0, whole);
    Some(path)
}

/// An entry of a shader's parameter list.
struct Listed<'f> {
    /// `&UNIFORM` or the like; empty for an input.
    section: &'f str,
    name: &'f str,
    parts: &'f [Form],
}

fn entries(shader: &Form) -> impl Iterator<Item = Listed<'_>> {
    let parts = shader.list().filter(|_| shader.head() == Some("DEFINE-SHADER"));
    let list = parts.and_then(|parts| parts.get(3)?.list()).unwrap_or_default();
    let mut section = "";
    list.iter().filter_map(move |entry| {
        section = entry.name().unwrap_or(section);
        Some(Listed { section, name: entry.head()?, parts: entry.list()? })
    })
}

/// The first name in `form` that `test` gives something for.
fn find_name<T>(form: &Form, test: &impl Fn(&str) -> Option<T>) -> Option<T> {
    match form.name() {
        Some(name) => test(name),
        None => form.list()?.iter().skip(1).find_map(|part| find_name(part, test)),
    }
}

/// For a `length` that is not constant because it uses a parameter of its shader, among `definitions`.
pub fn parameter_in_length(definitions: &[&Form], length: &Form) -> Option<String> {
    let shader = definitions.iter().find(|definition| path_to(definition, length).is_some())?;
    let varying = |name: &str| {
        entries(shader).find(|entry| entry.name == name && entry.section != "&CONSTANT")
    };
    let Listed { section, name, .. } = find_name(length, &varying)?;
    let nature = match section {
        "&UNIFORM" => "is a &UNIFORM, which can change with each dispatch",
        _ => "changes as the shader runs",
    };
    let user = entries(shader)
        .find(|entry| entry.parts.iter().any(|part| path_to(part, length).is_some()));
    let mend = match user {
        Some(Listed { section: "&UNIFORM", name: array, parts }) if parts.len() > 2 => format!(
            "Leave the buffer's length out, as in (:ARRAY :FLOAT): (LENGTH {array}) then gives it, \
             and one index runs through all its elements. Or drop the uniform, so that {name} names an axis whose length Rust gives"
        ),
        Some(Listed { section: "&UNIFORM", .. }) => {
            "Use a DEFCONSTANT, or a storage buffer with no length".into()
        }
        _ => format!("Declare {name} after &CONSTANT, or give the greatest length that is needed"),
    };
    Some(format!(" {name} {nature}, so it cannot give a length. {mend}."))
}

/// For the variable at the end of `path`, if its definition or a shader among `definitions` binds it elsewhere.
pub fn bound_elsewhere(path: &[&Form], definitions: &[&Form]) -> Option<String> {
    let (definition, used) = (path.first()?, path.last()?);
    let name = used.name()?;
    let is_in_bindings = |forms: &&[&Form]| {
        binds(forms[0], name) && forms[0].list().is_some_and(|parts| parts[1].span == forms[1].span)
    };
    if let Some(head) = path.windows(2).rev().find(is_in_bindings).and_then(|forms| forms[0].head())
    {
        return Some(match head.ends_with('*') {
            true => format!(" This {head} binds it further on: put that entry first."),
            false => format!(
                " This {head} binds it, but its entries do not see one another: use {head}*."
            ),
        });
    }
    if entries(definition).any(|entry| entry.name == name) {
        return parameter_in_length(&[definition], used);
    }
    if let Some(binder) = binder_in(definition, name) {
        return Some(format!(
            " {} binds it, but this stands outside that form. Check where its parentheses close.",
            binder.opening()
        ));
    }
    let (shader, entry) = definitions
        .iter()
        .find_map(|shader| Some((shader, entries(shader).find(|entry| entry.name == name)?)))?;
    let owner = shader.list()?.get(1)?;
    let kind = if entry.section.is_empty() { "input" } else { entry.section };
    let why = match definition.head()? {
        "DEFSTRUCT" => {
            "but a struct is the same in every shader, so its lengths are literals or \
             DEFCONSTANTs. Use one of those, or keep the array outside the struct"
        }
        "DEFCONSTANT" => {
            "but a DEFCONSTANT is the same in every shader. Work the value out in the shader, with LET"
        }
        "DEFUN" => "and a function sees only its own parameters. Pass it as an argument",
        _ => return None,
    };
    Some(format!(" The shader {owner} has the {kind} {name}, {why}."))
}

/// Whether `form` is a `let` or the like, with an entry for `name`.
fn binds(form: &Form, name: &str) -> bool {
    let (Some("LET" | "LET*" | "DO" | "DO*"), Some([_, entries, ..])) = (form.head(), form.list())
    else {
        return false;
    };
    let entries = entries.list().unwrap_or_default();
    entries.iter().any(|entry| entry.head().or(entry.name()) == Some(name))
}

fn binder_in<'f>(form: &'f Form, name: &str) -> Option<&'f Form> {
    let parts = form.list()?;
    let counts = form.head() == Some("DOTIMES") && parts.get(1).and_then(Form::head) == Some(name);
    if counts || binds(form, name) {
        return Some(form);
    }
    parts.iter().find_map(|part| binder_in(part, name))
}
