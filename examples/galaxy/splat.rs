//! Draws the particles with kernels, which is faster than blending them as points.

use super::scene::{Galaxy, camera};
use super::shaders::{Aim, Splat};
use clsl::algorithms::sort_pairs;
use clsl::{Buffer, Covering, Image, Result, Rgba16f};

/// Each particle's place in the image and its light, which are kept from frame to frame as room.
pub struct Splatter {
    places: Buffer<u32>,
    lights: Buffer<u32>,
}

impl Splatter {
    pub fn new(galaxy: &Galaxy) -> Result<Splatter> {
        let zeros = || galaxy.stars.device().zeros(galaxy.stars.len());
        Ok(Splatter { places: zeros()?, lights: zeros()? })
    }

    /// Makes the picture of [`Galaxy::draw`]. The particles are sorted by tile, and by pixel within it.
    /// That sort is stable, so each pixel finds its own together, and still from far to near.
    pub fn draw(&mut self, galaxy: &Galaxy, image: &mut Image<Rgba16f>) -> Result<()> {
        let (Splatter { places, lights }, Galaxy { stars, order, .. }) = (self, galaxy);
        let (device, size) = (stars.device(), image.size());
        let aim =
            Aim { stars, order, places, lights, camera: camera(), size: size.map(|it| it as u32) };
        device.dispatch(Covering(stars.len()), aim)?;
        sort_pairs(places, lights)?;
        device
            .dispatch(Covering(size), Splat { places, lights, image, weight: galaxy.weight(size) })
    }
}
