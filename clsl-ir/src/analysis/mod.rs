//! What can be told of a function without changing it.

mod features;
mod overwritten;
pub(crate) mod ranges;
mod sizes;
mod trial;

pub use features::{features, float_atomic_feature};
pub use overwritten::overwritten;
pub use sizes::{Constants, Sizes, sizes};
