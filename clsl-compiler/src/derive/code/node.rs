//! The typed tree, with loops that count their own turns.

use crate::builtins::{self, Effect, Gives, Needs, Primitive};
use crate::tree::{
    BlockId, Body, OriginId, Place, PrintoutPart, Step, TreeInstruction, TreeOp, ValueId,
    WriteSource,
};
use crate::types::Length;

/// Copies of one piece of code share their values and labels, until they are exported.
#[derive(Clone)]
pub enum Node {
    Do(TreeInstruction),
    If { test: ValueId, then: Vec<Node>, otherwise: Vec<Node>, origin: OriginId },
    Block { label: BlockId, body: Vec<Node> },
    Loop(Loop),
    Exit(BlockId, OriginId),
}

#[derive(Clone)]
pub struct Loop {
    /// The number of the turn, a `:uint` from 0.
    pub turn: ValueId,
    /// The turns that it has if nothing exits. With none, only an exit ends it.
    pub count: Option<ValueId>,
    /// A step of one of its counters, which is 0 only if it has one turn.
    pub stride: Option<ValueId>,
    /// Whether the last turn comes first.
    pub is_backward: bool,
    /// Only a loop whose count is known once the pipeline is built.
    pub is_unrolled: bool,
    pub body: Vec<Node>,
    pub origin: OriginId,
}

impl Loop {
    pub fn new(
        turn: ValueId,
        count: Option<ValueId>,
        is_unrolled: bool,
        body: Vec<Node>,
        origin: OriginId,
    ) -> Loop {
        Loop { turn, count, stride: None, is_backward: false, is_unrolled, body, origin }
    }

    pub fn with_body(&self, body: Vec<Node>) -> Loop {
        Loop { body, ..*self }
    }
}

impl Node {
    /// The sequences that it holds.
    pub fn inside(&self) -> impl Iterator<Item = &Vec<Node>> {
        let lists = match self {
            Node::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Node::Block { body, .. } | Node::Loop(Loop { body, .. }) => [Some(body), None],
            Node::Do(_) | Node::Exit(..) => [None, None],
        };
        lists.into_iter().flatten()
    }

    pub fn inside_mut(&mut self) -> impl Iterator<Item = &mut Vec<Node>> {
        let lists = match self {
            Node::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Node::Block { body, .. } | Node::Loop(Loop { body, .. }) => [Some(body), None],
            Node::Do(_) | Node::Exit(..) => [None, None],
        };
        lists.into_iter().flatten()
    }

    /// The values that it uses itself, apart from what it holds.
    pub fn own_uses(&self, body: &Body) -> Vec<ValueId> {
        match self {
            Node::Do(instruction) => uses(body, &instruction.op),
            Node::If { test, .. } => vec![*test],
            Node::Loop(repeat) => repeat.count.into_iter().collect(),
            Node::Block { .. } | Node::Exit(..) => Vec::new(),
        }
    }
}

/// Visits every node, each before those inside it.
pub fn each_node<'a>(nodes: &'a [Node], visit: &mut dyn FnMut(&'a Node)) {
    for node in nodes {
        visit(node);
        node.inside().for_each(|list| each_node(list, visit));
    }
}

pub fn each_instruction<'a>(nodes: &'a [Node], visit: &mut dyn FnMut(&'a TreeInstruction)) {
    each_node(nodes, &mut |node| {
        if let Node::Do(instruction) = node {
            visit(instruction);
        }
    });
}

/// Its operands, with what it prints or assumes.
pub fn uses(body: &Body, op: &TreeOp) -> Vec<ValueId> {
    let message = match op {
        TreeOp::Report(message) => message,
        TreeOp::Assume(test) => return vec![*test],
        _ => return op.operands(),
    };
    let value = |part: &PrintoutPart| match part {
        PrintoutPart::Value(value, _) => Some(*value),
        PrintoutPart::Text(_) => None,
    };
    body.messages[*message as usize].parts.iter().filter_map(value).collect()
}

/// Replaces each value that `op` uses. One that prints gets a new message.
pub fn map_values(body: &mut Body, op: &mut TreeOp, replace: &mut dyn FnMut(ValueId) -> ValueId) {
    fn in_place(place: &mut Place) -> impl Iterator<Item = &mut ValueId> {
        let steps = place.path.iter_mut().flat_map(|step| match step {
            Step::Index { index, .. } | Step::Window { index, .. } => [Some(index), None],
            Step::Part { start, length } => [Some(start), Some(length)],
            Step::Field(_) | Step::Fixed(_) => [None, None],
        });
        steps.flatten()
    }
    let mut change = |value: &mut ValueId| *value = replace(*value);
    match op {
        TreeOp::Length(Length::Value(value)) | TreeOp::Assume(value) => change(value),
        TreeOp::Literal(_) | TreeOp::Constant(_) | TreeOp::Length(_) | TreeOp::Input(_) => {}
        TreeOp::Output(operands) | TreeOp::Primitive { operands, .. } => {
            operands.iter_mut().for_each(change)
        }
        TreeOp::Gather(parts) => parts.iter_mut().for_each(|(value, _)| change(value)),
        TreeOp::Load { place, .. } => in_place(place).for_each(change),
        TreeOp::Write { place, source, .. } => {
            match source {
                WriteSource::Value(value) | WriteSource::Fill(Some(value)) => change(value),
                WriteSource::Place(from) => in_place(from).for_each(&mut change),
                WriteSource::Fill(None) => {}
            }
            in_place(place).for_each(change)
        }
        TreeOp::UniformCopy { to, from } => in_place(to).chain(in_place(from)).for_each(change),
        TreeOp::Atomic { place, operands, .. } => in_place(place).chain(operands).for_each(change),
        TreeOp::Tile { place, operands, .. } => {
            place.iter_mut().flat_map(in_place).chain(operands).for_each(change)
        }
        TreeOp::Report(index) => {
            let mut message = body.messages[*index as usize].clone();
            for part in &mut message.parts {
                if let PrintoutPart::Value(value, _) = part {
                    change(value);
                }
            }
            *index = body.messages.len() as u32;
            body.messages.push(message);
        }
    }
}

/// Whether it gives the same wherever an invocation runs it on the same operands.
pub fn is_pure(op: &TreeOp) -> bool {
    match op {
        TreeOp::Literal(_) | TreeOp::Constant(_) | TreeOp::Length(_) | TreeOp::Gather(_) => true,
        TreeOp::Primitive { row: Primitive { behaviour, .. }, .. } => {
            behaviour.effect == Effect::None
                && behaviour.needs == Needs::Nothing
                && behaviour.gives != Gives::Texel
        }
        _ => false,
    }
}

/// A workgroup's or a subgroup's.
pub fn is_barrier(op: &TreeOp) -> bool {
    matches!(op, TreeOp::Primitive { row, .. }
        if row.behaviour.effect == Effect::Cooperates && row.results.is_empty())
}

/// The widest barrier among `nodes`.
pub fn barrier_in(nodes: &[Node]) -> Option<&TreeInstruction> {
    let mut widest = None;
    each_instruction(nodes, &mut |instruction| {
        let is_of_workgroup = matches!(instruction.op, TreeOp::Primitive { row, .. } if row.behaviour.needs == Needs::Workgroup);
        if is_barrier(&instruction.op) && (is_of_workgroup || widest.is_none()) {
            widest = Some(instruction);
        }
    });
    widest
}

/// The instruction, less any mark that was only for the derivative in hand.
pub fn plain(mut instruction: TreeInstruction) -> TreeInstruction {
    if let TreeOp::Primitive { row, operands, .. } = &mut instruction.op
        && matches!(row.name, "%HOLD" | "%GUIDE")
        && let Some(same) = builtins::find("%NUMBER")
    {
        *row = same;
        operands.truncate(1);
    }
    instruction
}
