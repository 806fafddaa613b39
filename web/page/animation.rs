//! Draws the galaxy straight into the canvas's texture, frame after frame. Nothing is read back.

use crate::Result;
use crate::document::{element, next_frame, show};
use crate::photograph::photograph;
use crate::scene::{self, Galaxy};
use clsl::Device;
use wasm_bindgen::JsCast;
use web_sys::HtmlCanvasElement;
use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};

/// The canvas has a quarter of the pixels of the example's picture.
const PARTICLES: usize = scene::PARTICLES / 4;
/// How much of the galaxy's time passes in a second.
const PACE: f64 = 0.1;
/// Orbits go astray if a step is longer, as it would be after the page was hidden.
const LONGEST_STEP: f64 = 0.03;
/// The arms have wound up by this age, so the galaxy is born again.
const LIFETIME: f64 = 3.0;

/// Ends only with an error.
pub async fn play(device: &Device) -> Result<()> {
    let (gpu, queue) = device.to_wgpu()?;
    let surface = surface_on(element("galaxy").unchecked_into(), &gpu)?;
    show("particles", PARTICLES);

    let (mut galaxy, mut age) = (newborn(device)?, 0.0);
    let mut then = next_frame().await;
    for frames in 1u64.. {
        let now = next_frame().await;
        let step = f64::min(PACE * (now - then), LONGEST_STEP);
        (then, age) = (now, age + step);
        if age > LIFETIME {
            (galaxy, age) = (newborn(device)?, 0.0);
        }
        galaxy.simulate(step as f32)?;
        galaxy.sort()?;

        let (Success(frame) | Suboptimal(frame)) = surface.get_current_texture() else {
            return Err("the canvas has no texture to draw into".into());
        };
        photograph(&mut device.image_from_wgpu(frame.texture.clone())?, |it| galaxy.draw(it))?;
        // The browser takes the texture back at the next `await`, so the work must start before it.
        device.flush()?;
        queue.present(frame);

        // A slow device would otherwise fall ever further behind.
        device.finish_async().await?;
        show("frames", frames);
    }
    Ok(())
}

fn newborn(device: &Device) -> clsl::Result<Galaxy> {
    let mut galaxy = Galaxy::new(device, PARTICLES)?;
    galaxy.exposure = (scene::PARTICLES / PARTICLES) as f32;
    Ok(galaxy)
}

fn surface_on(canvas: HtmlCanvasElement, gpu: &wgpu::Device) -> Result<wgpu::Surface<'static>> {
    let configuration = wgpu::SurfaceConfiguration {
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        format: wgpu::TextureFormat::Rgba8Unorm,
        color_space: Default::default(),
        width: canvas.width(),
        height: canvas.height(),
        present_mode: wgpu::PresentMode::Fifo,
        desired_maximum_frame_latency: 2,
        alpha_mode: wgpu::CompositeAlphaMode::Opaque,
        view_formats: Vec::new(),
    };
    let surface = wgpu::Instance::default().create_surface(wgpu::SurfaceTarget::Canvas(canvas))?;
    surface.configure(gpu, &configuration);
    Ok(surface)
}
