//! The primitives: one row each, holding all that the compiler and the manual know of it.
//!
//! What can be composed of them is in `prelude.lisp`. The device features that a row needs are not
//! listed, since they are read off the instructions. A name that starts with `%` is not
//! for users.

/// A table of rows, each `"NAME" "arguments" "doc" call class [parameters] -> [results], behaviour, lowering;`.
/// A row that gives floats has its [`Derivative`] after its lowering.
macro_rules! primitives {
    ($($name:literal $arguments:literal $doc:literal
       $call:expr, $class:ident [$($parameter:expr),*] -> [$($result:expr),*], $behaviour:expr, $lowering:expr
       $(, $derivative:expr)?;)*) => {
        pub const ROWS: &[$crate::builtins::Primitive] = {
            #[allow(unused_imports, reason = "each table needs only some")]
            use $crate::{builtins::{Arity::*, Derivative::*, Lowering::*, Slot::*, *}, infer::Class};
            &[$(Primitive {
                name: $name,
                arguments: $arguments,
                doc: $doc,
                call: $call,
                class: Class::$class,
                parameters: &[$($parameter),*],
                results: &[$($result),*],
                behaviour: $behaviour,
                lowering: $lowering,
                derivative: [$($derivative,)? Unknown][0],
            }),*]
        };
    };
}

mod arithmetic;
mod bits;
mod context;
mod conversion;
mod derivative;
mod division;
mod exponential;
mod float;
mod geometry;
mod graphics;
mod invocation;
mod long_division;
mod real;
mod remainder;
mod subgroup;
mod textures;

pub use context::{Context, Operand};
pub use conversion::rounded_to_bfloat;
pub use derivative::{Derivative, FLAT, REMAINDER, SAME};
pub use textures::{ANY_TEXTURE, Textures};

use crate::infer::Class;
use clsl_ir::{Builder, Num};
use clsl_ir::{Memory, Scalar, Stage};

/// Each table, under its heading in the manual.
pub const TABLES: &[(&str, &[Primitive])] = &[
    ("Arithmetic and tests", arithmetic::ROWS),
    ("Invocations and barriers", invocation::ROWS),
    ("Rounding and division", division::ROWS),
    ("Bits", bits::ROWS),
    ("Conversions", conversion::ROWS),
    ("Float functions", float::ROWS),
    ("Vectors and matrices", geometry::ROWS),
    ("Derivatives", derivative::ROWS),
    ("Subgroups", subgroup::ROWS),
    ("Images and graphics", graphics::ROWS),
    ("Textures", textures::ROWS),
];

pub fn find(name: &str) -> Option<&'static Primitive> {
    for (_, rows) in TABLES {
        for row in *rows {
            if row.name.len() == name.len() && row.name == name {
                return Some(row);
            }
        }
    }
    None
}

pub struct Primitive {
    pub name: &'static str,
    pub arguments: &'static str,
    pub doc: &'static str,
    pub call: Arity,
    /// The types that the signature's one scalar, T, may be.
    pub class: Class,
    pub parameters: &'static [Slot],
    pub results: &'static [Slot],
    pub behaviour: Behaviour,
    pub lowering: Lowering,
    pub derivative: Derivative,
}

/// How a call's arguments meet the parameters.
#[derive(Clone, Copy)]
pub enum Arity {
    /// One each.
    Fixed,
    /// One each; with one fewer, the call means this other row.
    Or(&'static str),
    /// One each, but a struct or a small array may stand for each `Broad` or `Cells`, and is taken number by number.
    Deep,
    /// Combined from the left. None give this literal, if any, and one alone means this row.
    Fold(Option<i128>, &'static str),
    /// Each with the next, and all must hold.
    Chain,
    /// Each with every other, and all must hold.
    Pairs,
}

/// The type of a parameter or result. "Broad" is the widest shape among the broad parameters, with
/// which a scalar goes component by component.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    /// A broad scalar or vector of T.
    Broad,
    /// As `Broad`, or a matrix.
    Cells,
    /// As `Cells`, but a matrix by a matrix or vector means `%MATRIX-PRODUCT`.
    Factor,
    /// As `Cells`, and not unsigned unless the result is `ash`'s count.
    Negated,
    /// Broad, of its own scalar.
    BroadOf(Class),
    /// As `BroadOf` integers, and it may be a negated unsigned value.
    ShiftCount,
    /// Broad: of integers, or of T if T is a float.
    Exponent,
    /// Broad, of T; a literal takes this type if it can.
    Converted(Scalar),
    /// As `Broad`, for a result that is another number at each width of T.
    Bits,
    /// The result of rounding: broad, of T if T is an integer and else of `:int`.
    Rounded,
    /// A scalar or vector of T, of just the broad shape.
    Alike,
    /// As `Alike`, for a result that a zero operand leaves unspecified.
    Direction,
    /// A scalar or vector of any numbers, whose shape is its own.
    Bytes,
    /// A scalar of T.
    One,
    /// A scalar of its own type.
    OneOf(Class),
    /// A scalar or vector of this type and width.
    Exactly(Scalar, u32),
    /// A vector of T with this width.
    Wide(u32),
    /// A `(byte size position)`, which is two integer operands.
    Byte,
    /// Any matrix.
    Matrix,
    /// A matrix with as many rows as columns.
    Square,
    /// The first operand's type, turned over.
    Transposed,
    /// The type of the product of two operands.
    Product,
    /// The first operand's type.
    First,
    /// A storage image that allows reading, or writing, or that need allow neither.
    Image {
        reads: bool,
        writes: bool,
    },
    Texture(Textures),
    /// A vector of T that names a point of the texture.
    Point,
    /// A vector of T that says how such a point changes, but for its layer.
    Gradient,
    /// The texture's size, a vector of `:uint`.
    Size,
    /// An integer vector with one component for each of the image's axes; as a result, of `:uint`.
    Coordinate,
    Texel,
}

/// What a primitive means for the checks.
#[derive(Clone, Copy, PartialEq)]
pub struct Behaviour {
    pub stages: &'static [Stage],
    pub effect: Effect,
    pub needs: Needs,
    pub gives: Gives,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    None,
    /// It works with other invocations, so all of a workgroup's must run.
    Cooperates,
    /// It orders these kinds of memory.
    Fences(Memory),
    WritesImage,
    Discards,
}

/// The control flow that a primitive must stand in.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Nothing,
    /// Uniform in the workgroup, whatever is declared.
    Workgroup,
    /// Uniform in the subgroup.
    Subgroup,
    /// As `Subgroup`, with a second operand that is uniform there too.
    SubgroupAndLane,
    /// Uniform among neighbouring pixels.
    Derivatives,
}

/// How uniform a primitive's result is.
#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    /// As uniform as its operands.
    Operands,
    Varying,
    /// Uniform along each axis where the workgroup's size is 1.
    VaryingByAxis,
    /// Uniform in each subgroup.
    PerSubgroup,
    /// Uniform in each subgroup, in control flow that is.
    Collective,
    /// As uniform as its operands, unless the shader writes the image.
    Texel,
}

#[derive(Clone, Copy)]
pub enum Lowering {
    /// For each component, from the operands' and the result's type.
    Each(fn(&mut Builder, &[Num], Scalar) -> Num),
    /// As `Each`, for a value that may be unspecified, whose form the checked device must name.
    Partial(fn(&mut Builder, &[Num], Scalar) -> Num),
    /// As `Each`, with two results.
    Pair(fn(&mut Builder, &[Num], Scalar) -> (Num, Num)),
    /// From whole operands.
    Whole(fn(&mut Context, &[Operand]) -> Vec<Num>),
}

const ANY_STAGE: &[Stage] = &[Stage::Compute, Stage::Vertex, Stage::Fragment];
const COMPUTE: &[Stage] = &[Stage::Compute];

pub const PURE: Behaviour = behaviour(ANY_STAGE, Effect::None, Needs::Nothing, Gives::Operands);

const fn behaviour(
    stages: &'static [Stage],
    effect: Effect,
    needs: Needs,
    gives: Gives,
) -> Behaviour {
    Behaviour { stages, effect, needs, gives }
}

impl Primitive {
    /// Whether a device's report could name it.
    pub fn is_reported(&self) -> bool {
        let Behaviour { effect, needs, gives, .. } = self.behaviour;
        matches!(self.lowering, Lowering::Partial(_))
            || self.results == [Slot::Direction]
            || effect != Effect::None
            || needs != Needs::Nothing
            || gives == Gives::Texel
    }

    /// Whether each number that it gives is one that it was given, or a literal, but for its sign.
    pub fn only_moves(&self) -> bool {
        matches!(self.call, Arity::Deep)
            || matches!(self.name, "MIN" | "MAX" | "ABS" | "%NEGATE" | "%NUMBER" | "%REGROUPED")
    }

    /// Whether each component of its result depends on that component of the operands alone.
    pub fn is_by_component(&self) -> bool {
        !matches!(self.lowering, Lowering::Whole(_))
    }
}
