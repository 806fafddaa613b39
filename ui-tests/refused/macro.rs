clsl::define_shader! {
    (defmacro power (x n)
      (unless (integerp n) (error "~a is no literal integer." n))
      ~(* ,@(make-list n :initial-element x)))
    (defmacro low-bit (x) ~(logand ,x 1))
    (defmacro next (n) (1+ n))
    expansions (:compute) (&uniform (n :int) (f :float :storage :read-write))
      (setf f (power f n))
      (setf f (power f))
      (setf f (low-bit f))
      (setf f (next f))
}

clsl::define_library! { malformed (defmacro m (a &rest) a) }

fn main() {}
