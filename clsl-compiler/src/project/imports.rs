//! The libraries that one library imports, directly or not.

use super::Record;
use crate::{Library, LibraryId, Location, Span};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Every library that one imports, each once however it is reached. The first has id 1.
#[derive(Default)]
pub struct Imports {
    records: Vec<Rc<Record>>,
    ids: BTreeMap<u64, LibraryId>,
    /// Those in its own `:use`, with their paths.
    direct: Vec<(LibraryId, String)>,
}

impl Imports {
    /// Adds the library that `path` names, then all that it imports. Gives its id.
    pub fn add(
        &mut self,
        path: &str,
        record: &Rc<Record>,
        its_imports: &[Rc<Record>],
    ) -> LibraryId {
        let id = self.number(record);
        for record in its_imports {
            self.number(record);
        }
        if !self.direct().any(|other| other == id) {
            self.direct.push((id, path.into()));
        }
        id
    }

    fn number(&mut self, record: &Rc<Record>) -> LibraryId {
        *self.ids.entry(record.key()).or_insert_with(|| {
            self.records.push(record.clone());
            LibraryId(self.records.len() as u32)
        })
    }

    /// Each library, in the order of their ids.
    pub fn records(&self) -> &[Rc<Record>] {
        &self.records
    }

    /// A direct import that has errors, or imports some.
    pub fn broken(&self) -> Option<LibraryId> {
        self.direct().find(|id| self.record(*id).is_some_and(|record| record.is_broken))
    }

    /// Where a form was written, if it is an import's.
    pub fn locate(&self, span: Span) -> Option<Location> {
        Some(self.record(span.library)?.locate(span))
    }

    pub(super) fn direct(&self) -> impl Iterator<Item = LibraryId> {
        self.direct.iter().map(|(id, _)| *id)
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.direct.iter().map(|(_, path)| path.as_str())
    }

    pub(super) fn record(&self, id: LibraryId) -> Option<&Record> {
        Some(self.records.get((id.0 as usize).checked_sub(1)?)?)
    }

    /// The compiler's input, with `root` first.
    pub(super) fn libraries(&self, root: Library) -> Vec<Library> {
        let others = self.records.iter().map(|record| record.library(&self.ids));
        let mut libraries: Vec<_> = [root].into_iter().chain(others).collect();
        // Messages then tell two libraries of one name apart.
        for (id, path) in &self.direct {
            libraries[id.0 as usize].name.clone_from(path);
        }
        libraries
    }
}

/// Refuses what cannot be a path in `:use`.
pub fn check_path(path: &str) -> Result<(), String> {
    let is_name = |name: &str| {
        name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c))
            && name.chars().all(unicode_ident::is_xid_continue)
    };
    if path.trim_start_matches("::").trim_start_matches('$').split("::").all(is_name) {
        return Ok(());
    }
    Err(format!(
        "`{path}` is not a Rust path. :USE takes the paths of libraries, with spaces between \
         them, as in (crate::geometry other_crate::noise)."
    ))
}

/// The refusal of libraries of which each imports the next, and the last the first.
pub fn cycle_message(names: &[&str]) -> String {
    match names {
        [only] => format!("the library `{only}` imports itself."),
        [first, second] => format!(
            "the libraries `{first}` and `{second}` import each other. \
             Move what both need into a third library."
        ),
        _ => format!(
            "the libraries `{}` import each other in a ring. \
             Move what they share into another library.",
            names.join("`, `")
        ),
    }
}
