//! Checks the forms of a `with-derivative`. Only what is in proportion to the changes can be run backward.

use crate::builtins::{Effect, Primitive};
use crate::derive::code::{Maker, is_float};
use crate::tree::{
    LocalId, OriginId, Root, Statement, TreeOp, ValueId, WriteSource, each_instruction,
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
    if let Some((origin, why)) = fault {
        m.refuse(origin, format!("{} {why}.", m.form(origin)));
    }
    super::refuse_exits(m, statements, rule);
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
