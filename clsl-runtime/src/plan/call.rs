//! The calls that queue work, as data, so that they can be recorded as well as run.

use super::arguments::{Argument, Use};
use super::dispatch::Request;
use super::draw::RawPass;
use super::engine::Engine;
use super::resources::{RawImage, RawSlice};
use super::route::{Depth, Route};
use crate::backends::contract::{Part, Texels};
use crate::common::Result;
use clsl_ir::Access;

/// The API has checked the transfers, none of which is empty. The rest are checked here.
#[derive(Clone, Copy)]
pub(crate) enum Call<'a> {
    Dispatch(Request<'a>, Use<'a>),
    Pass(&'a RawPass),
    Write(&'a RawSlice, &'a [u8]),
    Fill(&'a RawSlice, &'a [u8]),
    Copy {
        from: &'a RawSlice,
        to: &'a RawSlice,
    },
    WriteImage(ImagePart<'a>, &'a [u8]),
    CopyImage {
        from: ImagePart<'a>,
        to: ImagePart<'a>,
    },
    CopyToImage(&'a RawSlice, ImagePart<'a>),
    CopyFromImage(ImagePart<'a>, &'a RawSlice),
    /// Between whole levels, by a linear filter.
    Stretch {
        from: ImagePart<'a>,
        to: ImagePart<'a>,
    },
}

pub(crate) type ImagePart<'a> = (&'a RawImage, Part);

/// Some memory that a call uses.
#[derive(Clone, Copy)]
pub(super) enum Operand<'a> {
    Buffer(&'a RawSlice),
    Image(&'a RawImage),
}

impl<'a> Call<'a> {
    /// All the memory that it uses, and how.
    pub(super) fn operands(&self) -> Vec<(Operand<'a>, Access)> {
        use Operand::{Buffer, Image};
        let copy = |from, to| vec![(from, Access::Read), (to, Access::Write)];
        match *self {
            Call::Dispatch(request, Use { program, arguments }) => {
                let counts = match request {
                    Request::Indirect(counts) => Some((Buffer(counts), Access::Read)),
                    _ => None,
                };
                let given = arguments.resources.iter().map(|&argument| argument.into());
                let given = given.zip(program.bindings.iter().map(|binding| binding.access));
                counts.into_iter().chain(given).collect()
            }
            Call::Pass(pass) => {
                let read = pass.slices().iter().map(|slice| (Buffer(slice), Access::Read));
                let drawn = pass.canvas.images().map(|image| (Image(image), Access::ReadWrite));
                let given = pass.resources().map(|(kept, access)| (kept.borrowed().into(), access));
                read.chain(drawn).chain(given).collect()
            }
            Call::Write(to, _) | Call::Fill(to, _) => vec![(Buffer(to), Access::Write)],
            Call::Copy { from, to } => copy(Buffer(from), Buffer(to)),
            Call::WriteImage(to, _) => vec![(Image(to.0), Access::Write)],
            Call::CopyImage { from, to } | Call::Stretch { from, to } => {
                copy(Image(from.0), Image(to.0))
            }
            Call::CopyToImage(from, to) => copy(Buffer(from), Image(to.0)),
            Call::CopyFromImage(from, to) => copy(Image(from.0), Buffer(to)),
        }
    }

    /// Its name and its bytes, as a profile gives them.
    pub(super) fn describe(&self) -> (String, u64) {
        let name = match *self {
            Call::Dispatch(_, shader) => shader.program.name.clone(),
            Call::Pass(pass) => pass.name(),
            Call::Write(..) => "(write)".into(),
            Call::Fill(..) => "(fill)".into(),
            Call::Copy { .. } => "(copy)".into(),
            Call::Stretch { from, to } => {
                return ("(mipmaps)".into(), texels(from).bytes() + texels(to).bytes());
            }
            Call::WriteImage(part, _) => return ("(write)".into(), texels(part).bytes()),
            Call::CopyImage { to: part, .. }
            | Call::CopyToImage(_, part)
            | Call::CopyFromImage(part, _) => {
                return ("(copy)".into(), 2 * texels(part).bytes());
            }
        };
        let bytes = self.operands().into_iter().map(|(operand, _)| operand.bytes());
        (name, bytes.map(|bytes| bytes.end - bytes.start).sum())
    }
}

fn texels((image, part): ImagePart<'_>) -> Texels<'_> {
    image.texels(part)
}

impl<'a> From<Argument<'a>> for Operand<'a> {
    fn from(argument: Argument<'a>) -> Self {
        match argument {
            Argument::Buffer(slice) => Operand::Buffer(slice),
            Argument::Image(image) | Argument::Texture(image, ..) => Operand::Image(image),
        }
    }
}

impl Operand<'_> {
    /// Tells its memory from any other that is alive.
    pub fn address(self) -> usize {
        let allocation = match self {
            Operand::Buffer(slice) => &slice.allocation,
            Operand::Image(image) => &image.allocation,
        };
        std::sync::Arc::as_ptr(&allocation.handle).addr()
    }

    pub fn bytes(self) -> std::ops::Range<u64> {
        match self {
            Operand::Buffer(slice) => slice.offset..slice.offset + slice.span().bytes,
            Operand::Image(image) => 0..image.shape.bytes(),
        }
    }
}

impl Engine {
    pub(super) fn perform(&self, call: Call, route: Route) -> Result<()> {
        match call {
            Call::Dispatch(request, shader) => self.launch(request, shader, route),
            Call::Pass(pass) => self.draw(pass, route),
            _ if !route.runs() => Ok(()),
            Call::Write(to, bytes) => self.backend.write(to.span(), bytes),
            Call::Fill(to, pattern) => self.backend.fill(to.span(), pattern),
            Call::Copy { from, to } => self.backend.copy(from.span(), to.span()),
            Call::WriteImage(to, bytes) => self.backend.write_image(texels(to), bytes),
            Call::CopyImage { from, to } => self.backend.copy_image(texels(from), texels(to)),
            Call::CopyToImage(from, to) => self.backend.copy_to_image(from.span(), texels(to)),
            Call::CopyFromImage(from, to) => self.backend.copy_from_image(texels(from), to.span()),
            Call::Stretch { from, to } => self.backend.stretch_image(texels(from), texels(to)),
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
