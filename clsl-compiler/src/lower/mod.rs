//! Turns the checked tree into the IR, once for each shader.

mod address;
mod atomic;
mod buffer;
mod constant;
mod memory;
mod report;
mod shader;
mod sites;
mod stage;
mod statement;
mod table;
mod tile;
mod unroll;
mod variable;

pub use constant::evaluate;
pub use shader::lower_shader;
pub use sites::number_sites;

use crate::builtins::Context;
use crate::check::Usage;
use crate::fault::Fault;
use crate::folding::Marks;
use crate::tree::{Body, ValueId};
use crate::types::Length;
use clsl_ir::{Build, Builder, Label, Num, Scalar, Storage, Ty, VariableId};

/// The state of one lowering.
struct Lowerer<'a> {
    b: Builder,
    body: &'a Body,
    usage: &'a Usage,
    /// The first value, local and label of the statements being lowered, where these three tables start.
    first: Marks,
    values: Vec<Vec<Num>>,
    locals: Vec<Option<variable::Leaves>>,
    labels: Vec<Label>,
    shared: Vec<Option<variable::Leaves>>,
    tables: table::Tables,
    /// The most scalars in a local that is kept as separate scalars, and in a copy made without a loop.
    split_limit: u64,
    /// Whether the built-in being lowered is under `(allow :out-of-range)`.
    may_stray: bool,
    /// Whether the innermost loop has an exit that is settled when the pipeline is built.
    has_static_exit: bool,
    /// Of the innermost loop's body so far.
    copies: unroll::Copies,
    /// The instructions that do not count against the limit.
    uncounted: usize,
    faults: Vec<Fault>,
}

impl Build for Lowerer<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.b
    }
}

impl<'a> Lowerer<'a> {
    fn new(body: &'a Body, usage: &'a Usage, first: Marks) -> Lowerer<'a> {
        Lowerer {
            b: Builder::default(),
            body,
            usage,
            first,
            values: vec![Vec::new(); body.values.len() - first.values],
            locals: vec![None; body.locals.len() - first.locals],
            labels: vec![Label(0); body.labels as usize - first.labels],
            shared: vec![None; body.signature.shared.len()],
            tables: table::Tables::default(),
            may_stray: false,
            split_limit: 64,
            has_static_exit: false,
            copies: unroll::Copies::ONE,
            uncounted: 0,
            faults: Vec::new(),
        }
    }

    fn context(&mut self) -> Context<'_> {
        Context {
            b: &mut self.b,
            signature: &self.body.signature,
            fenced: self.usage.fenced,
            may_stray: self.may_stray,
        }
    }

    /// The one variable of this storage and element type.
    fn outside(&mut self, storage: Storage, element: Ty, name: &str) -> VariableId {
        self.b.outside(storage, element, &name.to_lowercase())
    }

    fn length(&mut self, length: &Length) -> Num {
        match length {
            Length::Value(value) => self.scalar(*value),
            _ => self.context().length(length),
        }
    }

    /// The type of the numbers that stand for `value`.
    fn held_as(&self, value: ValueId) -> Scalar {
        self.body.scalar(value).held_as()
    }
}
