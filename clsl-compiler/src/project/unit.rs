//! One library, compiled against its imports.

use super::{Imports, Record};
use crate::compile::compile_as;
use crate::output::Output;
use crate::read::Reading;
use crate::{Item, Library, LibraryId, Location, Request, Span};

/// A library that is read, and whose imports are found.
pub struct Unit<'a> {
    /// What messages call it.
    pub name: &'a str,
    /// Whether its shaders may say `:unsafe t`.
    pub is_unsafe: bool,
    /// Whether the caller has refused something itself, such as a file or an import that is missing.
    pub is_incomplete: bool,
    /// What it imports.
    pub imports: &'a Imports,
    /// Where one of its own forms is.
    pub locate_own: &'a dyn Fn(Span) -> Location,
}

/// What the compiler makes of a [`Unit`].
pub struct Verdict {
    /// Its items, with the diagnostics that are worth telling.
    pub output: Output,
    root: Library,
}

impl Unit<'_> {
    /// Where a form of this library or of an import is.
    pub fn locate(&self, span: Span) -> Location {
        match span.library {
            LibraryId::ROOT => (self.locate_own)(span),
            _ => self.imports.locate(span).unwrap_or_default(),
        }
    }

    /// Compiles the library's forms.
    pub fn compile(&self, reading: Reading) -> Verdict {
        self.compile_as(&Request::default(), reading)
    }

    /// Does as much of that as `request` asks for.
    pub fn compile_as(&self, request: &Request, Reading { forms, errors }: Reading) -> Verdict {
        let mut libraries = self.imports.libraries(Library {
            name: self.name.into(),
            imports: self.imports.direct().collect(),
            items: forms.into_iter().map(Item::new).collect(),
            is_unsafe: self.is_unsafe,
            is_broken: false,
        });
        let mut output = compile_as(request, &mut libraries, &|span| self.locate(span));
        // What the compiler makes of misread source, or of a missing import, would only mislead.
        if self.is_incomplete || !errors.is_empty() {
            output.refuse_for(errors);
        }
        let is_broken = self.is_incomplete
            || output.errors().next().is_some()
            || self.imports.broken().is_some();
        Verdict { output, root: Library { is_broken, ..libraries.swap_remove(0) } }
    }

    /// The library as its importers take it. `identity` tells it from another with the same source.
    pub fn record(&self, verdict: &Verdict, identity: u64) -> Record {
        let key = |id| Some(self.imports.record(id)?.key());
        let keys: Vec<u64> = self.imports.direct().filter_map(key).collect();
        Record::new(&verdict.root, (&keys, &key), identity, self.locate_own)
    }
}
