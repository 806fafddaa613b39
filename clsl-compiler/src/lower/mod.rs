//! Turns the checked IR into machine code, once for each module.

mod address;
mod atomic;
mod buffer;
mod constant;
mod inputs;
mod memory;
mod module;
mod report;
mod statement;
mod unroll;
mod variable;

pub use constant::{Evaluated, evaluate};
pub use inputs::Input;
pub use module::lower_shader;

use crate::check::{Fault, Usage};
use crate::machine::{self, Build, Builder, Num, Storage, VariableId};
use crate::tree::{Body, OriginId};
use crate::types::{Length, Shape};
use clsl_ir::Scalar;
use std::collections::BTreeMap;

/// Which of a shader's modules is being made.
#[derive(Clone, Copy, Default)]
pub struct Target {
    /// Whether it has the hidden inputs of clsl's own devices.
    pub is_hosted: bool,
    pub has_push_constants: bool,
    /// Whether it uses the device's own float atomics.
    pub native_add: bool,
    pub native_min_max: bool,
}

/// An operand of a built-in.
pub struct Operand {
    /// Its scalars, by columns.
    pub parts: Vec<Num>,
    pub shape: Shape,
    /// For an image, its index among the bindings.
    pub image: u32,
}

/// The state of one lowering.
pub struct Lowerer<'a> {
    pub b: Builder,
    pub body: &'a Body,
    pub usage: &'a Usage,
    target: Target,
    /// Gives the index of a form among the program's sites.
    sites: Option<&'a mut dyn FnMut(OriginId) -> u32>,
    /// The first value, local and label of the statements being lowered, where these three tables start.
    first: Marks,
    values: Vec<Vec<Num>>,
    locals: Vec<Option<variable::Leaves>>,
    labels: Vec<machine::Label>,
    shared: Vec<Option<variable::Leaves>>,
    /// The shared arrays met so far, and whether each must be zeroed.
    touched: Vec<(VariableId, bool)>,
    /// The variables that stand for the world outside.
    outside: Vec<VariableId>,
    inputs: BTreeMap<Input, Vec<Num>>,
    /// The most scalars in a local that is kept as separate scalars, and in a copy made without a loop.
    split_limit: u64,
    reach: Reach,
    /// Whether the innermost loop has an exit that is settled when the pipeline is built.
    has_static_exit: bool,
    /// Of the innermost loop's body so far.
    copies: unroll::Copies,
    faults: Vec<Fault>,
}

/// The sizes of a body's tables at some moment.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub values: usize,
    pub locals: usize,
    pub labels: usize,
}

/// Which of a workgroup's invocations surely run this point, once.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    First,
    Unknown,
}

impl Marks {
    pub fn of(body: &Body) -> Marks {
        Marks { values: body.values.len(), locals: body.locals.len(), labels: body.labels as usize }
    }
}

impl Build for Lowerer<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.b
    }
}

impl<'a> Lowerer<'a> {
    fn new(body: &'a Body, usage: &'a Usage, target: Target, first: Marks) -> Lowerer<'a> {
        Lowerer {
            b: Builder::default(),
            body,
            usage,
            target,
            sites: None,
            first,
            values: vec![Vec::new(); body.values.len() - first.values],
            locals: vec![None; body.locals.len() - first.locals],
            labels: vec![machine::Label(0); body.labels as usize - first.labels],
            shared: vec![None; body.signature.shared.len()],
            touched: Vec::new(),
            outside: Vec::new(),
            inputs: BTreeMap::new(),
            split_limit: 64,
            reach: Reach::All,
            has_static_exit: false,
            copies: unroll::Copies::ONE,
            faults: Vec::new(),
        }
    }

    /// The one variable of this storage and element type.
    pub fn outside(&mut self, storage: Storage, element: machine::Ty, name: &str) -> VariableId {
        let is_same = |id: &&VariableId| {
            let variable = self.b.variable(**id);
            variable.storage == storage && variable.element == element
        };
        if let Some(id) = self.outside.iter().find(is_same) {
            return *id;
        }
        let length = matches!(storage, Storage::Uniform | Storage::PushConstant).then(|| {
            let words = self.first_uniform_word() + self.body.signature.uniform_bytes / 4;
            self.b.uint(words).id
        });
        let id = self.b.add_variable(machine::Variable {
            storage,
            element,
            length,
            name: name.to_lowercase(),
        });
        self.outside.push(id);
        id
    }

    fn length(&mut self, length: &Length) -> Num {
        match length {
            Length::Fixed(length) => self.b.uint(*length),
            Length::Specialized(formula) => {
                Num { id: self.b.evaluate(formula), scalar: Scalar::Uint }
            }
            Length::Bound(binding) => self.input(Input::BufferLength(*binding))[0],
            Length::Any => unreachable!("a parameter takes its argument's length"),
        }
    }

    /// A scope or a set of memory semantics, as an operand.
    pub fn word(&mut self, word: u32) -> machine::Operand {
        machine::Operand::Id(self.b.uint(word).id)
    }
}
