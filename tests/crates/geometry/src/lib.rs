//! The base of a diamond of crates.
#![forbid(unsafe_code)]
#![deny(missing_docs, warnings)]

mod detail {
    clsl::define_library! {
        pub(crate) arithmetic
        (defun square (x) (* x x))
    }
}

clsl::define_library! {
    pub shapes (:use detail::arithmetic)
    (defconstant +sides+ 4)
    (defstruct point (across :int) (down :int))
    (defun %scale (x) (* 10 x))
    (defun scaled-norm (p) (%scale (+ (square (point-across p)) (square (point-down p)))))
    (defmacro scale-in-place (place) ~(setf ,place (%scale ,place)))
    (defun %wait () (barrier))
    (defun publish (cell value)
      (setf (aref cell 0) value)
      (%wait))
}
