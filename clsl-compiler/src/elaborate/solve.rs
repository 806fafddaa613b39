//! What waits until every use of a value has been seen: two kinds of constraint, a preference, and two checks.

use super::Elaborator;
use crate::check::Fault;
use crate::infer::{Class, Var};
use crate::tree::{Literal, OriginId, Value};
use crate::types::integer_range;
use crate::{ErrorKind, Form};
use clsl_ir::Scalar;
use clsl_ir::{float_bits, float_value};

#[derive(Clone, Copy)]
pub enum Constraint {
    /// Rounding gives an integer's own type, and of a float `:int`.
    Rounding { operand: Var, result: Var },
    /// A power is an integer, or a float of its base's type.
    Power { base: Var, power: Var },
}

#[derive(Default)]
pub struct Pending {
    constraints: Vec<(Constraint, OriginId)>,
    doubles: Vec<Var>,
    literals: Vec<(Value, OriginId)>,
    negations: Vec<(Value, OriginId)>,
}

impl Elaborator<'_, '_> {
    fn latest_origin(&self) -> OriginId {
        OriginId(self.body.origins.len() as u32 - 1)
    }

    /// For the literal just made.
    pub(super) fn check_fit_later(&mut self, value: Value) {
        // Every number type holds these.
        if !matches!(self.notes(value).literal, Some(Literal::Integer(0..=127) | Literal::Bool(_)))
        {
            self.pending.literals.push((value, self.latest_origin()));
        }
    }

    /// For the negation just made.
    pub(super) fn check_sign_later(&mut self, value: Value) {
        self.pending.negations.push((value, self.latest_origin()));
    }

    /// Makes `var` a `:double` if it turns out to be a float that no use gives a type.
    pub(super) fn prefer_double_later(&mut self, var: Var) {
        self.pending.doubles.push(var);
    }

    pub(super) fn allow_any_sign(&mut self, count: Value) {
        self.pending.negations.pop_if(|(value, _)| *value == count);
    }

    /// Whether an integer literal of `var`'s type is too large for an `:int64`.
    pub(super) fn exceeds_int64(&self, var: Var) -> bool {
        let is_huge = |value: Value| matches!(self.notes(value).literal, Some(Literal::Integer(number)) if number > i64::MAX.into());
        self.pending.literals.iter().any(|(value, _)| {
            is_huge(*value) && self.body.types.are_one(self.body.number(*value).0, var)
        })
    }

    pub(super) fn constrain(&mut self, constraint: Constraint, form: &Form) -> Option<()> {
        let (origin, errors) = (self.origin(form), self.errors);
        if !self.try_constraint(constraint, origin) {
            self.pending.constraints.push((constraint, origin));
        }
        (self.errors == errors).then_some(())
    }

    /// Whether enough is known to be done with it.
    fn try_constraint(&mut self, constraint: Constraint, origin: OriginId) -> bool {
        let types = &mut self.body.types;
        let is_in = |var, class| types.class(var).is_within(class);
        let (holds, subject, other) = match constraint {
            Constraint::Rounding { operand, result } if is_in(operand, Class::FLOATS) => {
                (types.unify(result, Scalar::Int.into()), Scalar::Int.into(), result)
            }
            Constraint::Rounding { operand, result }
                if is_in(operand, Class::INTEGERS)
                    || !types.class(result).contains(Scalar::Int) =>
            {
                (types.unify(operand, result), operand, result)
            }
            Constraint::Power { base, power } if is_in(power, Class::FLOATS) => {
                (types.unify(base, power), power, base)
            }
            Constraint::Power { power, .. } if is_in(power, Class::INTEGERS) => return true,
            _ => return false,
        };
        if !holds {
            let (subject, other) = (types.scalar(subject).name(), types.scalar(other).name());
            let form = self.body.origin(origin).form.brief();
            let message = match constraint {
                Constraint::Rounding { .. } => format!(
                    "{form} gives :{subject}, and is used as :{other}. Nothing converts by itself: write ({other} ...)."
                ),
                Constraint::Power { .. } => format!(
                    "the power {form} is :{subject}, so EXPT's base must be too, and it is :{other}. Convert one of them."
                ),
            };
            self.report(Fault::new(ErrorKind::Type, origin, message));
        }
        true
    }

    /// Settles all that is pending. What is still open then takes its default.
    pub(super) fn solve(&mut self) {
        let Pending { mut constraints, doubles, literals, negations } =
            std::mem::take(&mut self.pending);
        loop {
            let before = constraints.len();
            constraints.retain(|(constraint, origin)| !self.try_constraint(*constraint, *origin));
            if constraints.len() == before {
                break;
            }
            // A chain of them may be settled from either end.
            constraints.reverse();
        }
        for (constraint, origin) in constraints {
            let (Constraint::Rounding { operand: open, .. }
            | Constraint::Power { power: open, .. }) = constraint;
            self.body.types.restrict(open, Class::INTEGERS);
            self.try_constraint(constraint, origin);
        }
        for var in doubles {
            if self.body.types.class(var).is_within(Class::FLOATS) {
                self.body.types.restrict(var, Class::of(&[Scalar::Double]));
            }
        }
        // After a mistake, a literal may be open only because its use was refused.
        let is_settled = |this: &Self, value: Value| {
            (this.errors == 0 && !this.is_sketch)
                || this.body.types.class(this.body.number(value).0).is_single()
        };
        let literals: Vec<_> =
            literals.into_iter().filter(|(value, _)| is_settled(self, *value)).collect();
        for (value, origin) in literals {
            self.check_fit(value, origin);
        }
        for (value, origin) in negations {
            if self.body.scalar(value).is_unsigned() {
                let (form, ty) =
                    (self.body.origin(origin).form.brief(), self.body.scalar(value).name());
                let message = format!(
                    "{form} negates a :{ty}, which has no negative values. Convert it to a signed type first, or write (- 0 X) to wrap."
                );
                self.report(Fault::new(ErrorKind::Type, origin, message));
            }
        }
    }

    fn check_fit(&mut self, value: Value, origin: OriginId) {
        let scalar = self.body.scalar(value);
        let is_finite =
            |number: f64| float_value(float_bits(number, scalar.bits()), scalar.bits()).is_finite();
        let (fits, range) = match self.notes(value).literal {
            Some(Literal::Integer(number)) if !scalar.is_float() => {
                let (least, greatest) = integer_range(scalar);
                (
                    (least..=greatest).contains(&number),
                    format!(", which holds {least} to {greatest}"),
                )
            }
            Some(Literal::Integer(number)) => (is_finite(number as f64), String::new()),
            Some(Literal::Float(number)) => (is_finite(number.double), String::new()),
            _ => return,
        };
        if !fits {
            let is_open = !self.body.types.class(self.body.number(value).0).is_single();
            let advice = if is_open {
                "Nothing else gives it a type: state one that holds it, as (UINT ...), (INT64 ...) and (DOUBLE ...) do."
            } else if matches!(self.notes(value).literal, Some(Literal::Integer(..0)))
                && scalar.is_unsigned()
            {
                "It takes that type from its use: subtract a positive number, or convert what it is used with."
            } else {
                "It takes that type from its use: convert what it is used with."
            };
            let message = format!(
                "{} does not fit in :{}{range}. {advice}",
                self.body.origin(origin).form.brief(),
                scalar.name()
            );
            self.report(Fault::new(ErrorKind::Literal, origin, message));
        }
    }
}
