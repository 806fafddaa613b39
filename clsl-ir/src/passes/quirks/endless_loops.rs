//! Ends each loop after about 2^64 turns, which no device lives to see.
//!
//! Metal's language is C++, where a loop that never ends is undefined. So its compiler may take the
//! test of a loop's exit to hold, and drop a range check that follows from it. A shader that should
//! have hung would then write out of bounds.

use crate::build::{Build, Builder, Num};
use crate::code::{Function, Label, Node, Ty, each_node};

/// A loop is unrolled only if its turns can be counted.
fn may_be_endless(node: &Node) -> bool {
    matches!(node, Node::Loop { unroll: false, .. })
}

pub fn is_met(function: &Function) -> bool {
    let mut is_met = false;
    each_node(&function.body, &mut |node| is_met |= may_be_endless(node));
    is_met
}

pub fn run(function: &mut Function) {
    function.rebuild(|b, body| bound(b, body).into_iter().for_each(|node| b.append(node)));
}

fn bound(b: &mut Builder, nodes: Vec<Node>) -> Vec<Node> {
    let mut done = Vec::with_capacity(nodes.len());
    for mut node in nodes {
        let mut within = |nodes: &mut Vec<Node>| *nodes = bound(b, std::mem::take(nodes));
        match &mut node {
            Node::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(within),
            Node::Block { body, .. } | Node::Loop { body, .. } => within(body),
            Node::Do(_) | Node::Exit(_) | Node::Return => {}
        }
        if may_be_endless(&node)
            && let Node::Loop { label, body, .. } = &mut node
        {
            let [start, turn] = counter(b, *label);
            done.extend(start);
            body.splice(..0, turn);
        }
        done.push(node);
    }
    done
}

/// What goes before a loop, and what starts each turn. The count is in two words.
fn counter(b: &mut Builder, label: Label) -> [Vec<Node>; 2] {
    let words = [(); 2].map(|()| b.local(Ty::WORD));
    let (zero, one) = (b.uint(0), b.uint(1));
    let start = b.apart(|b| words.into_iter().for_each(|word| b.store(word, zero.id)));
    let turn = b.apart(|b| {
        let [low, high] = words.map(|word| {
            b.forget(word);
            Num::word(b.load(word))
        });
        let low = b.add(low, one);
        let wraps = b.equal(low, zero);
        let carry = b.select(wraps, one, zero);
        let high = b.add(high, carry);
        b.store(words[0], low.id);
        b.store(words[1], high.id);
        let is_full = b.with(Builder::equal, high, u32::MAX.into());
        b.when(is_full.id, |b| b.exit(label));
    });
    [start, turn]
}
