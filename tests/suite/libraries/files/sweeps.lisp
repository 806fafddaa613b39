(:use cells)

(defmacro update-own (array)
  `(let ((i (x (global-invocation-id))))
     (setf (aref ,array i) (heavier (aref ,array i)))))
