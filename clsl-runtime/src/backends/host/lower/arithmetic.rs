//! Instructions on values, rewritten where that brings them to a vector loop.

use super::Lowering;
use crate::backends::host::code::{Kind, NOTHING, Value, ZERO};
use crate::backends::host::simd::{vector_loop, wide_loop};
use clsl_ir::Op::{self, *};
use clsl_ir::{Instruction, Operation, Packing, truncate};

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction) -> Vec<Value> {
        let (op, operands) = (instruction.op, &instruction.operands);
        let (from, to) =
            (self.bits(operands[0]), instruction.result.map_or(32, |id| self.bits(id)));
        match (op, &self.parts(operands[0])[..]) {
            (Bitcast, &[word]) if (from, to) == (32, 16) => {
                vec![self.word_by(And, word, 0xFFFF), self.word_by(UShiftRight, word, 16)]
            }
            (Bitcast, &[low, high]) if (from, to) == (16, 32) => {
                let high = self.word_by(ShiftLeft, high, 16);
                vec![self.word(Or, &[low, high])]
            }
            (Bitcast, &[[low, high]]) if from > to => vec![[low, ZERO], [high, ZERO]],
            (Bitcast, &[[low, _], [high, _]]) if from < to => vec![[low, high]],
            (Bitcast, parts) => parts.to_vec(),
            (Extract(index), parts) => vec![parts[index as usize]],
            (Construct, _) => self.scalars(operands),
            (Pack(packing), parts) => vec![self.pack(packing, parts)],
            (Unpack(packing), parts) => self.unpack(packing, parts[0]),
            _ => {
                let operands = self.scalars(operands);
                vec![self.compute(Operation { op, from, to }, &operands)]
            }
        }
    }

    pub(super) fn at_width(&mut self, bits: u8, op: Op, operands: &[Value]) -> Value {
        self.compute(Operation { op, from: bits, to: bits }, operands)
    }

    /// A function of words that gives a word.
    pub(super) fn word(&mut self, op: Op, operands: &[Value]) -> Value {
        self.at_width(32, op, operands)
    }

    /// A function of a word and a constant.
    pub(super) fn word_by(&mut self, op: Op, word: Value, constant: u32) -> Value {
        let constant = self.constant(constant);
        self.word(op, &[word, constant])
    }

    pub(super) fn compute(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(NOTHING));
        if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|operand| self.known(operand))
            && let Some(bits) = operation.fold([a, b, c])
        {
            return self.constant(bits);
        }
        if let Some(value) = self.shortcut(operation, [a, b, c]) {
            return value;
        }
        if let Some(value) = self.by_words(operation, [a, b, c]) {
            return value;
        }
        if let Some(value) = self.by_floats(operation, operands) {
            return value;
        }
        let vector = vector_loop(self.isa, operation)
            .map(|vector_loop| Kind::Vector(operation, vector_loop));
        let wide = wide_loop(operation).map(|vector_loop| Kind::Wide(operation, vector_loop));
        self.produce(vector.or(wide).unwrap_or(Kind::Scalar(operation)), operation.to, operands)
    }

    /// What an operation comes to where one operand is a constant.
    fn shortcut(&mut self, operation: Operation, [a, b, c]: [Value; 3]) -> Option<Value> {
        let bits = operation.to;
        let ones = truncate(u64::MAX, bits);
        Some(match (operation.op, self.known(a), self.known(b)) {
            (Select, Some(test), _) => [c, b][usize::from(test != 0)],
            (IAdd | Or | Xor, Some(0), _) | (IMul, Some(1), _) => b,
            (IAdd | ISub | Or | Xor, _, Some(0)) | (IMul | UDiv, _, Some(1)) => a,
            (ShiftLeft | UShiftRight, _, Some(0)) => a,
            (And | IMul, Some(0), _) | (And | IMul, _, Some(0)) => NOTHING,
            (And, Some(mask), _) | (Or, _, Some(mask)) if mask == ones => b,
            (And, _, Some(mask)) | (Or, Some(mask), _) if mask == ones => a,
            (UDiv, _, Some(divisor)) if divisor.is_power_of_two() => {
                let count = self.constant(divisor.ilog2());
                self.at_width(bits, UShiftRight, &[a, count])
            }
            (URem, _, Some(divisor)) if divisor.is_power_of_two() => {
                let mask = self.constant(divisor - 1);
                self.at_width(bits, And, &[a, mask])
            }
            _ => return None,
        })
    }

    /// An operation in terms of others that have vector loops.
    fn by_words(&mut self, operation: Operation, [a, b, c]: [Value; 3]) -> Option<Value> {
        let Operation { op, from, to } = operation;
        let ones = truncate(u64::MAX, to);
        let half = |value: Value, word: usize| [value[word], ZERO];
        Some(match op {
            Not => {
                let ones = self.constant(ones);
                self.at_width(to, Xor, &[a, ones])
            }
            SignExtend(bits) => {
                let top = self.word_by(ShiftLeft, a, 32 - bits);
                self.word_by(SShiftRight, top, 32 - bits)
            }
            INeg => self.at_width(to, ISub, &[NOTHING, a]),
            Select if to == 64 => [0, 1].map(|word| {
                self.compute(Operation { to: 32, ..operation }, &[a, half(b, word), half(c, word)])
                    [0]
            }),
            And | Or | Xor if to == 64 => {
                [0, 1].map(|word| self.word(op, &[half(a, word), half(b, word)])[0])
            }
            UResize if to > from => a,
            UResize | SResize if to < from => self.word_by(And, half(a, 0), ones as u32),
            SResize if from == 32 => [a[0], self.word_by(SShiftRight, a, 31)[0]],
            SResize if to == 16 => {
                let word = self.compute(Operation { to: 32, ..operation }, &[a]);
                self.word_by(And, word, ones as u32)
            }
            FNeg if to == 16 => self.word_by(Xor, a, 0x8000),
            FAbs if to == 16 => self.word_by(And, a, 0x7FFF),
            UToFloat if from < 32 && to == 32 => self.word(op, &[a]),
            _ => return None,
        })
    }

    /// An operation on halves that has no loop of its own, as the one on floats.
    fn by_floats(&mut self, operation: Operation, operands: &[Value]) -> Option<Value> {
        let Operation { op, from, to } = operation;
        let (takes_floats, gives_float) = match op {
            SToFloat | UToFloat => (false, true),
            FloatToS | FloatToU | IsNan | FEqual | FUnequal | FLess | FAtMost => (true, false),
            FDiv | FMin | FMax | Floor | Ceil | Trunc | RoundEven | Sqrt | InverseSqrt | Exp
            | Exp2 | Log | Log2 | Pow | Sin | Cos => (true, true),
            _ => return None,
        };
        let (takes_halves, gives_half) = (takes_floats && from == 16, gives_float && to == 16);
        if !(takes_halves || gives_half) {
            return None;
        }
        let convert = |from, to| Operation { op: FResize, from, to };
        let mut operands = operands.to_vec();
        for operand in operands.iter_mut().filter(|_| takes_halves) {
            *operand = self.compute(convert(16, 32), &[*operand]);
        }
        let (from, to) = (if takes_halves { 32 } else { from }, if gives_half { 32 } else { to });
        let result = self.compute(Operation { op, from, to }, &operands);
        Some(if gives_half { self.compute(convert(32, 16), &[result]) } else { result })
    }

    pub(super) fn pack(&mut self, packing: Packing, components: &[Value]) -> Value {
        let mut word = NOTHING;
        for (shift, &component) in (0..32).step_by(field_bits(packing) as usize).zip(components) {
            let field = match packing {
                Packing::Half2x16 => {
                    self.compute(Operation { op: FResize, from: 32, to: 16 }, &[component])
                }
                _ => self.quantize(packing, component),
            };
            let field = self.word_by(ShiftLeft, field, shift);
            word = self.word(Or, &[word, field]);
        }
        word
    }

    fn quantize(&mut self, packing: Packing, component: Value) -> Value {
        let (least, scale) = range(packing);
        let raised = self.word_by(FMax, component, least.to_bits());
        let clamped = self.word_by(FMin, raised, 1f32.to_bits());
        let scaled = self.word_by(FMul, clamped, scale.to_bits());
        let rounded = self.word(RoundEven, &[scaled]);
        let integer = self.word(FloatToS, &[rounded]);
        self.word_by(And, integer, (1 << field_bits(packing)) - 1)
    }

    pub(super) fn unpack(&mut self, packing: Packing, word: Value) -> Vec<Value> {
        let bits = field_bits(packing);
        let is_signed = range(packing).0 < 0.0;
        let down = if is_signed { SShiftRight } else { UShiftRight };
        let component = |at| {
            let top = self.word_by(ShiftLeft, word, 32 - bits * (at + 1));
            let field = self.word_by(down, top, 32 - bits);
            if let Packing::Half2x16 = packing {
                return self.compute(Operation { op: FResize, from: 16, to: 32 }, &[field]);
            }
            let (least, scale) = range(packing);
            let whole = self.word(SToFloat, &[field]);
            let scaled = self.word_by(FDiv, whole, scale.to_bits());
            if is_signed { self.word_by(FMax, scaled, least.to_bits()) } else { scaled }
        };
        (0..32 / bits).map(component).collect()
    }
}

fn field_bits(packing: Packing) -> u32 {
    32 / packing.width()
}

/// The least value, and the integer that stands for 1.
fn range(packing: Packing) -> (f32, f32) {
    let bits = field_bits(packing);
    match packing {
        Packing::Snorm4x8 | Packing::Snorm2x16 => (-1.0, ((1 << (bits - 1)) - 1) as f32),
        _ => (0.0, ((1 << bits) - 1) as f32),
    }
}
