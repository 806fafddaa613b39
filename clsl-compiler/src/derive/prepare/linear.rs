//! Checks the forms of a `with-derivative`. Only what is in proportion to the changes can be run backward.

use crate::builtins::{Effect, Primitive};
use crate::derive::code::{Maker, is_float};
use crate::tree::{
    Body, Literal, LocalId, OriginId, Root, Statement, TreeOp, ValueId, WriteSource,
    each_instruction,
};
use std::collections::BTreeSet;

/// `is_outer` tells the variables that are not the rule's own.
pub fn check_rule(
    m: &mut Maker,
    statements: &[Statement],
    changes: &[LocalId],
    rule: OriginId,
    is_outer: &dyn Fn(Root) -> bool,
) {
    let mut roots = BTreeSet::from_iter(changes.iter().copied().map(Root::Local));
    let (mut values, mut fault) = (BTreeSet::<ValueId>::new(), None);
    loop {
        let before = roots.len() + values.len();
        each_instruction(statements, &mut |instruction| {
            let op = &instruction.op;
            let has_effect = op.written().is_some_and(|place| is_outer(place.root))
                || matches!(op, TreeOp::Primitive { row, .. } if !matches!(row.behaviour.effect, Effect::None));
            if has_effect {
                let why = "has an effect, and the forms of a WITH-DERIVATIVE run only as a derivative needs them. Move it outside";
                fault.get_or_insert((instruction.origin, why));
            }
            let is_read = op.read().is_some_and(|place| roots.contains(&place.root));
            let changing = Vec::from_iter(op.operands().iter().map(|it| values.contains(it)));
            if !is_read && !changing.contains(&true) {
                return;
            }
            match op {
                TreeOp::Primitive { row, .. } if !is_linear(row, &changing) => {
                    let why = "is not in proportion to the changes, as a derivative must be. Only add them, choose among them, and multiply or divide them by what does not change";
                    fault.get_or_insert((instruction.origin, why));
                }
                TreeOp::Write { place, source, .. }
                    if is_read || !matches!(source, WriteSource::Place(_)) =>
                {
                    roots.insert(place.root);
                }
                _ => values.extend(instruction.results.iter().filter(|it| is_float(m.body, **it))),
            }
        });
        if before == roots.len() + values.len() {
            break;
        }
    }
    let why = "is not in proportion to the changes, as a derivative must be. Multiply each term by a change";
    let fault = fault
        .or_else(|| constant_term(m.body, statements, &roots, &values).map(|origin| (origin, why)));
    if let Some((origin, why)) = fault {
        m.refuse(origin, format!("{} {why}.", m.form(origin)));
    }
    super::refuse_exits(m, statements, rule);
}

/// Where a rule gives what would not be zero if the changes were. `roots` and `values` are what
/// changes with those, `others` what might not be zero, and the rule's last write gives its result.
fn constant_term(
    body: &Body,
    statements: &[Statement],
    roots: &BTreeSet<Root>,
    values: &BTreeSet<ValueId>,
) -> Option<OriginId> {
    let (mut others, mut other_roots) = (BTreeSet::<ValueId>::new(), BTreeSet::<Root>::new());
    let (mut own, mut defined, mut result) = (BTreeSet::new(), BTreeSet::new(), None);
    each_instruction(statements, &mut |instruction| {
        defined.extend(instruction.results.iter().copied());
        if let Some(place) = instruction.op.written() {
            own.insert(place.root);
            result = Some(place.root);
        }
    });
    let mut fault = None;
    loop {
        let before = others.len() + other_roots.len();
        each_instruction(statements, &mut |instruction| {
            let op = &instruction.op;
            let is_other = |value: &ValueId| others.contains(value) || !defined.contains(value);
            let reads_other = op.read().is_some_and(|place| {
                other_roots.contains(&place.root)
                    || !(own.contains(&place.root) || roots.contains(&place.root))
            });
            let operands = op.operands();
            let mut floats = operands.iter().filter(|it| is_float(body, **it));
            let has_other = match op {
                TreeOp::Literal(Literal::Integer(0)) => false,
                TreeOp::Literal(Literal::Float(float)) => float.double != 0.0,
                TreeOp::Primitive { row, .. } => match row.name {
                    "*" | "DOT" | "CROSS" | "%MATRIX-PRODUCT" | "%SCALED" => floats.all(is_other),
                    "FMA" => operands[..2].iter().all(is_other) || is_other(&operands[2]),
                    "/" | "REFLECT" => is_other(&operands[0]),
                    "SELECT" => floats.any(is_other),
                    _ if is_linear(row, &[false; 3]) => operands.iter().any(is_other),
                    _ => true,
                },
                TreeOp::Gather(_) | TreeOp::Load { .. } | TreeOp::Write { .. } => {
                    reads_other || floats.any(is_other)
                }
                _ => !instruction.results.iter().any(|it| values.contains(it)),
            };
            let Some(place) = op.written().filter(|_| has_other) else {
                return others.extend(instruction.results.iter().filter(|_| has_other));
            };
            other_roots.insert(place.root);
            if Some(place.root) == result {
                fault.get_or_insert(instruction.origin);
            }
        });
        if before == others.len() + other_roots.len() {
            return fault;
        }
    }
}

/// Whether its result is in proportion to those of its operands that are `changing`.
fn is_linear(row: &Primitive, changing: &[bool]) -> bool {
    match row.name {
        "+" | "-" | "%NEGATE" | "%NUMBER" | "SELECT" | "TRANSPOSE" | "%CONVERTED" => true,
        "FLOAT" | "DOUBLE" | "HALF" | "BFLOAT16" => true,
        "*" | "DOT" | "CROSS" | "%MATRIX-PRODUCT" | "FMA" | "%SCALED" => {
            !(changing[0] && changing[1])
        }
        "/" | "REFLECT" => !changing[1],
        _ => false,
    }
}
