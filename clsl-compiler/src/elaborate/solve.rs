//! What waits until every use of a value has been seen: two kinds of constraint, two preferences, and two checks.

use super::draft::{Draft, Surroundings};
use crate::fault::Fault;
use crate::infer::{Class, Var};
use crate::names::ItemId;
use crate::tree::{Literal, OriginId, Place, ValueId};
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
    /// The types of converted tables, each with whether it is to have 64 bits in any case.
    converted: Vec<(Var, bool)>,
    literals: Vec<(ValueId, OriginId)>,
    negations: Vec<(ValueId, OriginId)>,
    pub tables: Vec<TableUse>,
}

/// A use of a `defconstant` that is an array or a struct, which waits for its scalar type.
pub struct TableUse {
    pub item: ItemId,
    pub name: Form,
    pub place: Place,
    pub surroundings: Surroundings,
}

impl Pending {
    /// Takes back what was pending before all of this.
    pub fn put_after(&mut self, earlier: Pending) {
        let later = std::mem::replace(self, earlier);
        self.constraints.extend(later.constraints);
        self.doubles.extend(later.doubles);
        self.converted.extend(later.converted);
        self.literals.extend(later.literals);
        self.negations.extend(later.negations);
        self.tables.extend(later.tables);
    }

    /// For the literal just made.
    pub fn check_fit_later(&mut self, draft: &Draft, value: ValueId) {
        // Every number type holds these.
        if !matches!(draft.notes(value).literal, Some(Literal::Integer(0..=127) | Literal::Bool(_)))
        {
            self.literals.push((value, draft.latest_origin()));
        }
    }

    /// For the negation just made.
    pub fn check_sign_later(&mut self, draft: &Draft, value: ValueId) {
        self.negations.push((value, draft.latest_origin()));
    }

    /// Makes `var` a `:double` if it turns out to be a float that no use gives a type.
    pub fn prefer_double_later(&mut self, var: Var) {
        self.doubles.push(var);
    }

    /// Makes `var` an integer type that holds its literals, if no use gives it a type.
    pub fn make_room_later(&mut self, var: Var, is_widened: bool) {
        self.converted.push((var, is_widened));
    }

    pub fn allow_any_sign(&mut self, count: ValueId) {
        self.negations.pop_if(|(value, _)| *value == count);
    }

    /// Whether an integer literal of `var`'s type is too large for an `:int64`.
    pub fn exceeds_int64(&self, draft: &Draft, var: Var) -> bool {
        exceeds(&self.literals, draft, var, Scalar::Int64)
    }

    /// Applies `constraint` now if enough is known, and else keeps it.
    pub fn constrain(
        &mut self,
        draft: &mut Draft,
        constraint: Constraint,
        form: &Form,
    ) -> Result<(), Fault> {
        let origin = draft.origin(form);
        try_constraint(draft, constraint, origin).unwrap_or_else(|| {
            self.constraints.push((constraint, origin));
            Ok(())
        })
    }

    /// Applies the constraints of which enough is known.
    pub fn settle_constraints(&mut self, draft: &mut Draft) -> Vec<Fault> {
        let (constraints, mut faults) = (&mut self.constraints, Vec::new());
        loop {
            let before = constraints.len();
            constraints.retain(|(constraint, origin)| {
                let Some(outcome) = try_constraint(draft, *constraint, *origin) else {
                    return true;
                };
                faults.extend(outcome.err());
                false
            });
            if constraints.len() == before {
                return faults;
            }
            // A chain of them may be settled from either end.
            constraints.reverse();
        }
    }

    /// Settles every type that is pending. What is still open then takes its default, but its
    /// literals are held to that only if it `takes_defaults`.
    pub fn solve(mut self, draft: &mut Draft, takes_defaults: bool) -> Vec<Fault> {
        let mut faults = self.settle_constraints(draft);
        let Pending { constraints, doubles, converted, literals, negations, .. } = self;
        for (constraint, origin) in constraints {
            let (Constraint::Rounding { operand: open, .. }
            | Constraint::Power { power: open, .. }) = constraint;
            draft.restrict(open, Class::INTEGERS);
            faults.extend(try_constraint(draft, constraint, origin).and_then(Result::err));
        }
        for var in doubles {
            if draft.types().class(var).is_within(Class::FLOATS) {
                draft.restrict(var, Class::of(&[Scalar::Double]));
            }
        }
        for (var, is_widened) in converted {
            let narrow = [Scalar::Int, Scalar::Uint].into_iter().filter(|_| !is_widened);
            let mut scalars = narrow.chain([Scalar::Int64, Scalar::Uint64]);
            let roomy = scalars.find(|scalar| !exceeds(&literals, draft, var, *scalar));
            if let Some(scalar) = roomy.filter(|scalar| *scalar != Scalar::Int) {
                draft.restrict(var, Class::of(&[scalar]));
            }
        }
        let takes_defaults = takes_defaults && faults.is_empty();
        for (value, origin) in literals {
            if takes_defaults || draft.is_settled(value) {
                faults.extend(misfit(draft, value, origin));
            }
        }
        for (value, origin) in negations {
            if draft.scalar(value).is_unsigned() {
                let (form, ty) =
                    (draft.body().origin(origin).form.brief(), draft.scalar(value).name());
                let message = format!(
                    "{form} negates a :{ty}, which has no negative values. Convert it to a signed type first, or write (- 0 X) to wrap."
                );
                faults.push(Fault::new(ErrorKind::Type, origin, message));
            }
        }
        faults
    }
}

/// Whether one of `literals` that has `var`'s type is too large for the integer type `scalar`.
fn exceeds(literals: &[(ValueId, OriginId)], draft: &Draft, var: Var, scalar: Scalar) -> bool {
    let (_, greatest) = integer_range(scalar);
    literals.iter().any(|(value, _)| {
        matches!(draft.notes(*value).literal, Some(Literal::Integer(number)) if number > greatest)
            && draft.types().are_one(draft.number(*value).0, var)
    })
}

/// Whether it holds, if enough is known to be done with it.
fn try_constraint(
    draft: &mut Draft,
    constraint: Constraint,
    origin: OriginId,
) -> Option<Result<(), Fault>> {
    let is_in = |var, class| draft.types().class(var).is_within(class);
    let (holds, subject, other) = match constraint {
        Constraint::Rounding { operand, result } if is_in(operand, Class::FLOATS) => {
            (draft.unify(result, Scalar::Int.into()), Scalar::Int.into(), result)
        }
        Constraint::Rounding { operand, result }
            if is_in(operand, Class::INTEGERS)
                || !draft.types().class(result).contains(Scalar::Int) =>
        {
            (draft.unify(operand, result), operand, result)
        }
        Constraint::Power { base, power } if is_in(power, Class::FLOATS) => {
            (draft.unify(base, power), power, base)
        }
        Constraint::Power { power, .. } if is_in(power, Class::INTEGERS) => return Some(Ok(())),
        _ => return None,
    };
    if !holds {
        let (subject, other) =
            (draft.types().scalar(subject).name(), draft.types().scalar(other).name());
        let form = draft.body().origin(origin).form.brief();
        let message = match constraint {
            Constraint::Rounding { .. } => format!(
                "{form} gives :{subject}, and is used as :{other}. Nothing converts by itself: write ({other} ...)."
            ),
            Constraint::Power { .. } => format!(
                "the power {form} is :{subject}, so EXPT's base must be too, and it is :{other}. Convert one of them."
            ),
        };
        return Some(Err(Fault::new(ErrorKind::Type, origin, message)));
    }
    Some(Ok(()))
}

/// The fault of a literal that its type cannot hold.
fn misfit(draft: &Draft, value: ValueId, origin: OriginId) -> Option<Fault> {
    let scalar = draft.scalar(value);
    let is_finite = |number: f64| match scalar {
        Scalar::Bfloat16 => half::bf16::from_f32(number as f32).is_finite(),
        _ => float_value(float_bits(number, scalar.bits()), scalar.bits()).is_finite(),
    };
    let (fits, range) = match draft.notes(value).literal {
        Some(Literal::Integer(number)) if !scalar.is_float() => {
            let (least, greatest) = integer_range(scalar);
            ((least..=greatest).contains(&number), format!(", which holds {least} to {greatest}"))
        }
        Some(Literal::Integer(number)) => (is_finite(number as f64), String::new()),
        Some(Literal::Float(number)) => (is_finite(number.double), String::new()),
        _ => return None,
    };
    (!fits).then(|| {
            let is_open = !draft.is_settled(value);
            let advice = if is_open {
                "Nothing else gives it a type: state one that holds it, as (UINT ...), (INT64 ...) and (DOUBLE ...) do."
            } else if matches!(draft.notes(value).literal, Some(Literal::Integer(..0)))
                && scalar.is_unsigned()
            {
                "It takes that type from its use: subtract a positive number, or convert what it is used with."
            } else {
                "It takes that type from its use: convert what it is used with."
            };
            let message = format!(
                "{} does not fit in :{}{range}. {advice}",
                draft.body().origin(origin).form.brief(),
                scalar.name()
            );
            Fault::new(ErrorKind::Literal, origin, message) })
}
