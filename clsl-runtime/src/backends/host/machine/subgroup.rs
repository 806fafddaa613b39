//! Operations over the active lanes of each subgroup.

use super::Machine;
use crate::backends::host::code::{Collective, Step};
use crate::backends::host::mask::{Mask, ones};
use clsl_ir::{Op, Operation};

/// The first lane of each subgroup that has any of `lanes`, and which of them it has.
pub(in crate::backends::host) fn subgroups(
    lanes: Mask,
    size: usize,
) -> impl Iterator<Item = (usize, u64)> {
    let span = lanes.span();
    let firsts = (span.start / size * size..span.end).step_by(size);
    firsts.map(move |first| (first, lanes.bits(first, size))).filter(|&(_, members)| members != 0)
}

impl Machine<'_> {
    pub(super) fn collective(&mut self, step: &Step, collective: Collective) {
        let size = self.code.subgroup_size as usize;
        let [mut values, mut results] = [[0; 64]; 2];
        for (first, members) in subgroups(self.flow.active.mask, size) {
            self.registers.read(step.operands[0], first, &mut values[..size]);
            self.registers.read(step.operands[1], first, &mut results[..size]);
            apply_collective(collective, members, &values, &mut results[..size]);
            self.registers.write(step.result, first, members, &results);
        }
    }
}

/// One subgroup's part. `results` starts as the second operand.
pub(in crate::backends::host) fn apply_collective(
    collective: Collective,
    members: u64,
    values: &[u64; 64],
    results: &mut [u64],
) {
    let leader = members.trailing_zeros() as usize;
    let (mut total, others) = (values[leader], ones(members & (members - 1)));
    match collective {
        Collective::Elect => {
            results.fill(0);
            results[leader] = 1;
        }
        Collective::First => results.fill(total),
        Collective::Ballot => {
            results.fill(ones(members).fold(0, |bits, lane| bits | values[lane] << lane))
        }
        Collective::Shuffle => {
            let is_present = |source: u64| source < 64 && members >> source & 1 != 0;
            let fetch = |source| if is_present(source) { values[source as usize] } else { 0 };
            results.iter_mut().for_each(|source| *source = fetch(*source));
        }
        Collective::Reduce(operation) => {
            results.fill(others.fold(total, |total, lane| combine(operation, total, values[lane])));
        }
        Collective::Inclusive(operation) => {
            results[leader] = total;
            for lane in others {
                total = combine(operation, total, values[lane]);
                results[lane] = total;
            }
        }
        Collective::Exclusive(operation) => {
            for lane in others {
                results[lane] = total;
                total = combine(operation, total, values[lane]);
            }
        }
    }
}

#[inline(always)]
fn combine(operation: Operation, a: u64, b: u64) -> u64 {
    match operation {
        Operation { op: Op::IAdd, to: 32, .. } => (a as u32).wrapping_add(b as u32).into(),
        Operation { op: Op::And, .. } => a & b,
        Operation { op: Op::Or, .. } => a | b,
        _ => operation.apply([a, b, 0]),
    }
}
