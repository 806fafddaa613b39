//! Counts each lane's turns of loops against the budget. Lanes are counted apart, so that the count
//! does not depend on which of them happen to go round together.

use crate::backends::host::mask::{MAX_LANES, Mask};

#[derive(Default)]
pub(super) struct Turns {
    budget: u64,
    /// For each lane, its turns before the streak. It is empty until a second set of lanes turns.
    earlier: Vec<u64>,
    /// The lanes that took the latest turns, and how many they have taken in a row.
    streak: (Mask, u64),
    /// The most that one of those lanes took before the streak.
    most_earlier: u64,
}

impl Turns {
    pub fn new(budget: u64) -> Turns {
        Turns { budget, ..Turns::default() }
    }

    pub fn budget(&self) -> u64 {
        self.budget
    }

    pub fn clear(&mut self) {
        self.earlier.clear();
        (self.streak.1, self.most_earlier) = (0, 0);
    }

    /// Counts a turn of `lanes`, and gives the most that one of them has taken. With no limit, it
    /// counts nothing.
    #[inline(always)]
    pub fn count(&mut self, lanes: &Mask) -> u64 {
        if self.budget == u64::MAX {
            return 0;
        }
        if *lanes != self.streak.0 {
            self.start_streak(lanes);
        }
        self.streak.1 += 1;
        self.most_earlier + self.streak.1
    }

    fn start_streak(&mut self, lanes: &Mask) {
        let (ended, length) = std::mem::replace(&mut self.streak, (*lanes, 0));
        if length > 0 {
            self.earlier.resize(MAX_LANES, 0);
            ended.lanes().for_each(|lane| self.earlier[lane] += length);
            self.most_earlier = lanes.lanes().map(|lane| self.earlier[lane]).max().unwrap_or(0);
        }
    }
}
