;;; A library in Common Lisp's own syntax.
(:use base::shapes)

(defconstant +origin+ (make-point :across -1 :down 2))

(defun which () 2)

#| A macro whose template names what its callers need not import. |#
(defmacro measure (&rest points)
  `(+ ,@(mapcar #'(lambda (p) `(scaled-norm ,p)) points)))

(define-shader measure-all (:compute)
    (&uniform (points (:array point) :storage :read)
              (sizes (:array :int) :storage :read-write))
  "Store the size of each of POINTS."
  (let ((i (x (global-invocation-id))))
    (setf (aref sizes i) (measure (aref points i) +origin+))))
