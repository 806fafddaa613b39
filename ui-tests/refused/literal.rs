clsl::define_shader! {
    too-large (:compute) (&uniform (byte :uint8 :storage :read-write) (word :uint :storage :read-write))
      (setf byte 256)
      (setf word -1)
}

fn main() {}
