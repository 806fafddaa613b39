clsl::define_shader! {
    one-arm (:compute) (&uniform (n :int :storage :read-write))
      (setf n (when (plusp n) 1))
      (setf n (barrier))
}

fn main() {}
