//! Drops instructions whose results are unused, stores and tables that nothing loads, and emptied branches.

use crate::code::{Function, Instruction, Node, Storage, Variable, VariableId};

pub fn run(Function { values, variables, body, .. }: &mut Function) {
    let mut pruner = Pruner {
        variables,
        uses: vec![0; values.len()],
        loads: vec![0; variables.len()],
        is_stale: false,
    };
    pruner.count(body);
    pruner.sweep(body);
    // Going backward clears a whole chain at once, except for a store that a loop carried round.
    if pruner.is_stale {
        pruner.sweep(body);
    }
    for (loads, variable) in pruner.loads.into_iter().zip(variables) {
        if loads == 0 {
            variable.contents = Vec::new();
        }
    }
}

struct Pruner<'a> {
    variables: &'a [Variable],
    uses: Vec<u32>,
    loads: Vec<u32>,
    /// Whether a local lost its last load.
    is_stale: bool,
}

impl Pruner<'_> {
    fn count(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Do(instruction) => {
                    instruction.each_input(&mut |id| self.uses[id.0 as usize] += 1);
                    if let (Some(pointer), Some(_)) = (instruction.target, instruction.result) {
                        self.loads[pointer.variable.0 as usize] += 1;
                    }
                }
                Node::If { test, then, otherwise } => {
                    self.uses[test.0 as usize] += 1;
                    self.count(then);
                    self.count(otherwise);
                }
                Node::Block { body, .. } | Node::Loop { body, .. } => self.count(body),
                Node::Exit(_) | Node::Return => {}
            }
        }
    }

    fn sweep(&mut self, nodes: &mut Vec<Node>) {
        let mut kept = Vec::with_capacity(nodes.len());
        while let Some(mut node) = nodes.pop() {
            if self.keeps(&mut node) {
                kept.push(node);
            }
        }
        kept.reverse();
        *nodes = kept;
    }

    fn keeps(&mut self, node: &mut Node) -> bool {
        match node {
            Node::Do(instruction) if self.is_live(instruction) => true,
            Node::Do(instruction) => {
                instruction.each_input(&mut |id| self.uses[id.0 as usize] -= 1);
                if let (Some(pointer), Some(_)) = (instruction.target, instruction.result) {
                    self.loads[pointer.variable.0 as usize] -= 1;
                    self.is_stale |= self.is_unread_local(pointer.variable);
                }
                false
            }
            Node::If { test, then, otherwise } => {
                self.sweep(otherwise);
                self.sweep(then);
                let is_empty = then.is_empty() && otherwise.is_empty();
                self.uses[test.0 as usize] -= u32::from(is_empty);
                !is_empty
            }
            Node::Block { body, .. } | Node::Loop { body, .. } => {
                self.sweep(body);
                true
            }
            Node::Exit(_) | Node::Return => true,
        }
    }

    fn is_unread_local(&self, VariableId(index): VariableId) -> bool {
        matches!(self.variables[index as usize].storage, Storage::Local)
            && self.loads[index as usize] == 0
    }

    fn is_live(&self, instruction: &Instruction) -> bool {
        match (instruction.result, instruction.target) {
            (Some(result), _) => self.uses[result.0 as usize] > 0 || instruction.op.is_kept(),
            (None, Some(pointer)) => !self.is_unread_local(pointer.variable),
            (None, None) => true,
        }
    }
}
