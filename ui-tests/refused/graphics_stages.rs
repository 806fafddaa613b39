use clsl::define_shader;

define_shader! { waits (:vertex) () (barrier) (vec4 1) }

define_shader! { shares (:fragment) (&shared (tile :float)) (vec4 1) }

define_shader! { global (:vertex) () (vec4 (float (global-invocation-id)) 1) }

define_shader! { local (:fragment) () (local-invocation-index) }

define_shader! { fences-shared (:fragment) () (memory-barrier-shared) (vec4 1) }

define_shader! { fences-group (:vertex) () (group-memory-barrier) (vec4 1) }

define_shader! { slopes (:vertex) ((height :float)) (vec4 (dfdx height)) }

define_shader! { counts (:fragment) () (vertex-index) }

define_shader! {
    writes (:vertex) (&uniform (seen (:array :uint) :storage :read-write))
      (setf (aref seen (vertex-index)) 1)
      (vec4 1)
}

define_shader! { misspelt (:vertex) () (values (vec4 1) (vertex-indx) 1.0) }

define_shader! { colorless (:fragment) ((id :uint) (shade :float)) (vec3 shade) }

// These barriers may stand in any stage, so the two have no error.
define_shader! {
    vertex-fences (:vertex) ()
      (memory-barrier) (memory-barrier-buffer) (memory-barrier-image) (vec4 1)
}

define_shader! {
    fragment-fences (:fragment) ()
      (memory-barrier) (memory-barrier-buffer) (memory-barrier-image) (vec4 1)
}

// A refused shader causes no further error where it is drawn.
fn draw(device: &clsl::Device, image: &mut clsl::Image<clsl::Rgba8>) -> clsl::Result<()> {
    let point = clsl::Topology::Points.vertices(1);
    device.draw(point, image.canvas(), Global {}, FencesShared {})?;
    device.draw(point, image.canvas(), Misspelt {}, Colorless {})
}

fn main() {
    let _ = draw;
}
