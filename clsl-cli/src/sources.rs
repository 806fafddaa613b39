//! The files that a command is given, and how it tells what is wrong in them.

use anyhow::{Context, Error, Result, ensure};
use clsl_compiler::Request;
use clsl_source::{Build, Finding, Origin, Workspace, canonical, sources_under};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub fn workspace() -> Workspace {
    Workspace::new(clsl::__private::LIBRARIES)
}

/// The files that `paths` name, each once. A folder stands for the source in it.
pub fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            let found: Result<Vec<_>, _> = sources_under(path).collect();
            let found = found.with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(!found.is_empty(), "there is no .lisp or .rs file in {}", path.display());
            files.extend(found);
        } else {
            files.push(path.clone());
        }
    }
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(canonical(file)));
    Ok(files)
}

/// Compiles the libraries of one file, and gives them with all that they import.
pub fn compile(path: &Path, request: &Request) -> Result<(Vec<Origin>, Build)> {
    let mut workspace = workspace();
    let file = workspace.file(path).map_err(Error::msg)?;
    let roots = workspace.origins(&file);
    let build = workspace.compile(&roots, request).map_err(Error::msg)?;
    Ok((roots, build))
}

/// Draws `findings`, and gives whether none is an error.
pub fn tell(findings: &[Finding]) -> bool {
    for finding in findings {
        anstream::eprintln!("{}\n", finding.draw(true));
    }
    !findings.iter().any(|finding| finding.is_error)
}

/// Tells an error that has no place in any source.
pub fn complain(message: &str) {
    anstream::eprintln!("\x1b[1;91merror\x1b[0m: {message}");
}

/// Like `1 error` or `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
