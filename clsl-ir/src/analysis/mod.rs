//! What can be told of a function without changing it.

mod features;
pub(crate) mod ranges;
mod sizes;

pub use features::{features, float_atomic_feature};
pub use sizes::{Constants, Sizes, sizes};
