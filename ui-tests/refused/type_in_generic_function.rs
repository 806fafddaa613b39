clsl::define_shader! {
    (defun low-bit (x) (logand x 1))
    (defun parity (x) (low-bit x))
    generic (:compute) (&uniform (n :int :storage :read-write) (f :float :storage :read-write))
      (setf n (parity n))
      (setf f (parity f))
}

fn main() {}
