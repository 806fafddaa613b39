//! Fragments, which are SPIR-V's cooperative matrices of a subgroup.

use super::globals::TypeKey;
use super::{Writer, put};
use crate::code::{Combiner, Id, Instruction, Kind, Op, Scope, Ty};
use crate::interface::{MatrixUnit, Scalar};
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{
    Capability, CooperativeMatrixLayout as Layout, CooperativeMatrixOperands as Signs,
    CooperativeMatrixReduce, CooperativeMatrixUse as Use, FPEncoding, MemoryAccess, Op as Core,
    StorageClass, Word,
};

/// A function that an instruction calls for each element.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callback {
    Combine(Combiner),
    /// Of a row, a column, an element and a word: the word plus the element's index.
    Index,
}

const SUMS: Ty = Ty::matrix(Kind::Sums);

impl Writer<'_> {
    fn unit(&self) -> MatrixUnit {
        self.program.matrix_unit.expect("a program with fragments has a unit")
    }

    fn carrier(&self) -> Ty {
        self.unit().factor.widened().into()
    }

    pub(super) fn fragment_type(&mut self, kind: Kind) -> Word {
        let MatrixUnit { factor, shape: [rows, columns], depth, .. } = self.unit();
        let element = match factor {
            _ if kind == Kind::Sums => self.value_type(self.carrier()),
            Scalar::Bfloat16 => self.type_of(TypeKey::Bfloat),
            _ => self.value_type(factor.into()),
        };
        let numbers = match kind {
            Kind::Left => [rows, depth, Use::MatrixAKHR as u32],
            Kind::Right => [depth, columns, Use::MatrixBKHR as u32],
            _ => [rows, columns, Use::MatrixAccumulatorKHR as u32],
        };
        let mut operands = vec![IdRef(element), IdRef(self.scope(Scope::Subgroup))];
        operands.extend(numbers.map(|number| IdRef(self.word(number))));
        self.global(Core::TypeCooperativeMatrixKHR, None, operands)
    }

    pub(super) fn bfloat_type(&mut self) -> Word {
        self.require(Capability::BFloat16TypeKHR, "SPV_KHR_bfloat16");
        self.require(Capability::BFloat16CooperativeMatrixKHR, "SPV_KHR_bfloat16");
        let encoding = Operand::FPEncoding(FPEncoding::BFloat16KHR);
        self.global(Core::TypeFloat, None, vec![LiteralBit32(16), encoding])
    }

    /// As [`translate`](Self::translate), if `instruction` is on fragments.
    pub(super) fn on_fragments(
        &mut self,
        instruction: &Instruction,
        ty: Ty,
        operands: &mut Vec<Word>,
    ) -> Option<Core> {
        const SECOND: &str = "SPV_NV_cooperative_matrix2";
        let is_float = self.program.matrix_unit?.factor.is_float();
        Some(match instruction.op {
            Op::FragmentLoad(axis) | Op::FragmentStore(axis) => {
                let layout = if axis == 1 { Layout::RowMajorKHR } else { Layout::ColumnMajorKHR };
                operands.insert(operands.len() - 1, self.word(layout as u32));
                operands.push(MemoryAccess::NON_PRIVATE_POINTER.bits());
                match instruction.result {
                    Some(_) => Core::CooperativeMatrixLoadKHR,
                    None => Core::CooperativeMatrixStoreKHR,
                }
            }
            Op::FragmentMultiply => {
                let signed = Signs::all() - Signs::SATURATING_ACCUMULATION_KHR;
                operands.extend((!is_float).then_some(signed.bits()));
                Core::CooperativeMatrixMulAddKHR
            }
            Op::FragmentConvert => {
                if ty.kind == Kind::Left {
                    self.require(Capability::CooperativeMatrixConversionsNV, SECOND);
                }
                if is_float { Core::FConvert } else { Core::SConvert }
            }
            Op::FragmentReduce(combiner, axis) => {
                self.require(Capability::CooperativeMatrixReductionsNV, SECOND);
                let lines = if axis == 1 {
                    CooperativeMatrixReduce::ROW
                } else {
                    CooperativeMatrixReduce::COLUMN
                };
                operands.extend([lines.bits(), self.callback(Callback::Combine(combiner))]);
                Core::CooperativeMatrixReduceNV
            }
            Op::FragmentIndices => {
                self.require(Capability::CooperativeMatrixPerElementOperationsNV, SECOND);
                let (sums, carrier, zero) =
                    (self.value_type(SUMS), self.value_type(self.carrier()), self.word(0));
                let zero =
                    if is_float { self.compute(Core::Bitcast, carrier, &[zero]) } else { zero };
                let zeros = self.compute(Core::CompositeConstruct, sums, &[zero]);
                operands.splice(..0, [zeros, self.callback(Callback::Index)]);
                Core::CooperativeMatrixPerElementOpNV
            }
            Op::FragmentLength => {
                operands.push(self.value_type(SUMS));
                Core::CooperativeMatrixLengthKHR
            }
            Op::FragmentGet | Op::FragmentSet => {
                let element = self.value_type(self.carrier());
                let pointer = self.type_of(TypeKey::Pointer(StorageClass::Function, element));
                let place = self.compute(Core::AccessChain, pointer, &operands[..2]);
                operands.splice(..2, [place]);
                if instruction.result.is_some() { Core::Load } else { Core::Store }
            }
            _ => return None,
        })
    }

    /// The id of the function, which is written the first time.
    fn callback(&mut self, callback: Callback) -> Word {
        if let Some(id) = self.callbacks.get(&callback) {
            return *id;
        }
        let (carrier, word) = (self.value_type(self.carrier()), self.value_type(Ty::WORD));
        let types = if callback == Callback::Index {
            vec![word, word, carrier, word]
        } else {
            vec![carrier; 2]
        };
        let signature = match self.types.get(&TypeKey::Callback(types.len())) {
            Some(id) => *id,
            None => self.global(
                Core::TypeFunction,
                None,
                [carrier].iter().chain(&types).copied().map(IdRef).collect(),
            ),
        };
        self.types.insert(TypeKey::Callback(types.len()), signature);
        let main = std::mem::take(&mut self.code);
        let id = self.compute(Core::Function, carrier, &[0, signature]);
        let parameters =
            Vec::from_iter(types.iter().map(|ty| self.compute(Core::FunctionParameter, *ty, &[])));
        put(&mut self.code, Core::Label, &[self.module.id()], &[]);
        let result = match callback {
            Callback::Combine(combiner) => {
                let (mut operands, it) =
                    (parameters, Instruction::new(combiner.into(), None::<Id>, None, Vec::new()));
                let op = self.translate(&it, self.carrier(), &mut operands);
                self.compute(op, carrier, &operands)
            }
            Callback::Index => {
                let columns = self.word(self.unit().shape[1]);
                let before = self.compute(Core::IMul, word, &[parameters[0], columns]);
                let index = self.compute(Core::IAdd, word, &[before, parameters[1]]);
                let marked = self.compute(Core::BitwiseOr, word, &[index, parameters[3]]);
                if carrier == word {
                    marked
                } else {
                    self.compute(Core::Bitcast, carrier, &[marked])
                }
            }
        };
        self.put(Core::ReturnValue, &[result]);
        self.put(Core::FunctionEnd, &[]);
        let words = std::mem::replace(&mut self.code, main);
        self.functions.extend(words);
        self.callbacks.insert(callback, id);
        id
    }
}
