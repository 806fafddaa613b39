//! The part of a buffer that a tile covers, and single accesses to it.

use super::bits::{packed, unpacked};
use super::walk::Lowerer;
use crate::build::{Build, Builder, Num};
use crate::code::{Id, Instruction, Pointer, Ty, Variable, VariableId};
use crate::interface::Scalar;
use crate::interface::hidden::BINDING_ALIGNMENT;

#[derive(Clone, Copy)]
pub struct Window {
    /// The buffer, as scalars.
    view: VariableId,
    pub scalar: Scalar,
    /// The index of the matrix's first element.
    base: Num,
    /// Where in the matrix the tile starts, which may be before the matrix does.
    offset: [Num; 2],
    lengths: [Num; 2],
    strides: [Num; 2],
    pub shape: [Num; 2],
    /// The axis along which elements are neighbours, if they are along any.
    pub axis: usize,
    /// How many of those make a *run*: one aligned access, which is all inside the matrix or all outside.
    pub run: u32,
    pub site: Option<u32>,
}

/// The elements of `scalar` in the widest access.
pub fn longest_run(scalar: Scalar) -> u32 {
    BINDING_ALIGNMENT / scalar.size()
}

impl Lowerer<'_> {
    /// That of the load or store `it`, with `value` giving what stands for each of its inputs.
    pub fn window(
        &mut self,
        it: &Instruction,
        scalar: Scalar,
        shape: [Num; 2],
        value: &mut dyn FnMut(&mut Self, Id) -> Id,
    ) -> Window {
        let Some(Pointer { variable: view, element: Some(base), .. }) = it.target else {
            unreachable!("a tile is in a buffer")
        };
        let old = |pair: usize, axis: usize| it.operands[2 * pair + axis];
        let [offset, lengths, strides] =
            [0, 1, 2].map(|pair| [0, 1].map(|axis| Num::word(value(self, old(pair, axis)))));
        let axis =
            usize::from(self.known(strides[0]) != Some(1) || self.known(strides[1]) == Some(1));
        let multiples = [base, old(0, axis), old(1, axis), old(2, 1 - axis)];
        let zeros = multiples.into_iter().map(|id| self.survey.low_zeros[id.0 as usize]).min();
        let is_aligned =
            self.known(strides[axis]) == Some(1) && zeros >= Some(longest_run(scalar).ilog2());
        let (base, run) =
            (Num::word(value(self, base)), if is_aligned { longest_run(scalar) } else { 1 });
        let window = Window {
            view,
            scalar,
            base,
            offset,
            lengths,
            strides,
            shape,
            axis,
            run,
            site: it.site,
        };
        self.in_runs_within(window, self.known(shape[axis]).unwrap_or(1))
    }

    /// `window` with runs that divide `length`. One shorter than a word is a single element.
    pub fn in_runs_within(&self, window: Window, length: u32) -> Window {
        let run = window.run.min(1 << length.trailing_zeros().min(4));
        Window { run: if run * window.scalar.size() < 4 { 1 } else { run }, ..window }
    }

    /// The `length` lines of `window` from `start`, a multiple of that, along `axis`.
    pub fn part(&mut self, mut window: Window, axis: usize, [start, length]: [Num; 2]) -> Window {
        window.offset[axis] = self.b.add(window.offset[axis], start);
        window.shape[axis] = length;
        self.in_runs_within(window, self.known(window.shape[window.axis]).unwrap_or(1))
    }

    /// Whether all of each tile is inside its matrix.
    pub fn are_whole(&mut self, windows: impl IntoIterator<Item = Window>) -> Num {
        let axes = windows.into_iter().flat_map(|window| [(window, 0), (window, 1)]);
        axes.fold(self.b.truth(true), |is_whole, (window, axis)| {
            let (offset, length) = (window.offset[axis], window.lengths[axis]);
            let (starts, rest) = (self.b.less(offset, length), self.b.subtract(length, offset));
            let ends = self.b.at_most(window.shape[axis], rest);
            let is_inside = self.b.and(starts, ends);
            self.b.and(is_whole, is_inside)
        })
    }

    /// The index, among scalars, of the tile's element `at`; and whether the matrix has it.
    fn reach(&mut self, window: Window, at: [Num; 2]) -> (Num, Num) {
        (0..2).fold((window.base, self.b.truth(true)), |(index, is_inside), axis| {
            let coordinate = self.b.add(window.offset[axis], at[axis]);
            let is_below = self.b.less(coordinate, window.lengths[axis]);
            (self.along(index, coordinate, window.strides[axis]), self.b.and(is_inside, is_below))
        })
    }

    /// The buffer as runs.
    fn runs(&mut self, window: Window) -> VariableId {
        let Variable { storage, name, .. } = self.b.variable(window.view).clone();
        self.b.outside(storage, Ty::WORD.with_width(window.run * window.scalar.size() / 4), &name)
    }

    fn run_at(&mut self, window: Window, index: Num) -> Pointer {
        if window.run == 1 {
            return window.view.at(index.id);
        }
        self.runs(window).at(self.b.with(Builder::divide, index, window.run.into()).id)
    }

    /// The run from `at`, as [`elements`](Self::elements) takes it; or zeros, outside the matrix.
    pub fn read_run(&mut self, window: Window, at: [Num; 2]) -> Vec<Num> {
        let (index, is_inside) = self.reach(window, at);
        let pointer = self.run_at(window, index);
        let width = self.b.pointee(pointer).width.into();
        self.choose(is_inside.id, |this, is_inside| match is_inside {
            true => this.load_run(window, pointer),
            false => vec![this.b.uint(0); width],
        })
    }

    /// As [`read_run`](Self::read_run) from `further` lines past `at`, in a window that [is whole](Self::are_whole).
    pub fn read_whole_run(&mut self, window: Window, at: [Num; 2], further: Num) -> Vec<Num> {
        let (first, _) = self.reach(window, at);
        let Pointer { variable, element, .. } = self.run_at(window, first);
        let pitch =
            self.b.with(Builder::divide, window.strides[1 - window.axis], window.run.into());
        let index = element.map_or(first, |first| self.along(Num::word(first), further, pitch));
        self.load_run(window, variable.at(index.id))
    }

    /// A lone element's bits are the low ones of a word.
    fn load_run(&mut self, window: Window, pointer: Pointer) -> Vec<Num> {
        self.b.site = window.site;
        let id = self.b.load(pointer);
        match window.scalar {
            _ if self.b.ty(id).bits == 32 => self.b.unpack(id, Scalar::Uint),
            Scalar::Half => {
                let zero = self.b.number(Scalar::Half, 0);
                packed(self.b, &[Num { id, ..zero }, zero], Scalar::Half)
            }
            scalar => {
                vec![self.b.resize(Num { id, scalar: Num::unsigned_type(scalar) }, Scalar::Uint)]
            }
        }
    }

    /// The elements of a run that has been read.
    pub fn elements(&mut self, window: Window, words: &[Num]) -> Vec<Num> {
        let mut elements = unpacked(self.b, words, window.scalar);
        elements.truncate(window.run as usize);
        elements
    }

    /// Writes the run from `at`, if `is_wanted` and the matrix has it.
    pub fn write_run(&mut self, window: Window, at: [Num; 2], elements: &[Num], is_wanted: Num) {
        let (index, is_inside) = self.reach(window, at);
        let is_written = self.b.and(is_wanted, is_inside);
        self.when(is_written.id, |this| {
            let pointer = this.run_at(window, index);
            let parts = match (elements, window.scalar) {
                ([only], Scalar::Bfloat16) => {
                    let bits = this.b.bfloat_bits(*only);
                    vec![this.b.resize(bits, Scalar::Uint16)]
                }
                ([_], _) => elements.to_vec(),
                _ => packed(this.b, elements, window.scalar),
            };
            let value = this.b.pack(&parts, this.b.pointee(pointer));
            this.b.site = window.site;
            this.b.store(pointer, value);
        });
    }
}
