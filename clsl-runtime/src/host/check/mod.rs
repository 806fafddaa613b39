//! The checked device: machines that take turns on one thread, with each step inspected first.
//!
//! A race is two accesses that nothing orders, whether or not their order mattered in this run. The
//! seed matters only where workgroups hear from each other, since it picks the paths that they take.

mod clock;
mod domain;
mod findings;
mod inspect;
mod order;
mod shadow;
mod taint;
mod watch;

use super::code::{ATOMIC_IMPATIENCE, Kind, Loop, Step, Storage};
use super::dispatch::{Dispatch, Failure};
use super::machine::{Event, Machine};
use crate::{Error, Result};
use clsl_ir::Program;
use order::{Class, Order, Signals};
use shadow::Layout;
use taint::Taint;
use watch::Watch;

/// The default budget of turns.
pub(super) const LOOP_BUDGET: u64 = 10_000_000;
/// The workgroups that run side by side, where their order can matter.
const RESIDENTS: usize = 8;

/// What the workgroups of a dispatch have in common.
struct Checker<'a> {
    dispatch: &'a Dispatch,
    program: &'a Program,
    layout: Layout,
    /// For each region that is a writable buffer or image.
    watches: Vec<Option<Watch>>,
    signals: Signals,
    /// For each region, whether any atomic's result is read, so that it can carry a signal.
    is_heard: Vec<bool>,
    random: Random,
    /// The atomics in a row that have changed nothing, with no other work between them.
    idle_atomics: u64,
    /// The first. After it the dispatch runs to its end unchecked.
    finding: Option<Error>,
}

/// A batch that has started.
struct Resident<'a> {
    machine: Machine<'a>,
    order: Order,
    taint: Taint,
    /// For each region that is a shared variable.
    watches: Vec<Option<Watch>>,
}

/// Runs a dispatch, and gives its first fault.
///
/// # Safety
/// The dispatch's memories must be valid until this returns.
pub(super) unsafe fn run(
    dispatch: &Dispatch,
    program: &Program,
    seed: u64,
) -> Result<Option<Error>> {
    let out_of_memory = || dispatch.report(program, Failure::OutOfMemory);
    let total = dispatch.workgroups();
    let (count, batch) = match dispatch.code.depends_on_schedule {
        true => (total.min(RESIDENTS as u64), 1),
        false => (1, dispatch.batch_size(1)),
    };
    let mut checker = Checker::new(dispatch, program, seed).ok_or_else(out_of_memory)?;
    let mut batches = (0..total).step_by(batch).map(|first| first..total.min(first + batch as u64));
    let mut residents = Vec::new();
    for workgroups in batches.by_ref().take(count as usize) {
        // SAFETY: by this function's terms.
        let machine = unsafe { Machine::new(dispatch, &dispatch.memories, batch) };
        let resident = machine.and_then(|machine| Resident::new(machine, batch, checker.layout));
        residents.push_mut(resident.ok_or_else(out_of_memory)?).start(workgroups);
    }
    while !residents.is_empty() {
        let chosen = checker.random.below(residents.len());
        let resident = &mut residents[chosen];
        let failure = match checker.take_turn(resident) {
            Event::Stepped | Event::Waiting => continue,
            Event::Finished => {
                match batches.next() {
                    Some(workgroups) => resident.start(workgroups),
                    None => drop(residents.swap_remove(chosen)),
                }
                continue;
            }
            Event::Stuck => resident.machine.stuck(),
            Event::Unreachable => resident.machine.unreachable(),
        };
        return Ok(checker.finding.or_else(|| Some(dispatch.report(program, failure))));
    }
    Ok(checker.finding)
}

impl<'a> Checker<'a> {
    fn new(dispatch: &'a Dispatch, program: &'a Program, seed: u64) -> Option<Self> {
        let code = &*dispatch.code;
        let layout =
            Layout::new(code.steps.len(), dispatch.workgroups().saturating_mul(code.pitch.into()));
        let (mut watches, mut is_heard) = (Vec::new(), Vec::new());
        for (region, memory) in dispatch.memories.iter().enumerate() {
            let kinds =
                || code.accesses(region).map(|(step, _)| (step.kind, step.writes().count()));
            let is_written = kinds().any(|(kind, _)| !matches!(kind, Kind::Load(_)));
            let is_plain = kinds().any(|(kind, _)| !matches!(kind, Kind::Atomic(..)));
            watches.push(match Class::of(code.regions[region].storage) {
                Some(class @ (Class::Buffer | Class::Image)) if is_written && is_plain => {
                    Some(Watch::new(code, region, class, memory.bytes(), 1, layout)?)
                }
                _ => None,
            });
            is_heard.push(
                kinds().any(|(kind, results)| matches!(kind, Kind::Atomic(..)) && results > 0),
            );
        }
        let (signals, random) = (Signals::new(), Random(seed));
        Some(Checker {
            dispatch,
            program,
            layout,
            watches,
            signals,
            is_heard,
            random,
            idle_atomics: 0,
            finding: None,
        })
    }

    /// Whether `step` takes a wait round again, when all have done nothing else for a long time. Each
    /// workgroup would come to the end of its own budget too, but many times later.
    #[inline(always)]
    fn is_deadlocked(&mut self, step: &Step) -> bool {
        match step.kind {
            Kind::Repeat(Loop { impatience: ATOMIC_IMPATIENCE, .. }) => {
                return self.idle_atomics > self.dispatch.loop_budget.max(LOOP_BUDGET);
            }
            Kind::Repeat(_) | Kind::Store(_) | Kind::Return => self.idle_atomics = 0,
            _ => {}
        }
        false
    }

    /// Runs a resident until it ends or waits, or by chance until just after an atomic on a buffer.
    fn take_turn(&mut self, resident: &mut Resident) -> Event {
        loop {
            let (step, at) = (resident.machine.step(), resident.machine.flow.at);
            if self.is_deadlocked(step) {
                let flow = &mut resident.machine.flow;
                flow.suspect = (at, flow.active.mask.span().start);
                return Event::Stuck;
            }
            if self.finding.is_none() && resident.needs_inspection(step) {
                self.finding = self.inspect(resident).err();
            }
            // An inspection may have run the step itself.
            if resident.machine.flow.at == at {
                let event = resident.machine.advance();
                if event != Event::Stepped {
                    return event;
                }
            }
            if let Kind::Atomic(place, _) = step.kind
                && matches!(self.dispatch.code.storage(place), Storage::Buffer { .. })
                && self.random.below(2) == 0
            {
                return Event::Waiting;
            }
        }
    }
}

impl<'a> Resident<'a> {
    fn new(machine: Machine<'a>, capacity: usize, layout: Layout) -> Option<Self> {
        let code = machine.code;
        let mut watches = Vec::new();
        for (at, region) in code.regions.iter().enumerate() {
            watches.push(match region.storage {
                Storage::Shared { bytes } => {
                    Some(Watch::new(code, at, Class::Shared, bytes as usize, capacity, layout)?)
                }
                _ => None,
            });
        }
        let (order, taint) =
            (Order::new(code, capacity), Taint::new(code, capacity * code.pitch as usize));
        Some(Resident { machine, order, taint, watches })
    }

    fn start(&mut self, workgroups: std::ops::Range<u64>) {
        let count = (workgroups.end - workgroups.start) as usize;
        self.machine.start(workgroups);
        self.order.start(self.machine.invocation(0));
        let cells = |watch: &Option<Watch>| {
            watch.as_ref().map_or(0, |watch| count * watch.grid.cells_per_slot)
        };
        self.taint.start(self.watches.iter().map(cells));
        for watch in self.watches.iter_mut().flatten() {
            watch.pass_barrier();
            watch.shadow.clear();
        }
    }
}

/// SplitMix64. It is written out so that a seed means the same schedule whatever a user's other
/// dependencies are.
struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % count as u64) as usize
    }
}
