//! A frame of the `galaxy` example, and the memory that many frames take.

#[path = "../../examples/galaxy/scene.rs"]
mod scene;
#[path = "../../examples/galaxy/splat.rs"]
mod splat;

use crate::harness::{Bench, Outcome, check, elapsed};
use clsl::{Device, Image, Rgba16f, f16};
use scene::{Galaxy, PARTICLES, SIZE};
use shaders::{BRIGHTEST, Star};
use splat::Splatter;
use std::time::Duration;

clsl::include_library!(pub shaders, "examples/galaxy/galaxy.lisp");

const BUDGET: Duration = Duration::from_micros(1500);
/// Less than this many bytes of growth counts as none.
const SLACK: u64 = 4 << 20;

pub fn run(bench: &Bench) -> Outcome {
    let device = &bench.device;
    if !device.supports::<shaders::Project>() {
        println!("This device does not draw.");
        return Ok(());
    }
    let count = PARTICLES.min(bench.count() >> 8);
    let (mut galaxy, mut image) = (Galaxy::new(device, count)?, device.image(SIZE)?);
    let splatter = &mut Splatter::new(&galaxy)?;
    let as_points = bench.device_time(|| frame(&mut galaxy, None, &mut image))?;
    check_picture(&galaxy, &image)?;
    let whole = bench.device_time(|| frame(&mut galaxy, Some(splatter), &mut image))?;
    check_picture(&galaxy, &image)?;
    let case = format!("A frame of {count} particles at {} x {}", SIZE[0], SIZE[1]);
    bench.report(&case, whole, ("the budget", Some(BUDGET), Some(1.0)));
    bench.report(&case, whole, ("the same, drawn as points", Some(as_points), None));
    for (step, time) in [
        ("Its simulation", bench.device_time(|| galaxy.simulate(0.01))?),
        ("Its sort", bench.device_time(|| galaxy.sort())?),
        ("Its draw", bench.device_time(|| splatter.draw(&galaxy, &mut image))?),
    ] {
        bench.report(step, time, ("the frame", Some(whole), None));
    }
    many_frames(bench, whole, || frame(&mut galaxy, Some(splatter), &mut image))?;
    check_picture(&galaxy, &image)
}

/// With no `splatter`, the rasteriser blends the particles.
fn frame(
    galaxy: &mut Galaxy,
    splatter: Option<&mut Splatter>,
    image: &mut Image<Rgba16f>,
) -> clsl::Result<()> {
    galaxy.simulate(0.01)?;
    galaxy.sort()?;
    match splatter {
        Some(splatter) => splatter.draw(galaxy, image),
        None => galaxy.draw(image),
    }
}

/// Queues frames with no wait between them, and fails if memory grows after a tenth as many.
fn many_frames(
    bench: &Bench,
    one: Duration,
    mut frame: impl FnMut() -> clsl::Result<()>,
) -> Outcome {
    let device = &bench.device;
    let frames = if device.info().kind.is_gpu() { 10_000 } else { 1000 };
    let mut run = |count| (0..count).try_for_each(|_| frame()).and_then(|()| device.finish());
    run(frames / 10)?;
    let before = memory(device);
    let time = elapsed(|| run(frames))? / frames;
    let case = format!("Each of {frames} frames, on the wall");
    bench.report(&case, time, ("one frame's device time", Some(one), None));
    println!();
    for ((place, before), (_, after)) in before.into_iter().zip(memory(device)) {
        let Some((before, after)) = before.zip(after) else {
            println!("{place}: not measured");
            continue;
        };
        println!("{place}: {} KiB before those frames, {} KiB after", before >> 10, after >> 10);
        if after > before + SLACK {
            return Err(format!("{place} grew").into());
        }
    }
    Ok(())
}

#[cfg_attr(not(feature = "vulkan"), allow(unused_variables))]
fn memory(device: &Device) -> [(&'static str, Option<u64>); 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    let resident = kibibytes.and_then(|text| text.trim().parse().ok()).map(|n: u64| n << 10);
    #[cfg(feature = "vulkan")]
    let on_device = clsl::__private::vulkan_memory_in_use(device);
    #[cfg(not(feature = "vulkan"))]
    let on_device = None;
    [("Resident memory", resident), ("The driver's count of device memory", on_device)]
}

/// Checks that the order is far to near, and that the image is what that order gives on the host.
fn check_picture(galaxy: &Galaxy, image: &Image<Rgba16f>) -> Outcome {
    let (stars, mut order) = (galaxy.stars.read()?, galaxy.order.read()?);
    let drawn: Vec<Star> = order.iter().filter_map(|&i| stars.get(i as usize).copied()).collect();
    order.sort();
    check("the order, sorted", &order, &(0..stars.len() as u32).collect::<Vec<_>>())?;
    let depths: Vec<f32> = drawn.iter().map(|star| project(star)[3].clamp(0.5, 4.5)).collect();
    if depths.windows(2).any(|pair| pair[1] > pair[0] + 1.1 / 1024.0) {
        return Err("the particles are not in order of depth".into());
    }
    // A point at the edge of a pixel may fall on either side, and the image's floats are short.
    let expected = blend_on_host(&drawn);
    let differs = |(texel, expected): &([f16; 4], &[f32; 4])| {
        texel.iter().zip(*expected).any(|(a, b)| (a.to_f32() - b).abs() > 0.05 * b + 1e-3)
    };
    let wrong = image.read()?.into_iter().zip(&expected).filter(differs).count();
    let lit = expected.iter().filter(|texel| texel[0] > 0.0).count();
    if wrong * 20 >= lit {
        return Err(format!("{wrong} pixels are not as the host has them, with {lit} lit").into());
    }
    Ok(())
}

fn project(star: &Star) -> [f32; 4] {
    let ([x, y, z], camera) = (star.position, scene::camera());
    std::array::from_fn(|i| camera[0][i] * x + camera[1][i] * y + camera[2][i] * z + camera[3][i])
}

fn blend_on_host(stars: &[Star]) -> Vec<[f32; 4]> {
    let mut texels = vec![[0.0; 4]; SIZE[0] * SIZE[1]];
    for star in stars {
        let [x, y, _, w] = project(star);
        if x.abs() >= w || y.abs() >= w {
            continue;
        }
        let pixel =
            |at: f32, side: usize| (((at / w + 1.0) / 2.0 * side as f32) as usize).min(side - 1);
        let [red, green, blue, opacity] =
            star.light.to_le_bytes().map(|byte| f32::from(byte) / 255.0);
        let [red, green, blue] = [red, green, blue].map(|root| BRIGHTEST * root.powi(4));
        let texel = &mut texels[pixel(y, SIZE[1]) * SIZE[0] + pixel(x, SIZE[0])];
        for (old, new) in texel.iter_mut().zip([red, green, blue, opacity]) {
            *old = new + *old * (1.0 - opacity);
        }
    }
    texels
}
