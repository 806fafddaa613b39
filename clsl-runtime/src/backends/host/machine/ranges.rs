//! Finds the lanes whose next step has an index out of range.

use super::Machine;
use crate::backends::host::code::{Kind, ZERO};

/// One invocation's index that is out of range.
#[derive(Clone, Copy)]
pub(in crate::backends::host) struct Stray {
    pub step: u32,
    pub invocation: u64,
    pub index: u64,
    /// What the index had to be below.
    pub bound: u64,
}

impl Machine<'_> {
    /// The first active lane's index that the next step will find out of range.
    #[inline(always)]
    pub fn stray(&self) -> Option<Stray> {
        let step = self.step();
        let bound = match step.kind {
            // A length is the same in every lane.
            Kind::RangeMark(..) => {
                self.registers.value(step.operands[1], self.flow.active.mask.span().start)
            }
            Kind::LoadLocal(array) | Kind::StoreLocal(array) => {
                self.code.arrays[array as usize].length.into()
            }
            Kind::Load(_) | Kind::Store(_) | Kind::Atomic(..) => self.window().count.into(),
            _ => return None,
        };
        let index @ [low, high] = step.operands[0];
        if high == ZERO && u64::from(self.registers.greatest(low, 0, &self.flow.active)) < bound {
            return None;
        }
        let mut lanes = self.flow.active.mask.lanes();
        let lane = lanes.find(|&lane| self.registers.value(index, lane) >= bound)?;
        let (invocation, index) = (self.invocation(lane), self.registers.value(index, lane));
        Some(Stray { step: self.flow.at, invocation, index, bound })
    }
}
