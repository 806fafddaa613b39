//! For `Invocations`: ends those that only round the count up to whole workgroups.

use crate::build::{Build, Num};
use crate::code::{Function, Node, Op, Ty};
use crate::interface::{Stage, hidden};
use crate::program::Program;

pub fn run(function: &mut Function, program: &Program) {
    if program.stage != Stage::Compute || program.cooperative {
        return;
    }
    let size = function.workgroup_size;
    function.prepend(|b| {
        let mut is_past = b.truth(false);
        for (axis, side) in (0..).zip(size) {
            // Along an axis of size 1 nothing is rounded up.
            if b.known(side) != Some(1) {
                let id = b.given(Op::GlobalId(axis));
                let count = b.given(Op::HeaderWord(hidden::INVOCATION_COUNT + axis));
                let is_past_here = b.at_least(id, count);
                is_past = b.or(is_past, is_past_here);
            }
        }
        let is_exact = Num::bool(b.parameter(Ty::BOOL, hidden::EXACT));
        let ends = b.and(is_exact, is_past);
        b.when(ends.id, |b| b.append(Node::Return));
    });
}
