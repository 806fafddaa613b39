//! What to write in place of a mistake, above all for those who come from GLSL, WGSL, HLSL, CUDA or
//! Common Lisp.
//!
//! It looks only at source, and runs only after a refusal. Each piece of advice is whole sentences
//! with a space before them, to follow the message's first; it is empty if there is none to give.

pub mod forms;
mod functions;
mod scopes;
mod spelling;
pub mod types;
mod unknown;
mod variables;

pub use scopes::parameter_in_length;
pub use spelling::did_you_mean;
pub use unknown::{Known, Unknown};

/// Rows of names, parted by spaces and spelt as their own languages spell them, and what clsl has
/// in their place.
type Table = &'static [(&'static str, &'static str)];

/// What `table` gives for `name`, however its words are joined.
fn look_up(table: Table, name: &str) -> Option<&'static str> {
    let name = spelling::squashed(name);
    let has_name = |names: &str| names.split(' ').any(|other| spelling::squashes_to(other, &name));
    table.iter().find(|(names, _)| has_name(names)).map(|(_, found)| *found)
}

/// The advice that `table` gives for `name`.
fn advise(table: Table, name: &str) -> Option<String> {
    look_up(table, name).map(|advice| format!(" {advice}"))
}
