//! Holds a dispatch to what the proof of `:prove (:race-free)` assumes, or that of a backward shader's plain adds.

use super::reports::CountLimit;
use crate::common::{AXES, Error, Result, check_limit};
use clsl_ir::analysis::{Doubt, lone_adds, prove_for};
use clsl_ir::passes::{self, Footprint, Optimizations, Pass, Target, accesses};
use clsl_ir::{Assumptions, Ceiling, Module, Program, Proof, Quantity, hidden};
use std::sync::Arc;

const SINGLE: &str = "assumed to prove it race-free, since it reads no id along that axis";
const NO_WRAP: &str = "assumed to prove it race-free, so that no index wraps";

/// What `program`'s proof assumes with these constants, if it has one.
pub(super) fn assumptions(
    program: &Program,
    constants: &[(u32, u64)],
) -> Result<Option<Assumptions>> {
    match (&program.proof, program.tiled.as_ref().or(program.function.as_ref())) {
        (Some(Proof::Assuming(assumptions)), _) => Ok(Some(assumptions.clone())),
        (Some(Proof::Sampled), Some(function)) => {
            let refusal = |Doubt { pair, .. }| {
                let why = match pair.map(|pair| pair.sites.map(|site| form(program, site))) {
                    Some([a, b]) if a == b => format!("two invocations may reach one place in {a}"),
                    Some([a, b]) => format!("two invocations may reach one place in {a} and {b}"),
                    None => "that takes too much work".into(),
                };
                let reason = format!("with them, clsl cannot prove it race-free: {why}");
                Error::Constants { shader: program.name.clone(), reason }
            };
            // Any view that can be written has the races of one that is not strided.
            let constants = &constants[..program.constants.len()];
            prove_for(&accesses(function, Footprint::Whole), program, constants)
                .map(Some)
                .map_err(refusal)
        }
        _ => Ok(None),
    }
}

/// A backward shader with plain adds wherever no two invocations can meet, and what that assumes.
pub(super) fn with_plain_adds(
    program: &Program,
    constants: &[(u32, u64)],
    target: &Target,
) -> Option<(Arc<Program>, Assumptions)> {
    let is_wanted =
        !program.roles.is_empty() && target.optimizations.contains(Optimizations::PLAIN_ADDS);
    let function = program.function.as_ref().filter(|_| is_wanted && program.tiled.is_none())?;
    let (places, assumptions) = lone_adds(function, program, &constants[..program.constants.len()]);
    if places.is_empty() {
        return None;
    }
    let function =
        Some(passes::run(&[Pass::PlainAdds(places), Pass::Prune], function.clone(), program));
    // It has no module until one is written for it.
    let module = Module { features: program.module.features, ..Module::default() };
    Some((Arc::new(Program { function, module, ..program.clone() }), assumptions))
}

fn form(program: &Program, site: Option<u32>) -> String {
    match site.and_then(|site| program.sites.get(site as usize)) {
        Some(site) => format!("{} at {}:{}:{}", site.form, site.file, site.line, site.column),
        None => "an access".into(),
    }
}

/// A dispatch of a shader that has a proof.
pub(super) struct Proved<'a> {
    pub program: &'a Program,
    pub assumptions: &'a Assumptions,
    /// The [hidden] block, which has the lengths, the uniforms and the count of invocations.
    pub block: &'a [u32],
}

impl Proved<'_> {
    /// Checks a whole dispatch, before it is split. It is `exact` if it is of `Invocations`.
    pub fn check(&self, counts: [u32; 3], workgroup_size: [u32; 3], exact: bool) -> Result<()> {
        let name = &self.program.name;
        for (at, axis) in AXES.into_iter().enumerate() {
            if self.assumptions.is_single[at] {
                let subject =
                    || format!("the number of workgroups along {axis} for shader `{name}`");
                check_limit(counts[at].into(), 1u32, SINGLE, subject)?;
            }
            let (asked, side) =
                (self.block[hidden::INVOCATION_COUNT as usize + at], workgroup_size[at]);
            if self.assumptions.is_counted[at] && !exact && !asked.is_multiple_of(side) {
                return Err(Error::invalid(format!(
                    "to prove shader `{name}` race-free, clsl assumed that no invocation runs past \
                     (INVOCATION-COUNT), but `Covering` rounds {asked} along {axis} up to a multiple \
                     of {side}. Ask for such a multiple, or use `Workgroups`"
                )));
            }
        }
        self.assumptions.ceilings.iter().try_for_each(|ceiling| self.check_ceiling(ceiling, counts))
    }

    /// Lowers the limits on indirect counts until any counts within them meet the assumptions. Where
    /// one assumption is about several axes, they get the same limit.
    pub fn narrow(&self, limits: &mut [CountLimit; 3]) -> Result<()> {
        for (limit, is_single) in limits.iter_mut().zip(self.assumptions.is_single) {
            if is_single {
                *limit = CountLimit { most: 1, name: SINGLE };
            }
        }
        for ceiling in &self.assumptions.ceilings {
            self.check_ceiling(ceiling, [1; 3])?;
            let most = limits.map(|limit| limit.most);
            let holds_up_to = |cap: u32| ceiling.holds(self.values(most.map(|most| most.min(cap))));
            if holds_up_to(u32::MAX) {
                continue;
            }
            let with_bit = |cap, bit: u32| Some(cap | 1 << bit).filter(|cap| holds_up_to(*cap));
            let cap = (0..u32::BITS).rev().fold(0, |cap, bit| with_bit(cap, bit).unwrap_or(cap));
            for (axis, limit) in (0..).zip(limits.iter_mut()) {
                let mut factors = ceiling.terms.iter().flat_map(|(_, factors)| factors);
                if cap < limit.most && factors.any(|factor| *factor == Quantity::Workgroups(axis)) {
                    *limit = CountLimit { most: cap, name: NO_WRAP };
                }
            }
        }
        Ok(())
    }

    fn check_ceiling(&self, ceiling: &Ceiling, counts: [u32; 3]) -> Result<()> {
        if ceiling.holds(self.values(counts)) {
            return Ok(());
        }
        let (name, form) = (&self.program.name, form(self.program, ceiling.site));
        let mut factors = ceiling.terms.iter().flat_map(|(_, factors)| factors);
        let has_sign = factors.any(|factor| {
            matches!(factor, Quantity::Uniform(_)) && self.values(counts)(*factor) >> 31 != 0
        });
        let aside =
            if has_sign { ", which has a uniform that is negative or past 2^31," } else { "" };
        Err(Error::Limit {
            subject: format!(
                "in this dispatch of shader `{name}`, the reach of the arithmetic for {form}{aside}"
            ),
            limit: NO_WRAP,
            asked: ceiling.total(self.values(counts)).try_into().unwrap_or(u64::MAX),
            allowed: ceiling.most,
        })
    }

    fn values(&self, counts: [u32; 3]) -> impl Fn(Quantity) -> u32 {
        move |quantity| match quantity {
            Quantity::Workgroups(axis) => counts[axis as usize],
            Quantity::Uniform(word) => {
                self.block[(self.program.first_uniform_word() + word) as usize]
            }
            Quantity::Length(number) => self.block[self.program.buffer_word(number) as usize + 1],
        }
    }
}
