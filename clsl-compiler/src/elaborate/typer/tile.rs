//! Operations on tiles. A tile is always in a local, and is a value only on its way to or from one.

use super::Typer;
use crate::builtins::{self, Primitive};
use crate::elaborate::meaning::{Argument, Meaning, Values};
use crate::infer::{Class, Var};
use crate::tree::{Literal, Place, Reduction, TileOp, TreeOp, ValueId};
use crate::types::{Length, Shape, TileType, Type};
use crate::{ErrorKind, Form};
use clsl_ir::{Scalar, Stage};
use std::rc::Rc;

const FACTORS: Class = Class::of(&[Scalar::Half, Scalar::Bfloat16, Scalar::Float, Scalar::Int8]);
const WORDS: Class = Class::of(&[Scalar::Int, Scalar::Uint, Scalar::Float]);

impl Typer<'_, '_> {
    pub(super) fn check_tile_stage(&mut self, form: &Form) -> Option<()> {
        self.check_stage("A tile", &[Stage::Compute], form)
    }

    /// The value of an argument that must be a tile, and its type.
    pub(super) fn tile(
        &mut self,
        argument: &Argument,
        form: &Form,
    ) -> Option<(ValueId, Rc<TileType>)> {
        match (&argument.meaning, self.draft.tile_of(&argument.meaning)) {
            (Meaning::Place(place), Some(ty)) => {
                Some((self.draft.load(place, false, &argument.form), ty))
            }
            _ => self.wrong_type(
                argument,
                &format!("{} takes a tile", form.head().unwrap_or("this")),
                "",
            ),
        }
    }

    /// The tile, of type `ty`, that `op` gives.
    pub fn new_tile(
        &mut self,
        op: TileOp,
        operands: Vec<ValueId>,
        place: Option<Place>,
        ty: Type,
        form: &Form,
    ) -> Option<Meaning> {
        self.check_tile_stage(form)?;
        let value = self.draft.value(TreeOp::Tile { op, operands, place }, ty.clone(), form);
        Some(Meaning::Place(self.draft.in_temporary(&Meaning::Value(value), ty, form)))
    }

    pub fn filled_tile(
        &mut self,
        shape: [Length; 2],
        value: ValueId,
        form: &Form,
    ) -> Option<Meaning> {
        let (map, _) = self.begin_map(form, &[], Some(shape))?;
        self.end_map(map, Some(Meaning::Value(value)), form)
    }

    pub fn broadcast(
        &mut self,
        form: &Form,
        tile: &Argument,
        shape: [Length; 2],
    ) -> Option<Meaning> {
        self.tile(tile, form)?;
        let (map, mut elements) = self.begin_map(form, std::slice::from_ref(tile), Some(shape))?;
        self.end_map(map, elements.pop().map(|element| element.meaning), form)
    }

    pub fn store_tile(
        &mut self,
        form: &Form,
        place: Place,
        mut operands: Vec<ValueId>,
        tile: &Argument,
    ) -> Option<()> {
        let ((value, ty), element) = (self.tile(tile, form)?, place.ty.innermost_number()?);
        if !self.draft.unify(ty.scalar, element) {
            let name = self.draft.types().scalar(element).name();
            let need = format!("{} holds :{name}", self.draft.body().root(place.root).0);
            return self.wrong_type(tile, &need, &format!(" Convert it with ({name} ...)."));
        }
        operands.push(value);
        self.draft.emit(
            TreeOp::Tile { op: TileOp::Store, operands, place: Some(place) },
            Vec::new(),
            form,
        );
        Some(())
    }

    pub fn multiply_tiles(&mut self, form: &Form, arguments: &[Argument]) -> Option<Meaning> {
        let [left, right] = [0, 1].map(|side| self.tile(&arguments[side], form));
        let ((left, left_type), (right, right_type)) = (left?, right?);
        if !self.draft.restrict(left_type.scalar, FACTORS) {
            let need = "TILE-MULTIPLY takes tiles of :HALF, :BFLOAT16, :FLOAT or :INT8";
            return self.wrong_type(&arguments[0], need, "");
        }
        let first = || {
            format!(
                "{} is {}",
                arguments[0].form.brief(),
                self.draft.describe(&arguments[0].meaning)
            )
        };
        let first = first();
        if !self.draft.unify(left_type.scalar, right_type.scalar) {
            let need = format!("TILE-MULTIPLY needs factors of one type, but {first}");
            return self.wrong_type(
                &arguments[1],
                &need,
                " Convert one, as with (HALF ...) or (FLOAT ...).",
            );
        }
        if left_type.shape[1] != right_type.shape[0] {
            let need = format!(
                "the first factor needs as many columns as the second has rows, but {first}"
            );
            return self.wrong_type(&arguments[1], &need, " TRANSPOSE turns a tile over.");
        }
        let scalar = if self.draft.restrict(left_type.scalar, Class::FLOATS) {
            Scalar::Float
        } else {
            Scalar::Int
        };
        let shape = [left_type.shape[0].clone(), right_type.shape[1].clone()];
        let ty = Type::tile(scalar.into(), shape.clone());
        let sums = match arguments.get(2) {
            Some(sums) => {
                self.expect(sums, &ty, |ty| format!("the sums of this product are {ty}"))?;
                sums.clone()
            }
            None => {
                let zero = self.typed_literal(Literal::Integer(0), Type::scalar(scalar), form);
                Argument { meaning: self.filled_tile(shape, zero, form)?, ..arguments[0].clone() }
            }
        };
        let (sums, _) = self.tile(&sums, form)?;
        self.new_tile(TileOp::Multiply, vec![left, right, sums], None, ty, form)
    }

    /// Sums and products are made in 32 bits, and stay so.
    pub fn reduce_tile(
        &mut self,
        form: &Form,
        reduction: Reduction,
        tile: &Argument,
        axis: usize,
    ) -> Option<Meaning> {
        let (value, ty) = self.tile(tile, form)?;
        if !self.draft.restrict(ty.scalar, Class::NUMBERS) {
            return self.wrong_type(
                tile,
                "TILE-REDUCE takes a tile of numbers",
                " Convert it with (UINT ...).",
            );
        }
        if self.draft.restrict(ty.scalar, WORDS) || self.draft.types().scalar(ty.scalar).size() == 8
        {
            let mut shape = ty.shape.clone();
            shape[axis] = Length::Fixed(1);
            let op = TileOp::Reduce(reduction, axis);
            return self.new_tile(op, vec![value], None, Type::tile(ty.scalar, shape), form);
        }
        let narrow = self.draft.types().scalar(ty.scalar);
        let wide = Argument {
            meaning: self.converted_tile(form, tile, narrow.widened().into())?,
            ..tile.clone()
        };
        let meaning = self.reduce_tile(form, reduction, &wide, axis)?;
        match reduction {
            Reduction::Sum | Reduction::Product => Some(meaning),
            Reduction::Max | Reduction::Min => {
                self.converted_tile(form, &Argument { meaning, ..wide }, ty.scalar)
            }
        }
    }

    pub fn converted_tile(&mut self, form: &Form, tile: &Argument, to: Var) -> Option<Meaning> {
        let (map, elements) = self.begin_map(form, std::slice::from_ref(tile), None)?;
        let value =
            self.apply_named(to.stated().map_or("%CONVERTED", Scalar::name), form, &elements);
        value.into_iter().for_each(|value| _ = self.draft.unify(self.draft.number(value).0, to));
        self.end_map(map, value.map(Meaning::Value), form)
    }

    /// A primitive of which some argument is a tile: for each element, unless it is `transpose`.
    pub(super) fn call_on_tiles(
        &mut self,
        row: &'static Primitive,
        form: &Form,
        arguments: &[Argument],
    ) -> Values {
        if let ("TRANSPOSE", [tile]) = (row.name, arguments) {
            let (value, ty) = self.tile(tile, form)?;
            let turned = Type::tile(ty.scalar, [ty.shape[1].clone(), ty.shape[0].clone()]);
            return Some(vec![self.new_tile(
                TileOp::Transpose,
                vec![value],
                None,
                turned,
                form,
            )?]);
        }
        let is_of_vectors = !row.is_by_component() && !row.name.starts_with('%');
        if row.behaviour != builtins::PURE || is_of_vectors {
            let message = format!(
                "{} takes no tile. A tile has arithmetic on each element, TRANSPOSE, and the functions whose names start with TILE-.",
                row.name
            );
            return self.error(ErrorKind::Type, form, message);
        }
        let result = |index: usize| {
            let (map, elements) = self.begin_map(form, arguments, None)?;
            let values = self.call_primitive(row, form, elements);
            let value = values.and_then(|values| values.get(index).or(values.first()).copied());
            self.end_map(map, value.map(Meaning::Value), form)
        };
        (0..row.results.len()).map(result).collect()
    }

    /// The type of the tile that holds what a map's function gives.
    pub(super) fn mapped_type(&mut self, value: &Argument, shape: [Length; 2]) -> Option<Type> {
        match self.draft.data_type(&value.meaning) {
            Some(Type::Number(scalar, Shape::SCALAR)) => Some(Type::tile(scalar, shape)),
            _ => {
                let given = self.draft.describe(&value.meaning);
                let message = format!(
                    "a tile holds scalars, and {} gives {given} for each element.",
                    value.form.brief()
                );
                self.error(ErrorKind::Type, &value.form, message)
            }
        }
    }
}
