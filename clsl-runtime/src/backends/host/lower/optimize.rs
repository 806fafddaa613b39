//! Passes over the steps. Each step costs a pass over the lanes, so they aim at fewer steps.

use super::liveness::{Uses, allocate, any_within, block_starts, lives};
use crate::backends::host::code::{
    ATOMIC_IMPATIENCE, Action, Code, Kind, Loop, NOTHING, Register, Scope, Step, Storage, ZERO,
};
use crate::backends::host::simd::{Isa, vector_loop};
use clsl_ir::{Op, Operation};

pub(super) fn optimize(code: &mut Code, is_checked: bool) {
    forward_copies(code);
    drop_unused(code, is_checked);
    fuse_products(code);
    write_in_place(code);
    study_loops(code, is_checked);
    let has_subgroups =
        |step: &Step| matches!(step.kind, Kind::Subgroup(_) | Kind::Barrier(Scope::Subgroup, _));
    let alignment = if code.steps.iter().any(has_subgroups) { code.subgroup_size } else { 1 };
    code.pitch = code.workgroup_invocations().next_multiple_of(alignment);
    allocate(code);
    drop_synchronization(code, is_checked);
    shorten_jumps(&mut code.steps);
    compact(&mut code.steps);
    study_atomics(code);
}

fn remove(step: &mut Step) {
    *step = Step { kind: Kind::Nothing, result: NOTHING, operands: [NOTHING; 3], ..*step };
}

/// Reads a copy's source in its stead, where that does not change while the copy is needed.
fn forward_copies(code: &mut Code) {
    let uses = Uses::of(code);
    let lives = lives(code, &uses);
    let mut sources: Vec<Register> = (0..code.registers).collect();
    for step in code.steps.iter_mut().filter(|step| matches!(step.kind, Kind::Copy)) {
        let (copy, source) = (step.result[0] as usize, sources[step.operands[0][0] as usize]);
        if let (Some(life), [_]) = (lives[copy], &uses.writes[copy][..])
            && !any_within(&uses.writes[source as usize], life.first, life.last)
        {
            sources[copy] = source;
            remove(step);
        }
    }
    for register in code.steps.iter_mut().flat_map(|step| step.operands.iter_mut().flatten()) {
        *register = sources[*register as usize];
    }
}

fn drop_unused(code: &mut Code, is_checked: bool) {
    let mut reads: Vec<usize> = Uses::of(code).reads.iter().map(Vec::len).collect();
    for step in code.steps.iter_mut().rev() {
        if step.writes().any(|register| reads[register as usize] > 0) {
            continue;
        }
        let is_idle = match step.kind {
            Kind::Copy | Kind::Subgroup(_) | Kind::Texture(_) => true,
            Kind::Scalar(operation) | Kind::Vector(operation, _) | Kind::Wide(operation, _) => {
                !(is_checked && operation.can_be_undefined())
            }
            Kind::Load(_) | Kind::LoadLocal(_) => !is_checked,
            Kind::Atomic(..) => {
                step.result = NOTHING;
                false
            }
            _ => false,
        };
        if is_idle {
            step.reads().for_each(|register| reads[register as usize] -= 1);
            remove(step);
        }
    }
}

/// The step that alone writes `register`, if it is in the block of `reader`, which alone reads it.
fn sole_writer(uses: &Uses, starts: &[u32], register: Register, reader: u32) -> Option<u32> {
    match (&uses.writes[register as usize][..], &uses.reads[register as usize][..]) {
        (&[writer], [_]) if (starts[reader as usize]..reader).contains(&writer) => Some(writer),
        _ => None,
    }
}

/// Makes one step of a product and the sum that uses it. A float product is still rounded.
fn fuse_products(code: &mut Code) {
    let (uses, starts) = (Uses::of(code), block_starts(&code.steps));
    for at in 0..code.steps.len() as u32 {
        let sum = code.steps[at as usize];
        let Kind::Vector(operation, _) = sum.kind else { continue };
        let (multiply, op) = match operation.op {
            Op::IAdd => (Op::IMul, Op::IMulAdd),
            Op::FAdd => (Op::FMul, Op::FMulAdd),
            _ => continue,
        };
        let product = |side: usize| {
            let writer = sole_writer(&uses, &starts, sum.operands[side][0], at)?;
            let step = code.steps[writer as usize];
            let is_product = matches!(step.kind, Kind::Vector(own, _) if own.op == multiply);
            let changes = |register| any_within(&uses.writes[register as usize], writer, at);
            let operands = [step.operands[0], step.operands[1], sum.operands[1 - side]];
            (is_product && !step.reads().any(changes)).then_some((writer, operands))
        };
        let fused = Operation { op, ..operation };
        if let (Some((writer, operands)), Some(vector_loop)) =
            (product(1).or_else(|| product(0)), vector_loop(Isa::best(), fused))
        {
            code.steps[at as usize] =
                Step { kind: Kind::Vector(fused, vector_loop), operands, ..sum };
            remove(&mut code.steps[writer as usize]);
        }
    }
}

/// Has a step write straight to the variable that its result is copied to.
fn write_in_place(code: &mut Code) {
    let (uses, starts) = (Uses::of(code), block_starts(&code.steps));
    for at in 0..code.steps.len() as u32 {
        let Step { kind: Kind::Copy, result: [variable, _], operands: [[value, _], ..], .. } =
            code.steps[at as usize]
        else {
            continue;
        };
        let Some(writer) = sole_writer(&uses, &starts, value, at) else { continue };
        let is_touched = [&uses.reads, &uses.writes]
            .iter()
            .any(|steps| any_within(&steps[variable as usize], writer + 1, at));
        let result = &mut code.steps[writer as usize].result;
        if !is_touched && *result == [value, ZERO] {
            result[0] = variable;
            remove(&mut code.steps[at as usize]);
        }
    }
}

/// Notes which loops may be waiting for other lanes, and which must keep lanes together.
fn study_loops(code: &mut Code, is_checked: bool) {
    for end in 0..code.steps.len() {
        let Kind::Repeat(mut repeat) = code.steps[end].kind else { continue };
        for step in &code.steps[repeat.start as usize..end] {
            let storage = step.kind.place().map(|place| code.storage(place));
            match step.kind {
                _ if matches!(storage, Some(Storage::Hidden { .. })) => {}
                Kind::Atomic(_, atomic) if step.result != NOTHING => {
                    repeat.impatience = ATOMIC_IMPATIENCE;
                    repeat.contends |=
                        matches!(atomic.action, Action::Exchange | Action::CompareExchange);
                }
                // A wait on a plain flag is to be reported as a race, so its writer must get to run.
                Kind::Load(_) if is_checked => repeat.impatience = repeat.impatience.max(1),
                Kind::Converge(scope) => repeat.together = repeat.together.max(Some(scope)),
                _ => {}
            }
        }
        code.steps[end].kind = Kind::Repeat(repeat);
    }
}

fn study_atomics(code: &mut Code) {
    let tally = |region| {
        let mut tallies = code.accesses(region).map(|(step, _)| step.tally());
        tallies.next()?.filter(|&first| tallies.all(|other| other == Some(first)))
    };
    code.tallies = (0..code.regions.len()).map(tally).collect();
    code.depends_on_schedule = code.steps.iter().any(|step| match step.kind {
        Kind::Atomic(place, _) => {
            code.tallies[place.region as usize].is_none()
                && matches!(code.storage(place), Storage::Buffer { .. })
        }
        _ => false,
    });
}

/// Lanes fall out of step only in loops that wait, or by the checked device's choice. It alone heeds
/// barriers.
fn drop_synchronization(code: &mut Code, is_checked: bool) {
    let waits = |step: &Step| matches!(step.kind, Kind::Repeat(Loop { impatience: 1.., .. }));
    let stays_in_step =
        !(code.steps.iter().any(waits) || is_checked && code.depends_on_lane_order());
    for step in &mut code.steps {
        match step.kind {
            Kind::Converge(_) if stays_in_step => remove(step),
            Kind::Barrier(..) if !is_checked => remove(step),
            Kind::Fence(ordering) if !is_checked && ordering.scope != Scope::Device => remove(step),
            _ => {}
        }
    }
}

/// Sends branches straight to where they end up, and drops jumps that no lanes meet at.
fn shorten_jumps(steps: &mut [Step]) {
    let mut ends: Vec<u32> = (0..steps.len() as u32).collect();
    for at in (0..steps.len()).rev() {
        match steps[at].kind {
            Kind::Nothing => ends[at] = ends[at + 1],
            Kind::Jump(target) => ends[at] = ends[target as usize],
            _ => {}
        }
    }
    let mut arrivals = vec![0; steps.len()];
    let mut falls_through = true;
    for (at, step) in steps.iter_mut().enumerate() {
        if !falls_through && arrivals[at] == 0 {
            remove(step);
            continue;
        }
        for target in step.kind.targets() {
            *target = ends[*target as usize];
            arrivals[*target as usize] += usize::from(*target as usize > at);
        }
        falls_through = !step.kind.ends_block();
    }
    let mut next = steps.len();
    for at in (0..steps.len()).rev() {
        match steps[at].kind {
            Kind::Nothing => {}
            Kind::Jump(target) if target as usize == next && arrivals[next] == 1 => {
                remove(&mut steps[at])
            }
            _ => next = at,
        }
    }
}

fn compact(steps: &mut Vec<Step>) {
    let is_kept = |step: &Step| !matches!(step.kind, Kind::Nothing);
    let mut kept = 0;
    let mut place = |step| {
        kept += u32::from(is_kept(step));
        kept - u32::from(is_kept(step))
    };
    let places: Vec<u32> = steps.iter().map(&mut place).collect();
    steps.retain(is_kept);
    for step in steps {
        step.kind.targets().for_each(|target| *target = places[*target as usize]);
        step.live_until = places.get(step.live_until as usize).copied().unwrap_or(step.live_until);
    }
}
