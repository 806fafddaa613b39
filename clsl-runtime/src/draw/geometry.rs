//! What a draw draws.

use crate::arguments::Checked;
use crate::backend::Span;
use crate::buffer::Region;
use crate::error::{check_length, check_limit};
use crate::{Device, Result, Slice};
use clsl_ir::{Program, Rate, Resource, hidden};
use std::fmt;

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

/// The shapes of one [`draw`](Device::draw). See [`Topology::vertices`] and [`Topology::indexed`].
#[derive(Clone, Copy)]
#[must_use]
pub struct Geometry<'a> {
    pub(crate) topology: Topology,
    pub(crate) vertices: usize,
    pub(crate) instances: usize,
    pub(crate) culls: bool,
    indices: Option<&'a Region>,
}

/// The type of a vertex's index: `u16` or `u32`.
#[diagnostic::on_unimplemented(message = "a vertex's index is a `u16` or a `u32`, not `{Self}`")]
pub trait Index {}

impl Index for u16 {}
impl Index for u32 {}

impl Topology {
    /// The vertices from 0 up to `count`. Each per-vertex input needs that many elements.
    pub fn vertices(self, count: usize) -> Geometry<'static> {
        Geometry { topology: self, vertices: count, instances: 1, culls: false, indices: None }
    }

    /// The vertices that `indices`, of `u16` or `u32`, names in order. Where an index is past the
    /// end of a per-vertex input, that input is zero.
    pub fn indexed<I: Index>(self, indices: &Slice<I>) -> Geometry<'_> {
        Geometry { indices: Some(indices.region()), ..self.vertices(indices.len()) }
    }
}

impl<'a> Geometry<'a> {
    /// Draws the shapes `count` times. Each per-instance input needs that many elements.
    pub fn instances(self, count: usize) -> Self {
        Geometry { instances: count, ..self }
    }

    /// Leaves out the triangles that face away: those whose vertices run clockwise in the image.
    pub fn cull_back_faces(self) -> Self {
        Geometry { culls: true, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.vertices == 0 || self.instances == 0
    }

    pub(super) fn index_span(&self) -> Option<(Span<'a>, usize)> {
        self.indices.filter(|_| !self.is_empty()).map(|region| (region.span(), region.element_size))
    }

    /// Checks the counts, and that the inputs of the vertex shader `program` are long enough.
    pub(super) fn check(&self, device: &Device, program: &Program, given: &Checked) -> Result<()> {
        let name = &program.name;
        if let Some(indices) = self.indices {
            device
                .check_owns(&indices.allocation, || format!("the indices for shader `{name}`"))?;
        }
        for (count, unit) in [(self.vertices, "vertices"), (self.instances, "instances")] {
            check_limit(count as u64, u32::MAX, "an index is a :uint", || {
                format!("the number of {unit} for shader `{name}`")
            })?;
        }
        if self.is_empty() {
            return Ok(());
        }
        let buffers = program.bindings.iter().filter_map(|binding| match binding.resource {
            Resource::Buffer { rate, .. } => Some((&binding.name, rate)),
            _ => None,
        });
        let lengths = given.block[hidden::HEADER_WORDS as usize..].iter().skip(1).step_by(2);
        for ((input, rate), &length) in buffers.zip(lengths) {
            let (needed, unit) = match rate {
                Some(Rate::Vertex) if self.indices.is_none() => (self.vertices, "vertex"),
                Some(Rate::Instance) => (self.instances, "instance"),
                _ => continue,
            };
            check_length(needed.min(length as usize), needed, || {
                format!("the per-{unit} input `{input}` of shader `{name}`")
            })?;
        }
        Ok(())
    }
}

impl fmt::Debug for Geometry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Geometry")
            .field("topology", &self.topology)
            .field(if self.indices.is_some() { "indices" } else { "vertices" }, &self.vertices)
            .field("instances", &self.instances)
            .field("cull_back_faces", &self.culls)
            .finish()
    }
}
