//! Looks for a race that does not depend on data, by trials of a few workgroups.
//!
//! A witness is two sure accesses that nothing could order, so it is never false. Whatever might
//! order them is taken to, and where the budget runs out the search finds less.

mod explain;
mod settings;
mod shadow;
mod survey;
mod watch;

use super::Constants;
use super::trial::{Budget, Graph, Plan, Trial};
use crate::code::{Function, Op, Storage, VariableId};
use crate::interface::Scalar;
use crate::program::Program;
use explain::Explainer;
use settings::{Parameters, Setting};
use watch::Watch;

/// For all the trials of one shader: about 3 ms, unoptimised.
const BUDGET: Budget = Budget { steps: 80_000, loop_share: 3, turns: 66 };
/// A larger workgroup than this gets more steps in proportion.
const BUDGETED_INVOCATIONS: u32 = 256;

/// What the search is told besides the code.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// The plain uniforms that it may choose values for. The rest count as data.
    pub uniforms: &'a [Uniform],
    /// Whether the shader states a workgroup size. If it does not, and asks for no id, it is taken
    /// to be for one invocation.
    pub has_stated_size: bool,
    /// Whether to give even a race that needs values which the shader is unlikely to be meant for.
    pub is_eager: bool,
}

/// An integer or a bool among the plain uniforms.
#[derive(Clone, Debug)]
pub struct Uniform {
    /// As a message names it.
    pub name: String,
    /// Its first byte.
    pub offset: u32,
    /// Its type.
    pub scalar: Scalar,
    /// The most that a dispatch is likely to give it, if it is the length of an axis.
    pub longest: Option<u64>,
}

/// Two invocations that reach one place, with nothing to order them.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The shared variable, the image, or a view of the buffer.
    pub variable: VariableId,
    /// Where in it.
    pub place: Place,
    /// In the order that a trial met them.
    pub accesses: [Reach; 2],
    /// Why nothing orders them.
    pub cause: Cause,
    /// Whether one of them writes a place that it has just read, as `incf` does.
    pub is_update: bool,
    /// A dispatch in which it happens.
    pub dispatch: Dispatch,
    /// The parts of that dispatch that the two accesses depend on.
    pub conditions: Vec<Condition>,
}

/// A part of a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Of a shared variable, and a component if the race is on only one.
    Element(u64, Option<u64>),
    /// Of a buffer.
    Byte(u64),
    /// Of an image.
    Texel([u64; 3]),
}

/// One invocation's access.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The instruction's operation.
    pub op: Op,
    /// The instruction's site.
    pub site: Option<u32>,
    /// The invocation's local id.
    pub local_id: [u32; 3],
    /// Its workgroup's id.
    pub workgroup: [u32; 3],
}

/// Why nothing orders two accesses, which says what would.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// No barrier is between them.
    NoBarrier,
    /// As that, and the second is in a later turn of a loop.
    NextTurn,
    /// A barrier is between them, with no memory barrier before it.
    NoFence,
    /// Only a subgroup's barrier is between them.
    Subgroups,
    /// Several invocations write the place in one instruction.
    Crowd,
    /// They are in different workgroups.
    Workgroups,
    /// As that, and an index is made of the local id alone.
    LocalId,
    /// As that, and an index is counted in a loop, with no regard to the count of workgroups.
    Stride,
}

/// All that a trial was given.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The count of workgroups along each axis.
    pub workgroups: [u32; 3],
    /// The bits of each `&constant`.
    pub constants: Vec<u64>,
    /// The bytes of the plain uniforms, with zeros for those that count as data.
    pub uniforms: Vec<u8>,
    /// The elements of each buffer whose type states no length.
    pub buffer_length: u32,
    /// Each image's size, along each axis.
    pub image_size: u32,
    /// The invocations in a subgroup.
    pub subgroup_size: u32,
}

/// A part of a [`Dispatch`].
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Its count of workgroups.
    Workgroups,
    /// A uniform or a `&constant`, with its name, its type and its value.
    Parameter(String, Scalar, u64),
    /// Its buffers' length.
    BufferLength,
    /// Its images' size.
    ImageSize,
    /// Its subgroups' size.
    SubgroupSize,
}

/// Some races of `function`, which is `program`'s and has been pruned. No two have the same accesses.
pub fn witnesses(function: &Function, program: &Program, search: Search) -> Vec<Witness> {
    let Some(contested) = survey::contested(function, program) else { return Vec::new() };
    let (axes, has_id) = survey::ids_read(function, program);
    if !(has_id || program.cooperative || search.has_stated_size || search.is_eager) {
        return Vec::new();
    }
    let (graph, heard) = (Graph::new(function), survey::heard(function, program));
    let parameters = Parameters::new(&graph, program, search);
    let settings = parameters.settings(axes);
    let volume = settings.first().map_or(1, |setting| setting.workgroup_size.iter().product());
    let steps = BUDGET.steps * u32::div_ceil(volume, BUDGETED_INVOCATIONS) as usize;
    let mut searcher =
        Searcher { graph: &graph, program, search, parameters, steps, found: Vec::new() };

    // Shared variables are searched apart, since their loops are long and one workgroup will often do.
    let storages = || function.variables.iter().map(|variable| variable.storage).zip(&contested);
    let has = |is_shared| {
        storages().any(|(storage, it)| *it && (storage == Storage::Shared) == is_shared)
    };
    let failure = program.failure_binding.map(Storage::Buffer);
    for is_shared in [false, true].into_iter().filter(|is_shared| has(*is_shared)) {
        let is_watched = |(storage, is_contested): (Storage, &bool)| {
            Some(storage) == failure || (*is_contested && (storage == Storage::Shared) == is_shared)
        };
        let plan = Plan::new(&graph, &Vec::from_iter(storages().map(is_watched)), &heard);
        let kept = if !is_shared && has(true) { steps / 2 } else { 0 };
        searcher.steps -= kept;
        searcher.try_each(&plan, &settings);
        searcher.steps += kept;
    }
    searcher.found
}

struct Searcher<'a> {
    graph: &'a Graph<'a>,
    program: &'a Program,
    search: Search<'a>,
    parameters: Parameters<'a>,
    /// What is left of the budget.
    steps: usize,
    found: Vec<Witness>,
}

impl Searcher<'_> {
    fn try_each(&mut self, plan: &Plan, settings: &[Setting]) {
        let (graph, parameters) = (self.graph, &self.parameters);
        let (count, mut pairs) =
            (if parameters.matter_to(plan) { settings.len() } else { 1 }, Vec::new());
        for (index, setting) in settings.iter().enumerate().take(count) {
            let constants = Constants::new(graph.function, &setting.pipeline());
            let kept = if index + 1 == count { 0 } else { self.steps / 3 };
            let budget = Budget { steps: self.steps - kept, ..BUDGET };
            let mut trial = Trial::new(plan, &constants, setting.workgroup_size, budget);
            for conflict in Watch::new(plan, self.program, &constants, setting).run(&mut trial) {
                let pair = conflict.records.map(|record| record.access());
                let explainer = Explainer { graph, plan, parameters, setting, conflict };
                if !pairs.contains(&pair) && (self.search.is_eager || explainer.is_likely()) {
                    pairs.push(pair);
                    self.found.push(explainer.witness());
                }
            }
            self.steps = kept + trial.budget.steps;
        }
    }
}
