//! Functions of floats, and powers.

use super::arithmetic::{is_negative, negate_where, reciprocal};
use super::division::is_odd;
use crate::machine::{Build, Builder, Num};
use rspirv::spirv::{GlslStd450Op as Glsl, Op};

primitives! {
    "SQRT" "float" "The square root." Fixed, FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| b.glsl(Glsl::Sqrt, x));
    "INVERSE-SQRT" "float" "1 over the square root." Fixed, FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| b.glsl(Glsl::InverseSqrt, x));
    "FMA" "a b c" "`a` times `b` plus `c`." Fixed, FLOATS [Broad, Broad, Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Fma, x));
    "EXPT" "base power" "The power. Integers wrap, and to a negative power give the reciprocal truncated. A `:double` takes only an integer power."
        Fixed, NUMBERS [Broad, Exponent] -> [Broad], PURE, Partial(|b, x, _| expt(b, x[0], x[1]));
    "EXP" "float" "e to that power." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Exp, x));
    "EXP2" "float" "2 to that power." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Exp2, x));
    "LOG" "float [base]" "The logarithm; with no base, the natural one."
        Or("%LOG"), SHORT_FLOATS [Broad, Broad] -> [Broad], PURE, Partial(|b, x, _| log(b, x[0], x[1]));
    "LOG2" "float" "The logarithm to base 2." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| b.glsl(Glsl::Log2, x));
    "SIN" "radians" "The sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Sin, x));
    "COS" "radians" "The cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Cos, x));
    "TAN" "radians" "The tangent." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Tan, x));
    "ASIN" "float" "The arc sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| b.glsl(Glsl::Asin, x));
    "ACOS" "float" "The arc cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| b.glsl(Glsl::Acos, x));
    "ATAN" "y [x]" "The arc tangent; with `x`, the angle of the point."
        Or("%ATAN"), SHORT_FLOATS [Broad, Broad] -> [Broad], PURE, Partial(|b, x, _| angle(b, x[0], x[1]));
    "SINH" "float" "The hyperbolic sine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Sinh, x));
    "COSH" "float" "The hyperbolic cosine." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Cosh, x));
    "TANH" "float" "The hyperbolic tangent." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Tanh, x));
    "NANP" "float" "Whether it is a NaN." Fixed, FLOATS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, to| b.core(Op::IsNan, to, &[x[0].id]));
    "INFINITEP" "float" "Whether it is infinite." Fixed, FLOATS [Broad] -> [BroadOf(Class::BOOL)], PURE, Each(|b, x, to| b.core(Op::IsInf, to, &[x[0].id]));
    "%LOG" "float" "Of one float." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Partial(|b, x, _| b.glsl(Glsl::Log, x));
    "%ATAN" "float" "Of one float." Fixed, SHORT_FLOATS [Broad] -> [Broad], PURE, Each(|b, x, _| b.glsl(Glsl::Atan, x));
}

fn log(b: &mut Builder, x: Num, base: Num) -> Num {
    let (x, base) = (b.glsl(Glsl::Log2, &[x]), b.glsl(Glsl::Log2, &[base]));
    b.divide(x, base)
}

fn expt(b: &mut Builder, base: Num, power: Num) -> Num {
    if power.scalar.is_float() {
        return float_power(b, base, power);
    }
    let (magnitude, is_inverse) = (b.abs(power).unsigned(), is_negative(b, power));
    let result = whole_power(b, base, magnitude);
    let inverse = if base.scalar.is_float() {
        reciprocal(b, result)
    } else {
        let size = b.abs(base);
        let is_unit = b.with(Builder::equal, size, 1);
        b.or_zero(is_unit, result)
    };
    b.select(is_inverse, inverse, result)
}

/// By squaring: written out for a constant power, and else in a loop.
fn whole_power(b: &mut Builder, base: Num, power: Num) -> Num {
    let one = b.number(base.scalar, 1);
    let turn = |b: &mut Builder, [product, square, left]: [Num; 3]| {
        let (is_odd, more) =
            (is_odd(b, left), if product == one { square } else { b.multiply(product, square) });
        [
            b.select(is_odd, more, product),
            b.multiply(square, square),
            b.with(Builder::shift_right, left, 1),
        ]
    };
    let start = [one, base, power];
    let turns = match b.known(power.id) {
        Some(power) => u64::BITS - power.leading_zeros(),
        // A length cannot hold a loop.
        None if b.is_specialized(power.id) && b.is_specialized(base.id) => power.bits(),
        None => {
            return b.iterate(false, &start, |b, state, done| {
                let goes_on = b.with(Builder::unequal, state[2], 0);
                b.exit_unless(goes_on, done);
                turn(b, [state[0], state[1], state[2]]).to_vec()
            })[0];
        }
    };
    (0..turns).fold(start, |state, _| turn(b, state))[0]
}

/// GLSL leaves a base of 0 or less undefined, where Lisp has real results for 0 and for whole powers.
fn float_power(b: &mut Builder, base: Num, power: Num) -> Num {
    let (one, whole, size) = (b.number(base.scalar, 1), b.glsl(Glsl::Trunc, &[power]), b.abs(base));
    let (is_whole, is_zero) = (b.equal(whole, power), b.with(Builder::equal, base, 0));
    let usable = b.select(is_whole, size, base);
    let usable = b.select(is_zero, one, usable);
    let magnitude = b.glsl(Glsl::Pow, &[usable, power]);
    let (is_below, is_odd) = (is_negative(b, base), is_odd(b, whole));
    let flips = b.and(is_below, is_odd);
    let signed = negate_where(b, flips, magnitude);
    let (is_inverse, infinity) = (is_negative(b, power), b.float(base.scalar, f64::INFINITY));
    let of_zero = b.or_zero(is_inverse, infinity);
    let (result, is_empty) = (b.select(is_zero, of_zero, signed), b.with(Builder::equal, power, 0));
    b.select(is_empty, one, result)
}

/// SwiftShader's own gives pi for a `y` of -0.0 and a positive `x`.
fn angle(b: &mut Builder, y: Num, x: Num) -> Num {
    let (is_level, is_ahead) = (b.with(Builder::equal, y, 0), b.with(Builder::greater, x, 0));
    let (is_zero, angle) = (b.and(is_level, is_ahead), b.glsl(Glsl::Atan2, &[y, x]));
    b.select(is_zero, y, angle)
}
