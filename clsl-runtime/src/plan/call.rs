//! The calls that queue work, as data, so that they can be recorded as well as run.

use super::arguments::{Argument, Use};
use super::dispatch::Request;
use super::draw::{RawCanvas, RawGeometry};
use super::engine::Engine;
use super::resources::{RawImage, RawSlice};
use super::route::{Depth, Route};
use crate::common::Result;
use clsl_ir::Access;

/// The API has checked the transfers, none of which is empty. The rest are checked here.
#[derive(Clone, Copy)]
pub(crate) enum Call<'a> {
    Dispatch(Request<'a>, Use<'a>),
    Draw(RawGeometry<'a>, &'a RawCanvas<'a>, [Use<'a>; 2]),
    Write(&'a RawSlice, &'a [u8]),
    Fill(&'a RawSlice, &'a [u8]),
    Copy { from: &'a RawSlice, to: &'a RawSlice },
    WriteImage(&'a RawImage, &'a [u8]),
}

/// Some memory that a call uses.
#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Buffer(&'a RawSlice),
    Image(&'a RawImage),
    /// The depth image of a canvas.
    Depth(&'a RawImage),
}

impl<'a> Call<'a> {
    pub(super) fn shaders(&self) -> &[Use<'a>] {
        match self {
            Call::Dispatch(_, shader) => std::slice::from_ref(shader),
            Call::Draw(.., stages) => stages,
            _ => &[],
        }
    }

    /// All the memory that it uses, and how.
    pub(super) fn operands(&self) -> Vec<(Operand<'a>, Access)> {
        let mut operands = match *self {
            Call::Dispatch(Request::Indirect(counts), _) => {
                vec![(Operand::Buffer(counts), Access::Read)]
            }
            Call::Dispatch(..) => Vec::new(),
            Call::Draw(geometry, canvas, _) => {
                let indices = geometry.indices.map(|it| (Operand::Buffer(it), Access::Read));
                let depth = canvas.depth.map(|(it, _)| (Operand::Depth(it), Access::ReadWrite));
                let color = (Operand::Image(canvas.color), Access::ReadWrite);
                indices.into_iter().chain(depth).chain([color]).collect()
            }
            Call::Write(to, _) | Call::Fill(to, _) => vec![(Operand::Buffer(to), Access::Write)],
            Call::Copy { from, to } => {
                vec![(Operand::Buffer(from), Access::Read), (Operand::Buffer(to), Access::Write)]
            }
            Call::WriteImage(to, _) => vec![(Operand::Image(to), Access::Write)],
        };
        for Use { program, arguments } in self.shaders() {
            let given = arguments.resources.iter().map(|argument| match *argument {
                Argument::Buffer(slice) => Operand::Buffer(slice),
                Argument::Image(image) | Argument::Texture(image, ..) => Operand::Image(image),
            });
            operands.extend(given.zip(program.bindings.iter().map(|binding| binding.access)));
        }
        operands
    }

    /// Its name and its bytes, as a profile gives them.
    pub(super) fn describe(&self) -> (String, u64) {
        let name = match self {
            Call::Dispatch(_, shader) => shader.program.name.clone(),
            Call::Draw(.., stages) => stages.map(|stage| stage.program.name.as_str()).join(" + "),
            Call::Write(..) | Call::WriteImage(..) => "(write)".into(),
            Call::Fill(..) => "(fill)".into(),
            Call::Copy { .. } => "(copy)".into(),
        };
        let bytes = self.operands().into_iter().map(|(operand, _)| operand.bytes());
        (name, bytes.map(|bytes| bytes.end - bytes.start).sum())
    }
}

impl Operand<'_> {
    /// Tells its memory from any other that is alive.
    pub fn address(self) -> usize {
        let allocation = match self {
            Operand::Buffer(slice) => &slice.allocation,
            Operand::Image(image) | Operand::Depth(image) => &image.allocation,
        };
        std::sync::Arc::as_ptr(&allocation.handle).addr()
    }

    pub fn bytes(self) -> std::ops::Range<u64> {
        match self {
            Operand::Buffer(slice) => slice.offset..slice.offset + slice.span().bytes,
            Operand::Image(image) | Operand::Depth(image) => 0..image.shape.bytes(),
        }
    }
}

impl Engine {
    pub(super) fn perform(&self, call: Call, route: Route) -> Result<()> {
        match call {
            Call::Dispatch(request, shader) => self.launch(request, shader, route),
            Call::Draw(geometry, canvas, stages) => self.draw(geometry, canvas, stages, route),
            _ if !route.runs() => Ok(()),
            Call::Write(to, bytes) => self.backend.write(to.span(), bytes),
            Call::Fill(to, pattern) => self.backend.fill(to.span(), pattern),
            Call::Copy { from, to } => self.backend.copy(from.span(), to.span()),
            Call::WriteImage(to, bytes) => self.backend.write_image(&to.allocation.handle, bytes),
        }
    }

    /// Runs a call now, where a profile can see it. The caller has its turn.
    pub(super) fn queue(&self, call: Call, is_for_tape: bool) -> Result<()> {
        let route = Route { depth: Depth::Run, reports: &self.reports, is_for_tape };
        let describe = || {
            // So that a pipeline's building is not timed. Any error comes again.
            let _ = self.perform(call, Route { depth: Depth::Build, ..route });
            call.describe()
        };
        self.journaled(call, 0, || {
            self.profiler.observe(&*self.backend, describe, || self.perform(call, route))
        })
    }
}
