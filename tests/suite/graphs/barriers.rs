//! What a Vulkan device submits. The validation layer says if any barrier is missing.

use crate::runtime::shaders::AddToEach;
use crate::support::*;
use clsl::__private::{Submitted, disguised_vulkan, vulkan_submitted};
use clsl::{Device, Invocations, Result, Slice, define_shader};
use std::time::Duration;

define_shader! {
    add-checked (:compute) (&uniform (numbers (:array :uint) :storage :read-write))
      (assert (< (aref numbers 0) 1000))
      (incf (aref numbers 0))
}

/// Runs `test` with a watchdog that no load on this machine can reach, and both kinds of barrier.
fn on_patient_vulkan(mut test: impl FnMut(&Device) -> Result<()>) {
    on_devices(
        |info| info.kind.is_vulkan(),
        |device| {
            [false, true].into_iter().try_for_each(|is_narrow| {
                // SAFETY: it claims nothing that the driver lacks.
                test(&unsafe {
                    disguised_vulkan(device, |reported| {
                        reported.watchdog = Duration::MAX;
                        reported.features.synchronization2 &= is_narrow;
                    })
                }?)
            })
        },
    );
}

/// What `work` submits to an idle device.
fn submitted(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<Submitted> {
    // The first wait may queue the clearing of the reports that it takes.
    let before = device.finish().and(device.finish()).and_then(|()| vulkan_submitted(device))?;
    let after = work().and(device.flush()).and_then(|()| vulkan_submitted(device))?;
    let (batches, barriers) = (after.batches - before.batches, after.barriers - before.barriers);
    Ok(Submitted { batches, barriers, tapes: after.tapes - before.tapes, ..after })
}

/// Adds to `chains` parts of `numbers`, `length` times to one before it goes on to the next.
fn add_in_chains(numbers: &mut Slice<u32>, chains: usize, length: usize) -> Result<()> {
    let device = numbers.device().clone();
    (0..chains * length).try_for_each(|step| {
        let numbers = &mut numbers.slice_mut(step / length * 64..step / length * 64 + 64)?;
        match step % 2 {
            0 => device.dispatch(Invocations(1), AddToEach { numbers, amount: 1 }),
            _ => device.dispatch(Invocations(1), AddChecked { numbers }),
        }
    })
}

#[test]
fn only_steps_that_depend_on_each_other_have_a_barrier_between_them() {
    on_patient_vulkan(|device| {
        let mut numbers = device.zeros(64 * 20)?;
        add_in_chains(&mut numbers, 2, 1)?;
        device.finish()?;
        assert_eq!(submitted(device, || add_in_chains(&mut numbers, 20, 1))?.barriers, 0);
        assert_eq!(submitted(device, || add_in_chains(&mut numbers, 1, 20))?.barriers, 19);
        Ok(())
    });
}

#[test]
fn a_replay_is_one_batch_whose_chains_share_their_barriers() {
    on_patient_vulkan(|device| {
        let mut numbers = device.zeros(64 * 30)?;
        let mut graph = device.record(|| add_in_chains(&mut numbers, 30, 10))?;
        assert_eq!(submitted(device, || graph.replay())?.tapes, 0);
        // This one sends the tape's uniforms too.
        submitted(device, || graph.replay())?;
        let Submitted { batches, barriers, tapes, .. } = submitted(device, || graph.replay())?;
        assert_eq!((batches, barriers, tapes), (1, 9, 1));
        assert!(numbers.read()?.iter().step_by(64).all(|&number| number == 30));
        Ok(())
    });
}

#[test]
fn a_graph_that_is_too_slow_for_the_watchdog_goes_step_by_step() {
    on_devices(
        |info| info.kind.is_vulkan(),
        |device| {
            // SAFETY: it claims nothing that the driver lacks.
            let device =
                &unsafe { disguised_vulkan(device, |it| it.watchdog = Duration::from_nanos(1)) }?;
            let mut numbers = device.zeros(64)?;
            let mut graph = device.record(|| add_in_chains(&mut numbers, 1, 10))?;
            for _ in 0..3 {
                let Submitted { batches, tapes, .. } = submitted(device, || graph.replay())?;
                assert!(batches >= 10 && tapes == 0, "{batches} and {tapes}");
            }
            assert_eq!(numbers.read()?[0], 30);
            Ok(())
        },
    );
}
