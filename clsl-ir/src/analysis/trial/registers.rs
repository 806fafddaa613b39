//! The values of a trial, for each invocation of one workgroup, which is a *lane*.
//!
//! The compiler runs unoptimised, where each use of an iterator or a `Vec` is a call. So the loops
//! over lanes index plain slices.

use super::plan::Local;
use crate::code::{Op, Operation};

/// Stands for a value that is not known. A 64-bit value that happens to equal it is only forgotten.
pub const UNKNOWN: u64 = 0xD0B7_F0E1_5EED_C1A5;

pub type Register = usize;
pub const NOTHING_KNOWN: Register = 0;
pub const ZERO: Register = 1;

/// Where a register's values are: that of `lane` is in the cell `start + (lane & mask)`.
#[derive(Clone, Copy)]
pub struct Column {
    pub start: usize,
    /// Zero if all lanes have one value, which is then computed once.
    pub mask: usize,
}

pub struct Registers {
    /// A cell for each register, and then one for each lane of each that has varied.
    pub cells: Vec<u64>,
    pub columns: Box<[Column]>,
    /// By register: the first of its lanes' cells, or 0 if it has none yet.
    homes: Box<[usize]>,
    /// The lanes in a workgroup.
    pub width: usize,
}

impl Registers {
    pub fn new(count: usize, width: usize) -> Registers {
        let columns = (0..count).map(|start| Column { start, mask: 0 }).collect();
        let mut cells = vec![UNKNOWN; count];
        cells[ZERO] = 0;
        Registers { cells, columns, homes: vec![0; count].into(), width }
    }

    /// The value that all lanes have, unless they may differ.
    pub fn uniform(&self, register: Register) -> Option<u64> {
        if self.columns[register].mask == 0 { Some(self.cells[register]) } else { None }
    }

    pub fn get(&self, register: Register, lane: usize) -> u64 {
        let Column { start, mask } = self.columns[register];
        self.cells[start + (lane & mask)]
    }

    pub fn set_uniform(&mut self, register: Register, value: u64) {
        self.columns[register] = Column { start: register, mask: 0 };
        self.cells[register] = value;
    }

    /// Gives the register a cell for each lane, holding anything, and says where they start.
    fn vary(&mut self, register: Register) -> usize {
        if self.homes[register] == 0 {
            self.homes[register] = self.cells.len();
            self.cells.extend_from_slice(&vec![0; self.width]);
        }
        self.columns[register] = Column { start: self.homes[register], mask: usize::MAX };
        self.homes[register]
    }

    /// As [`vary`](Self::vary), but each lane keeps its value.
    fn spread(&mut self, register: Register) -> usize {
        let Some(value) = self.uniform(register) else { return self.homes[register] };
        let (start, mut lane) = (self.vary(register), 0);
        let cells = &mut self.cells[start..];
        while lane < self.width {
            cells[lane] = value;
            lane += 1;
        }
        start
    }

    /// Sets `result` in each of `lanes`. The others lose their values.
    pub fn set_each(&mut self, result: Register, lanes: &[usize], value: &dyn Fn(u64) -> u64) {
        let (start, count, mut at) = (self.vary(result), lanes.len(), 0);
        let cells = &mut self.cells[start..];
        while at < count {
            cells[lanes[at]] = value(lanes[at] as u64);
            at += 1;
        }
    }

    /// Sets `result` from `index` in each of `lanes`, and gives the steps that it took.
    pub fn look_up(
        &mut self,
        result: Register,
        index: Register,
        lanes: &[usize],
        find: &mut dyn FnMut(u64) -> u64,
    ) -> usize {
        if let Some(index) = self.uniform(index) {
            self.set_uniform(result, find(index));
            return 0;
        }
        let start = self.vary(result);
        for &lane in lanes {
            self.cells[start + lane] = find(self.get(index, lane));
        }
        2 * lanes.len()
    }

    /// Gives the steps that it took.
    pub fn compute(
        &mut self,
        operation: Operation,
        result: Register,
        [a, b, c]: [Register; 3],
        lanes: &[usize],
    ) -> usize {
        let (a, b, c) = (self.columns[a], self.columns[b], self.columns[c]);
        let (selects, is_partial) =
            (matches!(operation.op, Op::Select), operation.can_be_undefined());
        let (start, lanes) = if a.mask | b.mask | c.mask == 0 {
            self.columns[result] = Column { start: result, mask: 0 };
            (result, &[0][..])
        } else {
            (self.vary(result), lanes)
        };
        let (cells, count, mut at) = (&mut self.cells[..], lanes.len(), 0);
        while at < count {
            let lane = lanes[at];
            let x = cells[a.start + (lane & a.mask)];
            let y = cells[b.start + (lane & b.mask)];
            let z = cells[c.start + (lane & c.mask)];
            cells[start + lane] = if selects && x != UNKNOWN {
                if x != 0 { y } else { z }
            } else if x == UNKNOWN
                || y == UNKNOWN
                || z == UNKNOWN
                || (is_partial && operation.undefined([x, y, z]).is_some())
            {
                UNKNOWN
            } else if let Some(value) = operation.evaluate([x, y, z]) {
                value
            } else {
                UNKNOWN
            };
            at += 1;
        }
        count
    }

    /// Copies a register for `lanes`, and gives the steps that it took. The others lose their values
    /// unless it `keeps_others`.
    fn copy(&mut self, to: Register, from: Register, lanes: &[usize], keeps_others: bool) -> usize {
        let keeps_others = keeps_others && lanes.len() < self.width;
        if let Some(value) = self.uniform(from)
            && (!keeps_others || self.uniform(to) == Some(value))
        {
            self.set_uniform(to, value);
            return 0;
        }
        let start = if keeps_others { self.spread(to) } else { self.vary(to) };
        let (from, cells, count, mut at) =
            (self.columns[from], &mut self.cells[..], lanes.len(), 0);
        while at < count {
            let lane = lanes[at];
            cells[start + lane] = cells[from.start + (lane & from.mask)];
            at += 1;
        }
        count / 4
    }

    /// Gives the steps that it took, as do the next two.
    pub fn load(
        &mut self,
        result: Register,
        local: Local,
        index: Register,
        lanes: &[usize],
    ) -> usize {
        let element = |index: u64| match index < local.length as u64 {
            true => local.first + index as usize,
            false => NOTHING_KNOWN,
        };
        if let Some(index) = self.uniform(index) {
            return self.copy(result, element(index), lanes, false);
        }
        let start = self.vary(result);
        for &lane in lanes {
            self.cells[start + lane] = self.get(element(self.get(index, lane)), lane);
        }
        2 * lanes.len()
    }

    pub fn store(
        &mut self,
        local: Local,
        index: Register,
        value: Register,
        lanes: &[usize],
    ) -> usize {
        match self.uniform(index) {
            Some(index) if index < local.length as u64 => {
                self.copy(local.first + index as usize, value, lanes, true)
            }
            _ => self.forget(local, lanes),
        }
    }

    pub fn forget(&mut self, local: Local, lanes: &[usize]) -> usize {
        let elements = local.first..local.first + local.length;
        elements.map(|element| 1 + self.copy(element, NOTHING_KNOWN, lanes, true)).sum()
    }

    /// The lanes in which `test` is true, those in which it is false, and the rest.
    pub fn partition(&self, test: Register, lanes: &[usize]) -> [Vec<usize>; 3] {
        let (tests, count) = (&self.cells[self.columns[test].start..], lanes.len());
        let (mut parts, mut lengths) = ([vec![0; count], vec![0; count], vec![0; count]], [0; 3]);
        let [yes, no, unknown] = &mut parts;
        let (slices, mut at) = ([&mut yes[..], &mut no[..], &mut unknown[..]], 0);
        while at < count {
            let part = match tests[lanes[at]] {
                0 => 1,
                UNKNOWN => 2,
                _ => 0,
            };
            slices[part][lengths[part]] = lanes[at];
            lengths[part] += 1;
            at += 1;
        }
        for part in 0..3 {
            parts[part].truncate(lengths[part]);
        }
        parts
    }
}
