//! Locals, and reads and writes of places.

use super::{Draft, Holding};
use crate::Form;
use crate::elaborate::meaning::{Argument, Env, Meaning, SwizzleElement};
use crate::infer::Class;
use crate::tree::{
    Literal, Local, LocalId, Place, Root, Step, Table, TreeOp, Typing, ValueId, WriteSource,
};
use crate::types::{Length, Shape, Type};
use std::rc::Rc;

impl Draft {
    /// A new local, which whoever is given it may keep in place of a copy.
    pub fn temporary(&mut self, ty: Type) -> Place {
        self.holdings.push(Holding::Unclaimed);
        self.body.add_local(ty)
    }

    /// A local that will be [given a table](Self::give_table).
    pub fn table_local(&mut self, ty: Type) -> Place {
        let place = self.temporary(ty);
        self.holdings.last_mut().into_iter().for_each(|holding| *holding = Holding::Table);
        place
    }

    pub fn give_table(&mut self, place: &Place, table: Option<Rc<Table>>) {
        if let Some(local) = self.local_of(place) {
            local.table = table;
        }
    }

    fn local_of(&mut self, place: &Place) -> Option<&mut Local> {
        if let Root::Local(LocalId(index)) = place.root {
            Some(&mut self.body.locals[index as usize])
        } else {
            None
        }
    }

    pub fn is_temporary(&self, place: &Place) -> bool {
        matches!(place.root, Root::Local(local) if matches!(self.holdings[local.0 as usize], Holding::Unclaimed))
    }

    /// Marks a temporary as having a name or a second reference.
    pub fn claim(&mut self, place: &Place) {
        if let Root::Local(local) = place.root
            && let holding @ Holding::Unclaimed = &mut self.holdings[local.0 as usize]
        {
            *holding = Holding::Claimed;
        }
    }

    pub fn named_local(&mut self, name: &Form, first: &Meaning, ty: Type) -> Place {
        let is_open =
            ty.innermost_number().is_some_and(|var| !self.body.types.class(var).is_single());
        let place = self.in_temporary(first, ty, name);
        self.claim(&place);
        if let (Some(local), Some(symbol)) = (self.local_of(&place), name.symbol()) {
            local.name = symbol.name.clone();
            if is_open {
                local.typing = Typing::Inferred;
            }
        }
        place
    }

    /// For what `the` or a declaration gives a type, which is then no accident.
    pub fn note_stated_type(&mut self, meaning: &Meaning) {
        match meaning {
            Meaning::Value(value) => self.body.stated_values.push(*value),
            Meaning::Place(place) | Meaning::Swizzle(place, _) => {
                if let Some(local) = self.local_of(place) {
                    local.typing = Typing::Stated;
                } else {
                    // The caller reads it next.
                    self.body.stated_values.push(ValueId(self.body.values.len() as u32));
                }
            }
            _ => {}
        }
    }

    /// A variable that only its loop may change, so that its range is known.
    pub fn counter(&mut self, name: &Form, start: ValueId) -> Place {
        let place = self.named_local(name, &Meaning::Value(start), self.type_of(start));
        if let Some(local) = self.local_of(&place) {
            (local.frozen, local.is_assigned) = (
                Some("is stepped by its loop, and cannot be written. Copy it with LET, or use DO"),
                true,
            );
        }
        place
    }

    /// Makes a local unwritable. `why` ends a sentence that starts with its name.
    pub fn freeze(&mut self, place: &Place, why: &'static str) {
        self.local_of(place).into_iter().for_each(|local| local.frozen = Some(why));
    }

    /// Gives a temporary the name of the constant or the accumulator that it is.
    pub fn name_local(&mut self, place: &Place, name: &Form) {
        self.claim(place);
        if let (Some(local), Some(symbol)) = (self.local_of(place), name.symbol()) {
            local.name = symbol.name.clone();
        }
    }

    /// A local that nobody else may keep, whose scalar type its uses will settle.
    pub fn open_local(&mut self, shape: Shape) -> Place {
        let ty = Type::Number(self.body.types.fresh(Class::NUMBERS), shape);
        let place = self.temporary(ty);
        self.claim(&place);
        self.local_of(&place).into_iter().for_each(|local| local.typing = Typing::Inferred);
        place
    }

    /// Notes what a variable that holds a number started as. Through that it can serve as a length.
    pub fn note_first_value(&mut self, variable: &Meaning, first: Argument) {
        if let Meaning::Place(Place { root: Root::Local(local), ty: Type::Number(..), .. }) =
            variable
        {
            self.holdings[local.0 as usize] = Holding::Variable(Rc::new(first));
        }
    }

    /// A new variable that names the `length` of an axis.
    pub fn axis_variable(&mut self, name: &Form, length: Length) -> Place {
        let value = Meaning::Value(self.length_value(&length, name));
        let place = self.named_local(name, &value, Type::scalar(clsl_ir::Scalar::Uint));
        self.freeze(&place, "is the length of an axis, and cannot be written. Copy it with LET");
        if let Some(local) = place.local() {
            self.holdings[local.0 as usize] = Holding::Axis(name.clone(), length);
        }
        place
    }

    /// The length anew, if `variable` is one of those.
    pub fn axis_value(&mut self, variable: &Meaning) -> Option<ValueId> {
        let Meaning::Place(place) = variable else { return None };
        let Holding::Axis(name, length) = &self.holdings[place.local()?.0 as usize] else {
            return None;
        };
        let (name, length) = (name.clone(), length.clone());
        Some(self.length_value(&length, &name))
    }

    /// If `meaning` is the whole of a variable with a first value, or was read from one: its local, and what that started as.
    pub fn first_value(&self, meaning: &Meaning) -> Option<(LocalId, &Rc<Argument>)> {
        let local = match meaning {
            Meaning::Place(place) if place.path.is_empty() => place.local()?,
            Meaning::Value(value) => self.notes(*value).read_from?,
            _ => return None,
        };
        let Holding::Variable(first) = &self.holdings[local.0 as usize] else { return None };
        Some((local, first))
    }

    /// Whether a copy of `meaning` would part it from something that Lisp would share.
    fn is_shared_in_lisp(&self, meaning: &Meaning) -> bool {
        match meaning {
            Meaning::Value(value) => self.notes(*value).is_copy,
            Meaning::Place(place) => self.is_place_shared_in_lisp(place),
            _ => true,
        }
    }

    fn is_place_shared_in_lisp(&self, place: &Place) -> bool {
        let Root::Local(local) = place.root else { return true };
        !self.is_temporary(place) || self.body.local(local).is_copy
    }

    pub fn load(&mut self, place: &Place, for_update: bool, form: &Form) -> ValueId {
        let is_copy = self.is_place_shared_in_lisp(place);
        let value =
            self.value(TreeOp::Load { place: place.clone(), for_update }, place.ty.clone(), form);
        let notes = &mut self.notes[value.0 as usize];
        notes.is_copy = is_copy;
        let holding = place.local().map(|local| &self.holdings[local.0 as usize]);
        notes.has_element = matches!(holding, Some(Holding::Table));
        notes.is_typed_by_literals = notes.has_element;
        if place.path.is_empty() {
            notes.read_from = place.local();
        }
        value
    }

    /// Reads only the components named, so that a neighbour may be another invocation's.
    pub fn load_swizzle(
        &mut self,
        place: &Place,
        components: &[u32],
        for_update: bool,
        form: &Form,
    ) -> ValueId {
        let parts = components
            .iter()
            .map(|index| (self.load(&place.component(*index), for_update, form), 0))
            .collect();
        self.gather(parts, Shape::vector(components.len() as u32), form)
    }

    /// Reads through a copy of the swizzle, so that the result is as uniform as the components named.
    pub fn load_element(&mut self, element: &SwizzleElement, form: &Form) -> ValueId {
        let swizzle = self.load_swizzle(&element.vector, &element.components, false, form);
        let copy = self.in_temporary(&Meaning::Value(swizzle), self.type_of(swizzle), form);
        let length = Length::Fixed(element.components.len() as u32);
        let step = self.index_step(&copy, element.index, &length, element.env);
        self.load(&copy.step(step, copy.component(0).ty), false, form)
    }

    pub fn index_step(&mut self, place: &Place, index: ValueId, length: &Length, env: Env) -> Step {
        match (self.notes(index).literal, length) {
            (Some(Literal::Integer(index)), Length::Fixed(length))
                if (0..i128::from(*length)).contains(&index) =>
            {
                Step::Fixed(index as u32)
            }
            _ => {
                self.local_of(place).into_iter().for_each(|local| local.is_indexed = true);
                Step::Index {
                    index,
                    checked: env.is_checked,
                    may_stray: self.modes().allows_out_of_range,
                }
            }
        }
    }

    /// The step that `vref` takes.
    pub fn window_step(&mut self, array: &Place, index: ValueId, width: u32, env: Env) -> Step {
        self.local_of(array).into_iter().for_each(|local| local.is_indexed = true);
        Step::Window {
            index,
            width,
            checked: env.is_checked,
            may_stray: self.modes().allows_out_of_range,
        }
    }

    /// The part of `array` that `subseq` names.
    pub fn part(&mut self, array: &Place, start: ValueId, length: ValueId) -> Option<Place> {
        self.local_of(array).into_iter().for_each(|local| local.is_indexed = true);
        let (mut axes, element) = array.ty.axes();
        *axes.first_mut()? = Length::Value(length);
        Some(array.step(Step::Part { start, length }, Type::array(element, axes)))
    }

    /// Stores a settled `meaning` of the place's type.
    pub fn write(&mut self, place: &Place, meaning: &Meaning, initial: bool, form: &Form) {
        let source = match meaning {
            Meaning::Value(value) => WriteSource::Value(*value),
            Meaning::Place(from) => WriteSource::Place(from.clone()),
            _ => return,
        };
        let is_tile = matches!(place.ty, Type::Tile(_));
        let is_copy = place.path.is_empty() && !is_tile && self.is_shared_in_lisp(meaning);
        if let Some(local) = self.local_of(place) {
            local.is_copy |= is_copy;
            local.is_assigned |= !initial;
        }
        self.emit(TreeOp::Write { place: place.clone(), source, initial }, Vec::new(), form);
    }

    /// A temporary of `ty` with `value`, or else zero, in every element.
    pub fn filled(&mut self, ty: Type, value: Option<ValueId>, form: &Form) -> Place {
        let place = self.temporary(ty);
        self.emit(
            TreeOp::Write { place: place.clone(), source: WriteSource::Fill(value), initial: true },
            Vec::new(),
            form,
        );
        place
    }

    /// A whole temporary that holds a settled `meaning` of type `ty`.
    pub fn in_temporary(&mut self, meaning: &Meaning, ty: Type, form: &Form) -> Place {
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

    /// As [`settle`](Self::settle), for a function's result. One of its own variables, which are those
    /// from `first_local` on, ends here, so the copy of it parts from nothing.
    pub fn hand_back(&mut self, meaning: Meaning, first_local: LocalId, form: &Form) -> Meaning {
        let is_own = matches!(&meaning, Meaning::Place(place)
            if place.local().is_some_and(|local| local >= first_local && !self.body.local(local).is_copy));
        let is_struct = matches!(&meaning, Meaning::Place(Place { ty: Type::Struct(_), .. }));
        let result = self.settle(meaning, form);
        if let (true, Meaning::Place(copy)) = (is_own && is_struct, &result) {
            self.local_of(copy).into_iter().for_each(|local| local.is_copy = false);
        }
        result
    }

    /// Reads a place now: a number to a value and a struct or a tile to a copy. An array stays a reference.
    pub fn settle(&mut self, meaning: Meaning, form: &Form) -> Meaning {
        match &meaning {
            Meaning::Place(place @ Place { ty: Type::Number(..), .. }) => {
                Meaning::Value(self.load(place, false, form))
            }
            Meaning::Place(Place { ty: ty @ (Type::Struct(_) | Type::Tile(_)), .. }) => {
                Meaning::Place(self.in_temporary(&meaning, ty.clone(), form))
            }
            Meaning::Swizzle(place, components) => {
                Meaning::Value(self.load_swizzle(place, components, false, form))
            }
            Meaning::SwizzleElement(element) => Meaning::Value(self.load_element(element, form)),
            _ => meaning,
        }
    }
}
