//! The fluid's fields, and the kernels that make up one step.

use super::shaders::{Carry, MeasureCurl, Paint, Project, Push, Relax, Spoon};
use clsl::{Covering, Device, Filter, Image, R32f, Result, Rgba8, Rgba16f, Texture, Wrap};

/// The size of the dye's grid, and so of the picture.
pub const SIZE: [usize; 2] = [1280, 720];
/// That of the velocity's and the pressure's.
const GRID: [usize; 2] = [256, 144];
const RELAXATIONS: usize = 24;

/// A kernel reads one image of a pair, and writes the other.
pub struct Fluid {
    velocity: [Image<Rgba16f>; 2],
    pressure: [Image<R32f>; 2],
    dye: [Image<Rgba16f>; 2],
    curl: Image<Rgba16f>,
}

impl Fluid {
    pub fn new(device: &Device) -> Result<Fluid> {
        Ok(Fluid {
            velocity: [device.image(GRID)?, device.image(GRID)?],
            pressure: [device.image(GRID)?, device.image(GRID)?],
            dye: [device.image(SIZE)?, device.image(SIZE)?],
            curl: device.image(GRID)?,
        })
    }

    pub fn step(&mut self, spoons: &[Spoon], interval: f32) -> Result<()> {
        let Fluid {
            velocity: [velocity, pushed],
            pressure: [pressure, better],
            dye: [dye, carried],
            curl,
        } = self;
        let (device, grid) = (&curl.device().clone(), Covering(GRID));
        let spoons = &device.upload(spoons)?;
        device.dispatch(grid, MeasureCurl { velocity: smooth(velocity), curl })?;
        let push =
            Push { velocity: smooth(velocity), curl: smooth(curl), spoons, pushed, interval };
        device.dispatch(grid, push)?;
        for _ in 0..RELAXATIONS {
            device.dispatch(
                grid,
                Relax { velocity: smooth(pushed), pressure: exact(pressure), better },
            )?;
            std::mem::swap(pressure, better);
        }
        device.dispatch(
            grid,
            Project { pushed: smooth(pushed), pressure: exact(pressure), velocity },
        )?;
        let carry =
            Carry { velocity: smooth(velocity), dye: smooth(dye), spoons, carried, interval };
        device.dispatch(Covering(SIZE), carry)?;
        std::mem::swap(dye, carried);
        Ok(())
    }

    pub fn paint(&self, picture: &mut Image<Rgba8>) -> Result<()> {
        self.curl.device().dispatch(Covering(SIZE), Paint { dye: smooth(&self.dye[0]), picture })
    }
}

fn smooth(image: &Image<Rgba16f>) -> Texture<'_> {
    image.texture(Filter::Linear, Wrap::Clamp)
}

fn exact(image: &Image<R32f>) -> Texture<'_> {
    image.texture(Filter::Nearest, Wrap::Clamp)
}
