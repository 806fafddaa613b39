//! `clsl::algorithms` through wgpu, where no workgroup may wait for another.

use super::Input;
use crate::algorithms::{Odd, time_sorts};
use crate::harness::{Bench, Outcome, check, median};
use clsl::algorithms::*;
use clsl::{Buffer, Slice};
use std::time::Duration;

pub fn compare(bench: &Bench, input: &Input, words: &[u32], suffix: &str) -> Outcome {
    let (size, vulkan) = (words.len().ilog2(), input.on_vulkan.as_ref());
    let report = |name, ours, theirs| {
        bench.report(&format!("{name}{suffix}, 2^{size}"), ours, ("clsl on Vulkan", theirs, None));
    };
    type Algorithm<'a> = &'a dyn Fn(&Slice<u32>, &mut Slice<u32>) -> clsl::Result<()>;
    let both = |name, len, expected: &[u32], algorithm: Algorithm| -> Outcome {
        let time = |input: &Buffer<u32>| -> Outcome<Duration> {
            let mut output = input.device().zeros(len)?;
            let time = median(11, || input.device().time(|| algorithm(input, &mut output)))?;
            check(name, &output.slice(..expected.len())?.read()?, expected).map(|()| time)
        };
        report(name, time(&input.on_wgpu)?, vulkan.map(time).transpose()?);
        Ok(())
    };

    let mut sums = words.to_vec();
    (1..sums.len()).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));
    both("reduce", 1, &sums[sums.len() - 1..], &|input, total| reduce_into(input, total, Sum))?;
    both("scan", sums.len(), &sums, &|input, output| inclusive_scan(input, output, Sum))?;

    let odd: Vec<u32> = words.iter().copied().filter(|word| word % 2 == 1).collect();
    both("select", words.len(), &odd, &|input, output| {
        select_into(input, output, &mut input.device().scratch(1)?, Odd)
    })?;

    let [keys, pairs] = time_sorts(input.on_wgpu.device(), words)?;
    let theirs = vulkan.map(|input| time_sorts(input.device(), words)).transpose()?;
    report("sort", keys, theirs.map(|[keys, _]| keys));
    report("sort_pairs", pairs, theirs.map(|[_, pairs]| pairs));

    let bytes = Vec::from_iter(words.iter().map(|word| word % 256));
    let mut counts = [0; 256];
    bytes.iter().for_each(|&byte| counts[byte as usize] += 1);
    let time = |input: &Buffer<u32>| -> Outcome<Duration> {
        let (keys, mut bins) = (input.device().upload(&bytes)?, input.device().zeros(256)?);
        let time = median(11, || keys.device().time(|| histogram(&keys, &mut bins)))?;
        check("histogram", &bins.read()?, &counts).map(|()| time)
    };
    report("histogram of 256", time(&input.on_wgpu)?, vulkan.map(time).transpose()?);
    Ok(())
}
