clsl::define_shader! { waits (:fragment) () (barrier) (vec4 1) }

clsl::define_shader! { discards (:compute) () (discard) }

fn main() {}
