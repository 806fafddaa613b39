//! Subgroup and quad operations, as a few collectives and arithmetic around them.

use super::{Lowering, Result};
use crate::host::code::{Collective, Input, Kind, NOTHING, Scope, Value, ZERO};
use crate::host::mask::below;
use crate::specialize::module::{Instruction, malformed};
use crate::specialize::operation::Function::{self, *};
use crate::specialize::operation::{Operation, float_bits, truncate};
use rspirv::spirv::{GroupOperation, Op};

impl Lowering<'_> {
    pub(super) fn subgroup(&mut self, instruction: Instruction) -> Result<bool> {
        let value = match (instruction.op, instruction.after(3)) {
            (Op::GroupNonUniformElect, []) => self.collective(Collective::Elect, 1, &[]),
            (op @ (Op::GroupNonUniformAll | Op::GroupNonUniformAny), &[test]) => {
                let function = if op == Op::GroupNonUniformAll { BitwiseAnd } else { BitwiseOr };
                let test = self.scalar(test)?;
                self.vote(function, test)
            }
            (Op::GroupNonUniformAllEqual, &[value]) => self.all_equal(value)?,
            (Op::GroupNonUniformBallot, &[test]) => {
                let test = self.scalar(test)?;
                let [low, high] = self.collective(Collective::Ballot, 64, &[test]);
                return self.define(instruction, vec![[low, ZERO], [high, ZERO], NOTHING, NOTHING]);
            }
            (Op::GroupNonUniformBallotBitCount, &[kind, ballot]) => {
                self.ballot_count(kind, ballot)?
            }
            (Op::GroupNonUniformBroadcastFirst, &[value]) => {
                let (bits, value) = (self.operand(value)?.shape.bits, self.scalar(value)?);
                self.collective(Collective::First, bits, &[value])
            }
            (op, &[first, second]) => match (combiner(op), self.source_lane(op, second)?) {
                (Some(function), _) => self.scan(function, first, second)?,
                (_, Some(lane)) => {
                    let (bits, value) = (self.operand(first)?.shape.bits, self.scalar(first)?);
                    let uniform = match op {
                        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast => {
                            self.scalar(second)?
                        }
                        _ => NOTHING,
                    };
                    self.collective(Collective::Shuffle, bits, &[value, lane, uniform])
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        self.define(instruction, vec![value])
    }

    pub(super) fn subgroup_lane(&mut self) -> Value {
        let index = self.input(Input::LocalIndex);
        self.word_by(UMod, index, self.code.subgroup_size)
    }

    fn collective(&mut self, collective: Collective, bits: u8, operands: &[Value]) -> Value {
        self.emit(Kind::Converge(Scope::Subgroup), NOTHING, &[]);
        self.produce(Kind::Subgroup(collective), bits, operands)
    }

    fn vote(&mut self, function: Function, test: Value) -> Value {
        self.collective(Collective::Reduce(Operation { function, from: 1, to: 1 }), 1, &[test])
    }

    fn all_equal(&mut self, value: u32) -> Result<Value> {
        let (shape, value) = (self.operand(value)?.shape, self.scalar(value)?);
        let first = self.collective(Collective::First, shape.bits, &[value]);
        let function = if shape.is_float { FOrdEqual } else { IEqual };
        let is_equal =
            self.compute(Operation { function, from: shape.bits, to: 1 }, &[value, first]);
        Ok(self.vote(BitwiseAnd, is_equal))
    }

    fn ballot_count(&mut self, kind: u32, ballot: u32) -> Result<Value> {
        let whole = self.constant(below(self.code.subgroup_size as usize));
        let mut count = NOTHING;
        for (word, bits) in (0..2).zip(self.parts::<4>(ballot)?) {
            let counted = match group_operation(kind)? {
                GroupOperation::InclusiveScan => self.input(Input::LanesBelow { word, beyond: 1 }),
                GroupOperation::ExclusiveScan => self.input(Input::LanesBelow { word, beyond: 0 }),
                _ => [whole[word as usize], ZERO],
            };
            if 32 * word < self.code.subgroup_size {
                let bits = self.word(BitwiseAnd, &[bits, counted]);
                let ones = self.word(BitCount, &[bits]);
                count = self.word(IAdd, &[count, ones]);
            }
        }
        Ok(count)
    }

    /// The lane that each lane reads, if `op` is one that moves values.
    fn source_lane(&mut self, op: Op, operand: u32) -> Result<Option<Value>> {
        let function = match op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => {
                return self.scalar(operand).map(Some);
            }
            Op::GroupNonUniformShuffleXor | Op::GroupNonUniformQuadSwap => BitwiseXor,
            Op::GroupNonUniformShuffleUp => ISub,
            Op::GroupNonUniformShuffleDown | Op::GroupNonUniformQuadBroadcast => IAdd,
            _ => return Ok(None),
        };
        let (mut lane, operand) = (self.subgroup_lane(), self.scalar(operand)?);
        // A distance is held to the subgroup's size so that it cannot wrap round to a real lane.
        let mut distance = self.word_by(UMin, operand, self.code.subgroup_size);
        if op == Op::GroupNonUniformQuadSwap {
            distance = self.word_by(IAdd, distance, 1);
        } else if op == Op::GroupNonUniformQuadBroadcast {
            lane = self.word_by(BitwiseAnd, lane, !3);
        }
        Ok(Some(self.word(function, &[lane, distance])))
    }

    fn scan(&mut self, function: Function, kind: u32, value: u32) -> Result<Value> {
        let (bits, value) = (self.operand(value)?.shape.bits, self.scalar(value)?);
        let operation = Operation { function, from: bits, to: bits };
        let collective = match group_operation(kind)? {
            GroupOperation::InclusiveScan => Collective::Inclusive(operation),
            GroupOperation::ExclusiveScan => Collective::Exclusive(operation),
            _ => Collective::Reduce(operation),
        };
        let identity = self.constant(identity(function, bits));
        Ok(self.collective(collective, bits, &[value, identity]))
    }
}

fn group_operation(number: u32) -> Result<GroupOperation> {
    use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
    match GroupOperation::from_u32(number) {
        Some(known @ (Reduce | InclusiveScan | ExclusiveScan)) => Ok(known),
        _ => Err(malformed(format_args!("it has the group operation {number}"))),
    }
}

fn combiner(op: Op) -> Option<Function> {
    Some(match op {
        Op::GroupNonUniformIAdd => IAdd,
        Op::GroupNonUniformFAdd => FAdd,
        Op::GroupNonUniformIMul => IMul,
        Op::GroupNonUniformFMul => FMul,
        Op::GroupNonUniformUMin => UMin,
        Op::GroupNonUniformSMin => SMin,
        Op::GroupNonUniformFMin => NMin,
        Op::GroupNonUniformUMax => UMax,
        Op::GroupNonUniformSMax => SMax,
        Op::GroupNonUniformFMax => NMax,
        Op::GroupNonUniformBitwiseAnd => BitwiseAnd,
        Op::GroupNonUniformBitwiseOr => BitwiseOr,
        Op::GroupNonUniformBitwiseXor => BitwiseXor,
        _ => return None,
    })
}

fn identity(function: Function, bits: u8) -> u64 {
    let ones = truncate(u64::MAX, bits);
    match function {
        IMul => 1,
        FMul => float_bits(1.0, bits),
        UMin | BitwiseAnd => ones,
        SMin => ones >> 1,
        SMax => ones ^ ones >> 1,
        NMin => float_bits(f64::INFINITY, bits),
        NMax => float_bits(f64::NEG_INFINITY, bits),
        _ => 0,
    }
}
