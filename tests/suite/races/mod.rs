//! The warning `:race`, against the checked device.

mod barriers;
mod cases;
pub mod subject;
