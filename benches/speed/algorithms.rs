//! `clsl::algorithms` beside CUB, on `u32`s, at every fourth power of two up to the largest input.

use crate::harness::{Bench, Outcome, check, median, random_words};
use clsl::algorithms::*;
use clsl::{Buffer, Device};
use std::time::Duration;

/// The most that all-equal keys may cost, and any algorithm on a smaller input than the largest.
const LOOSE_TARGET: f64 = 1.5;

define_predicate! {
    pub struct Odd for u32;
    (:element :uint)
    (lambda (x) (oddp x))
}

/// One size of input.
struct Size<'a> {
    bench: &'a Bench,
    log2: u32,
    words: Vec<u32>,
    input: Buffer<u32>,
}

pub fn run(bench: &Bench) -> Outcome {
    for log2 in (16..bench.log2).step_by(4).chain([bench.log2]).rev() {
        let words = random_words(1 << log2);
        let size = Size { bench, log2, input: bench.device.upload(&words)?, words };
        size.reduce_and_scan()?;
        size.select()?;
        [(16, 1.1), (256, 1.1), (4096, 1.5)]
            .into_iter()
            .try_for_each(|case| size.histogram(case))?;
        size.sorts()?;
    }
    Ok(())
}

impl Size<'_> {
    fn is_largest(&self) -> bool {
        self.log2 == self.bench.log2
    }

    fn report(&self, case: &str, time: Duration, cub: &str, target: Option<f64>) -> Outcome {
        let theirs = self.bench.cuda(cub, self.log2)?;
        let target = if self.is_largest() { target } else { Some(LOOSE_TARGET) };
        self.bench.report(
            &format!("{case}, 2^{}", self.log2),
            time,
            (&format!("CUB {cub}"), theirs, target),
        );
        Ok(())
    }

    fn report_equal(&self, case: &str, equal: Duration, random: Duration) {
        let case = format!("{case}, equal keys, 2^{}", self.log2);
        self.bench.report(&case, equal, ("random keys", Some(random), Some(LOOSE_TARGET)));
    }

    fn reduce_and_scan(&self) -> Outcome {
        let Size { bench, words, input, .. } = self;
        let mut sums = words.clone();
        (1..sums.len()).for_each(|i| sums[i] = sums[i].wrapping_add(sums[i - 1]));

        let mut total = bench.device.zeros(1)?;
        let time = bench.device_time(|| reduce_into(input, &mut total, Sum))?;
        check("reduce", &total.read()?, &sums[sums.len() - 1..])?;
        self.report("reduce", time, "reduce", Some(1.0))?;

        let mut output = bench.device.zeros(words.len())?;
        let time = bench.device_time(|| inclusive_scan(input, &mut output, Sum))?;
        check("scan", &output.read()?, &sums)?;
        self.report("scan", time, "scan", Some(1.05))
    }

    fn select(&self) -> Outcome {
        let Size { bench, words, input, .. } = self;
        let (mut output, mut count) = (bench.device.zeros(words.len())?, bench.device.zeros(1)?);
        let time = bench.device_time(|| select_into(input, &mut output, &mut count, Odd))?;
        let odd: Vec<u32> = words.iter().copied().filter(|word| word % 2 == 1).collect();
        check("select", &output.slice(..count.read()?[0] as usize)?.read()?, &odd)?;
        self.report("select", time, "select", Some(1.1))
    }

    /// At the largest size the mark is CUB's reduce, which reads its input once and does little else.
    fn histogram(&self, (bins, target): (u32, f64)) -> Outcome {
        let (bench, case) = (self.bench, &format!("histogram of {bins}"));
        let time_on = |keys: Vec<u32>| -> Outcome<_> {
            let (input, mut output) =
                (bench.device.upload(&keys)?, bench.device.zeros(bins as usize)?);
            let time = bench.device_time(|| histogram(&input, &mut output))?;
            let mut counts = vec![0; bins as usize];
            keys.iter().for_each(|&key| counts[key as usize] += 1);
            check(case, &output.read()?, &counts).map(|()| time)
        };
        let time = time_on(self.words.iter().map(|word| word & (bins - 1)).collect())?;
        self.report(case, time, &format!("histogram-{bins}"), None)?;
        if self.is_largest() {
            self.report(case, time, "reduce", Some(target))?;
            self.report_equal(case, time_on(vec![5; self.words.len()])?, time);
        }
        Ok(())
    }

    fn sorts(&self) -> Outcome {
        let report = |suffix, [keys, pairs]: [Duration; 2]| {
            self.report(&format!("sort{suffix}"), keys, "sort-keys", Some(1.2))?;
            self.report(&format!("sort_pairs{suffix}"), pairs, "sort-pairs", Some(1.0))
        };
        let device = &self.bench.device;
        let times @ [keys, pairs] = time_sorts(device, &self.words)?;
        report("", times)?;
        report(" without graphics", time_sorts(&Device::without_graphics()?, &self.words)?)?;
        if self.is_largest() {
            let [equal_keys, equal_pairs] =
                time_sorts(device, &vec![0x0102_0304; self.words.len()])?;
            self.report_equal("sort", equal_keys, keys);
            self.report_equal("sort_pairs", equal_pairs, pairs);
        }
        Ok(())
    }
}

/// Each run starts from the same keys, which are put back outside the timing.
pub fn time_sorts(device: &Device, words: &[u32]) -> Outcome<[Duration; 2]> {
    let input = device.upload(words)?;
    let places = device.upload(&Vec::from_iter(0..words.len() as u32))?;
    let (mut keys, mut values) = (device.zeros(words.len())?, device.zeros(words.len())?);
    let pairs_time = median(11, || {
        keys.copy_from(&input).and_then(|()| values.copy_from(&places))?;
        device.time(|| sort_pairs(&mut keys, &mut values))
    })?;
    let sorted = keys.read()?;
    check_stable_order(words, &sorted, &values.read()?)?;
    let keys_time = median(11, || {
        keys.copy_from(&input)?;
        device.time(|| sort(&mut keys))
    })?;
    check("sort", &keys.read()?, &sorted)?;
    Ok([keys_time, pairs_time])
}

/// Pairs that strictly rise, each of a place and the key that was there, are the stable order.
/// This takes one pass, where sorting a gigabyte in Rust would take longer than all the rest.
pub fn check_stable_order<K: Copy + Ord + std::fmt::Debug>(
    words: &[K],
    keys: &[K],
    places: &[u32],
) -> Outcome {
    let fetched: Vec<K> =
        places.iter().filter_map(|&place| words.get(place as usize).copied()).collect();
    check("sort_pairs' keys", keys, &fetched)?;
    check("sort_pairs' order", &[keys.iter().zip(places).is_sorted_by(|a, b| a < b)], &[true])
}
