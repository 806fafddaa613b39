//! One side of a diamond of crates.
#![forbid(unsafe_code)]
#![deny(missing_docs, warnings)]

clsl::define_library! {
    pub side (:use geometry::shapes)
    (defstruct segment (start point) (end point))
    (defun %scale (x) (* 2 x))
    (defun which () 1)
    (defun far-end (s)
      (make-point :across (%scale (point-across (segment-end s))) :down +sides+))
}

/// Defines a shader that applies `$body`, a function of `x`, to each of `numbers`.
#[macro_export]
macro_rules! define_map {
    ($visibility:vis $name:ident by $step:literal: $($body:tt)*) => {
        clsl::define_shader! {
            (defun operator (x) $($body)*)
            $visibility $name (:compute :use ($crate::side))
                (&uniform (numbers (:array :int) :storage :read-write))
              (let ((i (x (global-invocation-id))))
                (setf (aref numbers i) (+ (operator (aref numbers i)) (* $step (which)))))
        }
    };
}
