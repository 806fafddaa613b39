//! Machine code: SPIR-V's own instructions on scalars, still in a tree.
//!
//! It knows nothing of Lisp. Its [`Builder`] folds and simplifies as it goes, so a built-in's
//! lowering is also its constant folding.

mod arithmetic;
mod builder;
mod control;
mod facts;
mod fold;
mod formula;
mod prune;
mod rehearse;
mod simplify;
mod structure;

pub use arithmetic::{Num, by_type};
pub use builder::Builder;
pub use control::Build;
pub use fold::{float_bits, float_value, signed_value};
pub use formula::Formula;
pub use rehearse::Counter;

use clsl_ir::Scalar;
use rspirv::spirv::{BuiltIn, GlslStd450Op, Op};

/// An index into [`Function::definitions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);
/// An index into [`Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariableId(pub u32);
/// Names a block or a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty {
    pub kind: Kind,
    pub bits: u8,
    /// 1 for a scalar.
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Bool,
    /// An integer whose sign is up to each instruction.
    Int,
    /// An integer of an image or a stage's interface, where Vulkan wants the sign in the type.
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Core(Op),
    Glsl(GlslStd450Op),
    /// The high word of an unsigned product.
    MulHigh,
}

/// A whole shader.
pub struct Function {
    pub definitions: Vec<Definition>,
    pub variables: Vec<Variable>,
    pub body: Vec<Node>,
}

pub struct Definition {
    pub ty: Ty,
    pub meaning: Meaning,
    /// Whether it is known once the pipeline is built and its loops are unrolled.
    pub is_static: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// These bits, zero-extended.
    Constant(u64),
    /// The specialization constant with this id.
    Parameter(u32),
    /// An operation on constants and parameters, done when the pipeline is built.
    Specialized(Op, Vec<Id>),
    /// The result of an instruction that depends on these values alone.
    Pure(Opcode, Vec<Id>),
    /// The result of any other instruction.
    Opaque,
}

pub struct Variable {
    pub storage: Storage,
    pub element: Ty,
    /// A constant or specialized count of elements, unless it is one value or a buffer.
    pub length: Option<Id>,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Shared,
    /// One view of the buffer at a binding.
    Buffer(u32),
    /// The image or texture at a binding.
    Image(u32),
    Uniform,
    PushConstant,
    BuiltIn(BuiltIn),
    Input(u32),
    Output(u32),
}

pub enum Node {
    Do(Instruction),
    If {
        test: Id,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    /// Gone from a finished function.
    Block {
        label: Label,
        body: Vec<Node>,
    },
    Loop {
        label: Label,
        body: Vec<Node>,
        unroll: bool,
        site: Option<u32>,
    },
    /// In a finished function, from the innermost loop.
    Exit(Label),
    Return,
}

pub struct Instruction {
    pub opcode: Opcode,
    pub result: Option<Id>,
    /// What it accesses, which comes before its operands.
    pub target: Option<Pointer>,
    pub operands: Vec<Operand>,
    /// Whether it must stay though its result is unused.
    pub has_effect: bool,
    pub precise: bool,
    pub site: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub variable: VariableId,
    pub element: Option<Id>,
    pub component: Option<Id>,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Id(Id),
    Literal(u32),
}

impl Ty {
    pub const BOOL: Ty = Ty { kind: Kind::Bool, bits: 1, width: 1 };
    pub const WORD: Ty = Ty { kind: Kind::Int, bits: 32, width: 1 };

    pub fn with_width(self, width: u32) -> Ty {
        Ty { width: width as u8, ..self }
    }

    /// All of one scalar's bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The type that an image or a stage's interface gives `scalar`.
    pub fn with_sign(scalar: Scalar) -> Ty {
        let ty = Ty::from(scalar);
        if scalar.is_signed() { Ty { kind: Kind::Signed, ..ty } } else { ty }
    }
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Ty {
        if scalar == Scalar::Bool {
            return Ty::BOOL;
        }
        let kind = if scalar.is_float() { Kind::Float } else { Kind::Int };
        Ty { kind, bits: scalar.size() as u8 * 8, width: 1 }
    }
}

impl From<VariableId> for Pointer {
    fn from(variable: VariableId) -> Pointer {
        Pointer { variable, element: None, component: None }
    }
}

impl VariableId {
    pub fn at(self, element: Id) -> Pointer {
        Pointer { variable: self, element: Some(element), component: None }
    }
}

impl Instruction {
    /// Visits each value that it uses.
    pub fn each_input(&self, visit: &mut impl FnMut(Id)) {
        if let Some(pointer) = &self.target {
            if let Some(id) = pointer.element {
                visit(id);
            }
            if let Some(id) = pointer.component {
                visit(id);
            }
        }
        for operand in &self.operands {
            if let Operand::Id(id) = operand {
                visit(*id);
            }
        }
    }
}
