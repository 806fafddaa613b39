//! Turns what the checks find into reports.

use super::order::Class;
use super::shadow::{Contact, Trouble, kind};
use super::tracer::{Use, cause};
use super::watch::Watch;
use super::{Checker, Resident};
use crate::backends::host::code::coordinates;
use crate::backends::host::machine::Machine;
use crate::backends::host::workload::Failure;
use crate::common::{Access, AccessKind, Error, Race, Unspecified};

impl Checker<'_> {
    fn access(&self, kind: AccessKind, step: u32, invocation: u64) -> Access {
        let location = self.dispatch.location(self.program, step);
        Access { kind, location, invocation: self.dispatch.invocation(invocation) }
    }

    pub(super) fn undefined(&self, machine: &Machine, lane: usize, problem: &str) -> Error {
        self.dispatch.undefined(
            self.program,
            machine.flow.at,
            machine.invocation(lane),
            problem.into(),
        )
    }

    /// Fails with the use of an unspecified value, or keeps it for later if it is an early read.
    pub(super) fn refuse(&mut self, machine: &Machine, found: Use) -> Result<(), Error> {
        if machine.code.steps[found.origin as usize].kind.place().is_none() {
            return Err(self.unspecified(machine, found));
        }
        if self.early_read.is_none() {
            self.early_read = Some(self.unspecified(machine, found));
        }
        Ok(())
    }

    fn unspecified(&self, machine: &Machine, found: Use) -> Error {
        Error::Unspecified(Box::new(Unspecified {
            shader: self.program.name.clone(),
            usage: found.usage,
            location: self.dispatch.location(self.program, machine.flow.at),
            invocation: self.dispatch.invocation(machine.invocation(found.lane)),
            cause: cause(&machine.code.steps[found.origin as usize]),
            origin: self.dispatch.location(self.program, found.origin),
        }))
    }

    pub(super) fn trouble(&self, resident: &Resident, at: usize, trouble: Trouble) -> Error {
        let watch = resident.watches[at].as_ref().or(self.watches[at].as_ref());
        let (Trouble::Race(contact, earlier), Some(watch)) = (trouble, watch) else {
            return self.dispatch.report(self.program, Failure::OutOfMemory);
        };
        let (layout, region) = (self.layout, &self.dispatch.code.regions[at]);
        let element = watch.grid.byte(contact.cell) / u64::from(region.element_bytes);
        let is_image = watch.shadow.class == Class::Image;
        let access =
            |record| self.access(kind(record), layout.step(record), layout.invocation(record));
        Error::Race(Box::new(Race {
            shader: self.program.name.clone(),
            variable: region.name.clone(),
            element,
            texel: is_image.then(|| coordinates(element, self.dispatch.memories[at].extent)),
            accesses: [access(earlier), access(contact.record)],
            advice: self.advice(resident, watch, contact, earlier),
        }))
    }

    fn advice(&self, resident: &Resident, watch: &Watch, contact: Contact, earlier: u64) -> String {
        let (order, class, code) = (&resident.order, watch.shadow.class, &self.dispatch.code);
        let [first, second] =
            [earlier, contact.record].map(|record| self.layout.invocation(record));
        let subgroup =
            |invocation| invocation % u64::from(code.pitch) / u64::from(code.subgroup_size);
        let fence = if class == Class::Image {
            "(MEMORY-BARRIER-IMAGE)"
        } else {
            "(MEMORY-BARRIER-BUFFER)"
        };
        let mut advice = if !order.is_in(first, contact.slot) {
            "No barrier orders two workgroups. Use two dispatches, or pass a flag between the accesses: \
             write it with :ORDER :RELEASE, and wait for it with :ORDER :ACQUIRE."
                .to_owned()
        } else if class == Class::Shared && subgroup(first) == subgroup(second) {
            "A (BARRIER) between them would order them. They are in one subgroup here, but a subgroup \
             need not move in step without (SUBGROUP-BARRIER)."
                .to_owned()
        } else if class == Class::Shared {
            "A (BARRIER) between them would order them.".to_owned()
        } else if self.layout.time(earlier) < order.floor(contact.slot, Class::Shared) {
            format!(
                "The (BARRIER) between them orders only shared variables. Put {fence} before it."
            )
        } else {
            format!("{fence} and then (BARRIER) between them would order them.")
        };
        if order.is_in(first, contact.slot) && self.is_heard.contains(&true) {
            advice += " If a lock or flag should order them, take it with :ORDER :ACQUIRE and give it up with \
                       :ORDER :RELEASE.";
        }
        if self.layout.step(earlier) == self.layout.step(contact.record) {
            advice += " One form makes both, so each invocation may need an element of its own.";
        }
        if class != Class::Image {
            advice += " Two atomics, such as ATOMIC-INCF in place of INCF, need no order.";
        }
        advice
    }
}
