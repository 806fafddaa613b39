//! `:use`, with no state in the macro.
//!
//! A library is also a `macro_rules!` macro of the same name. An importer calls the first such
//! macro, which appends its answer and calls the next; the last calls the procedural macro again.
//!
//! A library without imports answers with its [`Record`]. Any other answers with a [`Notice`], which
//! needs no other library, and keeps its record and those of all it imports in a second macro inside
//! its module. So two libraries that import each other do not wait for each other for ever.

mod notice;
mod path;
mod record;
mod relay;

pub use path::Import;
pub use relay::Request;

use crate::call::Call;
use crate::error::Error;
use clsl_compiler::{Library, LibraryId, Location, Span};
use notice::Notice;
use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};
use record::Record;
use relay::Relay;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The name of the macro inside a library's module.
const RECORDS: &str = "__records";

/// Every library that a call imports, directly or not. The first has id 1.
pub struct Imported {
    own: Notice,
    has_imports: bool,
    records: Vec<(Rc<Record>, Literal)>,
    ids: BTreeMap<u64, LibraryId>,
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
            records: Vec::new(),
            ids: BTreeMap::new(),
            direct: Vec::new(),
        };
        for (import, answer) in answers {
            let ids: Option<Vec<_>> =
                answer.stream().into_iter().map(|tree| imported.add(tree)).collect();
            match ids.as_deref() {
                Some([id, ..]) if imported.direct.iter().any(|(other, _)| other == id) => {}
                Some([id, ..]) => imported.direct.push((*id, import.clone())),
                _ => errors.push(import.error(format!(
                    "`{}` was built with another version of clsl. Both crates must use the same one.",
                    import.text
                ))),
            }
        }
        Ok(imported)
    }

    fn add(&mut self, tree: TokenTree) -> Option<LibraryId> {
        let TokenTree::Literal(literal) = tree else { return None };
        let record = Record::parse(literal.to_string())?;
        Some(*self.ids.entry(record.key).or_insert_with(|| {
            self.records.push((Rc::new(record), literal));
            LibraryId(self.records.len() as u32)
        }))
    }

    /// The compiler's input, with `root` first.
    pub fn libraries(&self, root: Library) -> Vec<Library> {
        let others = self.records.iter().map(|(record, _)| record.library(&self.ids));
        let mut libraries: Vec<_> = [root].into_iter().chain(others).collect();
        // Messages then tell two libraries of one name apart.
        for (id, import) in &self.direct {
            libraries[id.0 as usize].name.clone_from(&import.text);
        }
        libraries
    }

    /// A direct import that has errors, or imports some.
    pub fn broken(&self) -> Option<LibraryId> {
        let is_broken = |id: &LibraryId| self.record(*id).is_some_and(|record| record.is_broken);
        self.direct.iter().map(|(id, _)| *id).find(is_broken)
    }

    fn record(&self, id: LibraryId) -> Option<&Record> {
        Some(&self.records.get((id.0 as usize).checked_sub(1)?)?.0)
    }

    /// Where a form was written, if it is an import's.
    pub fn locate(&self, span: Span) -> Option<Location> {
        Some(self.record(span.library)?.locate(span))
    }

    /// The items inside the module `name`, and beside it, by which others import `library`.
    pub fn export(
        &self,
        call: &Call,
        name: &Ident,
        library: &Library,
        locate: &dyn Fn(Span) -> Location,
    ) -> (TokenStream, TokenStream) {
        let keys: Vec<u64> =
            library.imports.iter().filter_map(|&id| Some(self.record(id)?.key)).collect();
        let record = Record::new(library, &keys, self.own.identity, locate);
        let (own, others) = (record.literal(), self.records.iter().map(|(_, literal)| literal));
        let answer = quote!([#own #(#others)*]);
        if !self.has_imports {
            return (
                quote!(),
                relay::responder(call, &call.header.visibility, name, record.key, answer),
            );
        }
        let visibility = if call.header.is_public() { quote!(pub) } else { quote!(pub(crate)) };
        (
            relay::responder(call, visibility, &format_ident!("{RECORDS}"), record.key, answer),
            quote!(),
        )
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
    Ok(answers)
}
