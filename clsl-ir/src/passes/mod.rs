//! Changes to a function, one a file, and the list of them for each use.

mod approximate;
mod break_loops;
mod coarsen;
mod coarsening;
mod drop_range_marks;
mod emulate;
mod end_past_count;
mod float_atomics;
mod fold;
#[cfg(feature = "wgsl")]
pub(crate) mod for_wgsl;
mod gather_atomics;
mod hidden_inputs;
mod hoist_loads;
mod keep_loops;
mod lists;
mod lone_lanes;
mod own_inputs;
mod plain_adds;
mod prune;
mod quirks;
mod remove_returns;
mod share_locals;
mod shorten_exits;
mod specialize;
mod switch_off;
mod tiles;
mod unroll;
mod widen;
mod words;
mod zero_shared;

pub use approximate::approximation_size;
pub use coarsening::{Appetite, Coarsening};
pub use emulate::Instructions;
#[cfg(feature = "wgsl")]
pub use for_wgsl::{Buffers, WgslPass};
pub use lists::{
    AFTER_LOWERING, Optimizations, Pipeline, SHORTS, Target, plain, standalone, standalone_avoiding,
};
pub use quirks::Quirks;
pub use tiles::{
    Fit, Footprint, MOST_TILE_ELEMENTS, MOST_TILE_LENGTH, TileRoom, accesses, fitted, has_tiles,
};

use crate::analysis::{Lone, Sharing};
use crate::code::{Function, VariableId};
use crate::interface::Features;
use crate::program::Program;
use crate::verify::verify;

/// One change to a function. Its file says what it does and why.
#[derive(Clone, Debug, PartialEq)]
pub enum Pass {
    /// Drops the exits that a branch can stand for.
    ShortenExits,
    /// Drops dead code.
    Prune,
    /// Shares each tile out among the invocations.
    Tiles(Fit),
    /// Leaves nothing of tiles but their accesses to written buffers, for the checks on races.
    Footprints(Footprint),
    /// Lets these local arrays share space, where their lives do not overlap.
    ShareLocals(Sharing),
    /// Drops the marks of range checks.
    DropRangeMarks,
    /// Zeroes the shared variables that need it, other than these.
    ZeroShared(Vec<VariableId>),
    /// Ends the invocations past an exact count.
    EndPastCount,
    /// Resolves the inputs for a user's own pipeline.
    OwnInputs,
    /// Resolves the inputs for clsl's own devices.
    HiddenInputs,
    /// Makes plain sums of the atomic float additions to this memory.
    PlainAdds(Vec<Lone>),
    /// Emulates the float atomics that are not among these features.
    FloatAtomics(Features),
    /// Spells out the optional instructions that are not among these.
    Emulate(Instructions),
    /// Spells out the float functions that Vulkan bounds loosely, or not at all.
    Approximate,
    /// Gives specialization constants these bits, by id.
    Specialize(Vec<(u32, u64)>),
    /// Folds and simplifies again.
    Fold,
    /// Makes one wide access of those to neighbouring scalars of a buffer.
    Widen,
    /// Makes narrow integers of whole words.
    Words,
    /// Has every invocation come to the end.
    RemoveReturns,
    /// Starts the loads from buffers first.
    HoistLoads,
    /// Runs many workgroups in each real one, so many side by side.
    Coarsen(u32),
    /// Makes one atomic of many whose results are unused.
    GatherAtomics,
    /// Takes back each request to unroll.
    KeepLoops,
    /// Makes each invocation a subgroup of its own.
    LoneLanes,
    /// Makes the boolean specialization constant with this id false.
    SwitchOff(u32),
    /// Avoids what a driver with these faults gets wrong.
    Avoid(Quirks),
    /// Leaves only breaks from the innermost loop.
    BreakLoops,
    /// One of those that only WGSL needs.
    #[cfg(feature = "wgsl")]
    ForWgsl(WgslPass),
}

impl Pass {
    /// Changes `function`, which is `program`'s.
    pub fn run(&self, function: &mut Function, program: &Program) {
        match self {
            Pass::ShortenExits => shorten_exits::run(function),
            Pass::Prune => prune::run(function),
            Pass::Tiles(fit) => _ = tiles::run(function, fit),
            Pass::Footprints(footprint) => tiles::leave_footprints(function, *footprint),
            Pass::ShareLocals(sharing) => share_locals::run(function, sharing),
            Pass::DropRangeMarks => drop_range_marks::run(function),
            Pass::ZeroShared(overwritten) => zero_shared::run(function, overwritten),
            Pass::EndPastCount => end_past_count::run(function, program),
            Pass::OwnInputs => own_inputs::run(function, program),
            Pass::HiddenInputs => hidden_inputs::run(function, program),
            Pass::PlainAdds(places) => plain_adds::run(function, places),
            Pass::FloatAtomics(native) => float_atomics::run(function, *native),
            Pass::Emulate(native) => emulate::run(function, *native),
            Pass::Approximate => approximate::run(function),
            Pass::Specialize(constants) => specialize::run(function, constants),
            Pass::Fold => fold::run(function),
            Pass::Widen => _ = widen::run(function, program),
            Pass::Words => words::run(function, program),
            Pass::RemoveReturns => remove_returns::run(function),
            Pass::HoistLoads => hoist_loads::run(function),
            Pass::Coarsen(copies) => coarsen::run(function, *copies),
            Pass::GatherAtomics => gather_atomics::run(function),
            Pass::KeepLoops => keep_loops::run(function),
            Pass::LoneLanes => lone_lanes::run(function),
            Pass::SwitchOff(constant) => switch_off::run(function, *constant),
            Pass::Avoid(quirks) => quirks.avoid(function),
            Pass::BreakLoops => break_loops::run(function),
            #[cfg(feature = "wgsl")]
            Pass::ForWgsl(pass) => pass.run(function, program),
        }
    }
}

/// `function`, which is `program`'s, after each of `passes`.
pub fn run(passes: &[Pass], mut function: Function, program: &Program) -> Function {
    for pass in passes {
        pass.run(&mut function, program);
    }
    function
}

/// As [`run`], with the verifier before and after each pass. An error names the pass at fault.
pub fn run_verified(
    passes: &[Pass],
    mut function: Function,
    program: &Program,
) -> Result<Function, String> {
    verify(&function, program).map_err(|fault| format!("before any pass, {fault}"))?;
    for pass in passes {
        pass.run(&mut function, program);
        verify(&function, program).map_err(|fault| format!("after {pass:?}, {fault}"))?;
    }
    Ok(function)
}
