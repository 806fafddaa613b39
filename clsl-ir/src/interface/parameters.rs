//! What a shader is given.

use super::{Format, ImageKind, Scalar};
use nanoserde::{DeBin, SerBin};

/// Where in a pipeline a shader runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Stage {
    /// In a dispatch.
    Compute,
    /// For each vertex of a draw.
    Vertex,
    /// For each pixel that a draw covers.
    Fragment,
}

/// A buffer or image that a shader names.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Binding {
    /// The parameter's name, in lower case.
    pub name: String,
    /// What is bound.
    pub resource: Resource,
    /// What the parameter allows.
    pub access: Access,
    /// Whether other invocations must see its plain writes, since the shader orders them.
    pub is_coherent: bool,
}

/// What a [`Binding`] holds.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub enum Resource {
    /// A storage buffer.
    Buffer {
        /// The size of the Rust buffer's element.
        element_size: u32,
        /// The count of elements that the shader needs, if its type states one.
        length: Option<u32>,
        /// For a vertex input, what indexes it. clsl's devices read it as a storage buffer, so that
        /// an index out of range gives zero.
        rate: Option<Rate>,
    },
    /// A storage image.
    Image {
        /// How its texels are arranged.
        kind: ImageKind,
        /// The format of its texels.
        format: Format,
    },
    /// An image of floats with a sampler, as one combined descriptor.
    Texture {
        /// How its texels are arranged.
        kind: ImageKind,
        /// Whether they are depths, which the sampler compares with another.
        compares: bool,
    },
}

/// What a shader may do with a buffer or image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Access {
    /// `:read`.
    Read,
    /// `:write`, for images alone.
    Write,
    /// `:read-write`.
    ReadWrite,
}

/// How often a vertex input advances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Rate {
    /// With each vertex.
    Vertex,
    /// With each instance.
    Instance,
}

/// A value that a vertex shader gives, or that a fragment shader takes.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Varying {
    /// In lower case. A vertex shader's is empty unless it is a struct's slot.
    pub name: String,
    /// Whether it is declared `:flat`. Integers are flat without that.
    pub is_flat: bool,
}

/// A specialization constant.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Constant {
    /// The parameter's name, in lower case.
    pub name: String,
    /// Its type. The value given to Vulkan has that type's size.
    pub scalar: Scalar,
}

impl Stage {
    /// The descriptor set that holds this stage's bindings.
    pub fn set(self) -> u32 {
        if self == Stage::Fragment { 2 } else { 1 }
    }
}

impl Resource {
    /// Whether it is a storage buffer or a vertex input.
    pub fn is_buffer(self) -> bool {
        matches!(self, Resource::Buffer { .. })
    }
}
