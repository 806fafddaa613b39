//! `clsl fmt`. It changes only the space at the two ends of lines, and none inside a string.

mod indent;
mod rules;

pub use rules::before_body;

use crate::{definitions, sources};
use anyhow::{Context, Error, Result, ensure};
use clsl_source::{File, Finding, SyntaxKind, Workspace};
use indent::{Indenter, Margins};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

#[derive(clap::Args)]
pub struct Options {
    /// Files of Lisp or Rust, or folders of them. `-` formats Lisp from standard input
    #[arg(value_name = "FILE", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing, but show each line that would change, and fail if there is one
    #[arg(long)]
    check: bool,
}

pub fn format(options: &Options) -> Result<bool> {
    let (mut workspace, mut is_well) = (sources::workspace(), true);
    for path in sources::files(&options.paths)? {
        match format_file(&mut workspace, &path, options.check) {
            Ok(is_tidy) => is_well &= is_tidy,
            Err(error) if error.is::<std::io::Error>() && error.chain().len() == 1 => {
                return Err(error);
            }
            Err(error) => {
                sources::complain(&format!("{error:#}"));
                is_well = false;
            }
        }
    }
    Ok(is_well)
}

/// Gives whether the file is now as it should be.
fn format_file(workspace: &mut Workspace, path: &Path, only_checks: bool) -> Result<bool> {
    let is_piped = path == Path::new("-");
    let mut bytes = Vec::new();
    if is_piped {
        std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    } else {
        workspace.file(path).map_err(Error::msg)?;
        bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    // The lines that are changed must be the very ones that were measured.
    workspace.set_unsaved(path, Some(bytes.clone()));
    let file = workspace.file(path).map_err(Error::msg)?;
    let is_wide = bytes.contains(&0) && !file.is_rust();
    ensure!(!is_wide, "{} is UTF-16 or UTF-32, and was left as it is. Save it as UTF-8", file.name);
    let margins = margins(workspace, &file).map_err(|findings| {
        sources::tell(&findings);
        Error::msg(format!("{} cannot be read, and was left as it is", file.name))
    })?;
    let changes = changed_lines(&file, &margins);
    if only_checks {
        let mut out = std::io::stdout().lock();
        for (line, new) in &changes {
            writeln!(
                out,
                "{}:{}:\n-{}\n+{new}",
                file.name,
                line + 1,
                &file.text[file.line(*line)]
            )?;
        }
    } else if is_piped {
        std::io::stdout().write_all(&apply(&bytes, &margins, false))?;
    } else if !changes.is_empty() {
        replace(&file.path, &apply(&bytes, &margins, file.is_rust()))
            .with_context(|| format!("cannot write {}", file.name))?;
    }
    Ok(!only_checks || changes.is_empty())
}

/// The number, from 0, and the new text of each line that formatting would change.
pub fn changes(
    workspace: &mut Workspace,
    file: &Rc<File>,
) -> Result<Vec<(usize, String)>, Vec<Finding>> {
    Ok(changed_lines(file, &margins(workspace, file)?))
}

fn margins(workspace: &mut Workspace, file: &Rc<File>) -> Result<Vec<Margins>, Vec<Finding>> {
    let (mut margins, mut errors) =
        (vec![Margins::default(); file.line_starts().len()], Vec::new());
    for origin in workspace.origins(file) {
        let syntax = workspace.syntax(&origin).ok();
        let is_here = |kind, path: &Path| kind != SyntaxKind::Include && path == file.path;
        let Some(syntax) = syntax.filter(|it| is_here(it.kind, &it.file.path)) else { continue };
        errors.extend(syntax.findings());
        if errors.is_empty() {
            let known = definitions::visible(workspace, &origin, &syntax);
            Indenter::new(&syntax, &known, &mut margins).library();
        }
    }
    if errors.is_empty() { Ok(margins) } else { Err(errors) }
}

fn changed_lines(file: &File, margins: &[Margins]) -> Vec<(usize, String)> {
    let change = |(line, margins): (usize, &Margins)| {
        let old = file.text[file.line(line)].as_bytes();
        let new = margins.apply(old);
        (new != old).then(|| (line, String::from_utf8_lossy(&new).into_owned()))
    };
    margins.iter().enumerate().filter_map(change).collect()
}

/// It works on bytes, so that line ends, a byte order mark and a comment in another encoding all stay.
fn apply(bytes: &[u8], margins: &[Margins], is_rust: bool) -> Vec<u8> {
    let mut rest = bytes;
    while let Some(unmarked) = rest.strip_prefix("\u{FEFF}".as_bytes()) {
        rest = unmarked;
    }
    let mut formatted = bytes[..bytes.len() - rest.len()].to_vec();
    for margins in margins {
        let end_length = |at: usize| match rest[at..] {
            [b'\r', b'\n', ..] => Some((at, 2)),
            [b'\n', ..] => Some((at, 1)),
            [b'\r', ..] if !is_rust => Some((at, 1)),
            _ => None,
        };
        let (length, end) = (0..rest.len()).find_map(end_length).unwrap_or((rest.len(), 0));
        formatted.extend(margins.apply(&rest[..length]));
        formatted.extend(&rest[length..length + end]);
        rest = &rest[length + end..];
    }
    formatted
}

/// Puts `bytes` in the place of a file, which a full disk or a signal then cannot leave half written.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let permissions = std::fs::metadata(path)?.permissions();
    ensure!(!permissions.readonly(), "it is read-only");
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    new.write_all(bytes)?;
    new.as_file().set_permissions(permissions)?;
    new.persist(path)?;
    Ok(())
}
