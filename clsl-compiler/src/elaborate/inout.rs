//! The arguments after `&inout`, which are the caller's places.

use super::meaning::{Closure, Env};
use super::typer::DestinationKind;
use super::{Argument, Elaborator, Meaning};
use crate::builtins::{Effect, Gives};
use crate::tree::{Literal, Place, Statement, Step, TreeOp, ValueId, each_instruction};
use crate::{ErrorKind, Form};

impl Elaborator<'_, '_> {
    /// The arguments of a function that has such parameters. No two are one place.
    pub(super) fn lending_arguments(
        &mut self,
        closure: &Closure,
        forms: &[Form],
        env: Env,
    ) -> Vec<Argument> {
        let (start, lent) = (self.draft.position(), closure.lent());
        let mut arguments = Vec::from_iter(forms.iter().enumerate().map(|(index, form)| {
            if !lent.contains(&index) {
                return self.argument(form, env);
            }
            Argument {
                form: form.clone(),
                env,
                meaning: self.lend(form, env).unwrap_or(Meaning::Unknown),
            }
        }));
        for second in lent.start..lent.end.min(arguments.len()) {
            let values = Sameness(self.draft.since(start));
            let own = places(&arguments[second].meaning);
            let overlaps = |other: &&Argument| {
                places(&other.meaning).iter().any(|a| own.iter().any(|b| values.overlap(a, b)))
            };
            if let Some(first) = arguments[..second].iter().find(overlaps) {
                let message = format!(
                    "{} and {} pass one place to {} twice, so a change through one name would change the other. Pass a copy, made with LET, for one of them.",
                    first.form.brief(),
                    forms[second].brief(),
                    closure.name()
                );
                self.error::<()>(ErrorKind::Clash, &forms[second], message);
                arguments[second].meaning = Meaning::Unknown;
            }
        }
        arguments
    }

    fn lend(&mut self, form: &Form, env: Env) -> Option<Meaning> {
        let (place, components) = match self.target(form, env)?.kind {
            DestinationKind::Place(place) => (place, None),
            DestinationKind::Swizzle(place, components) => (place, Some(components)),
            DestinationKind::Byte(..) => {
                let message =
                    "a byte cannot be passed for a parameter after &INOUT. Pass the whole integer.";
                return self.error(ErrorKind::Syntax, form, message);
            }
        };
        self.typer().check_writable(&place, form)?;
        Some(components.map_or(Meaning::Place(place.clone()), |it| Meaning::Swizzle(place, it)))
    }

    /// What such a `parameter` names. A built-in that calls a function gives it only values.
    pub(super) fn lent_place(
        &mut self,
        closure: &Closure,
        parameter: &Form,
        argument: Argument,
    ) -> Meaning {
        match &argument.meaning {
            Meaning::Place(place) if !self.draft.is_temporary(place) => argument.meaning,
            Meaning::Swizzle(..) | Meaning::Unknown => argument.meaning,
            _ => {
                let message = format!(
                    "{parameter} follows &INOUT, but here {} is given a value, and no place. Have it return the new value.",
                    closure.name()
                );
                self.error(ErrorKind::Syntax, &argument.form, message).unwrap_or(Meaning::Unknown)
            }
        }
    }
}

/// What a function reaches through an argument. A struct that passes by value is a copy of its own.
fn places(meaning: &Meaning) -> Vec<Place> {
    match meaning {
        Meaning::Place(place) => vec![place.clone()],
        Meaning::Swizzle(place, components) => {
            components.iter().map(|it| place.component(*it)).collect()
        }
        _ => Vec::new(),
    }
}

/// Tells which values are surely equal, among those that these statements make.
struct Sameness<'a>(&'a [Statement]);

impl Sameness<'_> {
    /// Whether one place surely is the other, or holds it.
    fn overlap(&self, a: &Place, b: &Place) -> bool {
        let is_same = |(a, b): (&Step, &Step)| match (*a, *b) {
            (Step::Field(a), Step::Field(b)) | (Step::Fixed(a), Step::Fixed(b)) => a == b,
            (Step::Field(_) | Step::Fixed(_), _) => false,
            _ => {
                std::mem::discriminant(a) == std::mem::discriminant(b)
                    && a.values().zip(b.values()).all(|(a, b)| self.are_equal(a, b, 0))
            }
        };
        a.root == b.root && a.path.iter().zip(&b.path).all(is_same)
    }

    fn maker(&self, value: ValueId) -> Option<(&TreeOp, usize)> {
        self.0.iter().find_map(|statement| {
            let Statement::Do(instruction) = statement else { return None };
            Some((&instruction.op, instruction.results.iter().position(|it| *it == value)?))
        })
    }

    fn is_changed(&self, place: &Place) -> bool {
        let mut is_changed = false;
        each_instruction(self.0, &mut |instruction| {
            is_changed |= instruction.op.written().is_some_and(|other| other.root == place.root)
        });
        is_changed
    }

    fn are_equal(&self, a: ValueId, b: ValueId, depth: usize) -> bool {
        /// Longer sums than this are taken to differ, which bounds the work.
        const DEEPEST: usize = 8;
        let (Some((first, result)), Some((second, other))) = (self.maker(a), self.maker(b)) else {
            return a == b;
        };
        let is_alike = match (first, second) {
            (TreeOp::Literal(Literal::Integer(a)), TreeOp::Literal(Literal::Integer(b))) => a == b,
            (TreeOp::Constant(a), TreeOp::Constant(b)) => a == b,
            (TreeOp::Length(a), TreeOp::Length(b)) => a == b,
            (TreeOp::Gather(a), TreeOp::Gather(b)) => {
                a.iter().map(|it| it.1).eq(b.iter().map(|it| it.1))
            }
            (TreeOp::Load { place: a, .. }, TreeOp::Load { place: b, .. }) => {
                return a.path.len() == b.path.len() && !self.is_changed(a) && self.overlap(a, b);
            }
            (TreeOp::Primitive { row: a, .. }, TreeOp::Primitive { row: b, .. }) => {
                a.name == b.name
                    && a.behaviour.effect == Effect::None
                    && a.behaviour.gives != Gives::Texel
            }
            _ => false,
        };
        let mut operands = first.operands().into_iter().zip(second.operands());
        is_alike
            && result == other
            && depth < DEEPEST
            && operands.all(|(a, b)| self.are_equal(a, b, depth + 1))
    }
}
