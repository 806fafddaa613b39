//! Gradients across dispatches, and a check of any gradient.

mod differences;
mod tape;

pub use differences::check_gradient;
pub use tape::Tape;
