//! Primitives that only move or choose values, on structs and arrays: one call for each number inside.

use super::Typer;
use crate::builtins::{Arity, Primitive, Slot};
use crate::elaborate::meaning::{Argument, Env, Meaning, Values};
use crate::tree::{Place, Step};
use crate::types::{Length, Type};
use crate::{ErrorKind, Form};

/// The most scalars that are taken one by one.
const MOST_SCALARS: u64 = 256;

/// The arguments that stand for the signature's T, by their positions.
fn moved(row: &Primitive) -> impl Iterator<Item = usize> {
    (0..row.parameters.len())
        .filter(|index| matches!(row.parameters[*index], Slot::Broad | Slot::Cells))
}

fn takes_apart(row: &Primitive, arguments: &[Argument]) -> bool {
    matches!(row.call, Arity::Deep)
        && arguments.len() == row.parameters.len()
        && moved(row)
            .next()
            .is_some_and(|first| matches!(arguments[first].meaning, Meaning::Place(_)))
}

impl Typer<'_, '_> {
    /// Calls a primitive, on numbers or on what holds them.
    pub fn call(
        &mut self,
        row: &'static Primitive,
        form: &Form,
        arguments: Vec<Argument>,
    ) -> Values {
        if arguments.iter().any(|argument| self.draft.tile_of(&argument.meaning).is_some()) {
            return self.call_on_tiles(row, form, &arguments);
        }
        if takes_apart(row, &arguments) {
            return Some(vec![self.call_deep(row, form, arguments)?]);
        }
        Some(self.call_primitive(row, form, arguments)?.into_iter().map(Meaning::Value).collect())
    }

    fn call_deep(
        &mut self,
        row: &'static Primitive,
        form: &Form,
        arguments: Vec<Argument>,
    ) -> Option<Meaning> {
        let first = &arguments[moved(row).next()?];
        let ty = self.draft.data_type(&first.meaning)?;
        if ty.has_axis(|length| !matches!(length, Length::Fixed(_)))
            || ty.scalar_count() > MOST_SCALARS
        {
            let message = format!(
                "{} takes a struct or array of at most {MOST_SCALARS} numbers, with fixed lengths. Loop over the elements of {}.",
                row.name,
                first.form.brief()
            );
            return self.error(ErrorKind::Limit, &first.form, message);
        }
        for index in moved(row) {
            self.expect(&arguments[index], &ty, |ty| format!("{} is {ty}", first.form.brief()))?;
        }
        let result = self.draft.temporary(ty);
        self.fill_deep(row, form, &arguments, &result)?;
        Some(Meaning::Place(result))
    }

    /// Fills `part` of the result from the same part of each argument that is moved.
    fn fill_deep(
        &mut self,
        row: &'static Primitive,
        form: &Form,
        arguments: &[Argument],
        part: &Place,
    ) -> Option<()> {
        let inner: Vec<Place> = match (&part.ty, part.ty.element()) {
            (Type::Struct(definition), _) => (0..)
                .zip(&definition.fields)
                .map(|(index, field)| part.step(Step::Field(index), field.ty.clone()))
                .collect(),
            (ty, Some((element, length)))
                if ty.number().is_none_or(|(_, shape)| shape.is_matrix()) =>
            {
                (0..length.least() as u32)
                    .map(|index| part.step(Step::Fixed(index), element.clone()))
                    .collect()
            }
            _ => return self.fill_number(row, form, arguments.to_vec(), part),
        };
        inner.iter().try_for_each(|part| self.fill_deep(row, form, arguments, part))
    }

    fn fill_number(
        &mut self,
        row: &'static Primitive,
        form: &Form,
        mut arguments: Vec<Argument>,
        part: &Place,
    ) -> Option<()> {
        for index in moved(row) {
            let Meaning::Place(whole) = &arguments[index].meaning else { return None };
            let source = Place {
                root: whole.root,
                path: [&whole.path[..], &part.path].concat(),
                ty: part.ty.clone(),
            };
            arguments[index].meaning = Meaning::Value(self.draft.load(&source, false, form));
        }
        let value = self.call_primitive(row, form, arguments)?[0];
        let result = Argument {
            form: form.clone(),
            env: Env::global(crate::LibraryId::PRELUDE),
            meaning: Meaning::Value(value),
        };
        self.expect(&result, &part.ty, |ty| {
            format!("{} takes one test for a whole struct, whose part is {ty}", row.name)
        })?;
        self.draft.write(part, &result.meaning, true, form);
        Some(())
    }
}
