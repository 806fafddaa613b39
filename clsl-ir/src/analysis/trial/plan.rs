//! A slice of a function, as steps on registers.

use super::registers::{NOTHING_KNOWN, Register, ZERO};
use super::slice::Graph;
use crate::code::*;

pub struct Plan<'a> {
    pub function: &'a Function,
    pub steps: Vec<Step>,
    pub accesses: Vec<Access<'a>>,
    /// The registers that hold constant and specialized values.
    pub statics: Vec<(Register, Id)>,
    pub registers: usize,
    pub reads_uniforms: bool,
}

/// An instruction that reaches a watched variable.
pub struct Access<'a> {
    pub instruction: &'a Instruction,
    pub variable: VariableId,
    /// Its place among the graph's nodes.
    pub node: usize,
    /// As [`Graph::indices`], with zero for those that it lacks.
    pub indices: [Register; 3],
}

pub enum Step {
    Compute {
        operation: Operation,
        result: Register,
        operands: [Register; 3],
    },
    Given {
        op: Op,
        result: Register,
    },
    Uniform {
        result: Register,
        word: Register,
    },
    Table {
        result: Register,
        table: VariableId,
        index: Register,
    },
    Load {
        result: Register,
        local: Local,
        index: Register,
    },
    Store {
        local: Local,
        index: Register,
        value: Register,
    },
    /// An index into [`Plan::accesses`].
    Access(usize),
    Signal(Signal),
    If {
        test: Register,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    Block(Vec<Step>),
    Loop(Vec<Step>),
    /// Leaves the block or loop that has this many around it. The function is the outermost.
    Exit(usize),
}

/// A register for each element of a local.
#[derive(Clone, Copy)]
pub struct Local {
    pub first: Register,
    pub length: usize,
}

/// What may order accesses.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    /// A fence that lets a later barrier order this memory.
    Release(Memory),
    Barrier(Scope),
    /// An atomic by which the invocation may wait for another, or learn of its accesses.
    Hear,
}

impl<'a> Plan<'a> {
    /// Plans the accesses to the variables that are `watched`, and all that may order them. Only
    /// those that are `heard` can be flags.
    pub fn new(graph: &Graph<'a>, watched: &[bool], heard: &[bool]) -> Plan<'a> {
        let function = graph.function;
        let mut planner = Planner {
            graph,
            watched,
            heard,
            has_fence: function.any(|instruction| matches!(instruction.op, Op::Fence(..))),
            is_kept: Vec::new(),
            at: 0,
            values: vec![NOTHING_KNOWN; function.values.len()],
            locals: vec![None; function.variables.len()],
            labels: Vec::new(),
            plan: Plan {
                function,
                steps: Vec::new(),
                accesses: Vec::new(),
                statics: Vec::new(),
                registers: ZERO + 1,
                reads_uniforms: false,
            },
        };
        let mut roots = Vec::new();
        for (at, entry) in graph.nodes.iter().enumerate() {
            if let Node::Do(instruction) = entry.node
                && (planner.is_watched(instruction)
                    || planner.signal(instruction, entry.is_in_loop).is_some())
            {
                roots.push(at);
            }
        }
        planner.is_kept = graph.slice(&roots);
        planner.plan.steps = planner.sequence(&function.body);
        planner.plan
    }
}

struct Planner<'a, 'b> {
    graph: &'b Graph<'a>,
    watched: &'b [bool],
    heard: &'b [bool],
    has_fence: bool,
    is_kept: Vec<bool>,
    /// The next node of the graph.
    at: usize,
    values: Vec<Register>,
    locals: Vec<Option<Local>>,
    /// Those of the blocks and loops around the next node.
    labels: Vec<Label>,
    plan: Plan<'a>,
}

impl<'a> Planner<'a, '_> {
    fn is_watched(&self, instruction: &Instruction) -> bool {
        let Some(pointer) = &instruction.target else { return false };
        self.watched[pointer.variable.0 as usize] && instruction.op.effect() != Effect::Given
    }

    fn signal(&self, instruction: &Instruction, is_in_loop: bool) -> Option<Signal> {
        let order = match instruction.op {
            Op::Barrier(scope) => return Some(Signal::Barrier(scope)),
            Op::Fence(_, memory, order) => {
                return order.releases().then_some(Signal::Release(memory));
            }
            Op::AtomicStore(_) => return None,
            op => op.atomic_order()?,
        };
        let may_spin = is_in_loop && !matches!(instruction.op, Op::Atomic(..));
        let is_heard = self.heard[instruction.target?.variable.0 as usize];
        (is_heard && (order.acquires() || self.has_fence || may_spin)).then_some(Signal::Hear)
    }

    fn sequence(&mut self, nodes: &'a [Node]) -> Vec<Step> {
        let mut steps = Vec::new();
        for node in nodes {
            let entry = self.graph.nodes[self.at];
            if !self.is_kept[self.at] {
                self.at = entry.end;
                continue;
            }
            self.at += 1;
            match node {
                Node::Do(instruction) => {
                    let signal = self.signal(instruction, entry.is_in_loop).map(Step::Signal);
                    let step = self.instruction(instruction);
                    // An atomic that acquires is itself ordered after what it hears of.
                    let acquires = instruction.op.atomic_order().is_some_and(Order::acquires);
                    let (first, second) = if acquires { (signal, step) } else { (step, signal) };
                    steps.extend(first);
                    steps.extend(second);
                }
                Node::If { test, then, otherwise } => {
                    let (test, then) = (self.register(*test), self.sequence(then));
                    steps.push(Step::If { test, then, otherwise: self.sequence(otherwise) });
                }
                Node::Block { label, body } => steps.push(Step::Block(self.inside(*label, body))),
                Node::Loop { label, body, .. } => steps.push(Step::Loop(self.inside(*label, body))),
                Node::Exit(label) => {
                    let outer = self.labels.iter().position(|outer| outer == label);
                    steps.push(Step::Exit(outer.map_or(0, |outer| outer + 1)));
                }
                Node::Return => steps.push(Step::Exit(0)),
            }
        }
        steps
    }

    fn inside(&mut self, label: Label, body: &'a [Node]) -> Vec<Step> {
        self.labels.push(label);
        let steps = self.sequence(body);
        self.labels.pop();
        steps
    }

    fn instruction(&mut self, instruction: &'a Instruction) -> Option<Step> {
        let (function, op) = (self.graph.function, instruction.op);
        if let Some(pointer) = instruction.target
            && op.effect() != Effect::Given
        {
            return self.memory(instruction, pointer);
        }
        let id = instruction.result?;
        let result = self.define(id);
        Some(match (op, &instruction.operands[..]) {
            (Op::Extract(_), _) => Step::Given { op: Op::ImageSize, result },
            (_, []) | (Op::Elect, _) => Step::Given { op, result },
            (_, inputs @ [first, ..]) => {
                let (from, to) = (function.ty(*first).bits, function.ty(id).bits);
                let mut operands = [ZERO; 3];
                for (operand, input) in operands.iter_mut().zip(inputs) {
                    *operand = self.register(*input);
                }
                Step::Compute { operation: Operation { op, from, to }, result, operands }
            }
        })
    }

    fn memory(&mut self, instruction: &'a Instruction, pointer: Pointer) -> Option<Step> {
        let variable = pointer.variable;
        let indices = self.graph.indices(instruction);
        let indices = indices.map(|index| index.map_or(ZERO, |index| self.register(index)));
        if self.is_watched(instruction) {
            self.plan.accesses.push(Access { instruction, variable, node: self.at - 1, indices });
            return Some(Step::Access(self.plan.accesses.len() - 1));
        }
        let index = indices[0];
        Some(match (self.graph.function.variable(variable).storage, instruction.result) {
            (Storage::Local, None) => {
                let value = self.register(instruction.operands[0]);
                Step::Store { local: self.local(variable)?, index, value }
            }
            (Storage::Local, Some(id)) => {
                Step::Load { local: self.local(variable)?, result: self.define(id), index }
            }
            (Storage::Table, Some(id)) => {
                Step::Table { result: self.define(id), table: variable, index }
            }
            (Storage::Uniforms, Some(id)) => {
                self.plan.reads_uniforms = true;
                Step::Uniform { result: self.define(id), word: index }
            }
            _ => return None,
        })
    }

    fn local(&mut self, variable: VariableId) -> Option<Local> {
        let local = &mut self.locals[variable.0 as usize];
        if local.is_none() {
            let length = self.graph.local_length(self.graph.function.variable(variable))?;
            *local = Some(Local { first: self.plan.registers, length });
            self.plan.registers += length;
        }
        *local
    }

    fn define(&mut self, id: Id) -> Register {
        self.values[id.0 as usize] = self.plan.registers;
        self.plan.registers += 1;
        self.plan.registers - 1
    }

    fn register(&mut self, id: Id) -> Register {
        let register = self.values[id.0 as usize];
        if register != NOTHING_KNOWN
            || matches!(self.graph.function.value(id).meaning, Meaning::Computed)
            || !self.graph.may_be_known(id)
        {
            return register;
        }
        let register = self.define(id);
        self.plan.statics.push((register, id));
        register
    }
}
