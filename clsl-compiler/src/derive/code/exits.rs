//! Exits. Most only skip to the end of their block, and a branch can stand for those.

use super::maker::Maker;
use super::node::{Node, each_node};
use crate::tree::BlockId;
use std::collections::BTreeSet;

/// How deep arms are nested to save an exit.
const NESTING: usize = 64;

/// The labels outside `nodes` that they exit to.
pub fn escaping(nodes: &[Node]) -> BTreeSet<BlockId> {
    let (mut own, mut labels) = (BTreeSet::new(), BTreeSet::new());
    each_node(nodes, &mut |node| match node {
        Node::Block { label, .. } => _ = own.insert(*label),
        Node::Exit(label, _) if !own.contains(label) => _ = labels.insert(*label),
        _ => {}
    });
    labels
}

/// Sends every exit from `nodes` to `label`.
pub fn retarget(nodes: &mut [Node], label: BlockId) {
    fn walk(nodes: &mut [Node], from: &BTreeSet<BlockId>, to: BlockId) {
        for node in nodes {
            match node {
                Node::Exit(label, _) if from.contains(label) => *label = to,
                _ => node.inside_mut().for_each(|list| walk(list, from, to)),
            }
        }
    }
    walk(nodes, &escaping(nodes), label);
}

/// A loop's `body`, in which an exit from the loop only ends the turn.
pub fn as_one_turn(m: &mut Maker, mut body: Vec<Node>) -> Vec<Node> {
    let label = m.label();
    retarget(&mut body, label);
    shorten_exits(vec![Node::Block { label, body }])
}

/// Drops each exit that only skips to its block's end, by moving what it skips into the other arm.
pub fn shorten_exits(nodes: Vec<Node>) -> Vec<Node> {
    shorten(nodes, &[], 0)
}

/// `ending` are the blocks that end where `nodes` do.
fn shorten(nodes: Vec<Node>, ending: &[BlockId], depth: usize) -> Vec<Node> {
    let (mut done, mut rest) = (Vec::new(), nodes.into_iter());
    while let Some(mut node) = rest.next() {
        let skips = |arm: &[Node]| matches!(arm.last(), Some(Node::Exit(label, _)) if ending.contains(label));
        match &mut node {
            Node::If { then, otherwise, .. } if depth < NESTING => {
                match (skips(then), skips(otherwise)) {
                    (true, false) => otherwise.extend(&mut rest),
                    (false, true) => then.extend(&mut rest),
                    _ => {}
                }
            }
            // Nothing comes to what follows.
            Node::Exit(..) => rest = Vec::new().into_iter(),
            _ => {}
        }
        let ending = if rest.len() == 0 { ending } else { &[] };
        match node {
            Node::Exit(label, _) if ending.contains(&label) => {}
            Node::Block { label, body } => {
                let body = shorten(body, &[ending, &[label]].concat(), depth);
                match escaping(&body).contains(&label) {
                    true => done.push(Node::Block { label, body }),
                    false => done.extend(body),
                }
            }
            _ => {
                let ending = if matches!(node, Node::Loop(_)) { &[] } else { ending };
                for list in node.inside_mut() {
                    *list = shorten(std::mem::take(list), ending, depth + 1);
                }
                done.push(node);
            }
        }
    }
    done
}
