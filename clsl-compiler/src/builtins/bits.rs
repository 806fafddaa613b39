//! Bit operations, with a defined result for every count. Vulkan counts bits in 32-bit words only.

use super::division::is_odd;
use clsl_ir::Op;
use clsl_ir::Scalar;
use clsl_ir::{Builder, Num};

primitives! {
    "ASH" "integer count" "The integer shifted left, or right by a negative count. The count is read as signed."
        Fixed, INTEGERS [Broad, ShiftCount] -> [Broad], PURE, Each(|b, x, _| ash(b, x[0], x[1]));
    "LOGAND" "integer ..." "The bits set in all."
        Fold(Some(-1), "%INTEGER"), INTEGERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.and(x[0], x[1]));
    "LOGIOR" "integer ..." "The bits set in any."
        Fold(Some(0), "%INTEGER"), INTEGERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.or(x[0], x[1]));
    "LOGXOR" "integer ..." "The bits set in an odd number of them."
        Fold(Some(0), "%INTEGER"), INTEGERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.xor(x[0], x[1]));
    "LOGNOT" "integer" "Every bit flipped."
        Fixed, INTEGERS [Broad] -> [Broad], PURE, Each(|b, x, _| b.not(x[0]));
    "LDB" "byte integer" "The bits that `(byte size position)` names, moved to the low end. Also a place."
        Fixed, INTEGERS [Byte, Broad] -> [Broad], PURE, Each(|b, x, _| ldb(b, x[0], x[1], x[2]));
    "DPB" "new byte integer" "The integer with the low bits of `new` put in that byte."
        Fixed, INTEGERS [Broad, Byte, Broad] -> [Broad], PURE, Each(|b, x, _| dpb(b, x[0], x[1], x[2], x[3]));
    "ODDP" "integer" "Whether it is odd."
        Fixed, INTEGERS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| is_odd(b, x[0]));
    "LOGBITP" "index integer" "Whether that bit is set."
        Fixed, INTEGERS [BroadOf(Class::INTEGERS), Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| logbitp(b, x[0], x[1]));
    "LOGCOUNT" "integer" "How many bits differ from the sign: the ones, or of a negative integer the zeros."
        Fixed, INTEGERS [Broad] -> [BroadOf(Class::UINT)], PURE, Each(|b, x, _| logcount(b, x[0]));
    "INTEGER-LENGTH" "integer" "How many bits it needs, without its sign."
        Fixed, INTEGERS [Broad] -> [BroadOf(Class::UINT)], PURE, Each(|b, x, _| integer_length(b, x[0]));
    "LEADING-ZEROS" "integer" "The zeros above its highest set bit; of 0, the type's width."
        Fixed, INTEGERS [Broad] -> [BroadOf(Class::UINT)], PURE, Each(|b, x, _| leading_zeros(b, x[0]));
    "TRAILING-ZEROS" "integer" "The zeros below its lowest set bit; of 0, the type's width."
        Fixed, INTEGERS [Broad] -> [BroadOf(Class::UINT)], PURE, Each(|b, x, _| trailing_zeros(b, x[0]));
    "REVERSE-BITS" "integer" "Its bits in the opposite order."
        Fixed, INTEGERS [Broad] -> [Bits], PURE, Each(|b, x, _| reverse_bits(b, x[0]));
    "ROTATE-LEFT" "integer count" "Its bits turned left, by the count modulo the type's width."
        Fixed, INTEGERS [Broad, BroadOf(Class::INTEGERS)] -> [Bits], PURE, Each(|b, x, _| rotate_left(b, x[0], x[1]));
    "MUL-HIGH" "a b" "The high half of the product at twice the width."
        Fixed, INTEGERS [Broad, Broad] -> [Bits], PURE, Each(|b, x, _| mul_high(b, x[0], x[1]));
    "DOT4-INT8" "a b" "The sum of the products of the four signed bytes in each of two `:uint`s, as an `:int`."
        Fixed, UINT [Broad, Broad] -> [BroadOf(Class::of(&[Scalar::Int]))], PURE, Each(|b, x, _| b.apply(Op::PackedDot(2), x));
    "DOT4-UINT8" "a b" "The same of unsigned bytes, as a `:uint`."
        Fixed, UINT [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.apply(Op::PackedDot(0), x));
    "DOT4-INT8-UINT8" "a b" "The same of `a`'s signed bytes and `b`'s unsigned ones, as an `:int`."
        Fixed, UINT [Broad, Broad] -> [BroadOf(Class::of(&[Scalar::Int]))], PURE, Each(|b, x, _| b.apply(Op::PackedDot(1), x));
    "%INTEGER" "integer" "The integer itself."
        Fixed, INTEGERS [Broad] -> [Broad], PURE, Each(|_, x, _| x[0]);
}

/// Whether an unsigned `count` is less than `x`'s width, and a count of `x`'s type that always is.
fn limited(b: &mut Builder, x: Num, count: Num) -> (Num, Num) {
    let width = i128::from(x.bits());
    let (is_short, low) = (
        b.with(Builder::less, count.unsigned(), width),
        b.with(Builder::and, count.unsigned(), width - 1),
    );
    (is_short, b.resize(low, x.scalar))
}

/// By any count, read as unsigned; so is `shift_right`.
fn shift_left(b: &mut Builder, x: Num, count: Num) -> Num {
    let (is_short, count) = limited(b, x, count);
    let shifted = b.shift_left(x, count);
    b.or_zero(is_short, shifted)
}

fn shift_right(b: &mut Builder, x: Num, count: Num) -> Num {
    if x.scalar.is_signed() {
        let count = b.with(Builder::min, count.unsigned(), i128::from(x.bits()) - 1);
        let count = b.resize(count, x.scalar);
        return b.shift_right(x, count);
    }
    let (is_short, count) = limited(b, x, count);
    let shifted = b.shift_right(x, count);
    b.or_zero(is_short, shifted)
}

fn ash(b: &mut Builder, x: Num, count: Num) -> Num {
    let negated = b.negate(count);
    if b.is_non_negative(count.id) {
        return shift_left(b, x, count);
    }
    let right = shift_right(b, x, negated);
    if b.is_non_negative(negated.id) {
        return right;
    }
    let (goes_right, left) = (b.is_negative(count.signed()), shift_left(b, x, count));
    b.select(goes_right, right, left)
}

/// The low `size` bits of `x`'s type.
fn mask(b: &mut Builder, x: Num, size: Num) -> Num {
    let one = b.number(x.scalar, 1);
    let bit = shift_left(b, one, size);
    b.subtract(bit, one)
}

fn ldb(b: &mut Builder, size: Num, position: Num, x: Num) -> Num {
    let (shifted, mask) = (shift_right(b, x, position), mask(b, x, size));
    b.and(shifted, mask)
}

fn dpb(b: &mut Builder, new: Num, size: Num, position: Num, x: Num) -> Num {
    let mask = mask(b, x, size);
    let (field, moved) = (shift_left(b, mask, position), shift_left(b, new, position));
    // Under a branch, lavapipe 22 miscompiles the plainer `x & !field | moved & field`.
    let differences = b.xor(x, moved);
    let changes = b.and(differences, field);
    b.xor(x, changes)
}

fn logbitp(b: &mut Builder, index: Num, x: Num) -> Num {
    let shifted = shift_right(b, x, index);
    is_odd(b, shifted)
}

/// The bits that differ from the sign.
fn without_sign(b: &mut Builder, x: Num) -> Num {
    if x.scalar.is_unsigned() {
        return x;
    }
    let sign = b.with(Builder::shift_right, x, i128::from(x.bits()) - 1);
    b.xor(x, sign)
}

fn logcount(b: &mut Builder, x: Num) -> Num {
    let bits = without_sign(b, x);
    b.words_of(bits).into_iter().fold(b.uint(0), |sum, word| {
        let count = b.compute(Op::BitCount, Scalar::Uint, &[word.id]);
        b.add(sum, count)
    })
}

/// One more than the index of the highest set bit, or 0.
fn bit_length(b: &mut Builder, x: Num) -> Num {
    let mut length = b.uint(0);
    for (below, word) in [0, 32].into_iter().zip(b.words_of(x)) {
        let highest = b.apply(Op::HighestBit, &[word]);
        let (through, is_set) =
            (b.with(Builder::add, highest, below + 1), b.with(Builder::unequal, word, 0));
        length = if below == 0 { through } else { b.select(is_set, through, length) };
    }
    b.set_bound(length.id, x.bits().into());
    length
}

fn integer_length(b: &mut Builder, x: Num) -> Num {
    let bits = without_sign(b, x);
    bit_length(b, bits)
}

fn leading_zeros(b: &mut Builder, x: Num) -> Num {
    let (width, length) = (b.uint(x.bits()), bit_length(b, x));
    b.subtract(width, length)
}

/// `lowest-bit` gives all ones for an empty word, which any other candidate is less than.
fn trailing_zeros(b: &mut Builder, x: Num) -> Num {
    [0, 32].into_iter().zip(b.words_of(x)).fold(b.uint(x.bits()), |least, (below, word)| {
        let lowest = b.apply(Op::LowestBit, &[word]);
        let index = b.with(Builder::or, lowest, below);
        b.min(index, least)
    })
}

fn reverse_bits(b: &mut Builder, x: Num) -> Num {
    let words = b.words_of(x);
    let mut reversed: Vec<Num> = words
        .iter()
        .rev()
        .map(|word| b.compute(Op::BitReverse, Scalar::Uint, &[word.id]))
        .collect();
    reversed[0] = b.with(Builder::shift_right, reversed[0], 32u32.saturating_sub(x.bits()).into());
    b.join_words(&reversed, x.scalar)
}

fn rotate_left(b: &mut Builder, x: Num, count: Num) -> Num {
    let back = b.negate(count);
    let ((_, left), (_, right)) = (limited(b, x, count), limited(b, x, back));
    let (high, low) = (b.shift_left(x, left), b.shift_right(x.unsigned(), right));
    b.or(high, low)
}

fn mul_high(b: &mut Builder, x: Num, y: Num) -> Num {
    if x.bits() < 32 {
        let wide = if x.scalar.is_signed() { Scalar::Int } else { Scalar::Uint };
        let (wide_x, wide_y) = (b.resize(x, wide), b.resize(y, wide));
        let product = b.multiply(wide_x, wide_y);
        let high = b.with(Builder::shift_right, product, x.bits().into());
        return b.resize(high, x.scalar);
    }
    let high = if x.bits() == 32 {
        b.binary(Op::UMulHigh, x, y)
    } else {
        long_mul_high(b, x.unsigned(), y.unsigned())
    };
    // Read as unsigned, a negative factor is too large by one whole width.
    [(x, y), (y, x)].into_iter().fold(high, |high, (factor, other)| {
        let is_negative = b.is_negative(factor);
        let excess = b.or_zero(is_negative, other);
        b.subtract(high, excess)
    })
}

/// Long multiplication of two `:uint64`s by their halves.
fn long_mul_high(b: &mut Builder, x: Num, y: Num) -> Num {
    let halves = |b: &mut Builder, x| {
        (b.with(Builder::and, x, u32::MAX.into()), b.with(Builder::shift_right, x, 32))
    };
    let multiply_add = |b: &mut Builder, x, y, carry| {
        let product = b.multiply(x, y);
        b.add(product, carry)
    };
    let ((x_low, x_high), (y_low, y_high)) = (halves(b, x), halves(b, y));
    let lowest = b.multiply(x_low, y_low);
    let carry = halves(b, lowest).1;
    let first = multiply_add(b, x_high, y_low, carry);
    let (first_low, first_high) = halves(b, first);
    let second = multiply_add(b, x_low, y_high, first_low);
    let (highest, carry) = (multiply_add(b, x_high, y_high, first_high), halves(b, second).1);
    b.add(highest, carry)
}
