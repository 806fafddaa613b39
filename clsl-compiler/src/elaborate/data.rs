//! The forms that make an array or name a part of one, and that do not simply evaluate their arguments.

use super::meaning::Env;
use super::type_syntax::unquoted;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::advice::did_you_mean;
use crate::infer::Class;
use crate::tree::{Place, Step};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Form, FormKind};

impl Elaborator<'_, '_> {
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
            Some(wanted) if (1..=4).contains(&wanted.len()) => Some(vec![self.typer().components(&vector, &wanted, call.form)?]),
            _ => self.error(ErrorKind::Syntax, letters, format!("SWIZZLE takes a keyword of one to four of the letters XYZW, like :XZ, and {} is not one.", letters.brief())),
        }
    }

    pub(super) fn vref_form(&mut self, call: Call) -> Values {
        let (width, parts) = call.arguments.split_last()?;
        let mut arguments: Vec<Argument> = parts
            .iter()
            .enumerate()
            .map(|(index, form)| self.argument_as(form, call.env, index == 0))
            .collect();
        let index =
            self.typer().scalar(&arguments.pop()?, Class::INTEGERS, "an index is an integer");
        let Length::Fixed(width @ (2 | 4)) = self.length(width, call.env)? else {
            return self.error(ErrorKind::Type, width, "VREF takes 2 or 4 neighbours.");
        };
        let Meaning::Place(array) = self.typer().aref(call.form, &arguments)? else { return None };
        let (Type::Array(_), Some((Type::Number(scalar, Shape::SCALAR), _))) =
            (&array.ty, array.ty.element())
        else {
            return self.typer().wrong_type(
                &arguments[0],
                "VREF takes an array of scalars, with an index for each axis",
                "",
            );
        };
        let step = self.draft.window_step(&array, index?, width, call.env);
        Some(vec![Meaning::Place(array.step(step, Type::Number(scalar, Shape::vector(width))))])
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
        let ty = self.typer().element_type(&element)?;
        let array = self.typer().array_type(
            ty.clone(),
            vec![Length::Fixed(elements.len() as u32)],
            form,
        )?;
        self.typer().check_variable_size(&array, form)?;
        let place = self.draft.temporary(array);
        for (index, element_form) in elements.iter().enumerate() {
            if index > 0 {
                element = self.argument(element_form, env);
            }
            self.typer()
                .expect(&element, &ty, |ty| format!("this array's first element is {ty}"))?;
            self.draft.write(
                &place.step(Step::Fixed(index as u32), ty.clone()),
                &element.meaning,
                true,
                form,
            );
        }
        Some(Meaning::Place(place))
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
                .typer()
                .expect(first, &ty, |ty| format!("the array's elements are {ty}"))
                .map(|()| ty)?,
            (Some(ty), None) => ty,
            (None, Some(first)) => self.typer().element_type(first)?,
            (None, None) => Type::Number(self.draft.fresh(Class::NUMBERS), Shape::SCALAR),
        };
        let ty = self.typer().array_type(element, axes?, call.form)?;
        self.typer().check_variable_size(&ty, call.form)?;
        let place = match first.map(|first| first.meaning) {
            None => self.draft.filled(ty, None, call.form),
            Some(Meaning::Value(value)) => self.draft.filled(ty, Some(value), call.form),
            Some(aggregate) => {
                let place = self.draft.temporary(ty);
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
            self.draft.write(place, element, true, call.form);
            return Some(());
        };
        let count = self.draft.length_value(&length, call.form);
        self.count_up(call.form, count, false, call.form, |this, counter| {
            let index = this.draft.load(counter, false, call.form);
            let step = this.draft.index_step(place, index, &length, call.env);
            this.fill_with_copies(&place.step(step, inner), axes - 1, element, call);
        })?;
        Some(())
    }
}
