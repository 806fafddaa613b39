//! The atomics on buffers whose only outcome is the total that they leave.
//!
//! A *tally* is a relaxed atomic on integers whose result is unused, at a place that stays the same
//! for an invocation, where nothing but tallies of its own kind can touch that place. Such steps
//! commute, so any number of them can be combined first and made once.

use super::effects::{binding_of, is_timeless, orders_storage, used_values};
use crate::code::*;
use std::collections::BTreeMap;

/// A function's tallies, and how the index of each is computed.
pub struct Tallies<'a> {
    /// In source order.
    pub atomics: Vec<&'a Instruction>,
    /// The instruction behind each value that an invocation could compute anywhere.
    pub fixed: BTreeMap<Id, &'a Instruction>,
}

impl<'a> Tallies<'a> {
    /// Finds them. Ids along x do not count as staying the same, since coarsening changes them.
    pub fn of(function: &'a Function) -> Tallies<'a> {
        let (mut fixed, mut accesses) = (BTreeMap::new(), Vec::new());
        each_instruction(&function.body, &mut |instruction| {
            let mut is_fixed = can_run_anywhere(function, instruction);
            instruction.each_input(&mut |id| is_fixed &= is_among(function, &fixed, id));
            fixed.extend(instruction.result.filter(|_| is_fixed).map(|id| (id, instruction)));
            if instruction.op.effect() != Effect::Given {
                accesses.extend(
                    binding_of(function, instruction).map(|binding| (binding, instruction)),
                );
            }
        });
        let mut tallies = Tallies { atomics: Vec::new(), fixed };
        if orders_storage(function) {
            return tallies;
        }
        let is_used = used_values(function);
        let kind = |instruction: &Instruction| match (instruction.op, instruction.result) {
            (Op::Atomic(combiner, _), Some(id))
                if !combiner.is_float() && !is_used[id.0 as usize] =>
            {
                Some(combiner.of_operands())
            }
            _ => None,
        };
        for &(binding, atomic) in &accesses {
            let (Some(own), Some(Pointer { variable, element: Some(index), .. })) =
                (kind(atomic), atomic.target)
            else {
                continue;
            };
            let commutes = |other: &Instruction| match other.target {
                Some(Pointer { variable: view, element: Some(at), .. }) if view == variable => {
                    kind(other) == Some(own) || tallies.are_apart(function, index, at)
                }
                _ => false,
            };
            let mut others = accesses.iter().filter(|(other, _)| *other == binding);
            if is_among(function, &tallies.fixed, index) && others.all(|(_, other)| commutes(other))
            {
                tallies.atomics.push(atomic);
            }
        }
        tallies
    }

    /// Whether two indices are different constants past their buffer's start.
    fn are_apart(&self, function: &Function, a: Id, b: Id) -> bool {
        let (a, b) = (self.past_start(function, a), self.past_start(function, b));
        a.is_some() && b.is_some() && a != b
    }

    fn past_start(&self, function: &Function, index: Id) -> Option<u64> {
        let instruction = self.fixed.get(&index)?;
        match (instruction.op, &instruction.operands[..]) {
            (Op::UShiftRight, [bytes, _]) => {
                matches!(self.fixed.get(bytes)?.op, Op::BufferStart(_)).then_some(0)
            }
            (Op::IAdd, &[start, offset]) if self.past_start(function, start) == Some(0) => {
                function.constant(offset)
            }
            _ => None,
        }
    }
}

fn is_among(function: &Function, fixed: &BTreeMap<Id, &Instruction>, id: Id) -> bool {
    function.value(id).meaning != Meaning::Computed || fixed.contains_key(&id)
}

/// A guard around an instruction may be all that keeps it defined, or in range.
fn can_run_anywhere(function: &Function, instruction: &Instruction) -> bool {
    let constant = |id: Option<&Id>| function.constant(*id?);
    match (instruction.op, instruction.target) {
        (Op::GlobalId(0) | Op::WorkgroupId(0), _) => false,
        _ if !is_timeless(function, instruction) => false,
        (_, Some(Pointer { variable, element: Some(index), .. })) => {
            let length = constant(function.variable(variable).length.as_ref());
            function.constant(index).is_some_and(|index| Some(index) < length)
        }
        (Op::UDiv | Op::URem, _) => constant(instruction.operands.get(1)) > Some(0),
        (Op::ShiftLeft | Op::UShiftRight | Op::SShiftRight, _) => {
            constant(instruction.operands.get(1))
                .is_some_and(|count| count < function.ty(instruction.operands[0]).bits.into())
        }
        (op, _) => !Operation { op, from: 0, to: 0 }.can_fail(),
    }
}
