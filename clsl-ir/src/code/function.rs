//! A shader's code: its values, its variables and the tree of its instructions.
//!
//! A value never changes, and is seen from its instruction to the end of the sequence that holds
//! it. What changes, or leaves an arm or a loop, is kept in a variable.

use super::op::Op;
use super::ty::Ty;
use nanoserde::{DeBin, SerBin};
use std::collections::BTreeMap;

/// An index into [`Function::values`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);
/// An index into [`Function::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub u32);
/// Names a block or a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// A whole shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub values: Vec<Value>,
    pub variables: Vec<Variable>,
    pub body: Vec<Node>,
    /// Constant or specialized. A vertex or fragment shader's is all ones.
    pub workgroup_size: [Id; 3],
    /// The most copies of one body that `&constant`s ask a driver to unroll, a specialized value.
    pub unrolled_turns: Option<Id>,
    /// Every label is below this.
    pub labels: u32,
    /// The variables that range marks name, as the source spells them.
    pub names: Vec<String>,
    /// What the source calls some computed values, for a writer of text.
    pub value_names: BTreeMap<Id, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: Ty,
    pub meaning: Meaning,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// These bits, zero-extended.
    Constant(u64),
    /// The specialization constant with this id.
    Parameter(u32),
    /// An operation on earlier constants and parameters, done when the pipeline is built.
    Specialized(Op, Vec<Id>),
    /// The result of an instruction.
    Computed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub storage: Storage,
    pub element: Ty,
    /// A constant or specialized count of elements, unless it is one value or has the length of
    /// what is bound.
    pub length: Option<Id>,
    /// Empty for a temporary.
    pub name: String,
    /// The bits of each element of a [`Storage::Table`].
    pub contents: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Storage {
    /// One for each invocation. It is stored before it is loaded.
    Local,
    /// An array of scalars that is only read.
    Table,
    /// One for each workgroup. It starts at zero until a pass writes those zeros. One with no name is
    /// a pass's own, and is stored before it is loaded.
    Shared,
    /// One view of the buffer at a binding.
    Buffer(u32),
    /// The image or texture at a binding.
    Image(u32),
    /// The words of the plain uniforms. A pass on inputs replaces it by one of the next two.
    Uniforms,
    UniformBlock,
    PushedBlock,
    /// The stage's input at a location.
    Input(u32),
    Output(u32),
    Position,
    PointSize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Do(Instruction),
    If {
        test: Id,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
    Block {
        label: Label,
        body: Vec<Node>,
    },
    /// Goes round until an exit from it, or from something around it.
    Loop {
        label: Label,
        body: Vec<Node>,
        unroll: bool,
        site: Option<u32>,
    },
    /// Goes on after the block or loop.
    Exit(Label),
    Return,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<Id>,
    /// What it accesses.
    pub target: Option<Pointer>,
    pub operands: Vec<Id>,
    /// Whether it must not be fused with another.
    pub precise: bool,
    /// An index into the program's sites, if a report could name the instruction.
    pub site: Option<u32>,
}

/// A variable, an element of one, or a component of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub variable: VariableId,
    pub element: Option<Id>,
    pub component: Option<Id>,
}

impl Function {
    pub fn value(&self, id: Id) -> &Value {
        &self.values[id.0 as usize]
    }

    pub fn ty(&self, id: Id) -> Ty {
        self.value(id).ty
    }

    /// The bits of `id`, if it is a constant.
    pub fn constant(&self, id: Id) -> Option<u64> {
        if let Meaning::Constant(bits) = self.value(id).meaning { Some(bits) } else { None }
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0 as usize]
    }

    /// Where the variable that `instruction` accesses is kept.
    pub fn storage(&self, instruction: &Instruction) -> Option<Storage> {
        Some(self.variable(instruction.target?.variable).storage)
    }

    /// Whether `test` holds for some instruction.
    pub fn any(&self, mut test: impl FnMut(&Instruction) -> bool) -> bool {
        let mut is_found = false;
        each_instruction(&self.body, &mut |instruction| is_found = is_found || test(instruction));
        is_found
    }

    /// For each value, how many instructions and branches use it, counting each mention.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut uses = vec![0; self.values.len()];
        each_node(&self.body, &mut |node| match node {
            Node::Do(instruction) => instruction.each_input(&mut |id| uses[id.0 as usize] += 1),
            Node::If { test, .. } => uses[test.0 as usize] += 1,
            _ => {}
        });
        uses
    }

    /// For each variable, whether an instruction names it.
    pub fn used_variables(&self) -> Vec<bool> {
        let mut is_used = vec![false; self.variables.len()];
        each_instruction(&self.body, &mut |instruction| {
            if let Some(pointer) = &instruction.target {
                is_used[pointer.variable.0 as usize] = true;
            }
        });
        is_used
    }
}

/// Visits every node, each before those inside it.
pub fn each_node<'a>(nodes: &'a [Node], visit: &mut dyn FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        match node {
            Node::If { then, otherwise, .. } => {
                each_node(then, visit);
                each_node(otherwise, visit);
            }
            Node::Block { body, .. } | Node::Loop { body, .. } => each_node(body, visit),
            Node::Do(_) | Node::Exit(_) | Node::Return => {}
        }
    }
}

/// As [`each_node`], to change them.
pub fn each_node_mut(nodes: &mut [Node], visit: &mut dyn FnMut(&mut Node)) {
    for node in nodes {
        visit(node);
        match node {
            Node::If { then, otherwise, .. } => {
                each_node_mut(then, visit);
                each_node_mut(otherwise, visit);
            }
            Node::Block { body, .. } | Node::Loop { body, .. } => each_node_mut(body, visit),
            Node::Do(_) | Node::Exit(_) | Node::Return => {}
        }
    }
}

/// Visits every instruction, in source order.
pub fn each_instruction<'a>(nodes: &'a [Node], visit: &mut dyn FnMut(&'a Instruction)) {
    each_node(nodes, &mut |node| {
        if let Node::Do(instruction) = node {
            visit(instruction);
        }
    });
}

impl Node {
    /// This loop, or else a block, with another label and body.
    pub fn with_body(&self, label: Label, body: Vec<Node>) -> Node {
        match *self {
            Node::Loop { unroll, site, .. } => Node::Loop { label, body, unroll, site },
            _ => Node::Block { label, body },
        }
    }
}

impl Variable {
    /// A variable that is no table.
    pub fn new(storage: Storage, element: Ty, length: Option<Id>, name: &str) -> Variable {
        Variable { storage, element, length, name: name.into(), contents: Vec::new() }
    }

    /// The type of what `pointer`, which is into this variable, points to.
    pub fn pointee(&self, pointer: Pointer) -> Ty {
        if pointer.component.is_some() { self.element.with_width(1) } else { self.element }
    }
}

impl From<VariableId> for Pointer {
    fn from(variable: VariableId) -> Pointer {
        Pointer { variable, element: None, component: None }
    }
}

impl VariableId {
    pub fn at(self, element: Id) -> Pointer {
        Pointer { variable: self, element: Some(element), component: None }
    }
}

impl Instruction {
    pub fn new(op: Op, result: Option<Id>, target: Option<Pointer>, operands: Vec<Id>) -> Self {
        Instruction { op, result, target, operands, precise: false, site: None }
    }

    /// Visits each value that it uses.
    pub fn each_input(&self, visit: &mut dyn FnMut(Id)) {
        if let Some(pointer) = &self.target {
            if let Some(id) = pointer.element {
                visit(id);
            }
            if let Some(id) = pointer.component {
                visit(id);
            }
        }
        for id in &self.operands {
            visit(*id);
        }
    }

    /// Replaces each value that it uses.
    pub fn map_inputs(&mut self, replace: &mut dyn FnMut(Id) -> Id) {
        if let Some(pointer) = &mut self.target {
            if let Some(id) = &mut pointer.element {
                *id = replace(*id);
            }
            if let Some(id) = &mut pointer.component {
                *id = replace(*id);
            }
        }
        for id in &mut self.operands {
            *id = replace(*id);
        }
    }
}
