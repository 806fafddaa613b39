//! The errors and warnings of one document.

use super::point;
use clsl_compiler::{Depth, Request};
use clsl_source::{File, Finding, Workspace};

pub fn findings(workspace: &mut Workspace, file: &File) -> Vec<Finding> {
    let roots = Vec::from_iter(point::libraries(workspace, file).into_iter().map(|(origin, _)| origin));
    let request = Request { shaders: None, depth: Depth::Verdict };
    let Ok(build) = workspace.compile(&roots, &request) else { return Vec::new() };
    let mut findings = Vec::new();
    for library in roots.iter().filter_map(|root| build.library(root)) {
        findings.extend(build.findings(library));
        // An import's own errors are in another file, which may not be open.
        for (place, import) in workspace.imports(&library.origin, &library.syntax) {
            let import = import.ok().and_then(|import| build.library(&import));
            if let Some(import) = import.filter(|it| !it.is_accepted() && it.syntax.file.path != file.path) {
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
