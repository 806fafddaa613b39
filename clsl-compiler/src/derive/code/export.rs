//! Nodes back to statements, in which every value and label is made once.

use super::maker::Maker;
use super::node::{Loop, Node, map_values};
use crate::tree::{
    BlockId, ExitKind, Statement, Step, TreeInstruction, TreeOp, Unroll, ValueId, WriteSource,
};
use crate::types::Type;
use clsl_ir::Scalar;
use std::collections::BTreeMap;

pub fn export(m: &mut Maker, nodes: Vec<Node>) -> Vec<Statement> {
    Exporter { m, values: BTreeMap::new(), labels: BTreeMap::new() }.sequence(nodes)
}

/// Its tables give what stands for each in the latest copy.
struct Exporter<'m, 'a> {
    m: &'m mut Maker<'a>,
    values: BTreeMap<ValueId, ValueId>,
    labels: BTreeMap<BlockId, BlockId>,
}

impl Exporter<'_, '_> {
    fn value(&self, value: ValueId) -> ValueId {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn sequence(&mut self, nodes: Vec<Node>) -> Vec<Statement> {
        let mut statements = Vec::new();
        for node in nodes {
            match node {
                Node::Do(instruction) => statements.push(self.instruction(instruction)),
                Node::If { test, then, otherwise, origin } => {
                    let test = self.value(test);
                    let (then, otherwise) = (self.sequence(then), self.sequence(otherwise));
                    statements.push(Statement::If { test, then, otherwise, origin });
                }
                Node::Block { label: old, body } => {
                    let label = self.m.label();
                    self.labels.insert(old, label);
                    statements.push(Statement::Block { label, body: self.sequence(body) });
                }
                Node::Exit(label, origin) => statements.push(Statement::Exit {
                    label: self.labels[&label],
                    kind: ExitKind::Return,
                    origin,
                }),
                Node::Loop(repeat) => self.repetition(repeat, &mut statements),
            }
        }
        statements
    }

    fn instruction(&mut self, mut instruction: TreeInstruction) -> Statement {
        let values = &self.values;
        map_values(self.m.body, &mut instruction.op, &mut |it| {
            values.get(&it).copied().unwrap_or(it)
        });
        for result in &mut instruction.results {
            let copy = self.m.new_value(self.m.ty(*result));
            self.values.insert(std::mem::replace(result, copy), copy);
        }
        let op = &instruction.op;
        for place in op.read().into_iter().chain(op.written()) {
            let Some(local) = place.local() else { continue };
            let is_index = |step: &Step| step.values().next().is_some();
            self.m.body.locals[local.0 as usize].is_indexed |= place.path.iter().any(is_index);
        }
        if let TreeOp::Write { place, initial: false, .. } = op
            && let Some(local) = place.local()
        {
            self.m.body.locals[local.0 as usize].is_assigned = true;
        }
        self.m.define(&instruction);
        Statement::Do(instruction)
    }

    fn made(&mut self, make: impl FnOnce(&mut Maker)) -> Vec<Statement> {
        let nodes = self.m.apart(make);
        self.sequence(nodes)
    }

    /// It has the shape of a `dotimes`, which a derivative around this one knows again.
    fn repetition(&mut self, repeat: Loop, statements: &mut Vec<Statement>) {
        let Loop { turn, count, is_backward, is_unrolled, body, origin, .. } = repeat;
        let (counter, done) = (self.m.local(Type::scalar(Scalar::Uint)), self.m.label());
        (self.m.origin, self.m.modes) = (origin, Default::default());
        let [mut zero, mut one, mut current, mut goes_on] = [turn; 4];
        statements.extend(self.made(|m| {
            (zero, one) = (m.uint(0), m.uint(1));
            m.write(&counter, WriteSource::Value(zero), true);
        }));
        let unroll = count.filter(|_| is_unrolled).map(|count| Unroll {
            counters: counter.local().into_iter().collect(),
            ranges: vec![[zero, count, one].map(|value| self.value(value))],
        });
        let mut inside = self.made(|m| {
            current = m.load(&counter);
            goes_on = count.map_or(current, |count| m.call("<", &[current, count]));
        });
        if count.is_some() {
            let otherwise = vec![Statement::Exit { label: done, kind: ExitKind::LoopEnd, origin }];
            inside.push(Statement::If {
                test: self.value(goes_on),
                then: Vec::new(),
                otherwise,
                origin,
            });
        }
        let mut number = current;
        if let Some(count) = count.filter(|_| is_backward) {
            inside.extend(self.made(|m| {
                let last = m.call("-", &[count, one]);
                number = m.call("-", &[last, current]);
                let is_in_range = m.call("<", &[number, count]);
                m.effect(TreeOp::Assume(is_in_range));
            }));
        }
        self.values.insert(turn, self.value(number));
        inside.extend(self.sequence(body));
        self.m.origin = origin;
        inside.extend(self.made(|m| {
            let next = m.call("+", &[current, one]);
            m.store(&counter, next);
        }));
        let repeat = Statement::Loop { body: inside, unroll, origin };
        statements.push(if count.is_some() {
            Statement::Block { label: done, body: vec![repeat] }
        } else {
            repeat
        });
    }
}
