//! Subgroup operations and wide or float atomics, beside the same kernels in GLSL.

use crate::harness::{Bench, Outcome, check, median, random_words};
use clsl::{Buffer, Features, Slice, Workgroups, include_library};
use kernels::{FloatAdds, Reduce, Scan, SharedFloatAdds};
use std::time::Duration;

include_library!(kernels, "benches/speed/lisp/cooperation.lisp");

/// A kernel's input, and the output that it must leave in a buffer of zeros.
struct Case<'a> {
    bench: &'a Bench,
    name: &'a str,
    input: &'a Slice<u32>,
    expected: &'a [u32],
    /// The words of zeros that the kernel works in.
    scratch: usize,
    workgroups: usize,
}

pub fn run(bench: &Bench) -> Outcome {
    let words = random_words(bench.count());
    let input = bench.device.upload(&words)?;
    let mut sums = words.clone();
    (1..sums.len()).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));
    reduce(bench, &input, sums[sums.len() - 1])?;
    scan(bench, &input, &sums)?;
    // Few enough that every sum is exact.
    let count = words.len() / 16;
    float_adds(bench, &input.slice(..count)?, &words[..count])
}

fn reduce(bench: &Bench, input: &Slice<u32>, total: u32) -> Outcome {
    let (name, workgroups) = ("subgroup reduction", input.len() / 16384);
    let case = Case { bench, name, input, expected: &[total], scratch: 0, workgroups };
    case.compare(include_str!("glsl/reduce.comp"), Features::SUBGROUP_ARITHMETIC, |result, _| {
        bench.device.dispatch(Workgroups(workgroups), Reduce { numbers: &input.cast()?, result })
    })
}

fn scan(bench: &Bench, input: &Slice<u32>, sums: &[u32]) -> Outcome {
    /// Keeps the states at a place that every device binds as it does a whole buffer.
    const COUNTER_WORDS: usize = 64;
    let (device, name) = (&bench.device, "look-back scan");
    let info = device.info();
    if info.subgroup_size != 32 || !info.forward_progress || !device.supports::<Scan>() {
        eprintln!("left out: the {name}, for subgroups of 32, forward progress and 64-bit atomics");
        return Ok(());
    }
    let workgroups = input.len() / 4096;
    let scratch = COUNTER_WORDS + 2 * workgroups;
    let case = Case { bench, name, input, expected: sums, scratch, workgroups };
    case.compare(include_str!("glsl/scan.comp"), Features::BUFFER_INT64_ATOMICS, |sums, scratch| {
        let (mut counter, mut states) = scratch.split_at_mut(COUNTER_WORDS)?;
        let scan = Scan {
            numbers: &input.cast()?,
            sums: &mut sums.cast_mut()?,
            next_tile: &mut counter.slice_mut(..1)?,
            states: &mut states.cast_mut()?,
        };
        device.dispatch(Workgroups(workgroups), scan)
    })
}

fn float_adds(bench: &Bench, numbers: &Slice<u32>, words: &[u32]) -> Outcome {
    let mut sums = [0.0f32; 256];
    words.iter().for_each(|word| sums[(word % 256) as usize] += (word >> 30) as f32);
    let expected = &sums.map(f32::to_bits);
    let case =
        |name, workgroups| Case { bench, name, input: numbers, expected, scratch: 0, workgroups };

    let direct = case("float adds to 256 bins of a buffer", words.len() / 256);
    let native = Features::BUFFER_FLOAT32_ATOMIC_ADD;
    direct.compare(include_str!("glsl/float_adds.comp"), native, |bins, _| {
        let shader = FloatAdds { numbers, bins: &mut bins.cast_mut()? };
        bench.device.dispatch(Workgroups(direct.workgroups), shader)
    })?;

    let shared = case("float adds to 256 shared bins", words.len() / 4096);
    let native = native | Features::SHARED_FLOAT32_ATOMIC_ADD;
    shared.compare(include_str!("glsl/shared_float_adds.comp"), native, |bins, _| {
        let shader = SharedFloatAdds { numbers, bins: &mut bins.cast_mut()? };
        bench.device.dispatch(Workgroups(shared.workgroups), shader)
    })
}

impl Case<'_> {
    /// Reports the time of `ours`, which is given the output and the scratch words, and of `source`.
    fn compare(
        &self,
        source: &str,
        features: Features,
        ours: impl FnMut(&mut Slice<u32>, &mut Slice<u32>) -> clsl::Result<()>,
    ) -> Outcome {
        // Both get the same buffers, since the time of contended atomics depends on their addresses.
        let zeros = |length| self.bench.device.zeros(length);
        let mut buffers = [zeros(self.expected.len())?, zeros(self.scratch)?];
        let ours = self.time(&mut buffers, ours)?;
        let theirs = self.bench.glsl(self.name, source, features)?.map(|mut glsl| {
            self.time(&mut buffers, |output, scratch| {
                let outputs = &[output, scratch][..if self.scratch == 0 { 1 } else { 2 }];
                glsl.dispatch(self.workgroups, &[self.input], outputs)
            })
        });
        let case = format!("{}, 2^{}", self.name, self.input.len().ilog2());
        self.bench.report(&case, ours, ("GLSL", theirs.transpose()?, Some(1.05)));
        Ok(())
    }

    fn time(
        &self,
        [output, scratch]: &mut [Buffer<u32>; 2],
        mut kernel: impl FnMut(&mut Slice<u32>, &mut Slice<u32>) -> clsl::Result<()>,
    ) -> Outcome<Duration> {
        let time = median(21, || {
            output.fill(0).and_then(|()| scratch.fill(0))?;
            self.bench.device.time(|| kernel(output, scratch))
        })?;
        check(self.name, &output.read()?, self.expected).map(|()| time)
    }
}
