//! Storage images, as arithmetic and accesses to the words of their tightly packed rows.

use super::arithmetic::Packing;
use super::memory::Pointer;
use super::{Lowering, Result};
use crate::host::code::{Input, Kind, NOTHING, Place, Storage, Value};
use crate::specialize::module::{Instruction, malformed};
use crate::specialize::operation::Function::{BitwiseAnd, IAdd, IMul, Select, ULessThan};
use crate::specialize::operation::Operation;
use clsl_ir::Format;
use rspirv::spirv::Op;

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
        Format::Rgba8 => Some(Packing::Unorm(8)),
        Format::Rgba16f => Some(Packing::Half),
        _ => None,
    }
}

fn places(region: u32, format: Format) -> impl Iterator<Item = Place> {
    let words = texel_words(format);
    (0..words).map(move |word| Place { region, size: 4, stride: 4 * words, offset: 4 * word })
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, instruction: Instruction) -> Result<bool> {
        match (instruction.op, instruction.words) {
            (Op::ImageQuerySize, &[ty, _, image]) => {
                let (region, _) = self.image_region(image)?;
                let axes = (0..3).take(self.module.shape(ty)?.components as usize);
                let size = axes.map(|axis| self.input(Input::ImageSize { region, axis })).collect();
                self.define(instruction, size)
            }
            (Op::ImageRead, &[ty, _, image, coordinates, ..]) => {
                let mut texel = self.read_texel(image, coordinates)?;
                texel.truncate(self.module.shape(ty)?.components as usize);
                self.define(instruction, texel)
            }
            (Op::ImageWrite, &[image, coordinates, texel, ..]) => {
                self.write_texel(image, coordinates, texel).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn read_texel(&mut self, image: u32, coordinates: u32) -> Result<Vec<Value>> {
        let (region, format) = self.image_region(image)?;
        let index = self.texel_index(region, coordinates)?;
        let mut texel = Vec::new();
        for place in places(region, format) {
            let word = self.load_scalar(place, index);
            texel.extend(packing(format).map_or(vec![word], |packing| self.unpack(packing, word)));
        }
        if texel.len() == 1 {
            let opaque = if format == Format::R32f { 1f32.to_bits() } else { 1 };
            texel.extend([NOTHING, NOTHING, self.constant(opaque)]);
        }
        Ok(texel)
    }

    fn write_texel(&mut self, image: u32, coordinates: u32, texel: u32) -> Result {
        let (region, format) = self.image_region(image)?;
        let (index, texel) = (self.texel_index(region, coordinates)?, self.operand(texel)?.parts);
        let per_word = if packing(format).is_some() { 4 / texel_words(format) } else { 1 };
        for (place, parts) in places(region, format).zip(texel.chunks(per_word as usize)) {
            let word = packing(format).map_or(parts[0], |packing| self.pack(packing, parts));
            self.emit(Kind::Store(place), NOTHING, &[index, word]);
        }
        Ok(())
    }

    fn image_region(&self, image: u32) -> Result<(u32, Format)> {
        if let Pointer::Memory(Place { region, .. }, ..) = self.pointer(image)?
            && let Storage::Image { format, .. } = self.code.regions[region as usize].storage
        {
            return Ok((region, format));
        }
        Err(malformed(format_args!("%{image} is no storage image")))
    }

    /// The texel's index, which is out of range if any coordinate is.
    fn texel_index(&mut self, region: u32, coordinates: u32) -> Result<Value> {
        let (mut index, mut is_inside) = (NOTHING, self.constant(1u32));
        for (axis, part) in (0..3).zip(self.operand(coordinates)?.parts).rev() {
            let size = self.input(Input::ImageSize { region, axis });
            let fits =
                self.compute(Operation { function: ULessThan, from: 32, to: 1 }, &[part, size]);
            is_inside = self.at_width(1, BitwiseAnd, &[is_inside, fits]);
            let first = self.word(IMul, &[index, size]);
            index = self.word(IAdd, &[first, part]);
        }
        let outside = self.constant(u32::MAX);
        Ok(self
            .compute(Operation { function: Select, from: 1, to: 32 }, &[is_inside, index, outside]))
    }
}
