//! Copies code within a function, with new values and labels.

use super::*;
use std::collections::BTreeMap;

/// What stands for each value, variable and label in one copy. Any other stands for itself.
#[derive(Clone, Default)]
pub struct Renaming {
    pub values: BTreeMap<Id, Id>,
    pub variables: BTreeMap<VariableId, VariableId>,
    pub labels: BTreeMap<Label, Label>,
}

impl Renaming {
    pub fn value(&self, id: Id) -> Id {
        self.values.get(&id).copied().unwrap_or(id)
    }

    pub fn label(&self, label: Label) -> Label {
        self.labels.get(&label).copied().unwrap_or(label)
    }

    pub fn instruction(&mut self, b: &mut Builder, original: &Instruction) -> Instruction {
        let mut copy = original.clone();
        copy.map_inputs(&mut |id| self.value(id));
        if let Some(Pointer { variable, .. }) = &mut copy.target {
            *variable = self.variables.get(variable).copied().unwrap_or(*variable);
        }
        if let Some(result) = &mut copy.result {
            let new = b.new_result(b.ty(*result));
            self.values.insert(std::mem::replace(result, new), new);
        }
        copy
    }

    pub fn node(&mut self, b: &mut Builder, original: &Node) -> Node {
        match original {
            Node::Do(instruction) => Node::Do(self.instruction(b, instruction)),
            Node::If { test, then, otherwise } => Node::If {
                test: self.value(*test),
                then: self.nodes(b, then),
                otherwise: self.nodes(b, otherwise),
            },
            Node::Block { label, body } | Node::Loop { label, body, .. } => {
                let new = b.label();
                self.labels.insert(*label, new);
                original.with_body(new, self.nodes(b, body))
            }
            Node::Exit(label) => Node::Exit(self.label(*label)),
            Node::Return => Node::Return,
        }
    }

    pub fn nodes(&mut self, b: &mut Builder, originals: &[Node]) -> Vec<Node> {
        originals.iter().map(|original| self.node(b, original)).collect()
    }
}
