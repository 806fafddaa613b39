//! The errors and warnings of one document.
//!
//! After a keystroke only the shaders that the edit can reach are compiled, and the others keep their
//! findings. That is judged by names, which a macro can make up, so all are compiled once typing stops.

use super::point;
use crate::definitions::{self, Definition, Namespace, elements};
use clsl_compiler::{Depth, Form, Request, Shaders};
use clsl_source::{File, Finding, Origin, Place, Syntax, Workspace};
use std::collections::BTreeSet;
use std::rc::Rc;

pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// Whether every shader was compiled for it.
    pub is_whole: bool,
    file: Rc<File>,
    libraries: Vec<Rc<Syntax>>,
}

impl Diagnosis {
    /// With an `earlier` one of the same document, it spares what has not changed since.
    pub fn new(
        workspace: &mut Workspace,
        file: &Rc<File>,
        earlier: Option<&Diagnosis>,
    ) -> Diagnosis {
        let (roots, libraries): (Vec<_>, Vec<_>) =
            point::libraries(workspace, file).into_iter().unzip();
        let spared =
            earlier.map_or(Vec::new(), |earlier| untouched_shaders(&earlier.libraries, &libraries));
        let request = Request { shaders: Shaders::AllBut(spared.clone()), depth: Depth::Verdict };
        let mut findings = compile(workspace, file, &roots, &request);
        if let Some(earlier) = earlier {
            let is_spared = |finding: &&Finding| {
                let subject = finding
                    .message
                    .strip_prefix("in shader ")
                    .and_then(|it| it.split([':', ' ', ',']).next());
                subject.is_some_and(|subject| spared.iter().any(|name| name == subject))
            };
            for kept in earlier.findings.iter().filter(is_spared).map(|it| earlier.moved(it, file))
            {
                // A function that only a spared shader calls has now been checked alone as well.
                findings
                    .retain(|it| (&it.code, &it.place.range) != (&kept.code, &kept.place.range));
                findings.push(kept);
            }
        }
        Diagnosis { findings, is_whole: spared.is_empty(), file: file.clone(), libraries }
    }

    /// One of its findings, where that is in the `later` text.
    fn moved(&self, finding: &Finding, later: &Rc<File>) -> Finding {
        let (old, new) = (self.file.text.as_bytes(), later.text.as_bytes());
        let before = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let after = old[before..]
            .iter()
            .rev()
            .zip(new[before..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let byte = |at: usize| {
            let at =
                if at >= old.len() - after { at + new.len() - old.len() } else { at.min(before) };
            later.text.floor_char_boundary(at)
        };
        let place = |place: &Place| match place.file.path == later.path {
            true => {
                Place { file: later.clone(), range: byte(place.range.start)..byte(place.range.end) }
            }
            false => place.clone(),
        };
        let notes = finding.notes.iter().map(|(at, note)| (at.as_ref().map(place), note.clone()));
        Finding { place: place(&finding.place), notes: notes.collect(), ..finding.clone() }
    }
}

fn compile(
    workspace: &mut Workspace,
    file: &File,
    roots: &[Origin],
    request: &Request,
) -> Vec<Finding> {
    let Ok(build) = workspace.compile(roots, request) else { return Vec::new() };
    let mut findings = Vec::new();
    for library in roots.iter().filter_map(|root| build.library(root)) {
        findings.extend(build.findings(library));
        // An import's own errors are in another file, which may not be open.
        for (place, import) in workspace.imports(&library.origin, &library.syntax) {
            let import = import.ok().and_then(|import| build.library(&import));
            if let Some(import) =
                import.filter(|it| !it.is_accepted() && it.syntax.file.path != file.path)
            {
                let errors = build.findings(import).into_iter().filter(|it| it.is_error);
                findings.push(Finding {
                    is_error: true,
                    code: "unknown-name".into(),
                    message: format!("the library `{}` has errors, or imports some.", place.text()),
                    notes: errors.map(|error| (Some(error.place), error.message)).collect(),
                    place,
                });
            }
        }
    }
    findings
}

/// The names of the shaders that have not changed, and name nothing that leads to a change.
fn untouched_shaders(earlier: &[Rc<Syntax>], later: &[Rc<Syntax>]) -> Vec<String> {
    fn texts(libraries: &[Rc<Syntax>]) -> BTreeSet<&str> {
        libraries.iter().flat_map(|it| it.forms.iter().map(|form| it.text_of(form.span))).collect()
    }
    let (old, new) = (texts(earlier), texts(later));
    let mut changed: BTreeSet<&str> = old.symmetric_difference(&new).copied().collect();
    let [gone, present] =
        [earlier, later].map(|it| Vec::from_iter(it.iter().flat_map(definitions::written_in)));
    let all = || gone.iter().chain(&present);
    let is_changed = |it: &&Definition| changed.contains(it.syntax.text_of(it.form.span));
    let mut touched = BTreeSet::from_iter(all().filter(is_changed).map(|it| it.name.as_str()));
    all().for_each(|it| _ = changed.remove(it.syntax.text_of(it.form.span)));
    // What is no definition, such as `(:use ...)`, may bear on any shader.
    if !changed.is_empty() {
        return Vec::new();
    }
    let mut untouched = Vec::from_iter(&present);
    loop {
        let is_reached =
            |it: &mut &Definition| touched.contains(&*it.name) || names_any(&it.form, &touched);
        let reached = Vec::from_iter(untouched.extract_if(.., is_reached));
        if reached.is_empty() {
            let shaders = untouched.iter().filter(|it| it.namespace == Namespace::Shader);
            return shaders.map(|it| it.name.clone()).collect();
        }
        touched.extend(reached.iter().map(|it| it.name.as_str()));
    }
}

fn names_any(form: &Form, names: &BTreeSet<&str>) -> bool {
    form.name().is_some_and(|name| names.contains(name))
        || elements(form).iter().any(|it| names_any(it, names))
}
