//! Storage images, and what vertex and fragment shaders add.

use super::geometry::combine;
use super::{ANY_STAGE, Behaviour, Context, Effect, Gives, Needs, Operand, behaviour};
use clsl_ir::Scalar::Uint;
use clsl_ir::Stage::{Fragment, Vertex};
use clsl_ir::{Build, Builder, Id, Intent, Num, Op, Ty};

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
        Fixed, ANY [Image { reads: false, writes: false }] -> [Coordinate], PURE, Whole(|l, x| l.image_size(x[0].image));
    "VERTEX-INDEX" "" "The index of this vertex."
        Fixed, UINT [] -> [One], OF_VERTEX, Whole(|l, _| vec![l.b.input(Op::VertexIndex)]);
    "INSTANCE-INDEX" "" "The index of this instance."
        Fixed, UINT [] -> [One], OF_VERTEX, Whole(|l, _| vec![l.b.input(Op::InstanceIndex)]);
    "FRAG-COORD" "" "The pixel's centre, its depth, and 1 over w."
        Fixed, FLOAT [] -> [Wide(4)], OF_PIXEL, Whole(|l, _| (0..4).map(|part| l.b.input(Op::FragCoord(part))).collect());
    "FRONT-FACING-P" "" "Whether the triangle faces the viewer."
        Fixed, BOOL [] -> [One], OF_PIXEL, Whole(|l, _| vec![l.b.input(Op::FrontFacing)]);
    "DISCARD" "" "Leaves the pixel as it was. The invocation goes on, as a helper whose writes do nothing."
        Fixed, ANY [] -> [], Behaviour { effect: Effect::Discards, ..OF_PIXEL }, Whole(|l, _| discard(l.b));
    "DFDX" "float" "How it changes from one pixel to the next across."
        Fixed, FLOAT [Broad] -> [Broad], DIFFERENTIATES, Each(|b, x, _| derivative(b, Op::Dfdx, x[0]));
    "DFDY" "float" "How it changes from one pixel to the next down."
        Fixed, FLOAT [Broad] -> [Broad], DIFFERENTIATES, Each(|b, x, _| derivative(b, Op::Dfdy, x[0]));
    "FWIDTH" "float" "The sum of the magnitudes of those two."
        Fixed, FLOAT [Broad] -> [Broad], DIFFERENTIATES, Each(|b, x, _| derivative(b, Op::Fwidth, x[0]));
}

/// Whether a texel is in range, and its coordinate as a vector of words.
fn locate(l: &mut Context, operands: &[Operand], intent: Intent) -> (Num, Id) {
    let (mut tests, mut words, image) = (Vec::new(), Vec::new(), operands[0].image);
    let name = &l.signature.bindings[image as usize].variable.name;
    for (coordinate, size) in operands[1].parts.iter().zip(l.image_size(image)) {
        let coordinate = l.widened(*coordinate);
        tests.push(l.is_below(coordinate, size, (!l.may_stray).then_some((intent, name))));
        words.push(l.b.resize(coordinate, Uint));
    }
    (combine(l.b, &tests, Builder::and), l.b.pack(&words, Ty::WORD))
}

fn load(l: &mut Context, operands: &[Operand]) -> Vec<Num> {
    let ((image, scalar, width), (is_in_range, coordinate)) =
        (l.image(operands[0].image), locate(l, operands, Intent::Read));
    l.b.choose(is_in_range.id, |b, is_in_range| {
        if !is_in_range {
            return vec![b.number(scalar, 0); width];
        }
        let texel =
            b.query(Op::ImageLoad, Ty::with_sign(scalar).with_width(4), Some(image), &[coordinate]);
        b.unpack(texel, scalar)[..width].to_vec()
    })
}

fn store(l: &mut Context, operands: &[Operand]) -> Vec<Num> {
    let ((image, scalar, _), (is_in_range, coordinate)) =
        (l.image(operands[0].image), locate(l, operands, Intent::Write));
    let mut parts = operands[2].parts.clone();
    parts.resize(4, l.b.number(scalar, 0));
    let texel = l.b.pack(&parts, Ty::with_sign(scalar));
    l.b.when(is_in_range.id, |b| b.effect(Op::ImageStore, Some(image), &[coordinate, texel]));
    Vec::new()
}

fn discard(b: &mut Builder) -> Vec<Num> {
    b.effect(Op::Discard, None, &[]);
    Vec::new()
}

fn derivative(b: &mut Builder, op: Op, x: Num) -> Num {
    Num { id: b.query(op, x.scalar.into(), None, &[x.id]), ..x }
}
