//! Resolves a shader's inputs for a user's own pipeline, which gives it nothing hidden.
//!
//! A dispatch is one launch of whole workgroups, a buffer is its whole bound range, the uniforms
//! are a buffer at binding 0, a shaped buffer may have any strides, and nothing reads what `format`
//! and `assert` would write.

use crate::build::{Builder, Edit, Num};
use crate::code::{Function, Meaning, Op, Storage, Ty};
use crate::interface::{Resource, hidden};
use crate::program::Program;

pub fn run(function: &mut Function, program: &Program) {
    let strided = program.constants.len()..program.constants.len() + program.shapes.len();
    for value in &mut function.values {
        if matches!(value.meaning, Meaning::Parameter(id) if strided.contains(&(id as usize))) {
            value.meaning = Meaning::Constant(1);
        }
    }
    let size = function.workgroup_size;
    function.edit(&mut |b, instruction| {
        let value = match instruction.op {
            Op::GlobalId(axis) => b.given(Op::LaunchGlobalId(axis)),
            Op::WorkgroupId(axis) => b.given(Op::LaunchWorkgroupId(axis)),
            Op::WorkgroupCount(axis) => b.given(Op::LaunchWorkgroupCount(axis)),
            Op::InvocationCount(axis) => {
                let count = b.given(Op::LaunchWorkgroupCount(axis));
                b.multiply(count, Num::word(size[axis as usize]))
            }
            Op::BufferLength(binding) => bound_length(b, program, binding),
            Op::BufferStart(_) | Op::HeaderWord(_) => b.uint(0),
            Op::HasReader => b.truth(false),
            _ => return Edit::Keep,
        };
        Edit::Replace(value.id)
    });
    for variable in &mut function.variables {
        if variable.storage == Storage::Uniforms {
            variable.storage = Storage::UniformBlock;
        }
    }
}

/// The elements in a buffer's bound range.
fn bound_length(b: &mut Builder, program: &Program, number: u32) -> Num {
    let binding = &program.bindings[number as usize - 1];
    let Resource::Buffer { element_size, .. } = binding.resource else {
        unreachable!("only a buffer has a length")
    };
    let unit = hidden::element_alignment(element_size).min(4);
    let element = Ty { bits: unit as u8 * 8, ..Ty::WORD };
    let view = b.outside(Storage::Buffer(number), element, &binding.name);
    let units = Num::word(b.query(Op::BoundLength, Ty::WORD, Some(view.into()), &[]));
    b.with(Builder::divide, units, (element_size / unit).into())
}
