use nanoserde::{DeBin, SerBin};

/// A number type, or `:bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the clsl type of the same name")]
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
    Int64,
    Uint64,
    Double,
    Half,
    Int8,
    Uint8,
    Int16,
    Uint16,
    Bfloat16,
}

impl Scalar {
    /// Every scalar type, in the order of their discriminants.
    pub const ALL: [Scalar; 13] = {
        use Scalar::*;
        [Bool, Int, Uint, Float, Int64, Uint64, Double, Half, Int8, Uint8, Int16, Uint16, Bfloat16]
    };

    /// The type's keyword, in upper case and without its colon.
    pub fn name(self) -> &'static str {
        match self {
            Scalar::Bool => "BOOL",
            Scalar::Int => "INT",
            Scalar::Uint => "UINT",
            Scalar::Float => "FLOAT",
            Scalar::Int64 => "INT64",
            Scalar::Uint64 => "UINT64",
            Scalar::Double => "DOUBLE",
            Scalar::Half => "HALF",
            Scalar::Int8 => "INT8",
            Scalar::Uint8 => "UINT8",
            Scalar::Int16 => "INT16",
            Scalar::Uint16 => "UINT16",
            Scalar::Bfloat16 => "BFLOAT16",
        }
    }

    /// Its size and alignment in bytes. A `:bool` takes a whole word, holding 0 or 1.
    pub fn size(self) -> u32 {
        match self {
            Scalar::Int8 | Scalar::Uint8 => 1,
            Scalar::Half | Scalar::Bfloat16 | Scalar::Int16 | Scalar::Uint16 => 2,
            Scalar::Bool | Scalar::Int | Scalar::Uint | Scalar::Float => 4,
            Scalar::Int64 | Scalar::Uint64 | Scalar::Double => 8,
        }
    }

    /// Its size in bits.
    pub fn bits(self) -> u8 {
        8 * self.size() as u8
    }

    /// The type that holds it outside buffers and uniforms. No device computes in `:bfloat16`, so
    /// there it is a `:float` whose low 16 bits are zeros.
    pub fn held_as(self) -> Scalar {
        if self == Scalar::Bfloat16 { Scalar::Float } else { self }
    }

    /// The type of at least 32 bits that has all its values. That of a `:bool` is `:uint`.
    pub fn widened(self) -> Scalar {
        match self {
            Scalar::Half | Scalar::Bfloat16 => Scalar::Float,
            Scalar::Int8 | Scalar::Int16 => Scalar::Int,
            Scalar::Bool | Scalar::Uint8 | Scalar::Uint16 => Scalar::Uint,
            _ => self,
        }
    }

    /// Whether it is `:half`, `:bfloat16`, `:float` or `:double`.
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Half | Scalar::Bfloat16 | Scalar::Float | Scalar::Double)
    }

    /// Whether it is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int8 | Scalar::Int16 | Scalar::Int | Scalar::Int64)
    }

    /// Whether it is an unsigned integer type.
    pub fn is_unsigned(self) -> bool {
        matches!(self, Scalar::Uint8 | Scalar::Uint16 | Scalar::Uint | Scalar::Uint64)
    }
}
