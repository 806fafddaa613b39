//! Which accesses no barrier keeps apart.
//!
//! The compiler lets a barrier stand only where a whole workgroup comes to it together. So all of a
//! workgroup's invocations pass the same barriers, in the same turns of the same loops, and two
//! accesses are unordered only if the last barrier before each is the very same passing. What lies
//! between two passings is a *phase*.

use super::terms::{LoopId, Term, Terms};
use std::rc::Rc;

/// Where a phase began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Start,
    /// Each copy of an unrolled barrier has its own number.
    Barrier(usize),
    /// Before this turn of a loop whose body is still being walked.
    Before(LoopId),
}

/// When a phase began, as seen from the current turn of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Began {
    ThisTurn,
    LastTurn,
    /// Before the loop, and this is its first turn.
    BeforeFirst,
}

/// A phase that an invocation may be in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Phase {
    pub origin: Origin,
    /// Outer loops come first. Of a loop that is left out, nothing is known.
    pub loops: Vec<(LoopId, Began)>,
    /// Holds whenever the invocation is in this phase.
    pub test: Term,
    /// If it began in the last turn of a loop, that loop, and the phase as that turn's end saw it.
    pub earlier: Option<(LoopId, Rc<Phase>)>,
}

/// An invocation is in one of these.
pub type Phases = Rc<[Phase]>;

impl Phase {
    /// One that begins now, inside `loops`.
    pub fn beginning(origin: Origin, loops: &[LoopId]) -> Phases {
        let loops = loops.iter().map(|id| (*id, Began::ThisTurn)).collect();
        Rc::new([Phase { origin, loops, test: Term::TRUE, earlier: None }])
    }

    pub fn began(&self, id: LoopId) -> Option<Began> {
        self.loops.iter().find(|(other, _)| *other == id).map(|(_, began)| *began)
    }

    fn is_like(&self, other: &Phase) -> bool {
        self.origin == other.origin && self.loops == other.loops && self.earlier == other.earlier
    }
}

/// The phases where two paths join. `took_first` tells which was taken.
pub fn join(terms: &mut Terms, took_first: Term, first: &Phases, second: &Phases) -> Phases {
    if Rc::ptr_eq(first, second) {
        return first.clone();
    }
    let mut all: Vec<Phase> = Vec::new();
    for phase in first.iter().chain(second.iter()) {
        if !all.iter().any(|known| known.is_like(phase)) {
            let [a, b] = [first, second].map(|phases| {
                let alike = phases.iter().filter(|other| other.is_like(phase));
                alike.fold(Term::FALSE, |any, other| terms.or(any, other.test))
            });
            all.push(Phase { test: terms.select(took_first, a, b), ..phase.clone() });
        }
    }
    all.into()
}

/// Whether some path through a turn of the loop passes no barrier, given the phases at its end.
pub fn can_skip_barriers(id: LoopId, at_end: &[Phase]) -> bool {
    at_end.iter().any(|phase| phase.origin == Origin::Before(id))
}

/// The phases at the start of any turn of a loop, from those before it and at the end of a turn.
pub fn at_head(id: LoopId, before: &[Phase], at_end: &[Phase]) -> Vec<Phase> {
    // If a turn can skip every barrier, a phase may have begun any number of turns ago.
    let is_known = !can_skip_barriers(id, at_end);
    let note = |began| is_known.then_some((id, began));
    let entering = before.iter().map(|phase| {
        let loops = phase.loops.iter().copied().chain(note(Began::BeforeFirst)).collect();
        Phase { loops, ..phase.clone() }
    });
    // The test and the inner loops speak of an earlier turn's values, not of this one's.
    let returning = at_end.iter().filter(|phase| phase.origin != Origin::Before(id)).map(|phase| {
        let outer = phase.loops.iter().copied().filter(|(other, _)| *other < id);
        let loops = outer.chain(note(Began::LastTurn)).collect();
        let earlier = is_known.then(|| (id, Rc::new(phase.clone())));
        Phase { origin: phase.origin, loops, test: Term::TRUE, earlier }
    });
    let mut all = Vec::from_iter(entering.chain(returning));
    all.sort();
    all.dedup();
    all
}

/// Puts the phases `at_head` of a loop in place of the one that stood for them.
pub fn resolve(terms: &mut Terms, phases: &mut Phases, id: LoopId, at_head: &[Phase]) {
    let mut all = Vec::new();
    for phase in phases.iter() {
        if phase.origin != Origin::Before(id) {
            all.push(phase.clone());
            continue;
        }
        all.extend(at_head.iter().map(|head| Phase {
            loops: [&head.loops[..], &phase.loops].concat(),
            test: terms.and(head.test, phase.test),
            ..head.clone()
        }));
    }
    *phases = all.into();
}
