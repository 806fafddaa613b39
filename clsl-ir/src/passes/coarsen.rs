//! Has one real workgroup run many of the shader's: a few side by side, and then the next few.
//!
//! Those side by side are neighbours along x. They share their barriers and whatever is the same for
//! all of them, and each has its own shared variables. The launch's count along x is then free to
//! choose, and the dispatch's own count comes from the hidden block.
//!
//! This is one of the orders in which a device could have run the workgroups anyway, so long as none
//! waits for another. The function must have no return, and must zero its shared variables itself.

use crate::analysis::Variance;
use crate::build::{Build, Builder, Edit, Num, Renaming};
use crate::code::*;

/// `copies` is how many run side by side.
pub fn run(function: &mut Function, copies: u32) {
    let id = read_id_from_local(function);
    let (original, is_used) = (function.clone(), function.used_variables());
    let variance = Variance::of(&original);
    let own =
        (0..).zip(is_used).filter(|(_, is_used)| *is_used).map(|(index, _)| VariableId(index));
    let own = Vec::from_iter(own.filter(|variable| variance.of_variable(*variable)));
    let has_shared = own.iter().any(|id| original.variable(*id).storage == Storage::Shared);
    function.rebuild(|b, body| {
        let mut renamings = vec![Renaming::default(); copies as usize];
        for renaming in &mut renamings[1..] {
            renaming.variables =
                own.iter().map(|id| (*id, b.add_variable(b.variable(*id).clone()))).collect();
        }
        // The body's first store gives it its id.
        let body = &body[2..];
        let turn = |b: &mut Builder, renamings: &mut [Renaming], first: Num| {
            for (offset, renaming) in (0..).zip(renamings.iter()) {
                let own = b.with(Builder::add, first, offset);
                b.store(renaming.variables.get(&id).copied().unwrap_or(id), own.id);
            }
            for node in side_by_side(b, body, renamings, &variance) {
                b.append(node);
            }
            if has_shared {
                b.effect(Op::Barrier(Scope::Workgroup), None, &[]);
            }
        };
        let (real, stride) =
            (b.given(Op::LaunchWorkgroupId(0)), b.given(Op::LaunchWorkgroupCount(0)));
        let count = b.given(Op::WorkgroupCount(0));
        let turns = b.with(Builder::divide, count, copies.into());
        b.count([real, turns, stride], false, |b, index| {
            let first = b.with(Builder::multiply, index, copies.into());
            turn(b, &mut renamings, first);
        });
        if copies > 1 {
            let done = b.with(Builder::multiply, turns, copies.into());
            let next = b.add(done, real);
            b.count([next, count, stride], false, |b, first| turn(b, &mut renamings[..1], first));
        }
    });
}

/// Has the function begin by storing its workgroup's id along x in a local, and use only that.
fn read_id_from_local(function: &mut Function) -> VariableId {
    let width = Num::word(function.workgroup_size[0]);
    function.rebuild(|b, body| {
        let (id, given) = (b.local(Ty::WORD), b.given(Op::WorkgroupId(0)));
        b.store(id, given.id);
        b.edit(body, &mut |b, instruction| match instruction.op {
            Op::WorkgroupId(0) => Edit::Replace(b.load(id)),
            Op::GlobalId(0) => {
                let (workgroup, local) = (Num::word(b.load(id)), b.given(Op::LocalId(0)));
                let first = b.multiply(workgroup, width);
                Edit::Replace(b.add(first, local).id)
            }
            _ => Edit::Keep,
        });
        id
    })
}

/// `nodes` for each of the workgroups, interleaved wherever their control flow is the same.
fn side_by_side(
    b: &mut Builder,
    nodes: &[Node],
    renamings: &mut [Renaming],
    variance: &Variance,
) -> Vec<Node> {
    let mut made = Vec::new();
    for node in nodes {
        if variance.of_node(node) {
            made.extend(renamings.iter_mut().map(|renaming| renaming.node(b, node)));
            continue;
        }
        made.push(match node {
            Node::Do(instruction) => {
                let copy = renamings[0].instruction(b, instruction);
                for renaming in &mut renamings[1..] {
                    renaming.values.extend(instruction.result.zip(copy.result));
                }
                Node::Do(copy)
            }
            Node::If { test, then, otherwise } => Node::If {
                test: renamings[0].value(*test),
                then: side_by_side(b, then, renamings, variance),
                otherwise: side_by_side(b, otherwise, renamings, variance),
            },
            Node::Block { label, body } | Node::Loop { label, body, .. } => {
                let new = b.label();
                renamings.iter_mut().for_each(|renaming| _ = renaming.labels.insert(*label, new));
                node.with_body(new, side_by_side(b, body, renamings, variance))
            }
            Node::Exit(_) | Node::Return => renamings[0].node(b, node),
        });
    }
    made
}
