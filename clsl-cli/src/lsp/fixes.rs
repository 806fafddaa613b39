//! Quick fixes. Each is read out of a message's advice, and offered only if the compiler then agrees.

use super::point::Point;
use crate::definitions::elements;
use clsl_compiler::read::read_text;
use clsl_compiler::{Depth, Form, LibraryId, built_in_constants};
use clsl_source::{Finding, Workspace};
use std::ops::Range;

/// One edit.
#[derive(PartialEq)]
pub struct Fix {
    pub title: String,
    pub range: Range<usize>,
    pub text: String,
}

/// The edits that mend `finding`, at whose start `point` is. The workspace has the file unsaved.
pub fn fixes(workspace: &mut Workspace, point: &Point, finding: &Finding) -> Vec<Fix> {
    let mut fixes = advised(point, finding);
    fixes.extend(for_reading(point, finding));
    fixes.extend(for_parameters(point, finding));
    fixes.extend(allowance(point, finding));
    let file = &point.syntax.file;
    let mut findings_in = |text: String| {
        workspace.set_unsaved(&file.path, Some(text.into()));
        let build = workspace
            .compile(std::slice::from_ref(&point.origin), &point.request(Depth::Verdict))
            .ok()?;
        Some(build.findings(build.library(&point.origin)?))
    };
    let alike = |findings: &[Finding]| findings.iter().filter(|it| it.code == finding.code).count();
    let before = findings_in(file.text.clone()).map_or(0, |findings| alike(&findings));
    fixes.retain(|fix| {
        let mut text = file.text.clone();
        text.replace_range(fix.range.clone(), &fix.text);
        let new = fix.range.start..fix.range.start + fix.text.len();
        let is_in_it = |it: &Finding| it.is_error && new.contains(&it.place.range.start);
        findings_in(text).is_some_and(|after| alike(&after) < before && !after.iter().any(is_in_it))
    });
    workspace.set_unsaved(&file.path, Some(file.text.clone().into()));
    fixes
}

fn replacement(range: Range<usize>, text: String) -> Fix {
    Fix { title: format!("Change to `{text}`"), range, text }
}

/// What follows words such as "Did you mean", "Use" and "Write".
fn advised(point: &Point, finding: &Finding) -> Vec<Fix> {
    let (path, sentences) = (point.path(), finding.message.lines().next().unwrap_or_default());
    let Some(target) = path.iter().find(|form| point.syntax.range(form) == finding.place.range)
    else {
        return Vec::new();
    };
    let call = point.call().filter(|_| target.list().is_none());
    let mut fixes = Vec::new();
    for (at, _) in sentences.match_indices(' ') {
        let verb = sentences[..at].rsplit(' ').next().unwrap_or_default().to_lowercase();
        let is_advice = ["mean", "use", "write", "with", "or"].contains(&&*verb);
        let Some((text, form)) = first_form(&sentences[at + 1..]).filter(|_| is_advice) else {
            continue;
        };
        let fix = match (form.list(), call) {
            // Messages quote names in capitals, which tells them from words.
            (None, _) if text.starts_with(char::is_lowercase) || target.list().is_some() => None,
            (None, _) if sentences[at + 1 + text.len()..].starts_with(" and ") => None,
            (None, _) if form.name().or(form.keyword()).is_none() => {
                Some(replacement(finding.place.range.clone(), text.into()))
            }
            (None, _) => Some(replacement(finding.place.range.clone(), text.to_lowercase())),
            (Some(_), Some(call)) if verb != "write" => filled(point, &form, call),
            (Some(_), _) => {
                let replaced = call.unwrap_or(target);
                let old = point.syntax.text_of(replaced.span).to_uppercase();
                let is_whole = operands(&form).iter().all(|name| old.contains(name));
                is_whole.then(|| replacement(point.syntax.range(replaced), text.to_lowercase()))
            }
        };
        fixes.extend(fix.filter(|fix| !fixes.contains(fix)));
    }
    fixes
}

/// The form that `text` starts with, as it is written and as it reads.
fn first_form(text: &str) -> Option<(&str, Form)> {
    let mut depth = 0;
    let is_end = |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ' ' && depth == 0
    };
    let written =
        text[..text.find(is_end).unwrap_or(text.len())].trim_end_matches(['.', ',', '?', ':']);
    let forms: [Form; 1] = read_text(written, LibraryId::ROOT, &mut |_| 0).ok()?.try_into().ok()?;
    Some((written, forms.into_iter().next()?))
}

/// The variables in a form, each once.
fn operands(form: &Form) -> Vec<&str> {
    let constants = built_in_constants();
    let mut names = Vec::new();
    for part in elements(form).iter().skip(1) {
        let own = part.name().filter(|name| !constants.contains(&name.to_lowercase()));
        for name in own.into_iter().chain(operands(part)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

/// `call`, rewritten as a pattern like `(CLAMP X 0 1)` whose variables stand for its arguments in order.
fn filled(point: &Point, pattern: &Form, call: &Form) -> Option<Fix> {
    fn print(form: &Form, argument: &dyn Fn(&str) -> Option<String>) -> String {
        match elements(form) {
            [] => form.name().and_then(argument).unwrap_or_else(|| form.to_string().to_lowercase()),
            [head, rest @ ..] => {
                let rest = String::from_iter(
                    rest.iter().map(|part| format!(" {}", print(part, argument))),
                );
                format!("({}{rest})", head.to_string().to_lowercase())
            }
        }
    }
    let (names, arguments) = (operands(pattern), &elements(call)[1..]);
    let argument = |name: &str| {
        let argument = arguments.get(names.iter().position(|known| *known == name)?)?;
        Some(point.syntax.text_of(argument.span).into())
    };
    (names.len() == arguments.len())
        .then(|| replacement(point.syntax.range(call), print(pattern, &argument)))
}

fn for_reading(point: &Point, finding: &Finding) -> Vec<Fix> {
    let (range, written) = (finding.place.range.clone(), finding.place.text());
    let fix =
        |title: &str, range, text: &str| Fix { title: title.into(), range, text: text.into() };
    match written.chars().next().filter(|_| finding.code == "read") {
        Some(';') => {
            let marks = written.len() - written.trim_start_matches(';').len();
            vec![fix("Start the comment with `//`", range.start..range.start + marks, "//")]
        }
        Some('`') => vec![replacement(range, "~".into())],
        Some(')') => vec![fix("Remove this parenthesis", range, "")],
        Some('(' | '#') if finding.message.contains("never closed") => {
            let places = point.syntax.missing_parentheses.chunk_by(|a, b| a == b);
            let close = |places: &[usize]| {
                let (at, text) = (places[0], ")".repeat(places.len()));
                fix(
                    &format!(
                        "Put `{text}` at the end of line {}",
                        point.syntax.file.position(at).0
                    ),
                    at..at,
                    &text,
                )
            };
            places.map(close).collect()
        }
        _ => Vec::new(),
    }
}

/// For advice to change the shader's options or parameters.
fn for_parameters(point: &Point, finding: &Finding) -> Vec<Fix> {
    let shader = point.path().first().copied().filter(|form| form.head() == Some("DEFINE-SHADER"));
    let Some([_, _, options, parameters, ..]) = shader.map(elements) else { return Vec::new() };
    let (message, mut fixes) = (finding.message.to_lowercase(), Vec::new());
    for entry in elements(parameters).iter().filter(|_| message.contains(":read-write")) {
        let access =
            elements(entry).last().filter(|it| matches!(it.keyword(), Some("READ" | "WRITE")));
        fixes.extend(access.map(|access| Fix {
            title: format!(
                "Declare `{}` `:read-write`",
                entry.head().unwrap_or_default().to_lowercase()
            ),
            ..replacement(point.syntax.range(access), ":read-write".into())
        }));
    }
    let option = message.split_once(":enable ").and_then(|(_, rest)| first_form(rest));
    if let (Some((features, _)), Some(last)) = (option, elements(options).last()) {
        let (end, text) = (point.syntax.range(last).end, format!(" :enable {features}"));
        fixes.push(Fix {
            title: format!("Add the option `{}`", text.trim()),
            range: end..end,
            text,
        });
    }
    fixes
}

/// A declaration in the innermost form around a warning that can have one.
fn allowance(point: &Point, finding: &Finding) -> Option<Fix> {
    let path = point.path();
    let around =
        path.iter().rev().filter(|form| point.syntax.range(form).end >= finding.place.range.end);
    let first = around.filter(|_| finding.code.starts_with(':')).find_map(|form| {
        let body = match form.head()? {
            "LET" | "LET*" | "DOTIMES" => 2,
            "DEFUN" => 3,
            "DEFINE-SHADER" => 4,
            _ => return None,
        };
        elements(form).get(body..)?.iter().find(|form| form.string().is_none())
    })?;
    let (file, at) = (&point.syntax.file, point.syntax.range(first).start);
    let before = &file.text[file.line(file.line_of(at)).start..at];
    let space = if before.trim().is_empty() { format!("\n{before}") } else { " ".into() };
    let text = format!("(declare (allow {})){space}", finding.code);
    Some(Fix { title: format!("Allow `{}` here", finding.code), range: at..at, text })
}
