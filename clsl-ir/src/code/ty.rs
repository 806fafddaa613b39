//! The types of values.

use crate::interface::Scalar;
use std::fmt;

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
    /// An integer of an image or a stage's interface, where drivers want the sign in the type.
    Signed,
    Float,
    /// A matrix that a workgroup holds, whose type and shape follow from what made it.
    Tile,
    /// This and the next three are *fragments*, which a subgroup holds, and whose shapes are the
    /// program's [`MatrixUnit`](crate::MatrixUnit)'s. This one is the left factor of a product.
    Left,
    Right,
    /// The result of a product.
    Sums,
    /// The same, with the type of the factors.
    NarrowSums,
}

/// The kinds that are no numbers, and how each is spelt.
pub const MATRIX_KINDS: [(Kind, &str); 5] = [
    (Kind::Tile, "tile"),
    (Kind::Left, "left"),
    (Kind::Right, "right"),
    (Kind::Sums, "sums"),
    (Kind::NarrowSums, "narrow-sums"),
];

impl Ty {
    pub const BOOL: Ty = Ty { kind: Kind::Bool, bits: 1, width: 1 };
    pub const WORD: Ty = Ty { kind: Kind::Int, bits: 32, width: 1 };
    pub const TILE: Ty = Ty::matrix(Kind::Tile);

    /// The type of one of the [`MATRIX_KINDS`].
    pub const fn matrix(kind: Kind) -> Ty {
        Ty { kind, ..Ty::WORD }
    }

    pub fn is_fragment(self) -> bool {
        self.kind > Kind::Tile
    }

    pub fn with_width(self, width: u32) -> Ty {
        Ty { width: width as u8, ..self }
    }

    /// The integer type with as many bits and components.
    pub fn as_integer(self) -> Ty {
        Ty { kind: Kind::Int, ..self }
    }

    /// All of one scalar's bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The bytes of one component in memory, where a bool takes a word.
    pub fn scalar_bytes(self) -> u32 {
        if self.kind == Kind::Bool { 4 } else { u32::from(self.bits / 8) }
    }

    pub fn bytes(self) -> u32 {
        self.scalar_bytes() * u32::from(self.width)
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
        Ty { kind, bits: scalar.held_as().bits(), width: 1 }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Bool => write!(formatter, "bool")?,
            Kind::Int => write!(formatter, "i{}", self.bits)?,
            Kind::Signed => write!(formatter, "s{}", self.bits)?,
            Kind::Float => write!(formatter, "f{}", self.bits)?,
            kind => formatter.write_str(MATRIX_KINDS[kind as usize - Kind::Tile as usize].1)?,
        }
        if self.width > 1 { write!(formatter, "x{}", self.width) } else { Ok(()) }
    }
}
