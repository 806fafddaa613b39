//! Turns exits from any block into what SPIR-V has: `else`, a break from the innermost loop, and return.
//!
//! First, an exit that only skips to the end of its block is dropped, by moving what it skips into
//! the other arm. A block that still has exits becomes a loop that runs once, and an exit from
//! several loops sets a flag that is tested after each.

use super::*;

/// How deep arms are nested to save an exit. A long `case` is left flat from there on.
const NESTING: usize = 64;

pub fn structure(builder: &mut Builder, nodes: Vec<Node>) -> Vec<Node> {
    let count = builder.exits.len();
    let mut shortener =
        Shortener { targets: vec![Target::Itself; count], exits: vec![0; count], depth: 0 };
    let nodes = shortener.sequence(nodes, &[], true);
    let mut breaker = Breaker { builder, flags: vec![None; count], passing: Vec::new() };
    breaker.sequence(nodes, None)
}

/// Where an exit from a block really goes.
#[derive(Clone, Copy)]
enum Target {
    Itself,
    /// Out of this block or loop, which ends at the same point.
    Same(Label),
    Return,
}

struct Shortener {
    targets: Vec<Target>,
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
            Node::Exit(label) => done.push(match self.targets[label.0 as usize] {
                Target::Itself => self.exit(label),
                Target::Same(other) => self.exit(other),
                Target::Return => Node::Return,
            }),
            Node::If { test, then, otherwise } => {
                let then = self.sequence(then, ending, is_last);
                let otherwise = self.sequence(otherwise, ending, is_last);
                done.push(Node::If { test, then, otherwise });
            }
            Node::Block { label, body } => {
                if is_last {
                    self.targets[label.0 as usize] = Target::Return;
                } else if let Some(outermost) = ending.first() {
                    self.targets[label.0 as usize] = Target::Same(*outermost);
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
                    std::mem::replace(&mut self.targets[block.0 as usize], Target::Same(label))
                };
                let outer: Vec<Target> = ending.iter().map(redirect).collect();
                let body = self.sequence(body, &[], false);
                for (block, target) in ending.iter().zip(outer) {
                    self.targets[block.0 as usize] = target;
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

struct Breaker<'a> {
    builder: &'a mut Builder,
    /// For each label that an inner loop exits, the local that says so.
    flags: Vec<Option<VariableId>>,
    /// The outer labels that the loop in hand is left for.
    passing: Vec<Label>,
}

impl Breaker<'_> {
    fn sequence(&mut self, nodes: Vec<Node>, innermost: Option<Label>) -> Vec<Node> {
        let mut done = Vec::with_capacity(nodes.len());
        for node in nodes {
            match node {
                Node::Do(_) | Node::Return => done.push(node),
                Node::If { test, then, otherwise } => {
                    let (then, otherwise) =
                        (self.sequence(then, innermost), self.sequence(otherwise, innermost));
                    done.push(Node::If { test, then, otherwise });
                }
                Node::Exit(label) => {
                    if Some(label) != innermost {
                        let flag = self.flag(label);
                        done.push(self.set(flag, true));
                        self.passing.push(label);
                    }
                    done.push(Node::Exit(innermost.unwrap_or(label)));
                }
                Node::Block { label, mut body } => {
                    body.push(Node::Exit(label));
                    self.breakable(label, body, innermost, &mut done, |body| Node::Loop {
                        label,
                        body,
                        unroll: false,
                        site: None,
                    });
                }
                Node::Loop { label, body, unroll, site } => {
                    self.breakable(label, body, innermost, &mut done, |body| Node::Loop {
                        label,
                        body,
                        unroll,
                        site,
                    });
                }
            }
        }
        done
    }

    fn breakable(
        &mut self,
        label: Label,
        body: Vec<Node>,
        outer: Option<Label>,
        done: &mut Vec<Node>,
        wrap: impl FnOnce(Vec<Node>) -> Node,
    ) {
        let before = std::mem::take(&mut self.passing);
        let body = self.sequence(body, Some(label));
        let mut passing = std::mem::replace(&mut self.passing, before);
        passing.sort_by_key(|label| label.0);
        passing.dedup();
        if let Some(flag) = self.flags[label.0 as usize] {
            done.push(self.set(flag, false));
        }
        done.push(wrap(body));
        for target in passing {
            let (flag, test) =
                (self.flag(target), self.builder.define(Ty::BOOL, Meaning::Opaque, false));
            done.push(access(Op::Load, Some(test), flag, Vec::new()));
            done.push(Node::If {
                test,
                then: vec![Node::Exit(outer.unwrap_or(target))],
                otherwise: Vec::new(),
            });
            if Some(target) != outer {
                self.passing.push(target);
            }
        }
    }

    fn flag(&mut self, label: Label) -> VariableId {
        *self.flags[label.0 as usize].get_or_insert_with(|| self.builder.local(Ty::BOOL))
    }

    fn set(&mut self, flag: VariableId, truth: bool) -> Node {
        access(
            Op::Store,
            None,
            flag,
            vec![Operand::Id(self.builder.constant(Ty::BOOL, truth.into()))],
        )
    }
}

fn access(op: Op, result: Option<Id>, flag: VariableId, operands: Vec<Operand>) -> Node {
    let (opcode, target) = (Opcode::Core(op), Some(flag.into()));
    Node::Do(Instruction {
        opcode,
        result,
        target,
        operands,
        has_effect: false,
        precise: false,
        site: None,
    })
}
