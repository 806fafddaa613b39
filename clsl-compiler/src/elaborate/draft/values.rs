//! Values, and what is known of each beyond its type.

use super::Draft;
use crate::Form;
use crate::elaborate::meaning::Meaning;
use crate::tree::{Literal, LocalId, Place, Printout, TreeOp, ValueId};
use crate::types::{Length, Shape, TileType, Type};
use clsl_ir::Scalar;
use std::rc::Rc;

/// What is known of a value beyond its type.
#[derive(Clone, Copy)]
pub struct Notes {
    pub literal: Option<Literal>,
    /// Whether it is computed from literals alone.
    pub is_of_literals: bool,
    /// Whether it has its type from literals alone, as `(ash 1 n)` has.
    pub is_typed_by_literals: bool,
    /// Whether some of those are a table's.
    pub has_element: bool,
    /// Whether one of those is too large for an `:int`.
    pub exceeds_int: bool,
    /// Whether it would be another number if those were wider.
    pub depends_on_width: bool,
    /// Whether it was read from a place that Lisp would have shared.
    pub(super) is_copy: bool,
    /// The local that it is the whole of.
    pub(super) read_from: Option<LocalId>,
}

impl Notes {
    pub(super) const NONE: Notes = Notes {
        literal: None,
        is_of_literals: false,
        is_typed_by_literals: false,
        has_element: false,
        exceeds_int: false,
        depends_on_width: false,
        is_copy: false,
        read_from: None,
    };
}

impl Draft {
    pub fn notes(&self, value: ValueId) -> Notes {
        self.notes[value.0 as usize]
    }

    pub fn literal(&mut self, literal: Literal, ty: Type, form: &Form) -> ValueId {
        let value = self.value(TreeOp::Literal(literal), ty, form);
        let exceeds_int =
            matches!(literal, Literal::Integer(number) if i32::try_from(number).is_err());
        self.notes[value.0 as usize] = Notes {
            literal: Some(literal),
            is_of_literals: true,
            is_typed_by_literals: true,
            exceeds_int,
            ..Notes::NONE
        };
        value
    }

    /// Notes that `results` are computed from `operands` alone.
    pub fn derive_notes(&mut self, results: &[ValueId], operands: &[ValueId]) {
        let exceeds_int = operands.iter().any(|operand| self.notes(*operand).exceeds_int);
        let depends_on_width = operands.iter().any(|operand| self.notes(*operand).depends_on_width);
        let is_of_literals = !operands.is_empty()
            && operands.iter().all(|operand| self.notes(*operand).is_of_literals);
        for result in results {
            let var = self.body.number(*result).0;
            let shares_type = |operand: &&ValueId| {
                let number = self.body.values[operand.0 as usize].number();
                number.is_some_and(|(other, _)| self.body.types.are_one(var, other))
            };
            let mut sharers = operands.iter().filter(shares_type).peekable();
            let has_element = sharers.clone().any(|operand| self.notes(*operand).has_element);
            let is_typed_by_literals = is_of_literals
                || (sharers.peek().is_some()
                    && sharers.all(|operand| self.notes(*operand).is_typed_by_literals));
            self.notes[result.0 as usize] = Notes {
                is_of_literals,
                is_typed_by_literals,
                has_element,
                exceeds_int,
                depends_on_width,
                ..Notes::NONE
            };
        }
    }

    pub fn note_dependence_on_width(&mut self, value: ValueId) {
        self.notes[value.0 as usize].depends_on_width = true;
    }

    pub fn gather(
        &mut self,
        components: Vec<(ValueId, u32)>,
        shape: Shape,
        form: &Form,
    ) -> ValueId {
        let sources: Vec<ValueId> = components.iter().map(|(value, _)| *value).collect();
        let value = self.value(
            TreeOp::Gather(components),
            Type::Number(self.body.number(sources[0]).0, shape),
            form,
        );
        self.derive_notes(&[value], &sources);
        value
    }

    /// The length of an array, as a value.
    pub fn length_value(&mut self, length: &Length, form: &Form) -> ValueId {
        self.value(TreeOp::Length(length.clone()), Type::scalar(Scalar::Uint), form)
    }

    /// Adds the instruction that prints `message`.
    pub fn print(&mut self, message: Printout, form: &Form) {
        self.body.messages.push(message);
        self.emit(TreeOp::Report(self.body.messages.len() as u32 - 1), Vec::new(), form);
    }

    /// The type of what a variable could hold.
    pub fn data_type(&self, meaning: &Meaning) -> Option<Type> {
        match meaning {
            Meaning::Value(value) => Some(self.type_of(*value)),
            Meaning::Place(place) => Some(place.ty.clone()),
            Meaning::Swizzle(place, components) => {
                Some(Type::Number(place.ty.number()?.0, Shape::vector(components.len() as u32)))
            }
            Meaning::SwizzleElement(element) => Some(element.vector.ty.element()?.0),
            Meaning::Function(..) | Meaning::Byte(..) | Meaning::Image(_) | Meaning::Unknown => {
                None
            }
        }
    }

    /// Its type, if `meaning` is a tile.
    pub fn tile_of(&self, meaning: &Meaning) -> Option<Rc<TileType>> {
        if let Meaning::Place(Place { ty: Type::Tile(ty), .. }) = meaning {
            Some(ty.clone())
        } else {
            None
        }
    }

    /// What a message says that `meaning` is.
    pub fn describe(&self, meaning: &Meaning) -> String {
        match (meaning, self.data_type(meaning)) {
            (_, Some(ty)) => self.body.types.describe(&ty),
            (Meaning::Function(..), _) => "a function".into(),
            (Meaning::Byte(..), _) => "a byte specifier".into(),
            (Meaning::Image(index), _) if self.is_texture(*index) => "a texture".into(),
            _ => "an image".into(),
        }
    }

    pub fn is_texture(&self, binding: u32) -> bool {
        self.body.signature.bindings[binding as usize].resource == clsl_ir::Resource::Texture
    }
}
