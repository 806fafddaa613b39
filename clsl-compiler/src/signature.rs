//! A shader's options and parameters, with their types.

use crate::types::{Length, Type};
use clsl_ir::{Access, AxisLength, Constant, Format, Resource, Scalar, ShapedBinding, Stage};
use std::rc::Rc;

#[derive(Default)]
pub struct Signature {
    /// None while a function or constant is checked apart from any shader.
    pub stage: Option<Stage>,
    /// Three lengths, in a compute shader.
    pub workgroup_size: Vec<Length>,
    /// Whether `:workgroup-size` gave them.
    pub has_stated_size: bool,
    pub is_unsafe: bool,
    /// Whether it has the option `:prove (:race-free)`.
    pub wants_proof: bool,
    /// The parameters that the option `:differentiate` names, if it is there.
    pub differentiated: Option<Vec<Rc<str>>>,
    pub float_atomics: bool,
    pub int64_atomics: bool,
    /// Buffers, images and textures, then vertex inputs.
    pub bindings: Vec<BoundResource>,
    /// Those of its buffers whose shape each dispatch gives.
    pub shapes: Vec<ShapedBinding>,
    /// The plain uniforms, each with its offset. The lengths of those buffers' axes are among them.
    pub uniforms: Vec<(ShaderVariable, u32)>,
    pub uniform_bytes: u32,
    pub constants: Vec<Constant>,
    pub shared: Vec<ShaderVariable>,
    /// Vertex inputs, or a fragment shader's varyings.
    pub inputs: Vec<ShaderVariable>,
}

pub struct ShaderVariable {
    pub name: Rc<str>,
    pub ty: Type,
}

pub struct BoundResource {
    pub variable: ShaderVariable,
    pub resource: Resource,
    pub access: Access,
}

impl Signature {
    /// The index among [`shapes`](Self::shapes) of the buffer at this index of the bindings.
    pub fn shape_of(&self, binding: u32) -> Option<usize> {
        self.shapes.iter().position(|shape| shape.binding == binding + 1)
    }

    /// Whether the plain uniform at this index is the length of a shaped buffer's axis.
    pub fn is_axis(&self, uniform: u32) -> bool {
        let offset = self.uniforms[uniform as usize].1;
        let mut axes = self.shapes.iter().flat_map(|shape| &shape.axes);
        axes.any(|axis| matches!(axis, AxisLength::Given { word, .. } if 4 * word == offset))
    }
}

impl BoundResource {
    /// For an image or texture: how many coordinates it takes, and its texel's scalar and width.
    pub fn image(&self) -> (u32, Scalar, u32) {
        let Resource::Image { dimensions, format } = self.resource else {
            return (2, Scalar::Float, 4);
        };
        match format {
            Format::Rgba8 | Format::Rgba16f | Format::Rgba32f => (dimensions, Scalar::Float, 4),
            Format::R32f => (dimensions, Scalar::Float, 1),
            Format::R32ui => (dimensions, Scalar::Uint, 1),
            Format::R32i => (dimensions, Scalar::Int, 1),
        }
    }
}
