clsl::define_shader! {
    habits (:compute) (&uniform (out (:array :float) :storage :read-write))
      ; a Lisp comment
      (setf (aref out 0) 1.0f32)
      (setf (aref out 0xFF) (max 1, 2))
      (setf out[2] 1/3)
}

fn main() {}
