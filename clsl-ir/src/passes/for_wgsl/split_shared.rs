//! Keeps a shared array of vectors as one of scalars, where single components are changed.
//!
//! WGSL has no atomic in a vector, and lets a store to one component overwrite the others, which may
//! be other invocations'.

use crate::build::{Builder, Edit, Num};
use crate::code::*;

pub fn run(function: &mut Function, stores_components: bool) {
    let mut is_split = vec![false; function.variables.len()];
    each_instruction(&function.body, &mut |instruction| {
        let is_unsafe = instruction.op.atomic_order().is_some()
            || (instruction.op == Op::Store && !stores_components);
        if let Some(Pointer { variable, component: Some(_), .. }) = instruction.target {
            is_split[variable.0 as usize] |=
                is_unsafe && function.variable(variable).storage == Storage::Shared;
        }
    });
    if !is_split.contains(&true) {
        return;
    }
    let mut split = vec![None; is_split.len()];
    function.edit(&mut |b, instruction| {
        let Some(Pointer { variable, element: Some(element), component }) = instruction.target
        else {
            return Edit::Keep;
        };
        if !is_split[variable.0 as usize] {
            return Edit::Keep;
        }
        let width = i128::from(b.variable(variable).element.width);
        let scalars = *split[variable.0 as usize].get_or_insert_with(|| as_scalars(b, variable));
        let first = b.with(Builder::multiply, Num::word(element), width);
        if let Some(component) = component {
            instruction.target = Some(scalars.at(b.add(first, Num::word(component)).id));
            return Edit::Keep;
        }
        let pointers = (0..width).map(|next| scalars.at(b.with(Builder::add, first, next).id));
        let pointers = Vec::from_iter(pointers);
        let Some(&vector) = instruction.operands.first() else {
            let parts = Vec::from_iter(pointers.into_iter().map(|pointer| b.load(pointer)));
            return Edit::Replace(b.construct(&parts));
        };
        for (index, pointer) in (0..).zip(pointers) {
            let part = b.extract(vector, index);
            b.store(pointer, part);
        }
        Edit::Drop
    });
}

fn as_scalars(b: &mut Builder, vectors: VariableId) -> VariableId {
    let Variable { element, length, name, .. } = b.variable(vectors).clone();
    let length = length.map(|id| b.with(Builder::multiply, Num::word(id), element.width.into()).id);
    b.add_variable(Variable::new(Storage::Shared, element.with_width(1), length, &name))
}
