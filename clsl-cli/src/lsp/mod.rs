//! `clsl lsp`: the protocol's messages, and which of them is taken when.

mod completion;
mod diagnosis;
mod fixes;
mod hover;
mod markup;
mod point;
mod scope;
mod session;
mod signature;
mod text;

use anyhow::Result;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request as asked;
use serde_json::{Value, from_value, json};
use session::Session;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

/// This long with no message, and the editor is idle.
const PAUSE: Duration = Duration::from_millis(150);
/// How often an idle server looks for imports that another program has changed.
const POLL: Duration = Duration::from_secs(2);

/// Gives whether the editor asked it to shut down before it left.
pub fn serve() -> Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, editor) = connection.initialize_start()?;
    connection.initialize_finish(id, abilities())?;
    let formats =
        editor.pointer("/capabilities/textDocument/hover/contentFormat").and_then(Value::as_array);
    let mut session =
        Session::new(formats.is_some_and(|formats| formats.contains(&json!("markdown"))));
    let (mut is_shut_down, mut is_idle) = (false, false);
    loop {
        // Diagnostics wait for a lull, so that a burst of keystrokes is compiled once.
        if connection.receiver.is_empty() && !is_shut_down {
            match guarded(|| session.next_diagnostics(is_idle)) {
                Some(None) => {}
                outcome => {
                    outcome
                        .flatten()
                        .map(|it| connection.sender.send(publication(it)))
                        .transpose()?;
                    continue;
                }
            }
        }
        let message = connection.receiver.recv_timeout(if is_idle { POLL } else { PAUSE });
        is_idle = message.is_err();
        let reply = match message {
            Ok(Message::Notification(it)) if it.method == told::Exit::METHOD => break,
            Ok(Message::Notification(notification)) => take_in(&mut session, notification),
            Ok(Message::Request(Request { id, .. })) if is_shut_down => Some(
                Response::new_err(
                    id,
                    ErrorCode::InvalidRequest as i32,
                    "the server is shut down".into(),
                )
                .into(),
            ),
            Ok(Message::Request(request)) if request.method == "shutdown" => {
                is_shut_down = true;
                Some(Response::new_ok(request.id, ()).into())
            }
            Ok(Message::Request(request)) => Some(answer(&mut session, request).into()),
            Ok(Message::Response(_)) => None,
            Err(error) if error.is_timeout() => None,
            Err(_) => break,
        };
        reply.map(|reply| connection.sender.send(reply)).transpose()?;
    }
    drop(connection);
    threads.join()?;
    Ok(is_shut_down)
}

fn abilities() -> Value {
    json!({
        "serverInfo": { "name": "clsl", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "completionProvider": { "triggerCharacters": ["(", ":", "&"] },
            "signatureHelpProvider": { "triggerCharacters": [" "] },
            "documentFormattingProvider": true,
            "codeActionProvider": { "codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX] },
        },
    })
}

/// A fault of ours costs one answer, and not the session. The panic's message goes to the editor's log.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

fn publication(diagnostics: lsp_types::PublishDiagnosticsParams) -> Message {
    Notification::new(told::PublishDiagnostics::METHOD.into(), diagnostics).into()
}

fn take_in(
    session: &mut Session,
    Notification { method, params }: Notification,
) -> Option<Message> {
    match &*method {
        told::DidOpenTextDocument::METHOD => {
            let document =
                from_value::<lsp_types::DidOpenTextDocumentParams>(params).ok()?.text_document;
            session.set_text(document.uri, document.version, document.text);
        }
        told::DidChangeTextDocument::METHOD => {
            let mut change: lsp_types::DidChangeTextDocumentParams = from_value(params).ok()?;
            let document = change.text_document;
            session.set_text(document.uri, document.version, change.content_changes.pop()?.text);
        }
        told::DidCloseTextDocument::METHOD => {
            let uri =
                from_value::<lsp_types::DidCloseTextDocumentParams>(params).ok()?.text_document.uri;
            session.close(&uri);
            return Some(publication(lsp_types::PublishDiagnosticsParams::new(
                uri,
                Vec::new(),
                None,
            )));
        }
        told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => {
            session.reconsider()
        }
        _ => {}
    }
    None
}

fn answer(session: &mut Session, request: Request) -> Response {
    fn by<R: asked::Request>(
        handle: fn(&mut Session, R::Params) -> R::Result,
        session: &mut Session,
        request: &Request,
    ) -> Option<Response> {
        let refusal = |code, why: String| Response::new_err(request.id.clone(), code as i32, why);
        (request.method == R::METHOD).then(|| match from_value(request.params.clone()) {
            Err(error) => refusal(ErrorCode::InvalidParams, error.to_string()),
            Ok(params) => match guarded(|| handle(session, params)) {
                Some(result) => Response::new_ok(request.id.clone(), result),
                None => refusal(
                    ErrorCode::InternalError,
                    "clsl failed on this. Its log has more".into(),
                ),
            },
        })
    }
    by::<asked::HoverRequest>(Session::hover, session, &request)
        .or_else(|| by::<asked::GotoDefinition>(Session::definition, session, &request))
        .or_else(|| by::<asked::Completion>(Session::completion, session, &request))
        .or_else(|| by::<asked::SignatureHelpRequest>(Session::signature, session, &request))
        .or_else(|| by::<asked::Formatting>(Session::formatting, session, &request))
        .or_else(|| by::<asked::CodeActionRequest>(Session::code_actions, session, &request))
        .unwrap_or_else(|| {
            let why = format!("clsl does not answer `{}`", request.method);
            Response::new_err(request.id, ErrorCode::MethodNotFound as i32, why)
        })
}
