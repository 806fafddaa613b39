//! Functions of floats, and powers.

use super::exponential::{expt, log_to_base};
use super::real::{native, ratio, widened};
use clsl_ir::Op;
use clsl_ir::{Builder, Num};

primitives! {
    "SQRT" "float" "The square root." Fixed, FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Sqrt, x)),
        Steep(Some(0), &["(/ 0.5 y)"]);
    "INVERSE-SQRT" "float" "1 over the square root." Fixed, FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::InverseSqrt, x)),
        Steep(Some(0), &["(* -0.5 (* y y y))"]);
    "FMA" "a b c" "`a` times `b` plus `c`." Fixed, FLOATS [Broad, Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.apply(Op::Fma, x)), Slopes(&["b", "a", "1"]);
    "EXPT" "base power" "The power. Integers wrap, and to a negative power give the reciprocal truncated. A `:double` takes only an integer power."
        Fixed, NUMBERS [Broad, Exponent] -> [Broad], PURE, Partial(|b, x, _| widened(b, x, expt)),
        Steep(None, &["(%scaled (like b) (expt a (1- b)))", "(%scaled y (log a))"]);
    "EXP" "float" "e to that power." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Exp, x)), Steep(None, &["y"]);
    "EXP2" "float" "2 to that power." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Exp2, x)),
        Steep(None, &["(* y 0.6931471805599453)"]);
    "LOG" "float [base]" "The logarithm; with no base, the natural one."
        Or("%LOG"), SHORT_FLOATS [Broad, Broad] -> [Broad], PURE, Partial(|b, x, _| widened(b, x, log_to_base)),
        Steep(None, &["(/ (* a (log b)))", "(- (/ y (* b (log b))))"]);
    "LOG2" "float" "The logarithm to base 2." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Log2, x)),
        Steep(Some(0), &["(/ 1.4426950408889634 a)"]);
    "SIN" "radians" "The sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Sin, x)), Slopes(&["(cos a)"]);
    "COS" "radians" "The cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Cos, x)), Slopes(&["(- (sin a))"]);
    "TAN" "radians" "The tangent." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Tan, x)),
        Steep(None, &["(1+ (* y y))"]);
    "ASIN" "float" "The arc sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Asin, x)),
        Steep(None, &["(/ (sqrt (* (- 1 a) (+ 1 a))))"]);
    "ACOS" "float" "The arc cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Acos, x)),
        Steep(None, &["(/ -1 (sqrt (* (- 1 a) (+ 1 a))))"]);
    "ATAN" "y [x]" "The arc tangent; with `x`, the angle of the point."
        Or("%ATAN"), SHORT_FLOATS [Broad, Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Atan2, x)),
        Slopes(&["(%scaled b (/ (+ (* a a) (* b b))))", "(%scaled (- a) (/ (+ (* a a) (* b b))))"]);
    "SINH" "float" "The hyperbolic sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Sinh, x)), Steep(None, &["(cosh a)"]);
    "COSH" "float" "The hyperbolic cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Cosh, x)), Steep(None, &["(sinh a)"]);
    "TANH" "float" "The hyperbolic tangent." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Tanh, x)), Slopes(&["(- 1 (* y y))"]);
    "SMOOTHSTEP" "low high x" "A smooth rise from 0 at `low` to 1 at `high`."
        Fixed, FLOATS [Broad, Broad, Broad] -> [Broad], PURE, Each(|b, x, _| widened(b, x, smoothstep)),
        Like("(let ((u (min (max (/ (- c a) (- b a)) 0) 1))) (* u u (- 3 (* 2 u))))");
    "NANP" "float" "Whether it is a NaN." Fixed, FLOATS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, to| b.compute(Op::IsNan, to, &[x[0].id]));
    "INFINITEP" "float" "Whether it is infinite." Fixed, FLOATS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, to| b.compute(Op::IsInf, to, &[x[0].id]));
    "%LOG" "float" "Of one float." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| native(b, Op::Log, x)), Steep(Some(0), &["(/ a)"]);
    "%ATAN" "float" "Of one float." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| native(b, Op::Atan, x)),
        Slopes(&["(/ (1+ (* a a)))"]);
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
