//! The manual's page of built-ins, made from their tables.

use crate::elaborate::special;
use crate::{Form, builtins, prelude};

/// The text of `docs/built-ins.md`.
pub fn built_ins_page() -> String {
    let mut page = String::from(
        "# Built-ins\n\nMade from the compiler's tables. [The language](language.md) has the rules that they share.\n\
         Unless it says otherwise, a function of numbers works on each component of a vector.\n",
    );
    for (heading, rows) in special::TABLES {
        section(
            &mut page,
            heading,
            rows.iter().map(|row| (row.name.into(), row.arguments.into(), row.doc.into())),
        );
    }
    for (heading, rows) in builtins::TABLES {
        let public = rows.iter().filter(|row| !row.name.starts_with('%'));
        section(
            &mut page,
            heading,
            public.map(|row| (row.name.into(), row.arguments.into(), row.doc.into())),
        );
    }
    let composed = prelude::names().filter_map(|name| {
        let definition = prelude::find(&name)?;
        let [_, _, parameters, doc, ..] = definition.list()? else { return None };
        let parameters: Vec<&str> = parameters.list()?.iter().filter_map(Form::head).collect();
        Some((name, parameters.join(" "), doc.string()?.into()))
    });
    section(&mut page, "Composed of the others", composed);
    page
}

/// A table of `(name, arguments, doc)`, where neighbours with one doc share a line.
fn section(page: &mut String, heading: &str, rows: impl Iterator<Item = (String, String, String)>) {
    *page += &format!("\n## {heading}\n\n| Form | Meaning |\n| --- | --- |\n");
    let rows: Vec<_> = rows.collect();
    for alike in rows.chunk_by(|a, b| a.2 == b.2) {
        let form = |(name, arguments, _): &(String, String, String)| {
            format!("`({})`", format!("{name} {arguments}").trim_end().to_lowercase())
        };
        *page += &format!(
            "| {} | {} |\n",
            alike.iter().map(form).collect::<Vec<_>>().join(" "),
            alike[0].2
        );
    }
}
