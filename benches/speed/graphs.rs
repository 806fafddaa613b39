//! A graph of a thousand tiny steps, beside CUDA's.

use crate::harness::{Bench, Outcome, check, elapsed, median};
use clsl::{Graph, Workgroups, define_shader, uniform};
use std::time::Duration;

const STEPS: u32 = 1000;
const WIDTH: usize = 64;

define_shader! {
    raise (:compute :workgroup-size (64))
        (&uniform (counters (:array :uint) :storage :read-write)
                  (amount :uint))
      (incf (aref counters (local-invocation-index)) amount)
}

pub fn run(bench: &Bench) -> Outcome {
    let device = &bench.device;
    for (kind, stride, target) in [("dependent", 0, 2.5), ("independent", WIDTH, 1.0)] {
        let mut counters = device.zeros(WIDTH + stride * (STEPS as usize - 1))?;
        let mut graph = device.record(|| {
            (0..STEPS as usize).try_for_each(|step| {
                let counters = &mut counters.slice_mut(step * stride..step * stride + WIDTH)?;
                device.dispatch(Workgroups(1), Raise { counters, amount: 1 })
            })
        })?;
        let time = bench.device_time(|| graph.replay())?;
        let cuda =
            ("a CUDA graph", bench.cuda(&format!("graph-{kind}"), bench.log2)?, Some(target));
        bench.report(&format!("device time, each of {STEPS} {kind} steps"), time / STEPS, cuda);

        let goal = |most| ("0.1 µs a step", Some(Duration::from_nanos(100) * STEPS), most);
        let time = host_time(bench, &mut graph, |_| Ok(()))?;
        bench.report(
            &format!("host time, a replay of {STEPS} {kind} steps"),
            time,
            goal(Some(1.0)),
        );
        let time = host_time(bench, &mut graph, |graph| graph.set(uniform!(Raise, amount), 3))?;
        bench.report("the same, with a uniform set in every step", time, goal(None));

        counters.fill(0)?;
        graph.replay()?;
        let expected = vec![if stride == 0 { 3 * STEPS } else { 3 }; counters.len()];
        check("the counters", &counters.read()?, &expected)?;
    }
    Ok(())
}

fn host_time(
    bench: &Bench,
    graph: &mut Graph,
    change: impl Fn(&mut Graph) -> clsl::Result<()>,
) -> Outcome<Duration> {
    median(101, || {
        bench.device.finish()?;
        elapsed(|| change(graph).and_then(|()| graph.replay()))
    })
}
