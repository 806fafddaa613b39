//! Makes each invocation a subgroup of its own, for a device that has no subgroup operations.
//!
//! No device has subgroups so small, so this is only for a shader that is written to allow them.

use crate::build::{Builder, Edit, Num};
use crate::code::{Function, Id, Op, Scope, Ty};

pub fn run(function: &mut Function) {
    let size = function.workgroup_size;
    function.edit(&mut |b, instruction| {
        let operands = &instruction.operands;
        Edit::Replace(match instruction.op {
            Op::Barrier(Scope::Subgroup) | Op::Fence(Scope::Subgroup, ..) => return Edit::Drop,
            Op::SubgroupSize => b.uint(1).id,
            Op::SubgroupCount => b.volume(size).id,
            Op::SubgroupId => b.given(Op::LocalIndex).id,
            Op::Lane | Op::BallotCountBelow | Op::BallotHighest => b.uint(0).id,
            Op::Elect | Op::AllEqual => b.truth(true).id,
            Op::Ballot => ballot(b, operands[0]),
            Op::BallotCount => {
                let first = Num::word(b.extract(operands[0], 0));
                b.with(Builder::and, first, 1).id
            }
            Op::ExclusiveScan(by) => {
                let ty = b.ty(operands[0]);
                b.constant(ty, by.identity(ty.bits))
            }
            Op::All | Op::Any | Op::Reduce(_) | Op::InclusiveScan(_) => operands[0],
            Op::Broadcast | Op::BroadcastFirst | Op::Shuffle => operands[0],
            Op::ShuffleXor | Op::ShuffleUp | Op::ShuffleDown => operands[0],
            _ => return Edit::Keep,
        })
    });
}

fn ballot(b: &mut Builder, vote: Id) -> Id {
    let (one, zero) = (b.uint(1), b.uint(0));
    let first = b.or_zero(Num::bool(vote), one);
    b.pack(&[first, zero, zero, zero], Ty::WORD.with_width(4))
}
