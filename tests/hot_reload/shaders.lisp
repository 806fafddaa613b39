;;; The tests edit a copy of this file.

(defconstant +factor+ 2)

(define-shader scale (:compute :workgroup-size (64))
    (&uniform (numbers (:array :int) :storage :read-write)
     &shared (tile (:array :int 64)))
  (let ((i (local-invocation-index)))
    (setf (aref tile i) (aref numbers (x (global-invocation-id))))
    (barrier)
    (setf (aref numbers (x (global-invocation-id))) (* +factor+ (aref tile i)))))

(define-shader shift (:compute :generic ((element :int :float)))
    (&uniform (cells (:array element (rows columns)) :storage :read-write) (by element))
  (incf (aref cells 0 (x (global-invocation-id))) (+ by (coerce (* 10 rows) element))))

(define-shader cover (:vertex) ()
  (let ((corner (float (uvec2 (logand (vertex-index) 1) (ash (vertex-index) -1)))))
    (vec4 (1- (* 2.0 corner)) 0 1)))

(define-shader paint (:fragment) ()
  (vec4 1.0 0.0 0.0 1.0))
