//! What the analysis knows of the variables at one point.

use super::arithmetic::{Knowledge, Known, Narrowing};
use super::divergence::{Divergence, Level};
use super::writes_ahead::Variables;
use std::rc::Rc;

const CHUNK: usize = 64;

/// Something for each component of each variable that is assigned to.
///
/// Chunks are shared between copies until they are written, so a branch costs little.
#[derive(Clone)]
struct Cells<T>(Vec<Rc<[T; CHUNK]>>);

impl<T: Clone> Cells<T> {
    fn new(count: usize, blank: T) -> Cells<T> {
        let blank = Rc::new(std::array::from_fn(|_| blank.clone()));
        Cells(vec![blank; count.div_ceil(CHUNK)])
    }

    fn get(&self, index: usize) -> &T {
        &self.0[index / CHUNK][index % CHUNK]
    }

    fn set(&mut self, index: usize, cell: T) {
        Rc::make_mut(&mut self.0[index / CHUNK])[index % CHUNK] = cell;
    }

    /// Replaces each cell by what it and `other`'s `rise` to, if they do. Gives whether any did.
    fn join(&mut self, other: &Cells<T>, rise: impl Fn(&T, &T) -> Option<T>) -> bool {
        let mut has_risen = false;
        for (ours, theirs) in
            self.0.iter_mut().zip(&other.0).filter(|(ours, theirs)| !Rc::ptr_eq(ours, theirs))
        {
            for index in 0..CHUNK {
                if let Some(risen) = rise(&ours[index], &theirs[index]) {
                    Rc::make_mut(ours)[index] = risen;
                    has_risen = true;
                }
            }
        }
        has_risen
    }
}

#[derive(Clone)]
pub struct State {
    divergences: Cells<Divergence>,
    knowledge: Cells<Knowledge>,
    /// The shared variables that some invocation may have written since the last barrier.
    pub written: Variables,
}

impl State {
    /// With so many cells of divergence and of knowledge.
    pub fn new(divergences: usize, knowledge: usize, written: Variables) -> State {
        let divergences = Cells::new(divergences, Divergence::UNIFORM);
        State { divergences, knowledge: Cells::new(knowledge, None), written }
    }

    pub fn divergence(&self, cell: usize) -> Divergence {
        *self.divergences.get(cell)
    }

    pub fn set_divergence(&mut self, cell: usize, divergence: Divergence) {
        if divergence.level != Level::Uniform || self.divergence(cell).level != Level::Uniform {
            self.divergences.set(cell, divergence);
        }
    }

    pub fn knowledge(&self, cell: usize) -> Knowledge {
        self.knowledge.get(cell).clone()
    }

    pub fn set_knowledge(&mut self, cell: usize, knowledge: Knowledge) {
        self.knowledge.set(cell, knowledge);
    }

    /// Takes in that a test has this answer.
    pub fn narrow(&mut self, narrowings: &[Narrowing], truth: bool) {
        for (cell, ranges) in narrowings {
            let narrowed =
                |known: Rc<Known>| Known::clone(&known).narrowed(ranges[usize::from(truth)]);
            self.set_knowledge(*cell, self.knowledge(*cell).map(narrowed).map(Rc::new));
        }
    }

    /// Takes in `other`, and gives whether anything rose. See [`Known::or`] for `widens`.
    pub fn join(&mut self, other: &State, widens: bool) -> bool {
        let diverges = self.divergences.join(&other.divergences, |ours, theirs| {
            (theirs.level > ours.level).then_some(*theirs)
        });
        let forgets = self.knowledge.join(&other.knowledge, |ours, theirs| {
            let ours = ours.as_ref()?;
            let Some(theirs) = theirs else { return Some(None) };
            let either = (!Rc::ptr_eq(ours, theirs)).then(|| ours.or(theirs, widens))?;
            (either != **ours).then(|| Some(Rc::new(either)))
        });
        let count = self.written.len();
        self.written.extend(&other.written);
        diverges || forgets || self.written.len() > count
    }
}

/// Takes `other` into what is known where two paths meet. A path that nothing runs is `None`.
pub fn meet(state: &mut Option<State>, other: Option<State>) {
    match (state.as_mut(), other) {
        (Some(state), Some(other)) => drop(state.join(&other, false)),
        (None, other) => *state = other,
        (Some(_), None) => {}
    }
}
