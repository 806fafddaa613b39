//! Loads and stores of the tiles that workers hold.

use super::bits::uncarried;
use super::held::{Element, Held};
use super::walk::Lowerer;
use super::window::Window;
use crate::build::{Build, Builder, Num};
use crate::code::{Op, Ty};

/// Added to the words of a strip's line, so that the lines of a fragment fall in different banks.
const STRIP_PADDING: i128 = 8;

/// Some neighbouring elements of a tile, which one invocation takes while all take others.
#[derive(Clone, Copy)]
pub struct Share {
    /// Which of the invocation's turns it is.
    pub turn: Num,
    /// Its line is the sum of these, of which the second is the same for every invocation.
    pub line: [Num; 2],
    /// Which of that line's runs it is.
    pub run: Num,
    /// Whether there is any such.
    pub is_there: Num,
}

impl Lowerer<'_> {
    /// How many shares each invocation takes.
    pub fn turns(&mut self, lines: Num, runs: Num) -> Num {
        let count = self.b.multiply(lines, runs);
        self.divided_up(count, self.volume)
    }

    /// Deals out `lines` of so many `runs`, so that neighbouring invocations get neighbouring runs.
    pub fn each_share(&mut self, lines: Num, runs: Num, visit: &mut dyn FnMut(&mut Self, Share)) {
        let (turns, count) = (self.turns(lines, runs), self.b.multiply(lines, runs));
        let rest = self.b.binary(Op::URem, self.volume, runs);
        let last = self.b.binary(Op::URem, count, self.volume);
        self.repeat(turns, &mut |this, turn| {
            let number = this.along(this.index, turn, this.volume);
            let (own, further) = match this.known(rest) {
                Some(0) => {
                    let step = this.b.divide(this.volume, runs);
                    (this.index, this.b.multiply(turn, step))
                }
                _ => (number, this.b.uint(0)),
            };
            let (line, run) =
                ([this.b.divide(own, runs), further], this.b.binary(Op::URem, own, runs));
            let is_there = if this.known(last) == Some(0) {
                this.b.truth(true)
            } else {
                this.b.less(number, count)
            };
            visit(this, Share { turn, line, run, is_there });
        });
    }

    /// The row and column at which `share` starts, if runs of this `length` lie along `axis`.
    pub fn share_start(&mut self, share: Share, axis: usize, length: u32) -> [Num; 2] {
        let line = self.b.add(share.line[0], share.line[1]);
        let along = self.b.with(Builder::multiply, share.run, length.into());
        if axis == 1 { [line, along] } else { [along, line] }
    }

    /// `window`, in runs of elements that one invocation holds.
    fn in_own_runs(&self, window: Window) -> Window {
        self.in_runs_within(window, self.piece_slots(window.axis))
    }

    /// Visits the first element of each of this invocation's runs, with all of them.
    fn each_own_run(&mut self, window: Window, visit: &mut dyn FnMut(&mut Self, Num, &[Element])) {
        let mut counts = self.slots(window.shape);
        counts[window.axis] = self.b.with(Builder::divide, counts[window.axis], window.run.into());
        let within = [self.b.uint(0); 2];
        self.each_slot(counts, &mut |this, position| {
            let first = this.b.with(Builder::multiply, position[window.axis], window.run.into());
            let element = |step: u32| {
                let mut slot = position;
                slot[window.axis] = this.b.with(Builder::add, first, step.into());
                Element { slot, component: None, within }
            };
            let elements = Vec::from_iter((0..window.run).map(element));
            let number = this.along(position[1], position[0], counts[1]);
            visit(this, number, &elements);
        });
    }

    fn coordinates(&mut self, element: Element, shape: [Num; 2]) -> [Num; 2] {
        [0, 1].map(|axis| self.coordinate(element, shape, axis))
    }

    pub fn load_tile(&mut self, window: Window) -> Held {
        let (window, tile) = (self.in_own_runs(window), self.hold(window.scalar, window.shape));
        // Padding reads the tile's last element, since a later one may be another workgroup's.
        let read = |this: &mut Self, element: Element| {
            let mut at = this.coordinates(element, window.shape);
            for (axis, at) in at.iter_mut().enumerate() {
                if this.is_padded(window.shape[axis], axis) {
                    let run = if axis == window.axis { window.run } else { 1 };
                    let last = this.b.with(Builder::subtract, window.shape[axis], run.into());
                    *at = this.b.min(*at, last);
                }
            }
            this.read_run(window, at)
        };
        if window.run == 1 {
            self.each_element(window.shape, true, &mut |this, element| {
                let words = read(this, element);
                let value = this.elements(window, &words)[0];
                this.set(tile, element, value);
            });
            return tile;
        }
        // Every load is begun before any is waited for.
        let width = window.run * window.scalar.size() / 4;
        let slots = self.b.multiply(tile.slots[0], tile.slots[1]);
        let count = self.b.with(Builder::divide, slots, (4 / window.scalar.size()).into());
        let arrived = self.array(Ty::WORD, count);
        self.each_own_run(window, &mut |this, number, elements| {
            let words = read(this, elements[0]);
            this.keep_words(arrived, number, &words);
        });
        self.each_own_run(window, &mut |this, number, elements| {
            let words = this.kept_words(arrived, number, width);
            for (element, value) in elements.iter().zip(this.elements(window, &words)) {
                this.set(tile, *element, value);
            }
        });
        tile
    }

    pub fn store_tile(&mut self, window: Window, tile: Held) {
        if self.fit.unit.is_some() {
            return self.through_strips(
                tile,
                window.axis,
                window.run,
                None,
                &mut |this, at, values| {
                    let always = this.b.truth(true);
                    this.write_run(window, at, values, always);
                },
            );
        }
        let window = self.in_own_runs(window);
        self.each_own_run(window, &mut |this, _, elements| {
            let values = Vec::from_iter(elements.iter().map(|element| this.get(tile, *element)));
            let at = this.coordinates(elements[0], tile.shape);
            let is_owner = this.is_owner(elements[0], tile.shape, &[0, 1]);
            this.write_run(window, at, &values, is_owner);
        });
    }

    /// Deals a tile of fragments out again, as runs along `axis`, and visits each with where it starts.
    /// One line of each worker's fragments goes through shared memory at a time, past any `kept` words.
    pub fn through_strips(
        &mut self,
        tile: Held,
        axis: usize,
        run: u32,
        kept: Option<Num>,
        visit: &mut impl FnMut(&mut Self, [Num; 2], &[Num]),
    ) {
        let (across, zero, one) = (1 - axis, self.b.uint(0), self.b.uint(1));
        let periods = [0, 1].map(|axis| self.period(axis));
        let length = self.b.multiply(tile.slots[axis], periods[axis]);
        let pitch = self.b.with(Builder::add, length, STRIP_PADDING);
        let words = self.along(kept.unwrap_or(zero), periods[across], pitch);
        let start = self.borrow(words);
        let start = (self.b.add(start, kept.unwrap_or(zero)), one);
        let lines = if self.is_copied(tile.shape[across]) { one } else { periods[across] };
        let (runs, size) =
            (self.b.with(Builder::divide, tile.shape[axis], run.into()), self.b.uint(run));
        let (own, piece) = (self.grid.own, self.grid.piece.map(|length| self.b.uint(length)));
        let own_lines = self.b.multiply(piece[across], pitch);
        self.repeat(tile.slots[across], &mut |this, strip| {
            this.barrier();
            this.when(this.grid.is_active.id, |this| {
                this.repeat(tile.slots[axis], &mut |this, slot| {
                    let pointer =
                        this.pointer(tile, if axis == 1 { [strip, slot] } else { [slot, strip] });
                    let at = [
                        start,
                        (own[across], own_lines),
                        (own[axis], piece[axis]),
                        (slot, periods[axis]),
                    ];
                    let fragment = this.b.load(pointer);
                    this.store_fragment(fragment, &at, axis, pitch);
                })
            });
            this.barrier();
            this.each_share(lines, runs, &mut |this, share| {
                this.when(share.is_there.id, |this| {
                    let at =
                        [start, (share.line[0], pitch), (share.line[1], pitch), (share.run, size)];
                    let words = this.read_words(&at, run);
                    let values = words.into_iter().map(|word| uncarried(this.b, word, tile.scalar));
                    let values = Vec::from_iter(values);
                    let mut at = this.share_start(share, axis, run);
                    at[across] = this.along(at[across], strip, periods[across]);
                    visit(this, at, &values);
                })
            });
        });
    }
}
