clsl::define_library! {
    cells
    (defstruct cell (count :uint))
    (define-shader misuse (:compute)
        (&uniform (n :uint :storage :read-write) (v :vec2 :storage :read-write)
                  (c cell :storage :read-write))
      (setf n (- n))
      (setf n (loop for i below n finally (return i)))
      (setf n (if (evenp n) n v))
      (setf v (swizzle v :xz))
      (setf c (make-cell :cuont 1))
      (setf (+ n 1) 2)
      (return-from nowhere))
}

fn main() {}
