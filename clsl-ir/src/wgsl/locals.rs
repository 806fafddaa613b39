//! Where each local is declared: as near its uses as it can be.

use crate::code::*;
use std::collections::BTreeMap;

/// The locals to declare before each node, which is named by its number in source order.
pub fn declarations(function: &Function) -> BTreeMap<usize, Vec<VariableId>> {
    let mut survey = Survey {
        function,
        path: Vec::new(),
        count: 0,
        homes: vec![None; function.variables.len()],
    };
    survey.sequence(&function.body);
    let mut declarations: BTreeMap<usize, Vec<VariableId>> = BTreeMap::new();
    for (variable, home) in (0..).map(VariableId).zip(survey.homes) {
        let Some(path) = home else { continue };
        let mut step = &path[path.len() - 1];
        // What may keep its value from one turn to the next must outlive every loop.
        if is_set_first(std::slice::from_ref(step.node), variable) != Some(true) {
            step = path.iter().find(|step| matches!(step.node, Node::Loop { .. })).unwrap_or(step);
        }
        declarations.entry(step.number).or_default().push(variable);
    }
    declarations
}

/// A node on the way down to an instruction.
#[derive(Clone, Copy)]
struct Step<'a> {
    node: &'a Node,
    number: usize,
    /// The number of the first node of its sequence.
    sequence: usize,
}

struct Survey<'a> {
    function: &'a Function,
    path: Vec<Step<'a>>,
    count: usize,
    /// For each local, the way to its first use, as far as the innermost sequence with all its uses.
    homes: Vec<Option<Vec<Step<'a>>>>,
}

impl<'a> Survey<'a> {
    fn sequence(&mut self, nodes: &'a [Node]) {
        let sequence = self.count;
        for node in nodes {
            self.path.push(Step { node, number: self.count, sequence });
            self.count += 1;
            match node {
                Node::Do(Instruction { target: Some(pointer), .. }) => self.meet(pointer.variable),
                Node::If { then, otherwise, .. } => {
                    self.sequence(then);
                    self.sequence(otherwise);
                }
                Node::Block { body, .. } | Node::Loop { body, .. } => self.sequence(body),
                Node::Do(_) | Node::Exit(_) | Node::Return => {}
            }
            self.path.pop();
        }
    }

    fn meet(&mut self, variable: VariableId) {
        if self.function.variable(variable).storage == Storage::Local {
            let home = self.homes[variable.0 as usize].get_or_insert_with(|| self.path.clone());
            let shared = home.iter().zip(&self.path).take_while(|(a, b)| a.sequence == b.sequence);
            home.truncate(shared.count());
        }
    }
}

/// Whether `nodes` surely store all of `variable` before any other use, if they use it at all.
fn is_set_first(nodes: &[Node], variable: VariableId) -> Option<bool> {
    nodes.iter().find_map(|node| match node {
        Node::Do(Instruction { op, target: Some(pointer), .. }) if pointer.variable == variable => {
            Some(*op == Op::Store && pointer.element.is_none())
        }
        Node::If { then, otherwise, .. } => {
            match [then, otherwise].map(|arm| is_set_first(arm, variable)) {
                [None, None] => None,
                arms => Some(arms == [Some(true); 2]),
            }
        }
        Node::Block { body, .. } | Node::Loop { body, .. } => {
            is_set_first(body, variable).map(|_| false)
        }
        Node::Do(_) | Node::Exit(_) | Node::Return => None,
    })
}
