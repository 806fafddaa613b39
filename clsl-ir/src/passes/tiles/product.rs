//! Products: by a matrix unit, or by each invocation for its own patch of the sums.

use super::held::{Held, SUMS};
use super::stage::Staged;
use super::survey::Factor;
use super::walk::{Lowerer, Tile};
use super::window::Window;
use crate::build::{Build, Builder, Num};
use crate::code::{Id, Kind, Op, Ty, VariableId};
use crate::interface::MatrixUnit;

/// The fragments of the left factor, and of the right one.
const FACTORS: [Ty; 2] = [Ty::matrix(Kind::Left), Ty::matrix(Kind::Right)];
/// The most fragments of a factor that a worker keeps for the turns of a loop.
const MOST_KEPT: u32 = 16;

impl Lowerer<'_> {
    /// Where a factor that has just been named is kept until its products.
    pub fn factor(&mut self, window: Window, Factor { side, is_reused }: Factor) -> Tile {
        let Some(unit) = self.fit.unit.filter(|_| is_reused && side == 0) else {
            return Tile::Unread(window);
        };
        let (rows, steps) = (self.slots(window.shape)[0], self.steps(unit, window.shape[1]));
        let count = self.b.multiply(rows, steps);
        if self.known(count).is_none_or(|count| count > MOST_KEPT) {
            return Tile::Unread(window);
        }
        let whole = [self.b.uint(0), window.shape[1]];
        let [staged] = self.stage([Tile::Unread(window)], whole);
        let kept = self.array(FACTORS[0], count);
        self.each_slot([rows, steps], &mut |this, [row, step]| {
            let (fragment, index) =
                (this.fragment(unit, staged, 0, [row, step], steps), this.along(step, row, steps));
            this.b.store(kept.at(index.id), fragment);
        });
        Tile::Fragments(kept)
    }

    fn steps(&mut self, unit: MatrixUnit, depth: Num) -> Num {
        self.b.with(Builder::divide, depth, unit.depth.into())
    }

    /// `addend` plus the product of the tiles `factors`.
    pub fn multiply(&mut self, factors: [Id; 2], addend: Held) -> Held {
        let depth = Num::word(self.survey.tiles[&factors[0]].shape[1]);
        let (factors, sums) =
            (factors.map(|id| self.tiles[&id]), self.hold(addend.scalar, addend.shape));
        self.copy(addend, sums);
        let zero = self.b.uint(0);
        if let Some(unit) = self.fit.unit {
            let factors = self.stage(factors, [zero, depth]);
            self.multiply_fragments(unit, factors, depth, sums);
            return sums;
        }
        // The factors may be too large for shared memory, and then go through it in slices.
        let line = (0..2).fold(zero, |words, side| match factors[side] {
            Tile::Staged(_) => words,
            _ => {
                let pitch = self.staging(sums.shape, side, side).pitch;
                self.b.add(words, pitch)
            }
        });
        let slice =
            if self.known(line) == Some(0) { depth } else { self.lines_that_fit(depth, line) };
        self.in_slices(depth, slice, &mut |this, first| {
            let staged = this.stage(factors, [first, slice]);
            let skipped =
                factors.map(|it| if matches!(it, Tile::Staged(_)) { first } else { zero });
            this.multiply_scalars(staged, skipped, slice, sums);
        });
        sums
    }

    /// Visits the start of each `slice` of `length`.
    pub fn in_slices(&mut self, length: Num, slice: Num, visit: &mut dyn FnMut(&mut Self, Num)) {
        let zero = self.b.uint(0);
        match self.known(length) {
            Some(length) if self.known(slice) == Some(length) => visit(self, zero),
            _ => self.count([zero, length, slice], false, visit),
        }
    }

    /// Brings a `slice` of each factor, the left one first, to where the product can take it.
    fn stage<const N: usize>(&mut self, factors: [Tile; N], slice: [Num; 2]) -> [Tile; N] {
        let (mut words, one) = (self.b.uint(0), self.b.uint(1));
        let (mut staged, mut fetches, mut held) = (factors, Vec::new(), Vec::new());
        for (side, factor) in staged.iter_mut().enumerate() {
            let (mut shape, axis) = match *factor {
                Tile::Unread(window) => (window.shape, window.axis),
                Tile::Held(tile) if side == 1 || !self.converts_in_place() => (tile.shape, 1),
                _ => continue,
            };
            shape[1 - side] = slice[1];
            let mut place = self.staging(shape, side, axis);
            place.start[0] = (self.b.with(Builder::add, words, self.scratch.floor.into()), one);
            words = self.b.add(words, place.words);
            match std::mem::replace(factor, Tile::Staged(place)) {
                Tile::Unread(window) => {
                    let part = self.part(window, 1 - side, slice);
                    fetches.push(((self.prepare_fetch(part), part), place));
                }
                Tile::Held(tile) => held.push((tile, place)),
                _ => {}
            }
        }
        if fetches.is_empty() && held.is_empty() {
            return staged;
        }
        self.borrow(words);
        self.fetch(&Vec::from_iter(fetches.iter().map(|(fetch, _)| *fetch)));
        self.barrier();
        fetches.into_iter().for_each(|((fetch, _), place)| self.put(fetch, place));
        for (tile, place) in held {
            match self.fit.unit {
                Some(_) => self.put_fragments(tile, place, words),
                None => self.put_scalars(tile, place, slice),
            }
        }
        self.barrier();
        staged
    }

    /// Whether each worker has all that it needs of a left factor that it holds.
    fn converts_in_place(&self) -> bool {
        self.fit.unit.is_some_and(|unit| unit.rearranges && unit.depth == unit.shape[1])
            && self.known(self.grid.workers[1]) == Some(1)
    }

    /// The fragment of a factor that this worker's `slot` on its `side` takes, at one of its `steps`.
    fn fragment(
        &mut self,
        unit: MatrixUnit,
        factor: Tile,
        side: usize,
        [slot, step]: [Num; 2],
        steps: Num,
    ) -> Id {
        match factor {
            Tile::Staged(staged) => {
                let per_word = 4 / unit.factor.size();
                let piece = self.words_along(staged, side, unit.shape[side], per_word);
                let depth = self.words_along(staged, 1 - side, unit.depth, per_word);
                let at = [&staged.start[..], &self.own_piece(side, slot, piece), &[(step, depth)]]
                    .concat();
                self.load_fragment(FACTORS[side], &at, staged.axis, staged.pitch)
            }
            Tile::Held(tile) => {
                let pointer = self.pointer(tile, [slot, step]);
                let sums = self.b.load(pointer);
                self.b.query(Op::FragmentConvert, FACTORS[side], None, &[sums])
            }
            Tile::Fragments(kept) => {
                let index = self.along(step, slot, steps);
                self.b.load(kept.at(index.id))
            }
            Tile::Unread(_) => unreachable!("it has been staged"),
        }
    }

    fn multiply_fragments(&mut self, unit: MatrixUnit, factors: [Tile; 2], depth: Num, sums: Held) {
        let (steps, lefts) = (self.steps(unit, depth), self.array(FACTORS[0], sums.slots[0]));
        self.repeat(steps, &mut |this, step| {
            this.repeat(sums.slots[0], &mut |this, row| {
                let left = this.fragment(unit, factors[0], 0, [row, step], steps);
                this.b.store(lefts.at(row.id), left);
            });
            this.repeat(sums.slots[1], &mut |this, column| {
                let right = this.fragment(unit, factors[1], 1, [column, step], steps);
                this.repeat(sums.slots[0], &mut |this, row| {
                    let pointer = this.pointer(sums, [row, column]);
                    let operands = [this.b.load(lefts.at(row.id)), right, this.b.load(pointer)];
                    let sum = this.b.query(Op::FragmentMultiply, SUMS, None, &operands);
                    this.b.store(pointer, sum);
                });
            });
        });
    }

    /// Adds the products of `depth` lines of each factor, after those that are `skipped`.
    fn multiply_scalars(&mut self, factors: [Tile; 2], skipped: [Num; 2], depth: Num, sums: Held) {
        let lines = [0, 1].map(|side| self.array(sums.scalar, sums.slots[side]));
        let op = if sums.scalar.is_float() { Op::FMulAdd } else { Op::IMulAdd };
        let add_line = |this: &mut Self, line: Num| {
            for (side, factor) in factors.into_iter().enumerate() {
                let Tile::Staged(staged) = factor else { unreachable!("it has been staged") };
                let line = this.b.add(line, skipped[side]);
                this.read_line(staged, line, sums, lines[side]);
            }
            this.each_slot(sums.slots, &mut |this, slot| {
                let [left, right] = [0, 1].map(|side| this.b.load(lines[side].at(slot[side].id)));
                let pointer = this.pointer(sums, slot);
                let old = this.b.load(pointer);
                let new = this.b.compute(op, sums.scalar, &[left, right, old]);
                this.b.store(pointer, new.id);
            });
        };
        let each = self.elements_each(sums.shape);
        let all = self.b.multiply(each, depth);
        let is_short = self.known(all).is_some_and(|all| all <= self.fit.most_multiplied);
        let range = [self.b.uint(0), depth, self.b.uint(1)];
        self.count(range, self.unrolls && is_short, add_line);
    }

    /// Fills `values` with what this invocation's slots take from one line of a factor.
    fn read_line(&mut self, staged: Staged, line: Num, sums: Held, values: VariableId) {
        let (side, piece) = (staged.axis, self.grid.piece[staged.axis]);
        let (size, zero) = (self.b.uint(piece), self.b.uint(0));
        let (pieces, whole) =
            (self.b.divide(sums.slots[side], size), self.b.divide(sums.shape[side], size));
        self.repeat(pieces, &mut |this, number| {
            let mut own = this.own_piece(side, number, size);
            // Copies and padding take the last piece.
            if this.is_copied(sums.shape[side]) || this.is_padded(sums.shape[side], side) {
                let wanted = this.along(this.grid.own[side], number, this.grid.workers[side]);
                let last = this.b.with(Builder::subtract, whole, 1);
                own = [(this.b.min(wanted, last), size), (zero, zero)];
            }
            let words = this
                .read_words(&[&staged.start[..], &own, &[(line, staged.pitch)]].concat(), piece);
            let scalars =
                Vec::from_iter(words.into_iter().map(|it| this.b.bitcast(it.id, sums.scalar)));
            this.keep_words(values, number, &scalars);
        });
    }
}
