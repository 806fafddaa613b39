//! Operations over the active lanes of each subgroup.

use super::Machine;
use crate::host::code::{Collective, Step};
use crate::host::mask::{Mask, ones};
use crate::specialize::operation::{Function, Operation};

/// The first lane of each subgroup that has any of `lanes`, and which of them it has.
pub(in crate::host) fn subgroups(lanes: Mask, size: usize) -> impl Iterator<Item = (usize, u64)> {
    let span = lanes.span();
    let firsts = (span.start / size * size..span.end).step_by(size);
    firsts.map(move |first| (first, lanes.bits(first, size))).filter(|&(_, members)| members != 0)
}

impl Machine<'_> {
    pub(super) fn collective(&mut self, step: &Step, collective: Collective) {
        let size = self.code.subgroup_size as usize;
        let mut values = [0; 64];
        for (first, members) in subgroups(self.flow.active.mask, size) {
            ones(members).for_each(|lane| {
                values[lane] = self.registers.value(step.operands[0], first + lane)
            });
            let leader = members.trailing_zeros() as usize;
            let others = || ones(members).skip(1);
            let mut total = match collective {
                Collective::Ballot => {
                    ones(members).fold(0, |bits, lane| bits | values[lane] << lane)
                }
                Collective::Reduce(operation) => others()
                    .fold(values[leader], |total, lane| combine(operation, total, values[lane])),
                _ => values[leader],
            };
            for lane in ones(members) {
                let second = || self.registers.value(step.operands[1], first + lane);
                let result = match collective {
                    Collective::Elect => (lane == leader).into(),
                    Collective::Shuffle => match second() {
                        source if source < 64 && members >> source & 1 != 0 => {
                            values[source as usize]
                        }
                        _ => 0,
                    },
                    Collective::Exclusive(_) if lane == leader => second(),
                    Collective::Exclusive(operation) => {
                        let next = combine(operation, total, values[lane]);
                        std::mem::replace(&mut total, next)
                    }
                    Collective::Inclusive(operation) if lane != leader => {
                        total = combine(operation, total, values[lane]);
                        total
                    }
                    _ => total,
                };
                self.registers.set(step.result, first + lane, result);
            }
        }
    }
}

#[inline(always)]
fn combine(operation: Operation, a: u64, b: u64) -> u64 {
    match operation {
        Operation { function: Function::IAdd, to: 32, .. } => {
            (a as u32).wrapping_add(b as u32).into()
        }
        _ => operation.apply([a, b, 0]),
    }
}
