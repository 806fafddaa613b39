//! Drawing: what to draw, on what, and with which shaders.

mod canvas;
mod depth;
mod geometry;
mod stages;

pub use canvas::Canvas;
pub use depth::DepthImage;
pub use geometry::Geometry;
pub use stages::{FragmentShader, Staged, VertexShader, vertex_input};

use crate::api::device::Device;
use crate::api::image::ImageFormat;
use crate::api::shader::arguments_of;
use crate::common::Result;
use crate::plan::{arguments::Use, call::Call};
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
        F: ImageFormat,
        Vs: VertexShader,
        Fs: FragmentShader,
        Vs::Varyings: Feeds<Fs::Varyings, Vs, Fs>,
        Fs::Color: Paints<F::Color, Fs, F>,
    {
        let (vertex, fragment) = (arguments_of(&vertex), arguments_of(&fragment));
        let vertex = Use { program: self.program_for::<Vs>(&vertex)?, arguments: &vertex };
        let fragment = Use { program: self.program_for::<Fs>(&fragment)?, arguments: &fragment };
        self.engine().submit(Call::Draw(geometry.raw, &canvas.raw, [vertex, fragment]))
    }
}
