//! Gives the `&constant`s, and the hidden constants, their values in one pipeline.

use crate::analysis::Constants;
use crate::code::{Function, Id, Meaning};

pub fn run(function: &mut Function, given: &[(u32, u64)]) {
    let constants = Constants::new(function, given);
    for (index, value) in (0..).zip(&mut function.values) {
        if value.meaning != Meaning::Computed {
            value.meaning = Meaning::Constant(constants.get(Id(index)));
        }
    }
}
