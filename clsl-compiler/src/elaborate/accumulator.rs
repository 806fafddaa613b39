//! The variables of `loop`'s `sum`, `count`, `maximize` and `minimize`.

use super::loop_clauses::{Accumulation, Action, Clauses};
use super::scope::Env;
use super::{Argument, Elaborator, Meaning};
use crate::infer::Class;
use crate::tree::{Literal, Op, Place, Source, Typing};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};

impl Elaborator<'_, '_> {
    /// An accumulator's variable. It takes the shape of what is first added to it, unless it is read before that.
    pub(super) fn accumulator(&mut self, index: usize, name: &Form, shape: Option<Shape>) -> Place {
        if let Some(place) = &self.accumulators[index] {
            return place.clone();
        }
        let ty =
            Type::Number(self.body.types.fresh(Class::NUMBERS), shape.unwrap_or(Shape::SCALAR));
        let place = self.temporary(ty);
        self.claim(&place);
        if let Some(local) = self.local_of(&place) {
            local.typing = Typing::Inferred;
            if let (Some(symbol), None) = (name.symbol(), shape) {
                local.name = symbol.name.clone();
            }
        }
        self.accumulators[index].insert(place).clone()
    }

    pub(super) fn accumulate(
        &mut self,
        kind: Accumulation,
        form: &Form,
        index: usize,
        env: Env,
        whole: &Form,
    ) -> Option<()> {
        let value = match kind {
            Accumulation::Count => {
                let test = self.test(form, env)?;
                let [one, zero] = [1, 0].map(|number| self.literal(Literal::Integer(number), form));
                Argument {
                    form: form.clone(),
                    env,
                    meaning: Meaning::Value(self.primitive("SELECT", &[test, one, zero], form)?),
                }
            }
            _ => self.argument(form, env),
        };
        let Some((_, shape)) = self.data_type(&value.meaning).and_then(|ty| ty.number()) else {
            return self.wrong_type(&value, "LOOP accumulates numbers", "");
        };
        let place = self.accumulator(index, form, Some(shape));
        self.expect(&value, &place.ty, |ty| format!("this clause accumulates into {ty}"))?;
        if form.head() == Some("THE") {
            self.note_stated_type(&Meaning::Place(place.clone()));
        }
        let old =
            Argument { meaning: Meaning::Value(self.load(&place, false, whole)), ..value.clone() };
        let operation = match kind {
            Accumulation::Sum | Accumulation::Count => "+",
            Accumulation::Maximize => "MAX",
            Accumulation::Minimize => "MIN",
        };
        let new = self.apply_named(operation, whole, &[old, value])?;
        self.write(&place, &Meaning::Value(new), false, whole);
        Some(())
    }

    /// Puts each accumulator's first value at statement `start`, now that its type is known.
    pub(super) fn start_accumulators(
        &mut self,
        clauses: &Clauses,
        first: usize,
        (start, was_reachable): (usize, bool),
        form: &Form,
    ) {
        let is_reachable = std::mem::replace(&mut self.is_reachable, was_reachable);
        let statements = self.nested(|this| {
            for index in 0..clauses.accumulators.len() {
                let (Some(place), Some(identity)) = (
                    this.accumulators[first + index].clone(),
                    this.identity(&clauses.actions, index, form),
                ) else {
                    continue;
                };
                let Some((scalar, shape)) = place.ty.number() else { continue };
                let value = this.typed_literal(identity, Type::Number(scalar, Shape::SCALAR), form);
                let source = Source::Value(this.gather(
                    vec![(value, 0); shape.count() as usize],
                    shape,
                    form,
                ));
                this.emit(Op::Write { place, source, initial: true }, Vec::new(), form);
            }
        });
        self.is_reachable = is_reachable;
        self.statements.splice(start..start, statements);
    }

    fn identity(&mut self, actions: &[Action], index: usize, form: &Form) -> Option<Literal> {
        let mut kinds = Vec::new();
        accumulations(actions, index, &mut kinds);
        let is_extreme =
            |kind: &Accumulation| matches!(kind, Accumulation::Maximize | Accumulation::Minimize);
        match kinds[0] {
            first if kinds.iter().any(|kind| *kind != first && (is_extreme(kind) || is_extreme(&first))) => {
                self.error(ErrorKind::Clash, form, "this LOOP accumulates one variable in ways that start from different values. Give each an INTO of its own.")
            }
            Accumulation::Sum | Accumulation::Count => Some(Literal::Integer(0)),
            Accumulation::Maximize => Some(Literal::Least),
            Accumulation::Minimize => Some(Literal::Greatest),
        }
    }
}

fn accumulations(actions: &[Action], index: usize, kinds: &mut Vec<Accumulation>) {
    for action in actions {
        match action {
            Action::Accumulate { kind, into, .. } if *into == index => kinds.push(*kind),
            Action::If { arms, .. } => arms.iter().for_each(|arm| accumulations(arm, index, kinds)),
            _ => {}
        }
    }
}
