(:use crate::algorithms::kernels::tiles crate::workgroup crate::math)

;;; A workgroup takes one row, and sweeps it three times. An invocation has a few quads, of four
;;; neighbours each. If those are all of its share, the row IS-HELD and is read only once.

(defun %widened (x)
  "X in the type that sums are made in."
  (typecase x
    ((or :double (:vec :double *)) x)
    (otherwise (float x))))

(defun %sweep (quads row loads is-held visit)
  "Call VISIT on the index in QUADS of each of this invocation's quads of ROW, where that starts in
ROW, and which of its four are inside. Unless it LOADS them, QUADS has them already."
  (let ((width (x (workgroup-size))))
    (do ((start (* 4 (local-invocation-index)) (+ start (* 4 width (length quads)))))
        ((and (not is-held) (>= start (length row))))
      (when loads
        (unrolled (k (length quads))
          (setf (aref quads k) (%widened (vref row (+ start (* 4 k width)) 4)))))
      (unrolled (k (length quads))
        (let ((first (+ start (* 4 k width))))
          (funcall visit k first (< (+ first (uvec4 0 1 2 3)) (length row)))))
      (when is-held
        (return)))))

(defmacro %sweeping ((k first is-inside) sweep &body body)
  "Run BODY in sweep number SWEEP of this workgroup's row, with the shader's own variables."
  `(flet ((visit (,k ,first ,is-inside) ,@body))
     (let ((loads (or (zerop ,sweep) (not is-held))))
       (if is-in-place
           (%sweep quads (aref output row) loads is-held #'visit)
           (%sweep quads (aref input row) loads is-held #'visit)))))

(defun %total (quad scratch)
  (workgroup-reduce #'add (+ (+ (x quad) (y quad)) (+ (z quad) (w quad))) scratch))

(define-shader softmax-rows (:compute :workgroup-size (width)
                             :generic ((element :float :half :bfloat16 :double)))
    (&uniform (input (:array element (* *)) :storage :read)
              (output (:array element (* *)) :storage :read-write)
     &constant (width :uint) (held :uint) (is-held :bool) (is-in-place :bool)
     &shared (scratch (:array (type-of (%widened (aref output 0 0))) 32)))
  "Set a row of OUTPUT to the softmax of that of INPUT, or if IS-IN-PLACE to its own."
  (declare (allow :out-of-range))
  (let* ((row (x (workgroup-id)))
         (sums (coerce 0 (:vec (type-of (aref scratch 0)) 4)))
         (quads (make-array held :initial-element sums))
         (tops (- sums infinity)))
    (%sweeping (k first is-inside) 0
      (setf tops (max tops (select is-inside (aref quads k) tops))))
    (let ((top (workgroup-reduce #'max (max (x tops) (y tops) (z tops) (w tops)) scratch)))
      (%sweeping (k first is-inside) 1
        (setf (aref quads k) (exp (- (aref quads k) top)))
        (incf sums (select is-inside (aref quads k) 0)))
      (let ((scale (/ (%total sums scratch))))
        (%sweeping (k first is-inside) 2
          (let ((powers (if is-held (aref quads k) (exp (- (aref quads k) top)))))
            (setf (vref output row first 4) (coerce (* scale powers) element))))))))

(define-shader normalize-rows (:compute :workgroup-size (width)
                               :generic ((element :float :half :bfloat16 :double)))
    (&uniform (input (:array element (* *)) :storage :read)
              (gain (:array element) :storage :read)
              (bias (:array element) :storage :read)
              (output (:array element (* columns)) :storage :read-write)
              (epsilon :float)
     &constant (width :uint) (held :uint) (is-held :bool) (is-in-place :bool)
     &shared (scratch (:array (type-of (%widened (aref output 0 0))) 32)))
  "Likewise for the layer norm. The variance is summed about the mean, so that a large mean costs no digits."
  (declare (allow :out-of-range))
  (let* ((row (x (workgroup-id)))
         (sums (coerce 0 (:vec (type-of (aref scratch 0)) 4)))
         (squares sums)
         (quads (make-array held :initial-element sums))
         (count (coerce columns (type-of (x sums)))))
    (%sweeping (k first is-inside) 0
      (incf sums (aref quads k)))
    (let ((mean (/ (%total sums scratch) count)))
      (%sweeping (k first is-inside) 1
        (let ((apart (select is-inside (- (aref quads k) mean) 0)))
          (incf squares (* apart apart))))
      (let ((scale (inverse-sqrt (+ (/ (%total squares scratch) count) (coerce epsilon (type-of mean))))))
        (%sweeping (k first is-inside) 2
          (setf (vref output row first 4)
                (coerce (+ (* (- (aref quads k) mean) scale (%widened (vref gain first 4)))
                           (%widened (vref bias first 4)))
                        element)))))))
