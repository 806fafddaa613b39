clsl::define_shader! {
    mixed (:compute) (&uniform (count :uint) (v :vec3) (out :float :storage :read-write))
      (setf out (* out count))
      (setf out (float (/ count 2)))
      (setf out (length v))
      (when count (setf out 0))
}

clsl::define_shader! { flags (:compute) (&uniform (set (:array :bool) :storage :read)) }

fn main() {}
