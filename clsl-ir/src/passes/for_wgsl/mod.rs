//! The passes that only WGSL needs. [`crate::wgsl::Target`] puts them in order.

mod bit_tables;
mod compare_loop;
mod defer_discard;
mod fences;
mod flatten_workgroup;
mod flip_position;
mod float_views;
mod flow;
mod join_exits;
mod mixed_extremes;
mod one_view;
mod pin_precise;
mod split_bitcasts;
mod split_shared;
mod subgroups;
mod uniform_loads;
mod uniform_tests;
mod varying;
mod widen_integers;

pub(crate) use bit_tables::has_literal;
pub(crate) use fences::needs_subgroup_barrier;
pub use one_view::Buffers;

use crate::code::Function;
use crate::program::Program;

/// One change that fits a function to WGSL. Its file says what it does and why.
#[derive(Clone, Debug, PartialEq)]
pub enum WgslPass {
    /// Unrolls the loops that ask for it.
    Unroll,
    /// Turns a position's y over, and drops the point size.
    FlipPosition,
    /// Discards only at the end.
    DeferDiscard,
    /// Leaves only the fences that are barriers in WGSL.
    Fences,
    /// Hides precise floats from a driver's algebra.
    PinPrecise,
    /// Leaves only the subgroup operations that WGSL has.
    Subgroups,
    /// Lays a workgroup with subgroups out along x.
    FlattenWorkgroup,
    /// Gives each buffer one element type.
    OneView(Buffers),
    /// Splits the shared vectors whose components are changed one by one. The flag says that the
    /// device can store one component alone.
    SplitShared(bool),
    /// Leaves each variable signed or unsigned atomic extremes, and not both.
    MixedExtremes,
    /// Keeps as bits the tables of floats that no literal spells.
    BitTables,
    /// Keeps 8- and 16-bit integers in words.
    WidenIntegers,
    /// Moves between 64 bits and two words by shifts.
    SplitBitcasts,
    /// Declares the buffers that hold only floats as floats.
    FloatViews,
    /// Makes one operation of a load between two barriers.
    UniformLoads,
    /// Joins the ways out of code that every invocation leaves alike.
    JoinExits,
    /// Shows WGSL that each test that controls a barrier is uniform.
    UniformTests,
}

impl WgslPass {
    pub(super) fn run(&self, function: &mut Function, program: &Program) {
        match self {
            WgslPass::Unroll => super::unroll::run(function),
            WgslPass::FlipPosition => flip_position::run(function),
            WgslPass::DeferDiscard => defer_discard::run(function),
            WgslPass::Fences => fences::run(function),
            WgslPass::PinPrecise => pin_precise::run(function, program),
            WgslPass::Subgroups => subgroups::run(function),
            WgslPass::FlattenWorkgroup => flatten_workgroup::run(function),
            WgslPass::OneView(buffers) => one_view::run(function, program, buffers),
            WgslPass::SplitShared(stores_components) => {
                split_shared::run(function, *stores_components)
            }
            WgslPass::MixedExtremes => mixed_extremes::run(function),
            WgslPass::BitTables => bit_tables::run(function),
            WgslPass::WidenIntegers => widen_integers::run(function),
            WgslPass::SplitBitcasts => split_bitcasts::run(function),
            WgslPass::FloatViews => float_views::run(function),
            WgslPass::UniformLoads => uniform_loads::run(function),
            WgslPass::JoinExits => join_exits::run(function),
            WgslPass::UniformTests => uniform_tests::run(function),
        }
    }
}
