clsl::define_shader! {
    varying (:compute) (&uniform (n :int :storage :read-write))
      (let ((a (make-array n :element-type :int)))
        (setf n (aref a 0)))
}

clsl::define_shader! {
    uncounted (:compute) (&uniform (n :int :storage :read-write))
      (dotimes (i n)
        (declare (unroll))
        (incf n))
}

fn main() {}
