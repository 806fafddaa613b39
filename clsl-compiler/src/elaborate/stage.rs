//! What a vertex or fragment shader takes from the stage before it, and gives to the next.

use super::meaning::Env;
use super::structure::field_place;
use super::{Argument, Elaborator, Meaning};
use crate::infer::Class;
use crate::output::{self, DataType, Shader};
use crate::signature::ShaderVariable;
use crate::tree::{Place, TreeOp, ValueId};
use crate::types::{Shape, StructType, Type};
use crate::{ErrorKind, Form, FormKind, limits};
use clsl_ir::{Scalar, Stage, Varying};
use std::rc::Rc;

const VARYING_TYPES: &str = "a :FLOAT, an :INT, a :UINT or a vector of one of those";

impl Elaborator<'_, '_> {
    /// A type that can pass between stages.
    fn is_varying_type(&mut self, ty: &Type) -> bool {
        ty.number().is_some_and(|(scalar, shape)| {
            !shape.is_matrix() && self.draft.restrict(scalar, Class::WORDS)
        })
    }

    /// The value of the next input, whose type is written at `written`.
    pub(super) fn input(
        &mut self,
        variable: ShaderVariable,
        [name, written]: [&Form; 2],
        is_flat: bool,
    ) -> Option<ValueId> {
        let (ty, location) = (variable.ty.clone(), self.draft.signature().inputs.len());
        if !self.is_varying_type(&ty) {
            return self.error(
                ErrorKind::Type,
                written,
                format!(
                    "an input is {VARYING_TYPES}, and {} is not. Read it from a storage buffer.",
                    written.brief()
                ),
            );
        }
        if location == limits::LOCATIONS {
            return self.error(
                ErrorKind::Limit,
                name,
                format!(
                    "a shader has at most {} inputs. Read the others from a storage buffer.",
                    limits::LOCATIONS
                ),
            );
        }
        let signature = self.draft.signature_mut();
        if signature.stage == Some(Stage::Fragment) {
            signature.varyings.push(Varying { name: variable.name.to_lowercase(), is_flat });
        }
        signature.inputs.push(variable);
        Some(self.draft.value(TreeOp::Input(location as u32), ty, name))
    }

    /// A fragment shader's input. `flat` is what follows `:flat`, if that is there.
    pub(super) fn varying(
        &mut self,
        variable: ShaderVariable,
        [name, written]: [&Form; 2],
        flat: Option<&[Form]>,
    ) -> Option<Meaning> {
        let Type::Struct(definition) = &variable.ty else {
            if let Some([slots, ..]) = flat {
                return self.error(
                    ErrorKind::Syntax,
                    slots,
                    format!("{} is no struct, so nothing follows its :FLAT.", variable.name),
                );
            }
            return self.input(variable, [name, written], flat.is_some()).map(Meaning::Value);
        };
        self.check_varying_slots(definition, written)?;
        let flat_slots = match flat {
            Some([slots, ..]) => self.flat_slots(definition, slots)?,
            Some([]) => (0..definition.fields.len()).collect(),
            None => Vec::new(),
        };
        let place = self.draft.temporary(variable.ty.clone());
        for (index, slot) in definition.fields.iter().enumerate() {
            let is_flat = flat_slots.contains(&index);
            let variable = ShaderVariable { name: slot.name.clone(), ty: slot.ty.clone() };
            let value = Meaning::Value(self.input(variable, [name, written], is_flat)?);
            self.draft.write(&field_place(&place, definition, index), &value, true, name);
        }
        Some(Meaning::Place(place))
    }

    /// The indices of the slots that `list` names.
    fn flat_slots(&mut self, definition: &StructType, list: &Form) -> Option<Vec<usize>> {
        let index = |slot: &Form| self.field_named(definition, slot.name().unwrap_or(""), slot, "");
        list.list().unwrap_or(std::slice::from_ref(list)).iter().map(index).collect()
    }

    fn check_varying_slots(&mut self, definition: &StructType, form: &Form) -> Option<()> {
        let Some(slot) = definition.fields.iter().find(|it| !self.is_varying_type(&it.ty)) else {
            return Some(());
        };
        let (name, ty) = (&definition.name, self.draft.types().spell(&slot.ty));
        self.error(ErrorKind::Type, form, format!("each slot of a struct of varyings is {VARYING_TYPES}, and the slot {} of {name} is {ty}.", slot.name))
    }

    /// The value of a fragment shader's option `:colors`.
    pub(super) fn colors_option(&mut self, value: &Form) -> Option<()> {
        self.typer().check_stage(":COLORS", &[Stage::Fragment], value)?;
        let count = match value.kind {
            FormKind::Integer(count @ 0..=limits::COLORS) => Some(count),
            _ => None,
        };
        self.draft.signature_mut().colors = count.map(|count| count as usize);
        count.map(drop).or_else(|| {
            self.error(
                ErrorKind::Syntax,
                value,
                format!(":COLORS takes a whole number from 0 to {}.", limits::COLORS),
            )
        })
    }

    /// The value of a fragment shader's option `:depth`.
    pub(super) fn depth_option(&mut self, value: &Form) -> Option<()> {
        self.typer().check_stage(":DEPTH", &[Stage::Fragment], value)?;
        self.draft.signature_mut().gives_depth = value.name() == Some("T");
        match value.name() {
            Some("T" | "NIL") => Some(()),
            _ => self.error(ErrorKind::Syntax, value, ":DEPTH takes T or NIL."),
        }
    }

    /// Gives what a vertex or fragment shader's body ends with to the next stage.
    pub(super) fn outputs(
        &mut self,
        stage: Stage,
        results: Vec<Meaning>,
        form: &Form,
        env: Env,
    ) -> Option<Vec<ValueId>> {
        let argument = |(index, meaning): (usize, Meaning)| {
            let parts = form.list().filter(|_| form.head() == Some("VALUES"));
            let part = parts.and_then(|parts| parts.get(index + 1)).unwrap_or(form);
            Argument { form: part.clone(), env, meaning: self.draft.settle(meaning, form) }
        };
        let results: Vec<Argument> = results.into_iter().enumerate().map(argument).collect();
        let values = match stage {
            Stage::Vertex => self.vertex_outputs(&results, form)?,
            _ => self.fragment_outputs(&results, form)?,
        };
        self.draft.emit(TreeOp::Output(values.clone()), Vec::new(), form);
        Some(values)
    }

    fn vertex_outputs(&mut self, results: &[Argument], form: &Form) -> Option<Vec<ValueId>> {
        let most = limits::LOCATIONS - 1;
        let Some((position, rest)) = results.split_first().filter(|(_, rest)| rest.len() <= most)
        else {
            return self.error(ErrorKind::NoValue, form, format!("on every path it must end with (VALUES POSITION VARYING ...), with at most {most} varyings."));
        };
        let need = "a vertex shader gives a :VEC4, and then either one struct, or :FLOATs, :INTs, :UINTs and vectors of them";
        let Meaning::Value(first) = position.meaning else {
            return self.typer().wrong_type(position, need, "");
        };
        self.typer().expect(position, &Type::vector(Scalar::Float, 4), |ty| {
            format!("a vertex's position is {ty}")
        })?;
        let mut varyings: Vec<(Rc<str>, ValueId)> = Vec::new();
        for result in rest {
            match &result.meaning {
                Meaning::Value(value) if self.is_varying_type(&self.draft.type_of(*value)) => {
                    varyings.push(("".into(), *value))
                }
                Meaning::Place(place @ Place { ty: Type::Struct(definition), .. })
                    if rest.len() == 1 =>
                {
                    self.check_varying_slots(definition, &result.form)?;
                    if definition.fields.len() > most {
                        return self.error(ErrorKind::Limit, &result.form, format!("a struct of varyings has at most {most} slots. Join some in vectors."));
                    }
                    for (index, slot) in definition.fields.iter().enumerate() {
                        let value =
                            self.draft.load(&field_place(place, definition, index), false, form);
                        varyings.push((slot.name.clone(), value));
                    }
                }
                _ => return self.typer().wrong_type(result, need, ""),
            }
        }
        let named =
            varyings.iter().map(|(name, _)| Varying { name: name.to_lowercase(), is_flat: false });
        self.draft.signature_mut().varyings = named.collect();
        Some([first].into_iter().chain(varyings.iter().map(|(_, value)| *value)).collect())
    }

    fn fragment_outputs(&mut self, results: &[Argument], form: &Form) -> Option<Vec<ValueId>> {
        let signature = self.draft.signature();
        let (colors, wanted) = (signature.color_count(), signature.fragment_values());
        if results.len() < wanted {
            let parts = [vec!["COLOUR"; colors], vec!["DEPTH"; wanted - colors]].concat();
            let ending = match parts[..] {
                ["COLOUR"] => "a colour".into(),
                ["DEPTH"] => "a depth".into(),
                _ => format!("(VALUES {})", parts.join(" ")),
            };
            return self.error(
                ErrorKind::NoValue,
                form,
                format!("on every path it must end with {ending}."),
            );
        }
        let output = |(index, result): (usize, &Argument)| {
            let ty = self.draft.data_type(&result.meaning).filter(|ty| self.is_varying_type(ty));
            let mut is =
                |ty: &Type, width| self.draft.unify_types(ty, &Type::vector(Scalar::Float, width));
            match (&result.meaning, ty) {
                (Meaning::Value(value), Some(ty)) if index == colors && is(&ty, 1) => Some(*value),
                _ if index == colors => self.typer().wrong_type(result, "a fragment's depth is a :FLOAT", ""),
                (Meaning::Value(value), Some(Type::Number(_, Shape::SCALAR))) => Some(*value),
                (Meaning::Value(value), Some(ty)) if is(&ty, 4) || is(&ty, 2) => Some(*value),
                _ => self.typer().wrong_type(result, "a colour is a :VEC4, or for an image of two channels a :VEC2, or for an image of one a :FLOAT, an :INT or a :UINT", ""),
            }
        };
        let values: Vec<ValueId> =
            results.iter().take(wanted).enumerate().map(output).collect::<Option<_>>()?;
        if let [colour] = values[..] {
            let faults = self.unused.second_colours(&self.draft, colour);
            self.report_all(faults);
        }
        Some(values)
    }

    /// Tells Rust what passes between the stages, once types are solved. A refused shader has no `outputs`.
    pub(super) fn describe_stage(&self, shader: &mut Shader, outputs: Option<&[ValueId]>) {
        let signature = self.draft.signature();
        let type_of = |value: &ValueId| self.rust_type(&self.draft.type_of(*value), None);
        let types = outputs.map(|values| Vec::from_iter(values.iter().map(type_of)));
        let varying = |(Varying { name, is_flat }, ty): (&Varying, DataType)| output::Varying {
            name: name.to_uppercase(),
            ty,
            is_flat: *is_flat,
        };
        match (signature.stage, types) {
            (Some(Stage::Vertex), None) => {
                let unknown = Varying { name: String::new(), is_flat: false };
                shader.varyings = vec![varying((&unknown, DataType::Unknown))];
            }
            (Some(Stage::Vertex), Some(types)) => {
                shader.varyings =
                    signature.varyings.iter().zip(types.into_iter().skip(1)).map(varying).collect();
            }
            (Some(Stage::Fragment), types) => {
                let inputs = signature.inputs.iter().map(|input| self.rust_type(&input.ty, None));
                shader.varyings = signature.varyings.iter().zip(inputs).map(varying).collect();
                shader.colors = types.map_or(vec![DataType::Unknown], |types| {
                    types[..signature.color_count()].to_vec()
                });
                shader.gives_depth = signature.gives_depth;
            }
            _ => {}
        }
    }
}
