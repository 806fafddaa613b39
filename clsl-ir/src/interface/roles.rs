//! How a backward shader's bindings go with its forward shader's.

use nanoserde::{DeBin, SerBin};

/// What one binding of a backward shader holds.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub struct Role {
    /// The index of the forward shader's binding, or the first byte of its plain uniform.
    pub of: u32,
    /// What it holds of that.
    pub purpose: Purpose,
}

/// The kinds of [`Role`].
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub enum Purpose {
    /// The binding as it was before the forward shader ran.
    Value {
        /// Whether its contents are needed, and not just its size.
        is_read: bool,
        /// Whether an output that has a gradient changes with it.
        is_source: bool,
    },
    /// A buffer's gradient, with its length or its shape.
    Gradient {
        /// Of the buffer's floats.
        precision: Precision,
        /// Whether the forward shader writes the buffer.
        is_output: bool,
    },
    /// A plain uniform's gradient.
    UniformGradient {
        /// Of the uniform's floats.
        precision: Precision,
    },
}

/// The floats in something that has a gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Precision {
    /// They have 16 bits, and their gradients 32.
    Narrow,
    /// They have 32.
    Single,
    /// They have 64.
    Double,
    /// A struct has both of those.
    Mixed,
}
