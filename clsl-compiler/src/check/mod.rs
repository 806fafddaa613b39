//! What is checked or gathered once a shader's types are known, and before it is optimised.

mod lost_write;
mod taint;
mod uniformity;
mod uniformity_message;
mod usage;

pub use lost_write::lost_writes;
pub use uniformity::check_uniformity;
pub use usage::Usage;

use crate::ErrorKind;
use crate::tree::OriginId;

/// A mistake found in the IR.
pub struct Fault {
    pub kind: ErrorKind,
    pub origin: OriginId,
    /// The form to underline, if it is one of the calls that lead to `origin`.
    pub blamed: Option<OriginId>,
    pub message: String,
}

impl Fault {
    pub fn new(kind: ErrorKind, origin: OriginId, message: String) -> Fault {
        Fault { kind, origin, blamed: None, message }
    }
}
