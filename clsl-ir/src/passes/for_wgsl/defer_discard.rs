//! Puts each `discard` off until the shader ends.
//!
//! A discarded invocation must go on, for its neighbours' derivatives, and naga ends it at once. So
//! it only sets a flag, which stops its stores. The compiler has already put its atomics under a test.

use crate::build::{Build, Builder, Edit, Num};
use crate::code::*;

pub fn run(function: &mut Function) {
    if !function.any(|instruction| matches!(instruction.op, Op::Discard | Op::IsHelper)) {
        return;
    }
    function.rebuild(|b, mut body| {
        let flag = b.add_variable(Variable::new(Storage::Local, Ty::BOOL, None, "is-discarded"));
        let (no, end) = (b.truth(false), b.label());
        b.store(flag, no.id);
        each_node_mut(&mut body, &mut |node| {
            if *node == Node::Return {
                *node = Node::Exit(end);
            }
        });
        let whole = vec![Node::Block { label: end, body }];
        b.edit(whole, &mut |b, instruction| defer(b, instruction, flag));
        let is_discarded = b.load(flag);
        b.when(is_discarded, |b| b.effect(Op::Discard, None, &[]));
    });
}

fn defer(b: &mut Builder, instruction: &Instruction, flag: VariableId) -> Edit {
    let storage = instruction.target.map(|pointer| b.variable(pointer.variable).storage);
    match (instruction.op, storage) {
        (Op::Discard, _) => {
            let yes = b.truth(true);
            b.store(flag, yes.id);
            Edit::Drop
        }
        (Op::IsHelper, _) => {
            let (began, is_discarded) = (b.given(Op::BeganAsHelper), Num::bool(b.load(flag)));
            Edit::Replace(b.or(began, is_discarded).id)
        }
        (Op::Store | Op::ImageStore, Some(Storage::Buffer(_) | Storage::Image(_))) => {
            let is_discarded = Num::bool(b.load(flag));
            let is_live = b.not(is_discarded);
            b.when(is_live.id, |b| b.append(Node::Do(instruction.clone())));
            Edit::Drop
        }
        _ => Edit::Keep,
    }
}
