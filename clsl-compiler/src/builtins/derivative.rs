//! How a row says what its derivative is, and the rows that derivatives are made with.
//!
//! A formula is Lisp, in which `a`, `b` and `c` are the operands and `y` is the last result. It may
//! call any row, and also `(like x)`, which converts to the result's scalar type.

use clsl_ir::{Builder, Num};

/// What the last result of a row does when an operand changes. No other result changes.
#[derive(Clone, Copy)]
pub enum Derivative {
    /// Nobody can say, so a gradient that needs it is refused.
    Unknown,
    /// The partial derivative by each operand. One that is empty or left out is zero.
    Slopes(&'static [&'static str]),
    /// As `Slopes`, where finite operands can give a result or a slope that is not, unless the
    /// operand at this index is above 0.
    Steep(Option<usize>, &'static [&'static str]),
    /// For each operand, the test of whether the result is that one.
    Picks(&'static [&'static str]),
    /// That of this formula, which has the same value.
    Like(&'static str),
    LikeProduct,
    LikeTranspose,
    LikeDeterminant,
    LikeInverse,
    /// The gradient of this lane's `a`, where `g` is that of its result.
    Across(&'static str),
    /// What this lane's `g` adds to the gradient of the `a` in lane `l`.
    ToEachLane(&'static str),
    /// The lane that this one reads, and a guess at the one lane that reads this one.
    Moves(&'static str, &'static str),
}

/// Of a step function.
pub const FLAT: Derivative = Derivative::Slopes(&[]);
/// Of a row that gives its first operand.
pub const SAME: Derivative = Derivative::Slopes(&["1"]);
/// Of what is left of `a` after whole multiples of `b`.
pub const REMAINDER: Derivative = Derivative::Steep(Some(1), &["1", "(fround (/ (- y a) b))"]);

primitives! {
    "STOP-GRADIENT" "x" "`x`, which every derivative takes as a constant; structs too."
        Deep, ANY [Cells] -> [Cells], PURE, Each(|_, x, _| x[0]), FLAT;
    "%SCALED" "a b" "Their product, which is 0 if `a` is, whatever `b` is."
        Fixed, FLOATS [Cells, Cells] -> [Cells], PURE, Each(|b, x, _| scaled(b, x[0], x[1])), Slopes(&["b", "a"]);
    "%HELD" "x pass" "`x`, which that one derivative takes as a constant."
        Fixed, ANY [Cells, OneOf(Class::INTEGERS)] -> [Cells], PURE, Each(|_, x, _| x[0]), SAME;
    "%GUIDED" "x guide pass" "`x`, which in that one derivative changes as `guide` does."
        Deep, ANY [Cells, Cells, OneOf(Class::INTEGERS)] -> [Cells], PURE, Each(|_, x, _| x[0]), SAME;
    "%HOLD" "x" "`%held`, for the derivative that is being taken."
        Fixed, ANY [Cells] -> [Cells], PURE, Each(|_, x, _| x[0]), FLAT;
    "%GUIDE" "x guide" "`%guided`, likewise."
        Fixed, ANY [Cells, Cells] -> [Cells], PURE, Each(|_, x, _| x[0]), Slopes(&["", "1"]);
}

/// The choice comes before the product, which a driver can then fuse with a sum.
fn scaled(b: &mut Builder, factor: Num, x: Num) -> Num {
    let counts = b.with(Builder::unequal, factor, 0);
    let kept = b.or_zero(counts, x);
    b.multiply(factor, kept)
}
