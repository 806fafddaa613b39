//! A conversion of a rounded float, which is not held to the `:int` that the rounding gives.

use super::Typer;
use crate::Form;
use crate::builtins::Slot;
use crate::infer::Class;
use crate::tree::{Statement, TreeOp, ValueId};
use clsl_ir::Scalar::{self, *};

impl Typer<'_, '_> {
    /// `value` as a `to`, if it has just been rounded from floats and `to` reaches past an `:int`.
    pub(super) fn convert_rounded(
        &mut self,
        value: ValueId,
        to: Scalar,
        form: &Form,
    ) -> Option<ValueId> {
        let Some(Statement::Do(last)) = self.draft.statements().last() else { return None };
        let TreeOp::Primitive { row, operands, .. } = &last.op else { return None };
        if row.results.first() != Some(&Slot::Rounded)
            || last.results[0] != value
            || !matches!(to, Uint | Int64 | Uint64 | Float | Double)
            || self.draft.body().stated_values.last() == Some(&value)
        {
            return None;
        }
        let (operands, var) = (operands.clone(), self.draft.number(operands[0]).0);
        if !self.draft.types().class(var).is_within(Class::FLOATS) {
            return None;
        }
        let giving_floats = match row.name.strip_prefix('%') {
            Some(name) => format!("%F{name}"),
            None => format!("F{}", row.name),
        };
        // It keeps its digits, and folds away, so no device needs the type.
        if matches!(operands[..], [only] if self.draft.notes(only).literal.is_some()) {
            self.draft.restrict(var, Class::of(&[Double]));
        }
        let whole = self.primitive(&giving_floats, &operands, form)?;
        let result = self.primitive("%UNSATURATED", &[value, whole], form)?;
        self.draft.restrict(self.draft.number(result).0, Class::of(&[to]));
        Some(result)
    }
}
