//! The code by which lanes pass gradients to each other, in the loops that `exchange` finds.

use super::adjoints::parts_of;
use super::scatter::{ANY_LANES, LANES, add_atomically, all_equal};
use crate::derive::code::{Loop, Maker, Node, map_values};
use crate::derive::prepare::Variance;
use crate::tree::{Place, TreeInstruction, TreeOp, ValueId};
use crate::types::{Length, Type};
use clsl_ir::Scalar;
use std::collections::BTreeMap;

/// No subgroup has more.
const MOST_LANES: u32 = 128;

/// A load whose gradient goes to memory.
pub struct Site {
    pub value: ValueId,
    pub place: Place,
    /// Whether every turn makes it.
    pub is_sure: bool,
    pub address: Option<Address>,
}

/// All that a load's indices are made of.
#[derive(Default)]
pub struct Address {
    /// The same in each turn.
    pub fixed: Vec<ValueId>,
    /// Each is something fixed, plus the turn or, if it says so, less the turn.
    pub moving: Vec<(ValueId, bool)>,
}

pub fn indices(place: &Place) -> impl Iterator<Item = ValueId> {
    place.path.iter().flat_map(|step| step.values())
}

/// One site, with the local that takes a turn's gradient, and the place that it is for.
pub struct Part<'s> {
    pub site: &'s Site,
    pub own: Place,
    pub twin: Place,
}

pub struct Exchange<'s> {
    pub repeat: &'s Loop,
    pub variance: Variance,
    pub parts: Vec<Part<'s>>,
    pub count: ValueId,
    pub size: ValueId,
    pub lane: ValueId,
    /// The last lane, which is also a mask for any.
    pub last: ValueId,
}

impl Exchange<'_> {
    /// Gives what any value of an address is in `turn`.
    fn at_turn(&self, turn: ValueId) -> impl FnMut(&mut Maker, ValueId) -> ValueId {
        let mut copies = BTreeMap::from([(self.repeat.turn, turn)]);
        move |m, value| m.recompute(value, &|it| self.variance.is_inside(it), &mut copies)
    }

    /// Whether all the lanes are here, and read as they were thought to.
    pub fn test(&self, m: &mut Maker, is_sweep: bool) -> ValueId {
        let (zero, one) = (m.uint(0), m.uint(1));
        let (mut at_first, mut alike) = (self.at_turn(zero), vec![self.count]);
        for address in self.parts.iter().filter_map(|part| part.site.address.as_ref()) {
            alike.extend(address.fixed.iter().map(|value| at_first(m, *value)));
            for (value, _) in &address.moving {
                let first = at_first(m, *value);
                let first = m.convert(first, Scalar::Uint);
                alike.push(if is_sweep { first } else { m.call("-", &[first, self.lane]) });
            }
        }
        let (are_alike, present) = (all_equal(m, &alike), m.call("SUBGROUP-ADD", &[one]));
        let is_full = m.call("=", &[present, self.size]);
        m.call("%AND", &[are_alike, is_full])
    }

    /// A local of zeros for each part.
    fn sums(&self, m: &mut Maker) -> Vec<Place> {
        let sums = Vec::from_iter(self.parts.iter().map(|part| m.local(part.own.ty.clone())));
        sums.iter().for_each(|sum| m.start(sum));
        sums
    }

    /// Adds `sums` to the places that this lane reads in `turn`. One that nobody read has a sum of 0.
    fn flush(&self, m: &mut Maker, sums: &[Place], turn: ValueId) {
        let mut at_turn = self.at_turn(turn);
        for (part, local) in self.parts.iter().zip(sums) {
            let indices = BTreeMap::from_iter(indices(&part.twin).map(|it| (it, at_turn(m, it))));
            let mut load = TreeOp::Load { place: part.twin.clone(), for_update: false };
            map_values(m.body, &mut load, &mut |it| indices[&it]);
            let sum = m.load(local);
            let counts = m.with("/=", sum, 0);
            let counts = m.call("ANY", &[counts]);
            m.when(counts, |m| {
                load.read()
                    .into_iter()
                    .for_each(|place| add_atomically(m, place, &parts_of(m, sum)))
            });
            m.clear(local);
        }
    }

    fn one_turn(&self, m: &mut Maker, code: Vec<Node>) {
        self.parts.iter().for_each(|part| m.start(&part.own));
        m.nodes.extend(code);
        (m.origin, m.modes) = (self.repeat.origin, ANY_LANES);
    }

    fn set_turn(&self, m: &mut Maker, to: ValueId) {
        m.push(TreeInstruction {
            op: m.op("%NUMBER", &[to]),
            results: vec![self.repeat.turn],
            origin: m.origin,
        });
        let is_in_range = m.call("<", &[to, self.count]);
        m.effect(TreeOp::Assume(is_in_range));
    }

    /// The turns that are left over after whole rounds take the `plain` way.
    pub fn sweep(&self, m: &mut Maker, is_so: ValueId, quick: Vec<Node>, plain: Vec<Node>) {
        let (rounds, zero) = (m.call("FLOOR", &[self.count, self.size]), m.uint(0));
        let rounds = m.call("SELECT", &[is_so, rounds, zero]);
        let next = m.with("+", self.lane, 1);
        let next = m.call("LOGAND", &[next, self.last]);
        m.repeat(rounds, false, |m, round| {
            let (sums, first) = (self.sums(m), m.call("*", &[round, self.size]));
            m.repeat(self.size, false, |m, step| {
                let within = m.call("+", &[self.lane, step]);
                let within = m.call("LOGAND", &[within, self.last]);
                let turn = m.call("+", &[first, within]);
                self.set_turn(m, turn);
                self.one_turn(m, quick);
                for (part, local) in self.parts.iter().zip(&sums) {
                    let terms = [local, &part.own].map(|it| m.load(it));
                    let sum = m.call("+", &terms);
                    let passed = m.call("SUBGROUP-SHUFFLE", &[sum, next]);
                    m.store(local, passed);
                }
            });
            let own = m.call("+", &[first, self.lane]);
            self.flush(m, &sums, own);
        });
        let done = m.call("*", &[rounds, self.size]);
        let left = m.call("-", &[self.count, done]);
        m.repeat(left, false, |m, step| {
            let turn = m.call("+", &[done, step]);
            self.set_turn(m, turn);
            m.nodes.extend(plain);
        });
    }

    /// For a loop of so many `turns`.
    pub fn fold(&self, m: &mut Maker, is_so: ValueId, turns: u32, quick: Vec<Node>) {
        let width = turns.next_power_of_two().min(LANES);
        let length = Length::Fixed(turns.next_multiple_of(width));
        let kept = Vec::from_iter(
            self.parts
                .iter()
                .map(|part| m.local(Type::array(part.own.ty.clone(), vec![length.clone()]))),
        );
        kept.iter().for_each(|all| m.start(all));
        let body = m.apart(|m| {
            self.one_turn(m, quick);
            for (part, all) in self.parts.iter().zip(&kept) {
                let own = m.load(&part.own);
                m.store(&all.at(self.repeat.turn), own);
            }
        });
        m.nodes.push(Node::Loop(Loop { is_unrolled: true, ..self.repeat.with_body(body) }));
        let at = |index| Vec::from_iter(kept.iter().map(|all| all.at(index)));
        let halved = m.apart(|m| {
            for first in (0..turns).step_by(width as usize) {
                let first = m.uint(first);
                kept.iter().for_each(|all| self.halve(m, all, first, width));
                let (is_first, turn) =
                    (m.with("<", self.lane, width.into()), m.call("+", &[first, self.lane]));
                m.when(is_first, |m| self.flush(m, &at(first), turn));
            }
        });
        // A subgroup that is too small for that sums each turn by itself.
        let summed = m.apart(|m| {
            m.repeat(self.count, true, |m, turn| {
                for place in at(turn) {
                    let own = m.load(&place);
                    let sum = m.call("SUBGROUP-ADD", &[own]);
                    m.store(&place, sum);
                }
                let is_first = m.with("=", self.lane, 0);
                m.when(is_first, |m| self.flush(m, &at(turn), turn));
            })
        });
        let is_wide = m.with(">=", self.size, width.into());
        let together = m.apart(|m| m.branch(is_wide, halved, summed));
        let apart =
            m.apart(|m| m.repeat(self.count, true, |m, turn| self.flush(m, &at(turn), turn)));
        m.branch(is_so, together, apart);
    }

    /// Leaves in element `first` of lane `l` the sum over all the lanes of element `first + l % width`.
    fn halve(&self, m: &mut Maker, all: &Place, first: ValueId, width: u32) {
        for half in (0..width.ilog2()).rev().map(|bit| 1 << bit) {
            let half = m.uint(half);
            let bit = m.call("LOGAND", &[self.lane, half]);
            let is_upper = m.with("/=", bit, 0);
            m.repeat(half, true, |m, step| {
                let lower = m.call("+", &[first, step]);
                let [low, high] =
                    [lower, m.call("+", &[lower, half])].map(|at| m.load(&all.at(at)));
                let (own, given) = (
                    m.call("SELECT", &[is_upper, high, low]),
                    m.call("SELECT", &[is_upper, low, high]),
                );
                let taken = m.call("SUBGROUP-SHUFFLE-XOR", &[given, half]);
                let sum = m.call("+", &[own, taken]);
                m.store(&all.at(lower), sum);
            });
        }
        for distance in (width.ilog2()..MOST_LANES.ilog2()).map(|bit| 1 << bit) {
            let distance = m.uint(distance);
            let has_partner = m.call("<", &[distance, self.size]);
            m.when(has_partner, |m| {
                let own = m.load(&all.at(first));
                let taken = m.call("SUBGROUP-SHUFFLE-XOR", &[own, distance]);
                m.add_to(&all.at(first), taken);
            });
        }
    }

    /// In each round a subgroup reads two places for each lane: the one that it reads itself in the
    /// round's first turn, and the one that it will in the next round's. If it `is_short`, it has fewer turns
    /// than there are lanes.
    pub fn stencil(&self, m: &mut Maker, quick: Vec<Node>, is_short: bool) {
        let (sums, turn) = ([self.sums(m), self.sums(m)], self.repeat.turn);
        let flush = |m: &mut Maker, within: ValueId| {
            let steps = m.call("LOGAND", &[within, self.last]);
            let first = m.call("-", &[within, steps]);
            let next = m.call("+", &[first, self.size]);
            sums.iter().zip([first, next]).for_each(|(sums, turn)| self.flush(m, sums, turn));
        };
        let body = m.apart(|m| {
            self.one_turn(m, quick);
            let step = if is_short { turn } else { m.call("LOGAND", &[turn, self.last]) };
            for (index, part) in self.parts.iter().enumerate() {
                let falls = part.site.address.as_ref().is_some_and(|it| it.moving[0].1);
                let reader = m.call(if falls { "+" } else { "-" }, &[self.lane, step]);
                let (is_near, reader) =
                    (m.call("<", &[reader, self.size]), m.call("LOGAND", &[reader, self.last]));
                let own = m.load(&part.own);
                let gradient = m.call("SUBGROUP-SHUFFLE", &[own, reader]);
                let zero = m.zero(&part.own.ty);
                for (sums, [near, far]) in sums.iter().zip([[gradient, zero], [zero, gradient]]) {
                    let term = m.call("SELECT", &[is_near, near, far]);
                    m.add_to(&sums[index], term);
                }
            }
            if !is_short {
                let ends_round = m.call("=", &[step, self.last]);
                m.when(ends_round, |m| flush(m, turn));
            }
        });
        m.nodes.push(Node::Loop(self.repeat.with_body(body)));
        flush(m, self.count);
    }
}
