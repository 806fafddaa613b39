//! Drops each exit that only skips to the end of its block, by moving what it skips into the other
//! arm. An exit that ends the function becomes a return, and a block with no exits left is gone.

use crate::code::{Function, Label, Node};

/// How deep arms are nested to save an exit. A long `case` is left flat from there on.
const NESTING: usize = 64;

pub fn run(function: &mut Function) {
    function.body = shorten(std::mem::take(&mut function.body), function.labels, true);
}

/// `is_last` says that the function ends with `nodes`.
pub(super) fn shorten(nodes: Vec<Node>, labels: u32, is_last: bool) -> Vec<Node> {
    let (destinations, exits) =
        (vec![Destination::Itself; labels as usize], vec![0; labels as usize]);
    Shortener { destinations, exits, depth: 0 }.sequence(nodes, &[], is_last)
}

/// Where an exit from a block really goes.
#[derive(Clone, Copy)]
enum Destination {
    Itself,
    /// Out of this block or loop, which ends at the same point.
    Same(Label),
    Return,
}

struct Shortener {
    destinations: Vec<Destination>,
    exits: Vec<u32>,
    depth: usize,
}

impl Shortener {
    /// `ending` are the blocks that end where `nodes` do; `is_last` says that the function does too.
    fn sequence(&mut self, nodes: Vec<Node>, ending: &[Label], is_last: bool) -> Vec<Node> {
        self.depth += 1;
        let mut done = Vec::with_capacity(nodes.len());
        let mut rest = nodes.into_iter();
        while let Some(mut node) = rest.next() {
            if let Node::If { then, otherwise, .. } = &mut node
                && self.depth < NESTING
            {
                let skips = |arm: &[Node]| matches!(arm.last(), Some(Node::Exit(label)) if ending.contains(label));
                match (skips(then), skips(otherwise)) {
                    (true, false) => otherwise.extend(&mut rest),
                    (false, true) => then.extend(&mut rest),
                    _ => {}
                }
            }
            let (ending, is_last) =
                if rest.len() == 0 { (ending, is_last) } else { (&[][..], false) };
            self.node(node, ending, is_last, &mut done);
        }
        self.depth -= 1;
        done
    }

    fn node(&mut self, node: Node, ending: &[Label], is_last: bool, done: &mut Vec<Node>) {
        match node {
            Node::Do(_) | Node::Return => done.push(node),
            Node::Exit(label) if ending.contains(&label) => {}
            Node::Exit(label) => done.push(match self.destinations[label.0 as usize] {
                Destination::Itself => self.exit(label),
                Destination::Same(other) => self.exit(other),
                Destination::Return => Node::Return,
            }),
            Node::If { test, then, otherwise } => {
                let then = self.sequence(then, ending, is_last);
                let otherwise = self.sequence(otherwise, ending, is_last);
                done.push(Node::If { test, then, otherwise });
            }
            Node::Block { label, body } => {
                if is_last {
                    self.destinations[label.0 as usize] = Destination::Return;
                } else if let Some(outermost) = ending.first() {
                    self.destinations[label.0 as usize] = Destination::Same(*outermost);
                }
                let body = self.sequence(body, &[ending, &[label]].concat(), is_last);
                if self.exits[label.0 as usize] == 0 {
                    done.extend(body)
                } else {
                    done.push(Node::Block { label, body })
                }
            }
            Node::Loop { label, body, unroll, site } => {
                let redirect = |block: &Label| {
                    std::mem::replace(
                        &mut self.destinations[block.0 as usize],
                        Destination::Same(label),
                    )
                };
                let outer: Vec<Destination> = ending.iter().map(redirect).collect();
                let body = self.sequence(body, &[], false);
                for (block, destination) in ending.iter().zip(outer) {
                    self.destinations[block.0 as usize] = destination;
                }
                done.push(Node::Loop { label, body, unroll, site });
            }
        }
    }

    fn exit(&mut self, label: Label) -> Node {
        self.exits[label.0 as usize] += 1;
        Node::Exit(label)
    }
}
