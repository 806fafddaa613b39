//! Storage images, textures, and what vertex and fragment shaders add.

use super::geometry::combine;
use super::{ANY_STAGE, Behaviour, Effect, Gives, Needs, behaviour};
use crate::lower::{Input, Lowerer, Operand};
use crate::machine::{self, Build, Builder, Num, Pointer, Storage, Ty};
use clsl_ir::Scalar::{self, Bool, Float, Uint};
use clsl_ir::Stage::{Fragment, Vertex};
use rspirv::spirv::{BuiltIn, ImageOperands, Op};

const OF_VERTEX: Behaviour = behaviour(&[Vertex], Effect::None, Needs::Nothing, Gives::Varying);
const OF_PIXEL: Behaviour = behaviour(&[Fragment], Effect::None, Needs::Nothing, Gives::Varying);
const DIFFERENTIATES: Behaviour =
    behaviour(&[Fragment], Effect::None, Needs::Derivatives, Gives::Varying);
const READS: Behaviour = behaviour(ANY_STAGE, Effect::None, Needs::Nothing, Gives::Texel);

primitives! {
    "IMAGE-LOAD" "image coordinate" "The texel, or zero if it is out of range."
        Fixed, ANY [Image { reads: true, writes: false }, Coordinate] -> [Texel], READS, Whole(load);
    "IMAGE-STORE" "image coordinate texel" "Writes the texel, if it is in range."
        Fixed, ANY [Image { reads: false, writes: true }, Coordinate, Texel] -> [], Behaviour { effect: Effect::WritesImage, ..READS }, Whole(store);
    "IMAGE-SIZE" "image" "Its size, an unsigned vector."
        Fixed, ANY [Image { reads: false, writes: false }] -> [Coordinate], PURE, Whole(|l, x| l.input(Input::ImageSize(x[0].image)));
    "SAMPLE" "texture vec2" "The texture's colour at a point from 0 to 1, filtered."
        Fixed, FLOAT [Texture, Wide(2)] -> [Wide(4)], DIFFERENTIATES, Whole(sample);
    "SAMPLE-LEVEL" "texture vec2 level" "As `sample`, at a level of detail, and so with no derivatives."
        Fixed, FLOAT [Texture, Wide(2), One] -> [Wide(4)], Behaviour { stages: &[Vertex, Fragment], ..READS }, Whole(sample);
    "VERTEX-INDEX" "" "The index of this vertex."
        Fixed, UINT [] -> [One], OF_VERTEX, Whole(|l, _| l.input(Input::BuiltIn(BuiltIn::VertexIndex, Uint, 1)));
    "INSTANCE-INDEX" "" "The index of this instance."
        Fixed, UINT [] -> [One], OF_VERTEX, Whole(|l, _| l.input(Input::BuiltIn(BuiltIn::InstanceIndex, Uint, 1)));
    "FRAG-COORD" "" "The pixel's centre, its depth, and 1 over w."
        Fixed, FLOAT [] -> [Wide(4)], OF_PIXEL, Whole(|l, _| l.input(Input::BuiltIn(BuiltIn::FragCoord, Float, 4)));
    "FRONT-FACING-P" "" "Whether the triangle faces the viewer."
        Fixed, BOOL [] -> [One], OF_PIXEL, Whole(|l, _| l.input(Input::BuiltIn(BuiltIn::FrontFacing, Bool, 1)));
    "DISCARD" "" "Leaves the pixel as it was. The invocation goes on, as a helper whose writes do nothing."
        Fixed, ANY [] -> [], Behaviour { effect: Effect::Discards, ..OF_PIXEL }, Whole(|l, _| discard(&mut l.b));
    "DFDX" "float" "How it changes from one pixel to the next across."
        Fixed, FLOAT [Broad] -> [Broad], DIFFERENTIATES, Each(|b, x, _| derivative(b, Op::DPdx, x[0]));
    "DFDY" "float" "How it changes from one pixel to the next down."
        Fixed, FLOAT [Broad] -> [Broad], DIFFERENTIATES, Each(|b, x, _| derivative(b, Op::DPdy, x[0]));
    "FWIDTH" "float" "The sum of the magnitudes of those two."
        Fixed, FLOAT [Broad] -> [Broad], DIFFERENTIATES, Each(|b, x, _| derivative(b, Op::Fwidth, x[0]));
}

impl Lowerer<'_> {
    /// The variable of the image at index `image`, with its texel's scalar and width.
    pub fn image(&mut self, image: u32) -> (Pointer, Scalar, usize) {
        let binding = &self.body.signature.bindings[image as usize];
        let (_, scalar, width) = binding.image();
        (
            self.outside(Storage::Image(image + 1), Ty::with_sign(scalar), &binding.variable.name)
                .into(),
            scalar,
            width as usize,
        )
    }
}

/// Whether a texel is in range, and its coordinate as Vulkan takes it.
fn locate(l: &mut Lowerer, operands: &[Operand]) -> (Num, machine::Operand) {
    let (mut tests, mut words) = (Vec::new(), Vec::new());
    for (coordinate, size) in
        operands[1].parts.iter().zip(l.input(Input::ImageSize(operands[0].image)))
    {
        let coordinate = l.widened(*coordinate);
        tests.push(l.is_below(coordinate, size));
        words.push(l.b.resize(coordinate, Uint));
    }
    (combine(&mut l.b, &tests, Builder::and), machine::Operand::Id(l.b.pack(&words, Ty::WORD)))
}

fn load(l: &mut Lowerer, operands: &[Operand]) -> Vec<Num> {
    let ((image, scalar, width), (is_in_range, coordinate)) =
        (l.image(operands[0].image), locate(l, operands));
    l.b.choose(is_in_range.id, |b, is_in_range| {
        if !is_in_range {
            return vec![b.number(scalar, 0); width];
        }
        let texel = b.query(
            Op::ImageRead,
            Ty::with_sign(scalar).with_width(4),
            Some(image),
            vec![coordinate],
        );
        b.unpack(texel, scalar)[..width].to_vec()
    })
}

fn store(l: &mut Lowerer, operands: &[Operand]) -> Vec<Num> {
    let ((image, scalar, _), (is_in_range, coordinate)) =
        (l.image(operands[0].image), locate(l, operands));
    let mut parts = operands[2].parts.clone();
    parts.resize(4, l.b.number(scalar, 0));
    let texel = machine::Operand::Id(l.b.pack(&parts, Ty::with_sign(scalar)));
    l.b.when(is_in_range.id, |b| b.effect(Op::ImageWrite, Some(image), vec![coordinate, texel]));
    Vec::new()
}

fn sample(l: &mut Lowerer, operands: &[Operand]) -> Vec<Num> {
    let (texture, ..) = l.image(operands[0].image);
    let mut arguments = vec![machine::Operand::Id(l.b.pack(&operands[1].parts, Float.into()))];
    let mut op = Op::ImageSampleImplicitLod;
    if let Some(level) = operands.get(2) {
        op = Op::ImageSampleExplicitLod;
        arguments.extend([
            machine::Operand::Literal(ImageOperands::LOD.bits()),
            machine::Operand::Id(level.parts[0].id),
        ]);
    }
    let color = l.b.query(op, Ty::from(Float).with_width(4), Some(texture), arguments);
    l.b.unpack(color, Float)
}

fn discard(b: &mut Builder) -> Vec<Num> {
    b.effect(Op::DemoteToHelperInvocation, None, Vec::new());
    Vec::new()
}

fn derivative(b: &mut Builder, op: Op, x: Num) -> Num {
    Num { id: b.query(op, x.scalar.into(), None, vec![machine::Operand::Id(x.id)]), ..x }
}
