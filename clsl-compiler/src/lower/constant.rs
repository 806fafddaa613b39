//! Constant expressions: lowered as any code is, and constant if all of it folds away.

use super::Lowerer;
use crate::check::Usage;
use crate::folding::{Evaluated, Marks};
use crate::tree::{Body, Place, Root, Statement, TreeOp, ValueId, each_instruction};
use crate::types::Length;
use crate::{builtins, limits};

/// The compiler's [`Fold`](crate::folding::Fold).
pub fn evaluate(
    body: &Body,
    first: Marks,
    statements: &[Statement],
    result: &Place,
) -> Option<Evaluated> {
    let is_own =
        |place: &Place| matches!(place.root, Root::Local(id) if id.0 as usize >= first.locals);
    let is_own_value = |value: &ValueId| {
        value.0 as usize >= first.values && body.values[value.0 as usize].number().is_some()
    };
    let mut is_closed = is_own(result) && result.ty.scalar_count() <= limits::CONSTANT_SCALARS;
    each_instruction(statements, &mut |instruction| {
        is_closed &= match &instruction.op {
            TreeOp::Literal(_) | TreeOp::Constant(_) | TreeOp::Assume(_) => true,
            TreeOp::Gather(components) => components.iter().all(|(value, _)| is_own_value(value)),
            TreeOp::Length(length) => matches!(length, Length::Fixed(_) | Length::Specialized(_)),
            TreeOp::Primitive { row, operands, .. } => {
                row.behaviour == builtins::PURE && operands.iter().all(is_own_value)
            }
            op @ (TreeOp::Load { .. } | TreeOp::Write { .. }) => {
                op.read().is_none_or(is_own) && op.written().is_none_or(is_own)
            }
            TreeOp::Input(_)
            | TreeOp::Output(_)
            | TreeOp::UniformCopy { .. }
            | TreeOp::Atomic { .. }
            | TreeOp::Tile { .. }
            | TreeOp::Report(_) => false,
        };
    });
    if !is_closed {
        return None;
    }
    let usage = Usage::default();
    let mut lowerer = Lowerer::new(body, &usage, first);
    lowerer.split_limit = limits::CONSTANT_SCALARS;
    lowerer.prepare_tables(statements);
    lowerer.statements(statements);
    if lowerer.b.has_left() {
        return None;
    }
    let (address, mut scalars) = (lowerer.address(result, clsl_ir::Intent::Read), Vec::new());
    lowerer.each_number(&[address], &mut |this, number| scalars.extend(this.read(&number[0])));
    Some(Evaluated { scalars, builder: lowerer.b })
}
