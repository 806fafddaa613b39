clsl::define_shader! {
    misspelt (:compute) (&uniform (numbers (:array :uint) :storage :read-write))
      (setf (aref nubmers 0) 1)
      (atomic-inc (aref numbers 0))
      (setf (aref numbers 1) (x (global-invocaton-id)))
}

clsl::define_shader! {
    private (:compute :use (geometry::shapes)) (&uniform (out :int :storage :read-write))
      (setf out (%scale 1))
      (setf out (square 2))
}

fn main() {}
