//! The one evaluator: it folds constants, specializes pipelines and runs on the host.
//!
//! All of it is inlined, so that it is optimised wherever the host device is.

use super::op::Op;
use half::f16;

/// An operation on scalars, at the widths in bits of its first operand and of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    pub from: u8,
    pub to: u8,
}

/// The zero-extended operands of an [`Operation`], as the table's rows read them.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub a: u64,
    pub b: u64,
    pub c: u64,
    pub from: u8,
    pub to: u8,
}

/// The low `bits` of `value`.
#[inline]
pub fn truncate(value: u64, bits: u8) -> u64 {
    value & (u64::MAX >> (64 - bits))
}

/// The low `bits` of `value`, read as signed.
#[inline]
pub fn signed_value(value: u64, bits: u8) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}

/// The float of width `bits` that `value` holds.
#[inline]
pub fn float_value(value: u64, bits: u8) -> f64 {
    match bits {
        16 => f16::from_bits(value as u16).to_f64(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value),
    }
}

/// `value` rounded to a float of width `bits`.
#[inline]
pub fn float_bits(value: f64, bits: u8) -> u64 {
    match bits {
        16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Narrows `value` so that a second rounding gives what a single one would.
#[inline]
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if !near.is_finite() || f64::from(near) == value {
        return near;
    }
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

/// Floats are worked in doubles, which have the bits to round a narrower `+ - * /` or `sqrt` rightly.
impl Operands {
    #[inline]
    pub fn signed(self, apply: impl FnOnce(i64, i64) -> i64) -> u64 {
        apply(signed_value(self.a, self.from), signed_value(self.b, self.from)) as u64
    }

    /// The second operand, as a count of bits that is less than the width.
    #[inline]
    pub fn count(self) -> u64 {
        self.b & u64::from(self.from - 1)
    }

    #[inline]
    pub fn packed_dot(self, signed: u32) -> u64 {
        let byte = |word: u64, index: u8, is_signed: bool| match word >> (8 * index) {
            low if is_signed => signed_value(low, 8),
            low => truncate(low, 8).cast_signed(),
        };
        (0..4).map(|at| byte(self.a, at, signed > 0) * byte(self.b, at, signed > 1)).sum::<i64>()
            as u64
    }

    #[inline]
    pub fn sign_bit(self) -> u64 {
        1 << (self.from - 1)
    }

    #[inline]
    pub fn floats(self) -> (f64, f64) {
        (float_value(self.a, self.from), float_value(self.b, self.from))
    }

    /// The nearest float of the result's width.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        float_value(float_bits(value, self.to), self.to)
    }

    #[inline]
    pub fn unary(self, apply: impl FnOnce(f64) -> f64) -> u64 {
        float_bits(apply(float_value(self.a, self.from)), self.to)
    }

    #[inline]
    pub fn binary(self, apply: impl FnOnce(f64, f64) -> f64) -> u64 {
        self.unary(|a| apply(a, float_value(self.b, self.from)))
    }

    #[inline]
    pub fn ternary(self, apply: impl FnOnce(f64, f64, f64) -> f64) -> u64 {
        self.binary(|a, b| apply(a, b, float_value(self.c, self.from)))
    }

    #[inline]
    pub fn test(self, holds: impl FnOnce(f64, f64) -> bool) -> bool {
        let (a, b) = self.floats();
        holds(a, b)
    }

    /// Through a double, the sum of 32-bit floats would be rounded twice.
    #[inline]
    pub fn fused(self) -> u64 {
        self.ternary(|a, b, c| match self.from {
            32 => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        })
    }

    /// An integer as a float. Through a double, a 64-bit one would be rounded twice.
    #[inline]
    pub fn whole(self, value: i128) -> u64 {
        match (self.to, i64::try_from(value)) {
            (32, Ok(value)) => (value as f32).to_bits().into(),
            (32, Err(_)) => (value as u64 as f32).to_bits().into(),
            (_, Ok(value)) => float_bits(value as f64, self.to),
            (_, Err(_)) => float_bits(value as u64 as f64, self.to),
        }
    }
}

impl Operation {
    /// The result's bits, from zero-extended operands, if the operation is pure and on scalars. It
    /// gives something even where it is undefined.
    #[inline]
    pub fn evaluate(self, [a, b, c]: [u64; 3]) -> Option<u64> {
        let Operation { op, from, to } = self;
        op.evaluate(Operands { a, b, c, from, to }).map(|bits| truncate(bits, to))
    }

    /// As [`evaluate`](Self::evaluate), for an operation that is known to have a value.
    #[inline]
    pub fn apply(self, operands: [u64; 3]) -> u64 {
        self.evaluate(operands).unwrap_or(0)
    }

    /// As [`evaluate`](Self::evaluate), only where every device must agree. The rest is left to run,
    /// so that the checked device can report it.
    #[inline]
    pub fn fold(self, operands: [u64; 3]) -> Option<u64> {
        let is_free = self.undefined(operands).is_some() || self.is_unspecified(operands);
        if is_free { None } else { self.evaluate(operands) }
    }

    /// What is wrong with these operands, if the behaviour is undefined for them.
    #[inline]
    pub fn undefined(self, [a, b, _]: [u64; 3]) -> Option<&'static str> {
        let Operation { op, from, to } = self;
        let fits = |is_signed: bool| {
            let count = (1u128 << to) as f64;
            let least = if is_signed { -count / 2.0 } else { 0.0 };
            (least..least + count).contains(&float_value(a, from).trunc())
        };
        match op {
            Op::UDiv | Op::SDiv | Op::URem if b == 0 => Some("divides by zero"),
            Op::SDiv if a == 1 << (from - 1) && signed_value(b, from) == -1 => {
                Some("divides the least integer by -1")
            }
            Op::ShiftLeft | Op::UShiftRight | Op::SShiftRight if b >= from.into() => {
                Some("shifts by the whole width of its type, or more")
            }
            Op::FloatToS | Op::FloatToU if !fits(matches!(op, Op::FloatToS)) => {
                Some("converts a float to an integer type that cannot hold it")
            }
            _ => None,
        }
    }

    /// Whether [`undefined`](Self::undefined) finds fault with any operands.
    #[inline]
    pub fn can_be_undefined(self) -> bool {
        use Op::*;
        matches!(
            self.op,
            UDiv | SDiv | URem | ShiftLeft | UShiftRight | SShiftRight | FloatToS | FloatToU
        )
    }

    /// Whether the function has a value for only a part of the floats.
    #[inline]
    pub fn has_domain(self) -> bool {
        use Op::*;
        matches!(self.op, Sqrt | InverseSqrt | Log | Log2 | Pow | Asin | Acos)
    }

    /// Whether the checked device can find fault with some operands.
    #[inline]
    pub fn can_fail(self) -> bool {
        self.can_be_undefined() || self.has_domain()
    }

    /// Whether the operands are outside its domain, so that a device may give any value.
    #[inline]
    pub fn is_unspecified(self, [a, b, _]: [u64; 3]) -> bool {
        if !self.has_domain() {
            return false;
        }
        let (a, b) = (float_value(a, self.from), float_value(b, self.from));
        match self.op {
            Op::Sqrt => a < 0.0,
            Op::Pow => a < 0.0 || (a == 0.0 && b <= 0.0),
            Op::Asin | Op::Acos => a.abs() > 1.0,
            _ => a <= 0.0,
        }
    }
}
