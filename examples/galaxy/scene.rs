//! The galaxy's particles, and the three steps of a frame: simulate, sort and draw.

use super::shaders;
use clsl::algorithms::{CountingSort, define_bin_function};
use clsl::{Blend, Buffer, Covering, Device, Image, Result, Rgba16f, Topology};
use shaders::{Orbit, Project, Seed, Shine, Star};

pub const PARTICLES: usize = 1_000_000;
pub const SIZE: [usize; 2] = [1920, 1080];

define_bin_function! {
    /// Puts the farthest first, in 4096 steps over the depth of the disc.
    struct FarToNear { camera: [[f32; 4]; 4] } for Star;
    (:use shaders)
    (:element star)
    (&uniform (camera :mat4))
    (lambda (star)
      (uint (* 1024.0 (- 4.5 (w (* camera (vec4 (star-position star) 1)))))))
}

pub struct Galaxy {
    pub stars: Buffer<Star>,
    /// The indices of the stars, from far to near.
    pub order: Buffer<u32>,
    /// Scales the light of each particle.
    pub exposure: f32,
    velocities: Buffer<[f32; 3]>,
}

impl Galaxy {
    pub fn new(device: &Device, count: usize) -> Result<Galaxy> {
        let (mut stars, mut velocities) = (device.zeros(count)?, device.zeros(count)?);
        device
            .dispatch(Covering(count), Seed { stars: &mut stars, velocities: &mut velocities })?;
        Ok(Galaxy { stars, order: device.zeros(count)?, exposure: 1.0, velocities })
    }

    pub fn simulate(&mut self, interval: f32) -> Result<()> {
        let size = Covering(self.stars.len());
        let (stars, velocities) = (&mut self.stars, &mut self.velocities);
        self.order.device().dispatch(size, Orbit { stars, velocities, interval })
    }

    pub fn sort(&mut self) -> Result<()> {
        CountingSort::new(FarToNear { camera: camera() }).run(&self.stars, &mut self.order)
    }

    /// What scales each particle's light. More of them fall in each pixel of a smaller image.
    pub fn weight(&self, [width, _]: [usize; 2]) -> f32 {
        self.exposure * (width as f32 / SIZE[0] as f32).powi(2)
    }

    /// Draws each particle as a point, so that dust dims the stars behind it. The sort's result is
    /// the index buffer, and the vertex shader reads the buffer that the simulation wrote.
    pub fn draw(&self, image: &mut Image<Rgba16f>) -> Result<()> {
        let weight = self.weight(image.size());
        self.stars.device().draw(
            Topology::Points.indexed(&self.order),
            image.canvas().clear([0.0; 4]).blend(Blend::Premultiplied),
            Project { stars: &self.stars, camera: camera(), weight },
            Shine {},
        )
    }
}

/// A view from above the disc's edge, by columns. A point's `w` is its distance ahead.
pub fn camera() -> [[f32; 4]; 4] {
    let (distance, zoom, aspect) = (2.5, 2.15, SIZE[0] as f32 / SIZE[1] as f32);
    let ((rise, run), (sin, cos)) = (0.55f32.sin_cos(), 0.3f32.sin_cos());
    let column = |right: f32, down: f32, ahead: f32| {
        let (x, y) = (right * cos + down * sin, down * cos - right * sin);
        [zoom * x, zoom * aspect * y, 0.5 * ahead, ahead]
    };
    [
        column(1.0, 0.0, 0.0),
        column(0.0, -rise, run),
        column(0.0, -run, -rise),
        column(0.0, -0.08, distance),
    ]
}
