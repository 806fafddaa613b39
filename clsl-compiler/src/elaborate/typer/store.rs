//! Reading and writing what `setf` can name.

use super::Typer;
use crate::elaborate::meaning::{Argument, Env, Meaning, Values};
use crate::infer::Class;
use crate::tree::{Place, Root};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};
use clsl_ir::{Access, Scalar};

/// A place whose subforms have run.
pub struct Destination {
    pub form: Form,
    pub kind: DestinationKind,
}

pub enum DestinationKind {
    Place(Place),
    Swizzle(Place, Vec<u32>),
    /// A byte of an integer place.
    Byte(Argument, Box<Destination>),
}

/// The variable that a place's form starts from.
pub fn base_form(form: &Form) -> &Form {
    match (form.head(), form.list()) {
        (Some("THE" | "LDB"), Some([_, _, inner])) | (_, Some([_, inner, ..])) => base_form(inner),
        _ => form,
    }
}

impl Typer<'_, '_> {
    pub fn check_writable(&mut self, place: &Place, form: &Form) -> Option<()> {
        let why = match place.root {
            Root::Buffer(index)
                if self.draft.signature().bindings[index as usize].access == Access::Read =>
            {
                Some(
                    "is a storage buffer of :STORAGE :READ, so the shader may read it but not write it. To write it, declare it :STORAGE :READ-WRITE",
                )
            }
            Root::Uniform(index) if self.draft.signature().is_axis(index) => {
                Some("is the length of an axis, and cannot be written. Copy it with LET")
            }
            Root::Uniform(_) => Some(
                "is a plain uniform, which the shader may read but not write. Copy it with LET, or make it a buffer of :STORAGE :READ-WRITE",
            ),
            Root::Local(local) => self.draft.body().local(local).frozen,
            Root::Buffer(_) | Root::Shared(_) => None,
        };
        why.map_or(Some(()), |why| {
            self.error(
                ErrorKind::Access,
                base_form(form),
                format!("{} {why}.", self.draft.body().root(place.root).0),
            )
        })
    }

    pub fn target_value(&mut self, target: &Destination, for_update: bool, env: Env) -> Argument {
        let meaning = match &target.kind {
            DestinationKind::Place(place) if place.ty.number().is_some() => {
                Meaning::Value(self.draft.load(place, for_update, &target.form))
            }
            DestinationKind::Place(place) => {
                self.snapshot(Meaning::Place(place.clone()), &target.form)
            }
            DestinationKind::Swizzle(place, components) => {
                Meaning::Value(self.draft.load_swizzle(place, components, for_update, &target.form))
            }
            DestinationKind::Byte(byte, integer) => {
                let operands = [byte.clone(), self.target_value(integer, for_update, env)];
                self.apply_named("LDB", &target.form, &operands)
                    .map_or(Meaning::Unknown, Meaning::Value)
            }
        };
        Argument { form: target.form.clone(), env, meaning }
    }

    /// Stores a settled `value`, on behalf of `form`.
    pub fn store(&mut self, target: &Destination, value: &Argument, form: &Form) -> Option<()> {
        let need = |ty| format!("{} holds {ty}", target.form.brief());
        match &target.kind {
            DestinationKind::Place(place) if place.ty.is_unsized() => self.error(
                ErrorKind::Type,
                &target.form,
                format!(
                    "{} has no fixed length, so it cannot be written whole. Write its elements.",
                    target.form.brief()
                ),
            ),
            DestinationKind::Place(place @ Place { ty: Type::Number(var, _), .. })
                if var.stated() == Some(Scalar::Bool)
                    && self.lacks_first_value(place, &target.form, value) =>
            {
                let need =
                    format!("{0} is bound with no value, so it is the :BOOL NIL", target.form);
                let advice = format!(
                    " Give it a first value of the type that it will hold, as in ({} 0).",
                    target.form
                );
                self.wrong_type(value, &need, &advice)
            }
            DestinationKind::Place(place) => {
                self.check_writable(place, &target.form)
                    .and(self.expect(value, &place.ty, need))?;
                self.draft.write(place, &value.meaning, false, form);
                Some(())
            }
            DestinationKind::Swizzle(_, components)
                if (1..components.len())
                    .any(|index| components[..index].contains(&components[index])) =>
            {
                self.error(
                    ErrorKind::Syntax,
                    &target.form,
                    format!(
                        "{} names one component twice, so it cannot be written.",
                        target.form.brief()
                    ),
                )
            }
            DestinationKind::Swizzle(place, components) => {
                let ty = Type::Number(place.ty.number()?.0, Shape::vector(components.len() as u32));
                self.check_writable(place, &target.form).and(self.expect(value, &ty, need))?;
                for (from, to) in (0..).zip(components) {
                    let part = self.components(value, &[from], form)?;
                    self.draft.write(&place.component(*to), &part, false, form);
                }
                Some(())
            }
            DestinationKind::Byte(byte, integer) => {
                let operands =
                    [value.clone(), byte.clone(), self.target_value(integer, true, value.env)];
                let meaning = Meaning::Value(self.apply_named("DPB", &target.form, &operands)?);
                self.store(integer, &Argument { meaning, ..value.clone() }, form)
            }
        }
    }

    /// Whether `name` was bound as in `(let (name) ...)`, and `value` is no `:bool`.
    fn lacks_first_value(&self, place: &Place, name: &Form, value: &Argument) -> bool {
        let is_bool = |ty: &Type| {
            ty.number().is_some_and(|(var, _)| self.draft.types().class(var) == Class::BOOL)
        };
        let Some(symbol) = name.symbol() else { return false };
        self.draft.data_type(&value.meaning).is_some_and(|ty| !is_bool(&ty))
            && self
                .draft
                .first_value(&Meaning::Place(place.clone()))
                .is_some_and(|(_, first)| first.form.symbol() == Some(symbol))
    }

    /// Stores each value, all of which were read before any is stored.
    pub fn store_all(
        &mut self,
        assignments: Vec<(Option<Destination>, Argument)>,
        form: &Form,
    ) -> Values {
        let stored: Vec<Option<()>> = assignments
            .into_iter()
            .map(|(target, value)| self.store(&target?, &value, form))
            .collect();
        stored.into_iter().collect::<Option<()>>().map(|()| Vec::new())
    }
}
