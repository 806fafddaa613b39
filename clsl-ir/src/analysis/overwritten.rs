//! The shared variables whose first zeros nothing can read, in one pipeline.
//!
//! A trial with only the `&constant`s and the local ids known stands for every workgroup of every
//! dispatch. A read that it meets after a sure store of the same scalar sees that store, or a later
//! one, or is a race. The exception is a flag, which can order the two the other way round. So a
//! store does not count if an atomic before it may have heard from another invocation.

use super::trial::{self, Budget, Graph, Observer, Plan, Registers, Signal, Trial, UNKNOWN};
use super::{Constants, sizes};
use crate::code::{Function, Op, Storage, VariableId};

/// Some tens of milliseconds, unoptimised.
const BUDGET: Budget = Budget { steps: 400_000, loop_share: 2, turns: usize::MAX };
/// These two are past every device's limits.
const MOST_INVOCATIONS: u64 = 4096;
const MOST_SHARED_BYTES: u64 = 1 << 20;

/// The shared variables of which no race-free run can read a scalar that has not been stored,
/// whatever the uniforms, the lengths, the workgroup and the data. It may leave some out.
pub fn overwritten(function: &Function, constants: &Constants) -> Vec<VariableId> {
    let Ok(sizes) = sizes(function, constants) else { return Vec::new() };
    let volume =
        sizes.workgroup_size.iter().fold(1, |all: u64, side| all.saturating_mul((*side).into()));
    if !(1..=MOST_SHARED_BYTES).contains(&sizes.shared_bytes) || volume > MOST_INVOCATIONS {
        return Vec::new();
    }
    let mut coverages = Vec::new();
    for (variable, is_used) in function.variables.iter().zip(function.used_variables()) {
        coverages.push((is_used && variable.storage == Storage::Shared).then(|| {
            let length = variable.length.map_or(1, |length| constants.get(length) as u32);
            Coverage::new(length as usize, variable.element.width)
        }));
    }
    let watched = Vec::from_iter(coverages.iter().map(Option::is_some));
    let plan = Plan::new(&Graph::new(function), &watched, &vec![true; watched.len()]);
    let undecided = coverages.iter().flatten().count();
    let mut survey = Survey { plan: &plan, coverages, undecided, has_heard: false };
    let has_ended = Trial::new(&plan, constants, sizes.workgroup_size, BUDGET).run(&mut survey);
    let is_safe = |coverage: &Coverage| coverage.verdict.unwrap_or(has_ended);
    let variables = (0..).map(VariableId).zip(&survey.coverages);
    variables
        .filter(|(_, coverage)| coverage.as_ref().is_some_and(is_safe))
        .map(|(id, _)| id)
        .collect()
}

/// What has surely been stored of one variable.
struct Coverage {
    /// By element, a bit for each component.
    stored: Box<[u8]>,
    /// The bits of a whole element.
    whole: u8,
    /// The elements that are not yet whole.
    missing: usize,
    /// True once all of it is stored, and false once a zero may have been read.
    verdict: Option<bool>,
}

impl Coverage {
    fn new(length: usize, width: u8) -> Coverage {
        let (stored, whole) = (vec![0; length].into(), (1 << width) - 1);
        Coverage { stored, whole, missing: length, verdict: None }
    }

    /// The element and the bits that an access reaches, if they are known and in range.
    fn place(&self, element: u64, component: Option<u64>) -> Option<(usize, u8)> {
        let bits = match component {
            None => self.whole,
            Some(component) if component < 4 => 1 << component,
            Some(_) => return None,
        };
        (element < self.stored.len() as u64 && bits & !self.whole == 0)
            .then_some((element as usize, bits))
    }

    fn store(&mut self, (element, bits): (usize, u8)) {
        let before = self.stored[element];
        self.stored[element] |= bits;
        if before != self.whole && self.stored[element] == self.whole {
            self.missing -= 1;
        }
    }
}

struct Survey<'a> {
    plan: &'a Plan<'a>,
    /// By variable.
    coverages: Vec<Option<Coverage>>,
    undecided: usize,
    has_heard: bool,
}

impl Survey<'_> {
    fn decide(&mut self, variable: VariableId, verdict: bool) {
        if let Some(coverage @ Coverage { verdict: None, .. }) =
            &mut self.coverages[variable.0 as usize]
        {
            coverage.verdict = Some(verdict);
            self.undecided -= 1;
        }
    }
}

impl Observer for Survey<'_> {
    fn given(&mut self, _: Op) -> u64 {
        UNKNOWN
    }

    fn uniform(&mut self, _: u64) -> u64 {
        UNKNOWN
    }

    fn access(&mut self, access: usize, lanes: &[usize], registers: &Registers) -> usize {
        let trial::Access { instruction, variable, indices, .. } = self.plan.accesses[access];
        // An atomic store does not count, since an atomic load may come before it with no race.
        let stores = instruction.op == Op::Store && !self.has_heard;
        let Some(coverage @ Coverage { verdict: None, .. }) =
            &mut self.coverages[variable.0 as usize]
        else {
            return 0;
        };
        if !stores && !instruction.op.reads_target() {
            return 0;
        }
        let has_component = instruction.target.is_some_and(|pointer| pointer.component.is_some());
        for &lane in lanes {
            let component = has_component.then(|| registers.get(indices[1], lane));
            match coverage.place(registers.get(indices[0], lane), component) {
                Some(place) if stores => coverage.store(place),
                Some((element, bits)) if coverage.stored[element] & bits == bits => {}
                None if stores => {}
                _ => {
                    self.decide(variable, false);
                    return 0;
                }
            }
        }
        if coverage.missing == 0 {
            self.decide(variable, true);
        }
        2 * lanes.len()
    }

    fn may_access(&mut self, access: usize) {
        let access = &self.plan.accesses[access];
        if access.instruction.op.reads_target() {
            self.decide(access.variable, false);
        }
    }

    fn signal(&mut self, signal: Signal, is_whole: bool) {
        self.has_heard =
            signal == Signal::Hear || (self.has_heard && !trial::is_fresh_start(signal, is_whole));
    }

    fn is_done(&self) -> bool {
        self.undecided == 0
    }
}
