//! The benchmark edits a copy of this file, and of the one that it includes.

clsl::include_library!(pub from_file, "benches/reload/shaders.lisp");

clsl::define_shader! {
    pub in-rust (:compute :workgroup-size (256))
        (&uniform (numbers (:array :uint) :storage :read)
                  (marks (:array :uint) :storage :read-write)
         &shared (counts (:array :uint 16)))
      (let ((i (x (global-invocation-id)))
            (bin (local-invocation-index)))
        (when (< i (length numbers))
          (atomic-incf (aref counts (logand (aref numbers i) 15))))
        (barrier)
        (when (< bin 16)
          (atomic-incf (aref marks (1+ bin)) (aref counts bin)))
        (when (zerop i)
          (atomic-store (aref marks 0) 1000000)))
}
