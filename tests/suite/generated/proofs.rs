//! No shader that is proved race-free races on the checked device, in any dispatch that it admits.
//!
//! The prover is asked directly, so that the search for a witness hides none of its mistakes.

use super::soundness::ShowOnPanic;
use super::{accesses, indices, pick};
use crate::races::subject::{Subject, try_subjects};
use clsl::Error;
use clsl_ir::analysis::prove_for;
use clsl_ir::{Program, Proof};
use fastrand::Rng;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const UNIFORMS: [u32; 16] =
    [0, 1, 1, 2, 2, 3, 4, 5, 8, 17, 254, 1 << 30, (1 << 31) - 1, 1 << 31, !2, !0];

#[test]
fn no_proved_shader_races() {
    judge(300, 6, |random| accesses::shader(random, ""));
}

#[test]
fn no_proved_arithmetic_races() {
    judge(300, 24, indices::shader);
}

/// Gives each shader that is proved so many `runs`.
fn judge(count: u64, runs: u32, shader: impl Fn(&mut Rng) -> String + Sync) {
    let [all, quiet, proved, admitted] = [const { AtomicU64::new(0) }; 4];
    super::for_each_batch(count, 1, |seeds| {
        let mut random = Rng::with_seed(seeds.start);
        let text = shader(&mut random);
        let _shown = ShowOnPanic(&text);
        // A barrier may follow an exit that only some invocations take.
        let Ok(mut subjects) = try_subjects(&text) else { return };
        let (subject, width) = (&mut subjects[0], pick(&mut random, &[1, 5, 8, 64]));
        all.fetch_add(1, Relaxed);
        quiet.fetch_add(subject.warnings.is_empty().into(), Relaxed);
        let program = Program::clone(&subject.program);
        let constants = [(0, width.into())];
        if let Ok(assumptions) = prove_for(program.function.as_ref().unwrap(), &program, &constants)
        {
            subject.program =
                Arc::new(Program { proof: Some(Proof::Assuming(assumptions)), ..program });
            proved.fetch_add(1, Relaxed);
            let ran = (0..runs).filter(|_| runs_cleanly(subject, width, &mut random)).count();
            admitted.fetch_add(ran as u64, Relaxed);
        }
    });
    let [all, quiet, proved, admitted] = [all, quiet, proved, admitted].map(AtomicU64::into_inner);
    println!(
        "of {all} shaders, {quiet} had no warning and {proved} were proved; those ran {admitted} times"
    );
    assert!(
        all < 100 || (proved > all / 20 && admitted > proved),
        "the shaders do not test the prover"
    );
}

/// Gives whether the runtime admitted a random dispatch.
fn runs_cleanly(subject: &Subject, width: u32, random: &mut Rng) -> bool {
    // Now and then, an axis that the shader does not read gets workgroups too.
    let workgroups = subject.workgroups().map(|most| match most > 1 || random.u32(..16) == 0 {
        true => random.u32(1..=4),
        false => 1,
    });
    let values = [("width", width), ("n", pick(random, &UNIFORMS)), ("m", pick(random, &UNIFORMS))];
    let dispatch = subject.dispatch(workgroups, pick(random, &[3, 20, 300, 300, 1000]), &values);
    let most = pick(random, &[2, 8, 8, 12]);
    match subject
        .run(&dispatch, &mut |binding| (binding.name != "lock").then(|| random.u32(..most)))
    {
        Ok(()) => true,
        Err(error @ Error::Limit { .. }) if error.to_string().contains("prove") => false,
        Err(error) => panic!("A FALSE PROOF, in {dispatch:?}: {error}"),
    }
}
