//! Makes the subgroup operations that WGSL or naga lacks out of ballots and shuffles.
//!
//! They scan only sums and products, move neither bools nor 64 bits, count no ballot, and want a
//! constant or uniform lane for all but the plain shuffle.

use crate::build::{Build, Builder, Edit, Num};
use crate::code::*;
use crate::interface::Scalar;

/// No subgroup has more lanes, and WGSL refuses a constant lane from here on.
const MOST_LANES: u64 = 128;

pub fn run(function: &mut Function) {
    function.edit(&mut |b, instruction| {
        let (op, operands) = (instruction.op, &instruction.operands[..]);
        Edit::Replace(match op {
            Op::Elect => {
                let lane = b.given(Op::Lane);
                let first = fetch(b, Op::BroadcastFirst, lane.id, None);
                b.equal(lane, Num::word(first)).id
            }
            Op::AllEqual => {
                let first = fetch(b, Op::BroadcastFirst, operands[0], None);
                let is_float = b.ty(first).kind == Kind::Float;
                let equal = if is_float { Op::FEqual } else { Op::IEqual };
                let is_same = b.pure(equal, Ty::BOOL, &[operands[0], first]);
                b.query(Op::All, Ty::BOOL, None, &[is_same])
            }
            Op::BallotCount | Op::BallotCountBelow => {
                let limit =
                    b.given(if op == Op::BallotCount { Op::SubgroupSize } else { Op::Lane });
                let mut sum = b.uint(0);
                for word in bits_below(b, operands[0], limit) {
                    let count = b.apply(Op::BitCount, &[word]);
                    sum = b.add(sum, count);
                }
                sum.id
            }
            Op::BallotHighest => {
                let size = b.given(Op::SubgroupSize);
                highest_below(b, operands[0], size).id
            }
            Op::BroadcastFirst => fetch(b, op, operands[0], None),
            Op::Shuffle | Op::QuadSwap => fetch(b, op, operands[0], Some(operands[1])),
            Op::Broadcast
            | Op::QuadBroadcast
            | Op::ShuffleXor
            | Op::ShuffleUp
            | Op::ShuffleDown => fetch_by_lane(b, op, operands[0], Num::word(operands[1])),
            Op::Reduce(by) | Op::InclusiveScan(by) | Op::ExclusiveScan(by) => {
                let ty = b.ty(operands[0]);
                let scans =
                    matches!(by, Combiner::IAdd | Combiner::IMul | Combiner::FAdd | Combiner::FMul);
                if ty.bits < 64 && (scans || matches!(op, Op::Reduce(_))) {
                    return Edit::Keep;
                }
                gather(b, op, by, operands[0])
            }
            _ => return Edit::Keep,
        })
    });
}

fn number(b: &Builder, id: Id) -> Num {
    let is_alike = |scalar: &Scalar| Ty::from(*scalar) == b.ty(id) && !scalar.is_signed();
    Num { id, scalar: Scalar::ALL.into_iter().find(is_alike).unwrap_or(Scalar::Uint) }
}

/// Another lane's `value`, moved as words unless it is a 32-bit number already.
fn fetch(b: &mut Builder, op: Op, value: Id, lane: Option<Id>) -> Id {
    let moved = |b: &mut Builder, id: Id| {
        b.query(op, b.ty(id), None, &Vec::from_iter([id].into_iter().chain(lane)))
    };
    if b.ty(value).bits == 32 {
        return moved(b, value);
    }
    let value = number(b, value);
    let words = b.words_of(value);
    let words = Vec::from_iter(words.iter().map(|word| Num::word(moved(b, word.id))));
    b.join_words(&words, value.scalar).id
}

fn fetch_by_lane(b: &mut Builder, op: Op, value: Id, operand: Num) -> Id {
    if b.known(operand.id).is_some_and(|lane| lane < MOST_LANES) {
        return fetch(b, op, value, Some(operand.id));
    }
    let own = b.given(Op::Lane);
    let lane = match op {
        Op::ShuffleXor => b.xor(own, operand),
        Op::ShuffleUp => b.subtract(own, operand),
        Op::ShuffleDown => b.add(own, operand),
        Op::QuadBroadcast => {
            let first = b.with(Builder::and, own, !3);
            b.or(first, operand)
        }
        _ => operand,
    };
    fetch(b, Op::Shuffle, value, Some(lane.id))
}

/// The words of a ballot, with only the bits of the lanes below `limit`.
fn bits_below(b: &mut Builder, ballot: Id, limit: Num) -> Vec<Num> {
    let (one, whole_words) = (b.uint(1), b.with(Builder::shift_right, limit, 5));
    let rest = b.with(Builder::and, limit, 31);
    let past = b.shift_left(one, rest);
    let partial = b.subtract(past, one);
    let words = b.unpack(ballot, Scalar::Uint);
    let masked = |(index, word)| {
        let (is_whole, is_partial) = (
            b.with(Builder::greater, whole_words, index),
            b.with(Builder::equal, whole_words, index),
        );
        let mask = b.or_zero(is_partial, partial);
        let part = b.and(word, mask);
        b.select(is_whole, word, part)
    };
    (0..).zip(words).map(masked).collect()
}

/// The highest lane of a ballot below `limit`, or all ones if there is none.
fn highest_below(b: &mut Builder, ballot: Id, limit: Num) -> Num {
    let mut highest = b.uint(u32::MAX);
    for (index, word) in (0..).zip(bits_below(b, ballot, limit)) {
        let (has_any, bit) = (b.with(Builder::unequal, word, 0), b.apply(Op::HighestBit, &[word]));
        let lane = b.with(Builder::add, bit, 32 * index);
        highest = b.select(has_any, lane, highest);
    }
    highest
}

/// A reduction or a scan over whichever lanes are active.
fn gather(b: &mut Builder, op: Op, by: Combiner, value: Id) -> Id {
    let (value, yes) = (number(b, value), b.truth(true));
    let (own, size) = (b.given(Op::Lane), b.given(Op::SubgroupSize));
    let active = b.query(Op::Ballot, Ty::WORD.with_width(4), None, &[yes.id]);
    let before = highest_below(b, active, own);
    // Gives what lane `from` holds, and whether there is such a lane.
    let look = |b: &mut Builder, held: Num, from: Num| {
        let exists = b.less(from, own);
        let lane = b.select(exists, from, own);
        (Num { id: fetch(b, Op::Shuffle, held.id, Some(lane.id)), ..held }, exists)
    };
    // Each lane holds the total of a run that ends with it, and names the lane before that run.
    let one = b.uint(1);
    let inclusive = b.iterate(false, &[value, before, one], |b, state, done| {
        let (total, from, length) = (state[0], state[1], state[2]);
        let goes_on = b.less(length, size);
        b.exit_unless(goes_on, done);
        let ((earlier, exists), (further, _)) = (look(b, total, from), look(b, from, from));
        let joined = b.binary(by.into(), earlier, total);
        vec![b.select(exists, joined, total), further, b.add(length, length)]
    })[0];
    match op {
        Op::InclusiveScan(_) => inclusive.id,
        Op::ExclusiveScan(_) => {
            let ((earlier, exists), ty) = (look(b, inclusive, before), b.ty(value.id));
            let identity = Num { id: b.constant(ty, by.identity(ty.bits)), ..value };
            b.select(exists, earlier, identity).id
        }
        _ => {
            let last = highest_below(b, active, size);
            fetch(b, Op::Shuffle, inclusive.id, Some(last.id))
        }
    }
}
