clsl::define_shader! {
    places (:compute)
        (&uniform (weights (:array :float) :storage :read-write)
                  (wide :uint64 :storage :read-write)
                  (flag :uint :storage :read-write))
      (atomic-incf (aref weights 2) 0.5)
      (atomic-incf wide)
      (let ((local 0)) (atomic-incf local))
      (atomic-load flag :order :release)
      (atomic-store flag 1 :order :seq-cst)
}

fn main() {}
