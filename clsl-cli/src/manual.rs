//! The manual's entries, as Markdown.

use clsl::__private::manual::{ERRORS, LANGUAGE, TYPES, WARNINGS};
use clsl_compiler::type_names;

/// The entry for a kind of error, such as `unknown-name`.
pub fn error(name: &str) -> Option<String> {
    let name = name.replace(['-', '_'], " ");
    let row = rows(ERRORS).find(|row| row.len() == 3 && row[0].eq_ignore_ascii_case(&name))?;
    (row[0] != "Kind").then(|| {
        format!(
            "## The error `{}`\n\n{}.\n\nTo mend it: {}.",
            name.replace(' ', "-"),
            row[1],
            row[2]
        )
    })
}

/// The section on a warning, with or without its colon.
pub fn warning(name: &str) -> Option<String> {
    let heading = format!("## `:{}`\n", name.trim_start_matches(':'));
    let (_, rest) = WARNINGS.split_once(&heading)?;
    let section = rest.split("\n## ").next().unwrap_or(rest);
    // Such lines make an example a test, and rustdoc hides them too.
    let lines = section.lines().filter(|line| !line.starts_with("# "));
    let lines = lines.map(|line| if line.starts_with("```rust") { "```rust" } else { line });
    Some(heading + Vec::from_iter(lines).join("\n").trim_end())
}

/// The rows of the language's tables on an option, a section of parameters, a declaration or a type.
pub fn word(name: &str) -> Option<String> {
    let is_type = type_names().iter().any(|known| known == name);
    let starts_with_it = |code: &str| {
        let first = code.trim_start_matches('(').split([' ', ')']).next().unwrap_or_default();
        first == name
            || is_type
                && !code.starts_with('(')
                && family(first).is_some_and(|it| family(name) == Some(it))
    };
    let mut lines = Vec::new();
    for page in [LANGUAGE, TYPES] {
        let (mut header, mut is_in_entry) = (Vec::new(), false);
        let mut rows = rows(page).peekable();
        while let Some(row) = rows.next() {
            if rows.next_if(|next| next[0] == "---").is_some() {
                header = row;
                continue;
            }
            // A row with no first cell goes on with the one above.
            is_in_entry = row[0].is_empty() && is_in_entry
                || row[0].split('`').skip(1).step_by(2).any(starts_with_it);
            if is_in_entry && header.first() != Some(&"What") {
                let cells = header.iter().zip(&row).filter(|(_, cell)| !cell.is_empty());
                lines.push(
                    Vec::from_iter(cells.map(|(title, cell)| format!("- {title}: {cell}")))
                        .join("\n"),
                );
            }
        }
    }
    (!lines.is_empty()).then(|| lines.join("\n\n"))
}

/// The tables name vectors and matrices by their families, like `:ivec*`.
fn family(name: &str) -> Option<&str> {
    Some(&name[..name.find("vec").or(name.find("mat"))? + 3])
}

/// The cells of each row of each table.
fn rows(page: &str) -> impl Iterator<Item = Vec<&str>> {
    let rows = page.lines().filter_map(|line| line.strip_prefix('|')?.strip_suffix(" |"));
    rows.map(|row| row.split(" |").map(str::trim).collect())
}
