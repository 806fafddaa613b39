//! Ways round what some drivers compile wrongly: one pass for each.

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
];

impl Quirks {
    /// Each of them that `function` would meet.
    pub(super) fn met_by(self, function: &Function) -> impl Iterator<Item = Quirks> {
        let met = QUIRKS
            .iter()
            .filter(move |quirk| self.contains(quirk.flag) && (quirk.is_met)(function));
        met.map(|quirk| quirk.flag)
    }

    pub(super) fn avoid(self, function: &mut Function) {
        for quirk in QUIRKS.iter().filter(|quirk| self.contains(quirk.flag)) {
            (quirk.avoid)(function);
        }
    }
}
