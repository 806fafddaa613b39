//! Makes subgroup reductions of integers from scans.
//!
//! NVIDIA's driver makes a reduction one instruction, `REDUX`, and in a large shader can guard it
//! by the wrong predicate, so that it does not run. A scan takes other instructions.

use crate::build::Edit;
use crate::code::{Combiner, Function, Op, Ty};

fn combiner(op: Op) -> Option<Combiner> {
    let Op::Reduce(combiner) = op else { return None };
    (!combiner.is_float() && combiner != Combiner::IMul).then_some(combiner)
}

pub fn is_met(function: &Function) -> bool {
    function.any(|instruction| combiner(instruction.op).is_some())
}

/// After a scan, the highest active lane has the total.
pub fn run(function: &mut Function) {
    function.edit(&mut |b, instruction| {
        let Some(combiner) = combiner(instruction.op) else { return Edit::Keep };
        let (ty, yes) = (b.ty(instruction.operands[0]), b.truth(true));
        let scan = b.query(Op::InclusiveScan(combiner), ty, None, &instruction.operands);
        let active = b.query(Op::Ballot, Ty::WORD.with_width(4), None, &[yes.id]);
        let last = b.query(Op::BallotHighest, Ty::WORD, None, &[active]);
        // One broadcast would do, but from a computed lane it needs a feature enabled.
        let fetched = b.query(Op::Shuffle, ty, None, &[scan, last]);
        Edit::Replace(b.query(Op::BroadcastFirst, ty, None, &[fetched]))
    });
}
