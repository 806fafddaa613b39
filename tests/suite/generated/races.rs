//! Each witness of a race replays as a race on the checked device, whatever the data. And where
//! nothing is hidden from the search, it finds a race wherever the checked device does.

use super::accesses::{is_plain, shader};
use super::soundness::ShowOnPanic;
use crate::races::subject::{Subject, subjects};
use fastrand::Rng;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[test]
fn each_witness_replays_and_no_plain_race_is_missed() {
    let [all, warned, plain] = [const { AtomicU64::new(0) }; 3];
    super::for_each_batch(400, 1, |seeds| {
        let mut random = Rng::with_seed(seeds.start);
        let text = shader(&mut random, "");
        let _shown = ShowOnPanic(&text);
        let subject = subjects(&text).remove(0);
        all.fetch_add(1, Relaxed);
        if replay(&subject, &mut random) {
            warned.fetch_add(1, Relaxed);
        } else if is_plain(&text) {
            // Along several axes the search tries two workgroups each.
            let workgroups = subject.workgroups();
            let most = if workgroups.iter().product::<u32>() > 3 { 2 } else { 3 };
            let dispatch =
                subject.dispatch(workgroups.map(|count| count.min(most)), 256, &[("width", 64)]);
            assert_eq!(subject.race(&dispatch, &mut |_| None), None, "a race was missed");
            plain.fetch_add(1, Relaxed);
        }
    });
    let [all, warned, plain] = [all, warned, plain].map(AtomicU64::into_inner);
    println!("of {all} shaders, {warned} were warned of, and {plain} were plain and did not race");
    assert!(all < 100 || warned.min(plain) > all / 20, "the shaders do not test the search");
}

/// Gives whether there was a witness.
fn replay(subject: &Subject, random: &mut Rng) -> bool {
    let mut witnesses = subject.witnesses();
    assert_eq!(witnesses.is_empty(), subject.warnings.is_empty());
    witnesses.dedup_by_key(|witness| {
        (witness.dispatch.uniforms.clone(), witness.dispatch.constants.clone())
    });
    for witness in &witnesses {
        let race = subject.race(&witness.dispatch, &mut |binding| {
            (binding.name == "src").then(|| random.u32(..8))
        });
        assert!(race.is_some(), "{:#?}\ndoes not replay: {witness:?}", subject.warnings);
    }
    !witnesses.is_empty()
}
