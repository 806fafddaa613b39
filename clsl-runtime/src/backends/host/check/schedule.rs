//! The seed's choices within a batch.
//!
//! Lanes that always ran in step, with the first arm of a branch first, would always have released a
//! flag before a later form acquired it. So the seed holds some lanes back, at a divergent branch or
//! an atomic, while the others run ahead.

use crate::backends::host::code::Kind;
use crate::backends::host::machine::{Machine, subgroups};
use crate::backends::host::mask::{Mask, ones};

/// Lanes that run apart repeat each other's steps, so those steps are rationed. A dispatch starts
/// with this much credit, and earns 1 for each step with no lanes held.
const FIRST_CREDIT: u64 = 100_000;
/// What a step costs while lanes are held.
const PRICE: u64 = 4;
/// With less than this, the lanes that ran ahead would not get far.
const LEAST_CREDIT: u64 = 4_000;

/// Decides which lanes overtake which.
pub(super) struct Overtaking {
    credit: u64,
}

impl Overtaking {
    pub fn new() -> Overtaking {
        Overtaking { credit: FIRST_CREDIT }
    }

    /// Comes before each step, and may change which step that is, and for which lanes.
    pub fn steer(&mut self, machine: &mut Machine, random: &mut Random) {
        if !machine.flow.is_holding() {
            self.credit += 1;
        } else if let Some(rest) = self.credit.checked_sub(PRICE) {
            self.credit = rest;
        } else {
            machine.flow.release();
        }
        let kind = machine.step().kind;
        if !matches!(kind, Kind::Branch(..) | Kind::Atomic(..)) {
            return;
        }
        machine.flow.rejoin();
        if self.credit < LEAST_CREDIT {
            return;
        }
        let held = match kind {
            Kind::Branch(then, otherwise) => one_arm(machine, then < otherwise, random),
            _ => some_lanes(machine, random),
        };
        if let Some(held) = held {
            machine.flow.hold(&held);
        }
    }
}

/// The lanes of the arm that would go first, half the time; a quarter of the time, the other's.
fn one_arm(machine: &Machine, is_then_first: bool, random: &mut Random) -> Option<Mask> {
    let taken = machine.divergence()?;
    let holds_first = [Some(true), Some(true), Some(false), None][random.below(4)]?;
    Some(if holds_first == is_then_first {
        taken
    } else {
        machine.flow.active.mask.without(&taken)
    })
}

/// Now and then, about half of the active lanes: one by one, or by whole subgroups, which lets the
/// others pass subgroup operations.
fn some_lanes(machine: &Machine, random: &mut Random) -> Option<Mask> {
    let is_by_subgroups =
        [Some(false), Some(false), Some(true), None, None, None][random.below(6)]?;
    let (size, mut held) = (machine.code.subgroup_size as usize, Mask::default());
    for (first, members) in subgroups(machine.flow.active.mask, size) {
        let chosen = if is_by_subgroups { [0, u64::MAX][random.below(2)] } else { random.bits() };
        ones(members & chosen).for_each(|lane| held.add(first + lane..first + lane + 1));
    }
    Some(held)
}

/// SplitMix64. It is written out so that a seed means the same schedule whatever a user's other
/// dependencies are.
pub(super) struct Random(pub u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }
}
