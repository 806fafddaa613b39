//! Declares a buffer of words as one of floats, if all that goes in or out of it is a float. That
//! spares the reader a cast at each access.

use super::bit_tables::has_literal;
use crate::build::{Builder, Edit};
use crate::code::*;
use crate::interface::Scalar;
use std::collections::{BTreeMap, BTreeSet};

pub fn run(function: &mut Function) {
    let floats = holding_floats(function);
    if floats.is_empty() {
        return;
    }
    for id in &floats {
        function.variables[id.0 as usize].element.kind = Kind::Float;
    }
    let recast = |b: &mut Builder, id: Id, to: Scalar| {
        let parts = b.unpack(id, to);
        b.pack(&parts, to.into())
    };
    function.edit(&mut |b, instruction| {
        match (instruction.op, instruction.target.filter(|at| floats.contains(&at.variable))) {
            (Op::Load, Some(pointer)) => {
                let loaded = b.load(pointer);
                return Edit::Replace(recast(b, loaded, Scalar::Uint));
            }
            (Op::Store, Some(_)) => {
                instruction.operands[0] = recast(b, instruction.operands[0], Scalar::Float);
            }
            _ => {}
        }
        Edit::Keep
    });
}

fn holding_floats(function: &Function) -> BTreeSet<VariableId> {
    // The buffer that each word or vector was loaded from, and those that hold the bits of floats.
    let (mut sources, mut of_floats) = (BTreeMap::new(), BTreeSet::new());
    let (mut with_floats, mut with_others) = (BTreeSet::new(), BTreeSet::new());
    let is_float = |id: Id| function.ty(id) == Scalar::Float.into();
    each_instruction(&function.body, &mut |instruction| {
        let (op, result, operands) = (instruction.op, instruction.result, &instruction.operands);
        let is_fit = |id: &Id| {
            of_floats.contains(id)
                || function.constant(*id).is_some_and(|bits| has_literal(bits as u32 as u64, 32))
        };
        let (all_fit, has_float) =
            (operands.iter().all(is_fit), operands.iter().any(|id| of_floats.contains(id)));
        instruction.each_input(&mut |id| match (sources.get(&id).copied(), op, result) {
            (None, ..) => {}
            (Some(buffer), Op::Extract(_), Some(part)) => _ = sources.insert(part, buffer),
            (Some(buffer), Op::Bitcast, Some(cast)) if is_float(cast) => {
                _ = with_floats.insert(buffer)
            }
            (Some(buffer), ..) => _ = with_others.insert(buffer),
        });
        if (op == Op::Bitcast && is_float(operands[0]))
            || (op == Op::Construct && all_fit && has_float)
        {
            of_floats.extend(result);
        }
        let Some(Pointer { variable: buffer, .. }) = instruction.target else { return };
        let Variable { storage: Storage::Buffer(_), element, .. } = function.variable(buffer)
        else {
            return;
        };
        match (op, result) {
            _ if element.with_width(1) != Ty::WORD => {}
            (Op::Load, Some(loaded)) => _ = sources.insert(loaded, buffer),
            (Op::Store, _) if all_fit => with_floats.extend(has_float.then_some(buffer)),
            (Op::BoundLength, _) => {}
            _ => _ = with_others.insert(buffer),
        }
    });
    &with_floats - &with_others
}
