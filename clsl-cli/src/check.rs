//! `clsl check`.

use crate::sources::{self, counted};
use anyhow::{Error, Result};
use clsl_compiler::{Depth, Request, Shaders};
use clsl_source::{Finding, Place, Watcher, Workspace, canonical};
use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// Files of Lisp or Rust, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Print each finding as a line of JSON, and then a summary
    #[arg(long)]
    json: bool,
    /// Check again whenever one of the files, or anything that it imports, is saved
    #[arg(long)]
    watch: bool,
}

/// What one look at the files found.
#[derive(Default)]
struct Report {
    findings: Vec<Finding>,
    /// Why each file that cannot be read cannot.
    unreadable: Vec<String>,
    left_out: Vec<Place>,
    shaders: usize,
}

pub fn check(options: &Options) -> Result<bool> {
    let mut workspace = sources::workspace();
    let mut watcher = options.watch.then(Watcher::new).transpose().map_err(Error::msg)?;
    let mut files = sources::files(&options.paths)?;
    loop {
        let report = Report::of(&mut workspace, &files)?;
        if options.json {
            report.print_json()?
        } else {
            report.print()
        }
        let Some(watcher) = &mut watcher else { return Ok(report.errors() == 0) };
        let (snapshot, before) = (workspace.snapshot(), files.clone());
        let named = Vec::from_iter(options.paths.iter().map(|path| canonical(path)));
        while files == before && !workspace.has_changed(&snapshot) {
            let paths = snapshot.paths().chain(named.iter().map(PathBuf::as_path));
            watcher.wait(paths).map_err(Error::msg)?;
            // A folder may be empty for a moment, in the middle of a save.
            files = sources::files(&options.paths).unwrap_or(files);
        }
        workspace.forget_layout();
    }
}

impl Report {
    fn of(workspace: &mut Workspace, files: &[PathBuf]) -> Result<Report> {
        let (mut report, mut roots) = (Report::default(), Vec::new());
        for path in files {
            match workspace.file(path) {
                Ok(file) => {
                    roots.extend(workspace.origins(&file));
                    report.left_out.extend(Workspace::stamped_calls(&file));
                }
                Err(why) => report.unreadable.push(why),
            }
        }
        let request = Request { shaders: Shaders::All, depth: Depth::Verdict };
        let build = workspace.compile(&roots, &request).map_err(Error::msg)?;
        report.findings = build.report(&roots);
        report.shaders = build.libraries.iter().map(|it| it.compiled.output.shaders.len()).sum();
        Ok(report)
    }

    fn warnings(&self) -> usize {
        self.findings.iter().filter(|finding| !finding.is_error).count()
    }

    fn errors(&self) -> usize {
        self.findings.len() - self.warnings() + self.unreadable.len()
    }

    fn print(&self) {
        sources::tell(&self.findings);
        self.unreadable.iter().for_each(|why| sources::complain(why));
        for Place { file, range } in &self.left_out {
            let (name, (line, _)) = (&file.name, file.position(range.start));
            anstream::eprintln!(
                "left out: {name}:{line}: only rustc can read a call that a macro_rules! completes"
            );
        }
        let (errors, warnings) =
            (counted(self.errors(), "error"), counted(self.warnings(), "warning"));
        anstream::eprintln!("Checked {}: {errors}, {warnings}", counted(self.shaders, "shader"));
    }

    fn print_json(&self) -> Result<()> {
        let note = |(place, message): &(Option<Place>, String)| json!({ "message": message, "place": place.as_ref().map(place_json) });
        let findings = self.findings.iter().map(|finding| {
            json!({
                "kind": if finding.is_error { "error" } else { "warning" },
                "code": finding.code,
                "message": finding.message,
                "place": place_json(&finding.place),
                "notes": Vec::from_iter(finding.notes.iter().map(note)),
                "rendered": finding.draw(false),
            })
        });
        let unreadable = self.unreadable.iter().map(|why| {
            let rendered = format!("error: {why}");
            json!({ "kind": "error", "code": "read", "message": why, "place": null, "notes": [], "rendered": rendered })
        });
        let summary = json!({
            "kind": "summary",
            "shaders": self.shaders,
            "errors": self.errors(),
            "warnings": self.warnings(),
            "left_out": Vec::from_iter(self.left_out.iter().map(place_json)),
        });
        let mut out = std::io::stdout().lock();
        Ok(findings.chain(unreadable).chain([summary]).try_for_each(|it| writeln!(out, "{it}"))?)
    }
}

fn place_json(Place { file, range }: &Place) -> Value {
    let ((line, column), (end_line, end_column)) =
        (file.position(range.start), file.position(range.end));
    json!({ "file": file.name, "line": line, "column": column, "end_line": end_line, "end_column": end_column })
}
