//! Decides which dispatches are [coarsened](super::Pass::Coarsen), and how.
//!
//! A shader that does next to nothing in each invocation spends its time starting workgroups, waiting
//! for its one load and queueing at its atomic. A heavy one gains nothing, and would lose registers.

use super::{Pass, run};
use crate::analysis::effects::{any_in_a_loop, binding_of, can_wait, orders_storage};
use crate::analysis::{Constants, Tallies, sizes};
use crate::code::{Function, Op, Storage, each_instruction};
use crate::interface::Stage;
use crate::program::Program;

/// What a device gains from, as far as coarsening goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appetite {
    /// The fewest invocations in a dispatch that is worth it.
    pub least_invocations: u64,
    /// The most instructions in a shader that is worth it. One that loops over buffers, or has
    /// images or local arrays, counts as `u32::MAX`.
    pub most_instructions: u32,
    /// The bytes that an invocation must load at once to keep the memory busy.
    pub bytes_in_flight: u32,
    /// The most workgroups side by side.
    pub most_copies: u32,
    /// The bytes of shared variables that an invocation may take before fewer can run at once.
    pub shared_bytes: u32,
    /// The invocations to launch for a shader that has tallies to gather.
    pub gathering_invocations: u64,
}

/// How one shader is coarsened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coarsening {
    /// How many of its workgroups run side by side.
    pub copies: u32,
    /// The most real workgroups to launch.
    most_workgroups: u64,
}

/// More than this would not fit the least shared memory that a device has, with the gathered totals.
const MOST_SHARED_BYTES: u64 = 12 << 10;
/// Every device has room for this much of local arrays.
const MOST_LOCAL_BYTES: u64 = 1 << 10;
/// Each gathered total takes a register, and may take a shared word.
const MOST_TALLIES: usize = 64;

impl Appetite {
    /// For a GPU of so many multiprocessors. One that does not say is taken for a middling one.
    pub fn of_gpu(compute_units: Option<u32>) -> Appetite {
        let at_once = 2048 * u64::from(compute_units.unwrap_or(32));
        Appetite {
            least_invocations: 8 * at_once,
            most_instructions: 200,
            bytes_in_flight: 32,
            most_copies: 8,
            shared_bytes: 20,
            gathering_invocations: 2 * at_once,
        }
    }

    /// Whether a dispatch of these counts of workgroups, of this size, is large enough to gain.
    pub fn wants(&self, counts: [u32; 3], size: [u32; 3]) -> bool {
        let invocations =
            counts.iter().chain(&size).fold(1u64, |all, &n| all.saturating_mul(n.into()));
        // The upper bound keeps a real workgroup's count of turns from wrapping.
        invocations >= self.least_invocations && (self.most_copies..1 << 31).contains(&counts[0])
    }

    /// How `program` is coarsened with these constants, if it can be and would gain.
    pub fn coarsening(&self, program: &Program, constants: &[(u32, u64)]) -> Option<Coarsening> {
        let function = program.function.clone().filter(|_| program.stage == Stage::Compute)?;
        let list = [
            Pass::DropRangeMarks,
            Pass::Specialize(constants.into()),
            Pass::Fold,
            Pass::Prune,
            Pass::Widen,
            Pass::RemoveReturns,
            Pass::Prune,
        ];
        let function = &run(&list, function, program);
        let sizes = sizes(function, &Constants::new(function, &[])).ok()?;
        let tallies = Tallies::of(function).atomics.len();
        if can_wait(function)
            || orders_storage(function)
            || sizes.shared_bytes > MOST_SHARED_BYTES
            || tallies > MOST_TALLIES
            || weight(function) > self.most_instructions
        {
            return None;
        }
        let volume = u64::from(sizes.workgroup_size.iter().product::<u32>());
        let room = MOST_SHARED_BYTES.min(volume * u64::from(self.shared_bytes));
        let room =
            (room / sizes.shared_bytes.max(1)).min(MOST_LOCAL_BYTES / sizes.local_bytes.max(1));
        let wanted = self.bytes_in_flight / loaded_bytes(function).max(4);
        let copies = wanted.min(self.most_copies).min(room as u32).max(1);
        match tallies {
            // Two copies gain less than a second pipeline costs.
            0 => (copies > 2).then_some(Coarsening { copies, most_workgroups: u64::MAX }),
            _ => Some(Coarsening { copies, most_workgroups: self.gathering_invocations / volume }),
        }
    }
}

impl Coarsening {
    /// How many real workgroups to launch along x, for a dispatch of `counts`.
    pub fn real_workgroups(&self, [x, y, z]: [u32; 3]) -> u32 {
        let share = self.most_workgroups / (u64::from(y) * u64::from(z));
        u64::from(x / self.copies).min(share).max(1) as u32
    }
}

fn weight(function: &Function) -> u32 {
    let is_heavy =
        any_in_a_loop(function, |instruction| binding_of(function, instruction).is_some())
            || function.any(|instruction| {
                match (function.storage(instruction), instruction.target) {
                    (Some(Storage::Local), Some(pointer)) => pointer.element.is_some(),
                    (storage, _) => matches!(storage, Some(Storage::Image(_))),
                }
            });
    let mut count = 0;
    each_instruction(&function.body, &mut |_| count += 1);
    if is_heavy { u32::MAX } else { count }
}

fn loaded_bytes(function: &Function) -> u32 {
    let mut bytes = 0;
    each_instruction(&function.body, &mut |instruction| {
        if let (Op::Load, Some(Storage::Buffer(_)), Some(id)) =
            (instruction.op, function.storage(instruction), instruction.result)
        {
            bytes += function.ty(id).bytes();
        }
    });
    bytes
}
