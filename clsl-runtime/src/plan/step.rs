//! A call that has been recorded, and owns all that it needs to be made again.

use super::arguments::{Fields, KeptArgument, RawArguments, Use};
use super::call::{Call, ImagePart};
use super::dispatch::Request;
use super::draw::RawPass;
use super::kernels::{Mode, Specialized};
use super::resources::{Keeper, RawImage, RawSlice};
use super::shapes::Layout;
use crate::backends::contract::Part;
use crate::common::Labels;
use clsl_ir::Program;
use std::sync::Arc;

pub(crate) struct Step {
    action: Action,
    /// One for a dispatch, and one or two for each draw of a pass.
    pub(super) shaders: Vec<KeptShader>,
    /// Those inside the recording.
    pub(super) labels: Labels,
    /// What it runs, which its device keeps for as long as it does.
    pub(super) kernels: Vec<(Arc<Specialized>, Mode)>,
}

enum Action {
    Dispatch(Request<'static>, KeptArguments),
    Indirect(RawSlice, KeptArguments),
    Pass(Box<RawPass>),
    Write(RawSlice, Vec<u8>),
    Fill(RawSlice, Vec<u8>),
    Copy { from: RawSlice, to: RawSlice },
    WriteImage(KeptPart, Vec<u8>),
    CopyImage { from: KeptPart, to: KeptPart },
    CopyToImage(RawSlice, KeptPart),
    CopyFromImage(KeptPart, RawSlice),
    Stretch { from: KeptPart, to: KeptPart },
}

type KeptPart = (RawImage, Part);

pub(super) struct KeptShader {
    pub program: Arc<Program>,
    pub constants: Vec<u64>,
    pub fields: Option<Arc<Fields>>,
}

/// The rest of what a dispatch's shader is given.
pub(super) struct KeptArguments {
    pub resources: Vec<KeptArgument>,
    pub uniforms: Vec<u8>,
    /// The lengths and the strides of each shaped view.
    layouts: Vec<[Vec<usize>; 2]>,
}

impl Step {
    pub(super) fn of(
        call: Call,
        keeper: &dyn Keeper,
        kernels: Vec<(Arc<Specialized>, Mode)>,
    ) -> Step {
        let shaders = match call {
            Call::Dispatch(_, Use { program, arguments }) => {
                vec![KeptShader::of((program, &arguments.constants, &arguments.fields))]
            }
            Call::Pass(pass) => pass.shaders().map(KeptShader::of).collect(),
            _ => Vec::new(),
        };
        Step { action: Action::of(call, keeper), shaders, labels: Labels::current(), kernels }
    }

    pub(super) fn is_indirect(&self) -> bool {
        matches!(self.action, Action::Indirect(..))
    }

    /// The plain uniforms of one of its shaders.
    pub(super) fn uniforms_mut(&mut self, shader: usize) -> &mut [u8] {
        match &mut self.action {
            Action::Dispatch(_, arguments) | Action::Indirect(_, arguments) => {
                &mut arguments.uniforms
            }
            Action::Pass(pass) => {
                let first = self.shaders[shader].program.first_uniform_word() as usize;
                bytemuck::cast_slice_mut(&mut pass.block_mut(shader)[first..])
            }
            _ => &mut [],
        }
    }

    /// Gives `use_it` the call, under this thread's labels and then the step's own.
    pub(super) fn call<T>(&self, use_it: impl FnOnce(Call) -> T) -> T {
        fn part((image, part): &KeptPart) -> ImagePart<'_> {
            (image, *part)
        }
        let arguments = match &self.action {
            Action::Dispatch(_, kept) | Action::Indirect(_, kept) => {
                kept.borrowed(&self.shaders[0])
            }
            _ => RawArguments::default(),
        };
        let shader = || Use { program: &self.shaders[0].program, arguments: &arguments };
        let call = match &self.action {
            Action::Dispatch(request, _) => Call::Dispatch(*request, shader()),
            Action::Indirect(counts, _) => Call::Dispatch(Request::Indirect(counts), shader()),
            Action::Pass(pass) => Call::Pass(pass),
            Action::Write(to, bytes) => Call::Write(to, bytes),
            Action::Fill(to, pattern) => Call::Fill(to, pattern),
            Action::Copy { from, to } => Call::Copy { from, to },
            Action::WriteImage(to, bytes) => Call::WriteImage(part(to), bytes),
            Action::CopyImage { from, to } => Call::CopyImage { from: part(from), to: part(to) },
            Action::CopyToImage(from, to) => Call::CopyToImage(from, part(to)),
            Action::CopyFromImage(from, to) => Call::CopyFromImage(part(from), to),
            Action::Stretch { from, to } => Call::Stretch { from: part(from), to: part(to) },
        };
        Labels::current().around(&self.labels).apply(|| use_it(call))
    }
}

impl Action {
    fn of(call: Call, keeper: &dyn Keeper) -> Action {
        let part = |(image, part): ImagePart| (keeper.image(image), part);
        match call {
            Call::Dispatch(request, shader) => {
                let kept = KeptArguments::of(shader.arguments, keeper);
                match request {
                    Request::Workgroups(counts) => {
                        Action::Dispatch(Request::Workgroups(counts), kept)
                    }
                    Request::Covering(counts) => Action::Dispatch(Request::Covering(counts), kept),
                    Request::Invocations(counts) => {
                        Action::Dispatch(Request::Invocations(counts), kept)
                    }
                    Request::Indirect(counts) => Action::Indirect(keeper.slice(counts), kept),
                }
            }
            Call::Pass(pass) => Action::Pass(Box::new(pass.kept_by(keeper))),
            Call::Write(to, bytes) => Action::Write(keeper.slice(to), bytes.into()),
            Call::Fill(to, pattern) => Action::Fill(keeper.slice(to), pattern.into()),
            Call::Copy { from, to } => {
                Action::Copy { from: keeper.slice(from), to: keeper.slice(to) }
            }
            Call::WriteImage(to, bytes) => Action::WriteImage(part(to), bytes.into()),
            Call::CopyImage { from, to } => Action::CopyImage { from: part(from), to: part(to) },
            Call::CopyToImage(from, to) => Action::CopyToImage(keeper.slice(from), part(to)),
            Call::CopyFromImage(from, to) => Action::CopyFromImage(part(from), keeper.slice(to)),
            Call::Stretch { from, to } => Action::Stretch { from: part(from), to: part(to) },
        }
    }
}

impl KeptShader {
    pub fn of(
        (program, constants, fields): (&Arc<Program>, &[u64], &Option<Arc<Fields>>),
    ) -> KeptShader {
        KeptShader { program: program.clone(), constants: constants.into(), fields: fields.clone() }
    }
}

impl KeptArguments {
    pub fn of(arguments: &RawArguments, keeper: &dyn Keeper) -> KeptArguments {
        KeptArguments {
            resources: arguments.resources.iter().map(|it| it.kept_by(keeper)).collect(),
            uniforms: arguments.uniforms.clone(),
            layouts: arguments
                .layouts
                .iter()
                .map(|it| [it.lengths, it.strides].map(Vec::from))
                .collect(),
        }
    }

    pub fn borrowed(&self, shader: &KeptShader) -> RawArguments<'_> {
        RawArguments {
            resources: self.resources.iter().map(KeptArgument::borrowed).collect(),
            uniforms: self.uniforms.clone(),
            constants: shader.constants.clone(),
            layouts: self
                .layouts
                .iter()
                .map(|[lengths, strides]| Layout { lengths, strides })
                .collect(),
            fields: shader.fields.clone(),
        }
    }
}
