//! Making instructions, values and locals, and reading what a form stands for.

use super::mismatch::PART_ADVICE;
use super::scope::Env;
use super::{Argument, Elaborator, Meaning, Notes};
use crate::Form;
use crate::infer::Class;
use crate::tree::{
    Instruction, Literal, Local, LocalId, Op, Place, Root, Source, Statement, Step, Typing, Value,
};
use crate::types::{Shape, Type};
use clsl_ir::Scalar;

impl Elaborator<'_, '_> {
    pub(super) fn push(&mut self, statement: Statement) {
        if self.is_reachable {
            self.statements.push(statement);
        }
    }

    pub(super) fn emit(&mut self, op: Op, types: Vec<Type>, form: &Form) -> Vec<Value> {
        self.work += 1;
        let first = self.body.values.len() as u32;
        let results: Vec<Value> = (first..first + types.len() as u32).map(Value).collect();
        self.body.values.extend(types);
        self.notes.resize(self.body.values.len(), Notes::default());
        let origin = self.origin(form);
        self.push(Statement::Do(Instruction { op, results: results.clone(), origin }));
        results
    }

    pub(super) fn value(&mut self, op: Op, ty: Type, form: &Form) -> Value {
        self.emit(op, vec![ty], form)[0]
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.body.values[value.0 as usize].clone()
    }

    pub(super) fn notes(&self, value: Value) -> Notes {
        self.notes[value.0 as usize]
    }

    pub(super) fn literal(&mut self, literal: Literal, form: &Form) -> Value {
        let scalar = match literal {
            Literal::Bool(_) => Scalar::Bool.into(),
            Literal::Float(value) if value.is_double => Scalar::Double.into(),
            Literal::Float(_) => self.body.types.fresh(Class::FLOATS),
            Literal::Integer(_) | Literal::Least | Literal::Greatest => {
                self.body.types.fresh(Class::NUMBERS)
            }
        };
        self.typed_literal(literal, Type::Number(scalar, Shape::SCALAR), form)
    }

    pub(super) fn typed_literal(&mut self, literal: Literal, ty: Type, form: &Form) -> Value {
        let value = self.value(Op::Literal(literal), ty, form);
        let exceeds_int =
            matches!(literal, Literal::Integer(number) if i32::try_from(number).is_err());
        self.notes[value.0 as usize] = Notes {
            literal: Some(literal),
            is_of_literals: true,
            is_typed_by_literals: true,
            exceeds_int,
            ..Notes::default()
        };
        self.check_fit_later(value);
        self.check_underflow_later(literal, value);
        value
    }

    /// Notes that `results` are computed from `operands` alone.
    pub(super) fn derive_notes(&mut self, results: &[Value], operands: &[Value]) {
        let exceeds_int = operands.iter().any(|operand| self.notes(*operand).exceeds_int);
        let depends_on_width = operands.iter().any(|operand| self.notes(*operand).depends_on_width);
        let is_of_literals = !operands.is_empty()
            && operands.iter().all(|operand| self.notes(*operand).is_of_literals);
        for result in results {
            let var = self.body.number(*result).0;
            let shares_type = |operand: &&Value| {
                let number = self.body.values[operand.0 as usize].number();
                number.is_some_and(|(other, _)| self.body.types.are_one(var, other))
            };
            let mut sharers = operands.iter().filter(shares_type).peekable();
            let is_typed_by_literals = is_of_literals
                || (sharers.peek().is_some()
                    && sharers.all(|operand| self.notes(*operand).is_typed_by_literals));
            self.notes[result.0 as usize] = Notes {
                is_of_literals,
                is_typed_by_literals,
                exceeds_int,
                depends_on_width,
                ..Notes::default()
            };
        }
    }

    pub(super) fn gather(
        &mut self,
        components: Vec<(Value, u32)>,
        shape: Shape,
        form: &Form,
    ) -> Value {
        let sources: Vec<Value> = components.iter().map(|(value, _)| *value).collect();
        let value = self.value(
            Op::Gather(components),
            Type::Number(self.body.number(sources[0]).0, shape),
            form,
        );
        self.derive_notes(&[value], &sources);
        value
    }

    /// A new local, which whoever is given it may keep in place of a copy.
    pub(super) fn temporary(&mut self, ty: Type) -> Place {
        let local = Local {
            name: "".into(),
            ty: ty.clone(),
            is_copy: false,
            is_indexed: false,
            is_assigned: false,
            frozen: None,
            typing: Typing::Given,
        };
        self.body.locals.push(local);
        self.is_unclaimed.push(true);
        Place {
            root: Root::Local(LocalId(self.body.locals.len() as u32 - 1)),
            path: Vec::new(),
            ty,
        }
    }

    pub(super) fn local_of(&mut self, place: &Place) -> Option<&mut Local> {
        if let Root::Local(LocalId(index)) = place.root {
            Some(&mut self.body.locals[index as usize])
        } else {
            None
        }
    }

    pub(super) fn is_temporary(&self, place: &Place) -> bool {
        matches!(place.root, Root::Local(local) if self.is_unclaimed[local.0 as usize])
    }

    /// Marks a temporary as having a name or a second reference.
    pub(super) fn claim(&mut self, place: &Place) {
        if let Root::Local(local) = place.root {
            self.is_unclaimed[local.0 as usize] = false;
        }
    }

    /// Whether a copy of `meaning` would part it from something that Lisp would share.
    pub(super) fn is_shared_in_lisp(&self, meaning: &Meaning) -> bool {
        match meaning {
            Meaning::Value(value) => self.notes(*value).is_copy,
            Meaning::Place(place @ Place { root: Root::Local(local), .. }) => {
                !self.is_temporary(place) || self.body.local(*local).is_copy
            }
            _ => true,
        }
    }

    pub(super) fn load(&mut self, place: &Place, for_update: bool, form: &Form) -> Value {
        let is_copy = self.is_shared_in_lisp(&Meaning::Place(place.clone()));
        let value =
            self.value(Op::Load { place: place.clone(), for_update }, place.ty.clone(), form);
        self.notes[value.0 as usize].is_copy = is_copy;
        value
    }

    /// Reads only the components named, so that a neighbour may be another invocation's.
    pub(super) fn load_swizzle(
        &mut self,
        place: &Place,
        components: &[u32],
        for_update: bool,
        form: &Form,
    ) -> Value {
        let parts = components
            .iter()
            .map(|index| (self.load(&component(place, *index), for_update, form), 0))
            .collect();
        self.gather(parts, Shape::vector(components.len() as u32), form)
    }

    /// Stores a settled `meaning` of the place's type.
    pub(super) fn write(&mut self, place: &Place, meaning: &Meaning, initial: bool, form: &Form) {
        let source = match meaning {
            Meaning::Value(value) => Source::Value(*value),
            Meaning::Place(from) => Source::Place(from.clone()),
            _ => return,
        };
        let is_copy = place.path.is_empty() && self.is_shared_in_lisp(meaning);
        if let Some(local) = self.local_of(place) {
            local.is_copy |= is_copy;
            local.is_assigned |= !initial;
        }
        self.emit(Op::Write { place: place.clone(), source, initial }, Vec::new(), form);
    }

    /// A temporary of `ty` with `value`, or else zero, in every element.
    pub(super) fn filled(&mut self, ty: Type, value: Option<Value>, form: &Form) -> Place {
        let place = self.temporary(ty);
        self.emit(
            Op::Write { place: place.clone(), source: Source::Fill(value), initial: true },
            Vec::new(),
            form,
        );
        place
    }

    /// A whole temporary that holds a settled `meaning` of type `ty`.
    pub(super) fn in_temporary(&mut self, meaning: &Meaning, ty: Type, form: &Form) -> Place {
        match meaning {
            Meaning::Place(place) if place.path.is_empty() && self.is_temporary(place) => {
                place.clone()
            }
            _ => {
                let place = self.temporary(ty);
                self.write(&place, meaning, true, form);
                place
            }
        }
    }

    /// Reads a place now: a number to a value and a struct to a copy. An array stays a reference.
    pub(super) fn settle(&mut self, meaning: Meaning, form: &Form) -> Meaning {
        match &meaning {
            Meaning::Place(place @ Place { ty: Type::Number(..), .. }) => {
                Meaning::Value(self.load(place, false, form))
            }
            Meaning::Place(Place { ty: ty @ Type::Struct(_), .. }) => {
                Meaning::Place(self.in_temporary(&meaning, ty.clone(), form))
            }
            Meaning::Swizzle(place, components) => {
                Meaning::Value(self.load_swizzle(place, components, false, form))
            }
            Meaning::SwizzleElement(element) => Meaning::Value(self.load_element(element, form)),
            _ => meaning,
        }
    }

    /// As [`settle`](Self::settle), but a sized array is copied too.
    pub(super) fn snapshot(&mut self, meaning: Meaning, form: &Form) -> Meaning {
        match &meaning {
            Meaning::Place(Place { ty: ty @ Type::Array(_), .. }) if !ty.is_unsized() => {
                match self.check_variable_size(ty, form) {
                    Some(()) => Meaning::Place(self.in_temporary(&meaning, ty.clone(), form)),
                    None => Meaning::Unknown,
                }
            }
            _ => self.settle(meaning, form),
        }
    }

    /// The type of what a variable could hold.
    pub(super) fn data_type(&self, meaning: &Meaning) -> Option<Type> {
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

    /// What a message says that `meaning` is.
    pub(super) fn describe(&self, meaning: &Meaning) -> String {
        match (meaning, self.data_type(meaning)) {
            (_, Some(ty)) => self.body.types.describe(&ty),
            (Meaning::Function(..), _) => "a function".into(),
            (Meaning::Byte(..), _) => "a byte specifier".into(),
            (Meaning::Image(index), _) if self.is_texture(*index) => "a texture".into(),
            _ => "an image".into(),
        }
    }

    pub(super) fn is_texture(&self, binding: u32) -> bool {
        self.body.signature.bindings[binding as usize].resource == clsl_ir::Resource::Texture
    }

    /// The value of an argument that must be a scalar of `class`.
    pub(super) fn scalar(
        &mut self,
        argument: &Argument,
        class: Class,
        need: &str,
    ) -> Option<Value> {
        match argument.meaning {
            Meaning::Value(value)
                if self.body.number(value).1 == Shape::SCALAR
                    && self.body.types.restrict(self.body.number(value).0, class) =>
            {
                Some(value)
            }
            Meaning::Value(value) if self.body.number(value).1.is_vector() => {
                self.wrong_type(argument, need, PART_ADVICE)
            }
            Meaning::Value(value) if self.body.scalar(value).is_float() => {
                self.wrong_type(argument, need, " Convert it with FLOOR or (INT ...).")
            }
            _ => self.not_a_number(argument, need),
        }
    }

    pub(super) fn integer(&mut self, form: &Form, env: Env, need: &str) -> Option<Value> {
        let argument = self.argument(form, env);
        self.scalar(&argument, Class::INTEGERS, need)
    }

    pub(super) fn test(&mut self, form: &Form, env: Env) -> Option<Value> {
        let argument = self.argument(form, env);
        let advice = match self.data_type(&argument.meaning).and_then(|ty| ty.number()) {
            Some((scalar, shape)) if self.body.types.class(scalar) == Class::BOOL => {
                match argument.meaning {
                    Meaning::Value(value) if shape == Shape::SCALAR => return Some(value),
                    _ => {
                        " Compare one component, as with (X ...); reduce it with ALL or ANY; or choose by components with SELECT."
                    }
                }
            }
            Some(_) => " Compare it, as in (/= X 0).",
            None => "",
        };
        self.wrong_type(&argument, "a test must be a :BOOL", advice)
    }
}

/// One component of a vector place.
pub fn component(place: &Place, index: u32) -> Place {
    place.step(
        Step::Fixed(index),
        place.ty.element().map_or(place.ty.clone(), |(element, _)| element),
    )
}
