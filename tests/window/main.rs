//! Windows and surfaces, under Xvfb and by screenshot.

#![cfg(target_os = "linux")]

mod desktop;
mod examples;
mod helper;
mod surfaces;

use clsl::{Device, Image, ImageFormat};
use desktop::{Desktop, eventually, left_out};

const COLORS: [[u8; 3]; 4] = [[255, 0, 0], [0, 200, 40], [10, 20, 128], [77, 77, 77]];

/// Those that draw: one through Vulkan, and with that feature, one through wgpu.
fn devices() -> Vec<Device> {
    let opened =
        [Some(Device::vulkan()), cfg!(feature = "wgpu").then(Device::wgpu)].into_iter().flatten();
    opened
        .flat_map(|it| {
            it.inspect_err(|error| left_out(&format!("a device's windows, since {error}")))
        })
        .collect()
}

/// An image with one of `COLORS` in each quarter.
fn quarters<F: ImageFormat>(device: &Device, texel: impl Fn([u8; 3]) -> F::Texel) -> Image<F> {
    let mut image = device.image([8, 8]).unwrap();
    image.write(&Vec::from_iter((0..64).map(|i| texel(COLORS[i % 8 / 4 + 2 * (i / 32)])))).unwrap();
    image
}

/// Calls `present` until the window, of this size, shows the quarters out to its corners.
#[track_caller]
fn assert_shows(
    desktop: &Desktop,
    window: u32,
    [width, height]: [i16; 2],
    mut present: impl FnMut(),
) {
    let (across, down) = (
        [0, width * 3 / 8, width * 5 / 8, width - 1],
        [0, height * 3 / 8, height * 5 / 8, height - 1],
    );
    let is_right = |i: usize| {
        let shown = desktop.screenshot(window, [across[i % 4], down[i / 4]]);
        shown.iter().zip(COLORS[i % 4 / 2 + 2 * (i / 8)]).all(|(a, b)| a.abs_diff(b) <= 1)
    };
    eventually("the window showed the image", || {
        present();
        (0..16).all(is_right).then_some(())
    });
}
