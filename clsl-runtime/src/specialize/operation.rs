//! The meaning of each scalar instruction, on the bits of one invocation's values.

use half::f16;
use rspirv::spirv::{GlslStd450Op, Op};

macro_rules! functions {
    (
        core: $($core:ident)*;
        aliases: $($alias:ident = $meaning:ident)*;
        glsl: $($glsl:ident)*;
        own: $($own:ident)*;
    ) => {
        /// A scalar instruction, by its name in SPIR-V or in GLSL.std.450. The host's own are the
        /// high half of a product, and a product and a sum that each round.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function { $($core,)* $($glsl,)* $($own,)* }

        impl Function {
            #[cfg(test)]
            pub const ALL: &[Function] = &[$(Self::$core,)* $(Self::$glsl,)* $(Self::$own,)*];

            pub fn core(op: Op) -> Option<Function> {
                match op {
                    $(Op::$core => Some(Function::$core),)*
                    $(Op::$alias => Some(Function::$meaning),)*
                    _ => None,
                }
            }

            pub fn glsl(op: GlslStd450Op) -> Option<Function> {
                match op {
                    $(GlslStd450Op::$glsl => Some(Function::$glsl),)*
                    _ => None,
                }
            }
        }
    };
}

functions! {
    core: IAdd ISub IMul SNegate UDiv SDiv UMod Not BitwiseAnd BitwiseOr BitwiseXor
        ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic BitCount BitReverse
        FAdd FSub FMul FDiv FNegate IsNan IsInf
        IEqual INotEqual ULessThan ULessThanEqual SLessThan SLessThanEqual
        FOrdEqual FUnordNotEqual FOrdLessThan FOrdLessThanEqual Select
        UConvert SConvert FConvert ConvertFToS ConvertFToU ConvertSToF ConvertUToF;
    aliases: LogicalAnd = BitwiseAnd  LogicalOr = BitwiseOr  LogicalNot = Not
        LogicalEqual = IEqual  LogicalNotEqual = INotEqual;
    glsl: UMin UMax SMin SMax SAbs FindILsb FindUMsb NMin NMax FAbs Floor Ceil Trunc RoundEven Fma
        Sqrt InverseSqrt Exp Exp2 Log Log2 Pow Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh;
    own: UMulHigh SMulHigh IMulAdd FMulAdd;
}

/// A function at the widths, in bits, of its first operand and of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub function: Function,
    pub from: u8,
    pub to: u8,
}

/// The low `bits` of `value`.
pub(crate) fn truncate(value: u64, bits: u8) -> u64 {
    value & (u64::MAX >> (64 - bits))
}

/// The low `bits` of `value`, read as signed.
pub(crate) fn signed(value: u64, bits: u8) -> i64 {
    (value << (64 - bits)).cast_signed() >> (64 - bits)
}

/// The float of width `bits` that `value` holds.
pub(crate) fn float(value: u64, bits: u8) -> f64 {
    match bits {
        16 => f16::from_bits(value as u16).to_f64(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value),
    }
}

/// `value` rounded to a float of width `bits`.
pub(crate) fn float_bits(value: f64, bits: u8) -> u64 {
    match bits {
        16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Narrows `value` so that a second rounding gives what a single one would.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if !near.is_finite() || f64::from(near) == value {
        return near;
    }
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

impl Operation {
    /// The result's bits, from zero-extended operands. It gives something even where undefined.
    pub fn apply(self, [a, b, c]: [u64; 3]) -> u64 {
        use Function::*;
        let Operation { function, from, to } = self;
        let (sa, sb) = (signed(a, from), signed(b, from));
        let result = match function {
            IAdd => a.wrapping_add(b),
            ISub => a.wrapping_sub(b),
            IMul => a.wrapping_mul(b),
            IMulAdd => a.wrapping_mul(b).wrapping_add(c),
            SNegate => a.wrapping_neg(),
            UDiv => a.checked_div(b).unwrap_or(0),
            SDiv => sa.checked_div(sb).unwrap_or(0) as u64,
            UMod => a.checked_rem(b).unwrap_or(0),
            UMulHigh => ((u128::from(a) * u128::from(b)) >> from) as u64,
            SMulHigh => ((i128::from(sa) * i128::from(sb)) >> from) as u64,
            Not => !a,
            BitwiseAnd => a & b,
            BitwiseOr => a | b,
            BitwiseXor => a ^ b,
            ShiftLeftLogical => a << (b & u64::from(from - 1)),
            ShiftRightLogical => a >> (b & u64::from(from - 1)),
            ShiftRightArithmetic => (sa >> (b & u64::from(from - 1))) as u64,
            BitCount => a.count_ones().into(),
            BitReverse => a.reverse_bits() >> (64 - from),
            FindILsb if a == 0 => u64::MAX,
            FindILsb => a.trailing_zeros().into(),
            FindUMsb => a.checked_ilog2().map_or(u64::MAX, u64::from),
            UMin => a.min(b),
            UMax => a.max(b),
            SMin => sa.min(sb) as u64,
            SMax => sa.max(sb) as u64,
            SAbs => sa.unsigned_abs(),
            IEqual => (a == b).into(),
            INotEqual => (a != b).into(),
            ULessThan => (a < b).into(),
            ULessThanEqual => (a <= b).into(),
            SLessThan => (sa < sb).into(),
            SLessThanEqual => (sa <= sb).into(),
            Select if a != 0 => b,
            Select => c,
            UConvert => a,
            SConvert => sa as u64,
            // Through a double, a 64-bit integer would be rounded twice.
            ConvertSToF if to == 32 => (sa as f32).to_bits().into(),
            ConvertUToF if to == 32 => (a as f32).to_bits().into(),
            ConvertSToF => float_bits(sa as f64, to),
            ConvertUToF => float_bits(a as f64, to),
            FNegate => a ^ (1 << (from - 1)),
            FAbs => a & !(1 << (from - 1)),
            _ => self.apply_to_floats(float(a, from), float(b, from), float(c, from)),
        };
        truncate(result, to)
    }

    /// A double has over twice the bits of the narrower floats, so their arithmetic rounds rightly.
    fn apply_to_floats(self, a: f64, b: f64, c: f64) -> u64 {
        use Function::*;
        let result = match self.function {
            IsNan => return a.is_nan().into(),
            IsInf => return a.is_infinite().into(),
            FOrdEqual => return (a == b).into(),
            FUnordNotEqual => return (a != b).into(),
            FOrdLessThan => return (a < b).into(),
            FOrdLessThanEqual => return (a <= b).into(),
            ConvertFToS => return a as i64 as u64,
            ConvertFToU => return a as u64,
            FAdd => a + b,
            FSub => a - b,
            FMul => a * b,
            FMulAdd => float(float_bits(a * b, self.to), self.to) + c,
            FDiv => a / b,
            NMin if b < a || a.is_nan() => b,
            NMax if b > a || a.is_nan() => b,
            Floor => a.floor(),
            Ceil => a.ceil(),
            Trunc => a.trunc(),
            RoundEven => a.round_ties_even(),
            Fma if self.from == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
            Fma => a.mul_add(b, c),
            Sqrt => a.sqrt(),
            InverseSqrt => 1.0 / float(float_bits(a.sqrt(), self.to), self.to),
            Exp => a.exp(),
            Exp2 => a.exp2(),
            Log => a.ln(),
            Log2 => a.log2(),
            Pow => a.powf(b),
            Sin => a.sin(),
            Cos => a.cos(),
            Tan => a.tan(),
            Asin => a.asin(),
            Acos => a.acos(),
            Atan => a.atan(),
            Atan2 => a.atan2(b),
            Sinh => a.sinh(),
            Cosh => a.cosh(),
            Tanh => a.tanh(),
            _ => a,
        };
        float_bits(result, self.to)
    }

    /// What is wrong with these operands, if SPIR-V leaves the behaviour undefined for them.
    pub fn undefined(self, [a, b, _]: [u64; 3]) -> Option<&'static str> {
        use Function::*;
        let Operation { function, from, to } = self;
        let fits =
            |least: f64, count: f64| (least..least + count).contains(&float(a, from).trunc());
        let count = (1u128 << to) as f64;
        match function {
            UDiv | SDiv | UMod if b == 0 => Some("divides by zero"),
            SDiv if a == 1 << (from - 1) && signed(b, from) == -1 => {
                Some("divides the least integer by -1")
            }
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic if b >= from.into() => {
                Some("shifts by the whole width of its type, or more")
            }
            ConvertFToS | ConvertFToU
                if !fits(if function == ConvertFToS { -count / 2.0 } else { 0.0 }, count) =>
            {
                Some("converts a float to an integer type that cannot hold it")
            }
            _ => None,
        }
    }

    /// Whether [`undefined`](Self::undefined) finds fault with any operands.
    pub fn can_be_undefined(self) -> bool {
        use Function::*;
        let shifts = [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
        shifts.contains(&self.function)
            || matches!(self.function, UDiv | SDiv | UMod | ConvertFToS | ConvertFToU)
    }

    /// Whether GLSL.std.450 gives the function only a part of the floats.
    pub fn has_domain(self) -> bool {
        use Function::*;
        matches!(self.function, Sqrt | InverseSqrt | Log | Log2 | Pow | Asin | Acos | Atan2)
    }

    /// Whether the operands are outside that domain, so that a device may give any value.
    pub fn is_unspecified(self, [a, b, _]: [u64; 3]) -> bool {
        use Function::*;
        let (a, b) = (float(a, self.from), float(b, self.from));
        match self.function {
            Sqrt => a < 0.0,
            InverseSqrt | Log | Log2 => a <= 0.0,
            Pow => a < 0.0 || (a == 0.0 && b <= 0.0),
            Asin | Acos => a.abs() > 1.0,
            Atan2 => a == 0.0 && b == 0.0,
            _ => false,
        }
    }
}
