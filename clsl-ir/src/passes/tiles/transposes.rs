//! Makes a transpose part of the load before it or the store after it, which just swaps their axes.

use crate::analysis::effects::{binding_of, written_bindings};
use crate::build::Edit;
use crate::code::{Function, Id, Instruction, Op, Ty, each_instruction};
use std::collections::BTreeMap;

pub fn fold(function: &mut Function) {
    let (written, uses) = (written_bindings(function, &function.body), function.use_counts());
    // A load from a written buffer cannot move, so it is turned where it stands, if nothing else needs it.
    let (mut movable, mut only_turned) = (Vec::new(), Vec::new());
    each_instruction(&function.body, &mut |it| match (it.op, &it.operands[..]) {
        (Op::TileLoad(_), _) if binding_of(function, it).is_some_and(|n| !written.contains(&n)) => {
            movable.extend(it.result)
        }
        (Op::TileTranspose, &[tile]) if uses[tile.0 as usize] == 1 => only_turned.push(tile),
        _ => {}
    });
    let mut loads: BTreeMap<Id, Instruction> = BTreeMap::new();
    let (mut turned, mut originals) = (Vec::new(), BTreeMap::new());
    function.edit(&mut |b, it| match (it.op, it.result) {
        (Op::TileLoad(_), Some(tile)) => {
            if only_turned.contains(&tile) {
                swap_pairs(&mut it.operands);
                turned.push(tile);
            } else if movable.contains(&tile) {
                loads.insert(tile, it.clone());
            }
            Edit::Keep
        }
        (Op::TileTranspose, _)
            if let Some(at) = turned.iter().position(|id| *id == it.operands[0]) =>
        {
            Edit::Replace(turned.swap_remove(at))
        }
        (Op::TileTranspose, Some(tile)) => match loads.get(&it.operands[0]).cloned() {
            Some(mut load) => {
                swap_pairs(&mut load.operands);
                Edit::Replace(b.query(load.op, Ty::TILE, load.target, &load.operands))
            }
            None => {
                originals.insert(tile, it.operands[0]);
                Edit::Keep
            }
        },
        (Op::TileStore, _) => {
            while let Some(original) = originals.get(&it.operands[6]) {
                swap_pairs(&mut it.operands[..6]);
                it.operands[6] = *original;
            }
            Edit::Keep
        }
        _ => Edit::Keep,
    });
    crate::passes::prune::run(function);
}

fn swap_pairs(operands: &mut [Id]) {
    operands.chunks_mut(2).for_each(<[Id]>::reverse);
}
