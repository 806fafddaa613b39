//! Proves that a compute shader has no race, or says which accesses it could not keep apart.
//!
//! A race needs only two invocations, so the proof is about any two:
//!
//! 1. `walk` follows one invocation through the function, with `loops` and `phases`. It gives each
//!    access as `terms`: its indices, the tests that lead to it, and the barrier before it.
//! 2. `reader` turns an access into facts about whole numbers, by `rules` and `counters`. What the
//!    local id alone decides is worked out for the whole workgroup, in `lanes`.
//! 3. `pairs` takes each two accesses that could conflict, and has [`affine`](super::affine) refute
//!    that they meet. `agreement` says which unknowns the two invocations share.
//!
//! Every step may forget, and none may invent. Flags and subgroup barriers order nothing here, and
//! whatever is loaded from memory that the shader writes may be anything.

mod agreement;
mod counters;
mod footprint;
mod lanes;
mod lone;
mod loops;
mod number;
mod pairs;
mod phases;
mod reader;
mod rules;
mod samples;
mod terms;
mod walk;

pub use lone::{Lone, lone_adds};

use super::affine::Budget;
use super::{Constants, sizes};
use crate::code::{Function, Op, Storage, VariableId, each_instruction};
use crate::interface::{Assumptions, Proof};
use crate::program::Program;
use pairs::{Candidate, Judge};
use terms::Shape;
use walk::{Place, Walk};

/// The steps of one attempt. Unoptimised, a step takes about a microsecond.
const STEPS: usize = 2_000_000;
/// The longest loop that each attempt unrolls. A loop that is walked once is far cheaper.
const TURNS: [usize; 3] = [0, 12, 256];
/// How many samples of the `&constant`s are proved.
const SAMPLES: usize = 2;

/// Why there is no proof.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    /// What stood in the way.
    pub obstacle: Obstacle,
    /// The accesses that could not be kept apart, unless the work ran out before it came to any.
    pub pair: Option<Pair>,
    /// The id and the bits of each `&constant` in that attempt.
    pub constants: Vec<(u32, u64)>,
}

/// What stood in the way of a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// An index depends on memory, on a float or on another invocation.
    Data,
    /// The indices may be equal, for all that their arithmetic shows.
    Arithmetic,
    /// The budget was spent.
    Work,
    /// No sample of the `&constant`s gives a shader that could run.
    NoSample,
}

/// Two accesses that may race.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// What the first accesses.
    pub variable: VariableId,
    /// The site of each. They may be the same.
    pub sites: [Option<u32>; 2],
    /// Whether each writes.
    pub writes: [bool; 2],
    /// Whether they are in doubt only between workgroups.
    pub is_across_workgroups: bool,
}

/// The proof that goes into a program. A shader with `&constant`s must be proved for some samples of
/// them, and the runtime then calls [`prove_for`] with those in use.
pub fn prove(function: &Function, program: &Program) -> Result<Proof, Doubt> {
    if program.constants.is_empty() {
        return prove_for(function, program, &[]).map(Proof::Assuming);
    }
    let is_meant = |given: &Vec<_>| {
        let (constants, budget) = (Constants::new(function, given), Budget::new(STEPS));
        program.failure_binding.is_none()
            || !Walk::through(function, program, &constants, 0, &budget).always_fails
    };
    let mut outcome =
        Err(Doubt { obstacle: Obstacle::NoSample, pair: None, constants: Vec::new() });
    for given in samples::samples(function, program).filter(is_meant).take(SAMPLES) {
        match prove_for(function, program, &given) {
            Ok(_) => outcome = Ok(Proof::Sampled),
            Err(doubt) if doubt.obstacle == Obstacle::Work => outcome = outcome.or(Err(doubt)),
            Err(doubt) => return Err(doubt),
        }
    }
    outcome
}

/// Proves that `function` has no race with these `&constant`s, in any dispatch that meets the result.
pub fn prove_for(
    function: &Function,
    program: &Program,
    given: &[(u32, u64)],
) -> Result<Assumptions, Doubt> {
    let constants = Constants::new(function, given);
    let mut doubt = Doubt { obstacle: Obstacle::Work, pair: None, constants: given.to_vec() };
    let volume = |size: [u32; 3]| size.map(u128::from).iter().product::<u128>();
    if !sizes(function, &constants).is_ok_and(|sizes| volume(sizes.workgroup_size) <= 1 << 16) {
        return Err(doubt);
    }
    let (mut assumptions, mut proved) = (Assumptions::default(), Vec::new());
    for most_turns in TURNS {
        let budget = Budget::new(STEPS);
        let walk = Walk::through(function, program, &constants, most_turns, &budget);
        let mut places = Vec::from_iter(walk.accesses.iter().map(|access| access.place));
        places.sort();
        places.dedup();
        places.retain(|place| !proved.contains(place));
        let (mut judge, mut first) = (Judge::new(walk, used_axes(function, program)), None);
        for place in places {
            let found = first_doubt(&mut judge, place);
            // What was cut short for want of steps may have missed an access.
            if budget.is_spent() {
                break;
            } else if found.is_none() {
                assumptions.extend(&judge.assumptions);
                proved.push(place);
            }
            first = first.or(found);
        }
        match first {
            None if !budget.is_spent() => return Ok(assumptions),
            Some((obstacle, pair)) => (doubt.obstacle, doubt.pair) = (obstacle, Some(pair)),
            None => doubt.obstacle = Obstacle::Work,
        }
        if budget.is_spent() || !judge.walk.could_unroll {
            break;
        }
    }
    Err(doubt)
}

fn first_doubt(judge: &mut Judge, place: Place) -> Option<(Obstacle, Pair)> {
    let candidates = judge.candidates(place);
    let (writers, readers): (Vec<_>, Vec<_>) = candidates.iter().partition(|c| c.access.writes);
    for (at, a) in writers.iter().enumerate() {
        for b in writers[at..].iter().chain(&readers) {
            judge.walk.budget.spend(1);
            if judge.walk.budget.is_spent() {
                return None;
            } else if a.access.is_atomic && b.access.is_atomic {
                continue;
            }
            let is_across_workgroups = judge.are_apart_within(a, b);
            if !is_across_workgroups || !judge.are_apart_across(a, b) {
                let pair = Pair {
                    variable: a.access.variable,
                    sites: [a, b].map(|side| side.access.site),
                    writes: [a, b].map(|side| side.access.writes),
                    is_across_workgroups,
                };
                return Some((obstacle(&judge.walk, [a, b]), pair));
            }
        }
    }
    None
}

fn obstacle(walk: &Walk, pair: [&Candidate; 2]) -> Obstacle {
    let indices = pair.map(|side| &side.access.indices[..]).concat();
    let is_data = |term: &terms::Term| {
        matches!(walk.terms[*term].shape, Shape::Opaque | Shape::Read(Op::Load, ..))
    };
    let has_data = footprint::ingredients(&walk.terms, &walk.loops, &indices).iter().any(is_data);
    if has_data { Obstacle::Data } else { Obstacle::Arithmetic }
}

/// For each axis, whether the shader uses a workgroup's or a global id along it. To name an
/// invocation in a report is no use.
fn used_axes(function: &Function, program: &Program) -> [bool; 3] {
    let (mut axes, mut is_used) = (vec![None; function.values.len()], [false; 3]);
    each_instruction(&function.body, &mut |instruction| {
        if let (Op::GlobalId(axis) | Op::WorkgroupId(axis), Some(id)) =
            (instruction.op, instruction.result)
        {
            axes[id.0 as usize] = Some(axis as usize);
        }
        let is_report = matches!(function.storage(instruction),
            Some(Storage::Buffer(number)) if program.binding(number).is_none());
        instruction.each_input(&mut |id| {
            if let Some(axis) = axes[id.0 as usize].filter(|_| !is_report) {
                is_used[axis] = true;
            }
        });
    });
    is_used
}
