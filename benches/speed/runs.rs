//! Reductions of runs, and sorts of 64-bit keys, beside CUB.

use crate::harness::{Bench, Outcome, check, median, random_words};
use clsl::algorithms::*;
use std::time::Duration;

const TARGET: Option<f64> = Some(1.1);

pub fn run(bench: &Bench) -> Outcome {
    let words = random_words(bench.count());
    let report = |case: &str, time, cub: &str| -> Outcome {
        bench.report(case, time, (&format!("CUB {cub}"), bench.cuda(cub, bench.log2)?, TARGET));
        Ok(())
    };
    for length in [10, 1000, 50_000] {
        let [segmented, by_key] = time_runs(bench, &words, length)?;
        report(
            &format!("segmented_reduce, runs of {length}"),
            segmented,
            &format!("segmented-{length}"),
        )?;
        report(&format!("reduce_by_key, runs of {length}"), by_key, &format!("by-key-{length}"))?;
    }
    let [keys, pairs] = time_sorts(bench, bytemuck::pod_collect_to_vec(&words))?;
    report("sort of u64", keys, "sort-keys-64")?;
    report("sort_pairs of u64 and u32", pairs, "sort-pairs-64")
}

fn time_runs(bench: &Bench, words: &[u32], length: usize) -> Outcome<[Duration; 2]> {
    let (device, count) = (&bench.device, words.len());
    let sum = |run: &[u32]| run.iter().fold(0u32, |sum, word| sum.wrapping_add(*word));
    let (input, sums) = (device.upload(words)?, Vec::from_iter(words.chunks(length).map(sum)));
    let offsets = Vec::from_iter((0..=sums.len()).map(|run| (run * length).min(count) as u32));
    let (offsets, mut totals) = (device.upload(&offsets)?, device.zeros(sums.len())?);
    let segmented = bench.device_time(|| segmented_reduce(&input, &offsets, &mut totals, Sum))?;
    check("segmented_reduce", &totals.read()?, &sums)?;

    let keys = device.upload(&Vec::from_iter((0..count).map(|at| (at / length) as u32)))?;
    let [mut unique, mut totals, mut found] =
        [device.zeros(count)?, device.zeros(count)?, device.zeros(1)?];
    let by_key = bench.device_time(|| {
        reduce_by_key_into(&keys, &input, &mut unique, &mut totals, &mut found, Sum)
    })?;
    let found = ..found.read()?[0] as usize;
    check("reduce_by_key's totals", &totals.slice(found)?.read()?, &sums)?;
    check(
        "reduce_by_key's keys",
        &unique.slice(found)?.read()?,
        &Vec::from_iter(0..sums.len() as u32),
    )?;
    Ok([segmented, by_key])
}

fn time_sorts(bench: &Bench, numbers: Vec<u64>) -> Outcome<[Duration; 2]> {
    let (device, count) = (&bench.device, numbers.len());
    let (input, places) =
        (device.upload(&numbers)?, device.upload(&Vec::from_iter(0..count as u32))?);
    let (mut keys, mut values) = (device.zeros(count)?, device.zeros(count)?);
    let pairs_time = median(11, || {
        keys.copy_from(&input).and_then(|()| values.copy_from(&places))?;
        device.time(|| sort_pairs(&mut keys, &mut values))
    })?;
    let sorted = keys.read()?;
    crate::algorithms::check_stable_order(&numbers, &sorted, &values.read()?)?;
    let keys_time = median(11, || {
        keys.copy_from(&input)?;
        device.time(|| sort(&mut keys))
    })?;
    check("sort", &keys.read()?, &sorted).map(|()| [keys_time, pairs_time])
}
