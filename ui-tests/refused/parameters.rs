clsl::define_shader! { no-access (:compute) (&uniform (numbers (:array :int))) }

clsl::define_shader! { shared-unsized (:compute) (&shared (numbers (:array :int))) }

clsl::define_shader! { vector-constant (:compute) (&constant (size :uvec2)) }

clsl::define_shader! { twice (:compute) (&uniform (n :int) &shared (n :int)) }

clsl::define_shader! { empty-workgroup (:compute :workgroup-size (0)) () }

clsl::define_shader! { no-section (:compute) ((n :int)) }

fn main() {}
