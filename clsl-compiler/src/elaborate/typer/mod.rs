//! Operations on evaluated arguments: each is given its types and added to the draft, or refused.
//!
//! Nothing here looks a name up or evaluates a form.

mod apply;
mod data;
mod deep;
mod map;
mod mismatch;
mod rounding;
mod store;
mod tile;

pub use store::{Destination, DestinationKind, base_form};

use super::budget::Budget;
use super::draft::Draft;
use super::meaning::{Argument, Meaning};
use super::solve::{Constraint, Pending};
use super::underflow::TinyLiterals;
use crate::fault::Fault;
use crate::infer::Class;
use crate::report::Reporter;
use crate::tree::{Literal, Place, ValueId};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Form, advice, limits};
use clsl_ir::Scalar;
use mismatch::PART_ADVICE;

/// More axes than any array has use for.
const MOST_AXES: usize = 16;

/// The parts of an elaboration that an operation can touch, borrowed for that one operation.
pub struct Typer<'a, 't> {
    draft: &'t mut Draft,
    reporter: &'t mut Reporter<'a>,
    pending: &'t mut Pending,
    tiny_literals: &'t mut TinyLiterals,
    budget: &'t mut Budget,
}

impl<'a, 't> Typer<'a, 't> {
    pub fn new(
        draft: &'t mut Draft,
        reporter: &'t mut Reporter<'a>,
        pending: &'t mut Pending,
        tiny_literals: &'t mut TinyLiterals,
        budget: &'t mut Budget,
    ) -> Typer<'a, 't> {
        Typer { draft, reporter, pending, tiny_literals, budget }
    }

    pub fn draft(&mut self) -> &mut Draft {
        self.draft
    }

    /// Reports a mistake in `form`, and gives the `None` that its callers pass on.
    pub fn error<T>(
        &mut self,
        kind: ErrorKind,
        form: &Form,
        message: impl Into<String>,
    ) -> Option<T> {
        let fault = Fault::new(kind, self.draft.origin(form), message.into());
        self.reporter.report(self.draft.body(), fault);
        None
    }

    /// Reports a mistake after which nothing more is done, such as a limit passed.
    pub fn give_up<T>(&mut self, kind: ErrorKind, form: &Form, message: String) -> Option<T> {
        self.error::<T>(kind, form, message);
        self.reporter.give_up(self.budget.is_spent(self.draft.instructions()));
        None
    }

    /// Goes one level down, within the limits on depth and size. The budget must then be left again.
    pub fn enter(&mut self, form: &Form) -> Option<()> {
        if self.reporter.has_given_up() {
            return None;
        }
        match self.budget.enter(form, self.draft.instructions()) {
            Ok(()) => Some(()),
            Err(message) => self.give_up(ErrorKind::Limit, form, message),
        }
    }

    fn deeper<T>(&mut self, form: &Form, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.enter(form)?;
        let result = work(self);
        self.budget.leave();
        result
    }

    fn constrain(&mut self, constraint: Constraint, form: &Form) -> Option<()> {
        let Err(fault) = self.pending.constrain(self.draft, constraint, form) else {
            return Some(());
        };
        self.reporter.report(self.draft.body(), fault);
        None
    }

    pub fn typed_literal(&mut self, literal: Literal, ty: Type, form: &Form) -> ValueId {
        let value = self.draft.literal(literal, ty, form);
        self.pending.check_fit_later(self.draft, value);
        self.tiny_literals.note(self.draft, literal, value);
        value
    }

    pub fn literal(&mut self, literal: Literal, form: &Form) -> ValueId {
        let scalar = match literal {
            Literal::Bool(_) => Scalar::Bool.into(),
            Literal::Float(value) if value.is_double => Scalar::Double.into(),
            Literal::Float(_) => self.draft.fresh(Class::FLOATS),
            Literal::Integer(_) | Literal::Least | Literal::Greatest => {
                self.draft.fresh(Class::NUMBERS)
            }
        };
        self.typed_literal(literal, Type::Number(scalar, Shape::SCALAR), form)
    }

    /// As [`settle`](Self::settle), but a sized array is copied too.
    pub fn snapshot(&mut self, meaning: Meaning, form: &Form) -> Meaning {
        match &meaning {
            Meaning::Place(Place { ty: ty @ Type::Array(_), .. }) if !ty.is_unsized() => {
                match self.check_variable_size(ty, form) {
                    Some(()) => Meaning::Place(self.draft.in_temporary(&meaning, ty.clone(), form)),
                    None => Meaning::Unknown,
                }
            }
            _ => self.draft.settle(meaning, form),
        }
    }

    /// The value of an argument that must be a scalar of `class`.
    pub fn scalar(&mut self, argument: &Argument, class: Class, need: &str) -> Option<ValueId> {
        match argument.meaning {
            Meaning::Value(value)
                if self.draft.number(value).1 == Shape::SCALAR
                    && self.draft.restrict(self.draft.number(value).0, class) =>
            {
                Some(value)
            }
            Meaning::Value(value) if self.draft.number(value).1.is_vector() => {
                self.wrong_type(argument, need, PART_ADVICE)
            }
            Meaning::Value(value) if self.draft.scalar(value).is_float() => {
                self.wrong_type(argument, need, " Convert it with FLOOR or (INT ...).")
            }
            _ => self.not_a_number(argument, need),
        }
    }

    /// What an arm of `form` gives, read, with its type.
    pub fn arm_value(&mut self, value: Meaning, form: &Form) -> Option<(Meaning, Type)> {
        match self.draft.data_type(&value) {
            Some(ty) if ty.number().is_some() => Some((self.draft.settle(value, form), ty)),
            Some(ty) if !ty.is_unsized() => {
                self.check_variable_size(&ty, form).map(|()| (value, ty))
            }
            None if matches!(value, Meaning::Unknown) => None,
            _ => {
                let message = format!(
                    "{} would choose {} as the shader runs, but that is settled when it is compiled. Use it inside each arm.",
                    form.opening(),
                    self.draft.describe(&value)
                );
                self.error(ErrorKind::Type, form, message)
            }
        }
    }

    /// `usage` lists the arguments, of which there must be from `least` to `most`.
    pub fn check_count(
        &mut self,
        form: &Form,
        name: &str,
        usage: &str,
        (least, most): (usize, usize),
        given: usize,
    ) -> Option<()> {
        if (least..=most).contains(&given) {
            return Some(());
        }
        let wanted = match (least, most) {
            (0, 0) => "no arguments".into(),
            (1, 1) => "1 argument".into(),
            (1, usize::MAX) => "at least 1 argument".into(),
            (_, usize::MAX) => format!("at least {least} arguments"),
            _ if least == most => format!("{least} arguments"),
            _ => format!("{least} to {most} arguments"),
        };
        let usage = format!("{name} {}", usage.to_uppercase());
        let advice =
            if given > most { advice::forms::for_extra_arguments(name) } else { String::new() };
        self.error(
            ErrorKind::Syntax,
            form,
            format!(
                "{name} takes {wanted}, and {} has {given}. It is written ({}).{advice}",
                form.brief(),
                usage.trim_end()
            ),
        )
    }

    pub fn array_type(&mut self, element: Type, axes: Vec<Length>, form: &Form) -> Option<Type> {
        let inner_axes =
            std::iter::successors(Some(element.clone()), |ty| ty.element().map(|(inner, _)| inner))
                .count();
        if axes.is_empty() || axes.len() + inner_axes > MOST_AXES {
            return self.error(
                ErrorKind::Limit,
                form,
                format!("an array has from 1 to {MOST_AXES} axes, with those of its elements."),
            );
        }
        let ty = Type::array(element, axes);
        self.check_type_size(&ty, form).map(|()| ty)
    }

    fn check_type_size(&mut self, ty: &Type, form: &Form) -> Option<()> {
        if ty.size() > limits::TYPE_BYTES {
            return self.error(
                ErrorKind::Limit,
                form,
                format!("{} takes 4 GiB or more, which no buffer holds.", form.opening()),
            );
        }
        Some(())
    }

    pub fn check_variable_size(&mut self, ty: &Type, form: &Form) -> Option<()> {
        let (count, limit) = (ty.scalar_count(), limits::VARIABLE_SCALARS);
        if count > limit {
            return self.error(ErrorKind::Limit, form, format!("{} needs a variable of {count} numbers, and the limit is {limit}. Keep it in a storage buffer.", form.brief()));
        }
        Some(())
    }
}
