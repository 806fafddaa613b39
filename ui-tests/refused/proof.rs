clsl::define_shader! {
    rows (:compute :workgroup-size (8 8) :prove (:race-free))
        (&uniform (cells (:array :uint) :storage :read-write) (width :uint))
      (let ((column (x (global-invocation-id)))
            (row (y (global-invocation-id))))
        (setf (aref cells (+ (* row width) column)) row))
}

clsl::define_shader! {
    scatter (:compute :prove (:race-free))
        (&uniform (places (:array :uint) :storage :read)
                  (output (:array :uint) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (setf (aref output (aref places i)) i))
}

clsl::define_shader! {
    misspelt (:compute :prove (:no-races)) ()
}

fn main() {}
