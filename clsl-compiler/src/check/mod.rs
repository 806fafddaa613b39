//! What is checked or gathered once a shader's types are known, and before it is optimised.

mod listing;
mod lost_assignment;
mod lost_write;
mod narrow;
mod proof;
mod race;
mod uniformity;
mod usage;

pub use proof::proof;
pub use race::races;
pub use uniformity::uniformities;
pub use usage::Usage;

use crate::fault::Fault;
use crate::tree::Tree;

/// What refuses a shader. Its tree `has_gaps` if some of its forms were refused already.
pub fn errors(Tree { body, statements }: &Tree, usage: &Usage, has_gaps: bool) -> Vec<Fault> {
    let mut faults = uniformity::check_uniformity(body, statements, usage);
    // A refused form may have been the one that reads a copy.
    if !has_gaps {
        faults.extend(lost_write::lost_writes(body, statements));
    }
    faults
}

/// What is doubtful in a shader that has no errors.
pub fn warnings(Tree { body, statements }: &Tree, usage: &Usage) -> Vec<Fault> {
    let mut faults = lost_assignment::lost_assignments(body, statements, usage);
    faults.extend(narrow::narrow_accumulators(body, statements));
    faults
}

/// What is doubtful in a function, whatever calls it.
pub fn sketch_warnings(Tree { body, statements }: &Tree) -> Vec<Fault> {
    narrow::narrow_accumulators(body, statements)
}
