//! What can be told of a function without changing it.

mod affine;
pub mod effects;
mod features;
mod lives;
mod ordering;
mod overwritten;
mod proof;
pub(crate) mod ranges;
mod rooms;
mod sizes;
mod tallies;
mod trial;
mod variance;
pub mod witness;

pub use features::{features, float_atomic_feature};
pub(crate) use ordering::needs_ordering;
pub use overwritten::overwritten;
pub use proof::{Doubt, Lone, Obstacle, Pair, lone_adds, prove, prove_for};
pub use rooms::{Room, Sharing, constants_decide_rooms, rooms};
pub use sizes::{Constants, Sizes, sizes};
pub use tallies::Tallies;
pub use variance::Variance;
