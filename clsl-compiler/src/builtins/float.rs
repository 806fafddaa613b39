//! Functions of floats, and powers.

use super::exponential::{expt, log_to_base};
use super::real::{native, ratio, widened};
use clsl_ir::Op;
use clsl_ir::{Builder, Num};

primitives! {
    "SQRT" "float" "The square root." Fixed, FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Sqrt, x));
    "INVERSE-SQRT" "float" "1 over the square root." Fixed, FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::InverseSqrt, x));
    "FMA" "a b c" "`a` times `b` plus `c`." Fixed, FLOATS [Broad, Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.apply(Op::Fma, x));
    "EXPT" "base power" "The power. Integers wrap, and to a negative power give the reciprocal truncated. A `:double` takes only an integer power."
        Fixed, NUMBERS [Broad, Exponent] -> [Broad], PURE, Partial(|b, x, _| widened(b, x, expt));
    "EXP" "float" "e to that power." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Exp, x));
    "EXP2" "float" "2 to that power." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Exp2, x));
    "LOG" "float [base]" "The logarithm; with no base, the natural one."
        Or("%LOG"), SHORT_FLOATS [Broad, Broad] -> [Broad], PURE, Partial(|b, x, _| widened(b, x, log_to_base));
    "LOG2" "float" "The logarithm to base 2." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Log2, x));
    "SIN" "radians" "The sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Sin, x));
    "COS" "radians" "The cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Cos, x));
    "TAN" "radians" "The tangent." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Tan, x));
    "ASIN" "float" "The arc sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Asin, x));
    "ACOS" "float" "The arc cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Acos, x));
    "ATAN" "y [x]" "The arc tangent; with `x`, the angle of the point."
        Or("%ATAN"), SHORT_FLOATS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Atan2, x));
    "SINH" "float" "The hyperbolic sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Sinh, x));
    "COSH" "float" "The hyperbolic cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Cosh, x));
    "TANH" "float" "The hyperbolic tangent." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Tanh, x));
    "SMOOTHSTEP" "low high x" "A smooth rise from 0 at `low` to 1 at `high`."
        Fixed, FLOATS [Broad, Broad, Broad] -> [Broad], PURE, Each(|b, x, _| widened(b, x, smoothstep));
    "NANP" "float" "Whether it is a NaN." Fixed, FLOATS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, to| b.compute(Op::IsNan, to, &[x[0].id]));
    "INFINITEP" "float" "Whether it is infinite." Fixed, FLOATS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, to| b.compute(Op::IsInf, to, &[x[0].id]));
    "%LOG" "float" "Of one float." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Log, x));
    "%ATAN" "float" "Of one float." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Atan, x));
}

fn smoothstep(b: &mut Builder, operands: &[Num]) -> Num {
    let [low, high, x] = [0, 1, 2].map(|index| operands[index]);
    let (covered, whole) = (b.subtract(x, low), b.subtract(high, low));
    let part = ratio(b, covered, whole);
    let part = b.with(Builder::max, part, 0);
    let part = b.with(Builder::min, part, 1);
    let (square, doubled, three) =
        (b.multiply(part, part), b.add(part, part), b.number(x.scalar, 3));
    let factor = b.subtract(three, doubled);
    b.multiply(square, factor)
}
