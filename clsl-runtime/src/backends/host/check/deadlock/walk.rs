//! Follows every path that one lane may still take.

use super::batch::Peers;
use super::memory::{Changes, Reach};
use super::range::{self, Range};
use super::words::Words;
use super::{Certain, Fuel, Unproved};
use crate::backends::host::code::{Action, Kind, Scope, Step, ZERO};
use clsl_ir::{Op, Operation, truncate};
use std::collections::{BTreeMap, BTreeSet};

/// What a walk found.
#[derive(Default)]
pub(super) struct Paths {
    /// The highest step that the lane may reach.
    pub furthest: u32,
    /// The last step of the outermost loop that it may go round.
    pub outermost_loop: Option<u32>,
    /// Whether a path ends where the lane waits for others.
    pub is_blocked: bool,
    /// From where to where it may go forward.
    pub jumps: Vec<(u32, u32)>,
    /// What it gives to each subgroup operation, by the step.
    pub operands: BTreeMap<u32, [Certain; 2]>,
}

pub(super) struct Walk<'a> {
    batch: &'a Peers<'a>,
    lane: usize,
    changes: &'a mut Changes,
    fuel: &'a mut Fuel,
    /// What holds on every path so far into each step that is jumped to.
    entries: BTreeMap<u32, Words>,
    /// The entries that have changed since they were followed.
    stale: BTreeSet<u32>,
    paths: Paths,
}

impl<'a> Walk<'a> {
    pub fn new(
        batch: &'a Peers<'a>,
        lane: usize,
        changes: &'a mut Changes,
        fuel: &'a mut Fuel,
    ) -> Walk<'a> {
        let (entries, stale, paths) = Default::default();
        Walk { batch, lane, changes, fuel, entries, stale, paths }
    }

    pub fn from(mut self, at: u32) -> Result<Paths, Unproved> {
        let machine = self.batch.machine;
        let now = (0..machine.code.registers)
            .map(|at| Some(Range::of(machine.registers.get(at, self.lane))));
        self.follow(at, Words(now.collect()))?;
        while let Some(at) = self.stale.pop_first() {
            self.follow(at, self.entries[&at].clone())?;
        }
        Ok(self.paths)
    }

    /// Goes as far as the next jump.
    fn follow(&mut self, first: u32, mut words: Words) -> Result<(), Unproved> {
        self.fuel.burn(1 + words.0.len() / 8)?;
        let steps = &self.batch.machine.code.steps;
        for (at, step) in (first..).zip(&steps[first as usize..]) {
            self.fuel.burn(1)?;
            self.paths.furthest = self.paths.furthest.max(at);
            let [a, b, c] = step.operands.map(|operand| words.get(operand));
            let result = match step.kind {
                Kind::Return => return Err(Unproved),
                Kind::Jump(target) => {
                    self.enter(at, target, &words);
                    break;
                }
                Kind::Branch(then, otherwise) => {
                    for (outcome, target) in [(true, then), (false, otherwise)] {
                        match a {
                            Some(test) if (test != 0) == outcome => self.enter(at, target, &words),
                            Some(_) => {}
                            None => {
                                let block = &steps[first as usize..at as usize];
                                let words = words.assuming(step.operands[0][0], outcome, block);
                                self.enter(at, target, &words);
                            }
                        }
                    }
                    break;
                }
                Kind::Repeat(repeat) => {
                    if repeat.together.is_none_or(|scope| self.passes(at, scope)) {
                        self.paths.outermost_loop = self.paths.outermost_loop.max(Some(at));
                        words.take_turn();
                        self.enter(at, repeat.start, &words);
                    }
                    break;
                }
                Kind::Converge(scope) if !self.passes(at, scope) => break,
                Kind::Converge(_) | Kind::Barrier(..) | Kind::Fence(_) => continue,
                Kind::RangeMark(..) | Kind::Nothing => continue,
                Kind::Subgroup(_) => match self.collective(at, [a, b]) {
                    Some(result) => result,
                    None => break,
                },
                Kind::Copy if step.result[0] != ZERO => {
                    words.0[step.result[0] as usize] = words.0[step.operands[0][0] as usize];
                    continue;
                }
                Kind::Copy => continue,
                Kind::Scalar(operation) | Kind::Vector(operation, _) | Kind::Wide(operation, _) => {
                    let result = compute(operation, [a, b, c]);
                    if result.is_none()
                        && operation.from == 32
                        && step.writes().eq([step.result[0]])
                    {
                        let [a, b, _] = step.operands.map(|[low, _]| words.0[low as usize]);
                        let apply = |(a, b)| range::apply(operation.op, a, b, self.batch.budget);
                        words.0[step.result[0] as usize] = a.zip(b).and_then(apply);
                        continue;
                    }
                    result
                }
                Kind::LoadLocal(array) | Kind::StoreLocal(array) => {
                    self.local(step, array, [a, b], &mut words)?
                }
                Kind::Texture(_) => None,
                Kind::Load(place) => self.access(at, place.region, Action::Load, [a, b, c])?,
                Kind::Store(place) => self.access(at, place.region, Action::Store, [a, b, c])?,
                Kind::Atomic(place, atomic) => {
                    self.access(at, place.region, atomic.action, [a, b, c])?
                }
            };
            words.set(step.result, result);
        }
        Ok(())
    }

    fn enter(&mut self, from: u32, to: u32, words: &Words) {
        if to > from + 1 && !self.paths.jumps.contains(&(from, to)) {
            self.paths.jumps.push((from, to));
        }
        let is_new = match self.entries.get_mut(&to) {
            Some(entry) => entry.take_in(words, to <= from),
            None => self.entries.insert(to, words.clone()).is_none(),
        };
        if is_new {
            self.stale.insert(to);
        }
    }

    fn passes(&mut self, at: u32, scope: Scope) -> bool {
        let passes = self.batch.may_pass(self.lane, at, scope.min(Scope::Workgroup));
        self.paths.is_blocked |= !passes;
        passes
    }

    fn collective(&mut self, at: u32, given: [Certain; 2]) -> Option<Certain> {
        let operands = self.paths.operands.entry(at).or_insert(given);
        *operands = [0, 1].map(|at| operands[at].filter(|_| operands[at] == given[at]));
        self.batch.result(self.lane, at)
    }

    fn local(
        &mut self,
        step: &Step,
        array: u32,
        [index, value]: [Certain; 2],
        words: &mut Words,
    ) -> Result<Certain, Unproved> {
        let array = &self.batch.machine.code.arrays[array as usize];
        let elements = &mut words.0[array.first as usize..][..array.length as usize];
        let value = value.map(|value| Range::of(value as u32));
        match (step.kind, index.map(|index| elements.get_mut(index as usize))) {
            (Kind::LoadLocal(_), Some(element)) => {
                return Ok(
                    element.map_or(Some(0), |word| word.and_then(Range::only).map(u64::from))
                );
            }
            (Kind::StoreLocal(_), Some(Some(element))) => *element = value,
            (Kind::StoreLocal(_), None) => {
                self.fuel.burn(elements.len() / 16)?;
                elements.fill(None);
            }
            _ => {}
        }
        Ok(None)
    }

    fn access(
        &mut self,
        at: u32,
        region: u32,
        action: Action,
        [index, value, expected]: [Certain; 3],
    ) -> Result<Certain, Unproved> {
        let index = index.map(|index| index as u32);
        let reach = Reach { machine: self.batch.machine, at, region, lane: self.lane, index };
        let old = self.changes.read(reach, self.fuel)?;
        let new = match action {
            Action::Load => return Ok(old),
            Action::CompareExchange if old.zip(expected).is_some_and(|(a, b)| a != b) => {
                return Ok(old);
            }
            Action::Store | Action::Exchange | Action::CompareExchange => value,
            Action::Combine(operation) => compute(operation, [old, value, Some(0)]),
        };
        self.changes.write(reach, new, self.fuel)?;
        Ok(old)
    }
}

fn compute(operation: Operation, operands: [Certain; 3]) -> Certain {
    let ones = truncate(u64::MAX, operation.to);
    match (operation.op, operands) {
        (_, [Some(a), Some(b), Some(c)]) => Some(operation.apply([a, b, c])),
        (Op::Select, [Some(test), then, otherwise]) => {
            if test != 0 {
                then
            } else {
                otherwise
            }
        }
        (Op::Select, [None, then, otherwise]) if then == otherwise => then,
        (Op::And | Op::IMul, [a, b, _]) if [a, b].contains(&Some(0)) => Some(0),
        (Op::Or, [a, b, _]) if [a, b].contains(&Some(ones)) => Some(ones),
        _ => None,
    }
}
