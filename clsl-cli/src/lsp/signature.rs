//! The parameters of the call around the cursor.

use super::markup::Markup;
use super::point::{Point, Referent};
use crate::definitions::{self, Namespace, elements};
use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, SignatureHelp, SignatureInformation,
};

pub fn signature(point: &Point, mut markup: Markup) -> Option<SignatureHelp> {
    let (syntax, at) = (&point.syntax, point.at);
    let (call, referent) = point.path().into_iter().rev().find_map(|form| {
        let head = elements(form).first().filter(|head| syntax.range(head).end < at)?;
        let is_entry = point.locals().iter().any(|local| std::ptr::eq(local.name, head));
        Some((form, point.look_up(head.name().filter(|_| !is_entry)?, Namespace::Function)?))
    })?;
    let (name, parameters) = (syntax.text_of(elements(call)[0].span), referent.parameters(syntax));
    let arguments = &elements(call)[1..];
    let index = arguments.iter().take_while(|argument| syntax.range(argument).end < at).count();
    let mut keys = [Some(index), index.checked_sub(1)].into_iter().flatten();
    let key = keys.find_map(|index| arguments.get(index)?.keyword());
    let active = active(&parameters, index, key).map(|index| index as u32);

    let mut start = name.encode_utf16().count() as u32 + 2;
    let labels = parameters.iter().map(|parameter| {
        let end = start + parameter.encode_utf16().count() as u32;
        let label = ParameterLabel::LabelOffsets([std::mem::replace(&mut start, end + 1), end]);
        ParameterInformation { label, documentation: None }
    });
    match &referent {
        Referent::BuiltIn(built_in) => markup.markdown(&built_in.doc),
        other => other.docstring().into_iter().for_each(|doc| markup.plain(doc)),
    }
    let signature = SignatureInformation {
        label: definitions::call(name, &parameters),
        documentation: markup.finish().map(Documentation::MarkupContent),
        parameters: Some(labels.collect()),
        active_parameter: active,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: active,
    })
}

/// Which of `parameters` takes the argument at `index`, which may be `key` or its value.
fn active(parameters: &[String], index: usize, key: Option<&str>) -> Option<usize> {
    let has_key = |parameter: &String| {
        let word = parameter.trim_start_matches(['[', '(', ':']).split([' ', ')']).next();
        key.zip(word).is_some_and(|(key, word)| word.eq_ignore_ascii_case(key))
    };
    let is_marker = |index: usize, markers: &[&str]| {
        markers.iter().any(|it| parameters[index].eq_ignore_ascii_case(it))
    };
    let first_key = (0..parameters.len())
        .find(|at| is_marker(*at, &["&key"]) || parameters[*at].starts_with("[:"));
    let keyed =
        first_key.and_then(|first| (first..parameters.len()).find(|at| has_key(&parameters[*at])));
    let takes_the_rest = |at: usize| {
        parameters[at].ends_with("...") || at > 0 && is_marker(at - 1, &["&rest", "&body"])
    };
    let positional =
        (0..first_key.unwrap_or(parameters.len())).filter(|at| !parameters[*at].starts_with('&'));
    keyed.or_else(|| {
        positional
            .enumerate()
            .find(|(place, at)| *place == index || takes_the_rest(*at))
            .map(|it| it.1)
    })
}
