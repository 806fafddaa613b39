//! Blocks and branches. Blocks keep their order, so a lower step always comes earlier in the source.

use super::{Lowering, Result};
use crate::host::code::{Kind, Loop, NOTHING};
use crate::specialize::module::{Instruction, malformed};
use rspirv::spirv::Op;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Flow {
    /// The first step of each block so far.
    starts: HashMap<u32, u32>,
    /// The blocks that some branch leads to.
    reached: HashSet<u32>,
    /// The site of each loop, by its header.
    loops: HashMap<u32, u32>,
    /// The block being lowered, unless nothing reaches it.
    block: Option<u32>,
}

impl Lowering<'_> {
    pub(super) fn body(&mut self) -> Result {
        for &instruction in &self.module.body {
            match (instruction.op, self.flow.block) {
                (Op::Line, _) => self.site = instruction.first::<2>()?[1],
                (Op::Label, None) => self.start_block(instruction.first::<1>()?[0]),
                (_, None) | (Op::SelectionMerge | Op::NoLine, _) => {}
                (Op::LoopMerge, Some(header)) => _ = self.flow.loops.insert(header, self.site),
                (Op::Branch | Op::BranchConditional | Op::Return | Op::Unreachable, _) => {
                    self.end_block(instruction)?;
                }
                _ => self.instruction(instruction)?,
            }
        }
        if self.flow.block.is_some() || self.code.steps.is_empty() {
            return Err(malformed("its function does not end"));
        }
        for target in self.code.steps.iter_mut().flat_map(|step| step.kind.targets()) {
            let start = self.flow.starts.get(target);
            *target = *start.ok_or_else(|| malformed("its blocks are not in source order"))?;
        }
        Ok(())
    }

    fn start_block(&mut self, label: u32) {
        if self.flow.starts.is_empty() || self.flow.reached.contains(&label) {
            self.flow.starts.insert(label, self.code.steps.len() as u32);
            self.flow.block = Some(label);
        }
    }

    fn end_block(&mut self, instruction: Instruction) -> Result {
        match (instruction.op, instruction.words) {
            (Op::Return, _) => self.emit(Kind::Return, NOTHING, &[]),
            (Op::Branch, &[target]) => self.jump(target)?,
            (Op::BranchConditional, &[test, then, otherwise, ..]) => {
                let test = self.scalar(test)?;
                match self.known(test) {
                    Some(test) => self.jump(if test != 0 { then } else { otherwise })?,
                    None => {
                        let kind = Kind::Branch(self.forward(then)?, self.forward(otherwise)?);
                        self.emit(kind, NOTHING, &[test]);
                    }
                }
            }
            _ => self.emit(Kind::Unreachable, NOTHING, &[]),
        }
        self.flow.block = None;
        Ok(())
    }

    fn jump(&mut self, target: u32) -> Result {
        if let Some(&site) = self.flow.loops.get(&target) {
            let outer = std::mem::replace(&mut self.site, site);
            self.emit(Kind::Repeat(Loop { start: target, ..Loop::default() }), NOTHING, &[]);
            self.site = outer;
        } else {
            let kind = Kind::Jump(self.forward(target)?);
            self.emit(kind, NOTHING, &[]);
        }
        Ok(())
    }

    fn forward(&mut self, target: u32) -> Result<u32> {
        if self.flow.starts.contains_key(&target) {
            return Err(malformed("it branches back, and not from a loop's continue target"));
        }
        self.flow.reached.insert(target);
        Ok(target)
    }
}
