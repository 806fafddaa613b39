//! The values that a batch starts with.

use super::Machine;
use crate::backends::host::code::{Input, Register, coordinates};
use crate::backends::host::mask::below;

impl Machine<'_> {
    /// Sets the inputs that are the same for each batch.
    pub(super) fn set_lasting_inputs(&mut self, capacity: usize) {
        let (code, dispatch) = (self.code, self.dispatch);
        let slots = self.registers.words_mut(self.slots).chunks_mut(code.pitch as usize);
        // The lanes past the last workgroup still name one that has shared variables.
        slots.enumerate().for_each(|(slot, lanes)| lanes.fill(slot.min(capacity - 1) as u32));
        for &(register, input) in &code.inputs {
            let memory = |region: u32| &dispatch.memories[region as usize];
            let word = match input {
                Input::Constant(word) => word,
                Input::Block(word) => dispatch.block.get(word as usize).copied().unwrap_or(0),
                Input::Length { region, stride } => {
                    (memory(region).bytes() / stride as usize) as u32
                }
                Input::ImageSize { region, axis } => memory(region).extent[axis],
                Input::TextureLevels { region } => {
                    dispatch.textures[region as usize].map_or(0, |(shape, _)| shape.levels)
                }
                Input::WorkgroupCount(axis) => dispatch.counts[axis],
                Input::WorkgroupId(_) => continue,
                Input::LocalId(_) | Input::LocalIndex | Input::LanesBelow { .. } => {
                    self.set_local_input(register, input);
                    continue;
                }
            };
            self.registers.fill(register, word);
        }
    }

    fn set_local_input(&mut self, register: Register, input: Input) {
        let (code, words) = (self.code, self.registers.words_mut(register));
        for (index, word) in (0..code.pitch).zip(words.iter_mut()) {
            *word = match input {
                Input::LocalId(axis) => coordinates(index.into(), code.workgroup_size)[axis],
                Input::LanesBelow { word } => {
                    (below((index % code.subgroup_size) as usize) >> (32 * word)) as u32
                }
                _ => index,
            };
        }
        (code.pitch as usize..words.len())
            .for_each(|lane| words[lane] = words[lane - code.pitch as usize]);
    }

    pub(super) fn set_workgroup_ids(&mut self) {
        let (workgroups, counts) = (self.workgroups.clone(), self.dispatch.counts);
        let first = coordinates(workgroups.start, counts);
        let count = workgroups.end - workgroups.start;
        let is_one_row = u64::from(first[0]) + count <= counts[0].into();
        for &(register, input) in &self.code.inputs {
            let Input::WorkgroupId(axis) = input else { continue };
            if count == 1 || (is_one_row && axis > 0) {
                self.registers.fill(register, first[axis]);
                continue;
            }
            let slots = self.registers.words_mut(register).chunks_mut(self.code.pitch as usize);
            for (slot, lanes) in (0..count).zip(slots) {
                lanes.fill(match is_one_row {
                    true => first[0] + slot as u32,
                    false => coordinates(workgroups.start + slot, counts)[axis],
                });
            }
        }
    }
}
