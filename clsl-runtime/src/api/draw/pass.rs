//! Many draws on one canvas.

use super::stages::{Feeds, Paints};
use super::{Canvas, FragmentShader, Geometry, Targets, VertexShader};
use crate::api::device::Device;
use crate::api::shader::arguments_of;
use crate::common::{Blend, Compare, Result};
use crate::plan::arguments::Use;
use crate::plan::call::Call;
use crate::plan::draw::RawPass;
use std::{fmt, marker::PhantomData};

/// Gathers the draws of one [`Device::pass`]. It starts with its canvas's settings, and a change to
/// one holds for the draws that follow.
pub struct Pass<'a, F> {
    device: &'a Device,
    raw: RawPass,
    targets: PhantomData<F>,
}

impl Device {
    /// Calls `draws`, and then queues all that it drew on `canvas`, in order, as one pass.
    ///
    /// Each draw costs far less than a [`draw`](Self::draw) of its own. The canvas is cleared before
    /// the first and resolved after the last. If `draws` fails, nothing is drawn. It may make buffers
    /// and images, but can queue no other work on the device.
    pub fn pass<F: Targets>(
        &self,
        canvas: Canvas<'_, F>,
        draws: impl FnOnce(&mut Pass<'_, F>) -> Result<()>,
    ) -> Result<()> {
        let engine = self.engine();
        engine.check_not_gathering()?;
        let mut pass =
            Pass { device: self, raw: RawPass::new(engine, canvas.raw)?, targets: PhantomData };
        engine.gathering(|| draws(&mut pass))?;
        pass.raw.check_device(engine)?;
        engine.submit(Call::Pass(&pass.raw))
    }
}

impl<F: Targets> Pass<'_, F> {
    /// Adds a draw, as [`Device::draw`] takes it. One that is refused is left out.
    pub fn draw<Vs, Fs>(&mut self, geometry: Geometry<'_>, vertex: Vs, fragment: Fs) -> Result<()>
    where
        Vs: VertexShader,
        Fs: FragmentShader,
        Vs::Varyings: Feeds<Fs::Varyings, Vs, Fs>,
        Fs::Color: Paints<F::Color, Fs, F>,
    {
        let (vertex, fragment) = (arguments_of(&vertex), arguments_of(&fragment));
        let vertex = Use { program: self.device.program_for::<Vs>(&vertex)?, arguments: &vertex };
        let fragment =
            Use { program: self.device.program_for::<Fs>(&fragment)?, arguments: &fragment };
        self.raw.add(self.device.engine(), geometry.raw, &[vertex, fragment])
    }

    /// Adds a draw, as [`Device::draw_depth`] takes it.
    pub fn draw_depth<Vs: VertexShader>(&mut self, geometry: Geometry<'_>, vertex: Vs) -> Result<()>
    where
        F: Targets<Color = ()>,
    {
        let vertex = arguments_of(&vertex);
        let vertex = Use { program: self.device.program_for::<Vs>(&vertex)?, arguments: &vertex };
        self.raw.add(self.device.engine(), geometry.raw, &[vertex])
    }

    /// As [`Canvas::blend`], for all its images.
    pub fn set_blend(&mut self, blend: Blend) {
        self.raw.canvas.set_blend(blend);
    }

    /// As [`Canvas::depth_test`].
    pub fn set_depth_test(&mut self, test: Compare) {
        self.raw.canvas.style.merging.depth_test = test;
    }

    /// Whether the fragments that pass the test update the depth image.
    pub fn set_depth_writes(&mut self, writes: bool) {
        self.raw.canvas.style.merging.writes_depth = writes;
    }

    /// As [`Canvas::depth_bias`].
    pub fn set_depth_bias(&mut self, constant: i32, slope: f32) {
        self.raw.canvas.style.merging.bias = (constant, slope.to_bits());
    }

    /// As [`Canvas::viewport`].
    pub fn set_viewport(&mut self, corner: [usize; 2], size: [usize; 2]) {
        self.raw.canvas.style.viewport = Some([corner, size]);
    }

    /// As [`Canvas::scissor`].
    pub fn set_scissor(&mut self, corner: [usize; 2], size: [usize; 2]) {
        self.raw.canvas.style.scissor = Some([corner, size]);
    }
}

impl<F> fmt::Debug for Pass<'_, F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "pass on {}", self.device.info().name)
    }
}
