//! What can be told of prepared code without changing it.

mod activity;
mod guards;
mod homes;
mod stale;
mod sums;
mod turns;

pub use activity::{Activity, Ends};
pub use guards::Guards;
pub use homes::Homes;
pub use stale::{refuse_stale, stale_values};
pub use sums::Sums;
pub use turns::Turns;
