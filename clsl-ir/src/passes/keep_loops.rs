//! Takes back every request to unroll. A driver unrolls whatever it is asked to, though that take it
//! hours, so this runs where `&constant`s ask for too many copies.

use crate::code::{Function, Node, each_node_mut};

pub fn run(function: &mut Function) {
    each_node_mut(&mut function.body, &mut |node| {
        if let Node::Loop { unroll, .. } = node {
            *unroll = false;
        }
    });
}
