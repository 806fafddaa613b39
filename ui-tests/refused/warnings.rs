// Only the last shader is an error, whatever the crate says of rustc's own lints.
#![deny(warnings, deprecated)]
#![forbid(unused_macros, unsafe_code)]

clsl::define_library! {
    pub dice
    (defstruct rng (state :uint))
    (defconstant +tiny-step+ 1e-12)
    (defun next (rng)
      (setf (rng-state rng) (+ (* (rng-state rng) 1664525) 1013904223))
      (rng-state rng))
    (define-shader roll (:compute) (&uniform (rolls (:array :uint 2) :storage :read-write))
      (let ((rng (make-rng :state 1)))
        (setf (aref rolls 0) (next rng)
              (aref rolls 1) (next rng))))
}

clsl::define_shader! {
    pub mean (:compute :use (dice))
        (&uniform (halves (:array :half) :storage :read) (result :half :storage :read-write))
      (let ((running-sum 0.0))
        (dotimes (i (length halves))
          (incf running-sum (aref halves i)))
        (setf result (/ running-sum (+ (half (length halves)) +tiny-step+))))
}

#[allow(deprecated)]
pub mod lenient {
    clsl::define_shader! {
        pub paint (:fragment) ()
          (values (vec4 1) (vec4 0))
    }
}

clsl::define_shader! {
    #[cfg(any())]
    pub absent (:compute) () (= 1 2)
}

clsl::define_shader! {
    pub reset (:compute :deny (:unused-value)) (&uniform (count :uint :storage :read-write))
      (let ()
        (declare (allow :unused-value))
        (+ count 1))
      (= count 0)
}

fn main() {}
