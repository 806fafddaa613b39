(defconstant +step+ 0.1)
(defstruct cell (weight :float) (count :uint))

(defun heavier (cell)
  (assert (< (cell-count cell) 100) "too full: ~a" (cell-count cell))
  (make-cell :weight (+ (cell-weight cell) +step+) :count (1+ (cell-count cell))))
