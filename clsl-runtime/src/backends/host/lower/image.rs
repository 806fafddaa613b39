//! Storage images, as arithmetic and accesses to the words of their tightly packed rows.

use super::Lowering;
use super::memory::Home;
use crate::backends::host::code::{Addressing, Input, Kind, NOTHING, Storage, Value};
use clsl_ir::Op::{And, IAdd, IMul, Select, ULess};
use clsl_ir::{Format, Id, Instruction, Operation, Packing, VariableId};

pub(super) fn texel_words(format: Format) -> u32 {
    match format {
        Format::Rgba8 | Format::R32f | Format::R32ui | Format::R32i => 1,
        Format::Rgba16f => 2,
        Format::Rgba32f => 4,
    }
}

/// How a word holds several of a texel's components, if it does.
fn packing(format: Format) -> Option<Packing> {
    match format {
        Format::Rgba8 => Some(Packing::Unorm4x8),
        Format::Rgba16f => Some(Packing::Half2x16),
        _ => None,
    }
}

fn places(region: u32, format: Format) -> impl Iterator<Item = Addressing> {
    let words = texel_words(format);
    (0..words).map(move |word| Addressing { region, size: 4, stride: 4 * words, offset: 4 * word })
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, instruction: &Instruction, image: VariableId) -> Vec<Value> {
        let (region, format) = self.image_region(image);
        match instruction.operands[..] {
            [coordinates] => self.read_texel(region, format, coordinates),
            [coordinates, texel] => {
                self.write_texel(region, format, coordinates, texel);
                Vec::new()
            }
            _ => (0..3).map(|axis| self.input(Input::ImageSize { region, axis })).collect(),
        }
    }

    fn read_texel(&mut self, region: u32, format: Format, coordinates: Id) -> Vec<Value> {
        let index = self.texel_index(region, coordinates);
        let mut texel = Vec::new();
        for place in places(region, format) {
            let word = self.load_scalar(place, index);
            texel.extend(packing(format).map_or(vec![word], |packing| self.unpack(packing, word)));
        }
        if texel.len() == 1 {
            let opaque = if format == Format::R32f { 1f32.to_bits() } else { 1 };
            texel.extend([NOTHING, NOTHING, self.constant(opaque)]);
        }
        texel
    }

    fn write_texel(&mut self, region: u32, format: Format, coordinates: Id, texel: Id) {
        let (index, texel) = (self.texel_index(region, coordinates), self.parts(texel));
        let per_word = if packing(format).is_some() { 4 / texel_words(format) } else { 1 };
        for (place, parts) in places(region, format).zip(texel.chunks(per_word as usize)) {
            let word = packing(format).map_or(parts[0], |packing| self.pack(packing, parts));
            self.emit(Kind::Store(place), NOTHING, &[index, word]);
        }
    }

    fn image_region(&mut self, image: VariableId) -> (u32, Format) {
        if let Home::Region(region) = self.home(image)
            && let Storage::Image { format, .. } = self.code.regions[region as usize].storage
        {
            return (region, format);
        }
        unreachable!("an instruction on images names one")
    }

    /// The texel's index, which is out of range if any coordinate is.
    fn texel_index(&mut self, region: u32, coordinates: Id) -> Value {
        let (mut index, mut is_inside) = (NOTHING, self.constant(1u32));
        for (axis, part) in (0..3).zip(self.parts(coordinates)).rev() {
            let size = self.input(Input::ImageSize { region, axis });
            let fits = self.compute(Operation { op: ULess, from: 32, to: 1 }, &[part, size]);
            is_inside = self.at_width(1, And, &[is_inside, fits]);
            let first = self.word(IMul, &[index, size]);
            index = self.word(IAdd, &[first, part]);
        }
        let outside = self.constant(u32::MAX);
        self.compute(Operation { op: Select, from: 1, to: 32 }, &[is_inside, index, outside])
    }
}
