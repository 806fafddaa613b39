//! The body of `main`: the tree of nodes as statements.

use super::expression::{Expression, type_name};
use super::locals;
use super::module::{Dialect, Module};
use super::writer::{Block, Writer};
use crate::code::*;
use crate::program::Program;
use std::collections::{BTreeMap, BTreeSet};

/// How deep branches and loops may nest. Of the 127 levels that there are, `main` and a
/// compare-and-swap's loop take theirs, and Chromium counts a statement and its braces as two.
fn deepest(dialect: Dialect) -> usize {
    match dialect {
        Dialect::Naga => 125,
        Dialect::Standard => 61,
    }
}

/// The module of `function`, which is `program`'s after a [`Target`](super::Target)'s passes.
pub fn write(
    function: &Function,
    program: &Program,
    dialect: Dialect,
    block: Block,
) -> Result<Module, String> {
    let mut writer = Writer::new(function, program, block);
    writer.name_globals();
    let leave = if writer.outputs().is_empty() { "return;" } else { "return stageOutputs;" };
    let declarations = locals::declarations(function);
    let mut body = Body { writer, declarations, count: 0, leave, deepest: deepest(dialect) };
    body.sequence(&function.body, &[])?;
    if leave != "return;" && function.body.last() != Some(&Node::Return) {
        body.writer.line(leave);
    }
    Ok(body.writer.module(dialect))
}

struct Body<'a> {
    writer: Writer<'a>,
    declarations: BTreeMap<usize, Vec<VariableId>>,
    /// How many nodes have been met.
    count: usize,
    /// The statement that ends the shader.
    leave: &'static str,
    deepest: usize,
}

impl Body<'_> {
    /// `zeros` are locals that were declared just before, and so need no store of zero here.
    fn sequence(&mut self, nodes: &[Node], zeros: &[VariableId]) -> Result<(), String> {
        let deepest = self.deepest;
        if self.writer.depth > deepest + 1 {
            return Err(format!(
                "its branches and loops nest over {deepest} deep, which WGSL forbids"
            ));
        }
        // A value with one use can wait for it, if that is in this sequence.
        let mut near = BTreeSet::new();
        for node in nodes {
            match node {
                Node::Do(instruction) => instruction.each_input(&mut |id| _ = near.insert(id)),
                Node::If { test, .. } => _ = near.insert(*test),
                _ => {}
            }
        }
        let is_idle = self.only_zeroes(nodes, zeros);
        for node in nodes {
            let declared = self.declarations.remove(&self.count).unwrap_or_default();
            self.count += 1;
            if !is_idle {
                self.node(node, &declared, &near)?;
            }
        }
        Ok(())
    }

    fn only_zeroes(&self, nodes: &[Node], zeros: &[VariableId]) -> bool {
        nodes.iter().all(|node| {
            matches!(node, Node::Do(Instruction { op: Op::Store, target: Some(pointer), operands, .. })
                if zeros.contains(&pointer.variable)
                    && self.writer.known(operands[0]) == Some(0)
                    && pointer.element.is_none())
        })
    }

    fn node(
        &mut self,
        node: &Node,
        declared: &[VariableId],
        near: &BTreeSet<Id>,
    ) -> Result<(), String> {
        if let (
            Node::Do(Instruction { op: Op::Store, target: Some(pointer), operands, .. }),
            [local],
        ) = (node, declared)
            && *pointer == Pointer::from(*local)
        {
            let value = self.writer.take_as(operands[0], false);
            self.declare(*local, Some(value));
            return Ok(());
        }
        declared.iter().for_each(|local| self.declare(*local, None));
        match node {
            Node::Do(instruction) => self
                .instruction(instruction, instruction.result.is_some_and(|id| near.contains(&id))),
            Node::If { test, then, otherwise } => {
                let test = self.writer.take(*test);
                self.settle_for(node);
                self.branch(test, [then, otherwise], declared)?;
            }
            Node::Loop { label, body, .. } => {
                self.settle_for(node);
                self.writer.line("loop {");
                // WGSL refuses a loop with no way out.
                if !can_leave(body, *label) {
                    self.writer.line("    if false { break; }");
                }
                self.nested(body, &[])?;
                self.writer.line("}");
            }
            Node::Exit(_) => self.writer.line("break;"),
            Node::Return => self.writer.line(self.leave),
            Node::Block { .. } => unreachable!("a pass has made each block a loop"),
        }
        Ok(())
    }

    fn declare(&mut self, local: VariableId, value: Option<Expression>) {
        let writer = &mut self.writer;
        let variable = writer.function.variable(local);
        let name = writer.names.fresh(writer.source.variables[local.0 as usize]);
        let value = value.unwrap_or_else(|| Expression::literal(variable.element, 0, false));
        writer.line(&match writer.array_length(variable) {
            Some(length) => {
                format!("var {name}: array<{}, {length}>;", type_name(variable.element, false))
            }
            None => format!("var {name} = {};", value.text),
        });
        writer.variables[local.0 as usize] = name;
    }

    fn branch(
        &mut self,
        test: Expression,
        [then, otherwise]: [&[Node]; 2],
        zeros: &[VariableId],
    ) -> Result<(), String> {
        let [has_then, has_else] = [then, otherwise].map(|arm| !self.only_zeroes(arm, zeros));
        let test = if has_then { test } else { test.unary("!") };
        self.writer.line(&format!("if {} {{", test.text));
        self.nested(then, zeros)?;
        if has_then && has_else {
            self.writer.line("} else {");
        }
        self.nested(otherwise, zeros)?;
        self.writer.line("}");
        Ok(())
    }

    fn nested(&mut self, nodes: &[Node], zeros: &[VariableId]) -> Result<(), String> {
        self.writer.depth += 1;
        self.sequence(nodes, zeros)?;
        self.writer.depth -= 1;
        Ok(())
    }

    /// Names the waiting values that a branch or a loop could change.
    fn settle_for(&mut self, node: &Node) {
        if self.writer.readers.is_empty() {
            return;
        }
        let (mut written, mut waits) = (BTreeSet::new(), false);
        each_instruction(std::slice::from_ref(node), &mut |Instruction { op, target, .. }| {
            waits |= op.effect() == Effect::Orders;
            if op.effect() == Effect::Writes {
                written.extend(target.map(|pointer| pointer.variable));
            }
        });
        self.writer.settle(&|variable| written.contains(&variable));
        if waits {
            self.writer.settle_for_barrier();
        }
    }

    fn instruction(&mut self, instruction: &Instruction, is_near: bool) {
        let (writer, Instruction { op, operands, .. }) = (&mut self.writer, instruction);
        match (instruction.target, instruction.result, op.effect()) {
            (Some(pointer), ..) => writer.access(instruction, pointer, is_near),
            (_, Some(id), Effect::Pure) => {
                let value = writer.pure(*op, operands, writer.function.ty(id));
                writer.define(id, value, is_near);
            }
            (_, Some(id), Effect::Meets) => {
                let value = writer.collective(*op, operands);
                writer.bind(id, value);
            }
            (_, Some(id), _) => {
                let value = writer.given(*op);
                writer.define(id, value, is_near);
            }
            (_, None, _) => {
                writer.settle_for_barrier();
                statements(*op).into_iter().for_each(|statement| writer.line(statement));
            }
        }
    }
}

/// What an operation with no target and no result is.
fn statements(op: Op) -> Vec<&'static str> {
    match op {
        Op::Barrier(_) => vec!["workgroupBarrier();"],
        Op::Fence(_, memory, _) => {
            let all =
                [(Memory::BUFFERS, "storageBarrier();"), (Memory::IMAGES, "textureBarrier();")];
            all.into_iter()
                .filter(|(kind, _)| memory.contains(*kind))
                .map(|(_, text)| text)
                .collect()
        }
        Op::Discard => vec!["discard;"],
        _ => unreachable!("a pass has replaced `{op}`"),
    }
}

fn can_leave(body: &[Node], label: Label) -> bool {
    let mut is_found = false;
    each_node(body, &mut |node| is_found |= *node == Node::Exit(label) || *node == Node::Return);
    is_found
}
