//! Turns forms into the typed tree, expanding every macro and every call in place.
//!
//! The [`Elaborator`] walks the forms, with a file for each family of them. What it keeps is in
//! types that know nothing of that walk:
//!
//! | Type | Job |
//! | --- | --- |
//! | [`Globals`] | What top-level names mean, and what has been learnt of their definitions |
//! | [`Scopes`] | What local names mean, and which calls are being expanded |
//! | [`Draft`] | The tree so far. It builds what it is told to, and refuses nothing |
//! | [`Pending`] | The questions about types that wait for later uses |
//! | [`Typer`] | Checks an operation on evaluated arguments, and adds it to the draft |
//! | [`Budget`] | How deep and how large the definition has grown |
//! | [`Unused`], [`TinyLiterals`] | The two warnings that need the source's shape |
//!
//! A function that gives `None` has reported why, or is in code that nothing reaches. Its callers
//! go on with their other parts and say nothing more, so that one mistake is one error.

mod accumulator;
mod atomic;
mod binding;
mod block;
mod budget;
mod conditional;
mod constant;
mod conversion;
mod data;
mod debug;
mod definitions;
mod derivative;
mod draft;
mod eval;
mod exact;
mod extended_loop;
mod function;
mod generic;
mod globals;
mod inout;
mod iteration;
mod join;
mod lookup;
mod loop_clauses;
mod meaning;
mod parameters;
mod place;
mod scope;
mod shader;
mod shaped;
mod solve;
pub mod special;
mod stage;
mod structure;
mod supplied;
mod table;
mod tile;
mod top_level;
mod trace;
mod type_syntax;
mod typecase;
mod typer;
mod underflow;
mod unknown;
mod unused;

pub use constant::given_names;
pub use definitions::definitions;
pub use globals::Globals;
pub use top_level::expand_top_level;
pub use trace::{Holder, Sighting, Trace};

use crate::fault::Fault;
use crate::folding::{Fold, Marks};
use crate::names::ItemId;
use crate::report::Reporter;
use crate::tree::{PassId, Tree};
use crate::{ErrorKind, Form, ItemKind};
use budget::Budget;
use draft::Draft;
use meaning::{Argument, Call, Meaning, Values};
use scope::Scopes;
use solve::Pending;
use table::Tables;
use typer::Typer;
use underflow::TinyLiterals;
use unused::Unused;

/// The walk through one top-level definition.
pub struct Elaborator<'a, 'c> {
    item: ItemId,
    globals: &'c mut Globals<'a>,
    reporter: &'c mut Reporter<'a>,
    fold: Fold,
    scopes: Scopes,
    draft: Draft,
    pending: Pending,
    tables: Tables,
    budget: Budget,
    unused: Unused,
    tiny_literals: TinyLiterals,
    /// The derivatives that are being taken of the form in hand, the outermost first.
    passes: Vec<PassId>,
}

impl<'a, 'c> Elaborator<'a, 'c> {
    pub fn new(
        globals: &'c mut Globals<'a>,
        reporter: &'c mut Reporter<'a>,
        fold: Fold,
        item: ItemId,
    ) -> Elaborator<'a, 'c> {
        let definition = globals.names().item(item);
        let form = definition.form();
        reporter.begin(match definition.kind {
            Some(kind) => format!("{} {}", kind.noun(), definition.name),
            None => form.opening(),
        });
        Elaborator {
            item,
            globals,
            reporter,
            fold,
            scopes: Scopes::default(),
            draft: Draft::new(form.list().and_then(|parts| parts.get(1)).unwrap_or(form)),
            pending: Pending::default(),
            tables: Tables::default(),
            budget: Budget::default(),
            unused: Unused::default(),
            tiny_literals: TinyLiterals::default(),
            passes: Vec::new(),
        }
    }

    /// Whether a function is being checked with no caller, so that its untyped parameters are unknown.
    fn is_sketch(&self) -> bool {
        self.globals.names().item(self.item).kind == Some(ItemKind::Function)
    }

    fn typer(&mut self) -> Typer<'a, '_> {
        let Elaborator { draft, reporter, pending, tiny_literals, budget, .. } = self;
        Typer::new(draft, reporter, pending, tiny_literals, budget)
    }

    /// Reports a mistake in `form`, and gives the `None` that its callers pass on.
    fn error<T>(&mut self, kind: ErrorKind, form: &Form, message: impl Into<String>) -> Option<T> {
        self.typer().error(kind, form, message)
    }

    fn report_all(&mut self, faults: Vec<Fault>) {
        self.reporter.report_all(self.draft.body(), faults);
    }

    /// Settles every type that is pending.
    fn solve(&mut self) {
        // A literal may be open only because its use was refused, or was left out of a sketch.
        let takes_defaults = !self.reporter.has_errors() && !self.is_sketch();
        let tables = std::mem::take(&mut self.pending.tables);
        let faults = std::mem::take(&mut self.pending).solve(&mut self.draft, takes_defaults);
        self.report_all(faults);
        tables.iter().for_each(|used| self.fill_table(used));
    }

    fn finish(mut self) -> Tree {
        let faults = std::mem::take(&mut self.tiny_literals).underflows(&self.draft);
        self.report_all(faults);
        let mut tree = self.draft.finish();
        // Outside a shader, a type that is still open is left to each use.
        if tree.body.signature.stage.is_some() && !self.reporter.has_errors() {
            let faults = exact::keep_exact(&tree.body, Marks::default(), &mut tree.statements);
            self.reporter.report_all(&tree.body, faults);
        }
        tree
    }
}
