//! What can be told of a function without changing it.

pub mod effects;
mod features;
mod overwritten;
pub(crate) mod ranges;
mod sizes;
mod tallies;
mod trial;
mod variance;
pub mod witness;

pub use features::{features, float_atomic_feature};
pub use overwritten::overwritten;
pub use sizes::{Constants, Sizes, sizes};
pub use tallies::Tallies;
pub use variance::Variance;
