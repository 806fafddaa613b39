//! A shader's options and parameters, with their types.

use crate::types::{Length, Type};
use clsl_ir::{
    Access, AxisLength, Constant, ImageKind, Resource, Scalar, ShapedBinding, Stage, Varying,
};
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
    /// Those that a vertex shader gives, or that a fragment shader takes.
    pub varyings: Vec<Varying>,
    /// A fragment shader's options `:colors` and `:depth`.
    pub colors: Option<usize>,
    pub gives_depth: bool,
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
    pub fn color_count(&self) -> usize {
        self.colors.unwrap_or(1)
    }

    /// How many values a fragment shader ends with: its colours, and then any depth.
    pub fn fragment_values(&self) -> usize {
        self.color_count() + usize::from(self.gives_depth)
    }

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
        let axes = self.image_kind().coordinates();
        match self.resource {
            Resource::Image { format, .. } => (axes, format.scalar(), format.layout().1),
            _ => (axes, Scalar::Float, 4),
        }
    }

    pub fn image_kind(&self) -> ImageKind {
        match self.resource {
            Resource::Image { kind, .. } | Resource::Texture { kind, .. } => kind,
            Resource::Buffer { .. } => unreachable!("a buffer is no image"),
        }
    }

    /// How many numbers its size has. A cube that is sampled has the size of a face.
    pub fn size_axes(&self) -> u32 {
        match self.resource {
            Resource::Texture { kind: ImageKind::Cube, .. } => 2,
            _ => self.image_kind().coordinates(),
        }
    }
}
