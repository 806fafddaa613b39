//! Sums, products and comparisons.

use super::real::{ratio, widened};
use clsl_ir::{Builder, Num, Scalar};

primitives! {
    "+" "number ..." "The sum. Integers wrap."
        Fold(Some(0), "%NUMBER"), NUMBERS [Cells, Cells] -> [Cells], PURE, Each(|b, x, _| b.add(x[0], x[1])), Slopes(&["1", "1"]);
    "-" "number ..." "The first less the others; of one, its negation, which is refused for an unsigned value except as `ash`'s count."
        Fold(None, "%NEGATE"), NUMBERS [Cells, Cells] -> [Cells], PURE, Each(|b, x, _| b.subtract(x[0], x[1])), Slopes(&["1", "-1"]);
    "*" "number ..." "The product; of a matrix and a matrix or vector, the matrix product."
        Fold(Some(1), "%NUMBER"), NUMBERS [Factor, Factor] -> [Cells], PURE, Each(|b, x, _| b.multiply(x[0], x[1])), Slopes(&["b", "a"]);
    "/" "float ..." "The first over the others; of one, its reciprocal. For integers see `floor` and `truncate`."
        Fold(None, "%RECIPROCAL"), FLOATS [Cells, Cells] -> [Cells], PURE, Each(|b, x, _| widened(b, x, |b, x| ratio(b, x[0], x[1]))),
        Steep(Some(1), &["(/ b)", "(- (/ y b))"]);
    "<" "number ..." "Whether the numbers rise."
        Chain, NUMBERS [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.less(x[0], x[1]));
    "=" "number ..." "Whether the numbers are all equal."
        Chain, NUMBERS [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.equal(x[0], x[1]));
    ">" "number ..." "Whether the numbers fall."
        Chain, NUMBERS [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.greater(x[0], x[1]));
    "<=" "number ..." "Whether the numbers never fall."
        Chain, NUMBERS [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.at_most(x[0], x[1]));
    ">=" "number ..." "Whether the numbers never rise."
        Chain, NUMBERS [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.at_least(x[0], x[1]));
    "/=" "number ..." "Whether no two of the numbers are equal."
        Pairs, NUMBERS [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.unequal(x[0], x[1]));
    "1+" "number" "The number plus 1."
        Fixed, NUMBERS [Broad] -> [Broad], PURE, Each(|b, x, _| b.with(Builder::add, x[0], 1)), SAME;
    "1-" "number" "The number less 1."
        Fixed, NUMBERS [Broad] -> [Broad], PURE, Each(|b, x, _| b.with(Builder::subtract, x[0], 1)), SAME;
    "NOT" "test" "The opposite of a `:bool`, or of each in a vector."
        Fixed, BOOL [Broad] -> [Broad], PURE, Each(|b, x, _| b.not(x[0]));
    "MIN" "number ..." "The least. A NaN is passed over."
        Fold(None, "%NUMBER"), NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.min(x[0], x[1])),
        Picks(&["(= y a)", "(/= y a)"]);
    "MAX" "number ..." "The greatest. A NaN is passed over."
        Fold(None, "%NUMBER"), NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.max(x[0], x[1])),
        Picks(&["(= y a)", "(/= y a)"]);
    "ABS" "number" "The magnitude. That of the least integer wraps."
        Fixed, NUMBERS [Broad] -> [Broad], PURE, Each(|b, x, _| b.abs(x[0])), Slopes(&["(signum a)"]);
    "SIGNUM" "number" "-1, 0 or 1, in the number's type."
        Fixed, NUMBERS [Broad] -> [Broad], PURE, Each(|b, x, _| signum(b, x[0])), FLAT;
    "ZEROP" "number" "Whether it is 0."
        Fixed, NUMBERS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.with(Builder::equal, x[0], 0));
    "PLUSP" "number" "Whether it is above 0."
        Fixed, NUMBERS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.with(Builder::greater, x[0], 0));
    "MINUSP" "number" "Whether it is below 0."
        Fixed, NUMBERS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| b.is_negative(x[0]));
    "EQL" "a b" "Whether two numbers, or two `:bool`s, have the same bits."
        Fixed, ANY [Broad, Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, _| same_bits(b, x[0], x[1]));
    "SELECT" "test a b" "`a` where the test holds and else `b`, by components; structs too. Both are evaluated."
        Deep, ANY [BroadOf(Class::BOOL), Cells, Cells] -> [Cells], PURE, Each(|b, x, _| b.select(x[0], x[1], x[2])),
        Picks(&["", "a", "(not a)"]);
    "%NUMBER" "number" "The number itself."
        Fixed, NUMBERS [Cells] -> [Cells], PURE, Each(|_, x, _| x[0]), SAME;
    "%LIKE" "number model" "The number, in the model's scalar type."
        Fixed, NUMBERS [Broad, Broad] -> [Broad], PURE, Each(|_, x, _| x[0]), SAME;
    "%NEGATE" "number" "The negation."
        Fixed, NUMBERS [Negated] -> [Cells], PURE, Each(|b, x, _| b.negate(x[0])), Slopes(&["-1"]);
    "%RECIPROCAL" "float" "1 over the float."
        Fixed, FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| widened(b, x, |b, x| reciprocal(b, x[0]))),
        Steep(Some(0), &["(- (* y y))"]);
    "%AND" "a b" "Whether both hold, by components."
        Fixed, BOOL [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.and(x[0], x[1]));
    "%OR" "a b" "Whether either holds, by components."
        Fixed, BOOL [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.or(x[0], x[1]));
    "%START" "index length" "Where a `subseq` starts: at the end, if the index is out of range."
        Fixed, UINT [OneOf(Class::INTEGERS), One] -> [One], PURE, Each(|b, x, _| within(b, x[0], x[1]));
    "%END" "index start length" "Where it ends: from its start to the array's end."
        Fixed, UINT [OneOf(Class::INTEGERS), One, One] -> [One], PURE, Each(|b, x, _| end_of_part(b, x));
    "%RISEN-P" "counter start last step" "Whether one more step up would pass `last`."
        Fixed, INTEGERS [One, One, One, One] -> [OneOf(Class::BOOL)], PURE, Each(|b, x, _| is_last_turn(b, x, false));
    "%FALLEN-P" "counter start last step" "Whether one more step down would pass `last`."
        Fixed, INTEGERS [One, One, One, One] -> [OneOf(Class::BOOL)], PURE, Each(|b, x, _| is_last_turn(b, x, true));
}

pub fn reciprocal(b: &mut Builder, x: Num) -> Num {
    let one = b.number(x.scalar, 1);
    b.divide(one, x)
}

/// The lesser of the `:uint` `length` and any integer, which reads as too large if it is negative.
fn within(b: &mut Builder, index: Num, length: Num) -> Num {
    let wide = if index.bits() == 64 { Scalar::Uint64 } else { Scalar::Uint };
    let [index, length] = [index, length].map(|number| b.resize(number, wide));
    let lesser = b.min(index, length);
    b.resize(lesser, Scalar::Uint)
}

fn end_of_part(b: &mut Builder, operands: &[Num]) -> Num {
    let [index, start, length] = [0, 1, 2].map(|at| operands[at]);
    let index = if index.scalar.is_signed() { b.with(Builder::max, index, 0) } else { index };
    let end = within(b, index, length);
    b.max(end, start)
}

fn signum(b: &mut Builder, x: Num) -> Num {
    let (is_above, is_below) = (b.with(Builder::greater, x, 0), b.is_negative(x));
    let (one, minus_one) = (b.number(x.scalar, 1), b.number(x.scalar, -1));
    let otherwise = b.select(is_below, minus_one, x);
    b.select(is_above, one, otherwise)
}

fn same_bits(b: &mut Builder, x: Num, y: Num) -> Num {
    if !x.scalar.is_float() {
        return b.equal(x, y);
    }
    // By words, so that a `:double` needs no 64-bit integers.
    let (x, y) = (b.words_of(x), b.words_of(y));
    x.into_iter().zip(y).fold(b.truth(true), |all, (x, y)| {
        let same = b.equal(x, y);
        b.and(all, same)
    })
}

/// The step is read as unsigned, so the counter stays between its bounds whatever it is; 0 gives one turn.
fn is_last_turn(b: &mut Builder, operands: &[Num], falls: bool) -> Num {
    let [counter, start, last, step] = [0, 1, 2, 3].map(|index| operands[index].unsigned());
    let distance =
        |b: &mut Builder, from| if falls { b.subtract(from, last) } else { b.subtract(last, from) };
    let is_static = [start, last, step].iter().all(|value| b.is_static(value.id));
    if is_static || b.known(step.id) == Some(1) {
        // Drivers can count the turns of a loop that ends on one value.
        let whole = distance(b, start);
        let (_, spare) = super::division::truncate(b, whole, step);
        let end = if falls { b.add(last, spare) } else { b.subtract(last, spare) };
        return b.equal(counter, end);
    }
    let (left, slack) = (distance(b, counter), b.with(Builder::subtract, step, 1));
    b.at_most(left, slack)
}
