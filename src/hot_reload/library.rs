//! One macro call, and those of its shaders that the program has used.

use super::report::{Report, has_colour};
use super::slot::{Slot, Written};
use clsl_compiler::output::Code;
use clsl_compiler::{Depth, Request, Shaders};
use clsl_ir::Program;
use clsl_source::{Build, Origin, Snapshot, Workspace};
use std::path::{Path, PathBuf};

pub struct Library {
    slots: Vec<&'static Slot>,
    /// How many of `slots` have had their first look.
    seen: usize,
    /// Which of its file's calls of that name it is, and how many those are.
    rank: Option<(usize, usize)>,
    /// Whether its source, as it was built, gives here what it gave rustc.
    is_understood: bool,
    read: Snapshot,
}

impl Library {
    pub fn of(slot: &'static Slot) -> Library {
        Library {
            slots: vec![slot],
            seen: 0,
            rank: None,
            is_understood: true,
            read: Snapshot::default(),
        }
    }

    fn written(&self) -> &'static Written {
        &self.slots[0].written
    }

    pub fn holds(&self, Slot { written, .. }: &Slot) -> bool {
        let own = self.written();
        (own.file, own.line, own.call) == (written.file, written.line, written.call)
    }

    pub fn add(&mut self, slot: &'static Slot) {
        self.slots.push(slot);
    }

    /// The files to watch. A program that runs away from its source has none.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.read.paths().filter(|path| self.is_understood || path.exists())
    }

    /// Brings its shaders up to date, if a file has changed or a shader is new.
    pub fn refresh(&mut self, workspace: &mut Workspace, report: &mut Report) {
        let is_saved = workspace.has_changed(&self.read);
        let first = if is_saved { 0 } else { self.seen };
        let slots = self.slots[first..].to_vec();
        if slots.is_empty() {
            return;
        }
        self.seen = self.slots.len();
        workspace.snapshot();
        let built = self.compile(workspace, &slots);
        // The shaders that were not compiled now have seen no more than they had.
        if first == 0 {
            self.read = workspace.snapshot();
        }
        if !is_saved && !self.is_newer_than_the_program() {
            // Only rustc knows of `#[cfg]` and `macro_rules!`. Other code than its must never run.
            let is_as_built = |slot: &&Slot| {
                let (code, own) =
                    (built.as_ref().ok().and_then(|it| code_of(it, slot)), slot.built.get());
                code.zip(own).is_some_and(|(code, own)| is_same_code(&code.program, own))
            };
            self.is_understood &= slots.iter().all(is_as_built);
            return;
        }
        let names = slots.iter().map(|slot| slot.name().to_owned());
        match built.and_then(|built| self.judge(built, report)) {
            Ok(Some(built)) => {
                slots.iter().for_each(|slot| update(slot, code_of(&built, slot), report))
            }
            Ok(None) => report.kept.extend(names),
            Err(why) => {
                report.say(format!("error: {why}"));
                report.kept.extend(names);
            }
        }
    }

    fn compile(
        &mut self,
        workspace: &mut Workspace,
        slots: &[&Slot],
    ) -> Result<(Build, Origin), String> {
        let Written { file, line, call, .. } = *self.written();
        let file = workspace.file(&relocated(file.as_ref()))?;
        let mut calls = Workspace::calls_named(&file, call);
        let distance = |index: &usize| {
            let lines = &calls[*index].1;
            line.abs_diff(line.clamp(*lines.start(), *lines.end()))
        };
        self.rank =
            self.rank.or_else(|| Some(((0..calls.len()).min_by_key(distance)?, calls.len())));
        let Some((rank, _)) = self.rank.filter(|(_, count)| *count == calls.len()) else {
            return Err(format!(
                "cannot find the macro call of `{call}` in {}. It is gone or has a new twin, or a macro_rules! makes it",
                file.name
            ));
        };
        let (origin, _) = calls.swap_remove(rank);
        let shaders = Shaders::Only(slots.iter().map(|slot| slot.written.shader.into()).collect());
        let build = workspace
            .compile(std::slice::from_ref(&origin), &Request { shaders, depth: Depth::Code })?;
        Ok((build, origin))
    }

    /// Tells the errors and warnings, and gives the build if it may run.
    fn judge(
        &self,
        (build, origin): (Build, Origin),
        report: &mut Report,
    ) -> Result<Option<(Build, Origin)>, String> {
        if !self.is_understood {
            return Err(format!(
                "`{}` cannot be reloaded: rustc made other code of its source than clsl finds there, as under #[cfg]",
                self.written().call
            ));
        }
        let findings = build.report(std::slice::from_ref(&origin));
        findings.iter().for_each(|finding| report.say(finding.draw(has_colour())));
        Ok(findings.iter().all(|finding| !finding.is_error).then_some((build, origin)))
    }

    fn is_newer_than_the_program(&self) -> bool {
        let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let built = std::env::current_exe().ok().and_then(|program| changed(&program));
        built.is_some() && self.read.paths().any(|path| changed(path) > built)
    }
}

/// Where a file is now. `CLSL_SOURCE=BUILT=NOW` says that the folder `BUILT` has moved to `NOW`.
fn relocated(path: &Path) -> PathBuf {
    let moved = || {
        let setting = std::env::var("CLSL_SOURCE").ok()?;
        let (built, now) = setting.split_once('=')?;
        Some(Path::new(now).join(path.strip_prefix(built).ok()?))
    };
    moved().unwrap_or_else(|| path.into())
}

/// A program's name has its types too, if the shader is generic.
fn code_of<'a>((build, origin): &'a (Build, Origin), slot: &Slot) -> Option<&'a Code> {
    let shaders = build.library(origin)?.compiled.output.shaders.iter();
    shaders.filter_map(|shader| shader.code.as_ref()).find(|code| code.program.name == slot.name())
}

/// Whether they differ at most in where their forms stand.
fn is_same_code(first: &Program, second: &Program) -> bool {
    let are_alike = match (&first.backward, &second.backward) {
        (Some(first), Some(second)) => is_same_code(&first.0, &second.0),
        (first, second) => first.is_none() && second.is_none(),
    };
    let (sites, backward) = (second.sites.clone(), second.backward.clone());
    are_alike && Program { sites, backward, ..first.clone() }.encode() == second.encode()
}

fn update(slot: &Slot, code: Option<&Code>, report: &mut Report) {
    let (name, Some(present)) = (slot.name().to_owned(), slot.get().get()) else {
        return;
    };
    match code.ok_or_else(|| "it is no longer defined".into()).and_then(|code| fit(slot, code)) {
        Ok(program) if !is_same_code(program, present) => {
            slot.replace(program.clone());
            report.reloaded.push(name);
        }
        // A device's reports name lines.
        Ok(program) => {
            let places =
                |it: &Program| Vec::from_iter(it.sites.iter().map(|site| (site.line, site.column)));
            if places(program) != places(present) {
                slot.replace(program.clone());
            }
        }
        Err(why) => {
            report.say(format!("error: shader `{name}` takes a rebuild, since {why}"));
            report.kept.push(name);
        }
    }
}

/// The new program, if the Rust items that were built suit it. `Shader` is sound only then.
fn fit<'a>(slot: &Slot, code: &'a Code) -> Result<&'a Program, String> {
    let (old, new) = (slot.written.interface, &*code.interface);
    if old != new {
        let only_in = |one: &str, other: &str| {
            let lines =
                Vec::from_iter(one.lines().filter(|line| !other.lines().any(|it| it == *line)));
            (!lines.is_empty()).then(|| lines.join(" and "))
        };
        let change = match (only_in(old, new), only_in(new, old)) {
            (Some(gone), Some(come)) => format!("{gone} has become {come}"),
            (Some(gone), None) => format!("{gone} is gone"),
            (None, Some(come)) => format!("{come} is new"),
            (None, None) => "their order or their count is another".into(),
        };
        return Err(format!("its parameters have changed: {change}"));
    }
    if code.program.cooperative && slot.built.get().is_some_and(|built| !built.cooperative) {
        return Err(
            "its invocations now work together, and Rust may dispatch it with `Invocations`".into(),
        );
    }
    Ok(&code.program)
}
