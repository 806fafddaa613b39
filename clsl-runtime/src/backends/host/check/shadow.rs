//! The accesses to each cell of a region that a later one could race with.
//!
//! A cell keeps its last write and, of each other kind of access, two from invocations as far apart
//! as possible. Where only `barrier` orders, whatever races with any access races with one of these.
//! In a synchronizing shader the rest are kept too, up to a limit.

use super::order::{Class, Order};
use crate::backends::host::bytes::AlignedBytes;
use crate::common::AccessKind;
use std::collections::HashMap;
use std::ops::Range;

/// The records that a cell has room for. A plane holds one for each cell, and is made when needed.
const PLANES: usize = 4;
const MAX_SPILLED_FOR_CELL: usize = 1024;
const MAX_SPILLED: usize = 1 << 20;

const KINDS: [AccessKind; 4] =
    [AccessKind::Read, AccessKind::Write, AccessKind::AtomicRead, AccessKind::AtomicWrite];
const KIND: u64 = 0b11;
/// The next plane has a record too.
const MORE: u64 = 1 << 2;
/// Another access of this kind would add nothing.
const FULL: u64 = 1 << 3;
/// The cell has a list of further records.
const SPILLED: u64 = 1 << 4;
const FLAGS: u64 = MORE | FULL | SPILLED;
const STEP_SHIFT: u32 = 5;

/// How a record packs into a word, from the top: time, invocation, step, flags and kind.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    invocation_shift: u32,
    time_shift: u32,
}

/// One lane's access to one cell.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub cell: usize,
    pub record: u64,
    pub lane: usize,
    pub slot: usize,
}

pub(super) enum Trouble {
    /// The contact races with the access in that record.
    Race(Contact, u64),
    OutOfMemory,
}

pub(super) struct Shadow {
    pub class: Class,
    layout: Layout,
    cells: usize,
    /// The first holds each cell's latest record.
    planes: Vec<AlignedBytes>,
    spills: HashMap<usize, Spill>,
    spilled: usize,
}

#[derive(Default)]
struct Spill {
    /// Whether it has a record of each kind.
    kinds: [bool; 4],
    records: Vec<u64>,
}

impl Layout {
    pub fn new(steps: usize, invocations: u64) -> Layout {
        let bits = |count: u64| count.max(1).ilog2() + 1;
        let invocation_shift = STEP_SHIFT + bits(steps as u64);
        Layout { invocation_shift, time_shift: (invocation_shift + bits(invocations)).min(63) }
    }

    pub fn last_time(self) -> u64 {
        (u64::MAX >> self.time_shift) - 1
    }

    #[inline(always)]
    pub fn record(self, kind: AccessKind, step: u32, invocation: u64, time: u64) -> u64 {
        time << self.time_shift
            | invocation << self.invocation_shift
            | u64::from(step) << STEP_SHIFT
            | kind as u64
    }

    /// The record for the invocation `lanes` later.
    #[inline(always)]
    fn offset(self, record: u64, lanes: usize) -> u64 {
        record.wrapping_add((lanes as u64) << self.invocation_shift)
    }

    pub fn step(self, record: u64) -> u32 {
        ((record & ((1 << self.invocation_shift) - 1)) >> STEP_SHIFT) as u32
    }

    #[inline(always)]
    pub fn invocation(self, record: u64) -> u64 {
        (record & ((1 << self.time_shift) - 1)) >> self.invocation_shift
    }

    #[inline(always)]
    pub fn time(self, record: u64) -> u64 {
        record >> self.time_shift
    }
}

#[inline(always)]
pub(super) fn kind(record: u64) -> AccessKind {
    KINDS[(record & KIND) as usize]
}

fn conflict(a: AccessKind, b: AccessKind) -> bool {
    use AccessKind::{AtomicWrite, Read, Write};
    matches!((a, b), (Write, _) | (_, Write) | (Read, AtomicWrite) | (AtomicWrite, Read))
}

/// Whether all that conflicts with `weaker` conflicts with `stronger`.
#[inline(always)]
fn stands_for(stronger: AccessKind, weaker: AccessKind) -> bool {
    stronger == weaker || stronger == AccessKind::Write || weaker == AccessKind::AtomicRead
}

impl Shadow {
    pub fn new(class: Class, layout: Layout, cells: usize) -> Option<Shadow> {
        let planes = vec![AlignedBytes::zeroed(8 * cells as u64)?];
        Some(Shadow { class, layout, cells, planes, spills: HashMap::new(), spilled: 0 })
    }

    pub fn clear(&mut self) {
        self.planes[0].items_mut::<u64>().fill(0);
        self.spills.clear();
        self.spilled = 0;
    }

    /// The least record that can still race with workgroup `slot`.
    #[inline(always)]
    fn horizon(&self, order: &Order, slot: usize) -> u64 {
        let time = if self.class == Class::Shared { order.floor(slot, Class::Shared) } else { 1 };
        time << self.layout.time_shift
    }

    /// Checks and records the contacts of some lanes of one workgroup. `record` is the batch's first
    /// lane's.
    #[inline(always)]
    pub fn note_all(
        &mut self,
        order: &Order,
        slot: usize,
        record: u64,
        lanes: Range<usize>,
        cell: impl Fn(usize) -> usize,
    ) -> Result<(), Trouble> {
        let (layout, horizon, own) = (self.layout, self.horizon(order, slot), kind(record));
        let mut latest = self.planes[0].items_mut::<u64>();
        for lane in lanes {
            let (cell, record) = (cell(lane), layout.offset(record, lane));
            let old = latest[cell];
            let is_alone = || old & FLAGS == 0 && layout.invocation(old ^ record) == 0;
            if old < horizon || (is_alone() && stands_for(own, kind(old))) {
                latest[cell] = record;
            } else if old & (FULL | KIND) != FULL | own as u64
                && !(is_alone() && layout.time(old ^ record) == 0 && stands_for(kind(old), own))
            {
                self.note(order, Contact { cell, record, lane, slot })?;
                latest = self.planes[0].items_mut();
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn note(&mut self, order: &Order, contact: Contact) -> Result<(), Trouble> {
        let (layout, class, own) = (self.layout, self.class, kind(contact.record));
        let precedes = |old| {
            order.precedes(
                layout.invocation(old),
                layout.time(old),
                contact.lane,
                contact.slot,
                class,
            )
        };
        let (mut kept, mut count) = ([contact.record; PLANES + 1], 1);
        let (horizon, mut spilled) = (self.horizon(order, contact.slot), 0);
        for plane in &mut self.planes {
            let old = plane.items_mut::<u64>()[contact.cell];
            let is_earlier = precedes(old);
            if !is_earlier && conflict(own, kind(old)) {
                return Err(Trouble::Race(contact, old));
            }
            if old >= horizon && !(is_earlier && stands_for(own, kind(old))) {
                kept[count] = old & !FLAGS;
                count += 1;
            }
            spilled |= old & SPILLED;
            if old & MORE == 0 {
                break;
            }
        }
        if spilled != 0 {
            let spill = &self.spills[&contact.cell];
            let may_race =
                KINDS.iter().zip(spill.kinds).any(|(&other, has)| has && conflict(own, other));
            let races = |&&old: &&u64| conflict(own, kind(old)) && !precedes(old);
            if let Some(&old) = may_race.then(|| spill.records.iter().find(races)).flatten() {
                return Err(Trouble::Race(contact, old));
            }
            spilled = if own == AccessKind::Write { 0 } else { SPILLED };
        }
        let is_far =
            |old| class == Class::Shared || !order.is_in(layout.invocation(old), contact.slot);
        let alike = (1..count).filter(|&at| kind(kept[at]) == own);
        let surplus = match (alike.clone().count(), count > PLANES) {
            (2.., _) => alike.min_by_key(|&at| is_far(kept[at])),
            (_, is_over) => is_over.then_some(PLANES),
        };
        if let Some(at) = surplus {
            if order.is_synchronizing() || kind(kept[at]) != own {
                spilled = self.spill(contact.cell, kept[at], spilled == 0);
            }
            count -= 1;
            kept[at] = kept[count];
        }
        let is_full =
            count == 2 && kind(kept[1]) == own && is_far(kept[1]) && !order.is_synchronizing();
        kept[0] |= spilled | if is_full && spilled == 0 { FULL } else { 0 };
        self.keep(contact.cell, &kept[..count])
    }

    /// Adds to a cell's list, and gives its flag for having one.
    fn spill(&mut self, cell: usize, record: u64, is_first: bool) -> u64 {
        if is_first {
            self.spilled -= self.spills.remove(&cell).map_or(0, |stale| stale.records.len());
        }
        if self.spilled >= MAX_SPILLED {
            return if is_first { 0 } else { SPILLED };
        }
        let spill = self.spills.entry(cell).or_default();
        if spill.records.len() < MAX_SPILLED_FOR_CELL {
            spill.kinds[kind(record) as usize] = true;
            spill.records.push(record);
            self.spilled += 1;
        }
        SPILLED
    }

    fn keep(&mut self, cell: usize, records: &[u64]) -> Result<(), Trouble> {
        while self.planes.len() < records.len() {
            self.planes
                .push(AlignedBytes::zeroed(8 * self.cells as u64).ok_or(Trouble::OutOfMemory)?);
        }
        for (at, (plane, record)) in self.planes.iter_mut().zip(records).enumerate() {
            plane.items_mut::<u64>()[cell] = record | if at + 1 < records.len() { MORE } else { 0 };
        }
        Ok(())
    }
}
