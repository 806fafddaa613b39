//! One run of a kernel: its code, its memory and its size.

use super::code::{Code, Kind, Storage, coordinates};
use super::machine::{Machine, Stray};
use super::mask::MAX_LANES;
use super::memory::Memory;
use crate::backends::contract::{ImageShape, Sampler};
use crate::common::{Access, Error, Invocation, Location, OutOfRange, Stuck, Undefined};
use clsl_ir::Program;
use std::sync::Arc;

/// The lanes that a batch aims for: enough to hide the cost of starting a step, and few enough for
/// the registers in use to stay in the first cache.
const BATCH_LANES: usize = 512;
/// The most bytes of shared variables and local arrays that make it worth batching workgroups.
const BATCH_BYTES: usize = 32 << 10;

pub(super) struct Workload {
    pub code: Arc<Code>,
    /// For each region. Those of shared variables are empty.
    pub memories: Vec<Memory>,
    /// For each region that is a texture, the shape of what its memory holds, and its sampler.
    pub textures: Vec<Option<(ImageShape, Sampler)>>,
    pub block: Vec<u32>,
    pub counts: [u32; 3],
    pub loop_budget: u64,
    /// Whether the host reports indices out of range. The checked device does so by itself.
    pub is_strict: bool,
}

/// What went wrong in a batch.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    Stuck { step: u32, invocation: u64 },
    Deadlock { step: u32, invocation: u64 },
    OutOfRange(Stray),
    OutOfMemory,
}

impl Workload {
    pub fn workgroups(&self) -> u64 {
        self.counts.iter().fold(1, |total: u64, &count| total.saturating_mul(count.into()))
    }

    /// How many workgroups to run together, leaving some for each of `threads`.
    pub fn batch_size(&self, threads: usize) -> usize {
        let (code, pitch) = (&self.code, self.code.pitch as usize);
        let shared = code.regions.iter().map(|region| match region.storage {
            Storage::Shared { bytes } => bytes as usize,
            _ => 0,
        });
        let local = code.arrays.iter().map(|array| 4 * pitch * array.length as usize);
        let by_memory = BATCH_BYTES / shared.chain(local).sum::<usize>().max(1);
        let by_count = self.workgroups().div_ceil(threads as u64).min(MAX_LANES as u64) as usize;
        (BATCH_LANES / pitch).min(by_memory).min(by_count).max(1)
    }

    /// The ids of an invocation, from its workgroup's number times the pitch, plus its index.
    pub fn invocation(&self, number: u64) -> Invocation {
        let (pitch, size) = (u64::from(self.code.pitch), self.code.workgroup_size);
        let (workgroup, local) =
            (coordinates(number / pitch, self.counts), coordinates(number % pitch, size));
        let global = std::array::from_fn(|axis| workgroup[axis] * size[axis] + local[axis]);
        Invocation { global, workgroup, local }
    }

    pub fn location(&self, program: &Program, step: u32) -> Location {
        let site = program.sites.get(self.code.steps[step as usize].site as usize);
        site.map(Location::of).unwrap_or_default()
    }

    pub fn undefined(
        &self,
        program: &Program,
        step: u32,
        invocation: u64,
        problem: String,
    ) -> Error {
        let (location, invocation) = (self.location(program, step), self.invocation(invocation));
        Error::Undefined(Box::new(Undefined {
            shader: program.name.clone(),
            problem,
            location,
            invocation,
        }))
    }

    pub fn out_of_range(&self, program: &Program, stray: Stray) -> Error {
        let (code, Stray { step, index, bound, .. }) = (&self.code, stray);
        let kind = code.steps[step as usize].kind;
        let (name, element, length) = match kind {
            Kind::RangeMark(_, name) => (&*code.names[name as usize], index, bound),
            Kind::LoadLocal(array) | Kind::StoreLocal(array) => {
                (code.arrays[array as usize].name.as_deref().unwrap_or_default(), index, bound)
            }
            _ => {
                let place = kind.place().unwrap_or_default();
                let region = &code.regions[place.region as usize];
                let bytes = match region.storage {
                    Storage::Shared { bytes } => bytes.into(),
                    _ => self.memories[place.region as usize].bytes() as u64,
                };
                let byte = index * u64::from(place.stride) + u64::from(place.offset);
                let size = u64::from(region.element_bytes);
                (&*region.name, byte / size, bytes / size)
            }
        };
        let (location, invocation) =
            (self.location(program, step), self.invocation(stray.invocation));
        Error::OutOfRange(Box::new(OutOfRange {
            shader: program.name.clone(),
            variable: if name.is_empty() { "an unnamed array or vector" } else { name }.into(),
            element,
            length,
            access: Access { kind: kind.access(), location, invocation },
            is_guarded: matches!(kind, Kind::RangeMark(..)),
        }))
    }

    /// Whether the loop that ends at `step` uses what an atomic reads from a buffer.
    fn polls_buffer(&self, step: u32) -> bool {
        let Kind::Repeat(repeat) = self.code.steps[step as usize].kind else { return false };
        self.code.steps[repeat.start as usize..step as usize].iter().any(|step| {
            let Kind::Atomic(place, _) = step.kind else { return false };
            matches!(self.code.storage(place), Storage::Buffer { .. }) && step.writes().count() > 0
        })
    }

    pub fn report(&self, program: &Program, failure: Failure) -> Error {
        let shader = program.name.clone();
        match failure {
            Failure::Stuck { step, invocation } | Failure::Deadlock { step, invocation } => {
                let (location, invocation) =
                    (self.location(program, step), self.invocation(invocation));
                Error::Stuck(Box::new(Stuck {
                    shader,
                    location,
                    invocation,
                    budget: self.loop_budget,
                    is_endless: matches!(failure, Failure::Deadlock { .. }),
                    may_wait_for_workgroup: self.workgroups() > 1 && self.polls_buffer(step),
                }))
            }
            Failure::OutOfRange(stray) => self.out_of_range(program, stray),
            Failure::OutOfMemory => {
                Error::OutOfMemory { subject: format!("running shader `{shader}`") }
            }
        }
    }
}

impl Machine<'_> {
    /// The number that [`Workload::invocation`] takes.
    #[inline(always)]
    pub fn invocation(&self, lane: usize) -> u64 {
        self.workgroups.start.wrapping_mul(self.code.pitch.into()).wrapping_add(lane as u64)
    }

    pub fn stuck(&self) -> Failure {
        let (step, lane) = self.flow.suspect;
        Failure::Stuck { step, invocation: self.invocation(lane) }
    }
}
