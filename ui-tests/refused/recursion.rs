clsl::define_shader! {
    (defun even (n) (or (zerop n) (odd (1- n))))
    (defun odd (n) (and (plusp n) (even (1- n))))
    endless (:compute) (&uniform (n :int :storage :read-write))
      (when (even n) (setf n 0))
}

clsl::define_library! {
    circular
    (defconstant +a+ (1+ +b+))
    (defconstant +b+ (1+ +a+))
    (defstruct node (next node))
}

fn main() {}
