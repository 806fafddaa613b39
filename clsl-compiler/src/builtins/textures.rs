//! Textures: sampling, gathering and fetching.

use super::geometry::combine;
use super::{ANY_STAGE, Behaviour, Context, Effect, Gives, Needs, Operand, behaviour};
use clsl_ir::ImageKind::{Array, Cube, Flat, Volume};
use clsl_ir::Scalar::{Float, Uint};
use clsl_ir::{Build, Builder, Id, ImageKind, Intent, Num, Op, Ty};

const DIFFERENTIATES: Behaviour =
    behaviour(ANY_STAGE, Effect::None, Needs::Derivatives, Gives::Varying);
const READS: Behaviour = behaviour(ANY_STAGE, Effect::None, Needs::Nothing, Gives::Texel);

/// The textures that a built-in takes.
#[derive(Clone, Copy, PartialEq)]
pub struct Textures {
    /// Those of colours.
    pub plain: &'static [ImageKind],
    pub shadows: &'static [ImageKind],
}

const SHADOW_KINDS: &[ImageKind] = &[Flat, Array, Cube];
const PLAIN: Textures = Textures { plain: &[Flat, Volume, Array, Cube], shadows: &[] };
const GATHERED: Textures = Textures { plain: SHADOW_KINDS, shadows: &[] };
const FETCHED: Textures = Textures { plain: &[Flat, Volume, Array], shadows: &[] };
const SHADOWS: Textures = Textures { plain: &[], shadows: SHADOW_KINDS };
/// Every type of texture that a parameter can have.
pub const ANY_TEXTURE: Textures = Textures { plain: PLAIN.plain, shadows: SHADOW_KINDS };

primitives! {
    "SAMPLE" "texture point" "The texture's colour at a point, filtered. In a fragment shader the point's derivatives choose the level, and elsewhere it is 0."
        Fixed, FLOAT [Texture(PLAIN), Point] -> [Wide(4)], DIFFERENTIATES, Whole(|l, x| look_up(l, Op::Sample, x, 4));
    "%SAMPLE-FIRST-LEVEL" "texture point" ""
        Fixed, FLOAT [Texture(PLAIN), Point] -> [Wide(4)], READS, Whole(|l, x| look_up(l, Op::SampleLevel, x, 4));
    "SAMPLE-LEVEL" "texture point level" "As `sample`, at a level of detail, and so with no derivatives."
        Fixed, FLOAT [Texture(PLAIN), Point, One] -> [Wide(4)], READS, Whole(|l, x| look_up(l, Op::SampleLevel, x, 4));
    "SAMPLE-GRADIENT" "texture point across down" "As `sample`, given how the point changes from one pixel to the next across and down."
        Fixed, FLOAT [Texture(PLAIN), Point, Gradient, Gradient] -> [Wide(4)], READS, Whole(|l, x| look_up(l, Op::SampleGradient, x, 4));
    "SAMPLE-COMPARE" "shadow point depth" "1 where the depth passes the shadow's comparison with the texel and 0 where it fails, filtered."
        Fixed, FLOAT [Texture(SHADOWS), Point, One] -> [One], READS, Whole(|l, x| look_up(l, Op::SampleCompare, x, 1));
    "GATHER" "texture point [channel]" "One channel, by default 0, of each of the four texels around a point: at the lower left, the lower right, the upper right and the upper left."
        Or("%GATHER-RED"), FLOAT [Texture(GATHERED), Point, OneOf(Class::INTEGERS)] -> [Wide(4)], READS, Whole(gather);
    "%GATHER-RED" "texture point" ""
        Fixed, FLOAT [Texture(GATHERED), Point] -> [Wide(4)], READS, Whole(|l, x| look_up(l, Op::Gather(0), x, 4));
    "GATHER-COMPARE" "shadow point depth" "The comparison with each of those four texels, as 1 or 0."
        Fixed, FLOAT [Texture(SHADOWS), Point, One] -> [Wide(4)], READS, Whole(|l, x| look_up(l, Op::GatherCompare, x, 4));
    "FETCH" "texture coordinate [level]" "One texel, unfiltered, or zero if it is out of range."
        Or("%FETCH-FIRST-LEVEL"), FLOAT [Texture(FETCHED), Coordinate, OneOf(Class::INTEGERS)] -> [Wide(4)], READS, Whole(fetch);
    "%FETCH-FIRST-LEVEL" "texture coordinate" ""
        Fixed, FLOAT [Texture(FETCHED), Coordinate] -> [Wide(4)], READS, Whole(fetch);
    "TEXTURE-SIZE" "texture [level]" "Its size, an unsigned vector, or zero at a level that it lacks."
        Or("%TEXTURE-SIZE"), ANY [Texture(ANY_TEXTURE), OneOf(Class::INTEGERS)] -> [Size], PURE, Whole(size);
    "%TEXTURE-SIZE" "texture" ""
        Fixed, ANY [Texture(ANY_TEXTURE)] -> [Size], PURE, Whole(size);
    "TEXTURE-LEVELS" "texture" "How many levels of detail it has."
        Fixed, UINT [Texture(ANY_TEXTURE)] -> [One], PURE, Whole(|l, x| vec![levels(l, x[0].image)]);
}

impl Textures {
    /// Each one's keyword, without the colon, with its kind and whether it compares.
    pub fn types(self) -> impl Iterator<Item = (String, ImageKind, bool)> {
        let plain = self.plain.iter().map(|kind| ("texture", *kind, false));
        let all = plain.chain(self.shadows.iter().map(|kind| ("shadow", *kind, true)));
        all.map(|(stem, kind, compares)| {
            (format!("{stem}-{}", kind.suffix()).to_uppercase(), kind, compares)
        })
    }

    pub fn has(self, kind: ImageKind, compares: bool) -> bool {
        if compares { self.shadows } else { self.plain }.contains(&kind)
    }
}

/// `op` on the texture and the other `operands`, with a level of 0 if it lacks one.
fn look_up(l: &mut Context, op: Op, operands: &[Operand], width: u32) -> Vec<Num> {
    let (texture, ..) = l.image(operands[0].image);
    let pack = |operand: &Operand| l.b.pack(&operand.parts, Float.into());
    let mut arguments: Vec<Id> = operands[1..].iter().map(pack).collect();
    arguments.resize_with(op.row().operands.len(), || l.b.number(Float, 0).id);
    let result = l.b.query(op, Ty::from(Float).with_width(width), Some(texture), &arguments);
    l.b.unpack(result, Float)
}

/// A device gathers only a constant channel. One past the fourth gives zeros.
fn gather(l: &mut Context, operands: &[Operand]) -> Vec<Num> {
    let (wanted, mut result) = (operands[2].parts[0], vec![l.b.number(Float, 0); 4]);
    for channel in 0..4 {
        let is_wanted = l.b.with(Builder::equal, wanted, channel.into());
        if l.b.known(is_wanted.id) != Some(0) {
            let gathered = look_up(l, Op::Gather(channel), &operands[..2], 4);
            for (old, new) in result.iter_mut().zip(gathered) {
                *old = l.b.select(is_wanted, new, *old);
            }
        }
    }
    result
}

fn levels(l: &mut Context, texture: u32) -> Num {
    let (variable, ..) = l.image(texture);
    l.b.at_entry(|b| Num::word(b.once(Op::TextureLevels, Ty::WORD, Some(variable))))
}

fn size(l: &mut Context, operands: &[Operand]) -> Vec<Num> {
    size_at(l, operands[0].image, operands.get(1).map(|level| level.parts[0]))
}

/// Zeros, at a level that the texture lacks.
fn size_at(l: &mut Context, texture: u32, level: Option<Num>) -> Vec<Num> {
    let mut size = l.image_size(texture);
    let Some(level) = level.map(|level| l.widened(level)) else { return size };
    let levels = levels(l, texture);
    let has_level = l.is_below(level, levels, None);
    let level = l.b.resize(level, Uint);
    let shift = l.b.with(Builder::and, level, 31);
    let shrunk = l.signature.bindings[texture as usize].image_kind().filtered_axes();
    for (axis, side) in size.iter_mut().enumerate() {
        if axis < shrunk {
            let halved = l.b.shift_right(*side, shift);
            *side = l.b.with(Builder::max, halved, 1);
        }
        *side = l.b.or_zero(has_level, *side);
    }
    size
}

fn fetch(l: &mut Context, operands: &[Operand]) -> Vec<Num> {
    let (texture, ..) = l.image(operands[0].image);
    let level = operands.get(2).map(|level| level.parts[0]);
    let size = size_at(l, operands[0].image, level);
    let name = &l.signature.bindings[operands[0].image as usize].variable.name;
    let (mut tests, mut words) = (Vec::new(), Vec::new());
    for (coordinate, side) in operands[1].parts.iter().zip(size) {
        let coordinate = l.widened(*coordinate);
        tests.push(l.is_below(coordinate, side, (!l.may_stray).then_some((Intent::Read, name))));
        words.push(l.b.resize(coordinate, Uint));
    }
    let level = level.unwrap_or_else(|| l.b.uint(0));
    let arguments = [l.b.pack(&words, Ty::WORD), l.b.resize(level, Uint).id];
    let is_in_range = combine(l.b, &tests, Builder::and);
    l.b.choose(is_in_range.id, |b, is_in_range| {
        if !is_in_range {
            return vec![b.number(Float, 0); 4];
        }
        let texel = b.query(Op::Fetch, Ty::from(Float).with_width(4), Some(texture), &arguments);
        b.unpack(texel, Float)
    })
}
