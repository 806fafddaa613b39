//! Follows `:use` from library to library, for a caller that has no rustc to do so.

use super::{Imports, Record, Source, SourceMap, Unit, Use, cycle_message};
use crate::output::Output;
use crate::{Diagnostic, ErrorKind, LibraryId, Location, Request, Span};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The longest chain of imports. Only a loader that names one file anew each time gets near it.
const MAX_CHAIN: usize = 256;

/// Where a [`Project`]'s libraries come from.
///
/// A library has a key of the loader's choosing, such as its file's canonical path. Two paths that
/// lead to one library must give one key, or its structs would be two types.
pub trait Loader {
    /// The key of the library that `path` names in the `:use` of the library `importer`, or why there is none.
    fn resolve(&mut self, importer: &str, path: &str) -> Result<String, String>;

    /// The library of this key, or why it cannot be read.
    fn load(&mut self, key: &str) -> Result<Source, String>;

    /// How much to make of the library of this key.
    fn request(&self, _key: &str) -> Request {
        Request::default()
    }
}

/// Libraries, each loaded and compiled once.
pub struct Project<L> {
    loader: L,
    /// Each after those that it imports.
    libraries: Vec<Compiled>,
    indices: BTreeMap<String, usize>,
}

/// A library of a [`Project`].
pub struct Compiled {
    /// The loader's key for it.
    pub key: String,
    /// Its items and its own diagnostics. What is wrong in an import is told there, and not again here.
    pub output: Output,
    /// The meaning of its own spans.
    pub map: SourceMap,
    imports: Imports,
    record: Rc<Record>,
}

/// A library that waits for its imports.
struct Waiting {
    key: String,
    source: Source,
    imports: Imports,
    /// How many of its paths have been followed.
    followed: usize,
}

impl<L: Loader> Project<L> {
    /// A project with no libraries yet.
    pub fn new(loader: L) -> Project<L> {
        Project { loader, libraries: Vec::new(), indices: BTreeMap::new() }
    }

    /// All that have been compiled, each after those that it imports.
    pub fn libraries(&self) -> &[Compiled] {
        &self.libraries
    }

    /// Ends the project, and gives its [`libraries`](Self::libraries).
    pub fn into_libraries(self) -> Vec<Compiled> {
        self.libraries
    }

    /// Compiles the library `key` and all that it imports. It fails only if the loader cannot give
    /// that library itself: all else is a diagnostic.
    pub fn compile(&mut self, key: &str) -> Result<&Compiled, String> {
        let mut chain = Vec::new();
        if !self.indices.contains_key(key) {
            chain.push(self.load(key)?);
        }
        while let Some(last) = chain.last() {
            match last.source.uses.get(last.followed).cloned() {
                Some(path) => self.follow(&path, &mut chain),
                None => chain.pop().into_iter().for_each(|library| self.finish(library)),
            }
        }
        Ok(&self.libraries[self.indices[key]])
    }

    fn load(&mut self, key: &str) -> Result<Waiting, String> {
        let source = self.loader.load(key)?;
        Ok(Waiting { key: key.into(), source, imports: Imports::default(), followed: 0 })
    }

    /// Gives the last library of `chain` the import at `path`, or first puts that on the chain.
    fn follow(&mut self, Use { path, span }: &Use, chain: &mut Vec<Waiting>) {
        let last = chain.len() - 1;
        let key = self.loader.resolve(&chain[last].key, path);
        let missing = |why| (ErrorKind::UnknownName, format!("`{path}` gives no library: {why}."));
        let refusal = match key {
            Err(why) => Some(missing(why)),
            Ok(key) => match (self.indices.get(&key), chain.iter().position(|it| it.key == key)) {
                (Some(index), _) => {
                    let Compiled { record, imports, .. } = &self.libraries[*index];
                    chain[last].imports.add(path, record, imports.records());
                    None
                }
                (None, Some(start)) => {
                    let names: Vec<&str> =
                        chain[start..].iter().map(|it| &*it.source.name).collect();
                    Some((ErrorKind::Recursion, cycle_message(&names)))
                }
                (None, None) if chain.len() >= MAX_CHAIN => {
                    let message =
                        format!("imports lead through more than {MAX_CHAIN} libraries here.");
                    Some((ErrorKind::Limit, message))
                }
                (None, None) => match self.load(&key) {
                    // This path is followed again once that library is compiled.
                    Ok(import) => return chain.push(import),
                    Err(why) => Some(missing(why)),
                },
            },
        };
        let error = refusal.map(|(kind, message)| Diagnostic::new(kind, *span, message));
        chain[last].source.reading.errors.extend(error);
        chain[last].followed += 1;
    }

    fn finish(&mut self, Waiting { key, source, imports, .. }: Waiting) {
        let Source { name, is_unsafe, reading, map, .. } = source;
        let locate_own = &|span| map.locate(span);
        let unit =
            Unit { name: &name, is_unsafe, is_incomplete: false, imports: &imports, locate_own };
        let verdict = unit.compile_as(&self.loader.request(&key), reading);
        let record = Rc::new(unit.record(&verdict, self.libraries.len() as u64));
        self.indices.insert(key.clone(), self.libraries.len());
        self.libraries.push(Compiled { key, output: verdict.output, map, imports, record });
    }
}

impl Compiled {
    /// Whether neither it nor any import has an error, so that Rust would build it.
    pub fn is_accepted(&self) -> bool {
        !self.record.is_broken
    }

    /// The paths in its `:use` that lead to a library.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.imports.paths()
    }

    /// Whether `other` is the library that has this id in its output.
    pub fn calls(&self, other: &Compiled, id: LibraryId) -> bool {
        let record =
            if id == LibraryId::ROOT { Some(&*self.record) } else { self.imports.record(id) };
        record.is_some_and(|record| record.key() == other.record.key())
    }

    /// Where a span in its output is, which for a note may be in an import.
    pub fn locate(&self, span: Span) -> Location {
        match span.library {
            LibraryId::ROOT => self.map.locate(span),
            _ => self.imports.locate(span).unwrap_or_default(),
        }
    }

    /// One of its diagnostics as text, with the line of source and the notes.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        let severity = if diagnostic.is_error() { "error" } else { "warning" };
        let excerpt = self.map.excerpt(diagnostic.span);
        let notes = diagnostic.note_lines(&|span| self.locate(span));
        format!("{severity}: {}\n{excerpt}{notes}", diagnostic.message)
    }
}
