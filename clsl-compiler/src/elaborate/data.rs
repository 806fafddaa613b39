//! Vectors, matrices and arrays: making them, and naming their parts.

use super::advice::did_you_mean;
use super::mismatch::PART_ADVICE;
use super::scope::Env;
use super::type_syntax::unquoted;
use super::value::component;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::tree::{Literal, Place, Step, Value};
use crate::types::{Length, Shape, Type, named_type};
use crate::{ErrorKind, Form, FormKind};
use clsl_ir::Scalar;
use std::rc::Rc;

/// `(aref (swizzle vector ...) index)`, where `vector` is a place and `index` is no literal.
pub struct SwizzleElement {
    pub vector: Place,
    components: Vec<u32>,
    index: Value,
    env: Env,
}

impl Elaborator<'_, '_> {
    /// The constructor `name`, which is a type's or, for the type of its arguments, `VEC`.
    pub(super) fn construct(
        &mut self,
        name: &str,
        form: &Form,
        arguments: &[Argument],
    ) -> Option<Meaning> {
        let stated = named_type(name);
        let scalar =
            stated.map_or_else(|| self.body.types.fresh(Class::ANY), |(scalar, _)| scalar.into());
        let mut components = Vec::new();
        for argument in arguments {
            let Meaning::Value(value) = argument.meaning else {
                return self
                    .not_a_number(argument, &format!("{name} is made of scalars and vectors"));
            };
            let shape = self.body.number(value).1;
            self.expect(argument, &Type::Number(scalar, shape), |ty| {
                format!("{name} needs {ty} here")
            })?;
            components.extend((0..shape.count()).map(|index| (value, index)));
        }
        let shape =
            stated.map_or(Shape::vector(components.len().clamp(2, 4) as u32), |(_, shape)| shape);
        let first = self.body.number(components[0].0).1;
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
        Some(Meaning::Value(self.gather(components, shape, form)))
    }

    /// As in GLSL: a scalar goes down the diagonal, and a matrix is cut short or filled out from the identity.
    fn resized_matrix(&mut self, value: Value, shape: Shape, form: &Form) -> Vec<(Value, u32)> {
        let (scalar, given) = self.body.number(value);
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
    pub(super) fn components(
        &mut self,
        vector: &Argument,
        wanted: &[u32],
        form: &Form,
    ) -> Option<Meaning> {
        let needed = wanted.iter().max()? + 1;
        if !matches!(self.data_type(&vector.meaning), Some(Type::Number(_, shape)) if shape.is_vector() && shape.rows >= needed)
        {
            let size = if needed > 2 { format!(" of at least {needed}") } else { String::new() };
            let need = format!("{} takes a vector{size}", form.head().unwrap_or("this"));
            return match self.data_type(&vector.meaning) {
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
                return Some(Meaning::Value(self.gather(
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
            Meaning::Place(component(place, only))
        } else {
            Meaning::Swizzle(place.clone(), wanted)
        })
    }

    pub(super) fn swizzle_form(&mut self, call: Call) -> Values {
        let (vector, letters) =
            (self.argument_as(&call.arguments[0], call.env, true), &call.arguments[1]);
        let spelt_in = |alphabet: &str| {
            letters
                .keyword()?
                .chars()
                .map(|letter| alphabet.find(letter).map(|index| index as u32))
                .collect::<Option<Vec<u32>>>()
        };
        match spelt_in("XYZW").or_else(|| spelt_in("RGBA")) {
            Some(wanted) if (1..=4).contains(&wanted.len()) => Some(vec![self.components(&vector, &wanted, call.form)?]),
            _ => self.error(ErrorKind::Syntax, letters, format!("SWIZZLE takes a keyword of one to four of the letters XYZW, like :XZ, and {} is not one.", letters.brief())),
        }
    }

    pub(super) fn index_step(
        &mut self,
        place: &Place,
        index: Value,
        length: &Length,
        env: Env,
    ) -> Step {
        match (self.notes(index).literal, length) {
            (Some(Literal::Integer(index)), Length::Fixed(length))
                if (0..i128::from(*length)).contains(&index) =>
            {
                Step::Fixed(index as u32)
            }
            _ => {
                self.local_of(place).into_iter().for_each(|local| local.is_indexed = true);
                Step::Index { index, checked: env.is_checked }
            }
        }
    }

    pub(super) fn aref(&mut self, form: &Form, arguments: &[Argument]) -> Option<Meaning> {
        let (whole, name) = (&arguments[0], form.head().unwrap_or("AREF"));
        if let (Meaning::Swizzle(vector, components), [_, index]) = (&whole.meaning, arguments) {
            return self.swizzle_element(vector, components, index);
        }
        let mut place = match self.data_type(&whole.meaning).filter(|ty| ty.element().is_some()) {
            None => {
                return self
                    .not_a_number(whole, &format!("{name} takes an array, a vector or a matrix"));
            }
            Some(ty) => match &whole.meaning {
                Meaning::Place(place) => place.clone(),
                meaning => {
                    let value = self.settle(meaning.clone(), &whole.form);
                    self.in_temporary(&value, ty, &whole.form)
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
                        self.describe(&whole.meaning)
                    ),
                );
            };
            let step = self.index_step(&place, index, &length, argument.env);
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
        if let Some(Literal::Integer(index)) = self.notes(index).literal
            && let Some(named) = usize::try_from(index).ok().and_then(|index| components.get(index))
        {
            return Some(Meaning::Place(component(vector, *named)));
        }
        let (vector, components) = (vector.clone(), components.to_vec());
        Some(Meaning::SwizzleElement(Rc::new(SwizzleElement { vector, components, index, env })))
    }

    /// Reads through a copy of the swizzle, so that the result is as uniform as the components named.
    pub(super) fn load_element(&mut self, element: &SwizzleElement, form: &Form) -> Value {
        let swizzle = self.load_swizzle(&element.vector, &element.components, false, form);
        let copy = self.in_temporary(&Meaning::Value(swizzle), self.type_of(swizzle), form);
        let length = Length::Fixed(element.components.len() as u32);
        let step = self.index_step(&copy, element.index, &length, element.env);
        self.load(&copy.step(step, component(&copy, 0).ty), false, form)
    }

    /// The place to write: the vector's own component, which is out of range if the index is.
    pub(super) fn element_place(&mut self, element: &SwizzleElement, form: &Form) -> Option<Place> {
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
        Some(vector.step(self.index_step(vector, picked, &length, *env), ty))
    }

    pub(super) fn vref_form(&mut self, call: Call) -> Values {
        let (width, parts) = call.arguments.split_last()?;
        let mut arguments: Vec<Argument> = parts
            .iter()
            .enumerate()
            .map(|(index, form)| self.argument_as(form, call.env, index == 0))
            .collect();
        let index = self.scalar(&arguments.pop()?, Class::INTEGERS, "an index is an integer");
        let Length::Fixed(width @ (2 | 4)) = self.length(width, call.env)? else {
            return self.error(ErrorKind::Type, width, "VREF takes 2 or 4 neighbours.");
        };
        let Meaning::Place(array) = self.aref(call.form, &arguments)? else { return None };
        let (Type::Array(_), Some((Type::Number(scalar, Shape::SCALAR), _))) =
            (&array.ty, array.ty.element())
        else {
            return self.wrong_type(
                &arguments[0],
                "VREF takes an array of scalars, with an index for each axis",
                "",
            );
        };
        self.local_of(&array).into_iter().for_each(|local| local.is_indexed = true);
        let step = Step::Window { index: index?, width, checked: call.env.is_checked };
        Some(vec![Meaning::Place(array.step(step, Type::Number(scalar, Shape::vector(width))))])
    }

    /// The lengths of an array's own axes.
    fn axes_of(&mut self, array: &Argument, name: &str) -> Option<Vec<Length>> {
        match self.data_type(&array.meaning) {
            Some(Type::Array(outer)) => {
                let axes = std::iter::successors(
                    Some((outer.element.clone(), outer.length.clone())),
                    |(ty, _)| ty.element(),
                );
                Some(axes.take(outer.rank as usize).map(|(_, length)| length).collect())
            }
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

    pub(super) fn array_length(&mut self, form: &Form, array: &Argument) -> Option<Meaning> {
        let axes = self.axes_of(array, "LENGTH")?;
        let first = self.length_value(&axes[0], form);
        let count = axes[1..].iter().try_fold(first, |count, axis| {
            let length = self.length_value(axis, form);
            self.primitive("*", &[count, length], form)
        });
        count.map(Meaning::Value)
    }

    pub(super) fn array_dimension(
        &mut self,
        form: &Form,
        array: &Argument,
        axis: &Argument,
    ) -> Option<Meaning> {
        let axes = self.axes_of(array, "ARRAY-DIMENSION")?;
        match axis.form.kind {
            FormKind::Integer(axis) if (0..axes.len() as i128).contains(&axis) => {
                Some(Meaning::Value(self.length_value(&axes[axis as usize], form)))
            }
            _ => self.error(
                ErrorKind::NotConstant,
                &axis.form,
                format!("the axis must be a literal below {}.", axes.len()),
            ),
        }
    }

    pub(super) fn array_literal(
        &mut self,
        form: &Form,
        elements: &[Form],
        env: Env,
    ) -> Option<Meaning> {
        let Some(first) = elements.first() else {
            return self.error(ErrorKind::Limit, form, "an array has at least one element.");
        };
        let mut element = self.argument(first, env);
        let ty = self.element_type(&element)?;
        let array =
            self.array_type(ty.clone(), vec![Length::Fixed(elements.len() as u32)], form)?;
        self.check_variable_size(&array, form)?;
        let place = self.temporary(array);
        for (index, element_form) in elements.iter().enumerate() {
            if index > 0 {
                element = self.argument(element_form, env);
            }
            self.expect(&element, &ty, |ty| format!("this array's first element is {ty}"))?;
            self.write(
                &place.step(Step::Fixed(index as u32), ty.clone()),
                &element.meaning,
                true,
                form,
            );
        }
        Some(Meaning::Place(place))
    }

    fn element_type(&mut self, element: &Argument) -> Option<Type> {
        self.data_type(&element.meaning).filter(|ty| !ty.is_unsized()).or_else(|| {
            self.wrong_type(element, "an array holds numbers, structs or sized arrays", "")
        })
    }

    pub(super) fn make_array_form(&mut self, call: Call) -> Values {
        let lengths = &call.arguments[0];
        let lengths = match (lengths.head(), unquoted(lengths).list()) {
            (Some("LIST"), Some(parts)) => &parts[1..],
            (Some("QUOTE"), Some(parts)) => parts,
            (None, Some([Form { kind: FormKind::Integer(_), .. }, ..])) => {
                let message =
                    format!("for several axes, MAKE-ARRAY takes (LIST {}.", &lengths.brief()[1..]);
                return self.error(ErrorKind::Syntax, lengths, message);
            }
            _ => std::slice::from_ref(lengths),
        };
        let axes = self.lengths(lengths, call.env);
        let (mut stated, mut first) = (None, None);
        for (key, keyword, value) in self.keyword_pairs(&call.arguments[1..], call)? {
            match key {
                "ELEMENT-TYPE" => stated = Some(self.sized_type(unquoted(value), call.env)?),
                "INITIAL-ELEMENT" => first = Some(self.argument(value, call.env)),
                _ => {
                    let nearest = match key {
                        "INITIAL-CONTENTS" => {
                            " An array of given elements is written #(1 2 3).".into()
                        }
                        _ => did_you_mean(key, ":", ["ELEMENT-TYPE", "INITIAL-ELEMENT"]),
                    };
                    return self.error(ErrorKind::Syntax, keyword, format!("MAKE-ARRAY takes :ELEMENT-TYPE and :INITIAL-ELEMENT, and not :{key}.{nearest}"));
                }
            }
        }
        let element = match (stated, &first) {
            (Some(ty), Some(first)) => self
                .expect(first, &ty, |ty| format!("the array's elements are {ty}"))
                .map(|()| ty)?,
            (Some(ty), None) => ty,
            (None, Some(first)) => self.element_type(first)?,
            (None, None) => Type::Number(self.body.types.fresh(Class::NUMBERS), Shape::SCALAR),
        };
        let ty = self.array_type(element, axes?, call.form)?;
        self.check_variable_size(&ty, call.form)?;
        let place = match first.map(|first| first.meaning) {
            None => self.filled(ty, None, call.form),
            Some(Meaning::Value(value)) => self.filled(ty, Some(value), call.form),
            Some(aggregate) => {
                let place = self.temporary(ty);
                self.fill_with_copies(&place, lengths.len(), &aggregate, call)?;
                place
            }
        };
        Some(vec![Meaning::Place(place)])
    }

    fn fill_with_copies(
        &mut self,
        place: &Place,
        axes: usize,
        element: &Meaning,
        call: Call,
    ) -> Option<()> {
        let Some((inner, length)) = place.ty.element().filter(|_| axes > 0) else {
            self.write(place, element, true, call.form);
            return Some(());
        };
        let count = self.length_value(&length, call.form);
        self.count_up(call.form, count, false, call.form, |this, counter| {
            let index = this.load(counter, false, call.form);
            let step = this.index_step(place, index, &length, call.env);
            this.fill_with_copies(&place.step(step, inner), axes - 1, element, call);
        })?;
        Some(())
    }

    pub(super) fn byte(&mut self, arguments: &[Argument]) -> Option<Meaning> {
        let [size, position] = [0, 1].map(|index| {
            self.scalar(&arguments[index], Class::INTEGERS, "BYTE takes two integers")
        });
        Some(Meaning::Byte(size?, position?))
    }
}
