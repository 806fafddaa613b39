//! Shaders that nobody tuned, against CUDA's tuned libraries on the same bytes.

use crate::harness::{Bench, Outcome, check, median, random_words};
use clsl::{Covering, Slice};
use shaders::*;

clsl::include_library!(shaders, "benches/speed/lisp/plain.lisp");

/// Queues a kernel that leaves its result in the slice.
type Kernel<'a> = &'a dyn Fn(&mut Slice<u32>) -> clsl::Result<()>;

pub fn run(bench: &Bench) -> Outcome {
    let (device, count) = (&bench.device, bench.count());
    let words = random_words(count);
    let all = &device.upload(&words)?;
    let measure = |case: &str, (name, cuda, target), expected: &[u32], kernel: Kernel| -> Outcome {
        let mut output = device.zeros(expected.len())?;
        let time = median(21, || {
            output.fill(0)?;
            device.time(|| kernel(&mut output))
        })?;
        check(case, &output.read()?, expected)?;
        bench.report(case, time, (name, bench.cuda(cuda, bench.log2)?, Some(target)));
        Ok(())
    };
    let (whole, half) = (Covering(count), Covering(count / 2));

    let mut counts = [0; 16];
    words.iter().for_each(|word| counts[*word as usize % 16] += 1);
    measure("histogram", ("CUB's histogram", "histogram-16", 1.0), &counts, &|bins| {
        device.dispatch(whole, Histogram { numbers: all, bins })
    })?;
    measure("copy of a word each", ("CUDA's copy", "copy", 1.1), &words, &|to| {
        device.dispatch(whole, CopyWord { from: all, to })
    })?;

    let sum = words.iter().fold(0u32, |sum, word| sum.wrapping_add(*word));
    let greatest = words.iter().copied().max().unwrap_or(0);
    let odd = words.iter().map(|word| word % 2).sum();
    let pairs = words.iter().zip(&words[count / 2..]);
    let dot = pairs.fold(0u32, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(*b)));
    let (left, right) = (&all.slice(..count / 2)?, &all.slice(count / 2..)?);
    let reductions: [(&str, u32, Kernel); 10] = [
        ("sum, an atomic each", sum, &|total| device.dispatch(whole, EachSum { left: all, total })),
        ("maximum, an atomic each", greatest, &|total| {
            device.dispatch(whole, EachMaximum { left: all, total })
        }),
        ("count, an atomic each", odd, &|total| {
            device.dispatch(whole, EachCount { left: all, total })
        }),
        ("dot product, an atomic each", dot, &|total| {
            device.dispatch(half, EachDot { left, right, total })
        }),
        ("sum, by a shared word", sum, &|total| {
            device.dispatch(whole, SharedSum { left: all, total })
        }),
        ("maximum, by a shared word", greatest, &|total| {
            device.dispatch(whole, SharedMaximum { left: all, total })
        }),
        ("count, by a shared word", odd, &|total| {
            device.dispatch(whole, SharedCount { left: all, total })
        }),
        ("dot product, by a shared word", dot, &|total| {
            device.dispatch(half, SharedDot { left, right, total })
        }),
        ("sum, by a tree", sum, &|total| device.dispatch(whole, TreeSum { left: all, total })),
        ("sum, by subgroups", sum, &|total| {
            device.dispatch(whole, SubgroupSum { left: all, total })
        }),
    ];
    for (case, expected, kernel) in reductions {
        measure(case, ("CUB's reduce", "reduce", 2.0), &[expected], kernel)?;
    }
    Ok(())
}
