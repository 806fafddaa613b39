//! The built-ins as the manual and editors show them, from their tables.

use crate::elaborate::{given_names, special};
use crate::{Form, builtins, prelude, types};

/// A built-in function or special form.
pub struct BuiltIn {
    /// The heading that it stands under in the manual.
    pub heading: &'static str,
    /// In lower case.
    pub name: String,
    /// What follows its name in a call, like `place [delta]`.
    pub arguments: String,
    /// What it does, in Markdown.
    pub doc: String,
}

impl BuiltIn {
    /// A call of it, like `(incf place [delta])`.
    pub fn usage(&self) -> String {
        format!("({})", format!("{} {}", self.name, self.arguments).trim_end())
    }
}

/// Every built-in, in the manual's order.
pub fn built_ins() -> Vec<BuiltIn> {
    let entry = |heading, name: &str, arguments: &str, doc: &str| BuiltIn {
        heading,
        name: name.to_lowercase(),
        arguments: arguments.to_lowercase(),
        doc: doc.into(),
    };
    let mut all = Vec::new();
    for (heading, rows) in special::TABLES {
        all.extend(rows.iter().map(|row| entry(*heading, row.name, row.arguments, row.doc)));
    }
    for (heading, rows) in builtins::TABLES {
        all.extend(rows.iter().map(|row| entry(*heading, row.name, row.arguments, row.doc)));
    }
    all.extend(prelude::names().filter_map(|name| {
        let definition = prelude::find(&name)?;
        let [_, _, parameters, doc, ..] = definition.list()? else { return None };
        let parameters: Vec<&str> = parameters.list()?.iter().filter_map(Form::head).collect();
        Some(entry("Composed of the others", &name, &parameters.join(" "), doc.string()?))
    }));
    all.retain(|built_in| !built_in.name.starts_with('%'));
    all
}

/// The constants that every shader has, like `pi`.
pub fn built_in_constants() -> Vec<String> {
    given_names().iter().map(|name| name.to_lowercase()).collect()
}

/// The keywords that name types, like `:vec3`.
pub fn type_names() -> Vec<String> {
    types::type_keywords().iter().map(|name| format!(":{}", name.to_lowercase())).collect()
}

/// The text of `docs/built-ins.md`.
pub fn built_ins_page() -> String {
    let mut page = String::from(
        "# Built-ins\n\nMade from the compiler's tables. [The language](language.md) has the rules that they share.\n\
         Unless it says otherwise, a function of numbers works on each component of a vector.\n",
    );
    for section in built_ins().chunk_by(|a, b| a.heading == b.heading) {
        page += &format!("\n## {}\n\n| Form | Meaning |\n| --- | --- |\n", section[0].heading);
        // Neighbours with one doc share a line.
        for alike in section.chunk_by(|a, b| a.doc == b.doc) {
            let forms = Vec::from_iter(alike.iter().map(|row| format!("`{}`", row.usage())));
            page += &format!("| {} | {} |\n", forms.join(" "), alike[0].doc);
        }
    }
    page
}
