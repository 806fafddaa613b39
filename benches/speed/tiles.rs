//! The algorithms that are written in tiles, beside PyTorch.

use crate::harness::{Bench, Outcome, check_close, median, random_words};
use clsl::algorithms::{FactorOf, Mask, attention, matmul};
use clsl::{Device, Pod, bf16, f16};
use std::{collections::HashMap, time::Duration};

/// The calls in a graph, here and in `peers.py`, so that a short one is not lost in its launch.
const CALLS: u32 = 20;

struct Tiles<'a> {
    bench: &'a Bench,
    torch: &'a HashMap<String, Duration>,
    numbers: &'a [f32],
    device: Device,
    /// What sets this device apart, for the table. The targets are for the one with nothing.
    name: &'static str,
}

pub fn run(bench: &Bench) -> Outcome {
    let side = if bench.device.info().kind.is_gpu() { 4096 } else { 128 };
    let unit = |word: u32| (word >> 8) as f32 / (1 << 23) as f32 - 1.0;
    let numbers = Vec::from_iter(random_words(3 * 4096 * side).into_iter().map(unit));
    let torch = bench.torch("tiles")?;
    for (name, device) in bench.matrix_devices()? {
        let tiles = Tiles { bench, torch: &torch, numbers: &numbers, device, name };
        tiles.product("f16", f16::from_f32, [side; 3], 1.7)?;
        tiles.product("bf16", bf16::from_f32, [side; 3], 1.7)?;
        tiles.product("f16", f16::from_f32, [side / 4; 3], 2.0)?;
        tiles.product("f16", f16::from_f32, [side + 1, side - 1, side + 3], 2.0)?;
        tiles.product("f32", |x| x, [side; 3], 1.1)?;
        tiles.product("f16", f16::from_f32, [side, side, 1], 1.0)?;
        tiles.attention([4, 16, side, 64])?;
    }
    Ok(())
}

impl Tiles<'_> {
    fn time(&self, case: &str, target: f64, mut work: impl FnMut() -> clsl::Result<()>) -> Outcome {
        let mut graph = self.device.record(|| (0..CALLS).try_for_each(|_| work()))?;
        let time = median(11, || self.device.time(|| graph.replay()))? / CALLS;
        let baseline =
            ("PyTorch", self.torch.get(case).copied(), self.name.is_empty().then_some(target));
        self.bench.report(&format!("{case}{}", self.name), time, baseline);
        Ok(())
    }

    fn product<T: FactorOf<T> + Pod + Into<f64>>(
        &self,
        name: &str,
        narrow: fn(f32) -> T,
        [m, k, n]: [usize; 3],
        target: f64,
    ) -> Outcome {
        let numbers = Vec::from_iter(self.numbers[..m * k + k * n].iter().map(|&x| narrow(x)));
        let (left, right) = numbers.split_at(m * k);
        let (a, b, mut c) =
            (self.device.upload(left)?, self.device.upload(right)?, self.device.zeros(m * n)?);
        let case = format!("matmul, {name}, {m} × {k} × {n}");
        self.time(&case, target, || {
            matmul(a.shaped([m, k])?, b.shaped([k, n])?, c.shaped_mut([m, n])?)
        })?;
        let (product, places) = (c.read()?, (0..m * n).rev().step_by(m * n / 61 + 1));
        let sum = |at: usize| {
            (0..k)
                .map(|term| left[at / n * k + term].into() * right[term * n + at % n].into())
                .sum::<f64>()
        };
        let (actual, expected): (Vec<f64>, Vec<f64>) =
            places.map(|at| (product[at].into(), sum(at))).unzip();
        check_close(&case, &actual, &expected, if size_of::<T>() == 4 { 1e-5 } else { 5e-3 })
    }

    fn attention(&self, shape @ [batches, heads, count, depth]: [usize; 4]) -> Outcome {
        let length = shape.iter().product();
        let parts = Vec::from_iter(
            self.numbers
                .chunks(length)
                .map(|part| Vec::from_iter(part.iter().map(|&x| f16::from_f32(x)))),
        );
        let [queries, keys, values] = [0, 1, 2].map(|part| self.device.upload(&parts[part]));
        let (queries, keys, values, mut output) =
            (queries?, keys?, values?, self.device.zeros(length)?);
        let case = format!("causal attention, {batches} × {heads} × {count} × {depth}");
        self.time(&case, 2.0, || {
            attention(
                queries.shaped(shape)?,
                keys.shaped(shape)?,
                values.shaped(shape)?,
                output.shaped_mut(shape)?,
                Mask::Causal,
            )
        })?;
        // The last head's middle query, which sees half of the keys.
        let (first, seen) = (length - count * depth, 0..=count / 2);
        let at = |part: usize, row: usize, column: usize| {
            f64::from(parts[part][first + row * depth + column])
        };
        let score =
            |key| (0..depth).map(|term| at(0, count / 2, term) * at(1, key, term)).sum::<f64>();
        let weights =
            Vec::from_iter(seen.clone().map(|key| (score(key) / (depth as f64).sqrt()).exp()));
        let mean = |column| {
            seen.clone().map(|key| weights[key] * at(2, key, column)).sum::<f64>()
                / weights.iter().sum::<f64>()
        };
        let row = output.slice(first + count / 2 * depth..)?.slice(..depth)?.read()?;
        check_close(
            &case,
            &Vec::from_iter(row.into_iter().map(f64::from)),
            &Vec::from_iter((0..depth).map(mean)),
            5e-3,
        )
    }
}
