//! The variables of `loop`'s `sum`, `count`, `maximize` and `minimize`.

use super::draft::Point;
use super::loop_clauses::{Accumulation, Action, Clauses};
use super::meaning::Env;
use super::scope::Accumulator;
use super::{Argument, Elaborator, Meaning};
use crate::tree::{Literal, Place, TreeOp, WriteSource};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};

impl Elaborator<'_, '_> {
    /// An accumulator's variable. It takes the shape of what is first added to it, unless it is read before that.
    pub(super) fn accumulator(
        &mut self,
        slot: &Accumulator,
        name: &Form,
        shape: Option<Shape>,
    ) -> Place {
        let make = || {
            let place = self.draft.open_local(shape.unwrap_or(Shape::SCALAR));
            if shape.is_none() {
                self.draft.name_local(&place, name);
            }
            place
        };
        slot.get_or_init(make).clone()
    }

    pub(super) fn accumulate(
        &mut self,
        kind: Accumulation,
        form: &Form,
        slot: &Accumulator,
        env: Env,
        whole: &Form,
    ) -> Option<()> {
        let value = match kind {
            Accumulation::Count => {
                let test = self.test(form, env)?;
                let [one, zero] =
                    [1, 0].map(|number| self.typer().literal(Literal::Integer(number), form));
                Argument {
                    form: form.clone(),
                    env,
                    meaning: Meaning::Value(self.typer().primitive(
                        "SELECT",
                        &[test, one, zero],
                        form,
                    )?),
                }
            }
            _ => self.argument(form, env),
        };
        let Some((_, shape)) = self.draft.data_type(&value.meaning).and_then(|ty| ty.number())
        else {
            return self.typer().wrong_type(&value, "LOOP accumulates numbers", "");
        };
        let place = self.accumulator(slot, form, Some(shape));
        self.typer()
            .expect(&value, &place.ty, |ty| format!("this clause accumulates into {ty}"))?;
        if form.head() == Some("THE") {
            self.draft.note_stated_type(&Meaning::Place(place.clone()));
        }
        let old = Argument {
            meaning: Meaning::Value(self.draft.load(&place, false, whole)),
            ..value.clone()
        };
        let operation = match kind {
            Accumulation::Sum | Accumulation::Count => "+",
            Accumulation::Maximize => "MAX",
            Accumulation::Minimize => "MIN",
        };
        let new = self.typer().apply_named(operation, whole, &[old, value])?;
        self.draft.write(&place, &Meaning::Value(new), false, whole);
        Some(())
    }

    /// Puts each accumulator's first value at `start`, now that its type is known.
    pub(super) fn start_accumulators(
        &mut self,
        clauses: &Clauses,
        slots: &[Accumulator],
        start: Point,
        form: &Form,
    ) {
        let enclosing = self.draft.begin_at(start);
        for (index, slot) in slots.iter().enumerate() {
            let (Some(place), Some(identity)) =
                (slot.get().cloned(), self.identity(&clauses.actions, index, form))
            else {
                continue;
            };
            let Some((scalar, shape)) = place.ty.number() else { continue };
            let value =
                self.typer().typed_literal(identity, Type::Number(scalar, Shape::SCALAR), form);
            let source = WriteSource::Value(self.draft.gather(
                vec![(value, 0); shape.count() as usize],
                shape,
                form,
            ));
            self.draft.emit(TreeOp::Write { place, source, initial: true }, Vec::new(), form);
        }
        self.draft.end_at(enclosing, start);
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
