clsl::define_shader! {
    (defmacro spin () (loop))
    never-ends (:compute) () (spin) (spin)
}

clsl::define_shader! {
    (defmacro again () ~(progn (again)))
    expands-for-ever (:compute) () (again)
}

clsl::define_shader! {
    unrolls (:compute) (&uniform (n :int :storage :read-write))
      (dotimes (i 1000000000)
        (declare (unroll))
        (incf n))
}

fn main() {}
