//! Simulates a million particles, orders them by depth, and draws them.
//!
//! `cargo run --release --example galaxy -- [--points] [FILE]` writes `galaxy.png`, or the file named.
//! With `--features window` and no file, the galaxy turns in a window. `--points` has the rasteriser
//! blend the particles, and not a kernel. Nothing is read back from the device but the finished picture.

#[path = "../command_line/mod.rs"]
mod command_line;
mod photograph;
mod scene;
#[path = "../showing/mod.rs"]
mod showing;
mod splat;

use anyhow::bail;
use photograph::photograph;
use scene::{Galaxy, PARTICLES, SIZE};
use splat::Splatter;
use std::{ffi::OsString, io::Write, path::Path, process::ExitCode};

clsl::include_library!(pub shaders, "examples/galaxy/galaxy.lisp");

const STEPS: usize = 30;

fn main() -> ExitCode {
    command_line::run(galaxy)
}

fn galaxy(arguments: &[OsString]) -> anyhow::Result<()> {
    let as_points = arguments.first().is_some_and(|first| first == "--points");
    let path = match &arguments[usize::from(as_points)..] {
        [] => None,
        [path] => Some(Path::new(path)),
        _ => bail!("usage: galaxy [--points] [FILE]"),
    };
    let device = showing::device_that_draws()?;
    let mut galaxy = Galaxy::new(&device, PARTICLES)?;
    let (mut splatter, mut picture) = (Splatter::new(&galaxy)?, device.image(SIZE)?);
    let mut draw = |galaxy: &mut Galaxy, picture: &mut _| {
        galaxy.sort()?;
        photograph(
            picture,
            |it| if as_points { galaxy.draw(it) } else { splatter.draw(galaxy, it) },
        )
    };

    #[cfg(feature = "window")]
    if path.is_none()
        && let Some(mut window) = showing::window(&device, "Galaxy", [1280, 720])?
    {
        let mut age = 0.0;
        while let Some(input) = window.next_frame() {
            let interval = 0.05 * input.interval.min(0.2);
            age += interval;
            // By then the arms have wound up.
            if age > 1.5 {
                (galaxy, age) = (Galaxy::new(&device, PARTICLES)?, 0.0);
            }
            galaxy.simulate(interval)?;
            draw(&mut galaxy, &mut picture)?;
            window.present(&picture)?;
        }
        return Ok(());
    }

    (0..STEPS).try_for_each(|_| galaxy.simulate(0.01))?;
    draw(&mut galaxy, &mut picture)?;
    let path = path.unwrap_or(Path::new("galaxy.png"));
    showing::save(&picture, path)?;
    let (name, path) = (&device.info().name, path.display());
    Ok(writeln!(std::io::stdout(), "{name} drew {PARTICLES} particles into {path}")?)
}
