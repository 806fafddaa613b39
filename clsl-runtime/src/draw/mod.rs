//! From a user's draw to a backend's pass.

mod canvas;
mod depth;
mod geometry;
mod stages;

pub use canvas::{Blend, Canvas};
pub use depth::DepthImage;
pub use geometry::{Geometry, Topology};
pub use stages::{Component, FragmentShader, Staged, VertexInput, VertexShader, vertex_input};

use crate::arguments::{Arguments, Checked};
use crate::backend::{Bound, Handle, Span};
use crate::kernels::Mode;
use crate::reports::reports_anything;
use crate::shader::program_of;
use crate::{Device, ImageFormat, Result};
use canvas::Targets;
use clsl_ir::Program;
use stages::{Feeds, Paints};
use std::sync::Arc;

/// One draw, as a backend gets it.
#[cfg_attr(not(feature = "vulkan"), allow(dead_code, reason = "only Vulkan draws"))]
pub(crate) struct Pass<'a> {
    /// The vertex shader, then the fragment shader.
    pub stages: [StageLaunch<'a>; 2],
    pub geometry: Geometry<'a>,
    /// The indices, unless there are none, and the size of each.
    pub indices: Option<(Span<'a>, usize)>,
    pub targets: &'a Targets<'a>,
}

/// One shader of a [`Pass`], with fields as in a [`Launch`](crate::backend::Launch).
#[cfg_attr(not(feature = "vulkan"), allow(dead_code, reason = "only Vulkan draws"))]
pub(crate) struct StageLaunch<'a> {
    pub kernel: &'a Handle,
    pub block: &'a [u32],
    pub bindings: &'a [Bound<'a>],
}

/// A shader whose arguments are checked, and whose module is built.
struct Prepared<'a> {
    program: &'a Arc<Program>,
    kernel: Handle,
    arguments: Checked<'a>,
}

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
        let vertex = self.prepare(program_of::<Vs>()?, &Arguments::of(&vertex))?;
        let fragment = self.prepare(program_of::<Fs>()?, &Arguments::of(&fragment))?;
        self.draw_prepared(geometry, &canvas.targets, [vertex, fragment])
    }

    fn prepare<'a>(
        &self,
        program: &'a Arc<Program>,
        given: &Arguments<'a>,
    ) -> Result<Prepared<'a>> {
        let specialized = self.kernels().specialize(self.info(), program, &given.constants)?;
        let arguments = given.check(self, program)?;
        let mode = Mode { offsets: arguments.offsets, split: false, exact: false };
        let kernel = specialized.kernel(self.backend(), program, mode)?.clone();
        Ok(Prepared { program, kernel, arguments })
    }

    fn draw_prepared(
        &self,
        geometry: Geometry,
        targets: &Targets,
        stages: [Prepared; 2],
    ) -> Result<()> {
        let [vertex, fragment] = &stages;
        geometry.check(self, vertex.program, &vertex.arguments)?;
        targets.check(self)?;
        // A failure in either shader spoils all that the draw writes.
        let images = targets.images().map(|image| &image.allocation.faults);
        let written: Vec<_> = images.chain(fragment.arguments.written.iter().copied()).collect();
        let needed = stages.iter().any(|stage| reports_anything(stage.program));
        let mut channels = needed.then(|| self.reports().open(self.backend())).transpose()?;
        let mut stages = stages;
        if let Some(channels) = &mut channels {
            for stage in &mut stages {
                stage.arguments.written.clone_from(&written);
                channels.attach(stage.program, &mut stage.arguments);
            }
        }
        let stages = stages.each_ref().map(|Prepared { kernel, arguments, .. }| StageLaunch {
            kernel,
            block: &arguments.block,
            bindings: &arguments.bindings,
        });
        self.backend().draw(&Pass { stages, geometry, indices: geometry.index_span(), targets })
    }
}
