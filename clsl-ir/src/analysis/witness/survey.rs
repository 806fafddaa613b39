//! What one look at each instruction says, before any trial.

use crate::code::{Function, Id, Node, Op, Storage, Variable, each_instruction, each_node};
use crate::interface::Stage;
use crate::program::Program;

/// By variable, a number for the memory that it is in, which the views of one buffer share. It is 0
/// for all that cannot race.
fn regions(function: &Function, program: &Program) -> Vec<usize> {
    let bindings = program.bindings.len();
    let region = |(index, variable): (usize, &Variable)| match variable.storage {
        Storage::Buffer(number) | Storage::Image(number) if number as usize <= bindings => {
            number as usize
        }
        Storage::Shared => bindings + 1 + index,
        _ => 0,
    };
    function.variables.iter().enumerate().map(region).collect()
}

/// By variable, whether two of its accesses could conflict, if that is so of any.
pub fn contested(function: &Function, program: &Program) -> Option<Vec<bool>> {
    const READ: u8 = 1;
    const WRITE: u8 = 2;
    const ATOMIC_WRITE: u8 = 4;
    if program.stage != Stage::Compute {
        return None;
    }
    let regions = regions(function, program);
    let mut kinds = vec![0; program.bindings.len() + 1 + regions.len()];
    each_instruction(&function.body, &mut |instruction| {
        if let Some(pointer) = &instruction.target {
            kinds[regions[pointer.variable.0 as usize]] |= match instruction.op {
                Op::Load | Op::ImageLoad => READ,
                Op::Store | Op::ImageStore => WRITE,
                op if op.writes_target() => ATOMIC_WRITE,
                _ => 0,
            };
        }
    });
    kinds[0] = 0;
    let is_contested =
        |region: &usize| kinds[*region] & WRITE != 0 || kinds[*region] == READ | ATOMIC_WRITE;
    let contested = Vec::from_iter(regions.iter().map(is_contested));
    contested.contains(&true).then_some(contested)
}

/// By variable, whether it could be a flag. It cannot if nothing uses what its atomics give, since
/// no invocation can then tell that it came second.
pub fn heard(function: &Function, program: &Program) -> Vec<bool> {
    let (regions, mut results) = (regions(function, program), Vec::new());
    each_instruction(&function.body, &mut |instruction| {
        if let (Some(result), Some(pointer)) = (instruction.result, &instruction.target)
            && instruction.op.atomic_order().is_some()
        {
            results.push((result, regions[pointer.variable.0 as usize]));
        }
    });
    let mut is_heard = vec![false; program.bindings.len() + 1 + regions.len()];
    if !results.is_empty() {
        let is_used = used_values(function, None);
        for (result, region) in results {
            is_heard[region] |= region != 0 && is_used[result.0 as usize];
        }
    }
    regions.iter().map(|region| is_heard[*region]).collect()
}

/// The axes along which the shader tells workgroups apart, and whether it asks for any id at all.
/// The global id by which a failed `assert` names its invocation does not count.
pub fn ids_read(function: &Function, program: &Program) -> ([bool; 3], bool) {
    let mut ids: Vec<(Id, Option<u32>)> = Vec::new();
    each_instruction(
        &function.body,
        &mut |instruction| match (instruction.op, instruction.result) {
            (Op::GlobalId(axis) | Op::WorkgroupId(axis), Some(id)) => ids.push((id, Some(axis))),
            (Op::LocalId(_) | Op::LocalIndex, Some(id)) => ids.push((id, None)),
            _ => {}
        },
    );
    if let Some(failure) = program.failure_binding {
        let is_used = used_values(function, Some(Storage::Buffer(failure)));
        ids.retain(|(id, _)| is_used[id.0 as usize]);
    }
    ([0, 1, 2].map(|axis| ids.iter().any(|(_, along)| *along == Some(axis))), !ids.is_empty())
}

/// By value, whether anything uses it but the accesses to `ignored`.
fn used_values(function: &Function, ignored: Option<Storage>) -> Vec<bool> {
    let mut is_used = vec![false; function.values.len()];
    each_node(&function.body, &mut |node| match node {
        Node::Do(instruction) if ignored.is_none() || function.storage(instruction) != ignored => {
            instruction.each_input(&mut |id| is_used[id.0 as usize] = true)
        }
        Node::If { test, .. } => is_used[test.0 as usize] = true,
        _ => {}
    });
    is_used
}
