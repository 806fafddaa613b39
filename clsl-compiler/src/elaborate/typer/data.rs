//! Vectors, matrices, arrays and structs: making them of values, and naming their parts.

use super::Typer;
use super::mismatch::PART_ADVICE;
use crate::elaborate::meaning::{Argument, Meaning, SwizzleElement};
use crate::infer::Class;
use crate::tree::{Literal, Place, Step, ValueId};
use crate::types::{Length, Shape, StructType, Type, named_type};
use crate::{ErrorKind, Form, FormKind};
use clsl_ir::Scalar;
use std::rc::Rc;

impl Typer<'_, '_> {
    /// The constructor `name`, which is a type's or, for the type of its arguments, `VEC`.
    pub fn construct(
        &mut self,
        name: &str,
        form: &Form,
        arguments: &[Argument],
    ) -> Option<Meaning> {
        let stated = named_type(name);
        let scalar =
            stated.map_or_else(|| self.draft.fresh(Class::ANY), |(scalar, _)| scalar.into());
        let mut components = Vec::new();
        for argument in arguments {
            let Meaning::Value(value) = argument.meaning else {
                return self
                    .not_a_number(argument, &format!("{name} is made of scalars and vectors"));
            };
            let shape = self.draft.number(value).1;
            self.expect(argument, &Type::Number(scalar, shape), |ty| {
                format!("{name} needs {ty} here")
            })?;
            components.extend((0..shape.count()).map(|index| (value, index)));
        }
        let shape =
            stated.map_or(Shape::vector(components.len().clamp(2, 4) as u32), |(_, shape)| shape);
        let first = self.draft.number(components[0].0).1;
        if shape.is_matrix() && arguments.len() == 1 && !first.is_vector() {
            components = self.resized_matrix(components[0].0, shape, form);
        } else if stated.is_some() && components.len() == 1 {
            components = vec![components[0]; shape.count() as usize];
        }
        if components.len() != shape.count() as usize {
            let wanted = if stated.is_some() {
                format!("{}, or one scalar", shape.count())
            } else {
                "2, 3 or 4".into()
            };
            let is_cut_short =
                arguments.len() == 1 && first.is_vector() && first.rows > shape.count();
            let advice = if is_cut_short { PART_ADVICE } else { "" };
            return self.error(
                ErrorKind::Type,
                form,
                format!(
                    "{} has {} components, and {name} takes {wanted}.{advice}",
                    form.brief(),
                    components.len()
                ),
            );
        }
        Some(Meaning::Value(self.draft.gather(components, shape, form)))
    }

    /// As in GLSL: a scalar goes down the diagonal, and a matrix is cut short or filled out from the identity.
    fn resized_matrix(&mut self, value: ValueId, shape: Shape, form: &Form) -> Vec<(ValueId, u32)> {
        let (scalar, given) = self.draft.number(value);
        let [zero, one] = [0, 1].map(|number| {
            self.typed_literal(Literal::Integer(number), Type::Number(scalar, Shape::SCALAR), form)
        });
        let cell = |index: u32| match (index / shape.rows, index % shape.rows) {
            (column, row) if given.is_matrix() && column < given.columns && row < given.rows => {
                (value, column * given.rows + row)
            }
            (column, row) if column != row => (zero, 0),
            _ => (if given.is_matrix() { one } else { value }, 0),
        };
        (0..shape.count()).map(cell).collect()
    }

    /// These components of a vector, as a place if it is one.
    pub fn components(
        &mut self,
        vector: &Argument,
        wanted: &[u32],
        form: &Form,
    ) -> Option<Meaning> {
        let needed = wanted.iter().max()? + 1;
        if !matches!(self.draft.data_type(&vector.meaning), Some(Type::Number(_, shape)) if shape.is_vector() && shape.rows >= needed)
        {
            let size = if needed > 2 { format!(" of at least {needed}") } else { String::new() };
            let need = format!("{} takes a vector{size}", form.head().unwrap_or("this"));
            return match self.draft.data_type(&vector.meaning) {
                Some(Type::Number(_, Shape::SCALAR)) if wanted.len() > 1 => {
                    let advice =
                        format!(" Repeat a scalar with (VEC{} ...) or its kin.", wanted.len());
                    self.wrong_type(vector, &need, &advice)
                }
                Some(Type::Number(_, shape)) if shape.is_matrix() => {
                    self.wrong_type(vector, &need, " Take a column with AREF.")
                }
                _ => self.not_a_number(vector, &need),
            };
        }
        let (place, wanted) = match &vector.meaning {
            Meaning::Value(value) => {
                let components = wanted.iter().map(|index| (*value, *index)).collect();
                return Some(Meaning::Value(self.draft.gather(
                    components,
                    Shape::vector(wanted.len() as u32),
                    form,
                )));
            }
            Meaning::Place(place) => (place, wanted.to_vec()),
            Meaning::Swizzle(place, given) => {
                (place, wanted.iter().map(|index| given[*index as usize]).collect())
            }
            _ => return None,
        };
        Some(if let [only] = wanted[..] {
            Meaning::Place(place.component(only))
        } else {
            Meaning::Swizzle(place.clone(), wanted)
        })
    }

    pub fn aref(&mut self, form: &Form, arguments: &[Argument]) -> Option<Meaning> {
        let (whole, name) = (&arguments[0], form.head().unwrap_or("AREF"));
        if let (Meaning::Swizzle(vector, components), [_, index]) = (&whole.meaning, arguments) {
            return self.swizzle_element(vector, components, index);
        }
        let mut place =
            match self.draft.data_type(&whole.meaning).filter(|ty| ty.element().is_some()) {
                None => {
                    return self.not_a_number(
                        whole,
                        &format!("{name} takes an array, a vector or a matrix"),
                    );
                }
                Some(ty) => match &whole.meaning {
                    Meaning::Place(place) => place.clone(),
                    meaning => {
                        let value = self.draft.settle(meaning.clone(), &whole.form);
                        self.draft.in_temporary(&value, ty, &whole.form)
                    }
                },
            };
        for argument in &arguments[1..] {
            let index = self.scalar(argument, Class::INTEGERS, "an index is an integer")?;
            let Some((element, length)) = place.ty.element() else {
                return self.error(
                    ErrorKind::Type,
                    &argument.form,
                    format!(
                        "{} has more indices than {}, which is {}, has axes.",
                        form.brief(),
                        whole.form.brief(),
                        self.draft.describe(&whole.meaning)
                    ),
                );
            };
            let step = self.draft.index_step(&place, index, &length, argument.env);
            place = place.step(step, element);
        }
        Some(Meaning::Place(place))
    }

    fn swizzle_element(
        &mut self,
        vector: &Place,
        components: &[u32],
        index: &Argument,
    ) -> Option<Meaning> {
        let (env, index) =
            (index.env, self.scalar(index, Class::INTEGERS, "an index is an integer")?);
        if let Some(Literal::Integer(index)) = self.draft.notes(index).literal
            && let Some(named) = usize::try_from(index).ok().and_then(|index| components.get(index))
        {
            return Some(Meaning::Place(vector.component(*named)));
        }
        let (vector, components) = (vector.clone(), components.to_vec());
        Some(Meaning::SwizzleElement(Rc::new(SwizzleElement { vector, components, index, env })))
    }

    /// The place to write: the vector's own component, which is out of range if the index is.
    pub fn element_place(&mut self, element: &SwizzleElement, form: &Form) -> Option<Place> {
        let SwizzleElement { vector, components, index, env } = element;
        let (ty, length) = vector.ty.element()?;
        let uint = |this: &mut Self, number: u64| {
            this.typed_literal(Literal::Integer(number.into()), Type::scalar(Scalar::Uint), form)
        };
        let mut picked = uint(self, length.least());
        for (position, named) in (0..).zip(components) {
            let (position, named) =
                (self.literal(Literal::Integer(position), form), uint(self, (*named).into()));
            let is_here = self.primitive("=", &[*index, position], form)?;
            picked = self.primitive("SELECT", &[is_here, named, picked], form)?;
        }
        Some(vector.step(self.draft.index_step(vector, picked, &length, *env), ty))
    }

    /// The lengths of an array's own axes.
    fn axes_of(&mut self, array: &Argument, name: &str) -> Option<Vec<Length>> {
        match self.draft.data_type(&array.meaning) {
            Some(ty @ Type::Array(_)) => Some(ty.axes().0),
            Some(Type::Tile(tile)) => Some(tile.shape.to_vec()),
            Some(Type::Number(_, shape)) if shape.is_vector() => self.wrong_type(
                array,
                &format!("{name} counts an array's elements"),
                " For a vector's Euclidean length, use NORM.",
            ),
            None if matches!(array.meaning, Meaning::Image(_)) => self.wrong_type(
                array,
                &format!("{name} counts an array's elements"),
                " For a storage image, use IMAGE-SIZE.",
            ),
            _ => self.wrong_type(array, &format!("{name} counts an array's elements"), ""),
        }
    }

    pub fn array_length(&mut self, form: &Form, array: &Argument) -> Option<Meaning> {
        let axes = self.axes_of(array, "LENGTH")?;
        let first = self.draft.length_value(&axes[0], form);
        let count = axes[1..].iter().try_fold(first, |count, axis| {
            let length = self.draft.length_value(axis, form);
            self.primitive("*", &[count, length], form)
        });
        count.map(Meaning::Value)
    }

    pub fn array_dimension(
        &mut self,
        form: &Form,
        array: &Argument,
        axis: &Argument,
    ) -> Option<Meaning> {
        let axes = self.axes_of(array, "ARRAY-DIMENSION")?;
        match axis.form.kind {
            FormKind::Integer(axis) if (0..axes.len() as i128).contains(&axis) => {
                Some(Meaning::Value(self.draft.length_value(&axes[axis as usize], form)))
            }
            _ => self.error(
                ErrorKind::NotConstant,
                &axis.form,
                format!("the axis must be a literal below {}.", axes.len()),
            ),
        }
    }

    pub fn subseq(&mut self, form: &Form, arguments: &[Argument]) -> Option<Meaning> {
        let Meaning::Place(array @ Place { ty: Type::Array(outer), .. }) = &arguments[0].meaning
        else {
            return self.wrong_type(&arguments[0], "SUBSEQ takes an array", "");
        };
        let mut bound = |argument| self.scalar(argument, Class::INTEGERS, "an index is an integer");
        let (start, end) = (bound(&arguments[1]), arguments.get(2).map(bound));
        let whole = self.draft.length_value(&outer.length, form);
        let start = self.primitive("%START", &[start?, whole], form)?;
        let end =
            end.map_or(Some(whole), |end| self.primitive("%END", &[end?, start, whole], form))?;
        let length = self.primitive("-", &[end, start], form)?;
        self.draft.part(array, start, length).map(Meaning::Place)
    }

    pub fn element_type(&mut self, element: &Argument) -> Option<Type> {
        let is_sized = |ty: &Type| !ty.is_unsized() && !matches!(ty, Type::Tile(_));
        self.draft.data_type(&element.meaning).filter(is_sized).or_else(|| {
            self.wrong_type(element, "an array holds numbers, structs or sized arrays", "")
        })
    }

    pub fn byte(&mut self, arguments: &[Argument]) -> Option<Meaning> {
        let [size, position] = [0, 1].map(|index| {
            self.scalar(&arguments[index], Class::INTEGERS, "BYTE takes two integers")
        });
        Some(Meaning::Byte(size?, position?))
    }

    pub fn access_field(
        &mut self,
        definition: &Rc<StructType>,
        index: u32,
        form: &Form,
        arguments: &[Argument],
    ) -> Option<Meaning> {
        let name = format!("{}-{}", definition.name, definition.fields[index as usize].name);
        self.check_count(form, &name, &definition.name, (1, 1), arguments.len())?;
        self.expect(&arguments[0], &Type::Struct(definition.clone()), |ty| {
            format!("{name} takes {ty}")
        })?;
        let Meaning::Place(place) = &arguments[0].meaning else { return None };
        Some(Meaning::Place(
            place.step(Step::Field(index), definition.fields[index as usize].ty.clone()),
        ))
    }
}
