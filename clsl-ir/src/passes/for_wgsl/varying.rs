//! Which values WGSL must take to differ between the invocations of a workgroup.
//!
//! It finds at least those that WGSL's own analysis does, since it judges a local by all its stores.

use super::flow::always_leaves;
use crate::code::*;

pub struct Varying {
    values: Vec<bool>,
    pub has_divergent_subgroup_barrier: bool,
}

impl Varying {
    /// `trusted` says of each branch, in source order, whether to take its test as uniform.
    pub fn of(function: &Function, trusted: &[bool]) -> Varying {
        let is_varying = |variable: &Variable| {
            !matches!(
                variable.storage,
                Storage::Local
                    | Storage::Buffer(_)
                    | Storage::Uniforms
                    | Storage::UniformBlock
                    | Storage::PushedBlock
            )
        };
        let mut variables = Vec::from_iter(function.variables.iter().map(is_varying));
        let mut written = Vec::new();
        each_instruction(&function.body, &mut |instruction| {
            written.extend(function.storage(instruction).filter(|storage| {
                let is_written = instruction.op.effect() == Effect::Writes;
                is_written && matches!(storage, Storage::Buffer(_)) && !written.contains(storage)
            }));
        });
        for (variable, is_varying) in function.variables.iter().zip(&mut variables) {
            *is_varying |= written.contains(&variable.storage);
        }
        let mut survey = Survey {
            found: Varying {
                values: vec![false; function.values.len()],
                has_divergent_subgroup_barrier: false,
            },
            variables,
            loops: vec![false; function.labels as usize],
            trusted,
            branches: 0,
            has_changed: true,
        };
        while std::mem::take(&mut survey.has_changed) {
            survey.branches = 0;
            survey.sequence(&function.body, false);
        }
        survey.found
    }

    pub fn contains(&self, id: Id) -> bool {
        self.values[id.0 as usize]
    }
}

struct Survey<'a> {
    found: Varying,
    variables: Vec<bool>,
    /// For each label, whether only some invocations may go round it again.
    loops: Vec<bool>,
    trusted: &'a [bool],
    /// How many branches this round has met.
    branches: usize,
    has_changed: bool,
}

impl Survey<'_> {
    /// Gives where only some invocations may leave `nodes` for: a label, or with none the end.
    fn sequence(&mut self, nodes: &[Node], mut is_divergent: bool) -> Vec<Option<Label>> {
        let mut exits = Vec::new();
        for node in nodes {
            match node {
                Node::Do(instruction) => self.instruction(instruction, is_divergent),
                Node::If { test, then, otherwise } => {
                    let is_trusted = self.trusted.get(self.branches) == Some(&true);
                    self.branches += 1;
                    let diverges = is_divergent || (!is_trusted && self.found.contains(*test));
                    exits.extend(self.sequence(then, diverges));
                    exits.extend(self.sequence(otherwise, diverges));
                }
                Node::Block { label, body } | Node::Loop { label, body, .. } => {
                    let was_divergent = self.loops[label.0 as usize];
                    let inner = self.sequence(body, is_divergent || was_divergent);
                    let repeats = matches!(node, Node::Loop { .. }) && !always_leaves(body);
                    if repeats && !was_divergent && !inner.is_empty() {
                        (self.loops[label.0 as usize], self.has_changed) = (true, true);
                    }
                    exits.extend(inner.into_iter().filter(|exit| *exit != Some(*label)));
                }
                Node::Exit(label) => exits.extend(is_divergent.then_some(Some(*label))),
                Node::Return => exits.extend(is_divergent.then_some(None)),
            }
            is_divergent |= !exits.is_empty();
        }
        exits
    }

    fn instruction(&mut self, instruction: &Instruction, is_divergent: bool) {
        use Op::*;
        let mut varies = is_divergent;
        instruction.each_input(&mut |id| varies |= self.found.contains(id));
        let variable =
            instruction.target.map(|pointer| &mut self.variables[pointer.variable.0 as usize]);
        match (instruction.op, variable) {
            (Barrier(Scope::Subgroup), _) => {
                self.found.has_divergent_subgroup_barrier |= is_divergent
            }
            (Store, Some(is_varying)) => {
                self.has_changed |= varies && !*is_varying;
                *is_varying |= varies;
            }
            (Load, Some(is_varying)) => varies |= *is_varying,
            (
                WorkgroupId(_)
                | WorkgroupCount(_)
                | InvocationCount(_)
                | BufferLength(_)
                | BufferStart(_)
                | HasReader
                | HeaderWord(_)
                | LaunchWorkgroupId(_)
                | LaunchWorkgroupCount(_)
                | SubgroupSize
                | SubgroupCount
                | BoundLength
                | ImageSize
                | TextureLevels
                | UniformLoad,
                _,
            ) => {}
            (op, _) => varies |= op.effect() != Effect::Pure,
        }
        if let Some(id) = instruction.result {
            self.found.values[id.0 as usize] = varies;
        }
    }
}
