//! Has every invocation come to the function's end, so that more can follow it.

use super::shorten_exits::shorten;
use crate::code::{Function, Label, Node, each_node_mut};

pub fn run(function: &mut Function) {
    let (label, mut body) = (Label(function.labels), std::mem::take(&mut function.body));
    function.labels += 1;
    each_node_mut(&mut body, &mut |node| {
        if matches!(node, Node::Return) {
            *node = Node::Exit(label);
        }
    });
    function.body = shorten(vec![Node::Block { label, body }], function.labels, false);
}
