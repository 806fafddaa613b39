//! The steps that look a texture up, one lane at a time.

use super::Machine;
use crate::backends::host::code::{Kind, Lookup, Step};
use crate::backends::host::texel::Color;
use crate::backends::host::texture::Levels;
use clsl_ir::Op;

impl Machine<'_> {
    pub(super) fn look_up(&mut self, step: &Step, lookup: Lookup) {
        let pair =
            |[low, high]: [f32; 2]| u64::from(low.to_bits()) | u64::from(high.to_bits()) << 32;
        // Nothing jumps between the two halves of one lookup, so the first has left the second's result.
        let before = self.flow.at.checked_sub(1).map(|at| self.code.steps[at as usize].kind);
        if matches!(before, Some(Kind::Texture(first)) if first.number == lookup.number) {
            for (lane, &bits) in self.flow.active.mask.lanes().zip(&self.second_halves) {
                self.registers.set(step.result, lane, bits);
            }
            return;
        }
        let (memory, texture) = (
            &self.dispatch.memories[lookup.region as usize],
            &self.dispatch.textures[lookup.region as usize],
        );
        let (shape, sampler) = texture.expect("a texture's region has its description");
        // SAFETY: the dispatch's memories are valid while the machine lives.
        let texture = Levels::new(unsafe { memory.read_only() }, shape, sampler);
        self.second_halves.clear();
        for lane in self.flow.active.mask.lanes() {
            let words = step.operands.map(|value| value.map(|it| self.registers.get(it, lane)));
            let [red, green, blue, alpha] = look_up(&texture, lookup.op, bytemuck::cast(words));
            self.second_halves.push(pair([blue, alpha]));
            let half = if lookup.is_second_half { [blue, alpha] } else { [red, green] };
            self.registers.set(step.result, lane, pair(half));
        }
    }
}

/// `words` are as [`Kind::Texture`] takes them.
fn look_up(texture: &Levels, op: Op, words: [u32; 6]) -> Color {
    let [x, y, z, fourth, ..] = words;
    let (point, number) = ([x, y, z].map(f32::from_bits), f32::from_bits(fourth));
    match op {
        Op::Fetch => texture.fetch([x, y, z], fourth),
        Op::SampleLevel => texture.sample(point, number),
        Op::SampleGradient => {
            let step = |shift: u32| [3, 4, 5].map(|at| f32::from_bits(words[at] >> shift << 16));
            texture.sample_gradient(point, [step(0), step(16)])
        }
        Op::SampleCompare => texture.sample_compare(point, number),
        Op::Gather(channel) => texture.gather(point, channel as usize),
        Op::GatherCompare => texture.gather_compare(point, number),
        _ => unreachable!("a compute shader has no `{op}`"),
    }
}
