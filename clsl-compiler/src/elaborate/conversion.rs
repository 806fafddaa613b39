//! `coerce` and `bitcast`, which take the type that they give.

use super::type_syntax::unquoted;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::ErrorKind;
use crate::infer::Class;
use crate::tree::{Literal, ValueId};
use crate::types::{Shape, Type};
use clsl_ir::{Num, Scalar};

/// The numbers of `size` bytes.
fn of_size(size: u32) -> Class {
    Class::of(&Vec::from_iter(Scalar::ALL[1..].iter().copied().filter(|it| it.size() == size)))
}

impl Elaborator<'_, '_> {
    pub(super) fn coerce_form(&mut self, call: Call) -> Values {
        let (argument, written) =
            (self.argument(&call.arguments[0], call.env), unquoted(&call.arguments[1]));
        // Common Lisp's FLOAT is the default float.
        let ty = match self.class_named(written, call.env) {
            Some(Class::FLOATS) => Type::scalar(Scalar::Float),
            _ => self.parse_type(written, call.env)?,
        };
        if let (Some(_), Type::Number(_, Shape::SCALAR) | Type::Tile(_)) =
            (self.draft.tile_of(&argument.meaning), &ty)
        {
            let meaning =
                self.typer().converted_tile(call.form, &argument, ty.innermost_number()?)?;
            let result = Argument { meaning, ..argument };
            if let Type::Tile(_) = ty {
                self.typer().expect(&result, &ty, |ty| {
                    format!("COERCE keeps a tile's shape, so it cannot give {ty}")
                })?;
            }
            return Some(vec![result.meaning]);
        }
        let convertible = ty.number().filter(|(var, shape)| {
            !shape.is_matrix() && self.draft.types().class(*var) != Class::BOOL
        });
        let Some((var, shape)) = convertible else {
            self.typer().expect(&argument, &ty, |ty| {
                format!("COERCE converts only numbers and vectors, so this must be {ty} already")
            })?;
            return Some(vec![argument.meaning]);
        };
        let name = var.stated().map_or("%CONVERTED", Scalar::name);
        let mut value =
            self.typer().apply_named(name, call.form, std::slice::from_ref(&argument))?;
        let (own, given) = self.draft.number(value);
        self.draft.unify(own, var);
        if given == Shape::SCALAR && shape != given {
            value = self.draft.gather(vec![(value, 0); shape.rows as usize], shape, call.form);
        } else if shape != Shape::SCALAR && shape != given {
            let need = format!(
                "COERCE to {} takes a scalar, or a vector of {}",
                written.brief(),
                shape.rows
            );
            return self.typer().wrong_type(&argument, &need, "");
        }
        Some(vec![Meaning::Value(value)])
    }

    pub(super) fn bitcast_form(&mut self, call: Call) -> Values {
        let written = &call.arguments[0];
        let (ty, argument) = (
            self.settled_type(unquoted(written), call.env),
            self.argument(&call.arguments[1], call.env),
        );
        let target = ty?.number().and_then(|(var, shape)| Some((var.stated()?, shape)));
        let Some((to, shape)) =
            target.filter(|(to, shape)| *to != Scalar::Bool && !shape.is_matrix())
        else {
            return self.error(
                ErrorKind::Type,
                written,
                "BITCAST gives a number or a vector of numbers.",
            );
        };
        if self.draft.tile_of(&argument.meaning).is_none() {
            return Some(vec![self.bitcast(call, argument, to, shape)?]);
        }
        let (map, mut elements) = self.typer().begin_map(call.form, &[argument], None)?;
        let element = self.bitcast(call, elements.remove(0), to, shape);
        Some(vec![self.typer().end_map(map, element, call.form)?])
    }

    fn bitcast(
        &mut self,
        call: Call,
        argument: Argument,
        to: Scalar,
        shape: Shape,
    ) -> Option<Meaning> {
        let (written, form) = (&call.arguments[0], call.form);
        let Some((value, shape)) = self.regrouping(&argument, to, shape) else {
            let need = format!(
                "BITCAST to {written} takes {} bits in all, or as many numbers of {} bits",
                to.size() * shape.rows * 8,
                to.bits()
            );
            return self.typer().wrong_type(&argument, &need, "");
        };
        let (own, given) = self.draft.number(value);
        if let Some(Literal::Integer(0..)) = self.draft.notes(value).literal {
            self.draft.unify(own, Num::unsigned_type(self.draft.scalar(value)).into());
        }
        let is_plain =
            given == shape && ![to, self.draft.scalar(value)].contains(&Scalar::Bfloat16);
        let result = if is_plain {
            self.typer().apply_named("%BITCAST", form, &[argument])?
        } else {
            let model = self.typer().typed_literal(Literal::Integer(0), Type::scalar(to), form);
            let model = self.draft.gather(vec![(model, 0); shape.rows as usize], shape, form);
            self.typer().primitive("%REGROUPED", &[model, value], form)?
        };
        self.draft.unify(self.draft.number(result).0, to.into());
        Some(Meaning::Value(result))
    }

    /// The number that `bitcast` takes, and the shape that it gives: by components where it can.
    fn regrouping(
        &mut self,
        argument: &Argument,
        to: Scalar,
        shape: Shape,
    ) -> Option<(ValueId, Shape)> {
        let Meaning::Value(value) = argument.meaning else { return None };
        let (own, given) = self.draft.number(value);
        if [Shape::SCALAR, given].contains(&shape) && self.draft.restrict(own, of_size(to.size())) {
            return Some((value, given));
        }
        let bytes = to.size() * shape.rows;
        let fits = !given.is_matrix()
            && bytes.is_multiple_of(given.rows)
            && self.draft.restrict(own, of_size(bytes / given.rows));
        fits.then_some((value, shape))
    }
}
