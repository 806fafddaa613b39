//! Conversions between scalar types, which follow Rust's `as`, and packing.

use super::real::known_float;
use super::{Context, Operand};
use crate::types::integer_range;
use clsl_ir::Op;
use clsl_ir::Scalar::{self, *};
use clsl_ir::{Builder, Num, Packing, Ty};

primitives! {
    "INT" "x" "As an `:int`. An integer wraps; a float goes toward 0 and saturates, and NaN gives 0; `t` gives 1."
        Fixed, ANY [Converted(Int)] -> [BroadOf(Class::of(&[Int]))], PURE, Each(converted);
    "UINT" "x" "As a `:uint`." Fixed, ANY [Converted(Uint)] -> [BroadOf(Class::UINT)], PURE, Each(converted);
    "FLOAT" "x" "As a `:float`." Fixed, ANY [Converted(Float)] -> [BroadOf(Class::FLOAT)], PURE, Each(converted), SAME;
    "INT64" "x" "As an `:int64`." Fixed, ANY [Converted(Int64)] -> [BroadOf(Class::of(&[Int64]))], PURE, Each(converted);
    "UINT64" "x" "As a `:uint64`." Fixed, ANY [Converted(Uint64)] -> [BroadOf(Class::of(&[Uint64]))], PURE, Each(converted);
    "DOUBLE" "x" "As a `:double`." Fixed, ANY [Converted(Double)] -> [BroadOf(Class::of(&[Double]))], PURE, Each(converted), SAME;
    "HALF" "x" "As a `:half`." Fixed, ANY [Converted(Half)] -> [BroadOf(Class::of(&[Half]))], PURE, Each(converted), SAME;
    "BFLOAT16" "x" "As a `:bfloat16`, by way of a `:float`." Fixed, ANY [Converted(Bfloat16)] -> [BroadOf(Class::of(&[Bfloat16]))], PURE, Each(converted), SAME;
    "INT8" "x" "As an `:int8`." Fixed, ANY [Converted(Int8)] -> [BroadOf(Class::of(&[Int8]))], PURE, Each(converted);
    "UINT8" "x" "As a `:uint8`." Fixed, ANY [Converted(Uint8)] -> [BroadOf(Class::of(&[Uint8]))], PURE, Each(converted);
    "INT16" "x" "As an `:int16`." Fixed, ANY [Converted(Int16)] -> [BroadOf(Class::of(&[Int16]))], PURE, Each(converted);
    "UINT16" "x" "As a `:uint16`." Fixed, ANY [Converted(Uint16)] -> [BroadOf(Class::of(&[Uint16]))], PURE, Each(converted);
    "PACK-UNORM4X8" "vec4" "Four floats from 0 to 1 as the bytes of a `:uint`, the first lowest."
        Fixed, FLOAT [Wide(4)] -> [Exactly(Uint, 1)], PURE, Whole(|l, x| pack(l, x, Packing::Unorm4x8));
    "PACK-SNORM4X8" "vec4" "Four floats from -1 to 1 as the bytes of a `:uint`, the first lowest." Fixed, FLOAT [Wide(4)] -> [Exactly(Uint, 1)], PURE, Whole(|l, x| pack(l, x, Packing::Snorm4x8));
    "PACK-UNORM2X16" "vec2" "Two floats from 0 to 1 as the halves of a `:uint`."
        Fixed, FLOAT [Wide(2)] -> [Exactly(Uint, 1)], PURE, Whole(|l, x| pack(l, x, Packing::Unorm2x16));
    "PACK-SNORM2X16" "vec2" "Two floats from -1 to 1 as the halves of a `:uint`." Fixed, FLOAT [Wide(2)] -> [Exactly(Uint, 1)], PURE, Whole(|l, x| pack(l, x, Packing::Snorm2x16));
    "PACK-HALF2X16" "vec2" "Two floats as 16-bit floats in a `:uint`." Fixed, FLOAT [Wide(2)] -> [Exactly(Uint, 1)], PURE, Whole(|l, x| pack(l, x, Packing::Half2x16));
    "UNPACK-UNORM4X8" "uint" "Undoes `pack-unorm4x8`." Fixed, UINT [One] -> [Exactly(Float, 4)], PURE, Whole(|l, x| unpack(l, x, Packing::Unorm4x8));
    "UNPACK-SNORM4X8" "uint" "Undoes `pack-snorm4x8`." Fixed, UINT [One] -> [Exactly(Float, 4)], PURE, Whole(|l, x| unpack(l, x, Packing::Snorm4x8));
    "UNPACK-UNORM2X16" "uint" "Undoes `pack-unorm2x16`." Fixed, UINT [One] -> [Exactly(Float, 2)], PURE, Whole(|l, x| unpack(l, x, Packing::Unorm2x16));
    "UNPACK-SNORM2X16" "uint" "Undoes `pack-snorm2x16`." Fixed, UINT [One] -> [Exactly(Float, 2)], PURE, Whole(|l, x| unpack(l, x, Packing::Snorm2x16));
    "UNPACK-HALF2X16" "uint" "Undoes `pack-half2x16`." Fixed, UINT [One] -> [Exactly(Float, 2)], PURE, Whole(|l, x| unpack(l, x, Packing::Half2x16));
    "%UNSATURATED" "int whole" "A rounding's `:int`, or past that type's range its float, as a type that the caller states."
        Fixed, FLOATS [BroadOf(Class::INTEGERS), Broad] -> [BroadOf(Class::NUMBERS)], PURE, Each(|b, x, to| unsaturated(b, x[0], x[1], to)), FLAT;
    "%CONVERTED" "x" "As a type that the caller's uses settle." Fixed, ANY [Broad] -> [BroadOf(Class::NUMBERS)], PURE, Each(converted), SAME;
    "%REGROUPED" "model number" "The number's bits, as the model's type."
        Fixed, NUMBERS [Broad, Bytes] -> [Broad], PURE, Whole(|l, x| regrouped(l.b, &x[1], x[0].scalar));
    "%BITCAST" "number" "The same bits, as a type of the same width that the caller states."
        Fixed, NUMBERS [Broad] -> [BroadOf(Class::NUMBERS)], PURE, Each(|b, x, to| b.bitcast(x[0].id, to));
}

fn converted(b: &mut Builder, operands: &[Num], to: Scalar) -> Num {
    convert(b, operands[0], to)
}

pub fn convert(b: &mut Builder, x: Num, to: Scalar) -> Num {
    match (x.scalar.is_float(), to.is_float()) {
        _ if x.scalar == Bool => {
            let one = b.number(to, 1);
            b.or_zero(x, one)
        }
        (false, false) => b.resize(x, to),
        (false, true) => {
            b.compute(if x.scalar.is_signed() { Op::SToFloat } else { Op::UToFloat }, to, &[x.id])
        }
        (true, true) => b.compute(Op::FResize, to, &[x.id]),
        // A `:half` cannot hold the wider types' bounds.
        (true, false) if x.scalar == Half => {
            let wide = convert(b, x, Float);
            saturate(b, wide, to)
        }
        (true, false) => saturate(b, x, to),
    }
}

/// A negative `int` still wraps to an unsigned type, as a hash of a grid's cell expects.
fn unsaturated(b: &mut Builder, int: Num, whole: Num, to: Scalar) -> Num {
    let near = convert(b, int, to);
    if whole.scalar == Half {
        return near;
    }
    let size = if to.is_unsigned() { whole } else { b.abs(whole) };
    let (is_far, far) = (b.with(Builder::at_least, size, 1 << 31), convert(b, whole, to));
    b.select(is_far, far, near)
}

/// The instruction sees only floats that fit. Both bounds are 0 or powers of two, and so exact.
fn saturate(b: &mut Builder, x: Num, to: Scalar) -> Num {
    let (least, greatest) = integer_range(to);
    let (is_above_least, is_below_end) =
        (b.with(Builder::greater, x, least), b.with(Builder::less, x, greatest + 1));
    let fits = b.and(is_above_least, is_below_end);
    let safe = b.or_zero(fits, x);
    let (op, word) = if to.is_signed() { (Op::FloatToS, Int) } else { (Op::FloatToU, Uint) };
    let whole = b.compute(op, if to.size() < 4 { word } else { to }, &[safe.id]);
    let mut result = b.resize(whole, to);
    for (compare, limit, bound) in [
        (Builder::at_most as fn(&mut Builder, Num, Num) -> Num, least, least),
        (Builder::at_least, greatest + 1, greatest),
    ] {
        if bound != 0 {
            let (is_past, bound) = (b.with(compare, x, limit), b.number(to, bound));
            result = b.select(is_past, bound, result);
        }
    }
    result
}

/// By words, so that it needs no integer type that neither side has.
fn regrouped(b: &mut Builder, number: &Operand, to: Scalar) -> Vec<Num> {
    let (mut words, mut at) = (Vec::new(), 0);
    for part in &number.parts {
        let own =
            if number.scalar == Bfloat16 { vec![b.bfloat_bits(*part)] } else { b.words_of(*part) };
        match words.last_mut().filter(|_| at % 32 != 0) {
            Some(word) => {
                let placed = b.with(Builder::shift_left, own[0], at % 32);
                *word = b.or(*word, placed);
            }
            None => words.extend(own),
        }
        at += i128::from(number.scalar.bits());
    }
    let part = |first: i128| {
        let mut own = words[first as usize / 32..][..to.size().div_ceil(4) as usize].to_vec();
        own[0] = b.with(Builder::shift_right, own[0], first % 32);
        b.join_words(&own, to)
    };
    (0..at).step_by(to.bits().into()).map(part).collect()
}

/// The `:bfloat16` nearest to a `:float`, as the `:float` that holds it.
pub fn rounded_to_bfloat(b: &mut Builder, x: Num) -> Num {
    let bits = b.compute(Op::ToBfloat, Uint, &[x.id]);
    b.bfloat_of(bits)
}

fn pack(l: &mut Context, operands: &[Operand], packing: Packing) -> Vec<Num> {
    // Mesa 22 folds this one wrongly, so it is not shown constants.
    if packing == Packing::Snorm4x8
        && let Some(word) = known_snorm4x8(l.b, &operands[0].parts)
    {
        return vec![l.b.uint(word)];
    }
    // Folded here, its word can be unpacked here too.
    if packing == Packing::Half2x16
        && let [Some(low), Some(high)] =
            [0, 1].map(|lane| known_float(l.b, operands[0].parts[lane]))
    {
        let [low, high] = [low, high].map(|lane| u32::from(half::f16::from_f64(lane).to_bits()));
        return vec![l.b.uint(high << 16 | low)];
    }
    let vector = l.b.pack(&operands[0].parts, Float.into());
    vec![Num { id: l.b.pure(Op::Pack(packing), Ty::WORD, &[vector]), scalar: Uint }]
}

fn known_snorm4x8(b: &Builder, parts: &[Num]) -> Option<u32> {
    parts.iter().rev().try_fold(0, |word, part| {
        let value = f32::from_bits(b.known(part.id)? as u32).clamp(-1.0, 1.0);
        Some(word << 8 | u32::from((value * 127.0).round_ties_even() as i8 as u8))
    })
}

fn unpack(l: &mut Context, operands: &[Operand], packing: Packing) -> Vec<Num> {
    // Mesa 22 folds this one wrongly too.
    if packing == Packing::Half2x16
        && let Some(word) = l.b.known(operands[0].parts[0].id)
    {
        let value = |bits: u64| half::f16::from_bits(bits as u16).into();
        return [word, word >> 16].map(|bits| l.b.float(Float, value(bits))).into();
    }
    let vector = l.b.pure(
        Op::Unpack(packing),
        Ty::from(Float).with_width(packing.width()),
        &[operands[0].parts[0].id],
    );
    l.b.unpack(vector, Float)
}
