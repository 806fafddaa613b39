//! The forms that make, move and map tiles. [`Typer`](super::typer::Typer) has what is done to them.

use super::meaning::{Callee, Env};
use super::type_syntax::unquoted;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::tree::{Place, Reduction, Root, TileOp, ValueId};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Form};
use clsl_ir::passes::{MOST_TILE_ELEMENTS, MOST_TILE_LENGTH};

impl Elaborator<'_, '_> {
    /// The type `(:tile element shape)`.
    pub(super) fn tile_type(
        &mut self,
        [element, shape]: [&Form; 2],
        env: Env,
        parameters: Option<&[&Form]>,
    ) -> Option<Type> {
        let (ty, lengths) = (self.parse_type(element, env), self.shape_forms(shape)?);
        let [rows, columns] = lengths
            .map(|it| self.open_length(it, env, parameters).or_else(|| self.length(it, env)));
        let Type::Number(scalar, Shape::SCALAR) = ty? else {
            return self.error(ErrorKind::Type, element, "a tile holds scalars, such as :FLOAT.");
        };
        Some(Type::tile(scalar, [rows?, columns?]))
    }

    fn shape_forms<'f>(&mut self, form: &'f Form) -> Option<[&'f Form; 2]> {
        match (form.head(), unquoted(form).list()) {
            (Some("LIST"), Some([_, rows, columns])) | (_, Some([rows, columns])) => {
                Some([rows, columns])
            }
            _ => self.error(
                ErrorKind::Syntax,
                form,
                format!(
                    "a tile's shape is (ROWS COLUMNS), such as (64 64), and {} is not one.",
                    form.brief()
                ),
            ),
        }
    }

    fn tile_shape(&mut self, form: &Form, env: Env) -> Option<[Length; 2]> {
        let [rows, columns] = self.shape_forms(form)?.map(|length| self.length(length, env));
        let shape = [rows?, columns?];
        let [rows, columns] = shape.each_ref().map(Length::least);
        if rows.max(columns) > MOST_TILE_LENGTH || rows * columns > MOST_TILE_ELEMENTS {
            let message = format!(
                "a tile has at most {MOST_TILE_ELEMENTS} elements, and {MOST_TILE_LENGTH} along an axis. Go through a larger matrix in several."
            );
            return self.error(ErrorKind::Limit, form, message);
        }
        Some(shape)
    }

    pub(super) fn make_tile_form(&mut self, call: Call) -> Values {
        let (shape, value) = (
            self.tile_shape(&call.arguments[0], call.env),
            self.argument(&call.arguments[1], call.env),
        );
        let value = self.typer().scalar(
            &value,
            Class::ANY,
            "MAKE-TILE takes a scalar, for every element",
        )?;
        Some(vec![self.typer().filled_tile(shape?, value, call.form)?])
    }

    pub(super) fn tile_broadcast_form(&mut self, call: Call) -> Values {
        let (tile, shape) = (
            self.argument(&call.arguments[0], call.env),
            self.tile_shape(&call.arguments[1], call.env),
        );
        Some(vec![self.typer().broadcast(call.form, &tile, shape?)?])
    }

    /// The array that a load or a store names, and the row and column after it.
    fn tile_place(&mut self, call: Call) -> Option<(Place, Vec<ValueId>)> {
        let array = self.argument_as(&call.arguments[0], call.env, true);
        let offsets = [1, 2]
            .map(|at| self.integer(&call.arguments[at], call.env, "a tile starts at an integer"));
        let name = call.name();
        let is_scalar = |ty: &Type| matches!(ty, Type::Number(_, Shape::SCALAR));
        match &array.meaning {
            Meaning::Place(place @ Place { ty: Type::Array(outer), root, .. })
                if is_scalar(&outer.element)
                    || matches!(&outer.element, Type::Array(inner) if is_scalar(&inner.element)) =>
            {
                if !matches!(root, Root::Buffer(_)) {
                    let message = format!(
                        "{name} takes a storage buffer or a part of one, and {} is no buffer. TILE-MAP can read any array by row and column.",
                        self.draft.body().root(*root).0
                    );
                    return self.error(ErrorKind::Type, &array.form, message);
                }
                Some((place.clone(), offsets.into_iter().collect::<Option<_>>()?))
            }
            _ => self.typer().wrong_type(
                &array,
                &format!("{name} takes an array of scalars with one or two axes"),
                " For a matrix among several, name it with AREF.",
            ),
        }
    }

    pub(super) fn tile_load_form(&mut self, call: Call) -> Values {
        let (place, shape) = (self.tile_place(call), self.tile_shape(&call.arguments[3], call.env));
        let (place, offsets) = place?;
        let ty = Type::tile(place.ty.innermost_number()?, shape?);
        Some(vec![self.typer().new_tile(TileOp::Load, offsets, Some(place), ty, call.form)?])
    }

    pub(super) fn tile_store_form(&mut self, call: Call) -> Values {
        let (place, tile) = (self.tile_place(call), self.argument(&call.arguments[3], call.env));
        let (place, offsets) = place?;
        self.typer().check_writable(&place, &call.arguments[0])?;
        self.typer().store_tile(call.form, place, offsets, &tile).map(|()| Vec::new())
    }

    pub(super) fn tile_reduce_form(&mut self, call: Call) -> Values {
        let [function, tile] = [0, 1].map(|at| self.argument(&call.arguments[at], call.env));
        let name = match &function.meaning {
            Meaning::Function(Callee::Primitive(row), _) => row.name,
            Meaning::Unknown => return None,
            _ => "",
        };
        let Some(reduction) = Reduction::named(name) else {
            let message = "TILE-REDUCE takes #'+, #'*, #'MAX or #'MIN. To reduce by another function, map the tile to what one of those can combine.";
            return self.error(ErrorKind::Type, &function.form, message);
        };
        let crate::FormKind::Integer(axis @ (0 | 1)) = call.arguments[2].kind else {
            let message = "the axis is the literal 0, for a result in each column, or 1, for one in each row.";
            return self.error(ErrorKind::NotConstant, &call.arguments[2], message);
        };
        Some(vec![self.typer().reduce_tile(call.form, reduction, &tile, axis as usize)?])
    }

    pub(super) fn tile_map_form(&mut self, call: Call) -> Values {
        let arguments =
            Vec::from_iter(call.arguments.iter().map(|form| self.argument(form, call.env)));
        let (function, operands) = arguments.split_first()?;
        if !operands.iter().any(|operand| self.draft.tile_of(&operand.meaning).is_some()) {
            return self.typer().wrong_type(
                &operands[0],
                "TILE-MAP takes a function and then a tile",
                "",
            );
        }
        let (given, taken) = (
            operands.len(),
            match &function.meaning {
                Meaning::Function(Callee::Closure(closure), _) => {
                    closure.parameter_lists().map(|(plain, _)| plain.len())
                }
                _ => None,
            },
        );
        let is_placed = taken == Some(given + 2);
        if let Some(taken) = taken.filter(|taken| *taken != given && !is_placed) {
            let message = format!(
                "a mapped function has a parameter for each operand, and perhaps two more, for the row and the column. That is {given} or {} here, and this one has {taken}.",
                given + 2
            );
            return self.error(ErrorKind::Type, &function.form, message);
        }
        let (map, mut elements) = self.typer().begin_map(call.form, operands, None)?;
        for axis in (0..2).filter(|_| is_placed) {
            let meaning = Meaning::Value(self.typer().tile_index(axis, call.form));
            elements.push(Argument { form: call.form.clone(), env: call.env, meaning });
        }
        let values = self.call_value(function, Call { want: 1, ..call }, elements);
        let value = values
            .and_then(|values| values.into_iter().next().or_else(|| self.no_value(&function.form)));
        Some(vec![self.typer().end_map(map, value, call.form)?])
    }
}
