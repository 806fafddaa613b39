//! What a draw draws.

use crate::api::buffer::Slice;
use crate::backends::contract::Shapes;
use crate::common::Topology;
use crate::plan::draw::RawGeometry;
use std::fmt;

/// The shapes of one [`draw`](crate::Device::draw). See [`Topology::vertices`] and [`Topology::indexed`].
#[derive(Clone, Copy)]
#[must_use]
pub struct Geometry<'a> {
    pub(super) raw: RawGeometry<'a>,
}

/// The type of a vertex's index: `u16` or `u32`.
#[diagnostic::on_unimplemented(message = "a vertex's index is a `u16` or a `u32`, not `{Self}`")]
pub trait Index {}

impl Index for u16 {}
impl Index for u32 {}

/// The counts of one indirect draw.
#[diagnostic::on_unimplemented(
    message = "the counts of an indirect draw are a `[u32; 2]` or a `[u32; 4]`, not `{Self}`"
)]
pub trait Counts {}

impl Counts for [u32; 2] {}
impl Counts for [u32; 4] {}

impl Topology {
    /// The vertices from 0 up to `count`. Each per-vertex input needs that many elements.
    pub fn vertices(self, count: usize) -> Geometry<'static> {
        let shapes = Shapes { topology: self, vertices: count, instances: 1, culls: false };
        Geometry { raw: RawGeometry { shapes, indices: None, counts: None } }
    }

    /// The vertices that `indices`, of `u16` or `u32`, names in order. Where an index is past the
    /// end of a per-vertex input, that input is zero.
    pub fn indexed<I: Index>(self, indices: &Slice<I>) -> Geometry<'_> {
        let raw = self.vertices(indices.len()).raw;
        Geometry { raw: RawGeometry { indices: Some(indices.raw()), ..raw } }
    }

    /// One draw for each element of `counts`, which a kernel may have written.
    ///
    /// An element is `[vertices, instances]`, or `[vertices, instances, first_vertex, first_instance]`
    /// where the device has `Features::INDIRECT_FIRST_INSTANCE`. Past its end, an input is zero.
    pub fn indirect<C: Counts>(self, counts: &Slice<C>) -> Geometry<'_> {
        Geometry { raw: RawGeometry { counts: Some(counts.raw()), ..self.vertices(0).raw } }
    }

    /// Does as [`indirect`](Self::indirect) does, with the counts and the firsts among `indices`. A
    /// draw is cut short at their end.
    pub fn indexed_indirect<'a, I: Index, C: Counts>(
        self,
        indices: &'a Slice<I>,
        counts: &'a Slice<C>,
    ) -> Geometry<'a> {
        Geometry { raw: RawGeometry { counts: Some(counts.raw()), ..self.indexed(indices).raw } }
    }
}

impl Geometry<'_> {
    /// Draws the shapes `count` times. Each per-instance input needs that many elements.
    pub fn instances(mut self, count: usize) -> Self {
        self.raw.shapes.instances = count;
        self
    }

    /// Leaves out the triangles that face away: those whose vertices run clockwise in the image.
    pub fn cull_back_faces(mut self) -> Self {
        self.raw.shapes.culls = true;
        self
    }
}

impl fmt::Debug for Geometry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let RawGeometry { shapes, indices, counts } = &self.raw;
        formatter
            .debug_struct("Geometry")
            .field("topology", &shapes.topology)
            .field(if indices.is_some() { "indices" } else { "vertices" }, &shapes.vertices)
            .field("instances", &shapes.instances)
            .field("indirect_draws", &counts.map(|counts| counts.len))
            .field("cull_back_faces", &shapes.culls)
            .finish()
    }
}
