//! Backward shaders, beside their forward ones and beside gradients written by hand.

use crate::harness::{Bench, Outcome};
use clsl::{Buffer, Covering, Invocations, Slice, Workgroups, include_library};
use kernels::*;
use std::time::Duration;

include_library!(kernels, "benches/speed/lisp/gradients.lisp");

pub fn run(bench: &Bench) -> Outcome {
    blurs(bench)?;
    bodies(bench)?;
    network(bench)
}

/// Numbers from -1/2 to 1/2, which repeat only after a long way.
fn noise(bench: &Bench, count: usize, seed: u64) -> Outcome<Buffer<f32>> {
    let (mut random, mut all) = (fastrand::Rng::with_seed(seed), bench.device.scratch(count)?);
    let period = bench
        .device
        .upload(&Vec::from_iter((0..count.min(1_000_003)).map(|_| random.f32() - 0.5)))?;
    for start in (0..count).step_by(period.len()) {
        let length = period.len().min(count - start);
        all.slice_mut(start..start + length)?.copy_from(&period.slice(..length)?)?;
    }
    Ok(all)
}

/// Takes the output's gradient, and adds to the inputs'.
type Way<'a> = &'a mut dyn FnMut(&mut Slice<f32>, &mut Slice<f32>) -> clsl::Result<()>;

/// `ways` are the backward shader and the one by hand, which add to a gradient of this `length`.
fn compare(
    bench: &Bench,
    case: &str,
    forward: Duration,
    [outputs, length]: [usize; 2],
    ways: [Way; 2],
) -> Outcome {
    let (seed, mut measured) = (noise(bench, outputs, 9)?, Vec::new());
    for way in ways {
        let (mut incoming, mut gradient) =
            (bench.device.scratch(outputs)?, bench.device.zeros(length)?);
        incoming.copy_from(&seed)?;
        way(&mut incoming, &mut gradient)?;
        let first = gradient.slice(..length.min(1 << 18))?.read()?;
        // A backward shader uses its output's gradient up, and zeros could take it less time.
        let time = crate::harness::median(11, || {
            incoming.copy_from(&seed)?;
            bench.device.time(|| way(&mut incoming, &mut gradient))
        })?;
        measured.push((first, time));
    }
    let [(ours, time), (theirs, by_hand)] = &measured[..] else {
        unreachable!("there are two ways")
    };
    let size = theirs.iter().fold(0.0f32, |most, it| most.max(it.abs()));
    if let Some(at) = ours
        .iter()
        .zip(theirs)
        .map(|(a, b)| (a - b).abs() < 1e-3 * size)
        .position(|is_near| !is_near)
    {
        return Err(
            format!("{case}: element {at} is {}, and by hand {}", ours[at], theirs[at]).into()
        );
    }
    bench.report(case, *time, ("forward", Some(forward), Some(3.0)));
    bench.report(case, *time, ("by hand", Some(*by_hand), Some(1.25)));
    Ok(())
}

fn blurs(bench: &Bench) -> Outcome {
    let (device, side) = (&bench.device, 1 << (bench.log2 / 2 - 1));
    let (shape, count) = ([side; 2], side * side);
    let (input, mut output) = (noise(bench, count, 1)?, device.scratch(count)?);
    macro_rules! case {
        ($name:literal, $forward:ident, $backward:ident, $by_hand:ident) => {
            let forward = bench.device_time(|| {
                device.dispatch(
                    Invocations(shape),
                    $forward { input: input.shaped(shape)?, output: output.shaped_mut(shape)? },
                )
            })?;
            let ways: [Way; 2] = [
                &mut |incoming, gradient| {
                    let (output_gradient, input_gradient) =
                        (incoming.shaped_mut(shape)?, gradient.shaped_mut(shape)?);
                    device.dispatch(
                        Invocations(shape),
                        $backward { input: input.shaped(shape)?, output_gradient, input_gradient },
                    )
                },
                &mut |incoming, gradient| {
                    let (output_gradient, input_gradient) =
                        (incoming.shaped(shape)?, gradient.shaped_mut(shape)?);
                    device
                        .dispatch(Invocations(shape), $by_hand { output_gradient, input_gradient })
                },
            ];
            compare(
                bench,
                &format!("blur of 25 taps along {}, {side}²", $name),
                forward,
                [count; 2],
                ways,
            )?;
        };
    }
    case!("rows", BlurRows, BlurRowsBackward, BlurRowsByHand);
    case!("columns", BlurColumns, BlurColumnsBackward, BlurColumnsByHand);
    Ok(())
}

fn bodies(bench: &Bench) -> Outcome {
    let (device, count) = (&bench.device, 1 << (bench.log2 - 11).max(8));
    let (numbers, mut velocities) = (noise(bench, 4 * count, 1)?, device.zeros(count)?);
    let (bodies, size) = (&*numbers.cast()?, Covering(count));
    let forward = bench
        .device_time(|| device.dispatch(size, Attract { bodies, velocities: &mut velocities }))?;
    let ways: [Way; 2] = [
        &mut |incoming, gradient| {
            let (velocities_gradient, bodies_gradient) =
                (&mut *incoming.cast_mut()?, &mut *gradient.cast_mut()?);
            device.dispatch(size, AttractBackward { bodies, velocities_gradient, bodies_gradient })
        },
        &mut |incoming, gradient| {
            let (velocities_gradient, bodies_gradient) =
                (&*incoming.cast()?, &mut *gradient.cast_mut()?);
            device.dispatch(size, AttractByHand { bodies, velocities_gradient, bodies_gradient })
        },
    ];
    compare(bench, &format!("step of {count} bodies"), forward, [3 * count, 4 * count], ways)
}

fn network(bench: &Bench) -> Outcome {
    let (device, samples, width) = (&bench.device, bench.count() >> 8, WIDTH as usize);
    let (shape, weights, workgroups) = ([samples, width], width * width, (samples / 1024).max(1));
    let (input, mut output) = (noise(bench, samples * width, 1)?, device.scratch(samples * width)?);
    let (inner, outer, mut shares) = (
        &*noise(bench, weights, 2)?,
        &*noise(bench, weights, 3)?,
        device.scratch(2 * workgroups * weights)?,
    );
    let by_hand: Way = &mut |incoming, sums| {
        let (input, output_gradient) = (input.shaped(shape)?, incoming.shaped(shape)?);
        let kernel = PredictByHand {
            input,
            inner,
            outer,
            output_gradient,
            shares: shares.shaped_mut([workgroups, 2, width, width])?,
        };
        device.dispatch(Workgroups(workgroups), kernel)?;
        device.dispatch(
            Invocations([2 * weights, 32]),
            AddShares { shares: shares.shaped([workgroups, 2 * weights])?, sums },
        )
    };
    macro_rules! case {
        ($name:literal, $size:expr, $forward:ident, $backward:ident) => {
            let forward = bench.device_time(|| {
                device.dispatch(
                    $size,
                    $forward {
                        input: input.shaped(shape)?,
                        inner,
                        outer,
                        output: output.shaped_mut(shape)?,
                    },
                )
            })?;
            let backward: Way = &mut |incoming, gradient| {
                let (input, output_gradient) = (input.shaped(shape)?, incoming.shaped_mut(shape)?);
                let (inner_gradient, outer_gradient) = &mut gradient.split_at_mut(weights)?;
                device.dispatch(
                    $size,
                    $backward {
                        input,
                        inner,
                        outer,
                        output_gradient,
                        inner_gradient,
                        outer_gradient,
                    },
                )
            };
            let case = format!("network of two layers of {width}, {samples} samples, {}", $name);
            compare(bench, &case, forward, [samples * width, 2 * weights], [backward, by_hand])?;
        };
    }
    case!("in tiles", Workgroups(workgroups), Predict, PredictBackward);
    case!("an invocation each", Invocations(samples), PredictEach, PredictEachBackward);
    Ok(())
}
