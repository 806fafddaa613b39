//! A tile's elements as the words that hold them.

use crate::build::{Builder, Num};
use crate::code::{Op, Ty};
use crate::interface::Scalar;

/// `value` with [32 bits](Scalar::widened).
pub fn widened(b: &mut Builder, value: Num) -> Num {
    match value.scalar {
        Scalar::Bool => b.words_of(value)[0],
        scalar if scalar.is_float() => b.compute(Op::FResize, Scalar::Float, &[value.id]),
        scalar => b.resize(value, scalar.widened()),
    }
}

/// The bits of `value`, once it is [`widened`], as a `carrier`.
pub fn carried(b: &mut Builder, value: Num, carrier: Scalar) -> Num {
    let wide = widened(b, value);
    b.bitcast(wide.id, carrier)
}

/// The `scalar` that was [`carried`] as `word`.
pub fn uncarried(b: &mut Builder, word: Num, scalar: Scalar) -> Num {
    let wide = b.bitcast(word.id, scalar.widened());
    match scalar {
        Scalar::Bool => b.with(Builder::unequal, wide, 0),
        _ if scalar.is_float() => b.compute(Op::FResize, scalar.held_as(), &[wide.id]),
        _ => b.resize(wide, scalar),
    }
}

/// The `scalar`s whose bytes, as a buffer has them, are those of `words`.
pub fn unpacked(b: &mut Builder, words: &[Num], scalar: Scalar) -> Vec<Num> {
    let of_word = |word: &Num| match scalar {
        Scalar::Half => {
            let pair = b.pure(Op::Bitcast, Ty::from(scalar).with_width(2), &[word.id]);
            b.unpack(pair, scalar)
        }
        _ => {
            let part = |first| {
                let low = b.with(Builder::shift_right, *word, first);
                b.join_words(&[low], scalar)
            };
            (0..32).step_by(scalar.bits().into()).map(part).collect()
        }
    };
    words.iter().flat_map(of_word).collect()
}

/// Undoes [`unpacked`].
pub fn packed(b: &mut Builder, values: &[Num], scalar: Scalar) -> Vec<Num> {
    let word = |values: &[Num]| {
        if scalar == Scalar::Half {
            let pair = b.construct(&[values[0].id, values[1].id]);
            return b.bitcast(pair, Scalar::Uint);
        }
        let shifts = (0..).step_by(scalar.bits().into());
        values.iter().zip(shifts).fold(b.uint(0), |word, (value, shift)| {
            let bits = if scalar == Scalar::Bfloat16 {
                b.bfloat_bits(*value)
            } else {
                b.words_of(*value)[0]
            };
            let placed = b.with(Builder::shift_left, bits, shift);
            b.or(word, placed)
        })
    };
    values.chunks((4 / scalar.size()) as usize).map(word).collect()
}
