//! Subgroup and quad operations, as a few collectives and arithmetic around them.

use super::Lowering;
use crate::backends::host::code::{Collective, Input, Kind, NOTHING, Value, ZERO};
use crate::backends::host::mask::below;
use clsl_ir::Op::{self, *};
use clsl_ir::{Combiner, Id, Instruction, Operation, Scope};

impl Lowering<'_> {
    pub(super) fn subgroup(&mut self, instruction: &Instruction) -> Vec<Value> {
        let Some(&first) = instruction.operands.first() else {
            return vec![self.collective(Collective::Elect, 1, &[])];
        };
        let (op, bits, value) = (instruction.op, self.bits(first), self.scalar(first));
        vec![match op {
            All => self.vote(And, value),
            Any => self.vote(Or, value),
            AllEqual => self.all_equal(first),
            Ballot => {
                let [low, high] = self.collective(Collective::Ballot, 64, &[value]);
                return vec![[low, ZERO], [high, ZERO], NOTHING, NOTHING];
            }
            BallotCount | BallotCountBelow => self.ballot_count(first, op == BallotCountBelow),
            BallotHighest => self.ballot_highest(first),
            BroadcastFirst => self.collective(Collective::First, bits, &[value]),
            Reduce(combiner) => self.scan(Collective::Reduce, combiner, first),
            InclusiveScan(combiner) => self.scan(Collective::Inclusive, combiner, first),
            ExclusiveScan(combiner) => self.scan(Collective::Exclusive, combiner, first),
            _ => {
                let named = self.scalar(instruction.operands[1]);
                let lane = self.source_lane(op, named);
                let uniform = if matches!(op, Broadcast | QuadBroadcast) { named } else { NOTHING };
                self.collective(Collective::Shuffle, bits, &[value, lane, uniform])
            }
        }]
    }

    fn collective(&mut self, collective: Collective, bits: u8, operands: &[Value]) -> Value {
        self.emit(Kind::Converge(Scope::Subgroup), NOTHING, &[]);
        self.produce(Kind::Subgroup(collective), bits, operands)
    }

    fn vote(&mut self, op: Op, test: Value) -> Value {
        self.collective(Collective::Reduce(Operation { op, from: 1, to: 1 }), 1, &[test])
    }

    fn all_equal(&mut self, id: Id) -> Value {
        let (ty, value) = (self.function.ty(id), self.scalar(id));
        let first = self.collective(Collective::First, ty.bits, &[value]);
        let op = if ty.kind == clsl_ir::Kind::Float { FEqual } else { IEqual };
        let is_equal = self.compute(Operation { op, from: ty.bits, to: 1 }, &[value, first]);
        self.vote(And, is_equal)
    }

    fn ballot_count(&mut self, ballot: Id, is_of_lower_lanes: bool) -> Value {
        let whole = self.constant(below(self.code.subgroup_size as usize));
        let mut count = NOTHING;
        for (word, bits) in (0..self.code.subgroup_size.div_ceil(32)).zip(self.parts(ballot)) {
            let counted = match is_of_lower_lanes {
                true => self.input(Input::LanesBelow { word }),
                false => [whole[word as usize], ZERO],
            };
            let bits = self.word(And, &[bits, counted]);
            let ones = self.word(BitCount, &[bits]);
            count = self.word(IAdd, &[count, ones]);
        }
        count
    }

    fn ballot_highest(&mut self, ballot: Id) -> Value {
        let words = self.parts(ballot);
        let [low, high] = [words[0], words[1]].map(|word| self.word(HighestBit, &[word]));
        // An empty word gives all ones, which stay so, and are the least when read as signed.
        let high = self.word_by(Or, high, 32);
        self.word(SMax, &[low, high])
    }

    /// The lane that each lane reads, for an operation that moves values.
    fn source_lane(&mut self, op: Op, named: Value) -> Value {
        let step = match op {
            Broadcast | Shuffle => return named,
            ShuffleXor | QuadSwap => Xor,
            ShuffleUp => ISub,
            _ => IAdd,
        };
        let mut lane = self.given(Lane);
        // A distance is held to the subgroup's size so that it cannot wrap round to a real lane.
        let mut distance = self.word_by(UMin, named, self.code.subgroup_size);
        if op == QuadSwap {
            distance = self.word_by(IAdd, distance, 1);
        } else if op == QuadBroadcast {
            lane = self.word_by(And, lane, !3);
        }
        self.word(step, &[lane, distance])
    }

    fn scan(&mut self, kind: fn(Operation) -> Collective, combiner: Combiner, id: Id) -> Value {
        let (bits, value) = (self.bits(id), self.scalar(id));
        let identity = self.constant(combiner.identity(bits));
        let operation = Operation { op: combiner.into(), from: bits, to: bits };
        self.collective(kind(operation), bits, &[value, identity])
    }
}
