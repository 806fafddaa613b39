//! Runs a histogram and a sort in a browser, and shows the galaxy as it turns.
#![cfg(target_family = "wasm")]

mod animation;
mod compute;
mod document;
#[path = "../../examples/galaxy/photograph.rs"]
mod photograph;
#[path = "../../examples/galaxy/scene.rs"]
mod scene;

use clsl::Device;
use document::show;
use wasm_bindgen::prelude::wasm_bindgen;

clsl::include_library!(shaders, "../examples/galaxy/galaxy.lisp");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[wasm_bindgen(start)]
async fn start() {
    // A browser has no standard error.
    std::panic::set_hook(Box::new(|panic| show("error", panic)));
    if let Err(error) = run().await {
        show("error", error);
    }
}

async fn run() -> Result<()> {
    let device = Device::new_async().await?;
    show("device", &device.info().name);
    show("blocking", blocking_calls(&device)?);
    show("histogram", compute::histogram(&device).await?);
    show("sort", compute::sort(&device).await?);
    if !device.info().kind.is_wgpu() {
        // The host cannot draw. Asking for WebGPU by name tells why it is missing.
        Device::wgpu_async().await?;
    }
    animation::play(&device).await
}

/// What becomes of each call that would make the browser wait.
fn blocking_calls(device: &Device) -> Result<String> {
    let outcomes = [
        ("Device::new()", Device::new().err()),
        ("Device::wgpu()", Device::wgpu().err()),
        ("Device::all()", Device::all().err()),
        ("buffer.read()", device.upload(&[1u32])?.read().err()),
        ("device.finish()", device.finish().err()),
        ("device.time(..)", device.time(|| Ok(())).err()),
    ];
    let lines = outcomes.map(|(call, error)| match error {
        Some(error) => format!("{call}: {error}\n"),
        None => format!("{call}: works\n"),
    });
    Ok(lines.concat())
}
