//! Which terms two invocations are sure to have the same value of.

use super::loops::Loop;
use super::phases::Phase;
use super::terms::{LoopId, Shape, Term, Terms};
use crate::analysis::affine::Budget;
use crate::code::Op;

/// A set of things that two invocations may have in common.
#[derive(Clone, Copy, PartialEq)]
pub struct Common(u128);

impl Common {
    /// Any two invocations have only this.
    pub const DISPATCH: Common = Common(0);
    pub const WORKGROUP: Common = Common(1);
    /// No two have this.
    const INVOCATION: Common = Common(1 << 127);

    /// The same turn of a loop, in the same turn of those around it.
    fn turn(id: LoopId) -> Common {
        Common(1 << (id + 1).min(127))
    }

    fn and(self, other: Common) -> Common {
        Common(self.0 | other.0)
    }

    pub fn includes(self, needed: Common) -> bool {
        needed.0 & !self.0 == 0 && needed.0 & Common::INVOCATION.0 == 0
    }

    /// Whether two that have this in common are in the same turn of all the loops around `this`.
    pub fn reaches(self, this: &Loop) -> bool {
        this.parent.is_none_or(|parent| self.includes(Common::turn(parent)))
    }

    /// What two invocations of a workgroup have in common, if `a` and `b` are the same phase. Having
    /// passed its barrier together, they are in the same turn if they are as far on from it.
    pub fn in_phase(a: &Phase, b: &Phase, loops: &[Loop]) -> Common {
        a.loops.iter().fold(Common::WORKGROUP, |common, &(id, began)| {
            let is_same = b.began(id) == Some(began) && common.reaches(&loops[id]);
            if is_same { common.and(Common::turn(id)) } else { common }
        })
    }
}

/// For each term, what two invocations must have in common to have the same value of it.
pub struct Needs(Vec<Common>);

impl Needs {
    /// By induction on the turns, a carried value is the same if its start is, and if all that its
    /// next value is made of was the same in each earlier turn. So the needs grow until they are closed.
    pub fn new(terms: &Terms, loops: &[Loop], budget: &Budget) -> Needs {
        let mut needs = vec![Common::DISPATCH; terms.entries.len()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            budget.spend(needs.len() / 2);
            for at in 0..needs.len() {
                let need = match budget.is_spent() {
                    true => Common::INVOCATION,
                    false => needs[at].and(need(&terms.entries[at].shape, &needs, loops)),
                };
                has_grown |= std::mem::replace(&mut needs[at], need) != need;
            }
        }
        Needs(needs)
    }

    /// Adds the terms that were made since.
    pub fn extend(&mut self, terms: &Terms, loops: &[Loop]) {
        for entry in &terms.entries[self.0.len()..] {
            self.0.push(need(&entry.shape, &self.0, loops));
        }
    }

    pub fn of(&self, term: Term) -> Common {
        self.0[term.0 as usize]
    }
}

fn need(shape: &Shape, needs: &[Common], loops: &[Loop]) -> Common {
    match shape {
        Shape::Constant(_) | Shape::Uniform(_) => Common::DISPATCH,
        Shape::Given(
            Op::WorkgroupCount(_)
            | Op::InvocationCount(_)
            | Op::BufferLength(_)
            | Op::BufferStart(_),
        ) => Common::DISPATCH,
        Shape::Given(Op::WorkgroupId(_) | Op::SubgroupSize | Op::SubgroupCount) => {
            Common::WORKGROUP
        }
        Shape::Given(_) | Shape::Opaque => Common::INVOCATION,
        Shape::Apply(_, operands) | Shape::Read(_, _, operands) => {
            operands.iter().fold(Common::DISPATCH, |all, term| all.and(needs[term.0 as usize]))
        }
        Shape::Turn(id) => Common::turn(*id),
        Shape::Carried(id, at) => {
            let carried = &loops[*id].carried[*at];
            let (Some(start), Some(next)) = (carried.start, carried.next) else {
                return Common::INVOCATION;
            };
            let (turn, next) = (Common::turn(*id), needs[next.0 as usize]);
            // To be in the same turn of an inner loop now says nothing of how it ended before.
            let needs_inner_loop = next.0 >> 1 >= turn.0;
            let next = if needs_inner_loop { Common::INVOCATION } else { next };
            turn.and(next).and(needs[start.0 as usize])
        }
    }
}
