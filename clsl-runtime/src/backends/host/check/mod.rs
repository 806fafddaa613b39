//! The checked device: machines that take turns on one thread, with each step inspected first.
//!
//! A race is two accesses that nothing orders, whether or not their order mattered in this run. The
//! seed matters only where invocations hear from each other, since it picks what they hear.

mod clock;
mod deadlock;
mod domain;
mod findings;
mod inspect;
mod order;
mod schedule;
mod shadow;
mod tracer;
mod watch;

use super::code::{Kind, Storage};
use super::machine::{Event, Machine};
use super::mask::CHUNK;
use super::workload::{Failure, Workload};
use crate::common::{Error, Result};
use clsl_ir::Program;
use deadlock::Watchdog;
use order::{Class, Order, Signals};
use schedule::{Overtaking, Random};
use shadow::Layout;
use tracer::Tracer;
use watch::Watch;

/// The default budget of turns.
pub(super) const LOOP_BUDGET: u64 = 10_000_000;
/// The workgroups that run side by side, where their order can matter.
const RESIDENTS: usize = 8;

/// What the workgroups of a dispatch have in common.
struct Checker<'a> {
    dispatch: &'a Workload,
    program: &'a Program,
    layout: Layout,
    /// For each region that is a writable buffer or image.
    watches: Vec<Option<Watch>>,
    signals: Signals,
    /// For each region, whether any atomic's result is read, so that it can carry a signal.
    is_heard: Vec<bool>,
    random: Random,
    /// Where the order of lanes can matter.
    overtaking: Option<Overtaking>,
    watchdog: Watchdog,
    /// The first. After it the dispatch runs to its end unchecked.
    finding: Option<Error>,
    /// The first use of a shared variable that nothing had written. The compiler leaves out zeros
    /// only where such a read is a race, so that race is the better report, if it is found.
    early_read: Option<Error>,
}

/// A batch that has started.
struct Resident<'a> {
    machine: Machine<'a>,
    order: Order,
    tracer: Tracer,
    /// For each region that is a shared variable.
    watches: Vec<Option<Watch>>,
}

/// Runs a dispatch, and gives its first fault.
///
/// # Safety
/// The dispatch's memories must be valid until this returns.
pub(super) unsafe fn run(
    dispatch: &Workload,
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
            Event::Stepped | Event::Waiting => {
                let machines = residents.iter().map(|resident| &resident.machine);
                let Some(deadlock) = checker.watchdog.deadlock(machines, dispatch.loop_budget)
                else {
                    continue;
                };
                deadlock
            }
            Event::Finished => {
                checker.watchdog.note_end_of_batch();
                match batches.next() {
                    Some(workgroups) => resident.start(workgroups),
                    None => drop(residents.swap_remove(chosen)),
                }
                continue;
            }
            Event::Stuck => resident.machine.stuck(),
        };
        return Ok(checker.verdict().or_else(|| Some(dispatch.report(program, failure))));
    }
    Ok(checker.verdict())
}

impl<'a> Checker<'a> {
    fn new(dispatch: &'a Workload, program: &'a Program, seed: u64) -> Option<Self> {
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
            overtaking: code.depends_on_lane_order().then(Overtaking::new),
            watchdog: Watchdog::new(),
            finding: None,
            early_read: None,
        })
    }

    fn verdict(self) -> Option<Error> {
        match self.finding {
            Some(Error::Race(_)) => self.finding,
            finding => self.early_read.or(finding),
        }
    }

    /// Runs a resident until it ends or waits, or the watchdog wants a look, or by chance until just
    /// after an atomic on a buffer.
    fn take_turn(&mut self, resident: &mut Resident) -> Event {
        loop {
            if let Some(overtaking) = &mut self.overtaking {
                overtaking.steer(&mut resident.machine, &mut self.random);
            }
            let (step, at) = (resident.machine.step(), resident.machine.flow.at);
            self.watchdog.note_step(step, resident.machine.flow.active.chunks.len() * CHUNK);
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
            let yields = match step.kind {
                Kind::Atomic(place, _) => {
                    matches!(self.dispatch.code.storage(place), Storage::Buffer { .. })
                        && self.random.below(2) == 0
                }
                Kind::Repeat(_) => self.watchdog.is_suspicious(),
                _ => false,
            };
            if yields {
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
        let (order, tracer) =
            (Order::new(code, capacity), Tracer::new(code, capacity * code.pitch as usize));
        Some(Resident { machine, order, tracer, watches })
    }

    fn start(&mut self, workgroups: std::ops::Range<u64>) {
        let count = (workgroups.end - workgroups.start) as usize;
        self.machine.start(workgroups);
        self.order.start(self.machine.invocation(0));
        let cells = |watch: &Option<Watch>| {
            watch.as_ref().map_or(0, |watch| count * watch.grid.cells_per_slot)
        };
        self.tracer.start(self.watches.iter().map(cells));
        for watch in self.watches.iter_mut().flatten() {
            watch.pass_barrier();
            watch.shadow.clear();
        }
    }
}
