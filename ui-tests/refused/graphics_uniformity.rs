use clsl::define_shader;

define_shader! {
    edge (:fragment) ((height :float))
      (if (> height 0.5) (fwidth height) 0.0)
}

define_shader! {
    (defun fetch (texture point) (sample texture point))

    half-skinned (:fragment) ((point :vec2) &uniform (skin :texture-2d))
      (if (< (x (frag-coord)) 8.0) (fetch skin point) (vec4 0))
}

// The branch is uniform, or the author has allowed it, so the two have no error.
define_shader! {
    optional (:fragment) ((point :vec2) &uniform (skin :texture-2d) (skinned :bool))
      (if skinned (sample skin point) (vec4 0))
}

define_shader! {
    allowed (:fragment) ((point :vec2) &uniform (skin :texture-2d))
      (declare (allow :non-uniform))
      (if (front-facing-p) (sample skin point) (vec4 (dfdy (x point))))
}

fn main() {}
