;;;; Every rule of the formatter, as it should leave them.

(defmacro repeating ((name count) &body body)
  `(dotimes (,name ,count)
     ,@body))

(defstruct particle
  (position :vec3)
  (velocity :vec3))

(deftype pair (element)
  `(:vec ,element 2))

(defconstant +table+
  #(1 2 3
    4 5 6))

(defun long-name
    (first second
     &inout third
            fourth)
  (let ((block (floor first
                      2))
        (other
         (+ first second)))
    ;; A comment goes where the next form does.
    (multiple-value-bind (whole
                          part)
        (ffloor first)
      (if (< whole part)
          (setf whole 1
                part 2)
          (progn
            (incf whole) ; And this stays where it is.
            (barrier))))
    (cond ((zerop block)
           1)
          (t
           2))
    (case block
      (0 1)
      ((1 2)
       3))
    (typecase first
      (:half
       1)
      (t 2))
    (do ((i 0 (1+ i))
         (j 0))
        ((= i 3)
         j)
      (incf j))
    (flet ((twice (n)
             (* 2 n)))
      (funcall #'twice
               (lambda (n)
                 n)))
    (repeating (i 3)
      (make-particle :position other
                     :velocity other))
    (loop for i from 0
            below 3
          when (oddp i)
            sum i
          do (incf third)
             (incf fourth))
    (loop
      (return))
    (max
     first
     second)))

(define-shader shader (:compute :workgroup-size (64)
                       :enable (:float-atomics))
    (&uniform (a :int)
              (b :int)
     ;; So does this.
     &shared (c :int))
  (setf c a))
