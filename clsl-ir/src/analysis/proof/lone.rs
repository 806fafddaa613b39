//! Finds the memory whose atomic float additions could be plain ones, and there would still be no race.

use super::pairs::Judge;
use super::walk::Walk;
use super::{Budget, first_doubt, used_axes};
use crate::analysis::{Constants, sizes};
use crate::code::{Combiner, Function, Op, Order, Storage, VariableId, each_instruction};
use crate::interface::Assumptions;
use crate::program::Program;
use std::collections::BTreeSet;

/// The steps of one attempt. Atomics are right too, so little is spent.
const STEPS: usize = 200_000;
const TURNS: [usize; 2] = [0, 12];

/// Some memory. All the views of a buffer are one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lone {
    /// A shared variable.
    Shared(VariableId),
    /// The buffer with this binding number.
    Buffer(u32),
}

impl Lone {
    /// That which `variable` is a view of.
    pub fn of(variable: VariableId, storage: Storage) -> Lone {
        if let Storage::Buffer(number) = storage {
            Lone::Buffer(number)
        } else {
            Lone::Shared(variable)
        }
    }
}

/// That memory, with these `&constant`s, in any dispatch that meets the assumptions.
pub fn lone_adds(
    function: &Function,
    program: &Program,
    given: &[(u32, u64)],
) -> (Vec<Lone>, Assumptions) {
    let lone_of = |variable: VariableId| Lone::of(variable, function.variable(variable).storage);
    let (mut open, mut others) = (BTreeSet::new(), BTreeSet::new());
    each_instruction(&function.body, &mut |it| {
        if let (Some(pointer), Some(_)) = (it.target, it.op.atomic_order()) {
            let is_add = it.op == Op::Atomic(Combiner::FAdd, Order::Relaxed);
            if is_add { &mut open } else { &mut others }.insert(lone_of(pointer.variable));
        }
    });
    open.retain(|it| !others.contains(it));
    let (constants, mut proved, mut assumptions) =
        (Constants::new(function, given), Vec::new(), Assumptions::default());
    for most_turns in TURNS {
        if open.is_empty() || sizes(function, &constants).is_err() {
            break;
        }
        let budget = Budget::new(STEPS);
        let mut walk = Walk::through(function, program, &constants, most_turns, &budget);
        walk.accesses.iter_mut().for_each(|access| access.is_atomic = false);
        let places =
            BTreeSet::from_iter(walk.accesses.iter().map(|it| (it.place, lone_of(it.variable))));
        let mut judge = Judge::new(walk, used_axes(function, program));
        for (place, lone) in places {
            // What was cut short for want of steps may have missed an access.
            if open.contains(&lone)
                && first_doubt(&mut judge, place).is_none()
                && !budget.is_spent()
            {
                assumptions.extend(&judge.assumptions);
                proved.extend(open.take(&lone));
            }
        }
        if budget.is_spent() || !judge.walk.could_unroll {
            break;
        }
    }
    (proved, assumptions)
}
