//! The form that code has while it is differentiated, and the means to make and to trim it.

mod exits;
mod export;
mod maker;
mod node;
mod places;
mod prune;
mod tiles;

pub use exits::{as_one_turn, escaping, retarget, shorten_exits};
pub use export::export;
pub use maker::{Component, Maker, wide};
pub use node::{
    Loop, Node, barrier_in, each_instruction, each_node, is_barrier, is_pure, map_values, plain,
    uses,
};
pub use places::{
    Cell, Cells, cells, is_float, is_read_only, is_same_path, leaf_of, leaf_place, whole,
    written_cells,
};
pub use prune::{Wanted, prune};
pub use tiles::TileShape;
