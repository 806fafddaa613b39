//! Where the arms of a branch, or the exits from a block, leave their values.

use super::draft::Draft;
use super::meaning::{Meaning, Values};
use super::typer::Typer;
use crate::tree::{BlockId, Place};
use crate::{ErrorKind, Form};
use std::cell::RefCell;

pub struct Join {
    want: usize,
    /// None until an arm has ended; then a local for each value that every arm has given.
    slots: Option<Vec<Place>>,
    is_refused: bool,
}

impl Join {
    /// For a form of which `want` values are used.
    pub fn new(want: usize) -> Join {
        Join { want, slots: None, is_refused: false }
    }

    /// Ends one arm of `form` with `values`.
    pub fn end_arm(&mut self, typer: &mut Typer, values: Values, form: &Form) {
        if !typer.draft().is_reachable() || self.want == 0 {
            return;
        }
        let values = values.and_then(|values| {
            values.into_iter().map(|value| typer.arm_value(value, form)).collect::<Option<Vec<_>>>()
        });
        let Some(values) = values else { return self.is_refused = true };
        let slots = self.slots.get_or_insert_with(|| {
            values.iter().map(|(_, ty)| typer.draft().temporary(ty.clone())).collect()
        });
        slots.truncate(values.len());
        for (slot, (value, ty)) in slots.iter().zip(values) {
            let draft = typer.draft();
            if draft.unify_types(&slot.ty, &ty) {
                draft.write(slot, &value, false, form);
            } else if !std::mem::replace(&mut self.is_refused, true) {
                let [first, second] = [&slot.ty, &ty].map(|ty| draft.types().describe(ty));
                let message = format!(
                    "the value of {} is used, but it has none, because one arm gives {first} and another {second}. Give them one type.",
                    form.opening()
                );
                typer.error::<()>(ErrorKind::NoValue, form, message);
            }
        }
    }

    /// What the form gives, once every arm has ended.
    pub fn values(self) -> Values {
        (!self.is_refused)
            .then(|| self.slots.unwrap_or_default().into_iter().map(Meaning::Place).collect())
    }
}

/// A `block` that `return-from` can name.
pub struct NamedBlock {
    pub label: BlockId,
    /// None once the block has ended, though a closure may still name it.
    join: RefCell<Option<Join>>,
}

impl NamedBlock {
    pub fn new(label: BlockId, want: usize) -> NamedBlock {
        NamedBlock { label, join: RefCell::new(Some(Join::new(want))) }
    }

    /// How many of its values are used, unless it has ended.
    pub fn want(&self) -> Option<usize> {
        self.join.borrow().as_ref().map(|join| join.want)
    }

    /// For the exit `form`, which gives `values`.
    pub fn end_arm(&self, typer: &mut Typer, values: Values, form: &Form) {
        if let Some(join) = &mut *self.join.borrow_mut() {
            join.end_arm(typer, values, form);
        }
    }

    /// Zeros of the types that its exits have given.
    pub fn zeros(&self, draft: &mut Draft, form: &Form) -> Values {
        let slots = self.join.borrow().as_ref()?.slots.clone().unwrap_or_default();
        let zeros = slots.into_iter().map(|slot| Meaning::Place(draft.filled(slot.ty, None, form)));
        Some(zeros.collect())
    }

    pub fn end(&self) -> Option<Join> {
        self.join.take()
    }
}
