//! Instructions on values, rewritten where that brings them to a vector loop.

use super::{Lowering, Operand, Result};
use crate::host::code::{Kind, NOTHING, Value, ZERO};
use crate::host::kernels::{kernel, wide_kernel};
use crate::specialize::module::{Instruction, Type, malformed};
use crate::specialize::operation::Function::{self, *};
use crate::specialize::operation::{Operation, truncate};
use rspirv::spirv::{GlslStd450Op, Op};

/// How the components of a packed word are stored.
#[derive(Clone, Copy)]
pub(super) enum Packing {
    Unorm(u8),
    Snorm(u8),
    Half,
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, instruction: Instruction) -> Result<bool> {
        let parts = match (instruction.op, instruction.after(2)) {
            (Op::ExtInst, &[_, number, ref operands @ ..]) => {
                self.extended(instruction, number, operands)?
            }
            (Op::Bitcast, &[operand]) => self.bitcast(instruction, operand)?,
            (Op::CompositeExtract, &[whole, index]) => {
                self.operand(whole)?.parts.get(index as usize).copied().into_iter().collect()
            }
            (Op::CompositeConstruct, parts) => {
                parts.iter().map(|&part| self.scalar(part)).collect::<Result<_>>()?
            }
            (Op::UMulExtended | Op::SMulExtended, &[a, b]) => {
                return self.extended_product(instruction, a, b);
            }
            (op, operands) => match Function::core(op) {
                Some(function) => vec![self.function(instruction, function, operands)?],
                None => return Ok(false),
            },
        };
        self.define(instruction, parts)
    }

    fn function(&mut self, source: Instruction, function: Function, ids: &[u32]) -> Result<Value> {
        if !(1..=3).contains(&ids.len()) {
            return Err(malformed(format_args!("{function:?} has {} operands", ids.len())));
        }
        let from = self.operand(ids[0])?.shape.bits;
        let to = self.module.shape(source.words[0])?.bits;
        let operands: Vec<Value> = ids.iter().map(|&id| self.scalar(id)).collect::<Result<_>>()?;
        Ok(self.compute(Operation { function, from, to }, &operands))
    }

    fn extended(&mut self, source: Instruction, number: u32, ids: &[u32]) -> Result<Vec<Value>> {
        use GlslStd450Op as Glsl;
        let op = Glsl::from_u32(number);
        let packing = match op {
            Some(Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8) => Packing::Unorm(8),
            Some(Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8) => Packing::Snorm(8),
            Some(Glsl::PackUnorm2x16 | Glsl::UnpackUnorm2x16) => Packing::Unorm(16),
            Some(Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16) => Packing::Snorm(16),
            Some(Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16) => Packing::Half,
            _ => {
                let unknown = || malformed(format_args!("it has GLSL.std.450's {number}"));
                let function = op.and_then(Function::glsl).ok_or_else(unknown)?;
                return Ok(vec![self.function(source, function, ids)?]);
            }
        };
        Ok(match self.operand(source.first::<5>()?[4])?.parts[..] {
            [word] => self.unpack(packing, word),
            ref components => vec![self.pack(packing, components)],
        })
    }

    fn bitcast(&mut self, instruction: Instruction, operand: u32) -> Result<Vec<Value>> {
        let Operand { shape, parts } = self.operand(operand)?;
        Ok(match (shape.bits, self.module.shape(instruction.words[0])?.bits, &parts[..]) {
            (64, 32, &[[low, high]]) => vec![[low, ZERO], [high, ZERO]],
            (32, 64, &[[low, _], [high, _]]) => vec![[low, high]],
            (from, to, _) if from == to => parts,
            _ => return Err(malformed("an OpBitcast changes the width of its components")),
        })
    }

    fn extended_product(&mut self, instruction: Instruction, a: u32, b: u32) -> Result<bool> {
        let [ty, id] = instruction.first()?;
        let Type::Struct { member } = self.module.type_of(ty)? else { return Ok(false) };
        let (shape, operands) = (self.module.shape(member)?, [self.scalar(a)?, self.scalar(b)?]);
        let high = if instruction.op == Op::UMulExtended { UMulHigh } else { SMulHigh };
        let parts = [IMul, high].map(|function| self.at_width(shape.bits, function, &operands));
        self.values.insert(id, Operand { shape, parts: parts.to_vec() });
        Ok(true)
    }

    pub(super) fn at_width(&mut self, bits: u8, function: Function, operands: &[Value]) -> Value {
        self.compute(Operation { function, from: bits, to: bits }, operands)
    }

    /// A function of words that gives a word.
    pub(super) fn word(&mut self, function: Function, operands: &[Value]) -> Value {
        self.at_width(32, function, operands)
    }

    /// A function of a word and a constant.
    pub(super) fn word_by(&mut self, function: Function, word: Value, constant: u32) -> Value {
        let constant = self.constant(constant);
        self.word(function, &[word, constant])
    }

    pub(super) fn compute(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(NOTHING));
        if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|operand| self.known(operand))
            && operation.undefined([a, b, c]).is_none()
            && !operation.is_unspecified([a, b, c])
        {
            return self.constant(operation.apply([a, b, c]));
        }
        if let Some(value) = self.shortcut(operation, [a, b, c]) {
            return value;
        }
        if let Some(value) = self.by_words(operation, [a, b, c]) {
            return value;
        }
        let vector = kernel(self.isa, operation).map(|kernel| Kind::Vector(operation, kernel));
        let wide = wide_kernel(operation).map(|kernel| Kind::Wide(operation, kernel));
        self.produce(vector.or(wide).unwrap_or(Kind::Scalar(operation)), operation.to, operands)
    }

    /// What an operation comes to where one operand is a constant.
    fn shortcut(&mut self, operation: Operation, [a, b, c]: [Value; 3]) -> Option<Value> {
        let bits = operation.to;
        let ones = truncate(u64::MAX, bits);
        Some(match (operation.function, self.known(a), self.known(b)) {
            (Select, Some(test), _) => [c, b][usize::from(test != 0)],
            (IAdd | BitwiseOr | BitwiseXor, Some(0), _) | (IMul, Some(1), _) => b,
            (IAdd | ISub | BitwiseOr | BitwiseXor, _, Some(0)) | (IMul | UDiv, _, Some(1)) => a,
            (ShiftLeftLogical | ShiftRightLogical, _, Some(0)) => a,
            (BitwiseAnd | IMul, Some(0), _) | (BitwiseAnd | IMul, _, Some(0)) => NOTHING,
            (BitwiseAnd, Some(mask), _) | (BitwiseOr, _, Some(mask)) if mask == ones => b,
            (BitwiseAnd, _, Some(mask)) | (BitwiseOr, Some(mask), _) if mask == ones => a,
            (UDiv, _, Some(divisor)) if divisor.is_power_of_two() => {
                let count = self.constant(divisor.ilog2());
                self.at_width(bits, ShiftRightLogical, &[a, count])
            }
            (UMod, _, Some(divisor)) if divisor.is_power_of_two() => {
                let mask = self.constant(divisor - 1);
                self.at_width(bits, BitwiseAnd, &[a, mask])
            }
            _ => return None,
        })
    }

    /// An operation in terms of others that have vector loops.
    fn by_words(&mut self, operation: Operation, [a, b, c]: [Value; 3]) -> Option<Value> {
        let Operation { function, from, to } = operation;
        let ones = truncate(u64::MAX, to);
        let half = |value: Value, word: usize| [value[word], ZERO];
        Some(match function {
            Not => {
                let ones = self.constant(ones);
                self.at_width(to, BitwiseXor, &[a, ones])
            }
            SNegate => self.at_width(to, ISub, &[NOTHING, a]),
            Select if to == 64 => [0, 1].map(|word| {
                self.compute(Operation { to: 32, ..operation }, &[a, half(b, word), half(c, word)])
                    [0]
            }),
            BitwiseAnd | BitwiseOr | BitwiseXor if to == 64 => {
                [0, 1].map(|word| self.word(function, &[half(a, word), half(b, word)])[0])
            }
            UConvert if to > from => a,
            UConvert | SConvert if to < from => self.word_by(BitwiseAnd, half(a, 0), ones as u32),
            SConvert if from == 32 => [a[0], self.word_by(ShiftRightArithmetic, a, 31)[0]],
            SConvert if from < 32 && to == 32 => {
                let top = self.word_by(ShiftLeftLogical, a, (32 - from).into());
                self.word_by(ShiftRightArithmetic, top, (32 - from).into())
            }
            IAdd | ISub | IMul if to < 32 => {
                let wide = self.word(function, &[a, b]);
                self.word_by(BitwiseAnd, wide, ones as u32)
            }
            ConvertUToF if from < 32 && to == 32 => self.word(function, &[a]),
            _ => return None,
        })
    }

    pub(super) fn pack(&mut self, packing: Packing, components: &[Value]) -> Value {
        let mut word = NOTHING;
        for (shift, &component) in (0..32).step_by(packing.bits().into()).zip(components) {
            let field = match packing {
                Packing::Half => {
                    self.compute(Operation { function: FConvert, from: 32, to: 16 }, &[component])
                }
                _ => self.quantize(packing, component),
            };
            let field = self.word_by(ShiftLeftLogical, field, shift);
            word = self.word(BitwiseOr, &[word, field]);
        }
        word
    }

    fn quantize(&mut self, packing: Packing, component: Value) -> Value {
        let (least, scale) = packing.range();
        let raised = self.word_by(NMax, component, least.to_bits());
        let clamped = self.word_by(NMin, raised, 1f32.to_bits());
        let scaled = self.word_by(FMul, clamped, scale.to_bits());
        let rounded = self.word(RoundEven, &[scaled]);
        let integer = self.word(ConvertFToS, &[rounded]);
        self.word_by(BitwiseAnd, integer, (1 << packing.bits()) - 1)
    }

    pub(super) fn unpack(&mut self, packing: Packing, word: Value) -> Vec<Value> {
        let bits = u32::from(packing.bits());
        let is_signed = matches!(packing, Packing::Snorm(_));
        let down = if is_signed { ShiftRightArithmetic } else { ShiftRightLogical };
        let component = |at| {
            let top = self.word_by(ShiftLeftLogical, word, 32 - bits * (at + 1));
            let field = self.word_by(down, top, 32 - bits);
            if let Packing::Half = packing {
                return self.compute(Operation { function: FConvert, from: 16, to: 32 }, &[field]);
            }
            let (least, scale) = packing.range();
            let whole = self.word(ConvertSToF, &[field]);
            let scaled = self.word_by(FDiv, whole, scale.to_bits());
            if is_signed { self.word_by(NMax, scaled, least.to_bits()) } else { scaled }
        };
        (0..32 / bits).map(component).collect()
    }
}

impl Packing {
    fn bits(self) -> u8 {
        match self {
            Packing::Unorm(bits) | Packing::Snorm(bits) => bits,
            Packing::Half => 16,
        }
    }

    /// The least value, and the integer that stands for 1.
    fn range(self) -> (f32, f32) {
        match self {
            Packing::Snorm(bits) => (-1.0, ((1 << (bits - 1)) - 1) as f32),
            _ => (0.0, ((1 << self.bits()) - 1) as f32),
        }
    }
}
