//! Makes one access of up to 16 bytes out of an invocation's accesses to neighbouring scalars of a buffer.
//!
//! A GPU moves a wide access as quickly as a narrow one, so narrow ones leave its memory idle. `loops`
//! unrolls those that walk along a buffer, and `merge` then joins the accesses that `sums` shows to be
//! neighbours. A test of alignment and range chooses the wide way as the shader runs.

mod loops;
mod merge;
mod sums;

use crate::code::Function;
use crate::program::Program;

/// The function's constants must be folded. Gives whether it joined any accesses.
pub fn run(function: &mut Function, program: &Program) -> bool {
    let (mut widened, counters) = loops::unrolled(function);
    let is_joined = merge::run(&mut widened, program, &counters);
    if is_joined {
        *function = widened;
    }
    is_joined
}
