//! Which passes run, and in what order. A device says what it lacks, and its list follows from that.

use super::zero_shared::needing_zeros;
use super::{Appetite, Coarsening, Instructions, Pass, Quirks};
use crate::analysis::{Constants, Sharing, constants_decide_rooms, needs_ordering, overwritten};
use crate::interface::{Features, MatrixUnit};
use crate::program::Program;

/// What the compiler runs before a program takes its function.
pub const AFTER_LOWERING: &[Pass] = &[Pass::ShortenExits, Pass::Prune];

const FLOAT_ATOMICS: Features = Features::BUFFER_FLOAT32_ATOMIC_ADD
    .union(Features::SHARED_FLOAT32_ATOMIC_ADD)
    .union(Features::BUFFER_FLOAT64_ATOMIC_ADD)
    .union(Features::SHARED_FLOAT64_ATOMIC_ADD)
    .union(Features::BUFFER_FLOAT32_ATOMIC_MIN_MAX)
    .union(Features::SHARED_FLOAT32_ATOMIC_MIN_MAX)
    .union(Features::BUFFER_FLOAT64_ATOMIC_MIN_MAX)
    .union(Features::SHARED_FLOAT64_ATOMIC_MIN_MAX);

const SUBGROUPS: Features = Features::SUBGROUP_BASIC
    .union(Features::SUBGROUP_VOTE)
    .union(Features::SUBGROUP_ARITHMETIC)
    .union(Features::SUBGROUP_BALLOT)
    .union(Features::SUBGROUP_SHUFFLE)
    .union(Features::SUBGROUP_SHUFFLE_RELATIVE)
    .union(Features::SUBGROUP_EXTENDED_TYPES);

bitflags::bitflags! {
    /// The passes that change only how fast a shader runs.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Optimizations: u8 {
        /// Leaves out the zeros of shared variables that a trial shows to be overwritten.
        const SKIP_ZEROS = 1 << 0;
        /// [`Pass::HoistLoads`], in a coarsened pipeline.
        const HOIST_LOADS = 1 << 1;
        /// [`Pass::GatherAtomics`], in a coarsened pipeline.
        const GATHER_ATOMICS = 1 << 2;
        /// [`Pass::Widen`], on a device that has an [`Appetite`].
        const WIDEN = 1 << 3;
        /// Lays tiles out [for each pipeline](super::fitted), and not in the one way that suits all.
        const FIT_TILES = 1 << 4;
        /// [`Pass::PlainAdds`], in a backward shader.
        const PLAIN_ADDS = 1 << 5;
    }
}

/// What a buffer of `:bfloat16`s takes, unless [`Pass::Words`] runs.
pub const SHORTS: Features = Features::INT16.union(Features::STORAGE16);

/// What one device needs done to a function.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// What it has.
    pub features: Features,
    /// The optional instructions that it has.
    pub instructions: Instructions,
    /// The products of fragments that it has, the best first.
    pub matrix_units: Vec<MatrixUnit>,
    /// What its driver gets wrong.
    pub quirks: Quirks,
    /// Its subgroups' ids are right in a workgroup whose width is a multiple of this.
    pub row_multiple: u32,
    /// What it gains from.
    pub optimizations: Optimizations,
    /// Which dispatches it coarsens, if any.
    pub appetite: Option<Appetite>,
    /// The most copies of one body that `&constant`s may ask its driver to unroll.
    pub most_unrolled_turns: u64,
    /// Whether it gives specialization constants their values by itself, as a driver does.
    pub specializes: bool,
    /// Whether its own `sin`, `atan`, `tanh` and their kin are right for every operand.
    pub has_exact_functions: bool,
    /// Whether it reports the range checks that fail.
    pub reads_range_marks: bool,
    /// Whether it says which local array an access is outside.
    pub names_locals: bool,
    /// Whether the verifier runs after each pass, as in clsl's tests.
    pub is_verified: bool,
}

/// One way to run a program.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    /// The id and the zero-extended bits of each specialization constant, the hidden ones too.
    pub constants: &'a [(u32, u64)],
    /// How it is coarsened, if it is.
    pub coarsening: Option<Coarsening>,
}

/// The passes that make `Shader::SPIRV`, for a user's own pipeline on any device.
pub fn standalone() -> Vec<Pass> {
    vec![
        Pass::ShareLocals(Sharing::Fixed),
        Pass::DropRangeMarks,
        Pass::ZeroShared(Vec::new()),
        Pass::OwnInputs,
        Pass::FloatAtomics(Features::empty()),
        Pass::Emulate(Instructions::empty()),
        Pass::Approximate,
        Pass::Prune,
        Pass::BreakLoops,
    ]
}

/// Those passes, with the ways round whichever of a driver's `quirks` the program would meet.
pub fn standalone_avoiding(quirks: Quirks, program: &Program) -> Vec<Pass> {
    let mut passes = standalone();
    let met = program.function.iter().flat_map(|function| quirks.met_by(function));
    let before_pruning =
        passes.iter().position(|pass| *pass == Pass::Prune).unwrap_or(passes.len());
    passes.splice(before_pruning..before_pruning, met.map(Pass::Avoid));
    passes
}

/// The passes that make [`Program::module`], for a driver that lacks nothing.
pub fn plain() -> Vec<Pass> {
    vec![
        Pass::ShareLocals(Sharing::Fixed),
        Pass::DropRangeMarks,
        Pass::ZeroShared(Vec::new()),
        Pass::EndPastCount,
        Pass::HiddenInputs,
        Pass::FloatAtomics(FLOAT_ATOMICS),
        Pass::Emulate(Instructions::empty()),
        Pass::Approximate,
        Pass::Prune,
        Pass::BreakLoops,
    ]
}

impl Target {
    /// A sound driver with these features.
    pub fn new(features: Features) -> Target {
        Target {
            features,
            instructions: Instructions::empty(),
            matrix_units: Vec::new(),
            quirks: Quirks::empty(),
            row_multiple: 1,
            optimizations: Optimizations::all(),
            appetite: None,
            most_unrolled_turns: u64::MAX,
            specializes: true,
            has_exact_functions: false,
            reads_range_marks: false,
            names_locals: false,
            is_verified: false,
        }
    }

    /// The features that `program` needs here and the device lacks.
    pub fn missing(&self, program: &Program) -> Features {
        let mut lacking = program.module.features - self.features;
        if program.has_optional_subgroups {
            lacking -= SUBGROUPS;
        }
        if program.has_bfloats {
            lacking -= SHORTS;
        }
        let Some(function) = &program.function else { return lacking };
        if !self.features.contains(Features::MEMORY_ORDERING) && needs_ordering(function, program) {
            lacking |= Features::MEMORY_ORDERING;
        }
        if !lacking.intersects(FLOAT_ATOMICS) {
            return lacking;
        }
        let function = super::run(&[Pass::FloatAtomics(self.features)], function.clone(), program);
        let atomics = crate::analysis::features(&function, program)
            & (Features::INT64 | Features::BUFFER_INT64_ATOMICS | Features::SHARED_INT64_ATOMICS);
        (lacking - FLOAT_ATOMICS) | (atomics - self.features)
    }

    /// Whether `program` can do without subgroups, and must here.
    pub fn needs_lone_lanes(&self, program: &Program) -> bool {
        program.has_optional_subgroups
            && (program.module.features - self.features).intersects(SUBGROUPS)
    }

    /// The passes for one pipeline. Only those that change something are added to [`plain`]'s, so
    /// the list is just that one wherever the embedded module will do.
    pub fn passes(&self, program: &Program, pipeline: Pipeline) -> Vec<Pass> {
        let Some(function) = &program.function else { return plain() };
        let constants = Constants::new(function, pipeline.constants);
        let sharing = if self.names_locals {
            Sharing::Alike
        } else if constants_decide_rooms(function, &constants) {
            Sharing::Specialized(pipeline.constants.to_vec())
        } else {
            Sharing::Fixed
        };
        // This comes first, so that it gives the size which the device has checked.
        let mut passes = vec![Pass::ShareLocals(sharing)];
        if !self.reads_range_marks {
            passes.push(Pass::DropRangeMarks);
        }
        let has = |optimization| self.optimizations.contains(optimization);
        let mut skipped =
            if has(Optimizations::SKIP_ZEROS) { needing_zeros(function) } else { Vec::new() };
        if !skipped.is_empty() {
            let overwritten = overwritten(function, &constants);
            skipped.retain(|variable| overwritten.contains(variable));
        }
        passes.extend([Pass::ZeroShared(skipped), Pass::EndPastCount]);
        let is_ragged =
            !constants.get(function.workgroup_size[0]).is_multiple_of(self.row_multiple.into());
        if self.needs_lone_lanes(program) || (program.has_optional_subgroups && is_ragged) {
            passes.push(Pass::LoneLanes);
        }
        if self.appetite.is_some() && has(Optimizations::WIDEN) {
            let folding = [Pass::Specialize(pipeline.constants.into()), Pass::Fold, Pass::Prune];
            let mut folded = super::run(
                &[&[Pass::DropRangeMarks], &folding[..]].concat(),
                function.clone(),
                program,
            );
            if super::widen::run(&mut folded, program) {
                passes.extend(folding.into_iter().chain([Pass::Widen]));
            }
        }
        if let Some(Coarsening { copies, .. }) = pipeline.coarsening {
            passes.extend([
                Pass::Specialize(pipeline.constants.into()),
                Pass::Fold,
                Pass::RemoveReturns,
                Pass::Prune,
            ]);
            passes.extend(has(Optimizations::HOIST_LOADS).then_some(Pass::HoistLoads));
            passes.extend([Pass::Prune, Pass::Coarsen(copies)]);
            passes.extend(has(Optimizations::GATHER_ATOMICS).then_some(Pass::GatherAtomics));
        }
        passes.push(Pass::HiddenInputs);
        let lacking = program.module.features - self.features;
        passes.push(Pass::FloatAtomics(FLOAT_ATOMICS - lacking));
        passes.push(Pass::Emulate(self.instructions.used_by(function)));
        if !self.has_exact_functions {
            passes.push(Pass::Approximate);
        }
        if !self.specializes || self.quirks.mistakes_a_length(function) {
            passes.push(Pass::Specialize(pipeline.constants.to_vec()));
        }
        if program.has_bfloats && lacking.intersects(SHORTS) {
            let constants = Pass::Specialize(pipeline.constants.to_vec());
            passes.extend([constants, Pass::Fold, Pass::Prune, Pass::Words, Pass::Fold]);
        }
        if function.unrolled_turns.is_some_and(|id| constants.get(id) > self.most_unrolled_turns) {
            passes.push(Pass::KeepLoops);
        }
        passes.extend(self.quirks.met_by(function).map(Pass::Avoid));
        passes.extend([Pass::Prune, Pass::BreakLoops]);
        passes
    }
}
