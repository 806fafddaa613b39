//! Stirs dye into a fluid, with kernels that sample textures.
//!
//! `cargo run --release --example fluid --features window,hot-reload` opens a window. Drag in it to
//! stir, and save a change to `fluid.lisp` to see that at once. Given `FILE [STEPS]`, or with no
//! window, the fluid stirs itself and is written to that file or to `fluid.png`.

#[path = "../command_line/mod.rs"]
mod command_line;
#[path = "../showing/mod.rs"]
mod showing;
mod solver;

use anyhow::bail;
use shaders::Spoon;
use solver::{Fluid, SIZE};
use std::{f32::consts::TAU, ffi::OsString, io::Write, path::Path, process::ExitCode};

clsl::include_library!(pub shaders, "examples/fluid/fluid.lisp");

const INTERVAL: f32 = 1.0 / 60.0;

fn main() -> ExitCode {
    command_line::run(fluid)
}

fn fluid(arguments: &[OsString]) -> anyhow::Result<()> {
    let steps = match arguments {
        [] | [_] => 200,
        [_, steps] => command_line::number("STEPS", steps)?,
        _ => bail!("usage: fluid [FILE [STEPS]]"),
    };
    // The host runs kernels too, but has no windows.
    let device = showing::device_that_draws().or_else(|_| clsl::Device::new())?;
    let (mut fluid, mut picture) = (Fluid::new(&device)?, device.image(SIZE)?);

    #[cfg(feature = "window")]
    if arguments.is_empty()
        && let Some(mut window) = showing::window(&device, "Fluid: drag to stir", SIZE)?
    {
        let (mut time, mut is_taken_over) = (0.0, false);
        while let Some(input) = window.next_frame() {
            let interval = input.interval.clamp(0.001, 2.0 * INTERVAL);
            let point = |back: f32| {
                [0, 1].map(|i| (input.pointer[i] - back * input.motion[i]) / input.size[i] as f32)
            };
            is_taken_over |= input.buttons[0];
            let spoons = match (is_taken_over, input.buttons[0]) {
                (false, _) => own_spoons(time, interval),
                (true, true) => {
                    vec![Spoon { from: point(1.0), to: point(0.0), dye: dye(0.2 * time) }]
                }
                (true, false) => Vec::new(),
            };
            time += interval;
            fluid.step(&spoons, interval)?;
            fluid.paint(&mut picture)?;
            window.present(&picture)?;
        }
        return Ok(());
    }

    for step in 0..steps {
        fluid.step(&own_spoons(step as f32 * INTERVAL, INTERVAL), INTERVAL)?;
    }
    fluid.paint(&mut picture)?;
    let path = arguments.first().map_or(Path::new("fluid.png"), Path::new);
    showing::save(&picture, path)?;
    let (name, path) = (&device.info().name, path.display());
    Ok(writeln!(std::io::stdout(), "{name} stirred for {steps} steps into {path}")?)
}

/// Three spoons, each on a loop of its own.
fn own_spoons(time: f32, interval: f32) -> Vec<Spoon> {
    let spoon = |third: f32| {
        let at = |time: f32| {
            let angle = TAU * third + (1.1 + 0.5 * third) * time;
            [0.5 + 0.36 * angle.cos(), 0.5 + 0.3 * (2.0 * angle + 4.0 * third).sin()]
        };
        Spoon { from: at(time), to: at(time + interval), dye: dye(third + 0.06 * time) }
    };
    [0.0, 1.0 / 3.0, 2.0 / 3.0].map(spoon).into()
}

/// A bright colour, so many turns round the wheel of hues.
fn dye(hue: f32) -> [f32; 3] {
    [0.0, 0.33, 0.6].map(|lag| 0.02 + 4.0 * (0.5 + 0.5 * (TAU * (hue - lag)).cos()).powi(3))
}
