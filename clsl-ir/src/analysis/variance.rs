//! What can differ between the same invocation of two workgroups that are neighbours along x.
//!
//! Whatever cannot is computed once when a real workgroup runs several of the shader's side by side.

use super::effects::{binding_of, is_timeless, written_bindings};
use crate::code::*;
use std::collections::BTreeSet;

/// The values, locals and control flow that can differ.
pub struct Variance<'a> {
    function: &'a Function,
    written: BTreeSet<u32>,
    values: Vec<bool>,
    variables: Vec<bool>,
    /// The blocks and loops that the two can leave at different points.
    labels: Vec<bool>,
    /// The blocks and loops around the point in hand.
    enclosing: Vec<Label>,
    has_changed: bool,
}

impl<'a> Variance<'a> {
    /// Studies a function that has no return.
    pub fn of(function: &'a Function) -> Variance<'a> {
        let mut variance = Variance {
            function,
            written: written_bindings(function, &function.body),
            values: vec![false; function.values.len()],
            variables: function.variables.iter().map(|it| it.storage == Storage::Shared).collect(),
            labels: vec![false; function.labels as usize],
            enclosing: Vec::new(),
            has_changed: true,
        };
        while std::mem::take(&mut variance.has_changed) {
            variance.sequence(&function.body, false);
        }
        variance
    }

    /// Whether each workgroup needs its own of this local or shared variable.
    pub fn of_variable(&self, id: VariableId) -> bool {
        self.variables[id.0 as usize]
    }

    /// Whether each workgroup must run `node` for itself, given that both come to it.
    pub fn of_node(&self, node: &Node) -> bool {
        match node {
            Node::Do(instruction) => match (instruction.op.effect(), instruction.result) {
                (Effect::Orders, _) => false,
                (_, Some(result)) => self.values[result.0 as usize],
                (_, None) => !self.is_on_common_local(instruction),
            },
            Node::If { test, .. } => self.values[test.0 as usize],
            Node::Block { label, .. } | Node::Loop { label, .. } => self.labels[label.0 as usize],
            Node::Exit(_) | Node::Return => false,
        }
    }

    fn is_on_common_local(&self, instruction: &Instruction) -> bool {
        self.function.storage(instruction) == Some(Storage::Local)
            && instruction.target.is_some_and(|pointer| !self.of_variable(pointer.variable))
    }

    /// `is_apart` says that the two may not both come here.
    fn sequence(&mut self, nodes: &[Node], is_apart: bool) {
        for node in nodes {
            let is_apart_inside = is_apart || self.of_node(node);
            match node {
                Node::Do(instruction) => self.instruction(instruction, is_apart),
                Node::If { then, otherwise, .. } => {
                    self.sequence(then, is_apart_inside);
                    self.sequence(otherwise, is_apart_inside);
                }
                Node::Block { label, body } | Node::Loop { label, body, .. } => {
                    self.enclosing.push(*label);
                    self.sequence(body, is_apart_inside);
                    self.enclosing.pop();
                }
                Node::Exit(label) if is_apart => {
                    let passed = self.enclosing.iter().skip_while(|outer| *outer != label);
                    for left in passed {
                        self.has_changed |=
                            !std::mem::replace(&mut self.labels[left.0 as usize], true);
                    }
                }
                Node::Exit(_) | Node::Return => {}
            }
        }
    }

    fn instruction(&mut self, instruction: &Instruction, is_apart: bool) {
        let mut differs = is_apart;
        instruction.each_input(&mut |id| differs |= self.values[id.0 as usize]);
        differs |= match (instruction.op, binding_of(self.function, instruction)) {
            (Op::GlobalId(0) | Op::WorkgroupId(0), _) => true,
            _ if is_timeless(self.function, instruction) => false,
            (op, Some(binding)) => op.is_kept() || self.written.contains(&binding),
            (_, None) => {
                instruction.target.is_some_and(|pointer| self.of_variable(pointer.variable))
            }
        };
        let known = match (instruction.result, instruction.target) {
            (Some(result), _) => &mut self.values[result.0 as usize],
            (None, Some(pointer)) if self.function.storage(instruction) == Some(Storage::Local) => {
                &mut self.variables[pointer.variable.0 as usize]
            }
            _ => return,
        };
        self.has_changed |= differs && !*known;
        *known |= differs;
    }
}
