//! Which lanes run next.
//!
//! The lanes at the lowest step always go first. Blocks are in source order, so lanes meet again
//! as early as they can, and a barrier finds its whole workgroup there already.
//!
//! That would never end a spin lock. So lanes that keep going round a loop that reads an atomic are
//! *parked*, and the rest run ahead until they end, are parked too, or come to something that they
//! must do together with a parked lane. Then all are woken.
//!
//! The checked device also *holds* lanes back, to try other orders. They are as if parked, but are
//! woken one group at a time, the last first.

use super::turns::Turns;
use crate::backends::host::code::{Code, Loop, Step};
use crate::backends::host::mask::{CHUNK, MAX_LANES, Mask};
use crate::backends::host::simd::Active;

/// The sum of [`Loop::impatience`] over fruitless turns at which lanes are parked.
const PATIENCE: u32 = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::backends::host) enum Event {
    Stepped,
    /// Lanes may be waiting for another workgroup.
    Waiting,
    Finished,
    /// The budget is spent: see [`Flow::suspect`].
    Stuck,
}

#[derive(Clone, Copy)]
struct Group {
    at: u32,
    lanes: Mask,
}

#[derive(Default)]
pub(in crate::backends::host) struct Flow {
    /// The next step.
    pub at: u32,
    pub active: Active,
    /// The outermost loop that still went round late in the budget, and a lane in it.
    pub suspect: (u32, usize),
    /// The lowest step is last.
    pending: Vec<Group>,
    parked: Vec<Group>,
    held: Vec<Group>,
    /// Those that are parked or held.
    parked_lanes: Mask,
    /// Whether lanes may be on different turns of a loop, so that none may disturb another's registers.
    is_out_of_step: bool,
    /// A result that lives to this step must leave the inactive lanes as they are.
    guard: u32,
    turns: Turns,
    /// How often lanes have been parked in a wait.
    waits: u64,
    impatience: u32,
    lanes_last_turn: usize,
    /// The chunk that goes first in a loop where lanes contend.
    favourite: usize,
}

impl Flow {
    pub fn new(budget: u64) -> Flow {
        Flow { turns: Turns::new(budget), ..Flow::default() }
    }

    pub fn start(&mut self, lanes: &Mask) {
        (self.at, self.waits, self.suspect, self.impatience) = (0, 0, (0, 0), 0);
        self.turns.clear();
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
            self.wake();
        }
        let Some(Group { at, lanes }) = self.pending.pop() else { return Event::Finished };
        self.at = at;
        self.active.set(&lanes);
        self.update_guard();
        Event::Stepped
    }

    /// Wakes the parked lanes, and those that were held last.
    fn wake(&mut self) {
        self.parked.extend(self.held.pop());
        while let Some(Group { at, lanes }) = self.parked.pop() {
            self.postpone(at, &lanes);
            self.parked_lanes = self.parked_lanes.without(&lanes);
        }
    }

    /// Holds back some of the active lanes, unless they are none or all. Whoever holds lanes at a
    /// step must [`rejoin`](Self::rejoin) each time before that step.
    pub fn hold(&mut self, lanes: &Mask) {
        let rest = self.active.mask.without(lanes);
        if !lanes.is_empty() && !rest.is_empty() {
            self.held.push(Group { at: self.at, lanes: *lanes });
            self.parked_lanes = self.parked_lanes.union(lanes);
            self.active.set(&rest);
            (self.is_out_of_step, self.guard) = (true, 0);
        }
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Wakes every lane, and takes up the ones at the lowest step.
    pub fn release(&mut self) {
        self.parked.append(&mut self.held);
        self.park(self.active.mask);
        self.wake();
        self.resume();
    }

    /// Takes in the lanes that were held at this step, and have been woken.
    pub fn rejoin(&mut self) {
        if self.pending.last().is_some_and(|group| group.at == self.at) {
            self.gather(None);
        }
    }

    /// Each lane that has not ended, with its next step.
    pub fn positions(&self) -> impl Iterator<Item = (usize, u32)> {
        let active = Group { at: self.at, lanes: self.active.mask };
        let others = self.pending.iter().chain(&self.parked).chain(&self.held).copied();
        others
            .chain([active])
            .flat_map(|group| group.lanes.lanes().map(move |lane| (lane, group.at)))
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
        if repeat.impatience > 0 && self.wait(repeat) {
            return Event::Waiting;
        }
        let turns = self.turns.count(&self.active.mask);
        if turns > self.turns.budget() / 2 {
            self.suspect = self.suspect.max((self.at, self.active.mask.span().start));
            if turns > self.turns.budget() {
                return Event::Stuck;
            }
        }
        self.at = repeat.start;
        Event::Stepped
    }

    /// Comes before a turn of a loop that may be a wait, and says whether it parked the lanes.
    fn wait(&mut self, repeat: Loop) -> bool {
        let lanes = self.active.mask.count();
        if lanes >= std::mem::replace(&mut self.lanes_last_turn, lanes) {
            self.impatience += u32::from(repeat.impatience);
        }
        if self.impatience >= PATIENCE {
            (self.impatience, self.waits) = (0, self.waits + 1);
            // A multiplicative hash, so that no pattern of loops can starve a chunk.
            self.favourite = (self.waits.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
                % (MAX_LANES / CHUNK);
            self.park(self.active.mask);
            self.resume();
            return true;
        }
        if repeat.contends && repeat.together.is_none() && self.active.chunks.len() > 1 {
            self.single_out_chunk();
        }
        false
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
            let mut blocked = Mask::default();
            for lane in self.parked_lanes.lanes() {
                if !blocked.contains(lane) {
                    blocked.add(lane / width * width..(lane / width + 1) * width);
                }
            }
            self.park(lanes.intersection(&blocked));
            lanes = lanes.without(&blocked);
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
        self.is_out_of_step &=
            !(self.pending.is_empty() && self.parked.is_empty() && self.held.is_empty());
        let lowest = self.pending.last().map_or(u32::MAX, |group| group.at);
        self.guard = if self.is_out_of_step { 0 } else { lowest };
    }
}
