//! Storage images, as arithmetic and accesses to their tightly packed rows; and textures.

use super::Lowering;
use super::memory::Home;
use crate::backends::host::code::{Addressing, Input, Kind, Lookup, NOTHING, Storage, Value, ZERO};
use clsl_ir::Op::{And, IAdd, IMul, Or, Select, ShiftLeft, ToBfloat, ULess};
use clsl_ir::{Format, Id, Instruction, Op, Operation, Packing, Scalar, VariableId};

/// How a word holds several of a texel's components, if it does.
fn packing(format: Format) -> Option<Packing> {
    match format.layout().0 {
        Scalar::Uint8 => Some(Packing::Unorm4x8),
        Scalar::Half => Some(Packing::Half2x16),
        _ => None,
    }
}

/// Each word of a texel, or the whole of one that is smaller.
fn places(region: u32, format: Format) -> impl Iterator<Item = Addressing> {
    let stride = format.bytes();
    (0..stride).step_by(4).map(move |offset| Addressing {
        region,
        size: stride.min(4),
        stride,
        offset,
    })
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, instruction: &Instruction, image: VariableId) -> Vec<Value> {
        let Home::Region(region) = self.home(image) else { unreachable!("an image has a region") };
        match (
            instruction.op,
            &instruction.operands[..],
            self.code.regions[region as usize].storage,
        ) {
            (Op::ImageSize, ..) => {
                (0..3).map(|axis| self.input(Input::ImageSize { region, axis })).collect()
            }
            (Op::TextureLevels, ..) => vec![self.input(Input::TextureLevels { region })],
            (_, &[coordinates], Storage::Image { format, .. }) => {
                self.read_texel(region, format, coordinates)
            }
            (_, &[coordinates, texel], Storage::Image { format, .. }) => {
                self.write_texel(region, format, coordinates, texel);
                Vec::new()
            }
            (op, operands, _) => self.look_up(op, region, operands),
        }
    }

    fn read_texel(&mut self, region: u32, format: Format, coordinates: Id) -> Vec<Value> {
        let index = self.texel_index(region, coordinates);
        let mut texel = Vec::new();
        for place in places(region, format) {
            let word = self.load_scalar(place, index);
            texel.extend(packing(format).map_or(vec![word], |packing| self.unpack(packing, word)));
        }
        let opaque = self.constant(if format.scalar().is_float() { 1f32.to_bits() } else { 1 });
        texel.truncate(format.layout().1 as usize);
        texel.extend(&[NOTHING, NOTHING, NOTHING, opaque][texel.len()..]);
        texel
    }

    fn write_texel(&mut self, region: u32, format: Format, coordinates: Id, texel: Id) {
        let (index, texel) = (self.texel_index(region, coordinates), self.parts(texel));
        let (channels, per_word) = (format.layout().1, packing(format).map_or(1, Packing::width));
        for (place, parts) in
            places(region, format).zip(texel[..channels as usize].chunks(per_word as usize))
        {
            let word = packing(format).map_or(parts[0], |packing| self.pack(packing, parts));
            self.emit(Kind::Store(place), NOTHING, &[index, word]);
        }
    }

    fn look_up(&mut self, op: Op, region: u32, operands: &[Id]) -> Vec<Value> {
        let mut words = self.parts(operands[0]);
        words.resize(3, NOTHING);
        match *operands {
            [_, number] => words.push(self.scalar(number)),
            // Eight bits of each choose a level more finely than a GPU does.
            [_, across, down] => {
                for (across, down) in self.parts(across).into_iter().zip(self.parts(down)) {
                    let [across, down] = [across, down].map(|part| self.word(ToBfloat, &[part]));
                    let down = self.word_by(ShiftLeft, down, 16);
                    words.push(self.word(Or, &[across, down]));
                }
            }
            _ => {}
        }
        words.resize(6, NOTHING);
        let operands = [0, 2, 4].map(|at| [words[at][0], words[at + 1][0]]);
        let number = self.code.steps.len() as u32;
        let half = |is_second_half| {
            self.produce(
                Kind::Texture(Lookup { op, region, number, is_second_half }),
                64,
                &operands,
            )
        };
        [false, true].map(half).as_flattened().iter().map(|&channel| [channel, ZERO]).collect()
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
