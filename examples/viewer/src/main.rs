//! Shows a glTF model with textures, shadows and multisampling.
//!
//! `cargo run --release -p viewer --features window -- [MODEL]` opens a window, in which a drag turns
//! the model and the wheel moves nearer. With no model, it makes a scene. Given `-o FILE`, or with no
//! window, it writes that file or `viewer.png`.

#[path = "../../command_line/mod.rs"]
mod command_line;
mod load;
mod model;
mod renderer;
#[path = "../../showing/mod.rs"]
mod showing;
mod skins;
mod still_life;

use anyhow::{Context, bail};
use renderer::{Film, Orbit, Renderer};
use std::{ffi::OsString, io::Write, path::Path, process::ExitCode};

clsl::include_library!(pub shaders, "src/viewer.lisp");

const SIZE: [usize; 2] = [1280, 720];

fn main() -> ExitCode {
    command_line::run(view)
}

fn view(arguments: &[OsString]) -> anyhow::Result<()> {
    let (named, output) = match arguments {
        [named @ .., flag, output] if flag == "-o" => (named, Some(Path::new(output))),
        named => (named, None),
    };
    let (mut model, name, distance) = match named {
        [] => (still_life::still_life(), "a still life".into(), 2.05),
        [path] if path != "-o" => {
            let name = path.to_string_lossy();
            (load::load(path.as_ref()).with_context(|| format!("cannot read {name}"))?, name, 3.3)
        }
        _ => bail!("usage: viewer [MODEL] [-o FILE]"),
    };
    let triangles: usize =
        model.parts.iter().map(|(mesh, _)| model.meshes[*mesh].indices.len() / 3).sum();
    let lowest = model.fit().with_context(|| format!("cannot show {name}"))?;
    still_life::add_floor(&mut model, lowest);
    let device = showing::device_that_draws()?;
    let (mut renderer, mut film) = (Renderer::new(&device, &model)?, Film::new(&device, SIZE)?);
    let orbit = Orbit { turn: 0.2, rise: 0.24, distance };

    #[cfg(feature = "window")]
    if output.is_none()
        && let Some(mut window) = showing::window(&device, &format!("Viewer: {name}"), SIZE)?
    {
        let mut orbit = orbit;
        while let Some(input) = window.next_frame() {
            if input.buttons[0] {
                orbit.turn -= 0.006 * input.motion[0];
                orbit.rise = (orbit.rise + 0.006 * input.motion[1]).clamp(0.02, 1.5);
            }
            orbit.distance = (orbit.distance * 0.9f32.powf(input.scroll)).clamp(0.05, 8.0);
            if film.picture.size() != input.size {
                film = Film::new(&device, input.size)?;
            }
            renderer.draw(orbit, &mut film)?;
            window.present(&film.picture)?;
        }
        return Ok(());
    }

    renderer.draw(orbit, &mut film)?;
    let path = output.unwrap_or(Path::new("viewer.png"));
    showing::save(&film.picture, path)?;
    let (device, path) = (&device.info().name, path.display());
    Ok(writeln!(std::io::stdout(), "{device} drew {triangles} triangles of {name} into {path}")?)
}
