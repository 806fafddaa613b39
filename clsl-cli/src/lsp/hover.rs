//! What a name means, what type a form has, and whether its value is uniform.

use super::markup::Markup;
use super::point::{Point, Referent};
use super::text;
use crate::definitions::{self, Namespace};
use crate::manual;
use clsl_compiler::output::Uniformity;
use clsl_compiler::{Depth, Form};
use clsl_source::Workspace;
use lsp_types::{Hover, HoverContents};
use std::collections::BTreeSet;

pub fn hover(workspace: &mut Workspace, point: &Point, mut markup: Markup) -> Option<Hover> {
    let (form, syntax) = (*point.path().last()?, &point.syntax);
    let written = syntax.text_of(form.span);
    if form.list().is_some() && syntax.file.text[point.at..].starts_with(char::is_whitespace) {
        return None;
    }
    let referent = point.referent();
    let is_variable =
        matches!(&referent, Some(Referent::Local(it)) if it.namespace == Namespace::Variable);
    let subject = point.call().filter(|_| !is_variable).unwrap_or(form);
    let facts = facts(workspace, point, subject);
    match &referent {
        Some(Referent::Local(_)) if is_variable => markup.code(written),
        Some(local @ Referent::Local(_)) => {
            markup.code(&definitions::call(written, &local.parameters(syntax)))
        }
        Some(Referent::Global(definition)) => markup.code(&definition.summary()),
        Some(Referent::BuiltIn(built_in)) => {
            markup.code(&built_in.usage());
            markup.markdown(&built_in.doc);
        }
        None => {
            let name = written.to_lowercase();
            let warning = form.keyword().and_then(|_| manual::warning(&name));
            let is_word =
                form.keyword().is_some() || name.starts_with('&') || is_in_declaration(point);
            let entry = warning.or_else(|| manual::word(&name).filter(|_| is_word));
            entry.iter().for_each(|entry| markup.markdown(entry));
        }
    }
    referent.as_ref().and_then(Referent::docstring).into_iter().for_each(|doc| markup.plain(doc));
    if !facts.is_empty() {
        markup.plain(&facts.join("\n"));
    }
    let range = Some(text::range(&syntax.file, &syntax.range(form)));
    Some(Hover { contents: HoverContents::Markup(markup.finish()?), range })
}

fn is_in_declaration(point: &Point) -> bool {
    point.path().iter().any(|form| form.head() == Some("DECLARE"))
}

/// A line for each way that `form` turns out, since each call of a function has types of its own.
fn facts(workspace: &mut Workspace, point: &Point, form: &Form) -> Vec<String> {
    let build =
        workspace.compile(std::slice::from_ref(&point.origin), &point.request(Depth::Facts));
    let Some(library) = build.as_ref().ok().and_then(|build| build.library(&point.origin)) else {
        return Vec::new();
    };
    let facts = library.compiled.output.facts.iter().filter(|fact| fact.span == form.span);
    let outcomes = BTreeSet::from_iter(facts.map(|fact| (fact.ty.to_lowercase(), fact.uniformity)));
    let is_said_better = |(ty, uniformity): &&(String, Option<Uniformity>)| {
        uniformity.is_none() && outcomes.iter().any(|(other, known)| other == ty && known.is_some())
    };
    let line = |(ty, uniformity): &(String, Option<Uniformity>)| match uniformity {
        Some(Uniformity::Uniform) => format!("{ty}, uniform"),
        Some(Uniformity::PerSubgroup) => {
            format!("{ty}, not uniform: it may differ between subgroups")
        }
        Some(Uniformity::Varying) => {
            format!("{ty}, not uniform: it may differ between invocations")
        }
        None => ty.clone(),
    };
    let mut lines = Vec::from_iter(outcomes.iter().filter(|it| !is_said_better(it)).map(line));
    if lines.len() > 1 {
        lines.insert(0, "By the call:".into());
    }
    lines
}
