//! What `tune` chooses, beside the best of a sweep that times every candidate at length.

use crate::harness::{Bench, Outcome, check, random_words};
use crate::matmul::{Shape, multiply};
use clsl::{Covering, Device, Image, Rgba16f, f16, include_library};
use std::fmt::Debug;
use std::hash::Hash;
use std::time::{Duration, Instant};

include_library!(kernels, "benches/speed/lisp/shaped_blur.lisp");

const RADIUS: u32 = 12;

pub fn run(bench: &Bench) -> Outcome {
    let (device, side) = (&bench.device, 1 << (bench.log2 / 2 - 2));
    let some = |all: usize| if device.info().kind.is_gpu() { all } else { 4 };

    let numbers = Vec::from_iter(random_words(side * side).iter().map(|word| (word % 16) as f32));
    let (factor, mut product) =
        (device.upload(numbers.as_chunks().0)?, device.zeros(numbers.len() / 4)?);
    let shapes = matmul_shapes();
    compare(bench, &format!("matmul of {side}"), side, &shapes[..some(shapes.len())], |&shape| {
        multiply(side, [&factor; 2], &mut product, shape)
    })?;
    let corner: f32 = (0..side).map(|k| numbers[k] * numbers[k * side]).sum();
    check("the product's corner", &product.slice(..1)?.read()?[0][..1], &[corner])?;

    let (mut picture, mut blurred) = (device.image([side; 2])?, device.image([side; 2])?);
    picture.write(&vec![[f16::from_f32(0.5); 4]; side * side])?;
    let sizes = blur_sizes();
    for (name, reach) in [("rows", [RADIUS, 0]), ("columns", [0, RADIUS])] {
        compare(
            bench,
            &format!("blur of {side} {name}"),
            side,
            &sizes[..some(sizes.len())],
            |&size| blur(device, &picture, &mut blurred, size, reach),
        )?;
        let is_even = blurred.read()?.iter().all(|texel| (texel[0].to_f32() - 0.5).abs() < 1e-3);
        check("whether an even picture stays so", &[is_even], &[true])?;
    }
    Ok(())
}

pub fn matmul_shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for [across, down] in [[8, 8], [16, 8], [16, 16], [32, 8]] {
        for [patch_width, patch_height] in [[1, 1], [1, 2], [2, 2], [2, 4]] {
            shapes.extend([8, 16].map(|depth| [across, down, patch_width, patch_height, depth]));
        }
    }
    shapes
}

pub fn blur_sizes() -> Vec<[u32; 2]> {
    let sides = || (0..9).map(|log2| 1 << log2);
    let all = sides().flat_map(|width| sides().map(move |height| [width, height]));
    all.filter(|[width, height]| (64..=1024).contains(&(width * height))).collect()
}

pub fn blur(
    device: &Device,
    picture: &Image<Rgba16f>,
    blurred: &mut Image<Rgba16f>,
    [width, height]: [u32; 2],
    [reach_x, reach_y]: [u32; 2],
) -> clsl::Result<()> {
    let shader = kernels::BlurPass { picture, blurred, width, height, reach_x, reach_y };
    device.dispatch(Covering(picture.size()), shader)
}

fn compare<C: Debug + Hash + PartialEq>(
    bench: &Bench,
    name: &str,
    side: usize,
    candidates: &[C],
    mut work: impl FnMut(&C) -> clsl::Result<()>,
) -> Outcome {
    let (device, start) = (&bench.device, Instant::now());
    let chosen = device.tune(&[side], candidates, &mut work)?;
    let taken = start.elapsed();
    bench.device_time(|| work(chosen))?;
    let mut sweep: Vec<(Duration, &C)> = Vec::new();
    for candidate in candidates {
        let times: clsl::Result<Vec<_>> =
            (0..21).map(|_| device.time(|| work(candidate))).collect();
        if let Ok(mut times) = times {
            times.sort();
            sweep.push((times[times.len() / 2], candidate));
        }
    }
    sweep.sort_by_key(|(time, _)| *time);
    let ours = sweep.iter().find(|(_, it)| *it == chosen).ok_or("the choice was refused")?.0;
    let (least, best) = sweep[0];
    let case = format!("{name}: {chosen:?}, chosen from {} in {taken:.1?}", candidates.len());
    bench.report(&case, ours, (&format!("{best:?}, a sweep's best"), Some(least), Some(1.03)));
    Ok(())
}
