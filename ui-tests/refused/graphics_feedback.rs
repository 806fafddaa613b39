use clsl::{DepthImage, Device, Filter, Image, Result, Rgba8, Topology, Wrap, define_shader};

define_shader! { origin (:vertex) () (vec4 0 0 0 1) }
define_shader! { echo (:fragment) (&uniform (skin :texture-2d)) (sample skin (vec2 0)) }

fn sampled_and_drawn_on(device: &Device, image: &mut Image<Rgba8>) -> Result<()> {
    let skin = image.texture(Filter::Nearest, Wrap::Clamp);
    device.draw(Topology::Points.vertices(1), image.canvas(), Origin {}, Echo { skin })
}

fn sampled_and_tested(image: &mut Image<Rgba8>, depth: &mut DepthImage) -> Result<()> {
    let (device, skin) = (image.device().clone(), depth.texture(Filter::Nearest, Wrap::Clamp));
    device.draw(Topology::Points.vertices(1), image.canvas().depth(depth), Origin {}, Echo { skin })
}

fn main() {
    let _ = (sampled_and_drawn_on, sampled_and_tested);
}
