//! What a read of a variable gives, and what a write leaves in it.

use super::Analysis;
use super::arithmetic::Knowledge;
use super::divergence::{Divergence, Level};
use crate::tree::{OriginId, Place, Root, Step, ValueId};
use crate::types::Type;
use std::ops::Range;
use std::rc::Rc;

/// One cell for each component of each field; all the elements of an array share theirs.
pub fn cell_count(ty: &Type) -> usize {
    match ty {
        Type::Number(_, shape) => shape.count() as usize,
        Type::Array(array) => cell_count(&array.element),
        Type::Struct(definition) => {
            definition.fields.iter().map(|field| cell_count(&field.ty)).sum()
        }
        Type::Image(_) | Type::Tile(_) => 0,
    }
}

/// The cells of a local that a place may be in.
struct Extent {
    cells: Range<usize>,
    /// The place is any one of the equal runs of this many cells in that range.
    width: usize,
    /// Whether the place is all that those cells stand for, so that a write replaces them.
    is_whole: bool,
}

impl Analysis<'_> {
    /// What is read from memory that another invocation may be changing.
    pub(super) fn changing(&self, root: Root, origin: OriginId) -> Divergence {
        Divergence { memory: Some(root), ..Divergence::new(Level::Varying, origin) }
    }

    pub(super) fn indices(&self, place: &Place) -> Divergence {
        let values = place.path.iter().flat_map(|step| step.values());
        values.fold(Divergence::UNIFORM, |all, value| all.join(self.whole(value)))
    }

    fn extent(&self, first: usize, place: &Place) -> Extent {
        let mut ty = self.body.root(place.root).1.clone();
        let (mut cells, mut is_whole, mut is_exact) = (first..first + cell_count(&ty), true, true);
        for step in &place.path {
            let (inner, skipped) = match (step, &ty) {
                (Step::Field(index), Type::Struct(definition)) => {
                    let (before, rest) = definition.fields.split_at(*index as usize);
                    (
                        rest[0].ty.clone(),
                        Some(before.iter().map(|field| cell_count(&field.ty)).sum()),
                    )
                }
                (Step::Part { .. }, _) => {
                    is_whole = false;
                    continue;
                }
                (_, Type::Array(array)) => {
                    is_whole = false;
                    is_exact &= !matches!(step, Step::Window { .. });
                    (array.element.clone(), Some(0))
                }
                _ => {
                    let inner = ty.element().map_or(ty.clone(), |(inner, _)| inner);
                    let skipped = if let Step::Fixed(index) = step {
                        Some(*index as usize * cell_count(&inner))
                    } else {
                        None
                    };
                    (inner, skipped)
                }
            };
            is_exact &= skipped.is_some();
            if let (true, Some(skipped)) = (is_exact, skipped) {
                cells = cells.start + skipped..cells.start + skipped + cell_count(&inner);
            }
            ty = inner;
        }
        let width = if is_exact { cells.len() } else { 1 };
        Extent { cells, width, is_whole: is_whole && is_exact }
    }

    /// `is_quiet` says that the place is in a shared variable that nobody is changing.
    pub(super) fn read(&self, place: &Place, is_quiet: bool, origin: OriginId) -> Vec<Divergence> {
        let (indices, count) = (self.indices(place), cell_count(&place.ty));
        let local = match place.root {
            Root::Local(local) => local,
            Root::Shared(_) if !is_quiet => {
                return vec![indices.join(self.changing(place.root, origin)); count];
            }
            Root::Buffer(binding) if self.usage.written[binding as usize] => {
                return vec![indices.join(self.changing(place.root, origin)); count];
            }
            Root::Shared(_) | Root::Buffer(_) | Root::Uniform(_) => return vec![indices; count],
        };
        let Extent { cells, width, .. } = self.extent(self.first_cells[local.0 as usize], place);
        let cell = |index| match (&self.state, self.body.local(local).is_assigned) {
            (Some(state), true) => state.divergence(index),
            (None, true) => Divergence::UNIFORM,
            (_, false) => self.settled[index],
        };
        (0..count)
            .map(|part| {
                let each = cells.clone().skip(part % width).step_by(width).map(cell);
                each.fold(indices, Divergence::join)
            })
            .collect()
    }

    /// What arithmetic knows of each number at `place`, which `value` may be about to hold. It follows
    /// nothing through an index, which may be out of range.
    pub(super) fn recall(&mut self, place: &Place, value: Option<ValueId>) -> Vec<Knowledge> {
        let Root::Local(local) = place.root else { return Vec::new() };
        let extent = self.extent(self.first_cells[local.0 as usize], place);
        let (Some(closer), Some(state), true) = (&mut self.closer, &self.state, extent.is_whole)
        else {
            return Vec::new();
        };
        if !self.body.local(local).is_assigned {
            return closer.settled[extent.cells].to_vec();
        }
        if let (Some(value), 1) = (value, extent.cells.len()) {
            closer.arithmetic.note_load(value, extent.cells.start);
        }
        extent.cells.map(|cell| state.knowledge(cell)).collect()
    }

    /// A first value is seen only by those that stored it. Any other write under a branch parts the
    /// invocations that took it from those that did not.
    pub(super) fn write(
        &mut self,
        place: &Place,
        (divergences, knowledge): (&[Divergence], &[Knowledge]),
        initial: bool,
    ) {
        let Root::Local(local) = place.root else { return };
        let (control, mut added) = (self.control(), self.indices(place));
        if !initial {
            let assignment = Some((local, control.branch));
            added = added.join(Divergence { assignment, ..control.test });
        }
        let Extent { cells, width, is_whole } =
            self.extent(self.first_cells[local.0 as usize], place);
        let (Some(state), is_assigned) = (&mut self.state, self.body.local(local).is_assigned)
        else {
            return;
        };
        for (part, index) in cells.enumerate() {
            let sources = divergences.iter().skip(part % width).step_by(width);
            let divergence =
                sources.copied().fold(Divergence::UNIFORM, Divergence::join).join(added);
            match (is_assigned, is_whole) {
                (true, true) => state.set_divergence(index, divergence),
                (true, false) => {
                    state.set_divergence(index, state.divergence(index).join(divergence))
                }
                (false, _) => self.settled[index] = self.settled[index].join(divergence),
            }
            let Some(closer) = &mut self.closer else { continue };
            let mut known = knowledge.get(part).filter(|_| is_whole).cloned().flatten();
            if added.level != Level::Uniform {
                known = known.map(|known| Rc::new(known.parted()));
            }
            if is_assigned {
                closer.arithmetic.forget_loads();
                state.set_knowledge(index, known);
            } else {
                closer.settled[index] = known;
            }
        }
    }
}
