clsl::define_shader! {
    shapes (:compute) (&uniform (out :int :storage :read-write))
      (let (a 1) (setf out a))
      (setf out)
      (setf out (abs 1 2))
      (loop for i upto 3 collect i)
}

clsl::define_shader! { options (:compute :workgroup-sise (64)) () }

clsl::define_shader! { no-parameters (:compute) }

clsl::define_shader! { (:compute) () }

clsl::define_library! { stray (setf x 1) }

fn main() {}
