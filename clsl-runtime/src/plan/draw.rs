//! From a user's draw to a backend's.

use super::arguments::{Checked, Use};
use super::engine::Engine;
use super::kernels::{Mode, Specialized};
use super::reports::reports_anything;
use super::resources::{RawImage, RawSlice};
use super::route::{Depth, Route};
use crate::backends::contract::{Attachments, Draw, Shapes, Span, StageLaunch};
use crate::common::{Blend, Error, Result, check_length, check_limit};
use clsl_ir::{Format, Program, Rate, Resource, hidden};
use std::sync::Arc;

/// What a draw draws, without its indices' type.
#[derive(Clone, Copy)]
pub(crate) struct RawGeometry<'a> {
    pub shapes: Shapes,
    pub indices: Option<&'a RawSlice>,
}

/// What a draw draws on, without its format's type.
pub(crate) struct RawCanvas<'a> {
    pub color: &'a RawImage,
    /// The bits of each channel.
    pub clear_color: Option<[u32; 4]>,
    pub blend: Blend,
    /// The depth image, and whether the draw updates it.
    pub depth: Option<(&'a RawImage, bool)>,
    pub clears_depth: bool,
}

/// A shader whose arguments are checked.
struct Prepared<'a> {
    program: &'a Arc<Program>,
    specialized: Arc<Specialized>,
    mode: Mode,
    arguments: Checked<'a>,
}

impl Engine {
    fn prepare<'a>(&self, shader: Use<'a>, is_for_tape: bool) -> Result<Prepared<'a>> {
        let Use { program, arguments: given } = shader;
        let specialized = self.kernels.specialize(
            &*self.backend,
            &self.info,
            program,
            &given.specialization(program),
        )?;
        let arguments = given.check(self, program)?;
        let mode = Mode { offsets: arguments.offsets, is_for_tape, ..Mode::default() };
        Ok(Prepared { program, specialized, mode, arguments })
    }

    pub(super) fn draw(
        &self,
        geometry: RawGeometry,
        canvas: &RawCanvas,
        [vertex, fragment]: [Use; 2],
        Route { depth, reports, is_for_tape }: Route,
    ) -> Result<()> {
        let stages = [self.prepare(vertex, is_for_tape)?, self.prepare(fragment, is_for_tape)?];
        let [vertex, fragment] = &stages;
        geometry.check(self, vertex.program, &vertex.arguments)?;
        canvas.check(self)?;
        if let Depth::Check(hear) = depth {
            stages.iter().for_each(|stage| hear(&stage.specialized, stage.mode));
            return Ok(());
        }
        let build =
            |it: &Prepared| it.specialized.kernel(&*self.backend, it.program, it.mode).cloned();
        let (kernels, runs) = ([build(vertex)?, build(fragment)?], matches!(depth, Depth::Run));
        // A failure in either shader spoils all that the draw writes.
        let images = canvas.images().map(|image| &image.allocation.faults);
        let written: Vec<_> = images.chain(fragment.arguments.written.iter().copied()).collect();
        let needed = runs && stages.iter().any(|stage| reports_anything(stage.program));
        let mut channels = needed.then(|| reports.open(&*self.backend)).transpose()?;
        let mut stages = stages;
        if let Some(channels) = &mut channels {
            for stage in &mut stages {
                stage.arguments.written.clone_from(&written);
                stage.arguments.attach(channels, stage.program);
            }
        }
        let stages = [0, 1].map(|index| StageLaunch {
            program: stages[index].program,
            kernel: &kernels[index],
            block: &stages[index].arguments.block,
            bindings: &stages[index].arguments.bindings,
        });
        let (shapes, indices) = (geometry.shapes, geometry.index_span());
        let draw = Draw { stages, shapes, indices, attachments: canvas.attachments() };
        if runs { self.backend.draw(&draw) } else { self.backend.build_for_draw(&draw) }
    }
}

impl<'a> RawGeometry<'a> {
    fn index_span(&self) -> Option<(Span<'a>, usize)> {
        self.indices.filter(|_| !self.shapes.is_empty()).map(|raw| (raw.span(), raw.element_size))
    }

    /// Checks the counts, and that the inputs of the vertex shader `program` are long enough.
    fn check(&self, engine: &Engine, program: &Program, given: &Checked) -> Result<()> {
        let name = &program.name;
        if let Some(indices) = self.indices {
            engine
                .check_owns(&indices.allocation, || format!("the indices for shader `{name}`"))?;
        }
        for (count, unit) in
            [(self.shapes.vertices, "vertices"), (self.shapes.instances, "instances")]
        {
            check_limit(count as u64, u32::MAX, "an index is a :uint", || {
                format!("the number of {unit} for shader `{name}`")
            })?;
        }
        if self.shapes.is_empty() {
            return Ok(());
        }
        let buffers = program.bindings.iter().filter_map(|binding| match binding.resource {
            Resource::Buffer { rate, .. } => Some((&binding.name, rate)),
            _ => None,
        });
        let lengths = given.block[hidden::HEADER_WORDS as usize..].iter().skip(1).step_by(2);
        for ((input, rate), &length) in buffers.zip(lengths) {
            let (needed, unit) = match rate {
                Some(Rate::Vertex) if self.indices.is_none() => (self.shapes.vertices, "vertex"),
                Some(Rate::Instance) => (self.shapes.instances, "instance"),
                _ => continue,
            };
            check_length(needed.min(length as usize), needed, || {
                format!("the per-{unit} input `{input}` of shader `{name}`")
            })?;
        }
        Ok(())
    }
}

impl<'a> RawCanvas<'a> {
    /// The image, then the depth image if there is one.
    fn images(&self) -> impl Iterator<Item = &'a RawImage> + Clone + use<'a> {
        [Some(self.color), self.depth.map(|(image, _)| image)].into_iter().flatten()
    }

    fn attachments(&self) -> Attachments<'a> {
        let RawCanvas { color, clear_color, blend, depth, clears_depth } = *self;
        let depth = depth.map(|(image, writes)| (&image.allocation.handle, writes));
        let (color, shape) = (&color.allocation.handle, color.shape);
        Attachments { color, shape, clear_color, blend, depth, clears_depth }
    }

    fn check(&self, engine: &Engine) -> Result<()> {
        engine.check_owns(&self.color.allocation, || "the image to draw on".into())?;
        self.check_blend()?;
        let Some((depth, _)) = self.depth else {
            let lone = || Error::invalid("the canvas has `clear_depth`, but no depth image");
            return if self.clears_depth { Err(lone()) } else { Ok(()) };
        };
        engine.check_owns(&depth.allocation, || "the depth image".into())?;
        let ([width, height, _], [depth_width, depth_height, _]) =
            (self.color.shape.size, depth.shape.size);
        if (width, height) == (depth_width, depth_height) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "the image to draw on is {width} x {height}, but the depth image is {depth_width} x \
             {depth_height}, and the two must be of one size"
        )))
    }

    fn check_blend(&self) -> Result<()> {
        let (blend, format) = (self.blend, self.color.shape.format);
        let reason = match (blend, format) {
            (Blend::Replace, _) => return Ok(()),
            (_, Format::R32ui | Format::R32i) => "holds integers",
            (Blend::Alpha | Blend::Premultiplied, Format::R32f) => "has no alpha",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "`Blend::{blend:?}` cannot draw on an image of {format:?}, which {reason}"
        )))
    }
}
