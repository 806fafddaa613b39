//! Lays a workgroup out along x, if the shader asks for its subgroup or its lane. naga gives those
//! only to a workgroup of one axis.

use crate::build::{Builder, Edit, Num};
use crate::code::{Function, Id, Op};

pub fn run(function: &mut Function) {
    let size = function.workgroup_size;
    let is_flat = size[1..].iter().all(|side| function.constant(*side) == Some(1));
    if is_flat || !function.any(|instruction| matches!(instruction.op, Op::Lane | Op::SubgroupId)) {
        return;
    }
    function.edit(&mut |b, instruction| match instruction.op {
        Op::LocalId(axis) => Edit::Replace(local_id(b, size, axis as usize).id),
        Op::LaunchGlobalId(axis) => {
            let workgroup = b.given(Op::LaunchWorkgroupId(axis));
            let first = b.multiply(workgroup, Num::word(size[axis as usize]));
            let within = local_id(b, size, axis as usize);
            Edit::Replace(b.add(first, within).id)
        }
        _ => Edit::Keep,
    });
    function.workgroup_size = function.prepend(|b| [b.volume(size).id, b.uint(1).id, b.uint(1).id]);
}

fn local_id(b: &mut Builder, size: [Id; 3], axis: usize) -> Num {
    let index = b.given(Op::LocalIndex);
    let rest = size[..axis].iter().fold(index, |rest, side| b.divide(rest, Num::word(*side)));
    b.binary(Op::URem, rest, Num::word(size[axis]))
}
