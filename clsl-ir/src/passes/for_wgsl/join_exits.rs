//! Reshapes the exits of a function with barriers, so that WGSL sees invocations meet where they do.
//!
//! WGSL lets them meet after a loop only if it has no return, so a return leaves its loops by a flag.
//! It also takes an exit under a varying test to skip all that follows, even if the other invocations
//! leave the same way just after. Such code becomes a loop that runs once, with one exit after it.
//!
//! Every exit must be from the innermost loop, and so it is afterwards.

use super::flow::{always_leaves, waits, ways_out};
use crate::build::{Build, Builder};
use crate::code::*;

pub fn run(function: &mut Function) {
    if !waits(&function.body) {
        return;
    }
    function.rebuild(|b, body| {
        let body = flag_returns(b, body);
        let end = body.len();
        join(b, body, &Node::Return, end).into_iter().for_each(|node| b.append(node));
    });
}

fn returns(nodes: &[Node]) -> bool {
    let mut is_found = false;
    each_node(nodes, &mut |node| is_found |= matches!(node, Node::Return));
    is_found
}

/// `nodes` with no return inside a loop.
fn flag_returns(b: &mut Builder, nodes: Vec<Node>) -> Vec<Node> {
    let mut flagged = Flagged { flag: None };
    let body = flagged.sequence(b, nodes, None);
    let Some(flag) = flagged.flag else { return body };
    let start = b.apart(|b| {
        let no = b.truth(false);
        b.store(flag, no.id);
    });
    [start, body].concat()
}

struct Flagged {
    flag: Option<VariableId>,
}

impl Flagged {
    fn flag(&mut self, b: &mut Builder) -> VariableId {
        let new = || Variable::new(Storage::Local, Ty::BOOL, None, "has-returned");
        *self.flag.get_or_insert_with(|| b.add_variable(new()))
    }

    fn sequence(
        &mut self,
        b: &mut Builder,
        nodes: Vec<Node>,
        innermost: Option<Label>,
    ) -> Vec<Node> {
        let mut done = Vec::with_capacity(nodes.len());
        for mut node in nodes {
            let mut after = Vec::new();
            match (&mut node, innermost) {
                (Node::If { then, otherwise, .. }, _) => {
                    *then = self.sequence(b, std::mem::take(then), innermost);
                    *otherwise = self.sequence(b, std::mem::take(otherwise), innermost);
                }
                (Node::Loop { label, body, .. }, _) if returns(body) => {
                    *body = self.sequence(b, std::mem::take(body), Some(*label));
                    let (flag, leave) = (self.flag(b), innermost.map_or(Node::Return, Node::Exit));
                    after = b.apart(|b| {
                        let has_returned = b.load(flag);
                        b.when(has_returned, |b| b.append(leave.clone()));
                    });
                }
                (Node::Return, Some(label)) => {
                    let (flag, yes) = (self.flag(b), b.truth(true));
                    done.extend(b.apart(|b| b.store(flag, yes.id)));
                    node = Node::Exit(label);
                }
                _ => {}
            }
            done.push(node);
            done.append(&mut after);
        }
        done
    }
}

/// Joins the exits in `nodes`, each of which is `leave`. Those from index `least` on may be joined at
/// this depth.
fn join(b: &mut Builder, mut nodes: Vec<Node>, leave: &Node, least: usize) -> Vec<Node> {
    let calm = nodes.iter().rposition(|node| waits(std::slice::from_ref(node)));
    let start = calm.map_or(0, |last| last + 1).max(least);
    let mut tail = Vec::new();
    if always_leaves(&nodes[start..]) && ways_out(&nodes[start..]) > 1 {
        let (label, mut body) = (b.label(), nodes.split_off(start));
        redirect(&mut body, label);
        tail = vec![Node::Loop { label, body, unroll: false, site: None }, leave.clone()];
    }
    for node in &mut nodes {
        match node {
            Node::If { then, otherwise, .. } => {
                *then = join(b, std::mem::take(then), leave, 0);
                *otherwise = join(b, std::mem::take(otherwise), leave, 0);
            }
            Node::Loop { label, body, .. } if waits(body) => {
                *body = join(b, std::mem::take(body), &Node::Exit(*label), 0);
            }
            _ => {}
        }
    }
    nodes.append(&mut tail);
    nodes
}

fn redirect(nodes: &mut [Node], label: Label) {
    for node in nodes {
        match node {
            Node::Exit(_) | Node::Return => *node = Node::Exit(label),
            Node::If { then, otherwise, .. } => {
                redirect(then, label);
                redirect(otherwise, label);
            }
            Node::Do(_) | Node::Block { .. } | Node::Loop { .. } => {}
        }
    }
}
