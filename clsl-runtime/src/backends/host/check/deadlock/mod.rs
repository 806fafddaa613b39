//! Proves that a dispatch will not end, long before its loops have spent their budget.
//!
//! From where each lane stands, it follows every path that the lane could still take. A value is
//! either known, since it will always be what it is now, or unknown. So a count of spins, or a delay
//! that grows, is unknown; a flag that no path changes is known, and a wait for it has no way out.
//! A counted loop has a way out, unless its counter's [`range`] shows that the budget would end first.
//!
//! Lanes affect each other through memory, barriers and subgroup operations. Each round walks every
//! lane under what the earlier rounds found of those. If a round finds nothing new, and no lane
//! reaches its end, none will within its budget.

mod batch;
mod memory;
mod range;
mod walk;
mod words;

use crate::backends::host::code::{Kind, Step};
use crate::backends::host::machine::Machine;
use crate::backends::host::workload::Failure;
use batch::Peers;
use memory::Changes;
use walk::Walk;

/// The work after which a batch is first suspected. A unit is about what one lane's sum costs.
const FIRST_SUSPICION: u64 = 1 << 25;
/// The work that it takes to start a step.
const STEP_WORK: u64 = 32;
/// An atomic's work, for each lane.
const ATOMIC_WORK: u64 = 32;
/// The work that earns a proof one step of one lane.
const WORK_FOR_FUEL: u64 = 48;

/// A value that will always be this, or `None`.
type Certain = Option<u64>;

/// A lane may end, or the proof has run out of fuel.
struct Unproved;

/// Decides when to try a proof. The work between tries doubles, so they cost a bounded share.
pub(super) struct Watchdog {
    /// Since a batch last ended.
    work: u64,
    limit: u64,
}

impl Watchdog {
    pub fn new() -> Watchdog {
        Watchdog { work: 0, limit: FIRST_SUSPICION }
    }

    pub fn note_end_of_batch(&mut self) {
        self.work = 0;
    }

    #[inline(always)]
    pub fn note_step(&mut self, step: &Step, lanes: usize) {
        let each = if matches!(step.kind, Kind::Atomic(..)) { ATOMIC_WORK } else { 1 };
        self.work += STEP_WORK + each * lanes as u64;
    }

    #[inline(always)]
    pub fn is_suspicious(&self) -> bool {
        self.work >= self.limit
    }

    /// The loop that will not end, if it is time to try a proof, and that succeeds. `machines` are
    /// all the batches that have started.
    pub fn deadlock<'a>(
        &mut self,
        machines: impl Iterator<Item = &'a Machine<'a>> + Clone,
        budget: u64,
    ) -> Option<Failure> {
        if !self.is_suspicious() {
            return None;
        }
        self.limit = self.work.saturating_mul(2);
        let within = |budget| {
            let batches = machines.clone().map(|machine| Peers::new(machine, budget));
            prove(batches.collect(), Fuel(self.work / WORK_FOR_FUEL)).ok()
        };
        let (step, invocation) = within(budget)?;
        Some(match within(u64::MAX) {
            Some((step, invocation)) => Failure::Deadlock { step, invocation },
            None => Failure::Stuck { step, invocation },
        })
    }
}

/// The steps that a proof may still take.
struct Fuel(u64);

impl Fuel {
    fn burn(&mut self, steps: usize) -> Result<(), Unproved> {
        self.0 = self.0.checked_sub(steps as u64).ok_or(Unproved)?;
        Ok(())
    }
}

/// Gives the step of a loop that does not end, and an invocation in it.
fn prove(mut batches: Vec<Peers>, mut fuel: Fuel) -> Result<(u32, u64), Unproved> {
    let mut changes = Changes::default();
    loop {
        let (earlier_changes, mut has_learned) = (changes.count(), false);
        let mut loops = Vec::new();
        for batch in &mut batches {
            let mut paths = Vec::new();
            for &(lane, at) in &batch.lanes {
                let found = Walk::new(batch, lane, &mut changes, &mut fuel).from(at)?;
                let invocation = batch.machine.invocation(lane);
                loops.extend(found.outermost_loop.map(|step| (found.is_blocked, invocation, step)));
                paths.push(found);
            }
            has_learned |= batch.learn(&paths);
        }
        if !has_learned && changes.count() == earlier_changes {
            // A lane that comes to wait at a barrier is not the cause.
            let (_, invocation, step) = loops.into_iter().min().ok_or(Unproved)?;
            return Ok((step, invocation));
        }
    }
}
