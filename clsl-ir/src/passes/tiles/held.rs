//! Tiles in the workers' own arrays, and the way through their elements.
//!
//! An array has a *slot* for each scalar, or for each fragment. Which of a fragment's elements an
//! invocation has is the device's secret, so their places are read from a fragment of indices.

use super::bits::{carried, uncarried};
use super::walk::Lowerer;
use crate::build::{Build, Builder, Num};
use crate::code::{Kind, Op, Pointer, Ty, VariableId};
use crate::interface::{MatrixUnit, Scalar};

pub const SUMS: Ty = Ty::matrix(Kind::Sums);
/// Set in each element of the fragment of indices, so that as a float it is a normal one.
const INDEX_MARK: u32 = 0x4B00_0000;

#[derive(Clone, Copy)]
pub struct Held {
    pub variable: VariableId,
    pub scalar: Scalar,
    pub shape: [Num; 2],
    pub slots: [Num; 2],
}

/// One of an invocation's elements.
#[derive(Clone, Copy)]
pub struct Element {
    pub slot: [Num; 2],
    /// Which of the invocation's part of that fragment it is.
    pub component: Option<Num>,
    /// Its row and column in the fragment, if those were asked for; else zeros.
    pub within: [Num; 2],
}

impl Lowerer<'_> {
    /// Whether every worker along an axis of this length has a copy.
    pub fn is_copied(&self, length: Num) -> bool {
        self.known(length) == Some(1)
    }

    /// The elements from one of a worker's pieces to the next.
    pub fn period(&mut self, axis: usize) -> Num {
        self.b.with(Builder::multiply, self.grid.workers[axis], self.grid.piece[axis].into())
    }

    /// The slots in a piece.
    pub fn piece_slots(&self, axis: usize) -> u32 {
        if self.fit.unit.is_some() { 1 } else { self.grid.piece[axis] }
    }

    pub fn divided_up(&mut self, count: Num, size: Num) -> Num {
        let spare = self.b.with(Builder::subtract, size, 1);
        let padded = self.b.add(count, spare);
        self.b.divide(padded, size)
    }

    pub fn slots(&mut self, shape: [Num; 2]) -> [Num; 2] {
        [0, 1].map(|axis| {
            if self.is_copied(shape[axis]) {
                return shape[axis];
            }
            let period = self.period(axis);
            let pieces = self.divided_up(shape[axis], period);
            self.b.with(Builder::multiply, pieces, self.piece_slots(axis).into())
        })
    }

    /// About how many elements of a tile each invocation has.
    pub fn elements_each(&mut self, shape: [Num; 2]) -> Num {
        let [down, across] = self.slots(shape);
        let slots = self.b.multiply(down, across);
        self.b.with(Builder::multiply, slots, self.fit.unit.map_or(1, least_components).into())
    }

    /// Room for a new tile.
    pub fn hold(&mut self, scalar: Scalar, shape: [Num; 2]) -> Held {
        let slots = self.slots(shape);
        let length = self.b.multiply(slots[0], slots[1]);
        let element = if self.fit.unit.is_some() { SUMS } else { scalar.into() };
        Held { variable: self.array(element, length), scalar, shape, slots }
    }

    pub fn each_slot(&mut self, slots: [Num; 2], visit: &mut dyn FnMut(&mut Self, [Num; 2])) {
        self.repeat(slots[0], &mut |this, row| {
            this.repeat(slots[1], &mut |this, column| visit(this, [row, column]))
        });
    }

    /// Visits this invocation's elements of a tile of `shape`. Unless it `is_placed`, `visit` may not
    /// ask where they are.
    pub fn each_element(
        &mut self,
        shape: [Num; 2],
        is_placed: bool,
        visit: &mut dyn FnMut(&mut Self, Element),
    ) {
        let (slots, zero) = (self.slots(shape), self.b.uint(0));
        let Some(unit) = self.fit.unit else {
            let element = |slot| Element { slot, component: None, within: [zero; 2] };
            return self.each_slot(slots, &mut |this, slot| visit(this, element(slot)));
        };
        let indices = is_placed.then(|| self.indices(unit));
        let mut each_fragment = |this: &mut Self, component: Num| {
            let within =
                indices.map_or([zero; 2], |indices| this.place_within(unit, indices, component));
            let element = |slot| Element { slot, component: Some(component), within };
            this.each_slot(slots, &mut |this, slot| visit(this, element(slot)));
        };
        // A driver may give out more than an even share. If it does not, it drops the second loop.
        let least = self.b.uint(least_components(unit));
        self.repeat(least, &mut each_fragment);
        let rest = [least, self.b.given(Op::FragmentLength), self.b.uint(1)];
        self.count(rest, true, each_fragment);
    }

    /// A fragment whose elements say where they are.
    fn indices(&mut self, unit: MatrixUnit) -> Pointer {
        let (zero, one, mark) = (self.b.uint(0), self.b.uint(1), self.b.uint(INDEX_MARK));
        let fragment = if unit.rearranges {
            self.b.query(Op::FragmentIndices, SUMS, None, &[mark.id])
        } else {
            if !std::mem::replace(&mut self.scratch.has_indices, true) {
                self.at_entry(|this| this.tabulate_indices(unit, mark));
            }
            let columns = self.b.uint(unit.shape[1]);
            self.load_fragment(SUMS, &[], 1, columns)
        };
        let pointer = self.array(SUMS, one).at(zero.id);
        self.b.store(pointer, fragment);
        pointer
    }

    fn tabulate_indices(&mut self, unit: MatrixUnit, mark: Num) {
        let (count, one) = (self.b.uint(unit.shape[0] * unit.shape[1]), self.b.uint(1));
        self.count([self.index, count, self.volume], false, |this, index| {
            let word = this.b.add(index, mark);
            this.write_words(&[(index, one)], &[word]);
        });
        self.barrier();
    }

    fn place_within(&mut self, unit: MatrixUnit, indices: Pointer, component: Num) -> [Num; 2] {
        let ty = unit.factor.widened().into();
        let marked = self.b.query(Op::FragmentGet, ty, Some(indices), &[component.id]);
        let marked = self.b.bitcast(marked, Scalar::Uint);
        let (index, columns) =
            (self.b.with(Builder::and, marked, 0xFFFF), self.b.uint(unit.shape[1]));
        [self.b.divide(index, columns), self.b.binary(Op::URem, index, columns)]
    }

    /// Where `slot` is in `tile`'s array. Along an axis of length 1, any slot is the first.
    pub fn pointer(&mut self, tile: Held, slot: [Num; 2]) -> Pointer {
        let zero = self.b.uint(0);
        let [row, column] =
            [0, 1].map(|axis| if self.is_copied(tile.shape[axis]) { zero } else { slot[axis] });
        tile.variable.at(self.along(column, row, tile.slots[1]).id)
    }

    pub fn get(&mut self, tile: Held, element: Element) -> Num {
        let pointer = self.pointer(tile, element.slot);
        let (Some(component), Some(scalar)) = (element.component, self.carrier()) else {
            return Num { id: self.b.load(pointer), scalar: tile.scalar.held_as() };
        };
        let id = self.b.query(Op::FragmentGet, scalar.into(), Some(pointer), &[component.id]);
        uncarried(self.b, Num { id, scalar }, tile.scalar)
    }

    pub fn set(&mut self, tile: Held, element: Element, value: Num) {
        let pointer = self.pointer(tile, element.slot);
        let (Some(component), Some(carrier)) = (element.component, self.carrier()) else {
            return self.b.store(pointer, value.id);
        };
        let value = carried(self.b, value, carrier);
        self.b.effect(Op::FragmentSet, Some(pointer), &[component.id, value.id]);
    }

    pub fn copy(&mut self, from: Held, to: Held) {
        let length = self.b.multiply(from.slots[0], from.slots[1]);
        self.repeat(length, &mut |this, index| {
            let value = this.b.load(from.variable.at(index.id));
            this.b.store(to.variable.at(index.id), value);
        });
    }

    /// Where this worker's first piece starts, and how far past that `slot` does.
    pub fn slot_start(&mut self, slot: Num, axis: usize) -> [Num; 2] {
        let (slots, period) = (self.b.uint(self.piece_slots(axis)), self.period(axis));
        let (piece, within) = (self.b.divide(slot, slots), self.b.binary(Op::URem, slot, slots));
        let first =
            self.b.with(Builder::multiply, self.grid.own[axis], self.grid.piece[axis].into());
        [first, self.along(within, piece, period)]
    }

    /// The row or the column of `element`, in a tile of `shape`.
    pub fn coordinate(&mut self, element: Element, shape: [Num; 2], axis: usize) -> Num {
        if self.is_copied(shape[axis]) {
            return self.b.uint(0);
        }
        let [first, distance] = self.slot_start(element.slot[axis], axis);
        let own = self.b.add(first, element.within[axis]);
        self.b.add(own, distance)
    }

    /// Which of the copies along `axis` it is, if the tile's length there is 1.
    pub fn copy_number(&mut self, element: Element, axis: usize) -> Num {
        let step = self.b.uint(self.grid.piece[axis] / self.piece_slots(axis));
        self.along(element.within[axis], self.grid.own[axis], step)
    }

    /// Whether the workers' slots along `axis` go past `length`.
    pub fn is_padded(&mut self, length: Num, axis: usize) -> bool {
        let period = self.period(axis);
        let rest = self.b.binary(Op::URem, length, period);
        !self.is_copied(length) && self.known(rest) != Some(0)
    }

    /// Whether it is part of a tile of `shape`, and not padding.
    pub fn is_inside(&mut self, element: Element, shape: [Num; 2]) -> Num {
        (0..2).fold(self.b.truth(true), |is_inside, axis| {
            if !self.is_padded(shape[axis], axis) {
                return is_inside;
            }
            let coordinate = self.coordinate(element, shape, axis);
            let is_below = self.b.less(coordinate, shape[axis]);
            self.b.and(is_inside, is_below)
        })
    }

    /// Whether this invocation is the one to store it, as far as its place along `axes` goes.
    pub fn is_owner(&mut self, element: Element, shape: [Num; 2], axes: &[usize]) -> Num {
        let is_inside = self.is_inside(element, shape);
        axes.iter().fold(self.b.and(self.grid.is_active, is_inside), |is_owner, &axis| {
            if !self.is_copied(shape[axis]) {
                return is_owner;
            }
            let number = self.copy_number(element, axis);
            let is_first = self.b.with(Builder::equal, number, 0);
            self.b.and(is_owner, is_first)
        })
    }
}

fn least_components(unit: MatrixUnit) -> u32 {
    (unit.shape[0] * unit.shape[1]).div_ceil(unit.lanes)
}
