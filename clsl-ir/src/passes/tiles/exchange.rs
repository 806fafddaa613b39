//! Reductions and transposes, in which workers hear from each other.

use super::bits::{carried, uncarried};
use super::held::{Element, Held, SUMS};
use super::walk::Lowerer;
use crate::build::{Build, Builder, Num};
use crate::code::{Combiner, Op};
use crate::interface::Scalar;

impl Lowerer<'_> {
    pub fn reduce(&mut self, tile: Held, combiner: Combiner, axis: usize) -> Held {
        if self.is_copied(tile.shape[axis]) {
            return tile;
        }
        let partials = self.reduce_own(tile, combiner, axis);
        let is_alone = self.known(self.grid.workers[axis]) == Some(1);
        match self.fit.unit {
            None if is_alone => {}
            Some(unit) if is_alone && unit.rearranges && self.carrier() == Some(tile.scalar) => {
                self.each_slot(partials.slots, &mut |this, slot| {
                    let pointer = this.pointer(partials, slot);
                    let (op, fragment) =
                        (Op::FragmentReduce(combiner, axis as u32), this.b.load(pointer));
                    let reduced = this.b.query(op, SUMS, None, &[fragment]);
                    this.b.store(pointer, reduced);
                })
            }
            _ => self.combine_copies(partials, combiner, axis),
        }
        partials
    }

    /// A tile of length 1 along `axis`, each of whose copies has only its own slots' result so far.
    fn reduce_own(&mut self, tile: Held, combiner: Combiner, axis: usize) -> Held {
        let mut shape = tile.shape;
        shape[axis] = self.b.uint(1);
        let partials = self.hold(tile.scalar, shape);
        let identity = Num {
            id: self.b.constant(tile.scalar.into(), combiner.identity(32)),
            scalar: tile.scalar,
        };
        let others = self.b.with(Builder::subtract, tile.slots[axis], 1);
        self.each_element(shape, false, &mut |this, element| {
            let value_at = |this: &mut Self, index: Num| {
                let mut slot = element.slot;
                slot[axis] = index;
                let element = Element { slot, ..element };
                let (is_inside, value) =
                    (this.is_inside(element, tile.shape), this.get(tile, element));
                this.b.select(is_inside, value, identity)
            };
            let first = value_at(this, others);
            let result = this.fold(combiner, first, others, &value_at);
            this.set(partials, element, result);
        });
        partials
    }

    /// Combines `first` with what `next` gives for each number below `count`.
    fn fold(
        &mut self,
        combiner: Combiner,
        first: Num,
        count: Num,
        next: &dyn Fn(&mut Self, Num) -> Num,
    ) -> Num {
        let result = self.b.local(first.scalar.into());
        self.b.store(result, first.id);
        self.repeat(count, &mut |this, index| {
            let (old, value) = (Num { id: this.b.load(result), ..first }, next(this, index));
            let new = this.b.binary(combiner.into(), old, value);
            this.b.store(result, new.id);
        });
        Num { id: self.b.load(result), ..first }
    }

    /// Gives every copy along `axis` the result of them all. One invocation works out each.
    fn combine_copies(&mut self, partials: Held, combiner: Combiner, axis: usize) {
        let (Held { shape, scalar, .. }, kept, one) = (partials, 1 - axis, self.b.uint(1));
        let period = self.period(axis);
        let copies = self.b.with(Builder::divide, period, self.piece_slots(axis).into());
        let pitch = self.b.with(Builder::or, copies, 1);
        let words = self.b.multiply(shape[kept], pitch);
        let start = (self.borrow(words), one);
        self.barrier();
        self.each_element(shape, true, &mut |this, element| {
            let is_owner = this.is_owner(element, shape, &[kept]);
            this.when(is_owner.id, |this| {
                let (line, number) =
                    (this.coordinate(element, shape, kept), this.copy_number(element, axis));
                let value = this.get(partials, element);
                let word = carried(this.b, value, Scalar::Uint);
                this.write_words(&[start, (line, pitch), (number, one)], &[word]);
            });
        });
        self.barrier();
        self.count([self.index, shape[kept], self.volume], false, |this, line| {
            let read = |this: &mut Self, number: Num| {
                let word = this.read_words(&[start, (line, pitch), (number, one)], 1)[0];
                uncarried(this.b, word, scalar)
            };
            let others = this.b.with(Builder::subtract, copies, 1);
            let first = read(this, others);
            let result = this.fold(combiner, first, others, &read);
            let word = carried(this.b, result, Scalar::Uint);
            this.write_words(&[start, (line, pitch)], &[word]);
        });
        self.barrier();
        self.each_element(shape, true, &mut |this, element| {
            let is_inside = this.is_inside(element, shape);
            this.when(is_inside.id, |this| {
                let line = this.coordinate(element, shape, kept);
                let word = this.read_words(&[start, (line, pitch)], 1)[0];
                let value = uncarried(this.b, word, scalar);
                this.set(partials, element, value);
            });
        });
    }

    pub fn transpose(&mut self, tile: Held) -> Held {
        let ([rows, columns], one) = (tile.shape, self.b.uint(1));
        let (turned, zero) =
            (self.hold(tile.scalar, [columns, rows]), self.b.number(tile.scalar, 0));
        self.each_element(turned.shape, false, &mut |this, element| {
            this.set(turned, element, zero)
        });
        let pitch = self.b.with(Builder::or, columns, 1);
        let slice = self.lines_that_fit(rows, pitch);
        let words = self.b.multiply(slice, pitch);
        let start = (self.borrow(words), one);
        self.in_slices(rows, slice, &mut |this, first| {
            for (held, row_axis) in [(tile, 0), (turned, 1)] {
                this.barrier();
                this.each_element(held.shape, true, &mut |this, element| {
                    let [row, column] = [row_axis, 1 - row_axis]
                        .map(|axis| this.coordinate(element, held.shape, axis));
                    let line = this.b.subtract(row, first);
                    let takes_part = match row_axis {
                        0 => this.is_owner(element, held.shape, &[0, 1]),
                        _ => this.is_inside(element, held.shape),
                    };
                    let is_in_slice = this.b.less(line, slice);
                    let (is_moved, at) = (
                        this.b.and(takes_part, is_in_slice),
                        [start, (line, pitch), (column, one)],
                    );
                    this.when(is_moved.id, |this| {
                        if row_axis == 0 {
                            let value = this.get(tile, element);
                            let word = carried(this.b, value, Scalar::Uint);
                            return this.write_words(&at, &[word]);
                        }
                        let word = this.read_words(&at, 1)[0];
                        let value = uncarried(this.b, word, tile.scalar);
                        this.set(turned, element, value);
                    });
                });
            }
        });
        turned
    }
}
