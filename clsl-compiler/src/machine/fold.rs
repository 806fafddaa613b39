//! The value of each pure instruction on constants.

use super::*;
use half::f16;

/// The float of type `ty` that has these bits.
pub fn float_value(ty: Ty, bits: u64) -> f64 {
    match ty.bits {
        16 => f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the float of type `ty` nearest to `value`.
pub fn float_bits(ty: Ty, value: f64) -> u64 {
    // Machines differ in the NaN that they make, and builds must not.
    let value = if value.is_nan() { f64::from_bits(0x7ff8 << 48) } else { value };
    match ty.bits {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// The signed integer of type `ty` that has these bits.
pub fn signed_value(ty: Ty, bits: u64) -> i64 {
    let spare = 64 - ty.bits;
    (bits << spare) as i64 >> spare
}

impl Builder {
    /// The constant that an instruction gives, if its operands are constants.
    pub(super) fn folded(&mut self, opcode: Opcode, ty: Ty, operands: &[Id]) -> Option<Id> {
        let mut bits = [0; 3];
        if ty.width > 1 || operands.len() > bits.len() {
            return None;
        }
        for (index, operand) in operands.iter().enumerate() {
            bits[index] = self.known(*operand)?;
        }
        let from = self.ty(operands[0]);
        let result = match opcode {
            Opcode::Core(Op::Bitcast) => bits[0],
            _ if from.kind == Kind::Float => on_floats(opcode, from, ty, bits)?,
            _ => on_integers(opcode, from, ty, bits)?,
        };
        Some(self.constant(ty, result))
    }
}

fn on_integers(opcode: Opcode, from: Ty, to: Ty, [a, b, c]: [u64; 3]) -> Option<u64> {
    use {GlslStd450Op as Glsl, Opcode::*};
    let (signed_a, signed_b) = (signed_value(from, a), signed_value(from, b));
    let to_float = |value: i128| {
        if to.bits == 32 { (value as f32).to_bits().into() } else { float_bits(to, value as f64) }
    };
    Some(match opcode {
        Core(Op::IAdd) => a.wrapping_add(b),
        Core(Op::ISub) => a.wrapping_sub(b),
        Core(Op::IMul) => a.wrapping_mul(b),
        Core(Op::SNegate) => a.wrapping_neg(),
        Core(Op::UDiv) => a.checked_div(b)?,
        Core(Op::UMod) => a.checked_rem(b)?,
        Core(Op::SDiv) => signed_a.checked_div(signed_b)? as u64,
        Core(Op::Not | Op::LogicalNot) => !a,
        Core(Op::BitwiseAnd | Op::LogicalAnd) => a & b,
        Core(Op::BitwiseOr | Op::LogicalOr) => a | b,
        Core(Op::BitwiseXor) => a ^ b,
        Core(Op::ShiftLeftLogical) => a.checked_shl(b as u32)?,
        Core(Op::ShiftRightLogical) => a.checked_shr(b as u32)?,
        Core(Op::ShiftRightArithmetic) => signed_a.checked_shr(b as u32)? as u64,
        Core(Op::BitCount) => a.count_ones().into(),
        Core(Op::BitReverse) => (a as u32).reverse_bits().into(),
        Core(Op::IEqual | Op::LogicalEqual) => (a == b).into(),
        Core(Op::INotEqual | Op::LogicalNotEqual) => (a != b).into(),
        Core(Op::ULessThan) => (a < b).into(),
        Core(Op::ULessThanEqual) => (a <= b).into(),
        Core(Op::SLessThan) => (signed_a < signed_b).into(),
        Core(Op::SLessThanEqual) => (signed_a <= signed_b).into(),
        Core(Op::Select) => [c, b][a as usize],
        Core(Op::UConvert) => a,
        Core(Op::SConvert) => signed_a as u64,
        Core(Op::ConvertUToF) => to_float(a.into()),
        Core(Op::ConvertSToF) => to_float(signed_a.into()),
        Glsl(Glsl::UMin) => a.min(b),
        Glsl(Glsl::UMax) => a.max(b),
        Glsl(Glsl::SMin) => signed_a.min(signed_b) as u64,
        Glsl(Glsl::SMax) => signed_a.max(signed_b) as u64,
        Glsl(Glsl::FindILsb) if a != 0 => a.trailing_zeros().into(),
        Glsl(Glsl::FindUMsb) if a != 0 => a.ilog2().into(),
        Glsl(Glsl::FindILsb | Glsl::FindUMsb) => u64::MAX,
        MulHigh => (a * b) >> 32,
        _ => return None,
    })
}

/// Computes in `f64`, which has the bits to round a narrower `+ - * /` or `sqrt` rightly.
fn on_floats(opcode: Opcode, from: Ty, to: Ty, bits: [u64; 3]) -> Option<u64> {
    use Opcode::*;
    let [a, b, c] = bits.map(|bits| float_value(from, bits));
    let value = match opcode {
        Core(Op::FOrdEqual) => return Some((a == b).into()),
        Core(Op::FUnordNotEqual) => return Some((a != b).into()),
        Core(Op::FOrdLessThan) => return Some((a < b).into()),
        Core(Op::FOrdLessThanEqual) => return Some((a <= b).into()),
        Core(Op::IsNan) => return Some(a.is_nan().into()),
        Core(Op::IsInf) => return Some(a.is_infinite().into()),
        Core(Op::ConvertFToS) => return Some(a as i64 as u64),
        Core(Op::ConvertFToU) => return Some(a as u64),
        Core(Op::FAdd) => a + b,
        Core(Op::FSub) => a - b,
        Core(Op::FMul) => a * b,
        Core(Op::FDiv) => a / b,
        Core(Op::FNegate) => -a,
        Core(Op::FConvert) => a,
        Glsl(function) => float_function(function, a, b, c)?,
        _ => return None,
    };
    Some(float_bits(to, value))
}

/// Uses `libm`, whose results are the same on every machine. An unspecified result is left to the
/// device, where the checked one can report its use.
fn float_function(function: GlslStd450Op, a: f64, b: f64, c: f64) -> Option<f64> {
    use GlslStd450Op::*;
    Some(match function {
        NMin => libm::fmin(a, b),
        NMax => libm::fmax(a, b),
        FAbs => a.abs(),
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        RoundEven => a.round_ties_even(),
        Fma => libm::fma(a, b, c),
        Sqrt if a >= 0.0 => a.sqrt(),
        InverseSqrt if a > 0.0 => a.sqrt().recip(),
        Exp => libm::exp(a),
        Exp2 => libm::exp2(a),
        Log if a > 0.0 => libm::log(a),
        Log2 if a > 0.0 => libm::log2(a),
        Pow if a > 0.0 => libm::pow(a, b),
        Sin => libm::sin(a),
        Cos => libm::cos(a),
        Tan => libm::tan(a),
        Asin if a.abs() <= 1.0 => libm::asin(a),
        Acos if a.abs() <= 1.0 => libm::acos(a),
        Atan => libm::atan(a),
        Atan2 if a != 0.0 || b != 0.0 => libm::atan2(a, b),
        Sinh => libm::sinh(a),
        Cosh => libm::cosh(a),
        Tanh => libm::tanh(a),
        _ => return None,
    })
}
