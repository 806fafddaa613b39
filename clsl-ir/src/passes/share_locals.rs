//! Moves local arrays whose lives do not overlap into one variable.
//!
//! Every call is expanded in place with arrays of its own, and drivers reserve space for each.

use crate::analysis::{Room, Sharing, rooms};
use crate::build::{Builder, Edit};
use crate::code::*;
use std::collections::{BTreeMap, BTreeSet};

pub fn run(function: &mut Function, sharing: &Sharing) {
    let mut rooms = rooms(function, sharing);
    rooms.retain(|room| room.tenants.len() > 1);
    if rooms.is_empty() {
        return;
    }
    let mut long_rooms = Vec::new();
    function.rebuild(|b, body| {
        let mut moves = BTreeMap::new();
        for room in &rooms {
            let variable = open(b, room);
            long_rooms.extend(room.is_long().then_some(variable));
            moves.extend(room.tenants.iter().map(|(array, offset)| (*array, (variable, *offset))));
        }
        b.edit(body, &mut |b, instruction| match instruction
            .target
            .and_then(|pointer| moves.get(&pointer.variable))
        {
            Some(&(room, offset)) => move_access(b, instruction, room, offset),
            None => Edit::Keep,
        });
    });
    keep_vain_loops(function, long_rooms);
}

/// A loop over a local array is unrolled so that a driver can keep the array in registers. That is
/// in vain for a long room that is indexed freely, and lavapipe takes seconds over each such loop.
fn keep_vain_loops(function: &mut Function, mut rooms: Vec<VariableId>) {
    let mut indexed = BTreeSet::new();
    find_free_indices(function, &function.body, &mut indexed);
    rooms.retain(|room| indexed.contains(room));
    let variables = &function.variables;
    each_node_mut(&mut function.body, &mut |node| {
        let Node::Loop { body, unroll: unroll @ true, .. } = node else { return };
        let (mut meets_room, mut meets_other) = (false, false);
        each_instruction(body, &mut |instruction| {
            if let Some(Pointer { variable, element: Some(_), .. }) = instruction.target
                && variables[variable.0 as usize].storage == Storage::Local
            {
                *if rooms.contains(&variable) { &mut meets_room } else { &mut meets_other } = true;
            }
        });
        *unroll = meets_other || !meets_room;
    });
}

/// Adds the variables that are given a computed index outside every unrolled loop.
fn find_free_indices(function: &Function, nodes: &[Node], found: &mut BTreeSet<VariableId>) {
    for node in nodes {
        match node {
            Node::Do(Instruction { target: Some(pointer), .. }) => {
                let is_computed = |id: Id| function.value(id).meaning == Meaning::Computed;
                found.extend(pointer.element.is_some_and(is_computed).then_some(pointer.variable));
            }
            Node::If { then, otherwise, .. } => {
                find_free_indices(function, then, found);
                find_free_indices(function, otherwise, found);
            }
            Node::Block { body, .. } | Node::Loop { body, unroll: false, .. } => {
                find_free_indices(function, body, found)
            }
            _ => {}
        }
    }
}

/// A room of several types holds integers, which keep any bits as they are.
fn open(b: &mut Builder, room: &Room) -> VariableId {
    let mut variable = b.variable(room.tenants[0].0).clone();
    if room.tenants.iter().any(|(array, _)| b.variable(*array).element != variable.element) {
        let bits = variable.element.scalar_bytes() as u8 * 8;
        variable.element = Ty { kind: Kind::Int, bits, ..variable.element };
    }
    if let Some(length) = room.length {
        variable.length = Some(b.uint(length).id);
    }
    b.add_variable(variable)
}

fn move_access(b: &mut Builder, access: &mut Instruction, room: VariableId, offset: u32) -> Edit {
    let Some(old @ Pointer { element: Some(mut index), .. }) = access.target else {
        return Edit::Keep;
    };
    if offset > 0 {
        let offset = b.uint(offset).id;
        index = b.pure(Op::IAdd, Ty::WORD, &[index, offset]);
    }
    let new = Pointer { variable: room, element: Some(index), ..old };
    let (own, kept) = (b.pointee(old), b.pointee(new));
    access.target = Some(new);
    if own == kept {
        return Edit::Keep;
    }
    let [zero, one] = [0, 1].map(|bits| b.constant(Ty::WORD, bits));
    if let [value] = &mut access.operands[..] {
        *value = match own.kind {
            Kind::Bool => b.pure(Op::Select, kept, &[*value, one, zero]),
            _ => b.pure(Op::Bitcast, kept, &[*value]),
        };
        return Edit::Keep;
    }
    let loaded = b.load(new);
    Edit::Replace(match own.kind {
        Kind::Bool => b.pure(Op::IUnequal, own, &[loaded, zero]),
        _ => b.pure(Op::Bitcast, own, &[loaded]),
    })
}
