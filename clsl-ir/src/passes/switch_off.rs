//! Makes one boolean `&constant` false, and drops the branches that it guards.
//!
//! What a program needs of a device is read off all its code, so this lets it run without them.

use crate::build::Edit;
use crate::code::{Function, Meaning};

pub fn run(function: &mut Function, constant: u32) {
    for value in &mut function.values {
        if value.meaning == Meaning::Parameter(constant) {
            value.meaning = Meaning::Constant(0);
        }
    }
    function.edit(&mut |_, _| Edit::Keep);
}
