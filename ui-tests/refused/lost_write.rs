clsl::define_shader! {
    (defun flatten (v) (setf (z v) 0))
    copies (:compute) (&uniform (points (:array :vec3) :storage :read-write))
      (flatten (aref points 0))
}

fn main() {}
