//! Leaves only the exits that drivers have: a break from the innermost loop, and return.
//!
//! A block becomes a loop that runs once. An exit from several loops sets a flag, which is tested
//! after each.

use crate::code::*;

pub fn run(function: &mut Function) {
    let (body, labels) = (std::mem::take(&mut function.body), function.labels as usize);
    let mut breaker =
        Breaker { function, flags: vec![None; labels], passing: Vec::new(), truths: [None; 2] };
    breaker.function.body = breaker.sequence(body, None);
}

struct Breaker<'a> {
    function: &'a mut Function,
    /// For each label that an inner loop exits, the local that says so.
    flags: Vec<Option<VariableId>>,
    /// The outer labels that the loop in hand is left for.
    passing: Vec<Label>,
    /// The constants false and true.
    truths: [Option<Id>; 2],
}

impl Breaker<'_> {
    fn sequence(&mut self, nodes: Vec<Node>, innermost: Option<Label>) -> Vec<Node> {
        if nodes.iter().all(|node| matches!(node, Node::Do(_))) {
            return nodes;
        }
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
                        done.push(self.set(label, true));
                        self.passing.push(label);
                    }
                    done.push(Node::Exit(innermost.unwrap_or(label)));
                }
                Node::Block { label, mut body } => {
                    if !matches!(body.last(), Some(Node::Exit(_) | Node::Return)) {
                        body.push(Node::Exit(label));
                    }
                    let wrap = |body| Node::Loop { label, body, unroll: false, site: None };
                    self.breakable(label, body, innermost, &mut done, wrap);
                }
                Node::Loop { label, body, unroll, site } => {
                    let wrap = |body| Node::Loop { label, body, unroll, site };
                    self.breakable(label, body, innermost, &mut done, wrap);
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
        passing.sort();
        passing.dedup();
        if self.flags[label.0 as usize].is_some() {
            done.push(self.set(label, false));
        }
        done.push(wrap(body));
        for target in passing {
            let (flag, test) = (self.flag(target), self.define(Meaning::Computed));
            done.push(Node::Do(Instruction::new(Op::Load, Some(test), Some(flag), Vec::new())));
            let then = vec![Node::Exit(outer.unwrap_or(target))];
            done.push(Node::If { test, then, otherwise: Vec::new() });
            if Some(target) != outer {
                self.passing.push(target);
            }
        }
    }

    fn define(&mut self, meaning: Meaning) -> Id {
        self.function.values.push(Value { ty: Ty::BOOL, meaning });
        Id(self.function.values.len() as u32 - 1)
    }

    fn flag(&mut self, label: Label) -> Pointer {
        let variables = &mut self.function.variables;
        let flag = self.flags[label.0 as usize].get_or_insert_with(|| {
            variables.push(Variable::new(Storage::Local, Ty::BOOL, None, ""));
            VariableId(variables.len() as u32 - 1)
        });
        (*flag).into()
    }

    fn set(&mut self, label: Label, truth: bool) -> Node {
        let known = self.truths[usize::from(truth)];
        let value = known.unwrap_or_else(|| self.define(Meaning::Constant(truth.into())));
        self.truths[usize::from(truth)] = Some(value);
        Node::Do(Instruction::new(Op::Store, None, Some(self.flag(label)), vec![value]))
    }
}
