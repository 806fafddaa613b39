//! Shaped arrays beside indices made by hand, and plain loops over `:half` beside CUB's reduce.

use crate::harness::{Bench, Outcome, check, median, random_words};
use clsl::{Covering, Slice, f16};
use shaders::*;

clsl::include_library!(shaders, "benches/speed/lisp/shapes.lisp");

pub fn run(bench: &Bench) -> Outcome {
    by_hand(bench)?;
    halves(bench)
}

fn by_hand(bench: &Bench) -> Outcome {
    let (device, count, columns) = (&bench.device, bench.count() / 4, 4096);
    let numbers = Vec::from_iter(random_words(count).iter().map(|word| (word % 16) as f32));
    let (input, mut output) = (&device.upload(&numbers)?, device.zeros(count)?);
    type Kernel<'a> = &'a dyn Fn(&mut Slice<f32>) -> clsl::Result<()>;
    let mut compare = |case: &str, expected: &[f32], kernels: [Kernel; 2]| -> Outcome {
        let mut times = Vec::new();
        for kernel in kernels {
            output.fill(0.0)?;
            times.push(bench.device_time(|| kernel(&mut output))?);
            check(case, &output.slice(..expected.len())?.read()?, expected)?;
        }
        bench.report(case, times[0], ("indices by hand", Some(times[1]), Some(1.02)));
        Ok(())
    };

    let (shape, row) = ([count / columns, columns], &input.slice(..columns)?);
    let expected = Vec::from_iter((0..count).map(|at| numbers[at] + numbers[at % columns]));
    let size = Covering([columns, count / columns]);
    let shaped: Kernel = &|sums| {
        let (matrix, row) = (input.shaped(shape)?, row.shaped([columns])?);
        device.dispatch(size, AddRow { matrix, row, sums: sums.shaped_mut(shape)? })
    };
    let flat: Kernel = &|sums| {
        device.dispatch(size, AddRowByHand { matrix: input, row, sums, columns: columns as u32 })
    };
    compare("a row added to each of a matrix's", &expected, [shaped, flat])?;

    let side = 1 << ((bench.log2 - 6) / 2);
    let (square, size) = (&input.slice(..side * side)?, Covering([side, side]));
    let cell = |j| (0..side).map(|k| numbers[k] * numbers[k * side + j]).sum();
    let shaped: Kernel = &|c| {
        let (a, b) = (square.shaped([side; 2])?, square.shaped([side; 2])?);
        device
            .dispatch(size, Product { a, b, c: c.slice_mut(..side * side)?.shaped_mut([side; 2])? })
    };
    let flat: Kernel = &|c| {
        let (inner, columns) = (side as u32, side as u32);
        device.dispatch(size, ProductByHand { a: square, b: square, c, inner, columns })
    };
    compare("a plain matrix product", &Vec::from_iter((0..side).map(cell)), [shaped, flat])
}

fn halves(bench: &Bench) -> Outcome {
    let (device, words) = (&bench.device, random_words(bench.count()));
    let bytes = || words.iter().flat_map(|word| [*word as u8, (word >> 8) as u8]);
    let table = Vec::from_iter((0..=255).map(|byte: u8| f16::from(byte)));
    let numbers = &device.upload(&Vec::from_iter(bytes().map(|byte| table[usize::from(byte)])))?;
    let measure = |case: &str, expected, kernel: &dyn Fn(&mut Slice<u32>) -> clsl::Result<()>| {
        let mut output = device.zeros(1)?;
        let time = median(21, || {
            output.fill(0)?;
            device.time(|| kernel(&mut output))
        })?;
        check(case, &output.read()?, &[expected])?;
        bench.report(case, time, ("CUB's reduce", bench.cuda("reduce", bench.log2)?, Some(1.1)));
        Outcome::Ok(())
    };
    let sum = bytes().fold(0u32, |sum, byte| sum.wrapping_add(byte.into()));
    let most = bytes().max().unwrap_or(0).into();
    for run in [32, 64, 128] {
        let size = Covering(numbers.len() / run as usize);
        measure(&format!("a sum of halves, {run} each"), sum, &|total| {
            device.dispatch(size, SumHalves { numbers, total, run })
        })?;
        measure(&format!("the greatest of halves, {run} each"), most, &|greatest| {
            device.dispatch(size, GreatestHalf { numbers, greatest, run })
        })?;
    }
    Ok(())
}
