//! Ways round what some drivers compile wrongly: one pass for each.

mod endless_loops;
mod narrow_integers;
mod subgroup_reductions;

use crate::code::Function;

bitflags::bitflags! {
    /// The faults that a driver has. `docs/drivers.md` describes them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Quirks: u32 {
        /// It can skip a subgroup reduction of integers.
        const SUBGROUP_REDUCTIONS = 1 << 0;
        /// An 8- or 16-bit integer can keep what overflowed it.
        const NARROW_INTEGERS = 1 << 1;
        /// It takes every loop to end, and drops the range checks that would then be needless.
        const ENDLESS_LOOPS = 1 << 2;
        /// It cannot give an array the length of a specialization constant. Its pass is
        /// [`Specialize`](super::Pass::Specialize).
        const SPECIALIZED_LENGTHS = 1 << 3;
    }
}

struct Quirk {
    flag: Quirks,
    /// Whether a function has what the driver gets wrong.
    is_met: fn(&Function) -> bool,
    avoid: fn(&mut Function),
}

const QUIRKS: &[Quirk] = &[
    Quirk {
        flag: Quirks::SUBGROUP_REDUCTIONS,
        is_met: subgroup_reductions::is_met,
        avoid: subgroup_reductions::run,
    },
    Quirk {
        flag: Quirks::NARROW_INTEGERS,
        is_met: narrow_integers::is_met,
        avoid: narrow_integers::run,
    },
    Quirk { flag: Quirks::ENDLESS_LOOPS, is_met: endless_loops::is_met, avoid: endless_loops::run },
];

impl Quirks {
    /// Each of them that `function` would meet.
    pub(super) fn met_by(self, function: &Function) -> impl Iterator<Item = Quirks> {
        let met = QUIRKS
            .iter()
            .filter(move |quirk| self.contains(quirk.flag) && (quirk.is_met)(function));
        met.map(|quirk| quirk.flag)
    }

    /// Whether `function` has an array whose length the driver would get wrong.
    pub fn mistakes_a_length(self, function: &Function) -> bool {
        let mut lengths = function.variables.iter().filter_map(|variable| variable.length);
        self.contains(Quirks::SPECIALIZED_LENGTHS)
            && lengths.any(|length| function.constant(length).is_none())
    }

    pub(super) fn avoid(self, function: &mut Function) {
        for quirk in QUIRKS.iter().filter(|quirk| self.contains(quirk.flag)) {
            (quirk.avoid)(function);
        }
    }
}
