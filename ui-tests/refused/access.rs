clsl::define_shader! {
    read-only (:compute) (&uniform (totals (:array :uint) :storage :read) (factor :float))
      (atomic-incf (aref totals 3))
      (setf factor 1.0)
}

fn main() {}
