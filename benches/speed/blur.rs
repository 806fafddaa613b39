//! The example's blur, on storage images, beside the same two kernels in GLSL.

#[path = "../../tests/suite/examples/blur_on_cpu.rs"]
mod on_cpu;

use crate::harness::{Bench, Glsl, Outcome, random_words, with_constants};
use clsl::__private::Arguments;
use clsl::{Covering, Features, Image, Rgba8, Rgba16f, include_library};
use clsl_ir::Format;
use kernels::{BREADTH, LENGTH};
use std::time::Duration;

include_library!(kernels, "examples/shaders/blur.lisp");

const RADIUS: i32 = 12;

pub fn run(bench: &Bench) -> Outcome {
    let (device, side) = (&bench.device, 1 << (bench.log2 / 2 - 2));
    let size = [side; 2];
    let texels = Vec::from_iter(random_words(side * side).into_iter().map(u32::to_le_bytes));
    let mut picture = device.image::<Rgba8>(size)?;
    picture.write(&texels)?;

    let ours = time(bench, &texels, |light, blurred| {
        let rows = kernels::BlurRows { picture: &picture, light, radius: RADIUS };
        device.dispatch(Covering(size), rows)?;
        let columns = kernels::BlurColumns { light, picture: blurred, radius: RADIUS };
        device.dispatch(Covering(size), columns)
    })?;
    let [along, across] = [LENGTH, BREADTH].map(|size| side / size as usize);
    let theirs = glsl(bench, true)?.zip(glsl(bench, false)?).map(|(mut rows, mut columns)| {
        time(bench, &texels, |light, blurred| {
            let [mut first, mut second] = [Arguments::default(), Arguments::default()];
            first.image(&picture);
            first.image(light);
            rows.dispatch_on_images([along, across], [Format::Rgba8, Format::Rgba16f], &first)?;
            second.image(light);
            second.image(blurred);
            columns.dispatch_on_images([across, along], [Format::Rgba16f, Format::Rgba8], &second)
        })
    });
    let case = format!("blur of {side}x{side}, radius {RADIUS}");
    bench.report(&case, ours, ("GLSL", theirs.transpose()?, Some(1.02)));
    Ok(())
}

fn glsl(bench: &Bench, along_rows: bool) -> Outcome<Option<Glsl>> {
    let constants = [
        ("LENGTH", LENGTH),
        ("BREADTH", BREADTH),
        ("RADIUS", RADIUS),
        ("ALONG_ROWS", along_rows.into()),
    ]
    .map(|(name, value)| (name, value as u32));
    bench.glsl(
        "blur",
        &with_constants(include_str!("glsl/blur.comp"), constants),
        Features::empty(),
    )
}

/// Times a blur of the square picture `texels`, and checks its diagonal.
fn time(
    bench: &Bench,
    texels: &[[u8; 4]],
    mut blur: impl FnMut(&mut Image<Rgba16f>, &mut Image<Rgba8>) -> clsl::Result<()>,
) -> Outcome<Duration> {
    let (device, side) = (&bench.device, texels.len().isqrt());
    let (mut light, mut blurred) = (device.image([side; 2])?, device.image([side; 2])?);
    let time = bench.device_time(|| blur(&mut light, &mut blurred))?;
    let blurred = blurred.read()?;
    for i in 0..side {
        let found = blurred[i * side + i];
        let expected = on_cpu::blurred_texel(texels, [side; 2], [i; 2], RADIUS);
        if found.iter().zip(expected).any(|(found, expected)| found.abs_diff(expected) > 1) {
            return Err(format!("texel ({i}, {i}) is {found:?}, not {expected:?}").into());
        }
    }
    Ok(time)
}
