//! Which power of two each integer is a multiple of, which says where an access is aligned.

use super::Fit;
use crate::code::{Function, Id, Instruction, Op, Storage, each_instruction};
use crate::interface::hidden::BINDING_ALIGNMENT;

/// For each value, how many of its lowest bits are surely zeros.
pub fn low_zeros(function: &Function, fit: &Fit) -> Vec<u32> {
    let of_constant = |index| function.constant(Id(index)).map_or(0, |bits| bits.trailing_zeros());
    let mut values = Vec::from_iter((0..function.values.len() as u32).map(of_constant));
    // Each local is taken to hold zeros, until a store shows less.
    let mut locals = vec![u32::BITS; function.variables.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        each_instruction(&function.body, &mut |it| match (it.result, it.target) {
            (Some(result), _) => {
                values[result.0 as usize] = of_result(function, fit, it, &values, &locals)
            }
            (None, Some(pointer)) if it.op == Op::Store => {
                let (local, stored) =
                    (&mut locals[pointer.variable.0 as usize], values[it.operands[0].0 as usize]);
                has_changed |= stored < *local;
                *local = stored.min(*local);
            }
            _ => {}
        });
    }
    values
}

fn of_result(
    function: &Function,
    fit: &Fit,
    it: &Instruction,
    values: &[u32],
    locals: &[u32],
) -> u32 {
    let zeros = |index: usize| values[it.operands[index].0 as usize];
    let constant = |index: usize| function.constant(it.operands[index]);
    let found = match (it.op, it.target) {
        (Op::IAdd | Op::ISub | Op::Or | Op::Xor | Op::UMin | Op::UMax | Op::SMin | Op::SMax, _) => {
            Some(zeros(0).min(zeros(1)))
        }
        (Op::INeg | Op::UResize | Op::SResize, _) => Some(zeros(0)),
        (Op::IMul, _) => Some(zeros(0) + zeros(1)),
        (Op::And, _) => Some(zeros(0).max(zeros(1))),
        (Op::Select, _) => Some(zeros(1).min(zeros(2))),
        (Op::ShiftLeft, _) => Some(zeros(0) + constant(1).unwrap_or(0) as u32),
        (Op::UShiftRight | Op::SShiftRight, _) => {
            constant(1).and_then(|count| zeros(0).checked_sub(count as u32))
        }
        (Op::BufferStart(binding), _) => {
            fit.aligned.contains(&binding).then_some(BINDING_ALIGNMENT.ilog2())
        }
        (Op::Load, Some(pointer)) => match function.variable(pointer.variable).storage {
            Storage::Local => Some(locals[pointer.variable.0 as usize]),
            Storage::Uniforms => {
                let word = pointer.element.and_then(|index| function.constant(index));
                let facts = fit.multiples.iter().filter(|(own, _)| word == Some((*own).into()));
                facts.map(|(_, zeros)| *zeros).max()
            }
            _ => None,
        },
        _ => None,
    };
    found.unwrap_or(0).min(u32::BITS)
}
