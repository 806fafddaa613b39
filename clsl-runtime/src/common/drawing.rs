//! The choices that a draw and its textures are made with.

/// How vertices join into shapes. Those left over after the last whole shape are not drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Each vertex is a point, one pixel wide.
    Points,
    /// Each two vertices are a line, one pixel wide.
    Lines,
    /// Each vertex makes a line with the one before it.
    LineStrip,
    /// Each three vertices are a triangle.
    Triangles,
    /// Each vertex makes a triangle with the two before it.
    TriangleStrip,
}

/// How a fragment's colour joins what the image holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// `new`.
    #[default]
    Replace,
    /// `new + old`, in every channel.
    Add,
    /// `new * a + old * (1 - a)`, where `a` is the new alpha. Alpha becomes `a + old * (1 - a)`.
    Alpha,
    /// `new + old * (1 - a)` in every channel, for colours already multiplied by their alpha `a`.
    Premultiplied,
}

/// How a new depth must stand to the one in an image, to pass a depth test or a shadow's comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is what its name says")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// What a [`Texture`](crate::Texture) gives between the centres of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest texel.
    Nearest,
    /// A blend of the four nearest, or in three dimensions of the eight.
    Linear,
}

/// What a [`Texture`](crate::Texture) gives outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The texel at the edge.
    Clamp,
    /// The image again.
    Repeat,
    /// The image again, with every other copy mirrored.
    Mirror,
}

/// One input of a vertex shader: an attribute whose elements are packed, as in a `Slice`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VertexInput {
    /// Its location, from 0 in the order written.
    pub location: u32,
    /// The parameter's name.
    pub name: &'static str,
    /// The type of each of its numbers.
    pub component: Component,
    /// How many numbers it has, from 1 to 4.
    pub components: u32,
    /// Whether it advances with each instance, and not with each vertex.
    pub per_instance: bool,
}

/// The type of the numbers in a [`VertexInput`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Component {
    /// `f32`.
    Float,
    /// `i32`.
    Int,
    /// `u32`.
    Uint,
}

impl VertexInput {
    /// The bytes from one element to the next.
    pub const fn stride(&self) -> u32 {
        4 * self.components
    }
}
