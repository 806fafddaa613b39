//! Shows WGSL that each test that controls a barrier is uniform.
//!
//! The compiler has proved that it is, but WGSL follows values less far. So where WGSL could not see
//! it, the first invocation stores the test in a shared variable and all take it from there by
//! `workgroupUniformLoad`. The exits must have been [joined](super::join_exits).

use super::flow::{always_leaves, waits, ways_out};
use super::varying::Varying;
use crate::build::{Build, Builder};
use crate::code::*;

pub fn run(function: &mut Function) {
    if !waits(&function.body) {
        return;
    }
    let mut controls = Vec::new();
    find_controls(&function.body, false, &mut controls);
    let varying = Varying::of(function, &controls);
    function.rebuild(|b, body| {
        let mut shower = Shower { varying, controls: controls.into_iter(), agreed: None };
        shower.sequence(b, body).into_iter().for_each(|node| b.append(node));
    });
}

/// Adds, for each branch in source order, whether its test decides if a barrier is reached.
/// `waits_after` says that an exit from the end of `nodes` would skip one.
fn find_controls(nodes: &[Node], waits_after: bool, controls: &mut Vec<bool>) {
    let last = nodes.iter().rposition(|node| waits(std::slice::from_ref(node)));
    let waits_after = waits_after && !always_leaves(nodes);
    for (index, node) in nodes.iter().enumerate() {
        let waits_later = waits_after || last.is_some_and(|last| index < last);
        match node {
            Node::If { then, otherwise, .. } => {
                let whole = std::slice::from_ref(node);
                controls.push(waits(whole) || (waits_later && ways_out(whole) > 0));
                find_controls(then, waits_later, controls);
                find_controls(otherwise, waits_later, controls);
            }
            Node::Block { body, .. } | Node::Loop { body, .. } => {
                find_controls(body, waits(body), controls)
            }
            Node::Do(_) | Node::Exit(_) | Node::Return => {}
        }
    }
}

struct Shower {
    varying: Varying,
    controls: std::vec::IntoIter<bool>,
    /// The shared variable that tests pass through.
    agreed: Option<VariableId>,
}

impl Shower {
    fn sequence(&mut self, b: &mut Builder, nodes: Vec<Node>) -> Vec<Node> {
        let mut done = Vec::with_capacity(nodes.len());
        for mut node in nodes {
            match &mut node {
                Node::If { test, then, otherwise } => {
                    if self.controls.next() == Some(true) && self.varying.contains(*test) {
                        done.extend(b.apart(|b| *test = self.agree(b, *test)));
                    }
                    *then = self.sequence(b, std::mem::take(then));
                    *otherwise = self.sequence(b, std::mem::take(otherwise));
                }
                Node::Block { body, .. } | Node::Loop { body, .. } => {
                    *body = self.sequence(b, std::mem::take(body))
                }
                Node::Do(_) | Node::Exit(_) | Node::Return => {}
            }
            done.push(node);
        }
        done
    }

    fn agree(&mut self, b: &mut Builder, test: Id) -> Id {
        let new = || Variable::new(Storage::Shared, Ty::BOOL, None, "uniform-test");
        let agreed = *self.agreed.get_or_insert_with(|| b.add_variable(new()));
        let own = b.given(Op::LocalIndex);
        let is_first = b.with(Builder::equal, own, 0);
        b.when(is_first.id, |b| b.store(agreed, test));
        b.query(Op::UniformLoad, Ty::BOOL, Some(agreed.into()), &[])
    }
}
