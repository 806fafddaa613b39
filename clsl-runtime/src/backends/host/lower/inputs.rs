//! What a device gives each invocation: its ids, and the sizes around it.

use super::Lowering;
use crate::backends::host::code::{Input, NOTHING, Value};
use clsl_ir::Op;

impl Lowering<'_> {
    pub(super) fn given(&mut self, op: Op) -> Value {
        let (size, subgroup) = (self.code.workgroup_size, self.code.subgroup_size);
        match op {
            Op::LaunchWorkgroupCount(axis) => self.input(Input::WorkgroupCount(axis as usize)),
            Op::LaunchWorkgroupId(axis) => self.input(Input::WorkgroupId(axis as usize)),
            Op::LaunchGlobalId(axis) => {
                let workgroup = self.given(Op::LaunchWorkgroupId(axis));
                let local = self.given(Op::LocalId(axis));
                let first = self.word_by(Op::IMul, workgroup, size[axis as usize]);
                self.word(Op::IAdd, &[first, local])
            }
            Op::LocalId(axis) if size[axis as usize] == 1 => NOTHING,
            Op::LocalId(axis) => self.input(Input::LocalId(axis as usize)),
            Op::LocalIndex => self.input(Input::LocalIndex),
            Op::SubgroupSize => self.constant(subgroup),
            Op::SubgroupCount => {
                self.constant(self.code.workgroup_invocations().div_ceil(subgroup))
            }
            Op::SubgroupId | Op::Lane => {
                let index = self.input(Input::LocalIndex);
                self.word_by(if op == Op::Lane { Op::URem } else { Op::UDiv }, index, subgroup)
            }
            _ => unreachable!("after its passes, a compute shader has no `{op}`"),
        }
    }
}
