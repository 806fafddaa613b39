//! `clsl explain`.

use crate::{definitions, manual, sources};
use anyhow::{Error, Result, bail};
use clsl_compiler::{Request, built_in_constants, built_ins};
use clsl_source::Origin;
use std::io::Write;
use std::path::Path;

#[derive(clap::Args)]
pub struct Options {
    /// Like `atomic-incf`, `:race` or `uniformity`
    #[arg(allow_hyphen_values = true)]
    name: String,
}

pub fn explain(Options { name }: &Options) -> Result<()> {
    let name = name.trim().to_lowercase();
    let built_ins = built_ins().into_iter().filter(|built_in| built_in.name == name);
    let mut entries = Vec::from_iter(built_ins.map(|it| format!("{}\n\n{}", it.usage(), it.doc)));
    if built_in_constants().contains(&name) {
        entries.push(format!("`{name}` is a constant that every shader has."));
    }
    entries.extend(
        [manual::warning(&name), manual::error(&name), manual::word(&name)].into_iter().flatten(),
    );
    entries.extend(in_libraries(&name)?);
    if entries.is_empty() {
        bail!("the manual has no entry for `{name}`.{}", advice(&name).unwrap_or_default());
    }
    Ok(writeln!(std::io::stdout(), "{}", entries.join("\n\n---\n\n"))?)
}

fn in_libraries(name: &str) -> Result<Vec<String>> {
    let (mut workspace, mut entries) = (sources::workspace(), Vec::new());
    for (library, _) in clsl::__private::LIBRARIES {
        let origin = Origin::Shipped(library);
        let syntax = workspace.syntax(&origin).map_err(Error::msg)?;
        let public = definitions::made_in(&mut workspace, &origin, &syntax)
            .into_iter()
            .filter(|it| it.is_exported());
        entries.extend(public.filter(|it| it.name.to_lowercase() == name).map(|it| {
            let (summary, doc) = (it.summary(), it.doc().unwrap_or_default());
            format!("{summary}\n\n{doc}\n\nImport it with `:use (clsl::{library})`.")
        }));
    }
    Ok(entries)
}

/// What the compiler says to one who calls `name`, since it knows other languages' names.
fn advice(name: &str) -> Option<String> {
    let (mut workspace, path) = (sources::workspace(), Path::new("-"));
    workspace.set_unsaved(path, Some(format!("(defun %asked () ({name}))").into()));
    let roots = [Origin::File(workspace.file(path).ok()?.path.clone())];
    let findings = workspace.compile(&roots, &Request::default()).ok()?.report(&roots);
    let (_, advice) =
        findings.first()?.message.split_once(&format!("named {}.", name.to_uppercase()))?;
    (!advice.contains(":USE")).then(|| advice.into())
}
