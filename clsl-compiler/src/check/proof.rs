//! The option `:prove (:race-free)`: the proof, or an error that says what stands in its way.

use super::race::races;
use crate::ErrorKind;
use crate::fault::Fault;
use crate::tree::{Body, OriginId};
use clsl_ir::analysis::{Doubt, Obstacle, Pair, prove};
use clsl_ir::{Function, Op, Program, Proof, Scalar, Storage};

const OPENING: &str = "cannot prove it race-free";
const OR_TEST: &str = "If it is sound as it is, drop :PROVE and test it on the checked device.";

/// `function`'s sites are still origins, and so are the proof's.
pub fn proof(body: &Body, function: &Function, program: &Program) -> Result<Proof, Vec<Fault>> {
    // The search tries other `&constant`s than the proof does, so it goes first.
    let mut witnessed = races(body, function, program, false);
    if witnessed.is_empty() {
        let doubt = match prove(function, program) {
            Ok(proof) => return Ok(proof),
            Err(doubt) => doubt,
        };
        // An eager search gives several workgroups to a shader that the proof holds to one.
        if function.any(|it| matches!(it.op, Op::GlobalId(_) | Op::WorkgroupId(_))) {
            witnessed = races(body, function, program, true);
        }
        if witnessed.is_empty() {
            return Err(vec![undecided(body, function, program, &doubt)]);
        }
    }
    let as_error = |fault: Fault| Fault {
        kind: ErrorKind::Proof,
        message: format!("{OPENING}: {}", fault.message),
        ..fault
    };
    Err(witnessed.into_iter().map(as_error).collect())
}

fn undecided(body: &Body, function: &Function, program: &Program, doubt: &Doubt) -> Fault {
    let Some(pair) = doubt.pair.as_ref().filter(|_| doubt.obstacle != Obstacle::Work) else {
        let why = match doubt.obstacle {
            Obstacle::NoSample => {
                "it is tried with all its &CONSTANTs equal to one small power of two, and with none of those can it run. Make some of them DEFCONSTANTs."
            }
            _ => "it has too many accesses to compare. Split it into smaller shaders.",
        };
        return Fault::new(ErrorKind::Proof, OriginId(0), format!("{OPENING}: {why} {OR_TEST}"));
    };
    let origins = pair.sites.map(|site| OriginId(site.unwrap_or(0)));
    let [first, second] = [0, 1].map(|which| {
        let form = body.origin(body.written(origins[which])).form.brief();
        format!("the {} in {form}", if pair.writes[which] { "write" } else { "read" })
    });
    let accesses = if first == second { first } else { format!("{first} and {second}") };
    let message = format!(
        "{OPENING}{}: two invocations {} may reach one place of {}, by {accesses}. {} {OR_TEST}",
        sample(program, doubt),
        if pair.is_across_workgroups { "of different workgroups" } else { "of a workgroup" },
        function.variable(pair.variable).name.to_uppercase(),
        advice(function, pair, doubt.obstacle),
    );
    Fault::new(ErrorKind::Proof, origins[0], message)
}

/// A clause after a space, or nothing if the shader has no `&constant`s.
fn sample(program: &Program, doubt: &Doubt) -> String {
    let clauses =
        program.constants.iter().zip(&doubt.constants).filter_map(|(constant, (_, bits))| {
            let value = match constant.scalar {
                Scalar::Bool => if *bits == 0 { "NIL" } else { "T" }.into(),
                scalar if scalar.is_float() => return None,
                _ => bits.to_string(),
            };
            Some(format!("{} is {value}", constant.name.to_uppercase()))
        });
    let clauses = Vec::from_iter(clauses).join(" and ");
    if clauses.is_empty() { clauses } else { format!(" when {clauses}") }
}

fn advice(function: &Function, pair: &Pair, obstacle: Obstacle) -> String {
    let barrier = match function.variable(pair.variable).storage {
        Storage::Shared => "a (BARRIER)",
        Storage::Image(_) => "(MEMORY-BARRIER-IMAGE) and (BARRIER)",
        _ => "(MEMORY-BARRIER-BUFFER) and (BARRIER)",
    };
    let acquires = |op: Op| op.atomic_order().is_some_and(|order| order.acquires());
    let can_be_parted = !pair.is_across_workgroups && pair.sites[0] != pair.sites[1];
    if obstacle == Obstacle::Data {
        let mend = match can_be_parted {
            true => format!("Put {barrier} between them, compute"),
            false => "Compute".into(),
        };
        format!(
            "An index depends on data, and the proof must hold for any. {mend} the index from the ids, or make both accesses atomic."
        )
    } else if function.any(|it| acquires(it.op)) {
        "A proof counts on barriers alone, and not on locks or flags. Make both accesses atomic."
            .into()
    } else {
        let or_barrier =
            if can_be_parted { format!(", or put {barrier} between them") } else { String::new() };
        format!(
            "The proof must hold for any uniforms, lengths and data. Test what the index counts on, as in (WHEN (< COLUMN WIDTH) ...){or_barrier}."
        )
    }
}
