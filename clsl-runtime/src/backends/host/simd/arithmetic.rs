//! The operations that have a vector loop. The others go one lane at a time.

use super::elementary::{exp2, far, log2, sin};
use super::halves::half_loop;
use super::{Isa, Lanewise, VectorLoop};
use clsl_ir::{Op, Operation};
use std::f64::consts::{LN_2, LOG2_E};

/// What a register's word can be read as, and written from.
trait Word {
    fn from_word(word: u32) -> Self;
    fn to_word(self) -> u32;
}

macro_rules! words {
    ($($type:ty: $from:expr, $to:expr;)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn from_word(word: u32) -> Self {
                $from(word)
            }

            #[inline(always)]
            fn to_word(self) -> u32 {
                $to(self)
            }
        }
    )*};
}

words! {
    u32: u32::from, u32::from;
    i32: u32::cast_signed, i32::cast_unsigned;
    i16: |word| word as i16, |number| u32::from(number as u16);
    i8: |word| word as i8, |number| u32::from(number as u8);
    f32: f32::from_bits, f32::to_bits;
    bool: |word| word != 0, u32::from;
}

/// Defines `$name`, which finds an operation's loop in a table of their bodies, grouped by the
/// type of their operands.
macro_rules! vector_loops {
    ($name:ident($a:ident, $b:ident, $c:ident) $($type:ty { $($op:ident => $body:expr,)* })*) => {
        fn $name(isa: Isa, op: Op) -> Option<VectorLoop> {
            match op {
                $($(Op::$op => {
                    struct Body;
                    impl Lanewise for Body {
                        const FAR: Option<fn(f64) -> f64> = far(Op::$op);

                        #[inline(always)]
                        #[allow(unused_variables, reason = "few take all three")]
                        fn apply(a: u32, b: u32, c: u32) -> u32 {
                            let ($a, $b) = (<$type>::from_word(a), <$type>::from_word(b));
                            let $c = <$type>::from_word(c);
                            Word::to_word($body)
                        }
                    }
                    Some(isa.map::<Body>())
                })*)*
                _ => None,
            }
        }
    };
}

// Zero-extended operands of any width up to 32 bits give the right result here.
vector_loops! { of_any_width(a, b, c)
    u32 {
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        UShiftRight => a.wrapping_shr(b),
        UDiv => quotient(a, b),
        URem => a.wrapping_sub(quotient(a, b).wrapping_mul(b)),
        UMin => if a < b { a } else { b },
        UMax => if a > b { a } else { b },
        IEqual => a == b,
        IUnequal => a != b,
        ULess => a < b,
        UAtMost => a <= b,
        Freeze => a,
        Select => if a != 0 { b } else { c },
    }
}

vector_loops! { of_words(a, b, c)
    u32 {
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        IMulAdd => a.wrapping_mul(b).wrapping_add(c),
        UMulHigh => (u64::from(a).wrapping_mul(b.into()) >> 32) as u32,
        ShiftLeft => a.wrapping_shl(b),
        BitCount => a.count_ones(),
        HighestBit => 31u32.wrapping_sub(a.leading_zeros()),
        UToFloat => a as f32,
    }
    i32 {
        SDiv => quotient(a.unsigned_abs(), b.unsigned_abs()).wrapping_mul(((a ^ b) >> 31 | 1) as u32),
        SShiftRight => a.wrapping_shr(b as u32),
        SMin => if a < b { a } else { b },
        SMax => if a > b { a } else { b },
        SLess => a < b,
        SAtMost => a <= b,
        SToFloat => a as f32,
    }
    f32 {
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FMulAdd => a * b + c,
        FDiv => a / b,
        Fma => a.mul_add(b, c),
        FNeg => -a,
        FAbs => a.abs(),
        FMin => if (b < a) | a.is_nan() { b } else { a },
        FMax => if (b > a) | a.is_nan() { b } else { a },
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        RoundEven => a.round_ties_even(),
        Sqrt => a.sqrt(),
        InverseSqrt => 1.0 / a.sqrt(),
        Exp => exp2(f64::from(a) * LOG2_E),
        Exp2 => exp2(a.into()),
        Log => (log2(a) * LN_2) as f32,
        Log2 => log2(a) as f32,
        Pow => if (b == 0.0) | (a == 1.0) { 1.0 } else { exp2(log2(a) * f64::from(b)) },
        Sin => sin(a, 0.0),
        Cos => sin(a, 0.5),
        IsNan => a.is_nan(),
        FEqual => a == b,
        FUnequal => a != b,
        FLess => a < b,
        FAtMost => a <= b,
        FloatToS => to_signed(a),
        FloatToU => to_unsigned(a),
    }
}

/// Defines the tables for integers of one narrow width: those that give the same type or a bool, and
/// those that give a word.
macro_rules! narrow_loops {
    ($type:ty, $name:ident, $widening:ident) => {
        vector_loops! { $name(a, b, c)
            $type {
                IAdd => a.wrapping_add(b),
                ISub => a.wrapping_sub(b),
                IMul => a.wrapping_mul(b),
                IMulAdd => a.wrapping_mul(b).wrapping_add(c),
                ShiftLeft => a.wrapping_shl(b as u32),
                SShiftRight => a.wrapping_shr(b as u32),
                SMin => if a < b { a } else { b },
                SMax => if a > b { a } else { b },
                SLess => a < b,
                SAtMost => a <= b,
            }
        }
        vector_loops! { $widening(a, b, c)
            $type {
                SResize => i32::from(a),
                SToFloat => f32::from(a),
            }
        }
    };
}

narrow_loops!(i8, of_bytes, from_bytes);
narrow_loops!(i16, of_shorts, from_shorts);

/// Processors divide vectors of doubles, which hold any word exactly, and not vectors of integers.
#[inline(always)]
fn quotient(a: u32, b: u32) -> u32 {
    let divisor = if b == 0 { 1 } else { b };
    // SAFETY: the quotient is from 0 to `a`.
    unsafe { (f64::from(a) / f64::from(divisor)).to_int_unchecked() }
}

/// `as` saturates, which keeps it from being a vector instruction.
#[inline(always)]
fn to_signed(a: f32) -> i32 {
    let fits = (a >= i32::MIN as f32) & (a < -(i32::MIN as f32));
    // SAFETY: the value is in range.
    unsafe { (if fits { a } else { 0.0 }).to_int_unchecked() }
}

#[inline(always)]
fn to_unsigned(a: f32) -> u32 {
    let fits = (a >= 0.0) & (a < -2.0 * i32::MIN as f32);
    // SAFETY: the value is in range.
    unsafe { (if fits { a } else { 0.0 }).to_int_unchecked() }
}

/// The loop for an operation on single registers, if there is one.
pub(in crate::backends::host) fn vector_loop(isa: Isa, operation: Operation) -> Option<VectorLoop> {
    let Operation { op, from, to } = operation;
    let of_width = match (from, to) {
        (33.., _) | (_, 33..) => return None,
        (32, 32 | 1) => of_words(isa, op),
        (16, 16 | 1) => of_shorts(isa, op),
        (8, 8 | 1) => of_bytes(isa, op),
        (16, 32) => from_shorts(isa, op),
        (8, 32) => from_bytes(isa, op),
        _ => None,
    };
    of_any_width(isa, op).or(of_width).or_else(|| half_loop(isa, operation))
}
