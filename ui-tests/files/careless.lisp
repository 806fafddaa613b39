(:deny :underflow)
(:use geometry::shapes)

(define-shader total (:compute)
    (&uniform (bytes (:array :uint8) :storage :read) (result :uint :storage :read-write))
  (let ((sum 0))
    (dotimes (i (length bytes))
      (incf sum (aref bytes i)))
    (setf result (uint sum))))
