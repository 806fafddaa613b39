//! What a WebGPU device lacks, and the list of passes that follows from that.

use super::declarations::workgroup_bytes;
use super::module::{Dialect, Module};
use super::statements::write;
use super::writer::{Block, Usage};
use crate::analysis::Constants;
use crate::code::{Function, Storage, Variable};
use crate::interface::{Features, Format, Resource};
use crate::passes::for_wgsl::needs_subgroup_barrier;
use crate::passes::{self, Buffers, Coarsening, Optimizations, Pass, Quirks, WgslPass};
use crate::program::Program;

/// What the passes make of 32-bit operations.
const EMULATED: Features = Features::INT8
    .union(Features::INT16)
    .union(Features::STORAGE8)
    .union(Features::STORAGE16)
    .union(Features::DISCARD);

/// What only naga's WGSL can say.
const NAGAS: Features = Features::INT64
    .union(Features::FLOAT64)
    .union(Features::VERTEX_STORES)
    .union(Features::BUFFER_INT64_ATOMICS)
    .union(Features::SHARED_INT64_ATOMICS)
    .union(Features::BUFFER_FLOAT32_ATOMIC_ADD);

/// What no WGSL can say.
const UNSPEAKABLE: Features = Features::MEMORY_ORDERING
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::SHARED_FLOAT32_ATOMIC_ADD)
    .union(Features::BUFFER_FLOAT64_ATOMIC_ADD)
    .union(Features::SHARED_FLOAT64_ATOMIC_ADD)
    .union(Features::BUFFER_FLOAT32_ATOMIC_MIN_MAX)
    .union(Features::SHARED_FLOAT32_ATOMIC_MIN_MAX)
    .union(Features::BUFFER_FLOAT64_ATOMIC_MIN_MAX)
    .union(Features::SHARED_FLOAT64_ATOMIC_MIN_MAX);

/// A device that takes WGSL.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Whose WGSL it takes.
    pub dialect: Dialect,
    /// Whether a store to a vector's component leaves the others alone, which WGSL does not promise.
    pub stores_components: bool,
    /// What it has and needs apart from WGSL. Features that the dialect cannot say are ignored.
    pub device: passes::Target,
}

/// One way to run a program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pipeline<'a> {
    /// The id and the zero-extended bits of each specialization constant, the hidden ones too.
    pub constants: &'a [(u32, u64)],
    /// How it is coarsened, if it is.
    pub coarsening: Option<Coarsening>,
    /// Pairs of a buffer's binding, and the one whose bound range it lies in and is accessed through.
    /// If the first can be written, so must the second be.
    pub merged: &'a [(u32, u32)],
    /// Whether the size of every bound range is a multiple of 16 bytes, and not just of 4.
    pub is_padded: bool,
}

impl Target {
    /// A sound device with these features, of which nothing more is known.
    pub fn new(dialect: Dialect, features: Features) -> Target {
        Target { dialect, stores_components: false, device: passes::Target::new(features) }
    }

    /// What shaders can use here.
    pub fn offered(&self) -> Features {
        let mut offered = (self.device.features | EMULATED) - UNSPEAKABLE;
        if self.dialect == Dialect::Standard {
            offered -= NAGAS;
        }
        // The bits of a double are reached only through a 64-bit integer.
        if !offered.contains(Features::INT64) {
            offered -= Features::FLOAT64;
        }
        offered
    }

    /// The features that `program` needs here and the device lacks.
    pub fn missing(&self, program: &Program) -> Features {
        let offered = self.offered();
        let mut lacking = passes::Target::new(offered).missing(program);
        // WebGPU always has that one of Vulkan's extended formats.
        let is_rare = |format: Format| format.is_extended() && format != Format::Rg32f;
        let mut resources = program.bindings.iter().map(|binding| binding.resource);
        if !resources.any(|it| matches!(it, Resource::Image { format, .. } if is_rare(format))) {
            lacking -= Features::EXTENDED_IMAGE_FORMATS;
        }
        let Some(function) = &program.function else { return lacking };
        let mut needed = Features::empty();
        needed.set(Features::SUBGROUP_BARRIER, needs_subgroup_barrier(function));
        needed.set(Features::READ_WRITE_IMAGES, reads_and_writes_colours(function, program));
        lacking | (needed - offered)
    }

    /// The WGSL of one pipeline on clsl's own device. An error is a clause that can follow the
    /// shader's name and a colon.
    pub fn module(&self, program: &Program, pipeline: Pipeline) -> Result<Module, String> {
        let Pipeline { constants, coarsening, .. } = pipeline;
        let mut device = passes::Target { features: self.offered(), ..self.device.clone() };
        device.quirks -= Quirks::NARROW_INTEGERS;
        // A buffer has one type here, so a wide view would make atomics of its narrow stores.
        device.optimizations -= Optimizations::WIDEN;
        let mut list = device.passes(program, passes::Pipeline { constants, coarsening });
        // naga's own zeroing can fall to one invocation, and wgpu lets it be turned off.
        if self.dialect == Dialect::Standard && coarsening.is_none() {
            list.retain(|pass| !matches!(pass, Pass::ZeroShared(_)));
        }
        self.finish(program, list, pipeline, Block::Hidden)
    }

    /// The WGSL for a user's own pipeline, with these values for the `&constant`s.
    pub fn standalone(
        &self,
        program: &Program,
        constants: &[(u32, u64)],
    ) -> Result<Module, String> {
        let quirks = self.device.quirks - Quirks::NARROW_INTEGERS;
        let mut list = passes::standalone_avoiding(quirks, program);
        if passes::Target::new(self.offered()).needs_lone_lanes(program) {
            list.insert(1, Pass::LoneLanes);
        }
        list.retain(|pass| !matches!(pass, Pass::ZeroShared(_)));
        self.finish(program, list, Pipeline { constants, ..Pipeline::default() }, Block::Plain)
    }

    /// `list` is what a driver of SPIR-V would need.
    fn finish(
        &self,
        program: &Program,
        mut list: Vec<Pass>,
        pipeline: Pipeline,
        block: Block,
    ) -> Result<Module, String> {
        let function = program.function.clone().ok_or("it is SPIR-V alone, and has no WGSL")?;
        // Only `format` and `assert` store from a vertex shader, and a user's pipeline has neither.
        let unneeded =
            if block == Block::Plain { Features::VERTEX_STORES } else { Features::empty() };
        let missing =
            Vec::from_iter((self.missing(program) - unneeded).iter_names().map(|(name, _)| name));
        if !missing.is_empty() {
            return Err(format!("it needs {}, which this WGSL lacks", missing.join(" and ")));
        }
        list.retain(|pass| *pass != Pass::BreakLoops);
        list.extend(self.passes(pipeline));
        let function = match self.device.is_verified {
            true => passes::run_verified(&list, function, program)?,
            false => passes::run(&list, function, program),
        };
        write(&function, program, self.dialect, block)
    }

    /// What WGSL needs besides.
    fn passes(&self, pipeline: Pipeline) -> Vec<Pass> {
        use Pass::ForWgsl;
        let buffers = Buffers {
            merged: pipeline.merged.to_vec(),
            is_padded: pipeline.is_padded,
            stores_components: self.stores_components,
        };
        vec![
            Pass::Specialize(pipeline.constants.to_vec()),
            Pass::Fold,
            ForWgsl(WgslPass::Unroll),
            Pass::Prune,
            ForWgsl(WgslPass::FlipPosition),
            ForWgsl(WgslPass::DeferDiscard),
            ForWgsl(WgslPass::Fences),
            ForWgsl(WgslPass::PinPrecise),
            ForWgsl(WgslPass::Subgroups),
            ForWgsl(WgslPass::FlattenWorkgroup),
            ForWgsl(WgslPass::OneView(buffers)),
            ForWgsl(WgslPass::SplitShared(self.stores_components)),
            ForWgsl(WgslPass::MixedExtremes),
            ForWgsl(WgslPass::BitTables),
            ForWgsl(WgslPass::WidenIntegers),
            ForWgsl(WgslPass::SplitBitcasts),
            Pass::Fold,
            Pass::Prune,
            ForWgsl(WgslPass::FloatViews),
            Pass::Fold,
            Pass::ShortenExits,
            Pass::Prune,
            Pass::BreakLoops,
            ForWgsl(WgslPass::UniformLoads),
            ForWgsl(WgslPass::JoinExits),
            ForWgsl(WgslPass::UniformTests),
        ]
    }
}

/// The bytes of `program`'s own shared variables in WGSL, with no module written. A module may add
/// one small variable to them.
pub fn shared_bytes(program: &Program, constants: &[(u32, u64)]) -> u64 {
    let Some(function) = &program.function else { return 0 };
    let constants = Constants::new(function, constants);
    let is_counted =
        |(variable, is_used): &(&Variable, bool)| *is_used && variable.storage == Storage::Shared;
    let used = function.variables.iter().zip(function.used_variables()).filter(is_counted);
    used.map(|(variable, _)| workgroup_bytes(variable, &constants)).sum()
}

/// Whether an image is both read and written, in a format other than one 32-bit channel.
fn reads_and_writes_colours(function: &Function, program: &Program) -> bool {
    function.variables.iter().zip(Usage::of_each(function)).any(|(variable, usage)| {
        let Storage::Image(number) = variable.storage else { return false };
        let is_colour = matches!(
            program.binding(number).map(|binding| binding.resource),
            Some(Resource::Image { format, .. })
                if !matches!(format, Format::R32f | Format::R32ui | Format::R32i)
        );
        is_colour && usage.is_read && usage.is_written
    })
}
