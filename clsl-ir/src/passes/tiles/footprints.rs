//! Leaves nothing of tiles but their accesses to written buffers, for the checks on races.
//!
//! Within a workgroup, barriers already order those accesses. So only other workgroups can race with
//! them, and it does not matter which invocation is taken to make each.

use super::Fit;
use super::survey::Survey;
use crate::analysis::effects::written_bindings;
use crate::build::{Build, Builder, Edit, Num};
use crate::code::*;
use std::borrow::Cow;

/// How much of a tile's footprint is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    /// Its outermost elements, for a search that has few steps to spend. Tiles of one shape cannot
    /// overlap unless those do.
    Border,
    /// All of it, for a proof.
    Whole,
}

/// `function` as the checks on races take it.
pub fn accesses(function: &Function, footprint: Footprint) -> Cow<'_, Function> {
    let mut function = Cow::Borrowed(function);
    if super::has_tiles(&function) {
        leave_footprints(function.to_mut(), footprint);
    }
    function
}

pub fn leave_footprints(function: &mut Function, footprint: Footprint) {
    let survey = Survey::of(function, &Fit::ANYWHERE);
    let (written, size) = (written_bindings(function, &function.body), function.workgroup_size);
    function.edit(&mut |b, it| {
        let is_written = |b: &Builder| {
            let storage = it.target.map(|pointer| b.variable(pointer.variable).storage);
            matches!(storage, Some(Storage::Buffer(binding)) if written.contains(&binding))
        };
        let tiles = it.result.iter().chain(&it.operands).filter_map(|id| survey.tiles.get(id));
        let shape = tiles.map(|ty| ty.shape.map(Num::word)).next();
        match (it.op, shape) {
            (Op::TileEach, _) => return Edit::Replace(b.truth(false).id),
            (Op::TileYield(_), _) => {}
            (_, Some(shape)) => {
                // The checks give a `&constant` that sizes an array a value to suit that.
                for length in shape {
                    b.add_variable(Variable::new(Storage::Local, Ty::WORD, Some(length.id), ""));
                }
                if is_written(b) {
                    let volume = b.volume(size);
                    trace(b, it, shape, volume, footprint);
                }
            }
            _ => return Edit::Keep,
        }
        Edit::Drop
    });
}

fn trace(b: &mut Builder, it: &Instruction, shape: [Num; 2], volume: Num, footprint: Footprint) {
    let (own, zero, one) = (b.input(Op::LocalIndex), b.uint(0), b.uint(1));
    if footprint == Footprint::Whole {
        return b.count([own, shape[0], volume], false, |b, row| {
            b.count([zero, shape[1], one], false, |b, column| touch(b, it, [row, column]))
        });
    }
    let ([bottom, right], second) = (shape.map(|length| b.subtract(length, one)), b.add(own, one));
    b.count([own, shape[1], volume], false, |b, column| {
        [zero, bottom].into_iter().for_each(|row| touch(b, it, [row, column]))
    });
    b.count([second, bottom, volume], false, |b, row| {
        [zero, right].into_iter().for_each(|column| touch(b, it, [row, column]))
    });
}

fn touch(b: &mut Builder, it: &Instruction, at: [Num; 2]) {
    let Some(Pointer { variable, element: Some(base), .. }) = it.target else { return };
    let operand = |pair: usize, axis: usize| Num::word(it.operands[2 * pair + axis]);
    let (mut index, mut is_inside) = (Num::word(base), b.truth(true));
    for (axis, at) in at.into_iter().enumerate() {
        let coordinate = b.add(operand(0, axis), at);
        let (is_below, distance) =
            (b.less(coordinate, operand(1, axis)), b.multiply(coordinate, operand(2, axis)));
        (index, is_inside) = (b.add(index, distance), b.and(is_inside, is_below));
    }
    b.when(is_inside.id, |b| {
        let pointer = variable.at(index.id);
        if it.op == Op::TileStore {
            let zero = b.constant(b.pointee(pointer), 0);
            b.store(pointer, zero);
        } else {
            b.load(pointer);
        }
    });
}
