//! What the lanes of a batch may yet do together: pass barriers, and make subgroup operations.

use super::Certain;
use super::walk::Paths;
use crate::backends::host::code::{Collective, Kind, Scope};
use crate::backends::host::machine::{Machine, apply_collective};
use std::collections::{BTreeMap, BTreeSet};

pub(super) struct Peers<'a> {
    pub machine: &'a Machine<'a>,
    /// The most turns that a lane is supposed to take.
    pub budget: u64,
    /// The lanes that have not ended, rising, each with its next step.
    pub lanes: Vec<(usize, u32)>,
    /// For each subgroup and workgroup, by its number: a step that all its lanes may get as far as.
    reached: BTreeMap<(Scope, usize), u32>,
    /// What a subgroup operation gives, by its step and the lane.
    results: BTreeMap<(u32, usize), Certain>,
}

impl<'a> Peers<'a> {
    pub fn new(machine: &'a Machine<'a>, budget: u64) -> Peers<'a> {
        let mut lanes: Vec<_> = machine.flow.positions().collect();
        lanes.sort_unstable();
        let mut batch =
            Peers { machine, budget, lanes, reached: BTreeMap::new(), results: BTreeMap::new() };
        batch.reached = batch.slowest(batch.lanes.iter().map(|&(_, at)| at));
        batch
    }

    /// Whether `lane` may pass a step at which it waits for the others in its `scope`.
    pub fn may_pass(&self, lane: usize, at: u32, scope: Scope) -> bool {
        self.reached[&(scope, lane / self.machine.code.width(scope))] >= at
    }

    /// What a subgroup operation gives `lane`, unless no round has got that far yet.
    pub fn result(&self, lane: usize, at: u32) -> Option<Certain> {
        self.results.get(&(at, lane)).copied()
    }

    /// Takes in the paths of each of its lanes, and says whether they showed anything new.
    pub fn learn(&mut self, paths: &[Paths]) -> bool {
        let reached = self.slowest(paths.iter().map(|paths| paths.furthest));
        let mut is_new = std::mem::replace(&mut self.reached, reached) != self.reached;
        let size = self.machine.code.subgroup_size as usize;
        let lanes: Vec<_> = self.lanes.iter().zip(paths).map(Mate::new).collect();
        for mates in lanes.chunk_by(|a, b| a.lane / size == b.lane / size) {
            let steps: BTreeSet<u32> =
                mates.iter().flat_map(|mate| mate.paths.operands.keys().copied()).collect();
            for at in steps {
                let results = self.collective(mates, at);
                for mate in mates.iter().filter(|mate| mate.paths.operands.contains_key(&at)) {
                    let old = self.result(mate.lane, at);
                    let found = results.map(|results| results[mate.lane % size]);
                    let new = found.filter(|_| old.is_none_or(|old| old == found));
                    self.results.insert((at, mate.lane), new);
                    is_new |= old != Some(new);
                }
            }
        }
        is_new
    }

    /// The least of the lanes' `steps` in each subgroup and workgroup.
    fn slowest(&self, steps: impl Iterator<Item = u32>) -> BTreeMap<(Scope, usize), u32> {
        let mut slowest = BTreeMap::new();
        for (&(lane, _), step) in self.lanes.iter().zip(steps) {
            for scope in [Scope::Subgroup, Scope::Workgroup] {
                let group = lane / self.machine.code.width(scope);
                let least = slowest.entry((scope, group)).or_insert(step);
                *least = step.min(*least);
            }
        }
        slowest
    }

    /// The results of the operation at a step, if it always has the same lanes and operands.
    fn collective(&self, mates: &[Mate], at: u32) -> Option<[u64; 64]> {
        let (code, size) = (self.machine.code, self.machine.code.subgroup_size as usize);
        let collective: Collective = match code.steps[at as usize].kind {
            Kind::Subgroup(collective) if self.always_meet(mates, at) => collective,
            _ => return None,
        };
        let (mut members, mut values, mut results) = (0, [0; 64], [0; 64]);
        for mate in mates {
            if let Some(&[value, second]) = mate.paths.operands.get(&at) {
                members |= 1 << (mate.lane % size);
                (values[mate.lane % size], results[mate.lane % size]) = (value?, second?);
            }
        }
        apply_collective(collective, members, &values, &mut results[..size]);
        Some(results)
    }

    /// Whether no lane can miss a step that the others take, by going round it or by leaving a loop.
    fn always_meet(&self, mates: &[Mate], at: u32) -> bool {
        let steps = (0..).zip(&self.machine.code.steps).skip(at as usize);
        let ends = steps.filter_map(|(end, step)| match step.kind {
            Kind::Repeat(repeat) if repeat.start <= at => Some(end),
            _ => None,
        });
        let is_skipped = |step: u32| {
            let mut jumps = mates.iter().flat_map(|mate| &mate.paths.jumps);
            jumps.any(|&(from, to)| from < step && step < to)
        };
        let are_on_one_side = mates.iter().all(|mate| (mate.at > at) == (mates[0].at > at));
        are_on_one_side && !ends.chain([at]).any(is_skipped)
    }
}

/// One lane of a subgroup.
struct Mate<'a> {
    lane: usize,
    at: u32,
    paths: &'a Paths,
}

impl<'a> Mate<'a> {
    fn new((&(lane, at), paths): (&(usize, u32), &'a Paths)) -> Mate<'a> {
        Mate { lane, at, paths }
    }
}
