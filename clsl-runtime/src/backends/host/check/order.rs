//! What happens before what, by Vulkan's memory model.
//!
//! A batch has one clock, which ticks at each barrier and release. In most shaders only `barrier`
//! orders anything, and one time for each workgroup says it all. A shader with fences, orderings
//! or subgroup barriers is *synchronizing*, and each of its lanes keeps vector clocks too.

use super::clock::{Clock, Joiner};
use crate::backends::host::code::{Addressing, Code, Kind, Ordering, Scope, Storage};
use clsl_ir::Memory;
use std::collections::HashMap;

/// The kinds of memory that a fence can name apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Buffer,
    Image,
    Shared,
}

/// A clock for each [`Class`].
pub(super) type Knowledge = [Clock; 3];

/// What an atomic's place carries from those who wrote it to those who read it, by its region and
/// its byte. One table serves the whole device, and another each workgroup.
pub(super) type Signals = HashMap<(u32, u64), Knowledge>;

/// What a lane knew when it last released, and when that was.
#[derive(Clone, Default)]
struct Release {
    known: Clock,
    time: u64,
}

#[derive(Clone, Default)]
struct Lane {
    known: Knowledge,
    /// By scope, then class.
    released: [[Release; 3]; 3],
    /// By scope: what it will know once it acquires.
    offered: [Knowledge; 3],
}

#[derive(Clone, Default)]
struct Workgroup {
    /// By class: all that it did before this time is known to all its lanes.
    floors: [u64; 3],
    signals: Signals,
}

pub(super) struct Order {
    pub now: u64,
    first_invocation: u64,
    pitch: u64,
    subgroup_size: u64,
    workgroups: Vec<Workgroup>,
    /// Empty unless the shader is synchronizing.
    lanes: Vec<Lane>,
    joiners: [Joiner; 3],
}

/// One lane's atomic.
pub(super) struct Signal<'a> {
    pub lane: usize,
    pub place: Addressing,
    pub index: u32,
    /// The device's table, unless the place is a shared variable's.
    pub device: Option<&'a mut Signals>,
}

impl Signal<'_> {
    fn key(&self) -> (u32, u64) {
        let Addressing { region, stride, offset, .. } = self.place;
        (region, u64::from(self.index) * u64::from(stride) + u64::from(offset))
    }
}

impl Class {
    /// The class of memory that invocations can race on.
    pub fn of(storage: Storage) -> Option<Class> {
        match storage {
            Storage::Buffer { .. } => Some(Class::Buffer),
            Storage::Image { .. } => Some(Class::Image),
            Storage::Shared { .. } => Some(Class::Shared),
            Storage::Block
            | Storage::Texture { .. }
            | Storage::Table { .. }
            | Storage::Hidden { .. } => None,
        }
    }
}

/// The indices of the classes that an ordering names.
fn classes(ordering: Ordering) -> impl Iterator<Item = usize> {
    const CLASSES: [Memory; 3] = [Memory::BUFFERS, Memory::IMAGES, Memory::SHARED];
    (0..3).filter(move |&class| ordering.memory.contains(CLASSES[class]))
}

pub(super) fn is_synchronizing(code: &Code) -> bool {
    code.steps.iter().any(|step| match step.kind {
        Kind::Fence(_) | Kind::Barrier(Scope::Subgroup, _) => true,
        Kind::Atomic(_, atomic) => atomic.ordering.acquires() || atomic.ordering.releases(),
        _ => false,
    })
}

impl Order {
    pub fn new(code: &Code, capacity: usize) -> Order {
        let lanes = if is_synchronizing(code) { capacity * code.pitch as usize } else { 0 };
        Order {
            now: 0,
            first_invocation: 0,
            pitch: code.pitch.into(),
            subgroup_size: code.subgroup_size.into(),
            workgroups: vec![Workgroup::default(); capacity],
            lanes: vec![Lane::default(); lanes],
            joiners: Default::default(),
        }
    }

    pub fn start(&mut self, first_invocation: u64) {
        (self.now, self.first_invocation) = (1, first_invocation);
        self.workgroups.fill(Workgroup { floors: [1; 3], signals: Signals::new() });
        self.lanes.fill(Lane::default());
    }

    pub fn is_synchronizing(&self) -> bool {
        !self.lanes.is_empty()
    }

    #[inline]
    pub fn floor(&self, slot: usize, class: Class) -> u64 {
        self.workgroups[slot].floors[class as usize]
    }

    /// Whether `invocation` is in the batch's workgroup `slot`.
    #[inline]
    pub fn is_in(&self, invocation: u64, slot: usize) -> bool {
        invocation.wrapping_sub(self.first_invocation + slot as u64 * self.pitch) < self.pitch
    }

    /// Whether what `invocation` did at `time` happens before what `lane`, of `slot`, does now.
    #[inline]
    pub fn precedes(
        &self,
        invocation: u64,
        time: u64,
        lane: usize,
        slot: usize,
        class: Class,
    ) -> bool {
        invocation == self.first_invocation + lane as u64
            || (self.is_in(invocation, slot) && time < self.floor(slot, class))
            || self.lanes.get(lane).is_some_and(|lane| {
                let known = &lane.known[class as usize];
                let scopes = [Some(Scope::Workgroup), Some(Scope::Subgroup), None];
                !known.is_empty()
                    && scopes.iter().any(|&scope| time < known.time(self.key(scope, invocation)))
            })
    }

    /// The clocks' key for an invocation, or for all those in its subgroup or workgroup.
    fn key(&self, scope: Option<Scope>, invocation: u64) -> u64 {
        match scope {
            None => invocation << 2,
            Some(Scope::Subgroup) => (invocation - invocation % self.subgroup_size) << 2 | 1,
            Some(_) => (invocation - invocation % self.pitch) << 2 | 2,
        }
    }

    pub fn fence(&mut self, lanes: impl Iterator<Item = usize>, ordering: Ordering) {
        self.now += u64::from(ordering.releases());
        for lane in lanes {
            self.acquire(lane, ordering);
            self.release(lane, ordering);
        }
    }

    fn acquire(&mut self, lane: usize, ordering: Ordering) {
        let Lane { known, offered, .. } = &mut self.lanes[lane];
        for class in classes(ordering).filter(|_| ordering.acquires()) {
            for offered in &mut offered[..=ordering.scope as usize] {
                self.joiners[class].join(&mut known[class], &std::mem::take(&mut offered[class]));
            }
        }
    }

    fn release(&mut self, lane: usize, ordering: Ordering) {
        let Lane { known, released, .. } = &mut self.lanes[lane];
        for class in classes(ordering).filter(|_| ordering.releases()) {
            for released in &mut released[..=ordering.scope as usize] {
                released[class] = Release { known: known[class].clone(), time: self.now };
            }
        }
    }

    /// A barrier of the whole of workgroup `slot`, whose invocations number `size`.
    pub fn workgroup_barrier(&mut self, slot: usize, size: usize, mut ordering: Ordering) {
        self.now += 1;
        if ordering.acquires() && ordering.releases() && ordering.scope >= Scope::Workgroup {
            classes(ordering).for_each(|class| self.workgroups[slot].floors[class] = self.now);
            // No other workgroup has these variables, so the floor says all that there is to say.
            ordering.memory -= Memory::SHARED;
        }
        if self.is_synchronizing() {
            let first = slot * self.pitch as usize;
            self.meet(first..first + size, Scope::Workgroup, true, ordering);
        }
    }

    /// A barrier of some lanes of a subgroup, which may be the whole of it.
    pub fn subgroup_barrier(&mut self, lanes: &[usize], is_whole: bool, ordering: Ordering) {
        self.now += 1;
        self.meet(lanes.iter().copied(), Scope::Subgroup, is_whole, ordering);
    }

    /// Offers each lane what any of them has released.
    fn meet(
        &mut self,
        lanes: impl Iterator<Item = usize> + Clone,
        scope: Scope,
        is_whole: bool,
        ordering: Ordering,
    ) {
        lanes.clone().for_each(|lane| self.release(lane, ordering));
        for class in 0..3 {
            let release = |lane: usize| &self.lanes[lane].released[scope as usize][class];
            let earliest = lanes.clone().map(|lane| release(lane).time).min().filter(|_| is_whole);
            let (mut all, mut last) = (Clock::default(), &Clock::default());
            for lane in lanes.clone() {
                let (Release { known, time }, invocation) =
                    (release(lane), self.first_invocation + lane as u64);
                if !known.is_same(std::mem::replace(&mut last, known)) {
                    all.join(known);
                }
                if *time > earliest.unwrap_or(0) {
                    all.raise(self.key(None, invocation), *time);
                }
            }
            if let (Some(lane), Some(time)) = (lanes.clone().next(), earliest) {
                all.raise(self.key(Some(scope), self.first_invocation + lane as u64), time);
            }
            for lane in lanes.clone().take_while(|_| !all.is_empty()) {
                self.joiners[class]
                    .join(&mut self.lanes[lane].offered[scope as usize][class], &all);
            }
        }
        lanes.for_each(|lane| self.acquire(lane, ordering));
    }

    /// The part of an atomic that reads.
    pub fn receive(&mut self, signal: &Signal, ordering: Ordering) {
        let own = self.workgroups[signal.lane / self.pitch as usize].signals.get(&signal.key());
        let device = signal.device.as_ref().and_then(|signals| signals.get(&signal.key()));
        for (scope, view) in [(Scope::Workgroup, own), (Scope::Device, device)] {
            let offered = &mut self.lanes[signal.lane].offered[scope as usize];
            for (class, clock) in view.into_iter().flatten().enumerate() {
                self.joiners[class].join(&mut offered[class], clock);
            }
        }
        self.acquire(signal.lane, ordering);
    }

    /// The part of an atomic that writes. One that also reads passes on what the place carried.
    pub fn send(&mut self, signal: Signal, ordering: Ordering, passes_on: bool) {
        let (place, Signal { lane, device, .. }) = (signal.key(), signal);
        self.now += u64::from(ordering.releases());
        let key = self.key(None, self.first_invocation + lane as u64);
        let Lane { known, released, .. } = &mut self.lanes[lane];
        let own = &mut self.workgroups[lane / self.pitch as usize].signals;
        for (scope, signals) in [(Scope::Workgroup, Some(own)), (Scope::Device, device)] {
            let Some(signals) = signals else { continue };
            let mut view = signals.remove(&place).filter(|_| passes_on).unwrap_or_default();
            let mut sent = released[scope as usize].clone();
            for class in
                classes(ordering).filter(|_| ordering.releases() && ordering.scope >= scope)
            {
                sent[class] = Release { known: known[class].clone(), time: self.now };
            }
            // Shared variables mean nothing to another workgroup.
            let count = if scope == Scope::Device { Class::Shared as usize } else { 3 };
            for (clock, Release { known, time }) in view.iter_mut().zip(sent).take(count) {
                clock.join(&known);
                clock.raise(key, time);
            }
            if !view.iter().all(Clock::is_empty) {
                signals.insert(place, view);
            }
        }
    }
}
