use clsl::define_shader;

define_shader! { flat-point (:compute) (&uniform (sky :texture-cube)) (sample sky (vec2 1)) }

define_shader! { no-texels (:compute) (&uniform (sky :texture-cube)) (fetch sky (ivec3 0)) }

define_shader! { not-compared (:compute) (&uniform (map :shadow-2d)) (sample map (vec2 1)) }

define_shader! { stored (:compute) (&uniform (skin :texture-2d)) (image-store skin (ivec2 0) (vec4 1)) }

define_shader! { srgb (:compute) (&uniform (picture (:image-2d :rgba8-srgb) :storage :write)) }

define_shader! { one-short (:fragment :colors 2 :depth t) () (values (vec4 1) (vec4 1)) }

define_shader! { too-many (:fragment :colors 9) () (vec4 1) }

define_shader! { early-depth (:vertex :depth t) () (vec4 1) }

clsl::define_library! {
    varyings
    (defstruct surface (normal :vec3) (frame :mat3))
    (defstruct plain (normal :vec3))
    (define-shader with-matrix (:fragment) ((given surface)) (vec4 1))
    (define-shader misspelt (:fragment) ((given plain :flat (norml))) (vec4 1))
    (define-shader and-more (:vertex) () (values (vec4 1) (make-plain :normal (vec3 1)) 1.0))
}

fn main() {}
