//! What is checked before each kind of step.

use super::order::{Class, Signal};
use super::watch::Visit;
use super::{Checker, Resident, domain};
use crate::backends::host::code::{
    Action, Addressing, Atomic, Kind, NOTHING, Ordering, Scope, Step,
};
use crate::backends::host::machine::{Machine, subgroups};
use crate::backends::host::mask::{Mask, ones};
use crate::common::{AccessKind, Result, check_limit};
use clsl_ir::Operation;

fn atomic_kind(has_written: bool) -> AccessKind {
    if has_written { AccessKind::AtomicWrite } else { AccessKind::AtomicRead }
}

impl Resident<'_> {
    #[inline(always)]
    pub(super) fn needs_inspection(&self, step: &Step) -> bool {
        match step.kind {
            Kind::Scalar(operation) | Kind::Vector(operation, _) | Kind::Wide(operation, _) => {
                self.tracer.is_active() || operation.can_be_undefined() || operation.has_domain()
            }
            Kind::Copy | Kind::Branch(..) => self.tracer.is_active(),
            Kind::Jump(_) | Kind::Repeat(_) | Kind::Converge(_) => false,
            _ => true,
        }
    }
}

impl Checker<'_> {
    pub(super) fn inspect(&mut self, resident: &mut Resident) -> Result<()> {
        let (machine, step) = (&resident.machine, resident.machine.step());
        match step.kind {
            Kind::Scalar(operation) | Kind::Vector(operation, _) | Kind::Wide(operation, _) => {
                self.operation(machine, operation)?
            }
            Kind::LoadLocal(_) | Kind::StoreLocal(_) | Kind::RangeMark(..) => {
                self.index(resident)?
            }
            Kind::Load(_) | Kind::Store(_) | Kind::Atomic(..) => self.index(resident)?,
            Kind::Subgroup(_) if step.operands[2] != NOTHING => self.broadcast(machine)?,
            Kind::Fence(ordering) => {
                self.catch_up(resident)?;
                resident.order.fence(resident.machine.flow.active.mask.lanes(), ordering);
            }
            Kind::Barrier(Scope::Subgroup, ordering) => {
                self.subgroup_barrier(resident, ordering)?
            }
            Kind::Barrier(_, ordering) => self.workgroup_barrier(resident, ordering)?,
            _ => {}
        }
        let machine = &resident.machine;
        let shared =
            step.kind.place().and_then(|place| resident.watches[place.region as usize].as_ref());
        let followed = resident.tracer.follow(machine, shared.map(|watch| watch.grid));
        followed.or_else(|found| self.refuse(machine, found))?;
        let Some(place) = step.kind.place() else { return Ok(()) };
        match (step.kind, Class::of(machine.code.storage(place))) {
            (Kind::Atomic(_, atomic), Some(class))
                if self.is_heard[place.region as usize]
                    || atomic.action == Action::CompareExchange =>
            {
                self.atomic(resident, place, atomic, class)
            }
            _ => self.visit(resident, place, step.kind.access(), None),
        }
    }

    fn operation(&self, machine: &Machine, operation: Operation) -> Result<()> {
        if !operation.can_be_undefined() || domain::is_surely_inside(machine, operation) {
            return Ok(());
        }
        machine.flow.active.mask.lanes().try_for_each(|lane| {
            let operands =
                machine.step().operands.map(|operand| machine.registers.value(operand, lane));
            operation
                .undefined(operands)
                .map_or(Ok(()), |problem| Err(self.undefined(machine, lane, problem)))
        })
    }

    fn broadcast(&self, machine: &Machine) -> Result<()> {
        let size = machine.code.subgroup_size as usize;
        let source = |lane| machine.registers.value(machine.step().operands[2], lane);
        subgroups(machine.flow.active.mask, size).try_for_each(|(first, members)| {
            let leader = first + members.trailing_zeros() as usize;
            let other =
                ones(members).map(|lane| first + lane).find(|&lane| source(lane) != source(leader));
            let problem = "broadcasts from a lane that differs within a subgroup";
            other.map_or(Ok(()), |lane| Err(self.undefined(machine, lane, problem)))
        })
    }

    /// Checks that each lane's index is specified, and in range.
    fn index(&mut self, resident: &Resident) -> Result<()> {
        let (machine, index) = (&resident.machine, resident.machine.step().operands[0]);
        resident
            .tracer
            .forbid(machine, index, "indexes by")
            .or_else(|found| self.refuse(machine, found))?;
        machine.stray().map_or(Ok(()), |stray| Err(self.dispatch.out_of_range(self.program, stray)))
    }

    /// Checks the next step's access for races: that of all the active lanes, or of one at an index.
    fn visit(
        &mut self,
        resident: &mut Resident,
        place: Addressing,
        kind: AccessKind,
        one: Option<(usize, u32)>,
    ) -> Result<()> {
        let (Resident { machine, order, watches, .. }, region) =
            (&mut *resident, place.region as usize);
        let Some(watch) = watches[region].as_mut().or(self.watches[region].as_mut()) else {
            return Ok(());
        };
        check_limit(
            order.now,
            self.layout.last_time(),
            "what the checked device can tell apart",
            || {
                format!(
                    "the count of barriers and releases in a dispatch this large of shader `{}`",
                    self.program.name
                )
            },
        )?;
        let record = self.layout.record(kind, machine.flow.at, machine.invocation(0), order.now);
        let index = machine.step().operands[0][0];
        let (lanes, uniform) = match one {
            Some((lane, index)) => (Mask::of(lane..lane + 1), Some(index)),
            None => (machine.flow.active.mask, machine.registers.uniform(index)),
        };
        let indices =
            if uniform.is_some() { uniform.as_slice() } else { machine.registers.words(index) };
        let outcome = watch.visit(order, &Visit { place, record, lanes }, indices);
        outcome.map_err(|trouble| self.trouble(resident, region, trouble))
    }

    /// Runs an atomic lane by lane. Half the time they take their turns in a shuffled order.
    fn atomic(
        &mut self,
        resident: &mut Resident,
        place: Addressing,
        atomic: Atomic,
        class: Class,
    ) -> Result<()> {
        let step = resident.machine.step();
        let is_signal = resident.order.is_synchronizing() && self.is_heard[place.region as usize];
        // Whether a compare-and-swap writes is known only once it has run.
        let is_conditional = atomic.action == Action::CompareExchange;
        let mut outcome = match (is_signal, is_conditional) {
            (true, _) => self.catch_up(resident),
            (false, true) => Ok(()),
            (false, false) => self.visit(resident, place, step.kind.access(), None),
        };
        let mut lanes: Vec<usize> = resident.machine.flow.active.mask.lanes().collect();
        if self.random.below(2) == 0 {
            (1..lanes.len()).for_each(|at| lanes.swap(at, self.random.below(at + 1)));
        }
        let mut signals = std::mem::take(&mut self.signals);
        for lane in lanes {
            let index = resident.machine.registers.get(step.operands[0][0], lane);
            let has_written = resident.machine.atomic_for(lane, step, atomic.action);
            if is_signal && outcome.is_ok() {
                let device = (class != Class::Shared).then_some(&mut signals);
                let signal = Signal { lane, place, index, device };
                outcome = self.signal(resident, signal, atomic, has_written);
            } else if is_conditional && outcome.is_ok() {
                outcome =
                    self.visit(resident, place, atomic_kind(has_written), Some((lane, index)));
            }
        }
        self.signals = signals;
        resident.machine.flow.at += 1;
        outcome
    }

    /// Orders one lane's atomic after what it acquires, and before what acquires it.
    fn signal(
        &mut self,
        resident: &mut Resident,
        signal: Signal,
        atomic: Atomic,
        has_written: bool,
    ) -> Result<()> {
        let order =
            if has_written { atomic.ordering.order } else { atomic.ordering.order.on_failure() };
        let (ordering, has_read) =
            (Ordering { order, ..atomic.ordering }, atomic.action != Action::Store);
        if has_read {
            resident.order.receive(&signal, ordering);
        }
        let kind = atomic_kind(has_written);
        self.visit(resident, signal.place, kind, Some((signal.lane, signal.index)))?;
        if has_written {
            resident.order.send(signal, ordering, has_read);
        }
        Ok(())
    }

    /// Records the reads that were put off, before the lanes that made them learn anything more.
    fn catch_up(&self, resident: &mut Resident) -> Result<()> {
        for region in 0..resident.watches.len() {
            if let Some(Err(trouble)) =
                resident.watches[region].as_mut().map(|watch| watch.catch_up(&resident.order))
            {
                return Err(self.trouble(resident, region, trouble));
            }
        }
        Ok(())
    }

    fn workgroup_barrier(&mut self, resident: &mut Resident, ordering: Ordering) -> Result<()> {
        let (code, active) = (resident.machine.code, resident.machine.flow.active.mask);
        let (pitch, size) = (code.pitch as usize, code.workgroup_invocations() as usize);
        let absent = resident.machine.present.without(&active);
        if absent.is_empty() && ordering.memory.contains(clsl_ir::Memory::SHARED) {
            resident.watches.iter_mut().flatten().for_each(|watch| watch.pass_barrier());
        }
        self.catch_up(resident)?;
        let span = active.span();
        for slot in span.start / pitch..span.end.div_ceil(pitch) {
            if !absent.is_empty() {
                let own = Mask::of(slot * pitch..slot * pitch + size);
                if own.intersection(&active).is_empty() {
                    continue;
                } else if let Some(lane) = own.intersection(&absent).lanes().next() {
                    let problem =
                        "has a barrier that some invocations of a workgroup reach, and others miss";
                    return Err(self.undefined(&resident.machine, lane, problem));
                }
            }
            resident.order.workgroup_barrier(slot, size, ordering);
        }
        Ok(())
    }

    fn subgroup_barrier(&mut self, resident: &mut Resident, ordering: Ordering) -> Result<()> {
        self.catch_up(resident)?;
        let (machine, size) = (&resident.machine, resident.machine.code.subgroup_size as usize);
        for (first, members) in subgroups(machine.flow.active.mask, size) {
            let lanes: Vec<usize> = ones(members).map(|lane| first + lane).collect();
            resident.order.subgroup_barrier(
                &lanes,
                members == machine.present.bits(first, size),
                ordering,
            );
        }
        Ok(())
    }
}
