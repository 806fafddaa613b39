//! The warning `:underflow`: a literal that its type turns into 0.

use super::draft::Draft;
use crate::Warning;
use crate::fault::Fault;
use crate::tree::{Literal, OriginId, ValueId};
use clsl_ir::Scalar;

/// The literals that some float type cannot tell from 0.
#[derive(Default)]
pub struct TinyLiterals(Vec<Tiny>);

struct Tiny {
    value: ValueId,
    origin: OriginId,
    /// The use of the `defconstant` that holds it, which gives it its type.
    used_at: Option<OriginId>,
}

pub fn vanishes(literal: Literal, scalar: Scalar) -> bool {
    let Literal::Float(number) = literal else { return false };
    number.double != 0.0
        && match scalar {
            // Half of the least `:half`, which is a tie that rounds to 0.
            Scalar::Half => number.double.abs() <= 1.0 / f64::from(1 << 25),
            Scalar::Float => number.single == 0.0,
            Scalar::Bfloat16 => half::bf16::from_f32(number.single).to_f32() == 0.0,
            _ => false,
        }
}

impl TinyLiterals {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    /// For the literal just made.
    pub fn note(&mut self, draft: &Draft, literal: Literal, value: ValueId) {
        if vanishes(literal, Scalar::Half) {
            let origin = draft.latest_origin();
            self.0.push(Tiny { value, origin, used_at: None });
        }
    }

    /// After a use of a constant, whose literals are those from `first` on. Where its own
    /// definition has settled their type, the warning is given there.
    pub fn leave_to_use(&mut self, draft: &Draft, first: usize, used_at: OriginId) {
        for tiny in self.0.split_off(first) {
            if !draft.is_settled(tiny.value) {
                self.0.push(Tiny { used_at: Some(used_at), ..tiny });
            }
        }
    }

    pub fn underflows(self, draft: &Draft) -> Vec<Fault> {
        let mut faults = Vec::new();
        // Outside a shader, a type that is still open is left to each use.
        let takes_defaults = draft.signature().stage.is_some();
        for Tiny { value, origin, used_at } in self.0 {
            let (scalar, literal) = (draft.scalar(value), draft.notes(value).literal);
            if !(takes_defaults || draft.is_settled(value))
                || !literal.is_some_and(|literal| vanishes(literal, scalar))
            {
                continue;
            }
            let (least, wider) = match scalar {
                Scalar::Half => ("6e-8", "FLOAT"),
                Scalar::Bfloat16 => ("9.2e-41", "DOUBLE"),
                _ => ("1.4e-45", "DOUBLE"),
            };
            let message = format!(
                "{} becomes 0 as a :{}, which holds nothing between 0 and {least}. \
                 Use a larger number, or compute in :{wider} and convert the result.",
                draft.body().origin(origin).form.brief(),
                scalar.name()
            );
            faults
                .push(Fault { blamed: used_at, ..Fault::new(Warning::Underflow, origin, message) });
        }
        faults
    }
}
