//! Shares each tile out among a workgroup's invocations. `docs/ir.md` describes the result.
//!
//! The *workers* stand in a [grid](grid), and hold a tile's elements in local arrays. With a matrix
//! unit a worker is a subgroup, and holds fragments; without, it is an invocation, and holds scalars.
//! All that workers pass to each other goes through one shared array, the [scratch](scratch).

mod bits;
mod exchange;
mod fitting;
mod footprints;
mod grid;
mod held;
mod multiples;
mod prefetch;
mod product;
mod scratch;
mod stage;
mod survey;
mod transfer;
mod transposes;
mod walk;
mod window;

pub use fitting::{MOST_TILE_ELEMENTS, MOST_TILE_LENGTH, TileRoom, fitted};
pub use footprints::{Footprint, accesses, leave_footprints};

use crate::code::{Function, Ty};
use crate::interface::MatrixUnit;

/// How tiles are to be laid out.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The unit that makes every product, if one does.
    pub unit: Option<MatrixUnit>,
    /// The words of shared memory to stay within, where there is a choice.
    pub words: u32,
    /// How many copies of a loop's factors are kept there, if they are fetched a turn ahead; else 0.
    pub stages: u32,
    /// The most of one tile that a worker may have, if its loops over them are to be unrolled.
    pub most_unrolled: u32,
    /// The most multiplications in a worker's product of scalars, if its terms are to be unrolled too.
    pub most_multiplied: u32,
    /// The words of the plain uniforms that are multiples of something, and its logarithm.
    pub multiples: Vec<(u32, u32)>,
    /// The bindings whose first elements are at multiples of 16 bytes.
    pub aligned: Vec<u32>,
}

impl Fit {
    /// For any device, and for sizes that are not yet known.
    pub const ANYWHERE: Fit = Fit {
        unit: None,
        words: 2048,
        stages: 0,
        most_unrolled: 0,
        most_multiplied: 0,
        multiples: Vec::new(),
        aligned: Vec::new(),
    };
}

/// Whether `function` has anything for these passes to replace.
pub fn has_tiles(function: &Function) -> bool {
    function.values.iter().any(|value| value.ty == Ty::TILE)
}

/// Gives the words of shared memory that the tiles take, if that is known.
pub fn run(function: &mut Function, fit: &Fit) -> Option<u64> {
    transposes::fold(function);
    let (survey, size) = (survey::Survey::of(function, fit), function.workgroup_size);
    let (scratch, length) = function.rebuild(|b, body| walk::lower(b, &body, &survey, fit, size));
    function.variables[scratch.0 as usize].length = Some(length);
    super::shorten_exits::run(function);
    super::prune::run(function);
    Some(function.constant(length)? * u64::from(function.variable(scratch).element.width))
}
