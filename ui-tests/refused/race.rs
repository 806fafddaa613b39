// A missing barrier is a warning, and a denied race an error.

clsl::define_shader! {
    pub reverse (:compute :workgroup-size (64))
        (&uniform (numbers (:array :uint) :storage :read-write)
         &shared (tile (:array :uint 64)))
      (let ((i (local-invocation-index)))
        (setf (aref tile i) (aref numbers i))
        (setf (aref numbers i) (aref tile (- 63 i))))
}

clsl::define_shader! {
    pub copy (:compute :workgroup-size (width) :deny (:race))
        (&uniform (from (:array :uint) :storage :read)
                  (to (:array :uint) :storage :read-write)
         &constant (width :uint))
      (setf (aref to (local-invocation-index)) (aref from (x (global-invocation-id))))
}

fn main() {}
