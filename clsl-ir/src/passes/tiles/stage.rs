//! Puts the factors of a product in shared memory, where every worker can reach what it needs.
//!
//! For a matrix unit they keep their own type, and lie as their buffer has them. Otherwise they are
//! widened, and lie along the axis that the product keeps, so that a worker reads a piece at once.

use super::bits::{carried, packed};
use super::held::Held;
use super::scratch::Term;
use super::transfer::Share;
use super::walk::Lowerer;
use super::window::{Window, longest_run};
use crate::build::{Build, Builder, Num};
use crate::code::{Kind, Op, Ty, VariableId};
use crate::interface::Scalar;

/// A factor in shared memory.
#[derive(Clone, Copy)]
pub struct Staged {
    /// Where it starts, with a second term for which of a loop's copies it is.
    pub start: [Term; 2],
    /// The axis that its lines lie along, and the words from one line to the next.
    pub axis: usize,
    pub pitch: Num,
    /// All that it takes.
    pub words: Num,
}

/// This invocation's share of a factor, on its way from a buffer to shared memory.
#[derive(Clone, Copy)]
pub struct Fetch {
    /// Only its layout counts here, which is the same wherever it starts.
    window: Window,
    words: VariableId,
    /// The elements in a share, and its words.
    length: u32,
    width: u32,
    lines: Num,
    runs: Num,
}

impl Lowerer<'_> {
    /// How a factor of this `shape` would lie, from word 0. `side` is the axis that its product
    /// keeps, and `axis` the one that it comes along.
    pub fn staging(&mut self, shape: [Num; 2], side: usize, axis: usize) -> Staged {
        let (axis, words) = match self.fit.unit {
            Some(unit) => {
                (axis, self.b.with(Builder::divide, shape[axis], (4 / unit.factor.size()).into()))
            }
            None => (side, shape[side]),
        };
        // An odd count of 16 bytes keeps neighbouring lines in different banks.
        let pitch =
            self.known(words).map_or(words, |words| self.b.uint(4 * (words.div_ceil(4) | 1)));
        let (zero, words) = (self.b.uint(0), self.b.multiply(shape[1 - axis], pitch));
        Staged { start: [(zero, zero); 2], axis, pitch, words }
    }

    pub fn keep_words(&mut self, array: VariableId, number: Num, words: &[Num]) {
        let first = self.b.with(Builder::multiply, number, words.len() as i128);
        for (step, word) in (0..).zip(words) {
            let index = self.b.with(Builder::add, first, step);
            self.b.store(array.at(index.id), word.id);
        }
    }

    pub fn kept_words(&mut self, array: VariableId, number: Num, width: u32) -> Vec<Num> {
        let first = self.b.with(Builder::multiply, number, width.into());
        let word = |step: u32| {
            let index = self.b.with(Builder::add, first, step.into());
            Num::word(self.b.load(array.at(index.id)))
        };
        (0..width).map(word).collect()
    }

    /// Room for a share of any window that is laid out as this one.
    pub fn prepare_fetch(&mut self, window: Window) -> Fetch {
        let length = if self.fit.unit.is_some() { longest_run(window.scalar) } else { window.run };
        let width = (length * window.scalar.size()).div_ceil(4);
        let lines = window.shape[1 - window.axis];
        let runs = self.b.with(Builder::divide, window.shape[window.axis], length.into());
        let turns = self.turns(lines, runs);
        let count = self.b.with(Builder::multiply, turns, width.into());
        Fetch { window, words: self.array(Ty::WORD, count), length, width, lines, runs }
    }

    /// Reads each window into its fetch. Those that are wholly inside their matrices need no checks.
    pub fn fetch(&mut self, fetches: &[(Fetch, Window)]) {
        let are_whole = match self.unrolls {
            true => self.are_whole(fetches.iter().map(|(_, window)| *window)),
            false => self.b.truth(false),
        };
        self.branch(are_whole.id, |this, are_whole| this.read_fetches(fetches, are_whole));
    }

    pub fn read_fetches(&mut self, fetches: &[(Fetch, Window)], are_whole: bool) {
        for &(fetch, window) in fetches {
            self.each_share(fetch.lines, fetch.runs, &mut |this, share| {
                let words = this.choose(share.is_there.id, |this, is_there| match is_there {
                    true => this.read_share(fetch, window, share, are_whole),
                    false => vec![this.b.uint(0); fetch.width as usize],
                });
                this.keep_words(fetch.words, share.turn, &words);
            });
        }
    }

    fn read_share(
        &mut self,
        fetch: Fetch,
        window: Window,
        share: Share,
        is_whole: bool,
    ) -> Vec<Num> {
        let zero = self.b.uint(0);
        let read = |this: &mut Self, step: u32| {
            let line = if is_whole { [share.line[0], zero] } else { share.line };
            let mut at = this.share_start(Share { line, ..share }, window.axis, fetch.length);
            at[window.axis] = this.b.with(Builder::add, at[window.axis], step.into());
            if is_whole {
                this.read_whole_run(window, at, share.line[1])
            } else {
                this.read_run(window, at)
            }
        };
        if window.run == fetch.length {
            return read(self, 0);
        }
        let elements = (0..fetch.length).step_by(window.run as usize).flat_map(|step| {
            let words = read(self, step);
            self.elements(window, &words)
        });
        let elements = Vec::from_iter(elements);
        packed(self.b, &elements, window.scalar)
    }

    /// Writes what has been fetched.
    pub fn put(&mut self, fetch: Fetch, Staged { start, axis, pitch, .. }: Staged) {
        let (one, length) = (self.b.uint(1), self.b.uint(fetch.length));
        self.each_share(
            fetch.lines,
            fetch.runs,
            &mut |this, Share { turn, line, run, is_there }| {
                this.when(is_there.id, |this| {
                    let mut words = this.kept_words(fetch.words, turn, fetch.width);
                    if this.fit.unit.is_none() {
                        let elements = this.elements(fetch.window, &words);
                        words = elements
                            .into_iter()
                            .map(|it| carried(this.b, it, Scalar::Uint))
                            .collect();
                    }
                    if axis == fetch.window.axis {
                        let size = this.b.uint(words.len() as u32);
                        let at =
                            [start[0], start[1], (line[0], pitch), (line[1], pitch), (run, size)];
                        return this.write_words(&at, &words);
                    }
                    let lines = this.b.multiply(length, pitch);
                    for (step, word) in (0..).zip(words) {
                        let step = (this.b.uint(step), pitch);
                        let at = [
                            start[0],
                            start[1],
                            (run, lines),
                            step,
                            (line[0], one),
                            (line[1], one),
                        ];
                        this.write_words(&at, &[word]);
                    }
                })
            },
        );
    }

    /// Writes the scalars of `tile` that are in the `depth` lines from `first`.
    pub fn put_scalars(&mut self, tile: Held, staged: Staged, [first, depth]: [Num; 2]) {
        let (side, one) = (staged.axis, self.b.uint(1));
        self.each_element(tile.shape, true, &mut |this, element| {
            let [along, line] =
                [side, 1 - side].map(|axis| this.coordinate(element, tile.shape, axis));
            let (line, mut is_written) =
                (this.b.subtract(line, first), this.is_owner(element, tile.shape, &[0, 1]));
            if this.known(depth).is_none() || this.known(depth) != this.known(tile.shape[1 - side])
            {
                let is_in_slice = this.b.less(line, depth);
                is_written = this.b.and(is_written, is_in_slice);
            }
            this.when(is_written.id, |this| {
                let value = this.get(tile, element);
                let word = carried(this.b, value, Scalar::Uint);
                this.write_words(&[staged.start[0], (line, staged.pitch), (along, one)], &[word]);
            });
        });
    }

    /// Writes the fragments of `tile`, by rows. It leaves the first `kept` borrowed words alone.
    pub fn put_fragments(&mut self, tile: Held, staged: Staged, kept: Num) {
        let per_word = 4 / tile.scalar.size();
        if !self.fit.unit.is_some_and(|unit| unit.has_narrow_sums) {
            let (run, size) = (longest_run(tile.scalar), self.b.uint(4));
            return self.through_strips(
                tile,
                1,
                run,
                Some(kept),
                &mut |this, [row, column], values| {
                    let (words, run) = (
                        packed(this.b, values, tile.scalar),
                        this.b.with(Builder::divide, column, run.into()),
                    );
                    this.write_words(&[staged.start[0], (row, staged.pitch), (run, size)], &words);
                },
            );
        }
        self.when(self.grid.is_active.id, |this| {
            this.each_slot(tile.slots, &mut |this, slot| {
                let pointer = this.pointer(tile, slot);
                let wide = this.b.load(pointer);
                let narrow =
                    this.b.query(Op::FragmentConvert, Ty::matrix(Kind::NarrowSums), None, &[wide]);
                let steps = [0, 1].map(|axis| this.piece_words(staged, axis, per_word));
                let mut at = vec![staged.start[0]];
                (0..2).for_each(|axis| at.extend(this.own_piece(axis, slot[axis], steps[axis])));
                this.store_fragment(narrow, &at, 1, staged.pitch);
            })
        });
    }

    /// The words of `staged` that `length` elements along `axis` pass over.
    pub fn words_along(&mut self, staged: Staged, axis: usize, length: u32, per_word: u32) -> Num {
        match axis == staged.axis {
            true => self.b.uint(length / per_word),
            false => self.b.with(Builder::multiply, staged.pitch, length.into()),
        }
    }

    fn piece_words(&mut self, staged: Staged, axis: usize, per_word: u32) -> Num {
        self.words_along(staged, axis, self.grid.piece[axis], per_word)
    }

    /// How far along `axis` this worker's piece of that `number` is, if a piece passes over so many `words`.
    pub fn own_piece(&mut self, axis: usize, number: Num, words: Num) -> [Term; 2] {
        [(self.grid.own[axis], words), (number, self.b.multiply(self.grid.workers[axis], words))]
    }
}
