//! Which memory may yet change.

use super::{Certain, Fuel, Unproved};
use crate::backends::host::machine::Machine;
use crate::backends::host::memory::Cell;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Changes {
    /// The addresses of bytes that may change.
    bytes: BTreeSet<usize>,
    /// The regions that have any of those.
    touched: BTreeSet<u32>,
    /// The regions that may change anywhere.
    lost: BTreeSet<u32>,
    /// What all of a step's elements hold now, by the step and the first one's address.
    common: BTreeMap<(u32, usize), Certain>,
}

/// What one lane reaches at one step.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    pub machine: &'a Machine<'a>,
    pub at: u32,
    pub region: u32,
    pub lane: usize,
    pub index: Option<u32>,
}

impl Reach<'_> {
    fn now(&self, index: u32) -> Option<u64> {
        self.machine.cell_at(self.at, index, self.lane).map(Cell::load)
    }

    fn bytes(&self, index: u32) -> std::ops::Range<usize> {
        let window = self.machine.window_at(self.at);
        let first = window.address(self.machine.slots()[self.lane], index).addr();
        first..first + window.size as usize
    }
}

impl Changes {
    /// It grows with each change that is noted.
    pub fn count(&self) -> usize {
        self.bytes.len() + self.lost.len()
    }

    pub fn read(&mut self, reach: Reach, fuel: &mut Fuel) -> Result<Certain, Unproved> {
        let Some(index) = reach.index else { return self.read_any(reach, fuel) };
        let Some(now) = reach.now(index) else { return Ok(Some(0)) };
        let may_change = self.lost.contains(&reach.region)
            || self.bytes.range(reach.bytes(index)).next().is_some();
        Ok((!may_change).then_some(now))
    }

    /// An unknown element is known if they are all alike.
    fn read_any(&mut self, reach: Reach, fuel: &mut Fuel) -> Result<Certain, Unproved> {
        if self.lost.contains(&reach.region) || self.touched.contains(&reach.region) {
            return Ok(None);
        }
        let key = (reach.at, reach.bytes(0).start);
        if let Some(&common) = self.common.get(&key) {
            return Ok(common);
        }
        let mut common = reach.now(0);
        for index in 1..reach.machine.window_at(reach.at).count {
            fuel.burn(1)?;
            if reach.now(index) != common {
                common = None;
                break;
            }
        }
        self.common.insert(key, common);
        Ok(common)
    }

    pub fn write(&mut self, reach: Reach, value: Certain, fuel: &mut Fuel) -> Result<(), Unproved> {
        match reach.index {
            Some(index) if reach.now(index).is_some_and(|now| Some(now) != value) => {
                self.bytes.extend(reach.bytes(index));
                self.touched.insert(reach.region);
            }
            None if value.is_none() || self.read_any(reach, fuel)? != value => {
                self.lost.insert(reach.region);
            }
            _ => {}
        }
        Ok(())
    }
}
