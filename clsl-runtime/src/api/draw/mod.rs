//! Drawing: what to draw, on what, and with which shaders.

mod canvas;
mod geometry;
mod pass;
mod stages;
mod targets;

pub use canvas::Canvas;
pub use geometry::Geometry;
pub use pass::Pass;
pub use stages::{ByName, FragmentShader, Gives, Staged, Takes, VertexShader, vertex_input};
pub use targets::{Multisampled, Targets};

use crate::api::device::Device;
use crate::common::Result;
use stages::{Feeds, Paints};

impl Device {
    /// Queues the drawing of `geometry` on `canvas`, after all the work queued so far.
    ///
    /// `vertex` places each vertex, and `fragment` colours each pixel that is covered. It is a
    /// compile error if the varyings of the one are not the inputs of the other, or if the colour
    /// does not suit the image. A pipeline is built the first time that the two meet a kind of canvas.
    ///
    /// The host does not rasterise. There this is an [`Error::MissingFeature`](crate::Error), as
    /// [`supports`](Self::supports) foretells.
    pub fn draw<F, Vs, Fs>(
        &self,
        geometry: Geometry<'_>,
        canvas: Canvas<'_, F>,
        vertex: Vs,
        fragment: Fs,
    ) -> Result<()>
    where
        F: Targets,
        Vs: VertexShader,
        Fs: FragmentShader,
        Vs::Varyings: Feeds<Fs::Varyings, Vs, Fs>,
        Fs::Color: Paints<F::Color, Fs, F>,
    {
        self.pass(canvas, |pass| pass.draw(geometry, vertex, fragment))
    }

    /// Does as [`draw`](Self::draw) does with no fragment shader, on the canvas of a depth image.
    pub fn draw_depth<F: Targets<Color = ()>, Vs: VertexShader>(
        &self,
        geometry: Geometry<'_>,
        canvas: Canvas<'_, F>,
        vertex: Vs,
    ) -> Result<()> {
        self.pass(canvas, |pass| pass.draw_depth(geometry, vertex))
    }
}
