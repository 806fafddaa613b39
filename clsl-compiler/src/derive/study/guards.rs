//! Which products in a derivative must give 0 for a factor of 0, though the other be a NaN.
//!
//! That costs a choice. So it is done only where a branch or a choice may drop the result, or where
//! finite inputs can give a slope that is not finite.

use super::activity::{Activity, Carrier, reach};
use crate::builtins::Derivative;
use crate::derive::code::{Cell, Maker, Node, cells, each_instruction, escaping};
use crate::tree::{Literal, Root, TreeInstruction, TreeOp, ValueId};
use std::collections::{BTreeMap, BTreeSet};

pub struct Guards {
    wild: BTreeSet<Carrier>,
    dropped: BTreeSet<Carrier>,
}

impl Guards {
    pub fn of(m: &Maker, nodes: &[Node], activity: &Activity) -> Guards {
        let (mut flows, mut wild) = (Vec::new(), Vec::new());
        each_instruction(nodes, &mut |instruction| {
            let (op, results) =
                (&instruction.op, instruction.results.iter().copied().map(Carrier::Value));
            let [read, written] = [op.read(), op.written()]
                .map(|place| place.into_iter().flat_map(|it| cells(m.body, it)).map(Carrier::Cell));
            let to = Vec::from_iter(results.clone().chain(written));
            let floats = op.operands().into_iter().filter(|it| m.body.scalar(*it).is_float());
            for from in floats.map(Carrier::Value).chain(read) {
                flows.extend(to.iter().map(|to| (from, *to)));
            }
            wild.extend(results.filter(|_| may_be_infinite(m, instruction)));
        });
        let mut choices =
            Choices { m, activity, contexts: BTreeMap::new(), count: 0, dropped: Vec::new() };
        choices.walk(nodes, 0);
        let is_output = |carrier: &Carrier| {
            matches!(carrier, Carrier::Cell(Cell { root: Root::Buffer(_), .. }))
        };
        let backward =
            activity.flows.iter().filter(|flow| !is_output(&flow.1)).map(|(from, to)| (*to, *from));
        Guards { wild: reach(flows.into_iter(), wild), dropped: reach(backward, choices.dropped) }
    }

    /// For a derivative that goes with the code.
    pub fn forward(&self, result: ValueId) -> bool {
        self.wild.contains(&Carrier::Value(result))
    }

    pub fn backward(&self, result: ValueId) -> bool {
        self.forward(result) || self.dropped.contains(&Carrier::Value(result))
    }
}

/// Whether its result or a slope may be no finite number, though its operands are.
fn may_be_infinite(m: &Maker, instruction: &TreeInstruction) -> bool {
    match &instruction.op {
        TreeOp::Literal(Literal::Least | Literal::Greatest) => true,
        TreeOp::Primitive { row, operands, .. } => match row.derivative {
            Derivative::Steep(Some(index), _) => sign(m, operands[index], 0) < Sign::Positive,
            Derivative::Slopes(_)
            | Derivative::Picks(_)
            | Derivative::LikeProduct
            | Derivative::LikeTranspose => false,
            _ => true,
        },
        _ => false,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    Any,
    NotNegative,
    Positive,
}

fn sign(m: &Maker, value: ValueId, depth: usize) -> Sign {
    const DEEPEST: usize = 6;
    let of = |operand: ValueId| sign(m, operand, depth + 1);
    match (m.literal_of(value), m.call_of(value).filter(|_| depth < DEEPEST)) {
        (Some(Literal::Integer(1..)), _) => Sign::Positive,
        // Even a :half holds its square.
        (Some(Literal::Float(number)), _) if number.double >= 1e-2 => Sign::Positive,
        (Some(Literal::Float(number)), _)
            if number.double >= 1e-12 && m.body.scalar(value).size() >= 4 =>
        {
            Sign::Positive
        }
        (_, Some(("*" | "DOT", &[a, b]))) if a == b => of(a).max(Sign::NotNegative),
        (_, Some(("ABS" | "NORM" | "EXP", _))) => Sign::NotNegative,
        (_, Some(("+", &[a, b]))) => {
            let signs = [of(a), of(b)];
            if signs.contains(&Sign::Any) { Sign::Any } else { signs[0].max(signs[1]) }
        }
        (_, Some(("1+", &[a]))) if of(a) > Sign::Any => Sign::Positive,
        (_, Some(("MAX", &[a, b]))) => of(a).max(of(b)),
        (_, Some(("SQRT", &[a]))) => of(a),
        _ => Sign::Any,
    }
}

/// Finds what is made in one context and used in another, or is chosen among. A context is code
/// that all runs if any of it does.
struct Choices<'m, 'a> {
    m: &'m Maker<'a>,
    activity: &'m Activity,
    contexts: BTreeMap<Carrier, usize>,
    count: usize,
    dropped: Vec<Carrier>,
}

impl Choices<'_, '_> {
    fn walk(&mut self, nodes: &[Node], mut context: usize) {
        for node in nodes {
            if let Node::Do(instruction) = node {
                self.instruction(instruction, context);
                continue;
            }
            for list in node.inside() {
                let own =
                    if matches!(node, Node::If { .. }) { self.new_context() } else { context };
                self.walk(list, own);
            }
            if !escaping(std::slice::from_ref(node)).is_empty() {
                context = self.new_context();
            }
        }
    }

    fn new_context(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    fn instruction(&mut self, instruction: &TreeInstruction, context: usize) {
        if !self.activity.touches(self.m.body, instruction) {
            return;
        }
        let op = &instruction.op;
        let operands = op.operands().into_iter().map(Carrier::Value);
        if let TreeOp::Primitive { row, .. } = op
            && (row.name == "%SCALED"
                || !matches!(row.derivative, Derivative::Slopes(_) | Derivative::Steep(..)))
        {
            self.dropped.extend(operands.clone());
        }
        let places =
            op.read().into_iter().chain(op.written()).flat_map(|place| cells(self.m.body, place));
        let results = instruction.results.iter().copied().map(Carrier::Value);
        for carrier in operands.chain(results).chain(places.map(Carrier::Cell)) {
            if *self.contexts.entry(carrier).or_insert(context) != context {
                self.dropped.push(carrier);
            }
        }
    }
}
