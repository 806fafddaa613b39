use clsl::{Device, Image, R32ui, Result, Rgba8, Topology, define_shader};

define_shader! { mesh (:vertex) ((position :vec4)) (values position (vec3 1) (vertex-index)) }
define_shader! { narrow (:fragment) ((color :vec2) (id :uint)) (vec4 color 0 1) }
define_shader! { fewer (:fragment) ((color :vec3)) (vec4 color 1) }
define_shader! { signed (:fragment) ((color :vec3) (id :int)) (vec4 color 1) }
define_shader! { matching (:fragment) ((color :vec3) (id :uint)) (vec4 color 1) }
define_shader! { idle (:compute) () }

fn draw(device: &Device, image: &mut Image<Rgba8>, counts: &mut Image<R32ui>) -> Result<()> {
    let (three, position) = (Topology::Triangles.vertices(3), &device.zeros(3)?);
    device.draw(three, image.canvas(), Mesh { position }, Narrow {})?;
    device.draw(three, image.canvas(), Mesh { position }, Fewer {})?;
    device.draw(three, image.canvas(), Mesh { position }, Signed {})?;
    device.draw(three, counts.canvas(), Mesh { position }, Matching {})?;
    device.draw(three, image.canvas(), Idle {}, Matching {})?;
    device.draw(three, image.canvas(), Mesh { position }, Matching {})
}

fn main() {
    let _ = draw;
}
