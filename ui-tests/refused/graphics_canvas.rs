use clsl::{Depth, Device, Filter, R32ui, Result, Rgba8, Topology, Wrap, define_library};

define_library! {
    shaders
    (defstruct surface (normal :vec3) (point :vec2))
    (define-shader place (:vertex) () (values (vec4 1) (make-surface :normal (vec3 1) :point (vec2 1))))
    (define-shader misnamed (:fragment) ((normals :vec3)) (vec4 normals 1))
    (define-shader mistyped (:fragment) ((point :vec3)) (vec4 point 1))
    (define-shader one (:fragment) () (vec4 1))
    (define-shader two (:fragment :colors 2) () (values (vec4 1) (vec4 1)))
    (define-shader skinned (:fragment) (&uniform (skin :texture-2d)) (sample skin (vec2 0)))
}
use shaders::*;

fn draw(device: &Device) -> Result<()> {
    let (three, size) = (Topology::Triangles.vertices(3), [8, 8]);
    let (mut image, mut depth) = (device.image::<Rgba8>(size)?, device.depth_image(size)?);
    let mut samples = device.multisampled::<Rgba8, 4>(size)?;
    device.draw(three, image.canvas(), Place {}, Misnamed {})?;
    device.draw(three, image.canvas(), Place {}, Mistyped {})?;
    device.draw(three, image.canvas(), Place {}, Two {})?;
    device.draw(three, depth.canvas(), Place {}, One {})?;
    device.draw_depth(three, image.canvas(), Place {})?;
    let _ = samples.canvas().depth(&mut depth);
    let _ = samples.canvas().and(image.canvas());
    let _ = Skinned { skin: device.image_cube::<Rgba8>(8)?.texture(Filter::Linear) };
    let _ = device.image::<R32ui>(size)?.texture(Filter::Nearest, Wrap::Clamp);
    let _ = device.image::<Depth>(size)?.with_mipmaps();
    let _ = device.multisampled::<Rgba8, 3>(size);
    let _ = Topology::Points.indirect(&device.zeros::<[u32; 3]>(1)?);
    Ok(())
}

fn main() {
    let _ = draw;
}
