//! `:use`, with no state in the macro.
//!
//! A library is also a `macro_rules!` macro of the same name. An importer calls the first such
//! macro, which appends its answer and calls the next; the last calls the procedural macro again.
//!
//! A library without imports answers with its [`Record`]. Any other answers with a [`Notice`], which
//! needs no other library, and keeps its record and those of all it imports in a second macro inside
//! its module. So two libraries that import each other do not wait for each other for ever.

mod notice;
mod relay;

pub use relay::Request;

use crate::call::Call;
use crate::error::Error;
use crate::path::Import;
use clsl_compiler::LibraryId;
use clsl_compiler::project::{Imports, Record, Unit, Verdict};
use notice::Notice;
use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};
use relay::Relay;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The name of the macro inside a library's module.
const RECORDS: &str = "__records";

/// What the imports of a call have answered.
pub struct Imported {
    own: Notice,
    has_imports: bool,
    pub libraries: Imports,
    /// Each record as it came, by its key, so that passing it on takes no new literal.
    literals: BTreeMap<u64, Literal>,
    /// The direct imports, and their paths.
    pub direct: Vec<(LibraryId, Import)>,
}

impl Imported {
    /// The libraries `imports`, or what must be expanded before they are known.
    pub fn gather(
        call: &Call,
        module: Option<&Ident>,
        imports: &[Import],
        errors: &mut Vec<Error>,
    ) -> Result<Imported, Request> {
        let (own, has_imports) = (Notice::new(call, imports), !imports.is_empty());
        let answers = ask(call, &own, imports, errors).map_err(|Request(mut tokens)| {
            if let Some(name) = module.filter(|_| call.answers.is_empty()) {
                tokens.extend(relay::responder(
                    call,
                    &call.header.visibility,
                    name,
                    own.identity,
                    own.answer(),
                ));
            }
            Request(tokens)
        })?;
        let mut imported = Imported {
            own,
            has_imports,
            libraries: Imports::default(),
            literals: BTreeMap::new(),
            direct: Vec::new(),
        };
        for (import, answer) in answers {
            let records: Option<Vec<_>> =
                answer.stream().into_iter().map(|tree| imported.record(tree)).collect();
            match records.as_deref() {
                Some([record, its_imports @ ..]) => {
                    let id = imported.libraries.add(&import.text, record, its_imports);
                    imported.direct.push((id, import.clone()));
                }
                _ => errors.push(import.error(format!(
                    "`{}` was built with another version of clsl. Both crates must use the same one.",
                    import.text
                ))),
            }
        }
        Ok(imported)
    }

    fn record(&mut self, tree: TokenTree) -> Option<Rc<Record>> {
        let TokenTree::Literal(literal) = tree else { return None };
        let record = Record::parse(literal.to_string().trim_matches('"').into())?;
        self.literals.insert(record.key(), literal);
        Some(Rc::new(record))
    }

    /// The items inside the module `name`, and beside it, by which others import `unit`.
    pub fn export(
        &self,
        call: &Call,
        name: &Ident,
        unit: &Unit,
        verdict: &Verdict,
    ) -> (TokenStream, TokenStream) {
        let record = unit.record(verdict, self.own.identity);
        let (key, own) = (record.key(), Literal::string(record.text()));
        let others = self.libraries.records().iter().map(|other| &self.literals[&other.key()]);
        let answer = quote!([#own #(#others)*]);
        if !self.has_imports {
            return (quote!(), relay::responder(call, &call.header.visibility, name, key, answer));
        }
        let visibility = if call.header.is_public() { quote!(pub) } else { quote!(pub(crate)) };
        (relay::responder(call, visibility, &format_ident!("{RECORDS}"), key, answer), quote!())
    }
}

/// The records of each of `imports` that closes no cycle.
fn ask<'a>(
    call: &'a Call,
    own: &Notice,
    imports: &'a [Import],
    errors: &mut Vec<Error>,
) -> Result<Vec<(&'a Import, &'a Group)>, Request> {
    let mut relay = Relay::new(call);
    let paths: Vec<_> = imports.iter().map(|import| import.path.clone()).collect();
    let (mut answers, mut waiting) = (Vec::new(), Vec::new());
    for (import, answer) in imports.iter().zip(relay.ask(&paths)?) {
        match Notice::parse(answer) {
            None => answers.push((import, answer)),
            Some(other) => match own.refuse_cycle(&other, import, &mut relay)? {
                Some(error) => errors.push(error),
                None => waiting.push(import),
            },
        }
    }
    let records = format_ident!("{RECORDS}");
    let paths: Vec<_> = waiting.iter().map(|Import { path, .. }| quote!(#path::#records)).collect();
    answers.extend(waiting.into_iter().zip(relay.ask(&paths)?));
    // Messages list imports as they are written, and not as they answered.
    answers.sort_by_key(|(import, _)| imports.iter().position(|it| std::ptr::eq(it, *import)));
    Ok(answers)
}
