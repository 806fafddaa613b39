//! A call that has been recorded, and owns all that it needs to be made again.

use super::arguments::{Argument, Fields, RawArguments, Use};
use super::call::Call;
use super::dispatch::Request;
use super::draw::{RawCanvas, RawGeometry};
use super::kernels::{Mode, Specialized};
use super::resources::{RawImage, RawSlice};
use super::shapes::Layout;
use crate::backends::contract::Shapes;
use crate::common::{Blend, Filter, Labels, Wrap};
use clsl_ir::Program;
use std::sync::Arc;

pub(crate) struct Step {
    action: Action,
    /// One for a dispatch and two for a draw.
    pub(super) shaders: Vec<KeptShader>,
    /// Those inside the recording.
    pub(super) labels: Labels,
    /// What it runs, which its device keeps for as long as it does.
    pub(super) kernels: Vec<(Arc<Specialized>, Mode)>,
}

/// Gives what a step holds for each buffer and image of a call.
pub(super) trait Keeper {
    fn slice(&self, slice: &RawSlice) -> RawSlice;

    fn image(&self, image: &RawImage) -> RawImage {
        image.clone()
    }
}

enum Action {
    Dispatch(Request<'static>),
    Indirect(RawSlice),
    Draw(Box<KeptDraw>),
    Write(RawSlice, Vec<u8>),
    Fill(RawSlice, Vec<u8>),
    Copy { from: RawSlice, to: RawSlice },
    WriteImage(RawImage, Vec<u8>),
}

pub(super) struct KeptShader {
    pub program: Arc<Program>,
    pub resources: Vec<KeptArgument>,
    pub uniforms: Vec<u8>,
    pub constants: Vec<u64>,
    /// The lengths and the strides of each shaped view.
    layouts: Vec<[Vec<usize>; 2]>,
    pub fields: Option<Arc<Fields>>,
}

#[derive(Clone)]
pub(super) enum KeptArgument {
    Buffer(RawSlice),
    Image(RawImage),
    Texture(RawImage, Filter, Wrap),
}

struct KeptDraw {
    shapes: Shapes,
    indices: Option<RawSlice>,
    color: RawImage,
    clear_color: Option<[u32; 4]>,
    blend: Blend,
    depth: Option<(RawImage, bool)>,
    clears_depth: bool,
}

impl Step {
    pub(super) fn of(
        call: Call,
        keeper: &dyn Keeper,
        kernels: Vec<(Arc<Specialized>, Mode)>,
    ) -> Step {
        let shaders = call.shaders().iter().map(|shader| KeptShader::of(shader, keeper)).collect();
        Step { action: Action::of(call, keeper), shaders, labels: Labels::current(), kernels }
    }

    pub(super) fn is_indirect(&self) -> bool {
        matches!(self.action, Action::Indirect(_))
    }

    /// Gives `use_it` the call, under this thread's labels and then the step's own.
    pub(super) fn call<T>(&self, use_it: impl FnOnce(Call) -> T) -> T {
        let arguments: Vec<_> = self.shaders.iter().map(KeptShader::arguments).collect();
        let shader =
            |at: usize| Use { program: &self.shaders[at].program, arguments: &arguments[at] };
        let canvas;
        let call = match &self.action {
            Action::Dispatch(request) => Call::Dispatch(*request, shader(0)),
            Action::Indirect(counts) => Call::Dispatch(Request::Indirect(counts), shader(0)),
            Action::Draw(draw) => {
                canvas = draw.canvas();
                let geometry = RawGeometry { shapes: draw.shapes, indices: draw.indices.as_ref() };
                Call::Draw(geometry, &canvas, [shader(0), shader(1)])
            }
            Action::Write(to, bytes) => Call::Write(to, bytes),
            Action::Fill(to, pattern) => Call::Fill(to, pattern),
            Action::Copy { from, to } => Call::Copy { from, to },
            Action::WriteImage(to, bytes) => Call::WriteImage(to, bytes),
        };
        Labels::current().around(&self.labels).apply(|| use_it(call))
    }
}

impl Action {
    fn of(call: Call, keeper: &dyn Keeper) -> Action {
        match call {
            Call::Dispatch(request, _) => match request {
                Request::Workgroups(counts) => Action::Dispatch(Request::Workgroups(counts)),
                Request::Covering(counts) => Action::Dispatch(Request::Covering(counts)),
                Request::Invocations(counts) => Action::Dispatch(Request::Invocations(counts)),
                Request::Indirect(counts) => Action::Indirect(keeper.slice(counts)),
            },
            Call::Draw(RawGeometry { shapes, indices }, canvas, _) => {
                let RawCanvas { color, clear_color, blend, depth, clears_depth } = *canvas;
                let (indices, color) = (indices.map(|it| keeper.slice(it)), keeper.image(color));
                let depth = depth.map(|(image, writes)| (keeper.image(image), writes));
                let draw =
                    KeptDraw { shapes, indices, color, clear_color, blend, depth, clears_depth };
                Action::Draw(Box::new(draw))
            }
            Call::Write(to, bytes) => Action::Write(keeper.slice(to), bytes.into()),
            Call::Fill(to, pattern) => Action::Fill(keeper.slice(to), pattern.into()),
            Call::Copy { from, to } => {
                Action::Copy { from: keeper.slice(from), to: keeper.slice(to) }
            }
            Call::WriteImage(to, bytes) => Action::WriteImage(keeper.image(to), bytes.into()),
        }
    }
}

impl KeptShader {
    pub fn of(&Use { program, arguments }: &Use, keeper: &dyn Keeper) -> KeptShader {
        let keep = |argument: &Argument| match *argument {
            Argument::Buffer(slice) => KeptArgument::Buffer(keeper.slice(slice)),
            Argument::Image(image) => KeptArgument::Image(keeper.image(image)),
            Argument::Texture(image, filter, wrap) => {
                KeptArgument::Texture(keeper.image(image), filter, wrap)
            }
        };
        KeptShader {
            program: program.clone(),
            resources: arguments.resources.iter().map(keep).collect(),
            uniforms: arguments.uniforms.clone(),
            constants: arguments.constants.clone(),
            layouts: arguments
                .layouts
                .iter()
                .map(|it| [it.lengths, it.strides].map(Vec::from))
                .collect(),
            fields: arguments.fields.clone(),
        }
    }

    pub fn arguments(&self) -> RawArguments<'_> {
        RawArguments {
            resources: self.resources.iter().map(KeptArgument::argument).collect(),
            uniforms: self.uniforms.clone(),
            constants: self.constants.clone(),
            layouts: self
                .layouts
                .iter()
                .map(|[lengths, strides]| Layout { lengths, strides })
                .collect(),
            fields: self.fields.clone(),
        }
    }
}

impl KeptArgument {
    pub fn argument(&self) -> Argument<'_> {
        match self {
            KeptArgument::Buffer(slice) => Argument::Buffer(slice),
            KeptArgument::Image(image) => Argument::Image(image),
            KeptArgument::Texture(image, filter, wrap) => Argument::Texture(image, *filter, *wrap),
        }
    }
}

impl KeptDraw {
    fn canvas(&self) -> RawCanvas<'_> {
        let KeptDraw { ref color, clear_color, blend, clears_depth, .. } = *self;
        let depth = self.depth.as_ref().map(|(image, writes)| (image, *writes));
        RawCanvas { color, clear_color, blend, depth, clears_depth }
    }
}
