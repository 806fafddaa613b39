//! The algorithms on rows of floats, beside PyTorch.

use crate::harness::{Bench, Outcome, check, check_close, median, random_words};
use clsl::algorithms::*;
use clsl::{Buffer, f16};
use std::{collections::HashMap, f64::consts::TAU, time::Duration};

const COLUMNS: usize = 4096;

struct Tensors<'a> {
    bench: &'a Bench,
    torch: HashMap<String, Duration>,
    numbers: Vec<f32>,
    input: Buffer<f32>,
}

pub fn run(bench: &Bench) -> Outcome {
    let unit = |word: u32| (word >> 8) as f32 / (1 << 23) as f32 - 1.0;
    let numbers = Vec::from_iter(random_words(bench.count() / 4).into_iter().map(unit));
    let input = bench.device.upload(&numbers)?;
    let tensors = Tensors { bench, torch: bench.torch("tensors")?, numbers, input };
    tensors.rows("f32", |x| x, 1e-5)?;
    tensors.rows("f16", f16::from_f32, 2e-3)?;
    let shape = [tensors.numbers.len() / COLUMNS, COLUMNS];
    let all = [1, tensors.numbers.len()];
    tensors.argmax("rows", shape)?;
    tensors.argmax("all", all)?;
    for (name, shape, k) in [("rows", shape, 8), ("rows", shape, 64), ("all", all, 64)] {
        tensors.top(name, shape, k)?;
    }
    tensors.fourier()
}

impl Tensors<'_> {
    fn report(&self, case: &str, time: Duration, peer: &str, target: f64) {
        self.bench.report(case, time, ("PyTorch", self.torch.get(peer).copied(), Some(target)));
    }

    fn rows<T: Float + Into<f64>>(
        &self,
        name: &str,
        narrow: fn(f32) -> T,
        tolerance: f64,
    ) -> Outcome {
        let (bench, numbers) =
            (self.bench, Vec::from_iter(self.numbers.iter().map(|&x| narrow(x))));
        let (input, mut output) =
            (bench.device.upload(&numbers)?, bench.device.zeros(numbers.len())?);
        let (shape, last) = ([numbers.len() / COLUMNS, COLUMNS], numbers.len() - COLUMNS..);
        let wide = |numbers: &[T]| Vec::from_iter(numbers.iter().map(|&x| x.into()));
        let row: Vec<f64> = wide(&numbers[last.clone()]);

        let time =
            bench.device_time(|| softmax(input.shaped(shape)?, output.shaped_mut(shape)?))?;
        let sum: f64 = row.iter().map(|x| x.exp()).sum();
        let expected = Vec::from_iter(row.iter().map(|x| x.exp() / sum));
        check_close("softmax", &wide(&output.slice(last.clone())?.read()?), &expected, tolerance)?;
        self.report(&format!("softmax, {shape:?} {name}"), time, &format!("softmax-{name}"), 1.0);

        let (gain, bias) = (input.slice(..COLUMNS)?, input.slice(COLUMNS..2 * COLUMNS)?);
        let time = bench.device_time(|| {
            layer_norm(input.shaped(shape)?, &gain, &bias, 1e-5, output.shaped_mut(shape)?)
        })?;
        let mean = row.iter().sum::<f64>() / COLUMNS as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / COLUMNS as f64;
        let expected = Vec::from_iter(row.iter().enumerate().map(|(at, x)| {
            (x - mean) / (variance + 1e-5).sqrt() * numbers[at].into()
                + numbers[COLUMNS + at].into()
        }));
        check_close("layer_norm", &wide(&output.slice(last)?.read()?), &expected, tolerance)?;
        self.report(
            &format!("layer_norm, {shape:?} {name}"),
            time,
            &format!("layer-norm-{name}"),
            1.0,
        );
        Ok(())
    }

    /// The places of the `k` greatest in the last row.
    fn greatest(&self, columns: usize, k: usize) -> Vec<u32> {
        let row = &self.numbers[self.numbers.len() - columns..];
        let order = |a: &u32, b: &u32| row[*b as usize].total_cmp(&row[*a as usize]).then(a.cmp(b));
        let mut places = Vec::from_iter(0..columns as u32);
        places.select_nth_unstable_by(k, order);
        places.truncate(k);
        places.sort_by(order);
        places
    }

    fn argmax(&self, name: &str, shape @ [rows, columns]: [usize; 2]) -> Outcome {
        let mut indices = self.bench.device.zeros(rows)?;
        let time =
            self.bench.device_time(|| argmax_rows(self.input.shaped(shape)?, &mut indices))?;
        check("argmax", &indices.read()?[rows - 1..], &self.greatest(columns, 1))?;
        self.report(&format!("argmax, {shape:?}"), time, &format!("argmax-{name}"), 1.0);
        Ok(())
    }

    fn top(&self, name: &str, shape @ [rows, columns]: [usize; 2], k: usize) -> Outcome {
        let device = &self.bench.device;
        let (mut values, mut indices) = (device.zeros(rows * k)?, device.zeros(rows * k)?);
        let time = self.bench.device_time(|| {
            top_k(
                self.input.shaped(shape)?,
                values.shaped_mut([rows, k])?,
                indices.shaped_mut([rows, k])?,
            )
        })?;
        check("top_k", &indices.read()?[(rows - 1) * k..], &self.greatest(columns, k))?;
        self.report(&format!("top {k}, {shape:?}"), time, &format!("top-{k}-{name}"), 1.0);
        Ok(())
    }

    /// One result of each transform is checked against its definition, as all of them would take hours.
    fn fourier(&self) -> Outcome {
        let (device, count) = (&self.bench.device, self.numbers.len() / 4);
        let (shape @ [rows, _], points) =
            ([count / COLUMNS, COLUMNS], &self.numbers.as_chunks().0[..count]);
        let (input, mut data) = (device.upload::<[f32; 2]>(points)?, device.zeros(count)?);
        let (row, column) = (rows - 1, 1234);
        for (name, peer, axes) in [("fft", "fft", 1), ("fft_2d", "fft-2d", 2)] {
            let time = median(11, || {
                data.copy_from(&input)?;
                let transform = if axes == 1 { fft } else { fft_2d };
                device.time(|| transform(data.shaped_mut(shape)?))
            })?;
            let mut expected = [0.0; 2];
            let first = if axes == 1 { row * COLUMNS } else { 0 };
            for (at, point) in points.iter().enumerate().skip(first) {
                let down =
                    if axes == 1 { 0.0 } else { (at / COLUMNS * row % rows) as f64 / rows as f64 };
                let across = (at % COLUMNS * column % COLUMNS) as f64 / COLUMNS as f64;
                let ((sin, cos), [x, y]) =
                    ((-TAU * (down + across)).sin_cos(), point.map(f64::from));
                expected = [expected[0] + x * cos - y * sin, expected[1] + x * sin + y * cos];
            }
            let actual = data.slice(row * COLUMNS + column..)?.read()?[0].map(f64::from);
            check_close(name, &actual, &expected, 1e-4)?;
            self.report(&format!("{name}, {shape:?}"), time, peer, 1.5);
        }
        Ok(())
    }
}
