//! Which lanes run next.
//!
//! The lanes at the lowest step always go first. Blocks are in source order, so lanes meet again
//! as early as they can, and a barrier finds its whole workgroup there already.
//!
//! That would never end a spin lock. So lanes that keep going round a loop that reads an atomic are
//! *parked*, and the rest run ahead until they end, are parked too, or come to something that they
//! must do together with a parked lane. Then all are woken.

use crate::host::code::{Code, Loop, Step};
use crate::host::kernels::Active;
use crate::host::mask::{CHUNK, MAX_LANES, Mask};

/// The sum of [`Loop::impatience`] over fruitless turns at which lanes are parked.
const PATIENCE: u32 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::host) enum Event {
    Stepped,
    /// Lanes may be waiting for another workgroup.
    Waiting,
    Finished,
    /// The budget is spent: see [`Flow::suspect`].
    Stuck,
    Unreachable,
}

#[derive(Clone, Copy)]
struct Group {
    at: u32,
    lanes: Mask,
}

#[derive(Default)]
pub(in crate::host) struct Flow {
    /// The next step.
    pub at: u32,
    pub active: Active,
    /// The outermost loop that still went round late in the budget, and a lane in it.
    pub suspect: (u32, usize),
    /// The lowest step is last.
    pending: Vec<Group>,
    parked: Vec<Group>,
    parked_lanes: Mask,
    /// Whether lanes may be on different turns of a loop, so that none may disturb another's registers.
    is_out_of_step: bool,
    /// A result that lives to this step must leave the inactive lanes as they are.
    guard: u32,
    turns: u64,
    budget: u64,
    impatience: u32,
    lanes_last_turn: usize,
    /// The chunk that goes first in a loop where lanes contend.
    favourite: usize,
}

impl Flow {
    pub fn new(budget: u64) -> Flow {
        Flow { budget, ..Flow::default() }
    }

    pub fn start(&mut self, lanes: &Mask) {
        (self.at, self.turns, self.suspect, self.impatience) = (0, 0, (0, 0), 0);
        self.active.set(lanes);
        self.update_guard();
    }

    #[inline(always)]
    pub fn must_preserve(&self, step: &Step) -> bool {
        step.live_until >= self.guard
    }

    #[inline(always)]
    pub fn jump(&mut self, target: u32) -> Event {
        if target < self.guard {
            self.at = target;
            return Event::Stepped;
        }
        let lanes = self.active.mask;
        self.postpone(target, &lanes);
        self.resume()
    }

    pub fn diverge(&mut self, taken: &Mask, then: u32, otherwise: u32) -> Event {
        self.postpone(otherwise, &self.active.mask.without(taken));
        self.postpone(then, taken);
        self.resume()
    }

    /// Leaves the active lanes, and takes up the ones at the lowest step.
    pub fn resume(&mut self) -> Event {
        if self.pending.is_empty() {
            while let Some(Group { at, lanes }) = self.parked.pop() {
                self.postpone(at, &lanes);
            }
            self.parked_lanes = Mask::default();
        }
        let Some(Group { at, lanes }) = self.pending.pop() else { return Event::Finished };
        self.at = at;
        self.active.set(&lanes);
        self.update_guard();
        Event::Stepped
    }

    /// Goes on with the lanes whose group of `width` has none parked.
    #[inline(always)]
    pub fn converge(&mut self, width: usize) -> Event {
        if self.is_out_of_step && !self.gather(Some(width)) {
            return self.resume();
        }
        self.at += 1;
        Event::Stepped
    }

    #[inline(always)]
    pub fn repeat(&mut self, repeat: Loop, code: &Code) -> Event {
        if self.is_out_of_step && !self.gather(repeat.together.map(|scope| code.width(scope))) {
            return self.resume();
        }
        self.turns += 1;
        if self.turns > self.budget / 2 {
            self.suspect = self.suspect.max((self.at, self.active.mask.span().start));
            if self.turns > self.budget {
                return Event::Stuck;
            }
        }
        if repeat.impatience > 0 {
            return self.wait(repeat);
        }
        self.at = repeat.start;
        Event::Stepped
    }

    fn wait(&mut self, repeat: Loop) -> Event {
        let lanes = self.active.mask.count();
        if lanes >= std::mem::replace(&mut self.lanes_last_turn, lanes) {
            self.impatience += u32::from(repeat.impatience);
        }
        if self.impatience >= PATIENCE {
            self.impatience = 0;
            // A multiplicative hash, so that no pattern of loops can starve a chunk.
            self.favourite = (self.turns.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
                % (MAX_LANES / CHUNK);
            self.park(self.active.mask);
            self.resume();
            return Event::Waiting;
        }
        if repeat.contends && repeat.together.is_none() && self.active.chunks.len() > 1 {
            self.single_out_chunk();
        }
        self.at = repeat.start;
        Event::Stepped
    }

    /// Lets one chunk take the next turn. If all took it, n lanes would make n² attempts.
    fn single_out_chunk(&mut self) {
        let (all, chunks) = (self.active.mask, self.active.chunks.clone());
        let later = (self.favourite..chunks.end).find(|&chunk| all.chunk(chunk) != 0);
        let first = later.unwrap_or(chunks.start) * CHUNK;
        let chosen = Mask::of(first..first + CHUNK);
        self.postpone(self.at, &all.without(&chosen));
        self.active.set(&all.intersection(&chosen));
        (self.is_out_of_step, self.guard) = (true, 0);
    }

    /// Takes in the lanes that are pending at this step, and parks those that must wait for parked
    /// lanes in their group of `width`. Says whether any are left.
    fn gather(&mut self, width: Option<usize>) -> bool {
        let mut lanes = self.active.mask;
        if let Some(group) = self.pending.pop_if(|group| group.at == self.at) {
            lanes = lanes.union(&group.lanes);
        }
        if let Some(width) = width {
            let mut held = Mask::default();
            for lane in self.parked_lanes.lanes() {
                if !held.contains(lane) {
                    held.add(lane / width * width..(lane / width + 1) * width);
                }
            }
            self.park(lanes.intersection(&held));
            lanes = lanes.without(&held);
        }
        self.active.set(&lanes);
        self.update_guard();
        !lanes.is_empty()
    }

    fn park(&mut self, lanes: Mask) {
        if !lanes.is_empty() {
            self.parked.push(Group { at: self.at, lanes });
            self.parked_lanes = self.parked_lanes.union(&lanes);
            self.is_out_of_step = true;
        }
    }

    fn postpone(&mut self, at: u32, lanes: &Mask) {
        let lower = self.pending.iter().rev().take_while(|group| group.at < at).count();
        let place = self.pending.len() - lower;
        match self.pending[..place].last_mut() {
            Some(group) if group.at == at => group.lanes = group.lanes.union(lanes),
            _ => self.pending.insert(place, Group { at, lanes: *lanes }),
        }
    }

    fn update_guard(&mut self) {
        self.is_out_of_step &= !(self.pending.is_empty() && self.parked.is_empty());
        let lowest = self.pending.last().map_or(u32::MAX, |group| group.at);
        self.guard = if self.is_out_of_step { 0 } else { lowest };
    }
}
