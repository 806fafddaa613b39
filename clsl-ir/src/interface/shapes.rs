//! Buffers whose shape each dispatch gives, in words among the plain uniforms.
//!
//! Each has a `bool` specialization constant, with an id after those of the `&constant`s, that says
//! whether its strides are read too. Where it is false, as it is for the checks, the elements lie by
//! rows. No view that can be written has one element at two places, so it has just that layout's races.

use nanoserde::{DeBin, SerBin};

/// The most axes of a shaped buffer.
pub const MAX_AXES: usize = 6;

/// A buffer that is given with a shape.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct ShapedBinding {
    /// Its binding's number.
    pub binding: u32,
    /// The length of each axis, the outermost first.
    pub axes: Vec<AxisLength>,
    /// The word of the plain uniforms that has the first axis's stride, in elements. The others follow.
    pub first_stride_word: u32,
}

/// What a pipeline with tiles is told of how a shaped buffer's elements lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contiguity {
    /// The axis along which they are neighbours.
    pub axis: Option<usize>,
    /// Whether each line along that axis starts and ends at a multiple of 16 bytes.
    pub is_aligned: bool,
}

impl Contiguity {
    /// As one of the values that tell a program's pipelines apart.
    pub fn bits(self) -> u64 {
        self.axis.map_or(0, |axis| (axis as u64 + 1) << 1 | u64::from(self.is_aligned))
    }

    /// Undoes [`bits`](Self::bits).
    pub fn from_bits(bits: u64) -> Contiguity {
        Contiguity { axis: (bits as usize >> 1).checked_sub(1), is_aligned: bits & 1 != 0 }
    }
}

/// The length of one axis of a [`ShapedBinding`].
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub enum AxisLength {
    /// The one that its type states.
    Fixed(u32),
    /// Any. Axes of one name have one word, and so must agree.
    Given {
        /// The word of the plain uniforms that has it.
        word: u32,
        /// In lower case, or empty.
        name: String,
    },
}
