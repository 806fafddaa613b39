//! The typed tree: blocks of immutable values, with every call expanded in place.
//!
//! A value is a scalar, vector, matrix or tile, and is seen only in the block that makes it. Structs and
//! arrays are always in places, and whatever leaves a block goes through a local.

use crate::builtins::Primitive;
use crate::infer::{Inference, Var};
use crate::signature::Signature;
use crate::types::{Length, Shape, Type};
use crate::warning::Warnings;
use crate::{Float, Form, LibraryId, Span};
use clsl_ir::{Scalar, Style};
use std::collections::BTreeSet;
use std::rc::Rc;

pub use crate::types::ValueId;

/// An index into [`Body::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalId(pub u32);
/// An index into [`Body::origins`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OriginId(pub u32);
/// Names a [`Statement::Block`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockId(pub u32);

/// One definition, elaborated.
pub struct Tree {
    pub body: Body,
    pub statements: Vec<Statement>,
}

/// The tables that a shader's statements refer to.
#[derive(Default)]
pub struct Body {
    pub signature: Signature,
    pub types: Inference,
    pub values: Vec<Type>,
    pub locals: Vec<Local>,
    pub origins: Vec<Origin>,
    pub messages: Vec<Printout>,
    pub labels: u32,
    /// The calls that copy an argument, each after those inside it.
    pub expansions: Vec<Expansion>,
    /// The values whose type `the` states.
    pub stated_values: Vec<ValueId>,
    /// The types that are 64 bits wide only to keep the value of literals under a conversion.
    pub widened: Vec<Var>,
    /// Where other libraries' macros are called, which is the span of all that they make.
    pub imported_macro_calls: BTreeSet<Span>,
    /// The arguments that are passed after `&inout`.
    pub lent_arguments: BTreeSet<Span>,
    /// The blocks that have to do with derivatives, each with its form. Nothing exits from one.
    pub derivations: Vec<(BlockId, OriginId, Derivation)>,
    /// The loops that are declared `max-turns`.
    pub turn_limits: Vec<(OriginId, Length)>,
}

/// Names one derivative: the number of its block, or [`WHOLE_SHADER`].
pub type PassId = u32;
/// The derivative that the option `:differentiate` asks for.
pub const WHOLE_SHADER: PassId = u32::MAX;

/// What a block is to `derive`. Each place is a whole local.
#[derive(Clone)]
pub enum Derivation {
    /// The block is a function from `input` to `result`, whose derivative is to go in `output`.
    Request {
        input: Place,
        /// With none, the derivative is the gradient.
        direction: Option<Place>,
        result: Place,
        wants_result: bool,
        output: Place,
    },
    /// The block works out a change, for one derivative, from those that are in `changes`.
    Rule { pass: PassId, changes: Vec<LocalId> },
}

/// A call of a function, expanded in place.
pub struct Expansion {
    pub definition: Form,
    /// The call. The origins of its body follow, up to `end`.
    pub origin: OriginId,
    pub end: OriginId,
    /// The first local that its body makes.
    pub first_local: LocalId,
    pub arguments: Vec<Passed>,
    /// The numbers that it gives to its caller.
    pub results: Vec<ValueId>,
}

/// How an argument reaches its parameter.
pub enum Passed {
    /// The parameter is this local, which starts as a copy of that form's value.
    Copy(LocalId, Form),
    /// The parameter is another name for a whole array, or for a whole variable after `&inout`.
    Reference(Root),
    /// A function, an image, or a name for a part of a variable.
    Other,
}

/// A form, in one expansion of the function that holds it.
#[derive(Clone)]
pub struct Origin {
    pub form: Form,
    /// The call that is being expanded.
    pub caller: Option<OriginId>,
    /// The innermost macro whose expansion holds the form.
    pub within: Option<Rc<str>>,
    /// The warnings that a declaration around it, or around a call that leads to it, allows.
    pub allowed: Warnings,
}

pub struct Local {
    /// Empty for a temporary.
    pub name: Rc<str>,
    pub ty: Type,
    /// Whether it holds a copy of something that Lisp would have shared.
    pub is_copy: bool,
    /// Whether an index that is not a literal is used on it.
    pub is_indexed: bool,
    /// Whether anything is written to it after its first value.
    pub is_assigned: bool,
    /// Why it may not be written, as the end of a sentence that starts with its name.
    pub frozen: Option<&'static str>,
    pub typing: Typing,
    /// What it holds, if it is a use of a `defconstant`. No statement then writes to it.
    pub table: Option<Rc<Table>>,
}

/// The numbers of a `defconstant` that is an array or a struct, at one scalar type.
pub struct Table {
    /// The bits of the scalars in each of its type's [leaves](Type::leaves).
    pub leaves: Vec<Vec<u64>>,
}

/// Where a local's scalar type comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// From its first value.
    Given,
    /// From its uses, since it starts as a literal.
    Inferred,
    /// From a declaration, or from `the`.
    Stated,
}

pub enum Statement {
    Do(TreeInstruction),
    If {
        test: ValueId,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
        origin: OriginId,
    },
    Block {
        label: BlockId,
        body: Vec<Statement>,
    },
    /// Goes round until an exit from some block around it.
    Loop {
        body: Vec<Statement>,
        unroll: Option<Unroll>,
        origin: OriginId,
    },
    Exit {
        label: BlockId,
        kind: ExitKind,
        origin: OriginId,
    },
}

/// What an exit was in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// The end of an arm of `cond` or `case`.
    Arm,
    /// A loop's own test.
    LoopEnd,
    /// `return` or `return-from`.
    Return,
}

/// A request to unroll a loop.
#[derive(Default)]
pub struct Unroll {
    /// The variables that the loop steps, which are constant in each turn if they start so.
    pub counters: Vec<LocalId>,
    /// The start, limit and step of each that counts.
    pub ranges: Vec<[ValueId; 3]>,
}

#[derive(Clone)]
pub struct TreeInstruction {
    pub op: TreeOp,
    pub results: Vec<ValueId>,
    pub origin: OriginId,
}

#[derive(Clone)]
pub enum TreeOp {
    Literal(Literal),
    /// The `&constant` with this id.
    Constant(u32),
    Length(Length),
    /// The stage input at this location.
    Input(u32),
    /// A vertex's position and varyings, or a fragment's colour.
    Output(Vec<ValueId>),
    Primitive {
        row: &'static Primitive,
        operands: Vec<ValueId>,
        modes: Modes,
    },
    /// A value made of components of others.
    Gather(Vec<(ValueId, u32)>),
    /// `for_update` marks the read that `incf` and its like make of what they write.
    Load {
        place: Place,
        for_update: bool,
    },
    /// `initial` marks a variable's first value, which all that can see the variable have run.
    Write {
        place: Place,
        source: WriteSource,
        initial: bool,
    },
    /// `workgroup-uniform-load`: a copy between two barriers.
    UniformCopy {
        to: Place,
        from: Place,
    },
    Atomic {
        kind: AtomicKind,
        place: Place,
        operands: Vec<ValueId>,
        order: Order,
    },
    /// `place` is the array of a load or a store, or the local that a map's result goes to.
    Tile {
        op: TileOp,
        operands: Vec<ValueId>,
        place: Option<Place>,
    },
    /// A `format`, or a failed `assert`: an index into [`Body::messages`].
    Report(u32),
    /// A test that is known to hold, for leaving out range checks.
    Assume(ValueId),
}

#[derive(Clone)]
pub enum TileOp {
    /// From a row and a column.
    Load,
    /// At a row and a column, of a tile.
    Store,
    /// Of two factors, and the sums to add to.
    Multiply,
    /// Along this axis, of a tile whose elements have 32 bits.
    Reduce(Reduction, usize),
    Transpose,
    /// The test of a *map*: a branch whose first arm runs for each element of a tile of this shape.
    /// The next four stand only in its arms.
    Each([Length; 2]),
    /// Of a tile, which is broadcast.
    Element,
    /// The element's row or column.
    Index(usize),
    /// Whether this is the one invocation, of any that have the element, that may do more than compute.
    Owns,
    /// Ends the first arm with the result's element. With no operand it is all of the second.
    Yield,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Product,
    Max,
    Min,
}

impl Reduction {
    /// The one that repeats the primitive of this name.
    pub fn named(name: &str) -> Option<Reduction> {
        use Reduction::*;
        let all = [("+", Sum), ("*", Product), ("MAX", Max), ("MIN", Min)];
        all.into_iter().find(|(own, _)| *own == name).map(|(_, reduction)| reduction)
    }
}

/// What a write stores.
#[derive(Clone)]
pub enum WriteSource {
    Value(ValueId),
    /// A copy of a struct or array.
    Place(Place),
    /// The same value, or with none zero, in every element.
    Fill(Option<ValueId>),
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Bool(bool),
    Integer(i128),
    Float(Float),
    /// The least value of the type; for floats, negative infinity.
    Least,
    /// The greatest value of the type; for floats, infinity.
    Greatest,
}

/// The declarations that reach through calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Modes {
    pub precise: bool,
    pub allows_non_uniform: bool,
    pub allows_out_of_range: bool,
    pub allows_lone_lanes: bool,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Step>,
    pub ty: Type,
}

/// The variable that a place is in. All but `Local` index lists in the [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    Local(LocalId),
    Shared(u32),
    Buffer(u32),
    Uniform(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Field(u32),
    /// An element, column or component that is known to be in range.
    Fixed(u32),
    Index {
        index: ValueId,
        checked: bool,
        /// Whether the shader says that it means to go out of range.
        may_stray: bool,
    },
    /// `vref`: neighbouring scalars of an array, as a vector.
    Window {
        index: ValueId,
        width: u32,
        checked: bool,
        may_stray: bool,
    },
    /// `subseq`: a part of an array, by two `:uint`s that keep it within the whole.
    Part {
        start: ValueId,
        length: ValueId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicKind {
    Load,
    Store,
    Exchange,
    /// Its operands are the expected value and the new one.
    CompareAndSwap,
    Add,
    Subtract,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    pub acquires: bool,
    pub releases: bool,
}

#[derive(Clone)]
pub struct Printout {
    pub is_failure: bool,
    pub parts: Vec<PrintoutPart>,
    pub origin: OriginId,
}

#[derive(Clone)]
pub enum PrintoutPart {
    Text(String),
    Value(ValueId, Style),
}

impl Body {
    /// The whole of a new local, which has no name.
    pub fn add_local(&mut self, ty: Type) -> Place {
        let root = Root::Local(LocalId(self.locals.len() as u32));
        self.locals.push(Local {
            name: "".into(),
            ty: ty.clone(),
            is_copy: false,
            is_indexed: false,
            is_assigned: false,
            frozen: None,
            table: None,
            typing: Typing::Given,
        });
        Place { root, path: Vec::new(), ty }
    }

    /// The scalar variable and shape of a value that is no image.
    pub fn number(&self, value: ValueId) -> (Var, Shape) {
        self.values[value.0 as usize].number().unwrap_or((Scalar::Bool.into(), Shape::vector(0)))
    }

    pub fn scalar(&self, value: ValueId) -> Scalar {
        let own = self.values[value.0 as usize].innermost_number();
        own.map_or(Scalar::Bool, |var| self.types.scalar(var))
    }

    pub fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }

    pub fn origin(&self, id: OriginId) -> &Origin {
        &self.origins[id.0 as usize]
    }

    /// Whether `form` is the root library's own code, and not what an import's macro made for it.
    pub fn is_own(&self, form: &Form) -> bool {
        form.span.library == LibraryId::ROOT
            && !(form.made_by.is_some() && self.imported_macro_calls.contains(&form.span))
    }

    /// `id`, then the calls that lead to it, innermost first.
    pub fn chain(&self, id: OriginId) -> impl Iterator<Item = OriginId> {
        std::iter::successors(Some(id), |id| self.origin(*id).caller)
    }

    /// The innermost form that leads to `id` and is not a built-in's.
    pub fn written(&self, id: OriginId) -> OriginId {
        let is_written = |id: &OriginId| self.origin(*id).form.span.library != LibraryId::PRELUDE;
        self.chain(id).find(is_written).unwrap_or(id)
    }

    /// The name and type of a whole variable.
    pub fn root(&self, root: Root) -> (&str, &Type) {
        let variable = match root {
            Root::Local(id) => return (&self.local(id).name, &self.local(id).ty),
            Root::Shared(index) => &self.signature.shared[index as usize],
            Root::Buffer(index) => &self.signature.bindings[index as usize].variable,
            Root::Uniform(index) => &self.signature.uniforms[index as usize].0,
        };
        (&variable.name, &variable.ty)
    }
}

impl Table {
    /// Of a value of `ty` whose scalars, in the order of its bytes, have these bits.
    pub fn new(ty: &Type, mut bits: &[u64]) -> Table {
        fn deal(ty: &Type, bits: &mut &[u64], leaves: &mut [Vec<u64>]) {
            match ty {
                Type::Struct(definition) => definition.fields.iter().for_each(|field| {
                    deal(&field.ty, bits, &mut leaves[field.first_leaf as usize..])
                }),
                Type::Array(array) if array.element.innermost_number().is_none() => {
                    (0..array.length.least()).for_each(|_| deal(&array.element, bits, leaves))
                }
                _ => {
                    let (own, rest) = bits.split_at(ty.scalar_count() as usize);
                    leaves[0].extend(own);
                    *bits = rest;
                }
            }
        }
        let mut leaves = vec![Vec::new(); ty.leaf_count() as usize];
        deal(ty, &mut bits, &mut leaves);
        Table { leaves }
    }
}

impl Step {
    /// The values that decide where it leads.
    pub fn values(self) -> impl Iterator<Item = ValueId> {
        let values = match self {
            Step::Index { index, .. } | Step::Window { index, .. } => [Some(index), None],
            Step::Part { start, length } => [Some(start), Some(length)],
            Step::Field(_) | Step::Fixed(_) => [None, None],
        };
        values.into_iter().flatten()
    }
}

impl Place {
    /// The local that it is in.
    pub fn local(&self) -> Option<LocalId> {
        if let Root::Local(local) = self.root { Some(local) } else { None }
    }

    /// One component of a vector.
    pub fn component(&self, index: u32) -> Place {
        self.step(
            Step::Fixed(index),
            self.ty.element().map_or(self.ty.clone(), |(element, _)| element),
        )
    }

    pub fn step(&self, step: Step, ty: Type) -> Place {
        let mut path = self.path.clone();
        path.push(step);
        Place { root: self.root, path, ty }
    }
}

impl TreeOp {
    /// The values that it uses, with the indices of its places.
    pub fn operands(&self) -> Vec<ValueId> {
        let mut values = match self {
            TreeOp::Output(values) => values.clone(),
            TreeOp::Length(Length::Value(value)) => vec![*value],
            TreeOp::Primitive { operands, .. }
            | TreeOp::Atomic { operands, .. }
            | TreeOp::Tile { operands, .. } => operands.clone(),
            TreeOp::Gather(parts) => parts.iter().map(|(value, _)| *value).collect(),
            TreeOp::Write {
                source: WriteSource::Value(value) | WriteSource::Fill(Some(value)),
                ..
            } => {
                vec![*value]
            }
            _ => Vec::new(),
        };
        for step in self.read().into_iter().chain(self.written()).flat_map(|place| &place.path) {
            values.extend(step.values());
        }
        values
    }

    /// The place that it may change.
    pub fn written(&self) -> Option<&Place> {
        match self {
            TreeOp::Write { place, .. } | TreeOp::UniformCopy { to: place, .. } => Some(place),
            TreeOp::Atomic { kind, place, .. } if *kind != AtomicKind::Load => Some(place),
            TreeOp::Tile { op: TileOp::Store | TileOp::Yield, place, .. } => place.as_ref(),
            _ => None,
        }
    }

    /// The place whose contents it uses.
    pub fn read(&self) -> Option<&Place> {
        match self {
            TreeOp::Load { place, .. }
            | TreeOp::Write { source: WriteSource::Place(place), .. } => Some(place),
            TreeOp::UniformCopy { from: place, .. } => Some(place),
            TreeOp::Atomic { kind, place, .. } if *kind != AtomicKind::Store => Some(place),
            TreeOp::Tile { op: TileOp::Load, place, .. } => place.as_ref(),
            _ => None,
        }
    }
}

/// Visits every instruction, in source order.
pub fn each_instruction<'a>(
    statements: &'a [Statement],
    visit: &mut impl FnMut(&'a TreeInstruction),
) {
    for statement in statements {
        match statement {
            Statement::Do(instruction) => visit(instruction),
            Statement::If { then, otherwise, .. } => {
                each_instruction(then, visit);
                each_instruction(otherwise, visit);
            }
            Statement::Block { body, .. } | Statement::Loop { body, .. } => {
                each_instruction(body, visit)
            }
            Statement::Exit { .. } => {}
        }
    }
}
