//! The documents that an editor has open, and the answer to each of its questions.

use super::diagnosis::Diagnosis;
use super::markup::Markup;
use super::point::{Point, Referent};
use super::{completion, fixes, hover, signature, text};
use crate::{format, sources};
use clsl_source::{File, Finding, Place, Snapshot, Workspace, canonical};
use lsp_types as lsp;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

pub struct Session {
    workspace: Workspace,
    /// By their canonical paths.
    documents: BTreeMap<PathBuf, Document>,
    shows_markdown: bool,
    /// Holds copies of the libraries that ship with clsl, for an editor to open.
    shipped: Option<tempfile::TempDir>,
}

struct Document {
    uri: lsp::Uri,
    version: i32,
    diagnosis: Option<Diagnosis>,
    /// What that was made from.
    read: Snapshot,
    /// Whether its text has changed since.
    is_edited: bool,
    /// Whether it should be compiled whole once the editor is idle.
    is_unsettled: bool,
}

impl Session {
    pub fn new(shows_markdown: bool) -> Session {
        Session {
            workspace: sources::workspace(),
            documents: BTreeMap::new(),
            shows_markdown,
            shipped: None,
        }
    }

    pub fn set_text(&mut self, uri: lsp::Uri, version: i32, text: String) {
        let path = canonical(&text::path(&uri));
        self.workspace.set_unsaved(&path, Some(text.into()));
        let diagnosis = self.documents.remove(&path).and_then(|document| document.diagnosis);
        let (read, is_edited, is_unsettled) = (Snapshot::default(), true, false);
        self.documents
            .insert(path, Document { uri, version, diagnosis, read, is_edited, is_unsettled });
    }

    pub fn close(&mut self, uri: &lsp::Uri) {
        let path = canonical(&text::path(uri));
        self.workspace.set_unsaved(&path, None);
        self.documents.remove(&path);
    }

    /// Takes in that files on the disk have changed, so that a path may now lead elsewhere.
    pub fn reconsider(&mut self) {
        self.workspace.forget_layout();
        self.documents.values_mut().for_each(|document| document.is_unsettled = true);
    }

    /// The diagnostics of one document whose own are out of date. One that was edited comes first.
    pub fn next_diagnostics(&mut self, is_idle: bool) -> Option<lsp::PublishDiagnosticsParams> {
        let (documents, workspace) = (&self.documents, &mut self.workspace);
        let edited = documents.iter().find(|(_, document)| document.is_edited);
        let mut is_stale = |document: &Document| {
            is_idle && (document.is_unsettled || workspace.has_changed(&document.read))
        };
        let path =
            edited.or_else(|| documents.iter().find(|(_, document)| is_stale(document)))?.0.clone();
        let document = self.documents.get_mut(&path)?;
        // If the compiler panics on it, it is not tried again until it changes.
        let earlier = document.diagnosis.take().filter(|_| document.is_edited);
        (document.is_edited, document.is_unsettled, document.read) = Default::default();
        self.workspace.snapshot();
        let file = self.workspace.file(&path);
        let diagnosis = file
            .as_ref()
            .ok()
            .map(|file| Diagnosis::new(&mut self.workspace, file, earlier.as_ref()));
        let findings = diagnosis.iter().flat_map(|diagnosis| &diagnosis.findings);
        let mut diagnostics = Vec::from_iter(findings.map(|finding| self.diagnostic(finding)));
        diagnostics
            .extend(file.err().map(|why| lsp::Diagnostic::new_simple(lsp::Range::default(), why)));
        let document = self.documents.get_mut(&path)?;
        document.is_unsettled = diagnosis.as_ref().is_some_and(|diagnosis| !diagnosis.is_whole);
        (document.read, document.diagnosis) = (self.workspace.snapshot(), diagnosis);
        Some(lsp::PublishDiagnosticsParams::new(
            document.uri.clone(),
            diagnostics,
            Some(document.version),
        ))
    }

    fn diagnostic(&mut self, finding: &Finding) -> lsp::Diagnostic {
        let (mut message, mut related) = (finding.message.clone(), Vec::new());
        for (place, note) in &finding.notes {
            match place.as_ref().and_then(|place| self.location(place)) {
                Some(location) => related
                    .push(lsp::DiagnosticRelatedInformation { location, message: note.clone() }),
                None => message.extend(["\n", note]),
            }
        }
        lsp::Diagnostic {
            range: text::range(&finding.place.file, &finding.place.range),
            severity: Some(if finding.is_error {
                lsp::DiagnosticSeverity::ERROR
            } else {
                lsp::DiagnosticSeverity::WARNING
            }),
            code: Some(lsp::NumberOrString::String(finding.code.clone())),
            source: Some("clsl".into()),
            message,
            related_information: (!related.is_empty()).then_some(related),
            ..lsp::Diagnostic::default()
        }
    }

    fn location(&mut self, place: &Place) -> Option<lsp::Location> {
        let path = &place.file.path;
        let uri = match self.documents.get(path) {
            Some(document) => document.uri.clone(),
            None if path.is_absolute() => text::uri(path)?,
            None => text::uri(&self.copy_of(&place.file).ok()?)?,
        };
        Some(text::location(uri, place))
    }

    fn copy_of(&mut self, file: &File) -> std::io::Result<PathBuf> {
        let folder = match &mut self.shipped {
            Some(folder) => folder,
            none => none.insert(tempfile::TempDir::with_prefix("clsl-")?),
        };
        // Each may import the others.
        for (name, source) in clsl::__private::LIBRARIES {
            std::fs::write(folder.path().join(format!("{name}.lisp")), source)?;
        }
        Ok(folder.path().join(file.path.file_name().unwrap_or_default()))
    }

    /// Each question sees the disk as it is then.
    fn file(&mut self, document: &lsp::TextDocumentIdentifier) -> Option<Rc<File>> {
        self.workspace.snapshot();
        self.workspace.file(&text::path(&document.uri)).ok()
    }

    fn point(&mut self, at: &lsp::TextDocumentPositionParams) -> Option<Point> {
        let file = self.file(&at.text_document)?;
        Point::new(&mut self.workspace, &file, text::offset(&file, at.position))
    }

    pub fn hover(&mut self, params: lsp::HoverParams) -> Option<lsp::Hover> {
        let point = self.point(&params.text_document_position_params)?;
        hover::hover(&mut self.workspace, &point, Markup::new(self.shows_markdown))
    }

    pub fn definition(
        &mut self,
        params: lsp::GotoDefinitionParams,
    ) -> Option<lsp::GotoDefinitionResponse> {
        let point = self.point(&params.text_document_position_params)?;
        let place = match (point.import(&mut self.workspace), point.referent()) {
            (Some(import), _) => {
                Place { file: import.file.clone(), range: import.extent.start..import.extent.start }
            }
            (_, Some(Referent::Local(local))) => point.syntax.place(local.name.span),
            (_, Some(Referent::Global(definition))) => definition.place.clone(),
            _ => return None,
        };
        self.location(&place).map(lsp::GotoDefinitionResponse::Scalar)
    }

    pub fn completion(&mut self, params: lsp::CompletionParams) -> Option<lsp::CompletionResponse> {
        completion::complete(&self.point(&params.text_document_position)?).map(Into::into)
    }

    pub fn signature(&mut self, params: lsp::SignatureHelpParams) -> Option<lsp::SignatureHelp> {
        let point = self.point(&params.text_document_position_params)?;
        signature::signature(&point, Markup::new(self.shows_markdown))
    }

    /// A document that cannot be read is left as it is, and its diagnostics say why.
    pub fn formatting(
        &mut self,
        params: lsp::DocumentFormattingParams,
    ) -> Option<Vec<lsp::TextEdit>> {
        let file = self.file(&params.text_document)?;
        let edit = |(line, new): (usize, String)| {
            lsp::TextEdit::new(text::range(&file, &file.line(line)), new)
        };
        Some(format::changes(&mut self.workspace, &file).ok()?.into_iter().map(edit).collect())
    }

    pub fn code_actions(
        &mut self,
        params: lsp::CodeActionParams,
    ) -> Option<lsp::CodeActionResponse> {
        let (file, lines) =
            (self.file(&params.text_document)?, params.range.start.line..=params.range.end.line);
        let document = self.documents.get(&file.path)?;
        let findings = match &document.diagnosis {
            Some(diagnosis) if !document.is_edited => diagnosis.findings.clone(),
            earlier => Diagnosis::new(&mut self.workspace, &file, earlier.as_ref()).findings,
        };
        let mut actions = Vec::new();
        for finding in findings {
            let diagnostic = self.diagnostic(&finding);
            if diagnostic.range.start.line > *lines.end()
                || diagnostic.range.end.line < *lines.start()
            {
                continue;
            }
            let Some(point) = Point::new(&mut self.workspace, &file, finding.place.range.start)
            else {
                continue;
            };
            for fix in fixes::fixes(&mut self.workspace, &point, &finding) {
                let edits = vec![lsp::TextEdit::new(text::range(&file, &fix.range), fix.text)];
                actions.push(lsp::CodeActionOrCommand::CodeAction(lsp::CodeAction {
                    title: fix.title,
                    kind: Some(lsp::CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![diagnostic.clone()]),
                    edit: Some(lsp::WorkspaceEdit::new(
                        [(params.text_document.uri.clone(), edits)].into(),
                    )),
                    ..lsp::CodeAction::default()
                }));
            }
        }
        Some(actions)
    }
}
