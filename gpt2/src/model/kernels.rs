//! What the network needs besides `matmul` and `attention`.

use clsl::algorithms::define_epilogue;
use clsl::{Shaped, Slice, define_library, f16};

define_library! {
    pub layers

    (defun activated (x is-gelu)
      (let ((u (* (sqrt (/ 2 pi)) (+ x (* 0.044715 x x x)))))
        // The divisor is 2 over 1 + tanh u.
        (if is-gelu (/ x (+ 1 (exp (min 80 (* -2 u))))) x)))

    (defun %normal ((row (:tile :float (1 width))) gain-and-bias epsilon)
      (flet ((mean (numbers) (/ (tile-reduce (function +) numbers 1) (float width))))
        (let* ((gain (tile-load gain-and-bias 0 0 (1 width)))
               (bias (tile-load gain-and-bias 1 0 (1 width)))
               (centred (- row (mean row))))
          (+ bias (* gain centred (inverse-sqrt (+ (mean (* centred centred)) epsilon)))))))

    (define-shader embed (:compute :workgroup-size (64 1))
        (&uniform (tokens (:array :uint) :storage :read)
                  (words (:array :half (* width)) :storage :read)
                  (places (:array :float (count width)) :storage :read)
                  (stream (:array :float (count width)) :storage :read-write))
      (let ((row (y (global-invocation-id)))
            (column (x (global-invocation-id))))
        (setf (aref stream row column)
              (+ (float (aref words (aref tokens row) column)) (aref places row column)))))

    (define-shader normalize-row (:compute :workgroup-size (64))
        (&uniform (stream (:array :float (count *)) :storage :read)
                  (gain-and-bias (:array :float (* *)) :storage :read)
                  (normal (:array :half (count *)) :storage :read-write)
                  (epsilon :float)
         &constant (width :uint))
      (let ((row (tile-load stream (x (workgroup-id)) 0 (1 width))))
        (tile-store normal (x (workgroup-id)) 0 (half (%normal row gain-and-bias epsilon)))))

    (define-shader project-token (:compute :workgroup-size (128))
        (&uniform (stream (:array :float (* *)) :storage :read)
                  (gain-and-bias (:array :float (* *)) :storage :read)
                  (weights (:array :half (* *)) :storage :read)
                  (bias (:array :float (* *)) :storage :read)
                  (output (:array :half (* *)) :storage :read-write)
                  (epsilon :float)
         &constant (width :uint) (outputs :uint) (is-gelu :bool))
      "Normalize one token, and make some OUTPUTS of it. To repeat the first is quicker than a dispatch."
      (let* ((first (* outputs (x (workgroup-id))))
             (rows (tile-load weights first 0 (outputs width)))
             (biases (tile-load bias first 0 (outputs 1)))
             (normal (%normal (tile-load stream 0 0 (1 width)) gain-and-bias epsilon))
             (sums (+ biases (tile-reduce (function +) (* normal (float rows)) 1))))
        (tile-store output first 0 (half (tile-map (lambda (sum) (activated sum is-gelu)) sums)))))
}

define_epilogue! {
    pub struct Activated<'a> { pub bias: &'a Slice<f32>, pub is_gelu: bool } for f16;
    (:use layers)
    (:element :half)
    (&uniform (bias (:array :float) :storage :read))
    (&constant (is-gelu :bool))
    (lambda (sum row column) (activated (+ sum (aref bias column)) is-gelu))
}

define_epilogue! {
    pub struct Added<'a> { pub bias: &'a Slice<f32>, pub stream: Shaped<'a, f32, 2> } for f16 => f32;
    (:element :half)
    (:result :float)
    (&uniform (bias (:array :float) :storage :read) (stream (:array :float (* *)) :storage :read))
    (lambda (sum row column) (+ sum (aref bias column) (aref stream row column)))
}
