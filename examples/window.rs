//! Ripples around the pointer, live: `cargo run --example window --features window`.

use clsl::{Covering, Device, Rgba8, Window, define_shader};

define_shader! {
    ripples (:compute :workgroup-size (8 8))
        (&uniform (picture (:image-2d :rgba8) :storage :write) (pointer :vec2) (time :float))
      (let* ((pixel (swizzle (global-invocation-id) :xy))
             (phase (- (/ (distance (float pixel) pointer) 12) (* 4 time))))
        (image-store picture pixel (vec4 (+ 0.5 (* 0.5 (cos (+ phase (vec3 0 0.7 1.4))))) 1)))
}

fn main() -> anyhow::Result<()> {
    let device = Device::vulkan().or_else(|_| Device::new())?;
    let mut window = Window::new(&device, "Ripples", [800, 600])?;
    while let Some(input) = window.next_frame() {
        let mut picture = device.image::<Rgba8>(input.size)?;
        let (pointer, time) = (input.pointer, input.time);
        device.dispatch(Covering(input.size), Ripples { picture: &mut picture, pointer, time })?;
        window.present(&picture)?;
    }
    Ok(())
}
