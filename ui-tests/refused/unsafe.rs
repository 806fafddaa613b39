#![forbid(unsafe_code)]

clsl::define_shader! {
    unmarked (:compute) (&uniform (out (:array :int) :storage :read-write))
      (declare (optimize (safety 0)))
      (setf (aref out 0) 1)
}

clsl::define_shader! { unsafe marked (:compute) () }

clsl::define_library! { unmarked_library (define-shader fast (:compute :unsafe t) ()) }

fn main() {}
