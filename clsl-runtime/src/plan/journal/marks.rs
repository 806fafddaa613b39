//! Sets of bytes, in any number of buffers and images.

use crate::plan::resources::{Allocation, RawImage, RawSlice};
use std::collections::{BTreeMap, HashMap};
use std::{ops::Range, sync::Arc};

/// Some bytes of one allocation, which it keeps alive so that no other takes its address.
#[derive(Clone)]
pub(super) struct Region {
    allocation: Arc<Allocation>,
    pub bytes: Range<u64>,
}

/// Tells some memory from any other that is alive. A loan has its lender's.
pub(super) fn address(allocation: &Allocation) -> usize {
    Arc::as_ptr(&allocation.handle).addr()
}

impl Region {
    pub fn of(slice: &RawSlice) -> Region {
        Region {
            allocation: slice.allocation.clone(),
            bytes: slice.offset..slice.offset + slice.span().bytes,
        }
    }

    pub fn of_image(image: &RawImage) -> Region {
        Region { allocation: image.allocation.clone(), bytes: 0..image.shape.bytes() }
    }

    pub fn address(&self) -> usize {
        address(&self.allocation)
    }

    pub fn meets(&self, other: &Region) -> bool {
        let (start, end) =
            (self.bytes.start.max(other.bytes.start), self.bytes.end.min(other.bytes.end));
        self.address() == other.address() && start < end
    }

    pub fn holds(&self, other: &Region) -> bool {
        self.address() == other.address()
            && self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
    }
}

/// For each address, the ends of some ranges by their starts. None are empty, and none overlap.
#[derive(Default)]
pub(super) struct Marks(HashMap<usize, BTreeMap<u64, u64>>);

impl Marks {
    pub fn meets(&self, region: &Region) -> bool {
        let Range { start, end } = region.bytes;
        let last = self.0.get(&region.address()).and_then(|ranges| ranges.range(..end).next_back());
        start < end && last.is_some_and(|(_, its_end)| *its_end > start)
    }

    pub fn has_any(&self, address: usize) -> bool {
        self.0.get(&address).is_some_and(|ranges| !ranges.is_empty())
    }

    pub fn add(&mut self, region: &Region) {
        if !region.bytes.is_empty() {
            self.remove(region);
            self.0
                .entry(region.address())
                .or_default()
                .insert(region.bytes.start, region.bytes.end);
        }
    }

    pub fn remove(&mut self, region: &Region) {
        let Range { start, end } = region.bytes;
        let Some(ranges) = self.0.get_mut(&region.address()).filter(|_| start < end) else {
            return;
        };
        let met = ranges.range(..end).rev().take_while(|(_, its_end)| **its_end > start);
        for (its_start, its_end) in Vec::from_iter(met.map(|(start, end)| (*start, *end))) {
            ranges.remove(&its_start);
            ranges.extend(
                [(its_start, start), (end, its_end)].into_iter().filter(|(start, end)| start < end),
            );
        }
    }
}
