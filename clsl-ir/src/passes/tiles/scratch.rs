//! The one shared array through which workers pass elements, counted in words.
//!
//! Its start may be reserved, as for a loop's factors. An operation borrows what is past that, and
//! begins with a barrier, since others may still be reading what the last one left.

use super::grid::Grid;
use super::walk::Lowerer;
use crate::build::{Builder, Num};
use crate::code::{Id, Op, Pointer, Scope, Storage, Ty, Variable, VariableId};
use crate::interface::{MatrixUnit, Scalar};

/// A count of words, as the product of two numbers.
pub type Term = (Num, Num);

pub struct Scratch {
    variable: VariableId,
    /// The words in one of its elements.
    width: u32,
    /// The words that are reserved.
    pub floor: u32,
    /// The most words that have been in use.
    top: Num,
    /// Whether its first words have been given the indices of a fragment's elements.
    pub has_indices: bool,
}

impl Scratch {
    pub fn new(b: &mut Builder, unit: Option<MatrixUnit>, grid: Grid) -> Scratch {
        let width = match unit {
            // A fragment of a factor starts at an element.
            Some(MatrixUnit { shape: [rows, columns], depth, factor, .. }) => {
                (rows.min(columns).min(depth) * factor.size() / 4).min(4)
            }
            None if grid.piece.contains(&4) => 4,
            None => 1,
        };
        let floor = unit.filter(|unit| !unit.rearranges).map_or(0, |it| it.shape[0] * it.shape[1]);
        let top = b.uint(floor.max(1));
        let variable = Variable::new(Storage::Shared, Ty::WORD.with_width(width), Some(top.id), "");
        Scratch { variable: b.add_variable(variable), width, floor, top, has_indices: false }
    }

    /// Its variable, and the length that that needs.
    pub fn finish(self, b: &mut Builder) -> (VariableId, Id) {
        let padded = b.with(Builder::add, self.top, (self.width - 1).into());
        (self.variable, b.with(Builder::divide, padded, self.width.into()).id)
    }
}

impl Lowerer<'_> {
    pub fn barrier(&mut self) {
        self.b.effect(Op::Barrier(Scope::Workgroup), None, &[]);
    }

    /// The start of so many `words` that are not reserved.
    pub fn borrow(&mut self, words: Num) -> Num {
        let start = self.b.uint(self.scratch.floor);
        let end = self.b.add(start, words);
        let is_higher = self.b.less(self.scratch.top, end);
        self.scratch.top = self.b.select(is_higher, end, self.scratch.top);
        start
    }

    /// The most of `count` lines, of so many `words`, that fit at once and that `count` is a multiple of.
    pub fn lines_that_fit(&mut self, count: Num, words: Num) -> Num {
        let room = self.fit.words.saturating_sub(self.scratch.floor);
        let most = self.known(words).map_or(8, |words| room / words.max(1));
        let Some(count) = self.known(count) else {
            let (usual, one) = (self.b.uint(most.clamp(1, 8)), self.b.uint(1));
            let rest = self.b.binary(Op::URem, count, usual);
            let divides = self.b.with(Builder::equal, rest, 0);
            return self.b.select(divides, usual, one);
        };
        self.b.uint((1..=most.min(count)).rfind(|lines| count.is_multiple_of(*lines)).unwrap_or(1))
    }

    /// The element at the sum of `terms`, and the words past its start.
    fn locate(&mut self, terms: &[Term]) -> (Num, Num) {
        let (width, zero) = (self.scratch.width, self.b.uint(0));
        // Constants are added last, where a driver can make them part of the instruction.
        let (mut elements, mut words, mut constant) = (zero, zero, 0u32);
        for &(count, size) in terms {
            match (self.known(count), self.known(size)) {
                (Some(count), Some(size)) => {
                    constant = constant.wrapping_add(count.wrapping_mul(size))
                }
                (_, Some(size)) if size.is_multiple_of(width) => {
                    let size = self.b.uint(size / width);
                    elements = self.along(elements, count, size);
                }
                _ => words = self.along(words, count, size),
            }
        }
        let words = self.b.with(Builder::add, words, (constant % width).into());
        let carried = self.b.with(Builder::divide, words, width.into());
        let element = self.b.add(elements, carried);
        let element = self.b.with(Builder::add, element, (constant / width).into());
        (element, self.b.with(Builder::and, words, (width - 1).into()))
    }

    /// The accesses that reach `count` words. Several must start at a multiple of their count, or of 4.
    fn pointers(&mut self, at: &[Term], count: usize) -> Vec<Pointer> {
        let (variable, width) = (self.scratch.variable, self.scratch.width as usize);
        let (element, within) = self.locate(at);
        let whole = |index| variable.at(self.b.with(Builder::add, element, index as i128).id);
        if count.is_multiple_of(width) {
            return (0..count / width).map(whole).collect();
        }
        let part = |index| Pointer {
            component: Some(self.b.with(Builder::add, within, index as i128).id),
            ..variable.at(element.id)
        };
        (0..count).map(part).collect()
    }

    pub fn read_words(&mut self, at: &[Term], count: u32) -> Vec<Num> {
        let pointers = self.pointers(at, count as usize);
        let read = |pointer| {
            let loaded = self.b.load(pointer);
            self.b.unpack(loaded, Scalar::Uint)
        };
        pointers.into_iter().flat_map(read).collect()
    }

    pub fn write_words(&mut self, at: &[Term], words: &[Num]) {
        let pointers = self.pointers(at, words.len());
        for (pointer, words) in pointers.iter().zip(words.chunks(words.len() / pointers.len())) {
            let value = self.b.pack(words, Ty::WORD);
            self.b.store(*pointer, value);
        }
    }

    /// The fragment whose lines, along `axis`, are `pitch` words apart.
    pub fn load_fragment(&mut self, ty: Ty, at: &[Term], axis: usize, pitch: Num) -> Id {
        let (pointer, stride) = self.lines(at, pitch);
        self.b.query(Op::FragmentLoad(axis as u32), ty, Some(pointer), &[stride])
    }

    pub fn store_fragment(&mut self, fragment: Id, at: &[Term], axis: usize, pitch: Num) {
        let (pointer, stride) = self.lines(at, pitch);
        self.b.effect(Op::FragmentStore(axis as u32), Some(pointer), &[fragment, stride]);
    }

    fn lines(&mut self, at: &[Term], pitch: Num) -> (Pointer, Id) {
        let stride = self.b.with(Builder::divide, pitch, self.scratch.width.into());
        (self.scratch.variable.at(self.locate(at).0.id), stride.id)
    }
}
