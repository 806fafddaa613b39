//! From a step's lanes to the cells of a region that they touch.

use super::order::{Class, Order};
use super::shadow::{Layout, Shadow, Trouble, kind};
use crate::backends::host::code::{Addressing, Code};
use crate::backends::host::mask::Mask;
use crate::common::AccessKind;
use std::ops::Range;

/// The most words of reads to put off before they are recorded after all.
const MAX_DEFERRED_WORDS: usize = 1 << 20;

/// How a region is cut into cells: each is as large as the smallest scalar accessed.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub cell_bytes: u32,
    /// The cells in each workgroup's copy, or 0 if the workgroups have one between them.
    pub cells_per_slot: usize,
    /// The lanes from one workgroup to the next.
    pub pitch: usize,
}

/// A step's access, by some lanes.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub place: Addressing,
    /// The record for the batch's first lane.
    pub record: u64,
    pub lanes: Mask,
}

/// A region that the shader may write.
pub(super) struct Watch {
    pub grid: Grid,
    pub shadow: Shadow,
    /// Reads of a shared variable that nothing has written since the last barrier, and where their
    /// indices are. Most often the next barrier comes before any write, and they are never recorded.
    deferred: Vec<(Visit, Range<usize>)>,
    indices: Vec<u32>,
    is_written: bool,
}

impl Grid {
    #[inline(always)]
    fn cells(&self, bytes: u32) -> usize {
        (bytes >> self.cell_bytes.trailing_zeros()) as usize
    }

    #[inline(always)]
    pub fn cell(&self, place: Addressing, slot: usize, index: u32) -> usize {
        slot * self.cells_per_slot
            + index as usize * self.cells(place.stride)
            + self.cells(place.offset)
    }

    /// The byte at which a cell starts, in its workgroup's copy.
    pub fn byte(&self, cell: usize) -> u64 {
        cell.checked_rem(self.cells_per_slot).unwrap_or(cell) as u64 * u64::from(self.cell_bytes)
    }
}

impl Watch {
    /// For a region of `bytes` bytes, of which a shared variable has `capacity` copies.
    pub fn new(
        code: &Code,
        region: usize,
        class: Class,
        bytes: usize,
        capacity: usize,
        layout: Layout,
    ) -> Option<Watch> {
        let cell_bytes = code.accesses(region).map(|(_, place)| place.size).min().unwrap_or(8);
        let cells = bytes.div_ceil(cell_bytes as usize);
        let (copies, cells_per_slot) =
            if class == Class::Shared { (capacity, cells) } else { (1, 0) };
        let grid = Grid { cell_bytes, cells_per_slot, pitch: code.pitch as usize };
        let shadow = Shadow::new(class, layout, copies * cells)?;
        Some(Watch { grid, shadow, deferred: Vec::new(), indices: Vec::new(), is_written: false })
    }

    /// Every lane of the batch has passed a barrier.
    pub fn pass_barrier(&mut self) {
        self.deferred.clear();
        self.indices.clear();
        self.is_written = false;
    }

    /// `indices` has each lane's, or one for them all. They are in range.
    pub fn visit(&mut self, order: &Order, visit: &Visit, indices: &[u32]) -> Result<(), Trouble> {
        self.is_written |= kind(visit.record) != AccessKind::Read;
        let has_room =
            self.indices.len() + self.deferred.len() * size_of::<Visit>() / 4 < MAX_DEFERRED_WORDS;
        if self.shadow.class == Class::Shared && !self.is_written && has_room {
            let first = self.indices.len();
            self.indices.extend_from_slice(indices);
            self.deferred.push((*visit, first..self.indices.len()));
            return Ok(());
        }
        self.catch_up(order)?;
        self.record(order, visit, indices)
    }

    /// Records the reads that were put off.
    pub fn catch_up(&mut self, order: &Order) -> Result<(), Trouble> {
        if self.deferred.is_empty() {
            return Ok(());
        }
        let (mut deferred, mut indices) =
            (std::mem::take(&mut self.deferred), std::mem::take(&mut self.indices));
        deferred
            .drain(..)
            .try_for_each(|(visit, range)| self.record(order, &visit, &indices[range]))?;
        indices.clear();
        (self.deferred, self.indices) = (deferred, indices);
        Ok(())
    }

    fn record(&mut self, order: &Order, visit: &Visit, indices: &[u32]) -> Result<(), Trouble> {
        let lane_mask = if indices.len() == 1 { 0 } else { usize::MAX };
        let stride = self.grid.cells(visit.place.stride);
        for (slot, lanes) in visit.lanes.runs(self.grid.pitch) {
            let first = self.grid.cell(visit.place, slot, 0);
            for first in first..first + self.grid.cells(visit.place.size) {
                let cell = |lane: usize| first + indices[lane & lane_mask] as usize * stride;
                self.shadow.note_all(order, slot, visit.record, lanes.clone(), cell)?;
            }
        }
        Ok(())
    }
}
