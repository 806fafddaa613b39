clsl::define_shader! {
    first-only (:compute :use (geometry::shapes)) (&shared (cell (:array :int 1)))
      (when (zerop (local-invocation-index))
        (publish cell 1))
}

fn main() {}
