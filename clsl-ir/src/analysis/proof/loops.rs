//! Walks a loop: once for any of its turns, or where the local id alone ends it, turn by turn.

use super::phases::{self, Origin, Phase};
use super::terms::{Literal, LoopId, Shape, Term, Terms};
use super::walk::{State, Walk, bits};
use crate::code::{Label, Node, Op, Scope, each_instruction};

/// A loop that was walked once for any turn.
pub struct Loop {
    /// Whatever is newer than this was made inside the loop, or after it.
    pub turn: Term,
    /// The nearest such loop around it.
    pub parent: Option<LoopId>,
    pub carried: Vec<Carried>,
    /// These held at the end of every turn but the last.
    pub goes_on: Vec<Literal>,
}

/// A local that a loop stores.
#[derive(Clone, Copy)]
pub struct Carried {
    pub term: Term,
    pub start: Option<Term>,
    /// Its value for the next turn.
    pub next: Option<Term>,
    pub course: Course,
}

/// How a carried value follows from the count of turns.
#[derive(Clone, Copy)]
pub enum Course {
    Unknown,
    /// Each turn adds the same `step`, or takes it away. That may wrap.
    Counts {
        start: Term,
        step: Term,
        rises: bool,
    },
    /// Each turn divides it, so it is at most what it was at first.
    Shrinks {
        start: Term,
    },
    /// It is always equal to this term.
    Equals(Term),
}

impl Walk<'_> {
    pub fn repeat(&mut self, label: Label, body: &[Node], state: State) -> Option<State> {
        let (accesses, earlier, id) = (self.accesses.len(), self.exits.len(), self.loops.len());
        let summary = self.summarize(label, body, state.clone());
        if !self.is_countable(id) {
            return summary;
        }
        let kept = (self.accesses.split_off(accesses), self.exits.split_off(earlier));
        let guard = state.guard.clone();
        if self.unroll(body, state) {
            let mut end = self.gather(label, earlier, None)?;
            self.restore(&mut end, guard, earlier);
            return Some(end);
        }
        self.could_unroll = true;
        self.accesses.splice(accesses.., kept.0);
        self.exits.splice(earlier.., kept.1);
        summary
    }

    /// Walks turn after turn, and gives whether every invocation has then left.
    fn unroll(&mut self, body: &[Node], mut state: State) -> bool {
        let (mut lanes, mut tested) = (Vec::from_iter(0..self.terms.lanes.count()), 0);
        for _ in 0..self.most_turns {
            let Some(next) = self.sequence(body, state) else { return true };
            state = next;
            let tests = state.guard.get(tested..).unwrap_or_default();
            self.terms.keep_lanes(&mut lanes, tests, self.budget);
            tested = state.guard.len();
            if lanes.is_empty() {
                return true;
            }
        }
        false
    }

    /// Whether a loop has a test that the local id may decide in each turn. It is only a guess.
    fn is_countable(&self, id: LoopId) -> bool {
        let (terms, this) = (&self.terms, &self.loops[id]);
        let mut is_decided: Vec<bool> = Vec::new();
        for entry in &terms.entries[this.turn.0 as usize..] {
            let operand = |term: &Term| match term.0.checked_sub(this.turn.0) {
                Some(at) => is_decided[at as usize],
                None => terms[*term].is_local,
            };
            is_decided.push(match &entry.shape {
                Shape::Apply(_, operands) => operands.iter().all(operand),
                Shape::Carried(of, at) if *of == id => {
                    this.carried[*at].start.is_some_and(|start| terms[start].is_local)
                }
                _ => entry.is_local,
            });
        }
        let varies = this.goes_on.iter().filter(|(test, _)| terms[*test].newest >= this.turn);
        varies.into_iter().any(|(test, _)| is_decided[(test.0 - this.turn.0) as usize])
    }

    /// Walks the body with an unknown for each local that it stores. That covers every turn.
    fn summarize(&mut self, label: Label, body: &[Node], mut state: State) -> Option<State> {
        let (accesses, earlier, id) = (self.accesses.len(), self.exits.len(), self.loops.len());
        let (stored, has_barrier) = self.survey(body);
        let (before, turn) = (state.clone(), self.terms.atom(Shape::Turn(id), 64));
        let mut carried = Vec::new();
        for (at, local) in stored.iter().enumerate() {
            let ty = self.function.variables[*local].element;
            let term = self.terms.atom(Shape::Carried(id, at), bits(ty));
            let start = state.locals[*local].replace(term);
            carried.push(Carried { term, start, next: Some(term), course: Course::Unknown });
        }
        let parent = self.around.last().copied();
        self.loops.push(Loop { turn, parent, carried, goes_on: Vec::new() });
        if has_barrier {
            state.phases.fill(Phase::beginning(Origin::Before(id), &[]));
        }
        state.is_unfenced = [true; 3];
        self.around.push(id);
        let end = self.sequence(body, state);
        self.around.pop();

        if let Some(end) = &end {
            let this = &mut self.loops[id];
            this.goes_on = self.terms.literals(&end.guard);
            for (carried, local) in this.carried.iter_mut().zip(stored) {
                carried.next = end.locals[local];
            }
            for at in 0..this.carried.len() {
                this.carried[at].course =
                    this.course(&mut self.terms, at).unwrap_or(Course::Unknown);
            }
        }
        let mut after = self.gather(label, earlier, None);
        for class in (0..3).filter(|_| has_barrier) {
            let at_end = end.as_ref().map_or(&[][..], |end| &end.phases[class]);
            let at_head = phases::at_head(id, &before.phases[class], at_end);
            // What ended the loop tells its last turn from the others, and the guard will forget it.
            if let Some(after) = after.as_mut().filter(|_| !phases::can_skip_barriers(id, at_end)) {
                let ended =
                    self.terms.all(after.guard.get(before.guard.len()..).unwrap_or_default());
                let mark = |phase: &Phase| Phase {
                    test: self.terms.and(phase.test, ended),
                    ..phase.clone()
                };
                after.phases[class] = after.phases[class].iter().map(mark).collect();
            }
            let states = self.exits[earlier..].iter_mut().map(|(_, state)| state).chain(&mut after);
            let made = self.accesses[accesses..].iter_mut().filter(|a| a.place.class() == class);
            let of_states = states.map(|state| &mut state.phases[class]);
            for phases in of_states.chain(made.map(|access| &mut access.phases)) {
                self.budget.spend(phases.len() * at_head.len());
                phases::resolve(&mut self.terms, phases, id, &at_head);
            }
        }
        self.restore(after.as_mut()?, before.guard, earlier);
        after
    }

    /// The followed locals that `body` stores, and whether it has a barrier.
    fn survey(&self, body: &[Node]) -> (Vec<usize>, bool) {
        let (mut stored, mut has_barrier) = (Vec::new(), false);
        each_instruction(body, &mut |instruction| {
            self.budget.spend(1);
            has_barrier |= instruction.op == Op::Barrier(Scope::Workgroup);
            let target = instruction.target.filter(|_| instruction.op.writes_target());
            let local = target.map(|pointer| pointer.variable).filter(|id| self.is_followed(*id));
            stored.extend(local.map(|id| id.0 as usize));
        });
        stored.sort();
        stored.dedup();
        (stored, has_barrier)
    }
}

impl Loop {
    /// Whether `term` is the same in every turn.
    pub fn keeps(&self, terms: &Terms, term: Term) -> bool {
        terms[term].newest < self.turn
    }

    fn course(&self, terms: &mut Terms, at: usize) -> Option<Course> {
        let Carried { term, start, next, .. } = self.carried[at];
        let (start, next) = (start?, next?);
        if next == term {
            return Some(Course::Equals(start));
        }
        if let Some((step, rises)) = self.step(terms, term, next) {
            let bits = terms[step].bits;
            let negative = terms.value(step).filter(|step| step >> (bits - 1) == 1);
            let opposite = negative.map(|step| (terms.constant(step.wrapping_neg(), bits), !rises));
            let (step, rises) = opposite.unwrap_or((step, rises));
            return Some(Course::Counts { start, step, rises });
        }
        if matches!(&terms[next].shape, Shape::Apply(Op::UDiv | Op::UShiftRight, of) if of[0] == term)
        {
            return Some(Course::Shrinks { start });
        }
        let second = self.second_of_two(terms, term, start, next)?;
        let (parity, zero) = (terms.with(Op::And, self.turn, 1), terms.constant(0, 64));
        let is_even = terms.apply(Op::IEqual, &[parity, zero], 1);
        Some(Course::Equals(terms.select(is_even, start, second)))
    }

    /// What `next` adds to `counter` or takes from it, if that is the same in every turn.
    fn step(&self, terms: &mut Terms, counter: Term, next: Term) -> Option<(Term, bool)> {
        let Shape::Apply(op @ (Op::IAdd | Op::ISub), operands) = &terms[next].shape else {
            return None;
        };
        let (rest, step, rises) = match operands[..] {
            [rest, step] if self.keeps(terms, step) => (rest, step, *op == Op::IAdd),
            [step, rest] if self.keeps(terms, step) && *op == Op::IAdd => (rest, step, true),
            _ => return None,
        };
        if rest == counter {
            return Some((step, rises));
        }
        let (more, also_rises) = self.step(terms, counter, rest)?;
        let total = terms.binary(if rises == also_rises { Op::IAdd } else { Op::ISub }, step, more);
        self.keeps(terms, total).then_some((total, rises))
    }

    /// A value's second, if its third is its first again: it is flipped, or swapped with another.
    fn second_of_two(
        &self,
        terms: &mut Terms,
        term: Term,
        start: Term,
        next: Term,
    ) -> Option<Term> {
        match terms[next].shape.clone() {
            Shape::Apply(Op::Not, operands) if operands == [term] => {
                Some(terms.apply(Op::Not, &[start], terms[start].bits))
            }
            Shape::Apply(op @ (Op::Xor | Op::ISub), operands) => {
                let other = match operands[..] {
                    [other, own] if own == term => other,
                    [own, other] if own == term && op == Op::Xor => other,
                    _ => return None,
                };
                self.keeps(terms, other).then(|| terms.binary(op, other, start))
            }
            _ => {
                let swaps = |other: &&Carried| other.term == next && other.next == Some(term);
                self.carried.iter().find(swaps)?.start
            }
        }
    }
}
