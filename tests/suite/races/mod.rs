//! The warning `:race` and the option `:prove`, against the checked device.

mod barriers;
mod cases;
mod proofs;
pub mod subject;
