//! Fits a vertex shader to the fragment shader that it is drawn with.
//!
//! The fragment shader decides where each varying is, and whether it is flat.

use crate::build::Edit;
use crate::code::{Op, Storage, Variable};
use crate::interface::Varying;
use crate::passes;
use crate::program::Program;
use crate::spirv::{self, Guarantees};

/// `vertex` with its varyings as `fragment` takes them, or `None` if they are so already. An error
/// is the name of an input that it does not give.
pub fn link(vertex: &Program, fragment: &Program) -> Result<Option<Program>, String> {
    let source = |(at, input): (usize, &Varying)| {
        let is_it = |(place, output): &(usize, &Varying)| match output.name.is_empty() {
            true => *place == at,
            false => output.name == input.name,
        };
        let found = vertex.varyings.iter().enumerate().find(is_it);
        found.map(|(place, _)| place as u32).ok_or_else(|| input.name.clone())
    };
    let sources: Vec<u32> =
        fragment.varyings.iter().enumerate().map(source).collect::<Result<_, _>>()?;
    let is_in_place = sources.iter().copied().eq(0..vertex.varyings.len() as u32)
        && fragment.varyings.iter().all(|input| !input.is_flat);
    let Some(function) = vertex.function.as_ref().filter(|_| !is_in_place) else { return Ok(None) };
    let mut function = function.clone();
    function.edit(&mut |b, instruction| {
        let Some(variable) = instruction.target.map(|it| b.variable(it.variable).clone()) else {
            return Edit::Keep;
        };
        let Storage::Output(old) = variable.storage else { return Edit::Keep };
        // Two inputs may have one name, if they are slots of two structs.
        for (new, _) in (0..).zip(&sources).filter(|(_, source)| **source == old) {
            let output = Variable { storage: Storage::Output(new), ..variable.clone() };
            let output = b.add_variable(output);
            b.effect(Op::Store, Some(output.into()), &instruction.operands);
        }
        Edit::Drop
    });
    let mut linked = Program { varyings: fragment.varyings.clone(), ..vertex.clone() };
    let plain = passes::run(&passes::plain(), function.clone(), &linked);
    linked.module = spirv::write(&plain, &linked, Guarantees::PLAIN);
    linked.function = Some(function);
    Ok(Some(linked))
}
