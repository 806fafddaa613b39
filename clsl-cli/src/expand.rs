//! `clsl expand`.

use crate::definitions::elements;
use crate::format::{self, before_body};
use crate::sources;
use anyhow::{Error, Result, ensure};
use clsl_compiler::output::Expanded;
use clsl_compiler::{Depth, Form, FormKind, Request, Shaders};
use clsl_source::SyntaxKind;
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

const WIDTH: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// A file of Lisp or Rust
    file: PathBuf,
    /// The only definitions to show
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn expand(options: &Options) -> Result<bool> {
    let (roots, build) =
        sources::compile(&options.file, &Request { shaders: Shaders::All, depth: Depth::Facts })?;
    let findings = Vec::from_iter(build.report(&roots).into_iter().filter(|it| it.is_error));
    let is_well = sources::tell(&findings);
    let (mut imports, mut forms) = (BTreeSet::new(), Vec::new());
    for library in roots.iter().filter_map(|root| build.library(root)) {
        // In place of an operator's function, the compiler was given a shader that calls it.
        let own = if matches!(library.syntax.kind, SyntaxKind::Function(_)) {
            &library.syntax.forms
        } else {
            &library.compiled.output.forms
        };
        // The first expansion of a call that has several is the one shown.
        let made = library.compiled.output.expansions.iter().rev();
        let made =
            made.map(|Expanded { call, expansion }| (elements(call).as_ptr(), expansion)).collect();
        imports.extend(library.compiled.paths().filter(|_| options.names.is_empty()));
        let definitions = own.iter().filter(|form| form.head() != Some("DEFMACRO"));
        forms.extend(definitions.map(|form| expanded(form, &made)));
    }
    let is_named = |form: &Form, name: &str| {
        elements(form).get(1).and_then(Form::name) == Some(&name.to_uppercase())
    };
    for name in &options.names {
        let file = options.file.display();
        ensure!(
            forms.iter().any(|form| is_named(form, name)),
            "{file} has no definition named {name} to expand"
        );
    }
    forms.retain(|form| {
        options.names.is_empty() || options.names.iter().any(|name| is_named(form, name))
    });
    let uses =
        (!imports.is_empty()).then(|| format!("(:use {})\n", Vec::from_iter(imports).join(" ")));
    let texts =
        Vec::from_iter(uses.into_iter().chain(forms.iter().map(|form| broken(form, 0) + "\n")));
    std::io::stdout().write_all(indented(texts.join("\n"))?.as_bytes())?;
    Ok(is_well)
}

/// `made` knows a call by the address of its elements.
fn expanded(form: &Form, made: &HashMap<*const Form, &Form>) -> Form {
    let parts = elements(form);
    let inner = || parts.iter().map(|part| expanded(part, made)).collect();
    match (&form.kind, made.get(&parts.as_ptr())) {
        (FormKind::List(_), Some(expansion)) => expanded(expansion, made),
        (FormKind::List(_), None) => form.with_kind(FormKind::List(inner())),
        (FormKind::Vector(_), _) => form.with_kind(FormKind::Vector(inner())),
        _ => form.clone(),
    }
}

/// The mark that stands for a list like `(function max)`, and the form after it.
fn marked(form: &Form) -> Option<(&'static str, &Form)> {
    let [head, inner] = form.list()? else { return None };
    let mark = match head.name()? {
        "FUNCTION" => "#'",
        "QUOTE" => "'",
        "QUASIQUOTE" => "`",
        "UNQUOTE" => ",",
        "UNQUOTE-SPLICING" => ",@",
        _ => return None,
    };
    Some((mark, inner))
}

fn opener(form: &Form) -> &'static str {
    if matches!(form.kind, FormKind::Vector(_)) { "#(" } else { "(" }
}

fn flat(form: &Form) -> String {
    match (&form.kind, marked(form)) {
        (_, Some((mark, inner))) => format!("{mark}{}", flat(inner)),
        (FormKind::List(parts) | FormKind::Vector(parts), _) => {
            format!("{}{})", opener(form), Vec::from_iter(parts.iter().map(flat)).join(" "))
        }
        (FormKind::String(text), _) => {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
        }
        // No reader takes the `#:` of a `gensym`.
        _ => form.to_string().to_lowercase().replace("#:", "%%"),
    }
}

/// `form`, which starts at `column`, in lines that are not yet indented.
fn broken(form: &Form, column: usize) -> String {
    let (text, parts) = (flat(form), elements(form));
    let body = form.head().and_then(before_body);
    let is_definition = column == 0 && !matches!(form.head(), Some("DEFCONSTANT" | "DEFTYPE"));
    if parts.len() < 2 || column + text.len() <= WIDTH && !(is_definition && body.is_some()) {
        return text;
    }
    if let Some((mark, inner)) = marked(form) {
        return format!("{mark}{}", broken(inner, column + mark.len()));
    }
    let is_call = form.head().is_some() || parts[0].keyword().is_some();
    let (first_line, margin) = match (form.head(), body) {
        (Some("DEFINE-SHADER"), _) => (2, column + 4),
        (_, Some(count)) => (count, column + 2),
        _ if is_call => (1, column + flat(&parts[0]).len() + 2),
        _ => (0, column + 1),
    };
    let mut text = format!("{}{}", opener(form), broken(&parts[0], column + 1));
    let mut at = column + text.len();
    for (index, (before, part)) in (1..).zip(parts.iter().zip(&parts[1..])) {
        let is_atom = |form: &Form| elements(form).is_empty() && form.string().is_none();
        let is_value =
            before.keyword().is_some() || before.name().is_some_and(|it| it.starts_with('&'));
        let fills = is_atom(before) && body.is_none() && at + flat(part).len() < WIDTH;
        let stays = index <= first_line || is_value || fills;
        at = if stays { at + 1 } else { margin };
        let piece = broken(part, at);
        at = if piece.contains('\n') { WIDTH.min(at) } else { at + piece.len() };
        text.extend([if stays { " " } else { "\n" }, &piece]);
    }
    text + ")"
}

fn indented(text: String) -> Result<String> {
    let (mut workspace, path) = (sources::workspace(), Path::new("-"));
    let mut lines = Vec::from_iter(text.split('\n').map(String::from));
    workspace.set_unsaved(path, Some(text.into()));
    let file = workspace.file(path).map_err(Error::msg)?;
    // A macro can make what no reader takes, and that is then shown as it is.
    for (line, new) in format::changes(&mut workspace, &file).unwrap_or_default() {
        lines[line] = new;
    }
    Ok(lines.join("\n"))
}
