//! The part of a function that some accesses' indices, and the tests that lead to them, depend on.

use crate::code::*;

/// The longest local array whose elements a trial follows.
const LONGEST_LOCAL: u64 = 32;
const NONE: usize = usize::MAX;

/// A function's nodes, each before those inside it, with what each depends on.
pub struct Graph<'a> {
    pub function: &'a Function,
    pub nodes: Vec<Entry<'a>>,
    /// By value: the node that computes it, if a trial can.
    definitions: Vec<usize>,
    /// By value: the instruction that gives it, if any.
    instructions: Vec<Option<&'a Instruction>>,
    /// By variable: the stores to a local.
    stores: Vec<Vec<usize>>,
    /// By label.
    exits: Vec<Vec<usize>>,
    returns: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub node: &'a Node,
    parent: usize,
    /// The first node that is not inside it.
    pub end: usize,
    pub is_in_loop: bool,
}

impl<'a> Graph<'a> {
    pub fn new(function: &'a Function) -> Graph<'a> {
        let mut graph = Graph {
            function,
            nodes: Vec::new(),
            definitions: vec![NONE; function.values.len()],
            instructions: vec![None; function.values.len()],
            stores: vec![Vec::new(); function.variables.len()],
            exits: vec![Vec::new(); function.labels as usize],
            returns: Vec::new(),
        };
        graph.add(&function.body, NONE, false);
        graph
    }

    fn add(&mut self, nodes: &'a [Node], parent: usize, is_in_loop: bool) {
        for node in nodes {
            let at = self.nodes.len();
            self.nodes.push(Entry { node, parent, end: at + 1, is_in_loop });
            match node {
                Node::Do(instruction) => {
                    self.add_instruction(instruction, at);
                    continue;
                }
                Node::If { then, otherwise, .. } => {
                    self.add(then, at, is_in_loop);
                    self.add(otherwise, at, is_in_loop);
                }
                Node::Block { body, .. } => self.add(body, at, is_in_loop),
                Node::Loop { body, .. } => self.add(body, at, true),
                Node::Exit(label) => self.exits[label.0 as usize].push(at),
                Node::Return => self.returns.push(at),
            }
            self.nodes[at].end = self.nodes.len();
        }
    }

    fn add_instruction(&mut self, instruction: &'a Instruction, at: usize) {
        if let Some(result) = instruction.result {
            self.instructions[result.0 as usize] = Some(instruction);
            if self.can_compute(instruction, result) {
                self.definitions[result.0 as usize] = at;
            }
        } else if let (Op::Store, Some(pointer)) = (instruction.op, &instruction.target)
            && matches!(self.function.variable(pointer.variable).storage, Storage::Local)
        {
            self.stores[pointer.variable.0 as usize].push(at);
        }
    }

    /// Floats are never followed, since devices round them differently.
    fn can_compute(&self, instruction: &Instruction, result: Id) -> bool {
        let ty = self.function.ty(result);
        if matches!(ty.kind, Kind::Float) || ty.width != 1 {
            return false;
        }
        match (instruction.op, &instruction.operands[..], &instruction.target) {
            (Op::Extract(_), &[vector], _) => self.measured_image(vector).is_some(),
            (Op::Select, &[test, a, b], _) => {
                self.may_be_known(test) && (self.may_be_known(a) || self.may_be_known(b))
            }
            (Op::Load, _, Some(pointer)) => {
                let variable = self.function.variable(pointer.variable);
                variable.element.width == 1
                    && match variable.storage {
                        Storage::Local => self.local_length(variable).is_some(),
                        Storage::Table | Storage::Uniforms => true,
                        _ => false,
                    }
            }
            (Op::Elect, ..) => true,
            (op, operands, _) => match op.effect() {
                Effect::Pure => operands.iter().all(|operand| self.may_be_known(*operand)),
                Effect::Given => true,
                _ => false,
            },
        }
    }

    /// Whether some trial could tell the value. If not, it depends on data.
    pub fn may_be_known(&self, id: Id) -> bool {
        let value = self.function.value(id);
        match value.meaning {
            Meaning::Computed => self.definitions[id.0 as usize] != NONE,
            _ => !matches!(value.ty.kind, Kind::Float) && value.ty.width == 1,
        }
    }

    pub fn instruction(&self, id: Id) -> Option<&'a Instruction> {
        self.instructions[id.0 as usize]
    }

    /// The image of which `vector` is the size.
    pub fn measured_image(&self, vector: Id) -> Option<VariableId> {
        let size = self.instruction(vector).filter(|size| size.op == Op::ImageSize)?;
        Some(size.target?.variable)
    }

    /// The elements of a local that a trial follows.
    pub fn local_length(&self, local: &Variable) -> Option<usize> {
        let Some(length) = local.length else { return Some(1) };
        let length = self.function.constant(length).filter(|length| *length <= LONGEST_LOCAL)?;
        Some(length as usize)
    }

    /// The values that say where an access goes: an element and a component, or a texel's
    /// coordinates. One that cannot be told apart is given as the whole vector.
    pub fn indices(&self, access: &Instruction) -> [Option<Id>; 3] {
        match (access.op, &access.target) {
            (Op::ImageLoad | Op::ImageStore, _) => match self.instruction(access.operands[0]) {
                Some(Instruction { op: Op::Construct, operands, .. }) => {
                    [0, 1, 2].map(|axis| operands.get(axis).copied())
                }
                _ => [Some(access.operands[0]), None, None],
            },
            (_, Some(pointer)) => [pointer.element, pointer.component, None],
            (_, None) => [None; 3],
        }
    }

    /// By node, whether it decides if the nodes `roots` run, or where they go.
    pub fn slice(&self, roots: &[usize]) -> Vec<bool> {
        self.closure(
            &mut Work { nodes: [roots, &self.returns].concat(), statics: Vec::new() },
            true,
        )
    }

    /// What `values` are computed from, and the [slice](Self::slice) of `roots` if there are any.
    pub fn sources(&self, values: &[Id], roots: &[usize]) -> Sources<'a> {
        let mut work = Work { nodes: roots.to_vec(), statics: Vec::new() };
        if !roots.is_empty() {
            work.nodes.extend(&self.returns);
        }
        values.iter().for_each(|id| self.need(*id, &mut work));
        let mut sources = Sources::default();
        for (entry, is_kept) in self.nodes.iter().zip(self.closure(&mut work, !roots.is_empty())) {
            let (Node::Do(instruction), true) = (entry.node, is_kept) else { continue };
            sources.operations.push((instruction.op, &instruction.operands));
            if self.function.storage(instruction) == Some(Storage::Uniforms) {
                let word = instruction.target.and_then(|pointer| pointer.element);
                sources.uniform_words.push(word.and_then(|word| self.function.constant(word)));
            }
        }
        sources.add_statics(self.function, work.statics);
        sources
    }

    fn closure(&self, work: &mut Work, follows_control: bool) -> Vec<bool> {
        let mut is_kept = vec![false; self.nodes.len()];
        let mut is_loaded = vec![false; self.stores.len()];
        while let Some(at) = work.nodes.pop() {
            if std::mem::replace(&mut is_kept[at], true) {
                continue;
            }
            let Entry { node, parent, .. } = self.nodes[at];
            if follows_control && parent != NONE {
                work.nodes.push(parent);
            }
            match node {
                Node::Do(instruction) => self.need_inputs(instruction, &mut is_loaded, work),
                Node::If { test, .. } => self.need(*test, work),
                Node::Block { label, .. } | Node::Loop { label, .. } => {
                    work.nodes.extend_from_slice(&self.exits[label.0 as usize])
                }
                Node::Exit(_) | Node::Return => {}
            }
        }
        is_kept
    }

    fn need_inputs(&self, instruction: &Instruction, is_loaded: &mut [bool], work: &mut Work) {
        let Some(Pointer { variable, .. }) = instruction.target else {
            return instruction.each_input(&mut |id| self.need(id, work));
        };
        let at = variable.0 as usize;
        if !matches!(self.function.variable(variable).storage, Storage::Local) {
            let indices = self.indices(instruction);
            return indices.into_iter().flatten().for_each(|id| self.need(id, work));
        }
        instruction.each_input(&mut |id| self.need(id, work));
        if !std::mem::replace(&mut is_loaded[at], true) {
            work.nodes.extend_from_slice(&self.stores[at]);
        }
    }

    fn need(&self, id: Id, work: &mut Work) {
        match self.definitions[id.0 as usize] {
            NONE => work.statics.push(id),
            definition => work.nodes.push(definition),
        }
    }
}

/// The nodes that a slice has still to visit, and the values in it that no node computes.
struct Work {
    nodes: Vec<usize>,
    statics: Vec<Id>,
}

/// What goes into some values, leaving out data.
#[derive(Default)]
pub struct Sources<'a> {
    /// The instructions and the specialized values, with their operands.
    pub operations: Vec<(Op, &'a [Id])>,
    /// The ids of `&constant`s.
    pub constants: Vec<u32>,
    /// The words of the plain uniforms. None stands for any.
    pub uniform_words: Vec<Option<u64>>,
}

impl<'a> Sources<'a> {
    /// Adds what those of `values` that are specialized are made of.
    pub fn add_statics(&mut self, function: &'a Function, mut values: Vec<Id>) {
        let mut is_seen = vec![false; function.values.len()];
        while let Some(id) = values.pop() {
            match &function.value(id).meaning {
                _ if std::mem::replace(&mut is_seen[id.0 as usize], true) => {}
                Meaning::Parameter(constant) => self.constants.push(*constant),
                Meaning::Specialized(op, operands) => {
                    self.operations.push((*op, operands));
                    values.extend(operands);
                }
                Meaning::Constant(_) | Meaning::Computed => {}
            }
        }
    }

    pub fn has(&self, test: fn(Op) -> bool) -> bool {
        self.operations.iter().any(|(op, _)| test(*op))
    }
}
