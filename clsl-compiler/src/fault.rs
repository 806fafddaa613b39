//! A mistake as any stage finds it, before it is placed in the source and worded in full.

use crate::ErrorKind;
use crate::tree::OriginId;

/// A mistake found in the typed tree: an error, or by its kind a warning.
pub struct Fault {
    pub kind: ErrorKind,
    pub origin: OriginId,
    /// The form to underline, if it is one of the calls that lead to `origin`.
    /// A warning is told only if that form, or else `origin`'s, is [the user's own](crate::tree::Body::is_own).
    pub blamed: Option<OriginId>,
    pub message: String,
    /// The other forms that a warning names, each with what it says of it.
    pub notes: Vec<(OriginId, String)>,
}

impl Fault {
    pub fn new(kind: impl Into<ErrorKind>, origin: OriginId, message: String) -> Fault {
        Fault { kind: kind.into(), origin, blamed: None, message, notes: Vec::new() }
    }

    pub fn with_note(mut self, origin: OriginId, message: String) -> Fault {
        self.notes.push((origin, message));
        self
    }
}
