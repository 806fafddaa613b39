//! Turns the particles into a picture.

use super::shaders::{Blur, Develop, Screen};
use clsl::{Filter, Image, Result, Rgba8, Rgba16f, Texture, Topology, Wrap};

/// Has `draw` draw the galaxy sharp, for its stars, and small, for its haze, and mixes the two with a glow.
pub fn photograph(
    picture: &mut Image<Rgba8>,
    mut draw: impl FnMut(&mut Image<Rgba16f>) -> Result<()>,
) -> Result<()> {
    let (device, size) = (picture.device().clone(), picture.size());
    let (mut sharp, mut small) = (device.image(size)?, device.image(size.map(|side| side / 2))?);
    draw(&mut sharp)?;
    draw(&mut small)?;
    let haze = blurred(&small, 0.34)?;
    let glow = blurred(&blurred(&haze, 1.8)?, 7.0)?;
    let develop = Develop { sharp: smooth(&sharp), haze: smooth(&haze), glow: smooth(&glow) };
    device.draw(Topology::TriangleStrip.vertices(4), picture.canvas(), Screen {}, develop)
}

/// Blurs across and then down, with samples that are `stride` texels apart.
fn blurred(image: &Image<Rgba16f>, stride: f32) -> Result<Image<Rgba16f>> {
    let (device, size) = (image.device(), image.size());
    let pass = |source: &Image<Rgba16f>, stride| {
        let (mut target, blur) = (device.image(size)?, Blur { source: smooth(source), stride });
        device.draw(Topology::TriangleStrip.vertices(4), target.canvas(), Screen {}, blur)?;
        Ok(target)
    };
    let [across, down] = size.map(|side| stride / side as f32);
    pass(&pass(image, [across, 0.0])?, [0.0, down])
}

fn smooth(image: &Image<Rgba16f>) -> Texture<'_> {
    image.texture(Filter::Linear, Wrap::Clamp)
}
