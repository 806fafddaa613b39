//! Subgroup and quad operations.

use super::geometry::combine;
use super::invocation::{id, wait};
use super::{Behaviour, COMPUTE, Derivative, Effect, Gives, Needs, behaviour};
use clsl_ir::Op::{self, ExclusiveScan, InclusiveScan, Reduce};
use clsl_ir::Scalar::{self, Bool, Uint};
use clsl_ir::{Builder, Combiner, Num, Scope, Ty, by_type};

const SHARES: Behaviour =
    behaviour(COMPUTE, Effect::Cooperates, Needs::Subgroup, Gives::Collective);
const MOVES: Behaviour = behaviour(COMPUTE, Effect::Cooperates, Needs::Subgroup, Gives::Varying);
const COUNTS: Behaviour = behaviour(COMPUTE, Effect::Cooperates, Needs::Nothing, Gives::Operands);

/// The combiner for floats, signed and unsigned integers.
type Family = [Combiner; 3];
const ADD: Family = [Combiner::FAdd, Combiner::IAdd, Combiner::IAdd];
const MUL: Family = [Combiner::FMul, Combiner::IMul, Combiner::IMul];
const MIN: Family = [Combiner::FMin, Combiner::SMin, Combiner::UMin];
const MAX: Family = [Combiner::FMax, Combiner::SMax, Combiner::UMax];
const AND: Family = [Combiner::And; 3];
const OR: Family = [Combiner::Or; 3];
const XOR: Family = [Combiner::Xor; 3];

/// Of lanes that tie, the lowest wins.
const TO_THE_WINNER: Derivative = Derivative::Across(
    "(select (= lane (subgroup-min (select (= a y) lane 128))) (subgroup-add g) 0)",
);
/// The product of the other lanes, with no division by a zero.
const BY_THE_OTHERS: Derivative = Derivative::Across(
    "(let ((zeros (like (= a 0))) (rest (select (= a 0) 1 a)))
       (select (= (subgroup-add zeros) zeros) (%scaled (subgroup-add g) (/ (subgroup-mul rest) rest)) 0))",
);

primitives! {
    "SUBGROUP-SIZE" "" "The device's subgroup size."
        Fixed, UINT [] -> [One], id(Gives::Operands), Whole(|l, _| vec![l.b.input(Op::SubgroupSize)]);
    "NUM-SUBGROUPS" "" "How many subgroups a workgroup has."
        Fixed, UINT [] -> [One], id(Gives::Operands), Whole(|l, _| vec![l.b.input(Op::SubgroupCount)]);
    "SUBGROUP-ID" "" "This subgroup's place in its workgroup."
        Fixed, UINT [] -> [One], id(Gives::PerSubgroup), Whole(|l, _| vec![l.b.input(Op::SubgroupId)]);
    "SUBGROUP-INVOCATION-ID" "" "This invocation's lane in its subgroup."
        Fixed, UINT [] -> [One], id(Gives::Varying), Whole(|l, _| vec![l.b.input(Op::Lane)]);
    "SUBGROUP-BARRIER" "" "`barrier` for one subgroup."
        Fixed, ANY [] -> [], MOVES, Whole(|l, _| wait(l, Scope::Subgroup));
    "SUBGROUP-ELECT" "" "True in the lowest active lane alone."
        Fixed, BOOL [] -> [One], MOVES, Each(|b, x, to| across(b, Op::Elect, to, x));
    "SUBGROUP-ALL" "test" "Whether it holds in every lane."
        Fixed, BOOL [One] -> [One], SHARES, Each(|b, x, to| across(b, Op::All, to, x));
    "SUBGROUP-ANY" "test" "Whether it holds in some lane."
        Fixed, BOOL [One] -> [One], SHARES, Each(|b, x, to| across(b, Op::Any, to, x));
    "SUBGROUP-ALL-EQUAL" "x" "Whether every lane has the same value."
        Fixed, ANY [Alike] -> [Exactly(Bool, 1)], SHARES, Whole(|l, x| all_equal(l.b, &x[0].parts));
    "SUBGROUP-BALLOT" "test" "A `:uvec4` with a bit set for each lane where it holds."
        Fixed, BOOL [One] -> [Exactly(Uint, 4)], SHARES, Whole(|l, x| ballot(l.b, x[0].parts[0]));
    "SUBGROUP-BALLOT-COUNT" "ballot" "How many lanes' bits are set."
        Fixed, UINT [Wide(4)] -> [One], COUNTS, Whole(|l, x| count(l.b, &x[0].parts, Op::BallotCount));
    "SUBGROUP-BALLOT-EXCLUSIVE-COUNT" "ballot" "How many lower lanes' bits are set."
        Fixed, UINT [Wide(4)] -> [One], Behaviour { gives: Gives::Varying, ..COUNTS }, Whole(|l, x| count(l.b, &x[0].parts, Op::BallotCountBelow));
    "SUBGROUP-BROADCAST" "x lane" "The value in that lane, which every lane must name alike."
        Deep, ANY [Broad, OneOf(Class::INTEGERS)] -> [Broad], Behaviour { needs: Needs::SubgroupAndLane, ..SHARES }, Each(|b, x, _| fetch(b, Op::Broadcast, x)),
        Across("(select (= lane (uint b)) (subgroup-add g) 0)");
    "SUBGROUP-BROADCAST-FIRST" "x" "The value in the lowest active lane."
        Deep, ANY [Broad] -> [Broad], SHARES, Each(|b, x, to| across(b, Op::BroadcastFirst, to, x)),
        Across("(select (subgroup-elect) (subgroup-add g) 0)");
    "SUBGROUP-SHUFFLE" "x lane" "The value in that lane; unspecified if the lane is absent. Shuffles, broadcasts and swaps move structs too."
        Deep, ANY [Broad, OneOf(Class::INTEGERS)] -> [Broad], MOVES, Each(|b, x, _| fetch(b, Op::Shuffle, x)),
        Moves("(uint b)", "(logand (- (* 2 lane) (uint b)) (1- (subgroup-size)))");
    "SUBGROUP-SHUFFLE-XOR" "x mask" "The value in the lane whose id is this one's with the mask's bits flipped."
        Deep, ANY [Broad, OneOf(Class::INTEGERS)] -> [Broad], MOVES, Each(|b, x, _| fetch(b, Op::ShuffleXor, x)),
        Moves("(logxor lane (uint b))", "(logxor lane (uint b))");
    "SUBGROUP-SHUFFLE-UP" "x distance" "The value that many lanes below."
        Deep, ANY [Broad, OneOf(Class::INTEGERS)] -> [Broad], MOVES, Each(|b, x, _| fetch(b, Op::ShuffleUp, x)),
        Moves("(- lane (uint b))", "(+ lane (uint b))");
    "SUBGROUP-SHUFFLE-DOWN" "x distance" "The value that many lanes above."
        Deep, ANY [Broad, OneOf(Class::INTEGERS)] -> [Broad], MOVES, Each(|b, x, _| fetch(b, Op::ShuffleDown, x)),
        Moves("(+ lane (uint b))", "(- lane (uint b))");
    "SUBGROUP-ADD" "number" "The sum over the lanes." Fixed, NUMBERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, ADD, Reduce, x)), Across("(subgroup-add g)");
    "SUBGROUP-MUL" "number" "The product over the lanes." Fixed, NUMBERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, MUL, Reduce, x)), BY_THE_OTHERS;
    "SUBGROUP-MIN" "number" "The least over the lanes." Fixed, NUMBERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, MIN, Reduce, x)), TO_THE_WINNER;
    "SUBGROUP-MAX" "number" "The greatest over the lanes." Fixed, NUMBERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, MAX, Reduce, x)), TO_THE_WINNER;
    "SUBGROUP-LOGAND" "integer" "`logand` over the lanes." Fixed, INTEGERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, AND, Reduce, x));
    "SUBGROUP-LOGIOR" "integer" "`logior` over the lanes." Fixed, INTEGERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, OR, Reduce, x));
    "SUBGROUP-LOGXOR" "integer" "`logxor` over the lanes." Fixed, INTEGERS [Broad] -> [Broad], SHARES, Each(|b, x, _| gather(b, XOR, Reduce, x));
    "SUBGROUP-INCLUSIVE-ADD" "number" "The sum over this lane and the lower ones." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, ADD, InclusiveScan, x)),
        Across("(- (subgroup-add g) (subgroup-exclusive-add g))");
    "SUBGROUP-INCLUSIVE-MUL" "number" "Their product." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, MUL, InclusiveScan, x)),
        ToEachLane("(select (>= lane l) (%scaled g (subgroup-inclusive-mul (select (= lane l) 1 a))) 0)");
    "SUBGROUP-INCLUSIVE-MIN" "number" "Their least." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, MIN, InclusiveScan, x)),
        ToEachLane("(select (%and (>= lane l) (= y (subgroup-min (select (%and (= lane l) (< a (subgroup-exclusive-min a))) a infinity)))) g 0)");
    "SUBGROUP-INCLUSIVE-MAX" "number" "Their greatest." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, MAX, InclusiveScan, x)),
        ToEachLane("(select (%and (>= lane l) (= y (subgroup-max (select (%and (= lane l) (> a (subgroup-exclusive-max a))) a (- infinity))))) g 0)");
    "SUBGROUP-INCLUSIVE-LOGAND" "integer" "Their `logand`." Fixed, INTEGERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, AND, InclusiveScan, x));
    "SUBGROUP-INCLUSIVE-LOGIOR" "integer" "Their `logior`." Fixed, INTEGERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, OR, InclusiveScan, x));
    "SUBGROUP-INCLUSIVE-LOGXOR" "integer" "Their `logxor`." Fixed, INTEGERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, XOR, InclusiveScan, x));
    "SUBGROUP-EXCLUSIVE-ADD" "number" "The sum over the lower lanes; in the lowest, the identity." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, ADD, ExclusiveScan, x)),
        Across("(- (subgroup-add g) (subgroup-inclusive-add g))");
    "SUBGROUP-EXCLUSIVE-MUL" "number" "Their product." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, MUL, ExclusiveScan, x)),
        ToEachLane("(select (> lane l) (%scaled g (subgroup-exclusive-mul (select (= lane l) 1 a))) 0)");
    "SUBGROUP-EXCLUSIVE-MIN" "number" "Their least." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, MIN, ExclusiveScan, x)),
        ToEachLane("(select (%and (> lane l) (= y (subgroup-min (select (%and (= lane l) (< a (subgroup-exclusive-min a))) a infinity)))) g 0)");
    "SUBGROUP-EXCLUSIVE-MAX" "number" "Their greatest." Fixed, NUMBERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, MAX, ExclusiveScan, x)),
        ToEachLane("(select (%and (> lane l) (= y (subgroup-max (select (%and (= lane l) (> a (subgroup-exclusive-max a))) a (- infinity))))) g 0)");
    "SUBGROUP-EXCLUSIVE-LOGAND" "integer" "Their `logand`." Fixed, INTEGERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, AND, ExclusiveScan, x));
    "SUBGROUP-EXCLUSIVE-LOGIOR" "integer" "Their `logior`." Fixed, INTEGERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, OR, ExclusiveScan, x));
    "SUBGROUP-EXCLUSIVE-LOGXOR" "integer" "Their `logxor`." Fixed, INTEGERS [Broad] -> [Broad], MOVES, Each(|b, x, _| gather(b, XOR, ExclusiveScan, x));
    "QUAD-BROADCAST" "x lane" "The value in that lane, modulo 4, of this group of four. Every lane must name it alike."
        Deep, ANY [Broad, OneOf(Class::INTEGERS)] -> [Broad], Behaviour { needs: Needs::SubgroupAndLane, ..MOVES }, Each(|b, x, _| quad_broadcast(b, x)),
        Moves("(logior (logand lane 252) (logand (uint b) 3))", "lane");
    "QUAD-SWAP-X" "x" "The value in the lane beside this one: 0 with 1, 2 with 3." Deep, ANY [Broad] -> [Broad], MOVES, Each(|b, x, _| quad_swap(b, x[0], 0)),
        Moves("(logxor lane 1)", "(logxor lane 1)");
    "QUAD-SWAP-Y" "x" "0 with 2, 1 with 3." Deep, ANY [Broad] -> [Broad], MOVES, Each(|b, x, _| quad_swap(b, x[0], 1)),
        Moves("(logxor lane 2)", "(logxor lane 2)");
    "QUAD-SWAP-DIAGONAL" "x" "0 with 3, 1 with 2." Deep, ANY [Broad] -> [Broad], MOVES, Each(|b, x, _| quad_swap(b, x[0], 2)),
        Moves("(logxor lane 3)", "(logxor lane 3)");
}

fn across(b: &mut Builder, op: Op, scalar: Scalar, values: &[Num]) -> Num {
    let operands = Vec::from_iter(values.iter().map(|value| value.id));
    Num { id: b.query(op, scalar.into(), None, &operands), scalar }
}

fn fetch(b: &mut Builder, op: Op, operands: &[Num]) -> Num {
    let (value, lane) = (operands[0], b.resize(operands[1], Uint));
    if value.scalar != Scalar::Double {
        return across(b, op, value.scalar, &[value, lane]);
    }
    // Lavapipe 22 crashes while it compiles a shuffle of doubles.
    let words = b.words_of(value);
    let words: Vec<Num> = words.iter().map(|word| across(b, op, Uint, &[*word, lane])).collect();
    b.join_words(&words, value.scalar)
}

fn quad_broadcast(b: &mut Builder, operands: &[Num]) -> Num {
    let lane = b.with(Builder::and, operands[1], 3);
    fetch(b, Op::QuadBroadcast, &[operands[0], lane])
}

fn quad_swap(b: &mut Builder, x: Num, direction: u32) -> Num {
    let direction = b.uint(direction);
    fetch(b, Op::QuadSwap, &[x, direction])
}

fn gather(b: &mut Builder, family: Family, op: fn(Combiner) -> Op, operands: &[Num]) -> Num {
    let scalar = operands[0].scalar;
    across(b, op(by_type(scalar, family)), scalar, operands)
}

fn all_equal(b: &mut Builder, parts: &[Num]) -> Vec<Num> {
    let each: Vec<Num> = parts.iter().map(|part| across(b, Op::AllEqual, Bool, &[*part])).collect();
    vec![combine(b, &each, Builder::and)]
}

fn ballot(b: &mut Builder, test: Num) -> Vec<Num> {
    let ballot = b.query(Op::Ballot, Ty::WORD.with_width(4), None, &[test.id]);
    b.unpack(ballot, Uint)
}

fn count(b: &mut Builder, parts: &[Num], op: Op) -> Vec<Num> {
    let ballot = b.pack(parts, Ty::WORD);
    vec![Num::word(b.query(op, Ty::WORD, None, &[ballot]))]
}
