clsl::define_shader! {
    ambiguous (:compute :use (left::side right::side)) (&uniform (out :int :storage :read-write))
      (setf out (which))
}

clsl::define_library! {
    twice
    (defun f () 1)
    (defun f () 2)
}

clsl::define_shader! { one-field (:compute) (&uniform (row-count :int) (row_count :int)) }

clsl::define_shader! { no-field (:compute) (&uniform (<> :int)) }

fn main() {}
