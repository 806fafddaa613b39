//! What a dispatch costs when its kernel costs nothing, by the clock on the wall.

use crate::harness::{Bench, Outcome, check, elapsed, median, wall_time};
use clsl::{Slice, Workgroups, define_shader};

define_shader! {
    bump (:compute :workgroup-size (64))
        (&uniform (counters (:array :uint) :storage :read-write))
      (incf (aref counters (local-invocation-index)))
}

pub fn run(bench: &Bench) -> Outcome {
    let device = &bench.device;
    let mut counters = device.zeros(64)?;
    let mut bumps = 0;
    let mut bump = |counters: &mut Slice<u32>| {
        bumps += 1;
        device.dispatch(Workgroups(1), Bump { counters })
    };

    let launch = (
        "a CUDA launch, in a chain of 1000",
        bench.cuda("dependent-dispatch", bench.log2)?,
        Some(1.0),
    );
    for length in [1000, 10_000] {
        let chain = wall_time(|| {
            (0..length).try_for_each(|_| bump(&mut counters))?;
            device.finish()
        })?;
        bench.report(&format!("each of {length} dependent dispatches"), chain / length, launch);
    }

    let mut seen = [0; 16];
    let round_trip = median(2001, || {
        elapsed(|| bump(&mut counters).and_then(|()| counters.slice(..16)?.read_into(&mut seen)))
    })?;
    check("the counters", &seen, &[bumps; 16])?;
    let launch_and_wait =
        ("a CUDA launch and wait", bench.cuda("round-trip", bench.log2)?, Some(1.8));
    bench.report("a dispatch and a read of 64 bytes", round_trip, launch_and_wait);
    let with_copy = bench.cuda("round-trip-with-copy", bench.log2)?;
    bench.report("the same", round_trip, ("a CUDA launch and a copy of 64 bytes", with_copy, None));
    Ok(())
}
