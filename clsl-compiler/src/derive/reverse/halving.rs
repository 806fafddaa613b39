//! Brings back the state of any turn of a loop, last first, in a fixed amount of memory.

use super::stash::{ROOM, Stash};
use crate::derive::code::{Cells, Maker, Node};
use crate::tree::{Place, TreeInstruction, ValueId, WriteSource};
use crate::types::{Length, Type};
use clsl_ir::Scalar;

/// Enough to halve any number of turns that a GPU could run.
const MOST_SLOTS: u64 = 24;

/// A stack of states, each halfway from the one below it to the turn that was wanted then. With
/// enough slots, n turns are recomputed about n log n / 2 times.
pub struct Halving {
    stash: Stash,
    slots: u32,
    /// The turn that each state is of.
    turns: Place,
    top: Place,
}

impl Halving {
    pub fn new(m: &mut Maker, moved: &Cells) -> Halving {
        let most = Stash::most_slots(m, moved).unwrap_or(MOST_SLOTS);
        let slots = (ROOM / (Stash::bytes(m, moved) + 4)).clamp(1, most) as u32;
        let (uint, length) = (Type::scalar(Scalar::Uint), Length::Fixed(slots));
        let stash = Stash::new(m, moved, Some(&length));
        Halving {
            stash,
            slots,
            turns: m.local(Type::array(uint.clone(), vec![length])),
            top: m.local(uint),
        }
    }

    pub fn begin(&self, m: &mut Maker) {
        [&self.turns, &self.top].into_iter().for_each(|place| m.start(place));
        let first = m.uint(0);
        self.stash.save(m, Some(first));
    }

    /// The turn at which to keep the next state, on the way `from` the one at `top` to `wanted`.
    fn next(&self, m: &mut Maker, from: ValueId, top: ValueId, wanted: ValueId) -> ValueId {
        let (left, slots, one) = (m.call("-", &[wanted, from]), m.uint(self.slots), m.uint(1));
        let (free, half) = (m.call("-", &[slots, top]), m.with("CEILING", left, 2));
        let all_fit = m.call("<=", &[left, free]);
        let step = m.call("SELECT", &[all_fit, one, half]);
        m.call("+", &[from, step])
    }

    /// Brings back the state at the start of the turn `wanted`, which is one before the last that was.
    /// `advance` is one turn, whose number is `turn`. That is left as `wanted`.
    pub fn reach(&self, m: &mut Maker, wanted: ValueId, turn: ValueId, advance: Vec<Node>) {
        let set_turn = |m: &mut Maker, to: ValueId| {
            m.push(TreeInstruction {
                op: m.op("%NUMBER", &[to]),
                results: vec![turn],
                origin: m.origin,
            })
        };
        let top = m.load(&self.top);
        let latest = m.load(&self.turns.at(top));
        let is_past = m.call(">", &[latest, wanted]);
        let pops = m.convert(is_past, Scalar::Uint);
        let top = m.call("-", &[top, pops]);
        m.store(&self.top, top);
        self.stash.restore(m, Some(top));
        let (from, mark) = (m.load(&self.turns.at(top)), m.local(Type::scalar(Scalar::Uint)));
        let (first, count) = (self.next(m, from, top, wanted), m.call("-", &[wanted, from]));
        m.write(&mark, WriteSource::Value(first), true);
        m.repeat(count, false, |m, step| {
            let own = m.call("+", &[from, step]);
            set_turn(m, own);
            m.nodes.extend(advance);
            let (reached, top, marked) = (m.with("+", own, 1), m.load(&self.top), m.load(&mark));
            let above = m.with("+", top, 1);
            let tests = [
                m.call("=", &[reached, marked]),
                m.call("<", &[reached, wanted]),
                m.with("<", above, self.slots.into()),
            ];
            let keeps = tests[1..].iter().fold(tests[0], |all, test| m.call("%AND", &[all, *test]));
            m.when(keeps, |m| {
                m.store(&self.top, above);
                m.store(&self.turns.at(above), reached);
                self.stash.save(m, Some(above));
                let next = self.next(m, reached, above, wanted);
                m.store(&mark, next);
            });
        });
        set_turn(m, wanted);
    }
}
